import { useQuery } from "@tanstack/react-query";
import { api, body, queryClient } from "../../api/client";

/** The start of the key of every query that a retry or a discard outdates. */
export const historyKey = "history";

export const refreshHistory = (): void => void queryClient.invalidateQueries({ queryKey: [historyKey] });

export function useCauses(query: { flow: string; node?: string }) {
  return useQuery({
    queryKey: [historyKey, "causes", query],
    queryFn: async () => (await body(api.GET("/api/deadletters/causes", { params: { query } }))).items,
    refetchInterval: 2000,
  });
}
