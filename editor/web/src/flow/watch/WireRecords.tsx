import type { Wire } from "../model";
export function WireRecords(_: { wire: Wire }) {
  return null;
}
