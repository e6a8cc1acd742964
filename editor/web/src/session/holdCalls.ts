import { QueryObserver } from "@tanstack/react-query";
import type { Middleware } from "openapi-fetch";
import { queryClient } from "../api/client";
import { sessionQuery } from "./session";

/** Asks the server again, which brings up the sign-in dialog, and waits until someone is signed in. */
function untilSignedIn(): Promise<void> {
  return new Promise((resolve) => {
    const stop = new QueryObserver(queryClient, sessionQuery).subscribe(({ data, isFetchedAfterMount, isSuccess }) => {
      if (!isFetchedAfterMount || !isSuccess || !data.signedIn) return;
      stop();
      resolve();
    });
  });
}

/** Sending a request uses up its body. */
const copies = new WeakMap<Request, Request>();

/** A call that finds the session ended waits for the next one and is then sent again, so that no page loses its work. */
export const holdCalls: Middleware = {
  onRequest({ request, schemaPath }) {
    if (!schemaPath.startsWith("/api/session")) copies.set(request, request.clone());
  },
  async onResponse({ request, response }) {
    const copy = copies.get(request);
    if (response.status !== 401 || !copy) return undefined;
    await untilSignedIn();
    try {
      return await fetch(copy);
    } catch (error) {
      if (error instanceof TypeError) return Response.error();
      throw error;
    }
  },
};
