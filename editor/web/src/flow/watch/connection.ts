import { replaceEqualDeep } from "@tanstack/react-query";
import { ApiError, api, queryClient, type Schemas } from "../../api/client";
import { basePath } from "../../app/page";
import { rateMeter } from "./rates";
import { type Status, unwatched, useLive } from "./store";

// The server sends at least once a second. Silence is counted in ticks, not by the clock,
// so that a page that was busy or asleep reads its messages before it gives up.
const tickMilliseconds = 500;
const silentTicks = 6;
const openingTicks = 20;
const longestWait = 3000;

/** Keeps useLive current for a flow, across lost connections, until the function it gives is called. */
export function watchFlow(flow: string): () => void {
  let hangUp = (): void => {};
  let nextAttempt: number | undefined;
  let failures = 0;
  let answered = 0;
  let ended = false;

  const attempt = (): void => {
    const measure = rateMeter();
    hangUp = listen(flow, onLost, (message) => {
      const status = applied(useLive.getState().status, message);
      useLive.setState({ status, connected: true, lost: undefined, rates: measure(status, performance.now()) });
      if (failures > 0) void queryClient.invalidateQueries();
      failures = answered = 0;
    });
  };

  const onLost = (): void => {
    useLive.setState(({ lost }) => ({ connected: false, lost: lost ?? "unreachable", rates: unwatched.rates }));
    nextAttempt = window.setTimeout(attempt, Math.min(250 * 2 ** failures++, longestWait));
    if (failures < 2) return;
    void diagnose(flow).then((lost) => {
      // A server that answers once may only just have come back.
      answered = lost === "blocked" ? answered + 1 : 0;
      if (answered !== 1 && failures > 0 && !ended) useLive.setState({ lost });
    });
  };

  useLive.setState({ ...unwatched, flow }, true);
  attempt();
  return () => {
    ended = true;
    hangUp();
    clearTimeout(nextAttempt);
    useLive.setState(unwatched, true);
  };
}

/** Opens one WebSocket, and calls onLost once if it closes or falls silent. */
function listen(flow: string, onLost: () => void, onMessage: (message: Schemas["Message"]) => void): () => void {
  const query = new URLSearchParams({ flow, heartbeat: "true" });
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${basePath}/api/live?${query}`);
  let patience = openingTicks;
  const hangUp = (): void => {
    clearInterval(ticker);
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const lose = (): void => {
    hangUp();
    onLost();
  };
  const ticker = setInterval(() => --patience === 0 && lose(), tickMilliseconds);
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    patience = silentTicks;
    onMessage(JSON.parse(data));
  };
  return hangUp;
}

function applied(before: Status | undefined, { full, ...status }: Schemas["Message"]): Status {
  return replaceEqualDeep(before, full ? status : { ...status, nodes: { ...before?.nodes, ...status.nodes } });
}

/** A browser does not say why a WebSocket was refused. A plain call does, and also notices a session that has ended. */
async function diagnose(id: string): Promise<"unreachable" | "blocked" | "deleted"> {
  try {
    await api.GET("/api/flows/{id}/status", { params: { path: { id } }, signal: AbortSignal.timeout(longestWait) });
    return "blocked";
  } catch (error) {
    return error instanceof ApiError && error.failure.status === 404 ? "deleted" : "unreachable";
  }
}
