import { useSuspenseQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import type { NodeType } from "./model";

export type NodeTypes = ReadonlyMap<string, NodeType>;

export const nodeTypesQuery = {
  queryKey: ["nodetypes"],
  queryFn: async (): Promise<NodeTypes> => {
    const { items } = await body(api.GET("/api/nodetypes"));
    return new Map(items.map((type) => [type.name, type]));
  },
  staleTime: Infinity,
  retry: true,
};

/** The server's node types by name, in the palette's order. */
export function useNodeTypes(): NodeTypes {
  return useSuspenseQuery(nodeTypesQuery).data;
}
