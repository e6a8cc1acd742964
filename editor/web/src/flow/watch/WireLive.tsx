import type { Wire } from "../model";
export function WireLive(_: { wire: Wire; path: string; x: number; y: number }) {
  return null;
}
