import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { api, body } from "../api/client";
import { refreshHistory } from "../pages/records/history";
import { Button } from "../ui/Button";
import { counted } from "../ui/format";
import { toast } from "../ui/toast";

export function DemoReplay({ flow }: { flow: string }) {
  const request = { filter: [`Flow:1:${flow}`, "DeadLetter:1:true"], ratePerSecond: 50, reason: "The demo's partner is back" };
  const replay = useMutation({
    mutationFn: () => body(api.POST("/api/replays", { body: request })),
    onSuccess({ total }) {
      toast(`Replaying ${counted(total, "dead letter")}.`);
      refreshHistory();
    },
  });
  return (
    <Button needs="exchanges.operate" icon={RotateCw} busy={replay.isPending} onClick={() => replay.mutate()}>
      Replay
    </Button>
  );
}
