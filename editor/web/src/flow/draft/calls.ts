import { ApiError, api, body, type Schemas, sendText } from "../../api/client";
import { readFlow } from "./file";

/** A draft's canonical file on the server, and its ETag. */
export interface Stored {
  text: string;
  tag: string;
}

export const statusOf = (error: unknown): number => (error instanceof ApiError ? error.failure.status : 0);

/** A proxy that compresses makes some tags weak. */
export const tagOf = (response: Response): string => response.headers.get("ETag")?.replace("W/", "") ?? "";

/** A call that hangs would hold up every later save. */
const patience = (): AbortSignal => AbortSignal.timeout(60_000);

export async function getDraft(id: string): Promise<Stored> {
  const { data = "", response } = await api.GET("/api/flows/{id}", {
    params: { path: { id } },
    parseAs: "text",
    signal: patience(),
  });
  return { text: data, tag: tagOf(response) };
}

export async function findDraft(id: string): Promise<Stored | undefined> {
  try {
    return await getDraft(id);
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/** With an empty tag it creates the flow. */
export async function putDraft(id: string, { text, tag }: Stored) {
  const { data, response } = await api.PUT("/api/flows/{id}", {
    params: { path: { id }, header: { "If-Match": tag || undefined } },
    ...sendText(text),
    signal: patience(),
    // It then outlives the tab, which browsers allow for up to 64 KiB.
    keepalive: new Blob([text]).size < 60_000,
  });
  return { ...(data as Schemas["SavedDraft"]), tag: tagOf(response) };
}

export async function getProblems(id: string) {
  return (await body(api.GET("/api/flows/{id}/problems", { params: { path: { id } }, signal: patience() }))).problems;
}

export const getStatus = (id: string) => body(api.GET("/api/flows/{id}/status", { params: { path: { id } } }));

export async function getRevision(id: string, n: number) {
  return readFlow(await body(api.GET("/api/flows/{id}/revisions/{n}", { params: { path: { id, n } }, parseAs: "text" })));
}

/** The options of a query whose answer is read once for each time that its view opens. */
export const readOnce = { gcTime: 0, staleTime: Infinity };
