import { queryOptions } from "@tanstack/react-query";
import { ApiError, api, body, queryClient, type Schemas, sendText } from "../../api/client";
import { jsonText, parseJson } from "../../api/json";
import type { Problem } from "../../form/schema";
import { freeSlug } from "../../ui/slug";
import type { Policy } from "./model";

/** The start of the key of every query that a save or a reset outdates. */
export const policiesKey = "policies";

export const refreshPolicies = (): Promise<void> => queryClient.invalidateQueries({ queryKey: [policiesKey] });

export const listPolicies = async () => (await body(api.GET("/api/retrypolicies"))).items;

export const policyListQuery = queryOptions({ queryKey: [policiesKey, "list"], queryFn: listPolicies });

export interface StoredPolicy {
  id: string;
  etag: string;
  policy: Policy;
}

// A matcher's value can be a number with more digits than JavaScript keeps, so policies travel as text.
function stored(id: string, { data = "", response }: { data?: string; response: Response }): StoredPolicy {
  return { id, etag: response.headers.get("ETag") ?? "", policy: parseJson(data) as unknown as Policy };
}

export async function readPolicy(id: string): Promise<StoredPolicy> {
  return stored(id, await api.GET("/api/retrypolicies/{id}", { params: { path: { id } }, parseAs: "text" }));
}

/** Replaces the version that has the ETag. Without one it only creates. */
export async function writePolicy(id: string, policy: Policy, etag?: string): Promise<StoredPolicy> {
  const params = { path: { id }, header: etag ? { "If-Match": etag } : { "If-None-Match": "*" as const } };
  const answer = await api.PUT("/api/retrypolicies/{id}", { params, parseAs: "text", ...sendText(jsonText(policy)) });
  await refreshPolicies();
  return stored(id, answer);
}

export async function createPolicy(policy: Policy): Promise<StoredPolicy> {
  return writePolicy(freeSlug(policy.name, "policy", await listPolicies()), policy);
}

export async function deletePolicy({ id, etag }: StoredPolicy): Promise<void> {
  await api.DELETE("/api/retrypolicies/{id}", { params: { path: { id }, header: { "If-Match": etag } } });
}

export const testText = (test: Schemas["PolicyTest"]): string => jsonText(test);

export const runTest = (text: string) => body(api.POST("/api/retrypolicies/test", sendText(text)));

export const problemsOf = (error: unknown): Problem[] => (error instanceof ApiError && error.failure.errors) || [];

/** The problems of the group at an index, with their fields named from inside it. */
export function problemsOfGroup(problems: Problem[], index: number): Problem[] {
  const start = `groups[${index}].`;
  return problems.flatMap(({ field = "", message }) =>
    field.startsWith(start) ? { field: field.slice(start.length), message } : [],
  );
}
