import { api, body, queryClient } from "../../api/client";
import { isObject, type Json, type JsonObject, parseJson } from "../../api/json";
import { stateQuery } from "../../api/state";
import type { Surroundings } from "../context";

/** What the expressions of one field can read. */
export interface Scope {
  /** The braces are optional. */
  bare: boolean;
  perRecord: boolean;
  secrets: boolean;
  sample: Surroundings["sample"];
  flow: Surroundings["flow"];
}

const firstPage = { params: { query: { limit: 1000 } } };
const staleTime = 5000;

export const secretNamesQuery = {
  queryKey: ["expression-names", "secrets"],
  queryFn: async (): Promise<string[]> => {
    const { items } = await body(api.GET("/api/secrets", firstPage));
    return items.map(({ name }) => name).filter((name) => !name.startsWith("typed_"));
  },
  staleTime,
};

export function functionNames(): Promise<string[]> {
  return queryClient.fetchQuery({
    queryKey: ["expression-names", "functions"],
    queryFn: async () => (await body(api.GET("/api/expressions/functions"))).items,
    staleTime: Infinity,
  });
}

function valueSets(path: "/api/globals" | "/api/partners"): Promise<Record<string, JsonObject>> {
  return queryClient.fetchQuery({
    queryKey: ["expression-names", path],
    queryFn: async () => {
      const page = parseJson(await body(api.GET(path, { ...firstPage, parseAs: "text" })));
      const { items } = page as { items: { id: string; values: JsonObject }[] };
      return Object.fromEntries(items.map(({ id, values }) => [id, values]));
    },
    staleTime,
  });
}

/** The stored values, and as null those that the draft has yet to set. */
async function stateOf({ id, stateKeys }: NonNullable<Scope["flow"]>): Promise<JsonObject> {
  const { text } = await queryClient.fetchQuery({ ...stateQuery(id), staleTime });
  const { values } = parseJson(text) as { values: JsonObject };
  return { ...Object.fromEntries(stateKeys().map((key) => [key, null])), ...values };
}

function parsed(text: string | undefined): Json | undefined {
  try {
    return parseJson(text ?? "");
  } catch {
    return undefined;
  }
}

/** The names in scope, each with what it holds. */
export function variablesOf({ perRecord, secrets, sample, flow }: Scope): Record<string, string> {
  return {
    ...(perRecord && { payload: "The record's content", meta: "Notes on the record", id: "The record's id" }),
    ...(perRecord && (!sample || sample.error) && { error: "Behind a failure pin" }),
    ...(perRecord && flow && { state: "What this flow keeps" }),
    ...(perRecord && { partner: "Values of meta.partner" }),
    globals: "Values shared by all flows",
    ...(secrets && { secrets: "Stored secrets" }),
  };
}

/** What a name holds, as far as it is known. */
export async function valueNamed(name: string, { sample, flow }: Scope): Promise<Json | undefined> {
  switch (name) {
    case "payload":
    case "meta":
    case "error":
      return parsed(sample?.[name]);
    case "state":
      return flow && stateOf(flow);
    case "globals":
      return valueSets("/api/globals");
    case "partner": {
      const [partners, meta] = [await valueSets("/api/partners"), parsed(sample?.meta)];
      return (isObject(meta) && partners[String(meta.partner)]) || Object.assign({}, ...Object.values(partners));
    }
    case "secrets":
      return Object.fromEntries((await queryClient.fetchQuery(secretNamesQuery)).map((secret) => [secret, "***"]));
  }
}
