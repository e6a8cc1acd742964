import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { count, counted } from "../../ui/format";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { toast } from "../../ui/toast";
import { refreshHistory } from "../records/history";
import type { Selected } from "./selected";
import { Plan, TermsFields, usualTerms } from "./terms";

const roundSize = 500;
const mostPlanned = 5000;

function byReason(skipped: Schemas["Skipped"][] = []): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { reason } of skipped) counts[reason] = (counts[reason] ?? 0) + 1;
  return counts;
}

interface BulkRetryProps {
  selected: Selected;
  onReplay: () => void;
  onClose: () => void;
}

export function BulkRetryDialog({ selected, onReplay, onClose }: BulkRetryProps) {
  const { selection, onDone } = selected;
  const [terms, setTerms] = useState(usualTerms);
  const [progress, setProgress] = useState({ sent: 0, started: 0 });
  const tooMany = selected.count > mostPlanned;
  const { data: plan, error } = useQuery({
    queryKey: ["bulk-preview", selection, terms.reset],
    queryFn: () => body(api.POST("/api/xchanges/bulkretrypreview", { body: { ...selection, reset: terms.reset } })),
    enabled: !tooMany,
    // The rounds count on the targets staying as they are.
    staleTime: Infinity,
    gcTime: 0,
  });
  const targets = plan?.targets ?? [];
  const rounds = useMutation({
    meta: { showsError: true },
    async mutationFn() {
      let { sent, started } = progress;
      while (sent < targets.length) {
        const ids = targets.slice(sent, sent + roundSize);
        started += (await body(api.POST("/api/xchanges/bulkretry", { body: { ids, ...terms } }))).targets.length;
        sent += ids.length;
        setProgress({ sent, started });
      }
      return started;
    },
    onSuccess(started) {
      const late = targets.length - started;
      toast(`Started ${counted(started, "retry", "retries")}.${late > 0 ? ` ${count(late)} could no longer be retried.` : ""}`);
      onDone?.();
      onClose();
    },
    onSettled: refreshHistory,
  });
  const begun = rounds.isPending || progress.sent > 0;
  const footer = (
    <>
      <Button disabled={rounds.isPending} onClick={onClose}>
        Cancel
      </Button>
      <Button look={tooMany ? "primary" : "plain"} disabled={begun} onClick={onReplay}>
        Replay at a pace…
      </Button>
      {!tooMany && (
        <Button type="submit" look="primary" busy={rounds.isPending} disabled={targets.length === 0}>
          Retry {plan && count(targets.length - progress.sent)}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="Retry at once" footer={footer} onSubmit={rounds.mutate} onClose={() => rounds.isPending || onClose()}>
      <ErrorNotice error={error ?? rounds.error} />
      {tooMany ? (
        <Notice tone="warn">
          {count(selected.count)} are selected, and at most {count(mostPlanned)} can be retried at once. Narrow the filter, or
          replay them: a replay takes any number.
        </Notice>
      ) : (
        <>
          {!error && <Plan total={plan?.targets.length} skipped={byReason(plan?.skipped)} />}
          {begun ? (
            <div className="field" role="status">
              <progress className="progress" aria-label="Sent" value={progress.sent} max={targets.length} />
              {count(progress.sent)} of {count(targets.length)} sent{rounds.isError && "; the rest were not retried"}
            </div>
          ) : (
            <TermsFields terms={terms} onChange={setTerms} />
          )}
        </>
      )}
    </Dialog>
  );
}
