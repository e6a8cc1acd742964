import { useMutation } from "@tanstack/react-query";
import { PlugZap } from "lucide-react";
import { ApiError, api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Notice";
import { saveDraft } from "../draft/open";
import { useDraft } from "../draft/store";
import type { FlowNode } from "../model";

const configOf = (id: string) => useDraft.getState().flow.nodes.find((node) => node.id === id)?.config;

function reason(error: Error): string {
  const first = error instanceof ApiError ? error.failure.errors?.[0] : undefined;
  return first?.field ? `First fix ${first.field}: ${first.message}` : error.message;
}

async function test(flow: string, node: string) {
  let tested = configOf(node);
  let result: Schemas["ConnectionTest"];
  try {
    await saveDraft(flow);
    // Saving has put references in the place of typed credentials.
    tested = configOf(node);
    result = await body(api.POST("/api/flows/{id}/nodes/{node}/test", { params: { path: { id: flow, node } } }));
  } catch (error) {
    result = { ok: false, message: reason(error as Error) };
  }
  return { ...result, tested };
}

/** The Test button. Its result shows for as long as the settings are those that were tested. */
export function ConnectionTest({ node }: { node: FlowNode }) {
  const flow = useDraft((draft) => draft.flow.id);
  const { mutate, data, isPending } = useMutation({ mutationFn: () => test(flow, node.id) });
  const result = data?.tested === node.config ? data : undefined;
  return (
    <div className="connection-test" aria-live="polite">
      <Button icon={PlugZap} busy={isPending} onClick={() => mutate()}>
        Test connection
      </Button>
      {result && <Notice tone={result.ok ? "good" : "bad"}>{result.message.replace(/^[a-z]/, (c) => c.toUpperCase())}</Notice>}
    </div>
  );
}
