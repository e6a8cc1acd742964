import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNotice } from "../../ui/Notice";
import { useMay } from "../../ui/permissions";
import { channelListQuery } from "../channels/calls";
import { outcomeOf } from "../channels/RecentSends";
import { refreshPolicies } from "./calls";
import { AlertRoute, type Route } from "./group/AlertRoute";
import type { Usage } from "./model";

/** Where a budget's alert goes, and how the last one went. Pressing it routes this flow's alert elsewhere. */
export function BudgetAlert({ usage }: { usage: Usage }) {
  const [open, setOpen] = useState(false);
  const { level, channelId, last } = usage.alert;
  const name = useQuery(channelListQuery).data?.find(({ id }) => id === channelId)?.name ?? channelId ?? "Nobody";
  return (
    <div className="two-lines">
      <button
        type="button"
        className="policy-open clip budget-alert"
        aria-label={`${name}: change the alert of ${usage.flow} for ${usage.groupName}`}
        disabled={!useMay("retry-policies.create")}
        onClick={() => setOpen(true)}
      >
        {name}
      </button>
      {last ? (
        <span className={`budget-alert-state tone-${outcomeOf(last).tone}`} title={last.error}>
          {outcomeOf(last).title}
        </span>
      ) : (
        level && <span className="muted">Set by the {level.toLowerCase()}</span>
      )}
      {open && <RouteDialog usage={usage} onClose={() => setOpen(false)} />}
    </div>
  );
}

function RouteDialog({ usage: { flow, policy, group, groupName, alert }, onClose }: { usage: Usage; onClose: () => void }) {
  const [route, setRoute] = useState<Route>(alert.override);
  const save = useMutation({
    meta: { showsError: true },
    mutationFn: ({ alertMode = "Inherit", alertChannelId }: Route) =>
      api.PUT("/api/flows/{id}/budgets/alert", {
        params: { path: { id: flow } },
        body: { policy, group, alertMode, alertChannelId },
      }),
    onSuccess: () => refreshPolicies().then(onClose),
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" disabled={route.alertMode === "Send" && !route.alertChannelId} busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog title={`Alert for ${flow}`} footer={footer} onSubmit={() => save.mutate(route)} onClose={onClose}>
      <p>
        Who hears when this flow has used up the total of <strong>{groupName}</strong>. Other flows stay as they are.
      </p>
      <AlertRoute route={route} above="group" onChange={setRoute} />
      {alert.last?.error && <p className="field-error">The last alert did not go out: {alert.last.error}</p>}
      <ErrorNotice error={save.error} />
    </Dialog>
  );
}
