import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { count, duration } from "../../ui/format";
import { ErrorNotice } from "../../ui/Notice";
import { refreshHistory } from "../records/history";
import type { Selected } from "./selected";
import { Plan, TermsFields, usualTerms } from "./terms";

const rates = { min: 0.01, max: 1_000_000 };

export const timeAtRate = (records: number, perSecond: number): string => duration(Math.max(records / perSecond, 1) * 1000);

export function ReplayDialog({ selected: { selection, onDone }, onClose }: { selected: Selected; onClose: () => void }) {
  const [terms, setTerms] = useState(usualTerms);
  const [typedRate, setTypedRate] = useState("10");
  const rate = Number(typedRate);
  const validRate = rate >= rates.min && rate <= rates.max;
  const { data: plan, error } = useQuery({
    queryKey: ["replay-preview", selection, terms.reset],
    queryFn: () => body(api.POST("/api/replays/preview", { body: { ...selection, reset: terms.reset } })),
    gcTime: 0,
  });
  const start = useMutation({
    meta: { showsError: true },
    mutationFn: () => api.POST("/api/replays", { body: { ...selection, ...terms, ratePerSecond: rate } }),
    onSuccess() {
      onDone?.();
      onClose();
      refreshHistory();
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" look="primary" busy={start.isPending} disabled={!plan?.total || !validRate}>
        Replay {plan && count(plan.total)}
      </Button>
    </>
  );
  return (
    <Dialog title="Replay at a pace" footer={footer} onSubmit={start.mutate} onClose={onClose}>
      <ErrorNotice error={error ?? start.error} />
      {!error && <Plan {...plan} />}
      <Field
        label="Records per second"
        error={!validRate && `Write a number from ${rates.min} to ${count(rates.max)}.`}
        help={
          validRate && !!plan?.total && `It takes about ${timeAtRate(plan.total, rate)}, or longer if the other side is slow.`
        }
      >
        {(control) => (
          <input
            {...control}
            {...rates}
            className="input"
            type="number"
            step="any"
            value={typedRate}
            onChange={({ target }) => setTypedRate(target.value)}
          />
        )}
      </Field>
      <TermsFields terms={terms} onChange={setTerms} />
      <p className="muted">It runs on the server, oldest first, and pauses by itself if its attempts keep failing.</p>
    </Dialog>
  );
}
