import { useMutation } from "@tanstack/react-query";
import { FastForward, Pause, Play, Trash2 } from "lucide-react";
import { api, body, queryClient } from "../../api/client";
import { Button } from "../../ui/Button";
import { confirmWithReason } from "../../ui/confirm";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toast";
import { useLive, useNodeStatus } from "./store";

interface NodeProps {
  flow: string;
  node: string;
}

const nodePath = (id: string, node: string) => ({ params: { path: { id, node } } });

export function useInject(flow: string, node: string) {
  return useMutation({ mutationFn: () => api.POST("/api/flows/{id}/nodes/{node}/inject", nodePath(flow, node)) });
}

export function PauseButton({ flow, node }: NodeProps) {
  const paused = useNodeStatus(node)?.paused;
  const toggle = useMutation({
    mutationFn: () => api.POST(`/api/flows/{id}/nodes/{node}/${paused ? "resume" : "pause"}`, nodePath(flow, node)),
  });
  return (
    <Button needs="subscriptions.operate" icon={paused ? Play : Pause} onClick={() => toggle.mutate()}>
      {paused ? "Resume" : "Pause"}
    </Button>
  );
}

export function RollUpButton({ flow, node }: NodeProps) {
  const waiting = useNodeStatus(node)?.waiting ?? 0;
  const rollUp = useMutation({
    mutationFn: () => body(api.POST("/api/flows/{id}/nodes/{node}/runnow", nodePath(flow, node))),
    onSuccess({ retries: lists, paused }) {
      if (paused) toast("Due now, but nothing leaves while the node is paused or its Output has no wire.", "warn");
      else toast(`Sending ${counted(lists, "list")} now.`);
    },
  });
  return (
    <Button
      needs="subscriptions.operate"
      icon={FastForward}
      disabled={waiting === 0}
      busy={rollUp.isPending}
      onClick={() => rollUp.mutate()}
    >
      Roll up now
    </Button>
  );
}

export function PurgeButton({ flow, node }: NodeProps) {
  const waiting = useNodeStatus(node)?.waiting ?? 0;
  // Without a connection the question could not say how many.
  const connected = useLive((live) => live.connected);
  const purge = useMutation({
    mutationFn: (reason: string) =>
      body(api.POST("/api/flows/{id}/nodes/{node}/purge", { params: { path: { id: flow, node }, query: { reason } } })),
    onSuccess: ({ purged }) => {
      toast(`Purged ${counted(purged, "record")}.`);
      return queryClient.resetQueries({ queryKey: ["waiting", flow, node] });
    },
  });
  const ask = async (): Promise<void> => {
    const reason = await confirmWithReason({
      title: `Purge ${counted(waiting, "record")}?`,
      text: `Every record that waits in ${node} is removed for good, with any that arrive before you confirm. None is delivered or kept as a dead letter.`,
      action: "Purge",
    });
    if (reason !== undefined) purge.mutate(reason);
  };
  return (
    <Button
      needs="subscriptions.operate"
      icon={Trash2}
      disabled={waiting === 0 || !connected}
      busy={purge.isPending}
      onClick={ask}
    >
      Purge…
    </Button>
  );
}
