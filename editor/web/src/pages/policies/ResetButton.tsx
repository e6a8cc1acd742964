import { useMutation } from "@tanstack/react-query";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { confirmWithReason } from "../../ui/confirm";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toast";
import { refreshPolicies } from "./calls";
import type { Usage } from "./model";

export function ResetButton({ usage: { flow, policy, group, groupName, used } }: { usage: Usage }) {
  const reset = useMutation({
    mutationFn: (reason: string) =>
      api.POST("/api/flows/{id}/budgets/reset", { params: { path: { id: flow } }, body: { policy, group, reason } }),
    onSuccess() {
      toast(`Reset the budget of ${groupName}`);
      return refreshPolicies();
    },
  });
  async function ask(): Promise<void> {
    const text = `This forgets the ${counted(used, "retry", "retries")} that ${flow} has used, so it has the whole total again. Records that got no retry are not sent again: retry them from Dead letters.`;
    const reason = await confirmWithReason({ title: `Reset the budget of ${groupName}?`, text, action: "Reset" });
    if (reason !== undefined) reset.mutate(reason);
  }
  return (
    <Button needs="subscriptions.operate" disabled={used === 0} busy={reset.isPending} onClick={ask}>
      Reset…
    </Button>
  );
}
