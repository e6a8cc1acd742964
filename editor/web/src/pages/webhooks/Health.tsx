import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { count, counted, dateTime } from "../../ui/format";
import { Badge, Notice } from "../../ui/Notice";
import { Time } from "../../ui/Time";
import { toast } from "../../ui/toast";
import { firstLine } from "../records/parts";
import { type Endpoint, pathOf, refreshEndpoints, writeSchedule } from "./endpoints";

export function HealthBadge({ state, locked, consecutiveFailures }: Endpoint) {
  if (locked) return <Badge tone="bad">Locked</Badge>;
  if (state === "Degraded") return <Badge tone="bad">Degraded</Badge>;
  return consecutiveFailures > 0 ? <Badge tone="warn">Failing</Badge> : <Badge tone="good">Active</Badge>;
}

/** Says why an endpoint gets nothing, if it does not, and what to do. */
export function Stoppage({ id, locked, degradedAt, waiting, whenStopped, held, maxHeld = 0 }: Endpoint) {
  const enable = useMutation({
    mutationFn: () => api.POST("/api/webhooks/{id}/enable", pathOf(id)),
    onSuccess: () => toast(`Re-enabled ${id}`),
    onSettled: refreshEndpoints,
  });
  if (locked) {
    return (
      <Notice tone="warn">
        It was saved under another secret key. Edit it and type its address again, to get a new signing secret.
      </Notice>
    );
  }
  if (!degradedAt) return null;
  const action = (
    <Button needs="webhooks.edit" look="primary" icon={Play} busy={enable.isPending} onClick={() => enable.mutate()}>
      Re-enable
    </Button>
  );
  return (
    <Notice tone="warn" actions={action}>
      Sending stopped <Time at={degradedAt} />, and new events are {whenStopped === "Hold" && held < maxHeld ? "kept" : "skipped"}
      . Once the receiver works, re-enable it to send{" "}
      {waiting > 0 ? counted(waiting, "waiting delivery", "waiting deliveries") : "again"}.
    </Notice>
  );
}

const fact = (name: string, value: ReactNode) =>
  Boolean(value) && (
    <>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </>
  );

export function Summary(endpoint: Endpoint) {
  const { url, eventTypes, scheduleSeconds, oldSecretUntil, channelId } = endpoint;
  const { waiting, skipped, consecutiveFailures, lastError = "", lastFailureAt } = endpoint;
  return (
    <div className="card endpoint-summary">
      <dl className="facts">
        {fact("Address", <code>{url}</code>)}
        {fact("Event types", eventTypes?.join(", ") || "All")}
        {fact("Retries after", writeSchedule(scheduleSeconds ?? []) || "None")}
        {fact("Alerts go to", channelId || "The default channel")}
        {fact("Old secret", oldSecretUntil && `Signs too until ${dateTime(oldSecretUntil)}`)}
      </dl>
      <dl className="facts">
        {fact(
          "Health",
          <>
            <HealthBadge {...endpoint} /> {consecutiveFailures > 0 && `${counted(consecutiveFailures, "failure")} in a row`}
          </>,
        )}
        {fact("Waiting", count(waiting))}
        {fact("Skipped", skipped > 0 && counted(skipped, "event"))}
        {fact("Last failure", lastFailureAt ? <Time at={lastFailureAt} /> : "None")}
        {fact("Last error", firstLine(lastError))}
      </dl>
    </div>
  );
}
