import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { ApiError, api, body, queryClient, type Schemas, sessionKey } from "../api/client";
import { basePath } from "../app/page";
import { useGranted } from "../ui/permissions";

export type Session = Schemas["Session"] & {
  /** Why the link that opened this page did not sign in. */
  linkRefusal?: string;
};

// A server that has a sub-path also answers without it, but the editor's addresses all start with it.
if (!`${location.pathname}/`.startsWith(`${basePath}/`)) {
  history.replaceState(null, "", basePath + location.pathname + location.search + location.hash);
}

/** Takes a link's token out of the address, and so out of bookmarks and the Back button. */
function takeToken(path: string): string | undefined {
  if (location.pathname !== basePath + path) return undefined;
  const token = location.hash.slice(1);
  history.replaceState(null, "", `${basePath}/`);
  return token;
}

export const invitationToken = takeToken("/invite");
let linkToken = takeToken("/login");
let linkRefusal: string | undefined;

/** A page whose session has ended keeps its looks behind the sign-in dialog. */
function notePermissions({ permissions }: Session): void {
  if (permissions) useGranted.setState({ permissions });
}

async function readSession(): Promise<Session> {
  if (linkToken) {
    try {
      await api.POST("/api/session/link", { body: { token: linkToken } });
    } catch (error) {
      // A link that never reached the server is still good for the next try.
      if (!(error instanceof ApiError) || error.failure.status === 0) throw error;
      linkRefusal = error.message;
    }
    linkToken = undefined;
  }
  const session = await body(api.GET("/api/session"));
  if (session.signedIn) linkRefusal = undefined;
  notePermissions(session);
  return { ...session, linkRefusal };
}

export const sessionQuery = { queryKey: sessionKey, queryFn: readSession };

/** While signed out it asks often, so that signing in in another tab is enough. */
export function useSession(): UseQueryResult<Session> {
  return useQuery({ ...sessionQuery, refetchInterval: ({ state }) => (state.data?.signedIn ? 30_000 : 2000) });
}

/** Takes over the answer of a call that changed the session. */
export async function setSession(session: Session): Promise<void> {
  // A question that is under way still carries the old cookie.
  await queryClient.cancelQueries({ queryKey: sessionKey });
  linkRefusal = undefined;
  notePermissions(session);
  queryClient.setQueryData(sessionKey, session);
}
