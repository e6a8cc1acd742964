import type { NodeType } from "../model";
export function NodeLive(_: { node: string; type: NodeType }) {
  return null;
}
