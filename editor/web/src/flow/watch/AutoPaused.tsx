import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { Time } from "../../ui/Time";
import { useLive } from "./store";

/** The banner of a flow that has paused itself. */
export function AutoPaused({ flow }: { flow: string }) {
  const pause = useLive(({ status }) => status?.autoPause);
  const resume = useMutation({ mutationFn: () => api.POST("/api/flows/{id}/resume", { params: { path: { id: flow } } }) });
  if (!pause) return null;
  const action = (
    <Button needs="subscriptions.operate" icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
      Resume
    </Button>
  );
  return (
    <Notice tone="warn" actions={action}>
      This flow paused itself {pause.at && <Time at={pause.at} />}, after {counted(pause.failures, "failure")} in a row. Nothing
      runs until you resume it.{" "}
      <Link to={`/exchanges?${new URLSearchParams({ flow, exchange: pause.exchange ?? "" })}`}>See the last failure</Link>
    </Notice>
  );
}
