import type { Schemas } from "../../api/client";
import { Field } from "../../ui/Field";
import { count } from "../../ui/format";
import { ReasonField } from "../../ui/ReasonField";

export interface Terms {
  reason: string;
  reset: boolean;
}

export const usualTerms: Terms = { reason: "", reset: true };

/** `revision` is the original one, if there is just one. */
export function TermsFields({
  terms,
  revision,
  onChange,
}: {
  terms: Terms;
  revision?: number;
  onChange: (terms: Terms) => void;
}) {
  return (
    <>
      <ReasonField value={terms.reason} onChange={(reason) => onChange({ ...terms, reason })} />
      <Field label="Run on" help="Globals, partners and secrets are read afresh either way.">
        {(control) => (
          <select
            {...control}
            className="input"
            value={terms.reset ? "current" : "original"}
            onChange={({ target }) => onChange({ ...terms, reset: target.value === "current" })}
          >
            <option value="current">The revision that is deployed now</option>
            <option value="original">The original revision{revision ? ` (${revision})` : ""}</option>
          </select>
        )}
      </Field>
    </>
  );
}

const skipReasons: Record<string, string> = {
  NotFound: "no longer kept",
  Succeeded: "already succeeded",
  RetryWaiting: "an automatic retry is waiting",
  Pending: "a retry is under way",
  FlowGone: "the flow or branch is not deployed; choose the original revision",
  PayloadGone: "the payload is no longer kept",
} satisfies Record<Schemas["Skipped"]["reason"], string>;

/** How many will be retried, and how many are skipped for each reason. */
export function Plan({ total, skipped }: { total?: number; skipped?: Record<string, number> }) {
  return (
    <section className="plan" aria-label="Preview" aria-live="polite">
      {total === undefined ? (
        <p className="muted">Counting…</p>
      ) : (
        <p>
          <strong className="number">{count(total)}</strong> will be retried, once each
        </p>
      )}
      {Object.entries(skipped ?? {}).map(([reason, many]) => (
        <p key={reason} className="muted">
          {count(many)} skipped: {skipReasons[reason] ?? reason}
        </p>
      ))}
    </section>
  );
}
