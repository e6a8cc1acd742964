import { useShallow } from "zustand/react/shallow";
import type { Tone } from "../../ui/Notice";
import { setParams } from "../../ui/useParam";
import type { NodeType } from "../model";
import { failuresOf } from "./rates";
import { type NodeStatus, nodeStatus, type Status, useLive } from "./store";

export const showWaiting = (node: string): void => setParams({ waiting: node, record: "" });

export const deadLettersOf = (flow: string, node: string): string => `/deadletters?${new URLSearchParams({ flow, node })}`;

/** All that a node's strip and panel show. It changes only when that node does. */
export function useNodeView(node: string, type: NodeType) {
  return useLive(
    useShallow(({ flow, status, lost, rates }) => {
      const counts = nodeStatus(status, node);
      const rate = rates.get(node) ?? 0;
      const [line, tone] = statusLine(status, node, counts, type, rates);
      const runs = status?.state !== "Stopped" && !counts?.paused;
      return { flow, counts, rate, line, tone: lost ? "neutral" : tone, stale: !!lost, due: runs ? counts?.nextDue : undefined };
    }),
  );
}

function statusLine(
  flow: Status | undefined,
  node: string,
  counts: NodeStatus | undefined,
  { traits }: NodeType,
  rates: ReadonlyMap<string, number>,
): [string, Tone] {
  if (!flow) return ["", "neutral"];
  if (!counts) return ["Not deployed", "neutral"];
  if (flow.error?.startsWith(`${node}: `)) return [counts.message || "Failed", "bad"];
  if (traits.holder) {
    const line = counts.message || `Waiting - ${counts.waiting}`;
    if (counts.waiting > 0) return [line, traits.catches ? "warn" : "accent"];
    return [line, flow.state === "Stopped" ? "neutral" : "good"];
  }
  if (flow.state === "Stopped") return ["Stopped", "neutral"];
  if (traits.scheduled) return [counts.message, counts.details?.some(({ alarm }) => alarm) ? "warn" : "good"];
  // Other nodes report only trouble, such as an open breaker.
  if (counts.message) return [counts.message, "warn"];
  if (rates.has(failuresOf(node))) return ["Calls are failing", "warn"];
  return rates.has(node) ? ["Active", "good"] : ["Idle", "neutral"];
}
