import { useMutation } from "@tanstack/react-query";
import { FastForward } from "lucide-react";
import type { ComponentProps } from "react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toast";
import { refreshHistory } from "../records/history";

type Waiting = { exchange: string } | { flow: string; node: string };

/** Makes the automatic retry of one exchange, or all of a node's, due at once. */
export function RunNow({ of, ...button }: { of: Waiting } & ComponentProps<typeof Button>) {
  const run = useMutation({
    mutationFn: () =>
      body(
        "exchange" in of
          ? api.POST("/api/delayedretries/{id}/runnow", { params: { path: { id: of.exchange } } })
          : api.POST("/api/flows/{id}/nodes/{node}/runnow", { params: { path: { id: of.flow, node: of.node } } }),
      ),
    onSuccess({ retries, paused }) {
      if (paused) toast("Due now, but nothing runs until the node is resumed.", "warn");
      else toast(retries > 0 ? `Running ${counted(retries, "retry", "retries")} now.` : "Already due.");
    },
    onSettled: refreshHistory,
  });
  return (
    <Button needs="exchanges.operate" icon={FastForward} busy={run.isPending} onClick={() => run.mutate()} {...button}>
      {"exchange" in of ? "Run now" : "Run all now"}
    </Button>
  );
}
