import { CirclePlay } from "lucide-react";
import type { ComponentProps } from "react";
import { Button } from "../../ui/Button";
import { useRunNow } from "./calls";

export function RunButton({ flow, node, ...button }: { flow: string; node: string } & ComponentProps<typeof Button>) {
  const run = useRunNow(flow, node);
  return (
    <Button needs="subscriptions.operate" icon={CirclePlay} busy={run.isPending} onClick={() => run.mutate()} {...button}>
      Run now
    </Button>
  );
}
