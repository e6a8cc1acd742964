import { api, body, type Schemas } from "../../api/client";
import { usePages } from "../../api/usePages";

export type FlowSummary = Schemas["FlowSummary"];

export const flowListKey = ["flows"];

export function useFlows(query: { q?: string; limit?: number }, refreshMilliseconds?: number) {
  return usePages(
    [...flowListKey, query],
    (cursor) => body(api.GET("/api/flows", { params: { query: { ...query, cursor } } })),
    refreshMilliseconds,
  );
}
