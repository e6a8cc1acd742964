import { useMutation } from "@tanstack/react-query";
import { api, body, queryClient, type Schemas } from "../../api/client";
import { toast } from "../../ui/toast";

export type Schedule = Schemas["Schedule"];
export type Attempt = Schemas["RunAttempt"];

export const schedulesKey = "schedules";

export const listSchedules = (flow: string) => body(api.GET("/api/schedules", { params: { query: { flow } } }));

export const runsAddress = (flow: string, node: string): string => `/schedules/${flow}/${encodeURIComponent(node)}`;

export function useRunNow(flow: string, node: string) {
  return useMutation({
    mutationFn: () => body(api.POST("/api/flows/{id}/nodes/{node}/run", { params: { path: { id: flow, node } } })),
    onSuccess({ follows }) {
      toast(follows ? "A run is going. Yours starts when it ends." : "The run has started.");
      return queryClient.invalidateQueries({ queryKey: [schedulesKey] });
    },
  });
}
