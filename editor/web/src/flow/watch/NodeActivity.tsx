import type { NodeType } from "../model";
export function NodeActivity(_: { node: string; type: NodeType }) {
  return null;
}
