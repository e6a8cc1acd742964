import { objectOf } from "../../../api/json";
import { edit } from "../../../flow/draft/store";
import type { FlowNode } from "../../../flow/model";
import { sameName } from "../../../form/schema";

/** The fields by which a Policy or Retry node decides. */
const deciding = ["Policy", "Groups", "Strategy", "MaxRetries", "DeltaMilliseconds"];

/** Has a node use a shared policy, as one step of undo. A Retry becomes a Policy node. */
export function pickPolicy(id: string, policy: string): void {
  const changed = (node: FlowNode): FlowNode => {
    const kept = Object.entries(node.config ?? {}).filter(([key]) => !deciding.some((name) => sameName(name, key)));
    return { ...node, type: "policy", config: objectOf([["Policy", policy], ...kept]) };
  };
  edit((flow) => ({
    ...flow,
    nodes: flow.nodes.map((node) => (node.id === id ? changed(node) : node)),
    wires: flow.wires.map((wire) => (wire.from === `${id}.MaxRetries` ? { ...wire, from: `${id}.GaveUp` } : wire)),
  }));
}
