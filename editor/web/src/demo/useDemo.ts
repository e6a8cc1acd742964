import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";

export const demoKey = ["demo"];

export function useDemo() {
  return useQuery({
    queryKey: demoKey,
    queryFn: () => body(api.GET("/api/demo")),
    // A demo that is not there never appears in a running server.
    refetchInterval: ({ state }) => state.data?.exists !== false && 1000,
  });
}
