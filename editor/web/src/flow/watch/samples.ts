import { useQuery } from "@tanstack/react-query";
import { ApiError, api, body, type Schemas } from "../../api/client";
import { useMay } from "../../ui/permissions";
import { endOf, type Wire } from "../model";
import { nodeStatus, useLive } from "./store";

export type WireSample = Schemas["Sample"];

interface WireSamples {
  /** Newest first. */
  samples: WireSample[];
  /** False for a wire that only the draft has. */
  deployed: boolean;
  error: Error | null;
}

const none: WireSample[] = [];

/** The last records on a wire of the open flow. The server samples it for as long as this is mounted; undefined samples nothing. */
export function useWireSamples(wire: Wire | undefined): WireSamples {
  const id = useLive((live) => live.flow);
  const { from = "", to = "" } = wire ?? {};
  const endsDeployed = useLive(({ status }) => [from, to].every((end) => nodeStatus(status, endOf(end).node)));
  const { data, error } = useQuery({
    queryKey: ["samples", id, from, to],
    queryFn: async () => {
      try {
        return (await body(api.GET("/api/flows/{id}/samples", { params: { path: { id }, query: { from, to } } }))).items;
      } catch (refusal) {
        if (refusal instanceof ApiError && [404, 409].includes(refusal.failure.status)) return null;
        throw refusal;
      }
    },
    enabled: useMay("payloads.view") && endsDeployed,
    refetchInterval: 1000,
    // The user may have left for a terminal, to send the record.
    refetchIntervalInBackground: true,
  });
  return { samples: (endsDeployed && data) || none, deployed: endsDeployed && data !== null, error };
}
