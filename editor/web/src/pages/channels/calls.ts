import { queryOptions, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { api, body, queryClient, type Schemas, sendText } from "../../api/client";
import { type JsonObject, jsonText, parseJson } from "../../api/json";
import { freeSlug } from "../../ui/slug";

export type Channel = Omit<Schemas["Channel"], "config"> & { config: JsonObject };

export interface StoredChannel {
  id: string;
  etag: string;
  channel: Channel;
}

/** The start of the key of every query that a save outdates. */
export const channelsKey = "channels";

const refreshChannels = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [channelsKey] });

export const channelAddress = (id: string): string => `/settings/channels/${encodeURIComponent(id)}`;

export const listChannels = async () => (await body(api.GET("/api/notificationchannels"))).items;

export const channelListQuery = queryOptions({ queryKey: [channelsKey, "list"], queryFn: listChannels });

export const channelTypesQuery = queryOptions({
  queryKey: ["channel-types"],
  queryFn: async () => (await body(api.GET("/api/notificationchanneltypes"))).items,
  staleTime: Infinity,
});

// A config can hold a number with more digits than JavaScript keeps, so channels travel as text.
function stored({ data = "", response }: { data?: string; response: Response }): StoredChannel {
  const { id, ...channel } = parseJson(data) as unknown as Channel & { id: string };
  return { id, etag: response.headers.get("ETag") ?? "", channel };
}

export async function readChannel(id: string): Promise<StoredChannel> {
  return stored(await api.GET("/api/notificationchannels/{id}", { params: { path: { id } }, parseAs: "text" }));
}

/** It is read once for each opening: an edit must name the version that it started from. */
export const useOpenedChannel = (id: string) =>
  useQuery({ queryKey: ["opened-channel", id, useId()], queryFn: () => readChannel(id), staleTime: "static", gcTime: 0 });

/** Replaces the version that has the ETag. Without one it only creates. */
export async function writeChannel(id: string, channel: Channel, etag?: string): Promise<StoredChannel> {
  const params = { path: { id }, header: etag ? { "If-Match": etag } : { "If-None-Match": "*" as const } };
  const answer = await api.PUT("/api/notificationchannels/{id}", { params, parseAs: "text", ...sendText(jsonText(channel)) });
  await refreshChannels();
  return stored(answer);
}

export const createChannel = async (channel: Channel): Promise<StoredChannel> =>
  writeChannel(freeSlug(channel.name, "channel", await listChannels()), channel);

export async function deleteChannel({ id, etag }: StoredChannel): Promise<void> {
  await api.DELETE("/api/notificationchannels/{id}", { params: { path: { id }, header: { "If-Match": etag } } });
  await refreshChannels();
}
