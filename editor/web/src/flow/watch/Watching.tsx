import "./watch.css";
import { useEffect } from "react";
import { Notice } from "../../ui/Notice";
import { useParam } from "../../ui/useParam";
import { AutoPaused } from "./AutoPaused";
import { watchFlow } from "./connection";
import { SpentBudgets } from "./SpentBudgets";
import { StateDrawer } from "./StateDrawer";
import { useLive } from "./store";
import { WaitingDrawer } from "./WaitingDrawer";

const lostTexts = {
  unreachable: "The connection to the server is lost, so the numbers are out of date. Reconnecting…",
  blocked: "The server answers, but its live connection does not get through. A proxy in front of it must pass WebSockets on.",
  deleted: "This flow is no longer on the server.",
};

/** Holds the flow's live connection, and shows what concerns the whole flow. */
export function Watching({ flow }: { flow: string }) {
  useEffect(() => watchFlow(flow), [flow]);
  const lost = useLive((live) => live.lost);
  const failure = useLive((live) => live.status?.error);
  const [waitingIn] = useParam("waiting");
  const [stateShown, showState] = useParam("state");
  return (
    <>
      <div className="watch-notices">
        <div role="status">{lost && <Notice tone="warn">{lostTexts[lost]}</Notice>}</div>
        {failure && <Notice tone="bad">The flow has failed: {failure}</Notice>}
        <AutoPaused flow={flow} />
        <SpentBudgets flow={flow} />
      </div>
      {waitingIn && <WaitingDrawer key={waitingIn} flow={flow} node={waitingIn} />}
      {stateShown && <StateDrawer flow={flow} onClose={() => showState("")} />}
    </>
  );
}
