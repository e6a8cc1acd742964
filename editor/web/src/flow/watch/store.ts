import { create } from "zustand";
import type { Schemas } from "../../api/client";

export type Status = Schemas["Status"];
export type NodeStatus = Schemas["NodeStatus"];

interface Live {
  /** The id of the flow that is watched. */
  flow: string;
  /** The last that was heard. A node that has not changed keeps its identity. */
  status?: Status;
  connected: boolean;
  /** Why there is no connection; absent until the first attempt has failed. */
  lost?: "unreachable" | "blocked" | "deleted";
  /** Records a second that enter a node ("retry") or leave a pin ("retry.Output"). Zero is absent. */
  rates: ReadonlyMap<string, number>;
}

export const unwatched: Live = { flow: "", connected: false, rates: new Map() };

/** The open flow's live status. It stays outside the canvas's nodes, so a counter redraws only itself. */
export const useLive = create<Live>(() => unwatched);

/** Undefined for a node that is not deployed. Ids such as "constructor" are why this is no plain look-up. */
export function nodeStatus(status: Status | undefined, node: string): NodeStatus | undefined {
  return status && Object.hasOwn(status.nodes, node) ? status.nodes[node] : undefined;
}

export const useNodeStatus = (node: string) => useLive(({ status }) => nodeStatus(status, node));

export const useRate = (nodeOrPin: string) => useLive(({ rates }) => rates.get(nodeOrPin) ?? 0);
