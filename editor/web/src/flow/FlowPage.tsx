import "./flow.css";
import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { Compass } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { Link } from "wouter";
import { Allowed } from "../ui/access";
import { Notice } from "../ui/Notice";
import { Empty, Loading, Page } from "../ui/Page";
import { Canvas } from "./canvas/Canvas";
import { Commands } from "./canvas/Commands";
import { Palette } from "./canvas/Palette";
import { readOnce } from "./draft/calls";
import { FlowDialogs } from "./draft/FlowDialogs";
import { loadDraft, showDraft } from "./draft/open";
import { Problems } from "./draft/Problems";
import { SaveBanner } from "./draft/SaveState";
import type { Saver } from "./draft/saver";
import { Toolbar } from "./draft/Toolbar";
import { SidePanel } from "./panel/SidePanel";
import { TryPanel } from "./try/TryPanel";
import { Watching } from "./watch/Watching";

export default function FlowPage({ id }: { id: string }) {
  const { data: saver, failureReason } = useQuery({
    queryKey: ["draft", id],
    queryFn: () => loadDraft(id),
    ...readOnce,
    // Once is meant: a refresh of all queries must not load it anew under the user's hands.
    staleTime: "static",
    retry: true,
    retryDelay: 2000,
  });
  if (saver) return <OpenFlow saver={saver} />;
  if (saver === null) {
    return (
      <Page title="Not found">
        <Empty icon={Compass} title={`There is no flow “${id}”`}>
          <Link to="/flows">Go to your flows</Link>
        </Empty>
      </Page>
    );
  }
  if (!failureReason) return <Loading />;
  return (
    <Page title={id}>
      <Notice tone="bad">The flow cannot be opened yet; this page keeps trying. {failureReason.message}</Notice>
    </Page>
  );
}

function OpenFlow({ saver }: { saver: Saver }) {
  // The parts read the draft's store, which holds the last flow until the effect has run.
  const [shown, setShown] = useState(false);
  useLayoutEffect(() => {
    setShown(true);
    return showDraft(saver);
  }, [saver]);
  if (!shown) return null;
  return (
    <ReactFlowProvider>
      <Toolbar saver={saver} />
      <Watching flow={saver.id} />
      <div className="flow-banner">
        <SaveBanner saver={saver} />
      </div>
      <div className="flow-body">
        <Allowed needs="subscriptions.edit">
          <Palette />
        </Allowed>
        <div className="flow-centre">
          <Canvas />
          <Problems />
          <TryPanel />
        </div>
        <SidePanel />
      </div>
      <Commands />
      <FlowDialogs saver={saver} />
    </ReactFlowProvider>
  );
}
