import { MutationCache, QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { basePath } from "../app/page";
import { toast } from "../ui/toast";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** A refusal by the server. A call that never reached it has status 0 and the code UNREACHABLE. */
export class ApiError extends Error {
  constructor(readonly failure: Schemas["Failure"]) {
    super(failure.detail.charAt(0).toUpperCase() + failure.detail.slice(1));
  }
}

const unreachable = (): ApiError =>
  new ApiError({ status: 0, code: "UNREACHABLE", title: "", type: "", detail: "The server cannot be reached." });

/** The query that says who is signed in. A 401 or a 403 makes it ask again. */
export const sessionKey = ["session"];

export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  mutationCache: new MutationCache({
    // No failure goes unseen: a mutation that shows its own says so with meta: { showsError: true }.
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsError) toast(error.message, "bad");
    },
  }),
});

/** Every call throws an ApiError unless it succeeds. */
export const api = createClient<paths>({ baseUrl: basePath });

api.use({
  onError: ({ error }) => (error instanceof TypeError ? unreachable() : undefined),
  async onResponse({ response, schemaPath }) {
    if (response.ok) return;
    // Anything else comes from a proxy whose server is down.
    if (!response.headers.get("Content-Type")?.includes("problem+json")) throw unreachable();
    if ([401, 403].includes(response.status) && !schemaPath.startsWith("/api/session")) {
      void queryClient.invalidateQueries({ queryKey: sessionKey });
    }
    throw new ApiError(await response.json());
  },
});

/** The body of a call's answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** The options that send JSON text as it is, so that its digits and order stay. */
export function sendText(text: string): { body: never; bodySerializer: () => string } {
  return { body: text as never, bodySerializer: () => text };
}
