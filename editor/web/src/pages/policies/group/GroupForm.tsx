import "../policies.css";
import { type ReactNode, useEffect, useRef } from "react";
import { ProblemNotices } from "../../../form/notes";
import { type Problem, shareProblems } from "../../../form/schema";
import { Field } from "../../../ui/Field";
import { type FailureKind, priorityOf } from "../model";
import { kindNames } from "../words";
import { AlertRoute } from "./AlertRoute";
import { BudgetFields } from "./BudgetFields";
import type { GroupDraft } from "./draft";
import { Check, NumberField, Segments, TextField } from "./inputs";
import { Matchers } from "./Matchers";

/** What is wrong at any of these fields, if anything. */
export type ErrorAt = (...fields: string[]) => string | undefined;

const kindHelp: Record<FailureKind, string> = {
  Error: "the call failed, as with a timeout or a 503",
  BadResult: "the other side refused the record, as with a 400",
};

const shownFields = ["name", "id", "priority", "appliesTo", "matchers", "budget", "alertChannelId"];

interface GroupFormProps {
  draft: GroupDraft;
  /** The server's problems with the group. */
  refusals: Problem[];
  onEdit: () => void;
}

export function GroupForm({ draft, refusals, onEdit }: GroupFormProps) {
  const { group } = draft;
  const problems = [...draft.problems, ...refusals];
  const change: GroupDraft["change"] = (part) => {
    draft.change(part);
    onEdit();
  };
  const errorAt: ErrorAt = (...fields) => {
    const message = problems.find(({ field = "" }) => fields.includes(field))?.message;
    return message && message.charAt(0).toUpperCase() + message.slice(1);
  };
  const setKind = (kind: FailureKind, on: boolean): void =>
    change({ appliesTo: on ? [...group.appliesTo, kind] : group.appliesTo.filter((other) => other !== kind) });

  const form = useRef<HTMLDivElement>(null);
  const refused = refusals.length > 0;
  const firstFault = () => form.current?.querySelector<HTMLElement>('[aria-invalid="true"]');
  // biome-ignore lint/correctness/useExhaustiveDependencies: each try at saving leads to the first fault
  useEffect(() => firstFault()?.focus(), [draft.checks]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: so does the server's refusal
  useEffect(() => void (refused && firstFault()?.focus()), [refused]);

  return (
    <div ref={form} className="group-form">
      <ProblemNotices problems={shareProblems(problems, shownFields).rest} />
      <div className="group-identity">
        <TextField
          label="Name"
          help="Say which failures it is for, such as “Partner down”."
          error={errorAt("name", "id")}
          value={group.name}
          onChange={(name) => change({ name })}
        />
        <NumberField
          label="Priority"
          help="Lowest first."
          error={errorAt("priority")}
          value={priorityOf(group)}
          onChange={(priority) => change({ priority })}
        />
        <Check label="Enabled" checked={group.enabled !== false} onChange={(enabled) => change({ enabled })} />
      </div>
      <Part title="Applies to" error={errorAt("appliesTo")}>
        {(["Error", "BadResult"] as const).map((kind) => (
          <Check
            key={kind}
            label={
              <>
                {kindNames[kind]}
                <span className="muted">: {kindHelp[kind]}</span>
              </>
            }
            checked={group.appliesTo.includes(kind)}
            onChange={(on) => setKind(kind, on)}
          />
        ))}
      </Part>
      <Part title="When any of these fits" error={errorAt("matchers")}>
        <Matchers matchers={group.matchers} errorAt={errorAt} onChange={(matchers) => change({ matchers })} />
      </Part>
      <Part title="Then" error={errorAt("budget")}>
        <div className="row">
          <Segments
            label="Action"
            choices={{ Allow: "Allow retries", Block: "Block retries" }}
            value={group.action ?? "Allow"}
            onChange={(action) => change({ action })}
          />
          {group.action === "Block" && <span className="muted">The record gives up at its first failure.</span>}
        </div>
        {group.action !== "Block" && (
          <BudgetFields budget={group.budget} errorAt={errorAt} onChange={(budget) => change({ budget })} />
        )}
      </Part>
      {(group.alertMode === "Send" || (group.action !== "Block" && group.budget.maxAttemptsTotal !== null)) && (
        <Part title="When the total runs out">
          <AlertRoute route={group} above="policy" error={errorAt("alertChannelId")} onChange={change} />
        </Part>
      )}
      <Field label="Notes">
        {(control) => (
          <textarea
            {...control}
            className="input"
            placeholder="Why this group exists"
            value={group.notes ?? ""}
            onChange={({ target }) => change({ notes: target.value || undefined })}
          />
        )}
      </Field>
    </div>
  );
}

function Part({ title, error, children }: { title: string; error?: string; children: ReactNode }) {
  return (
    <fieldset className="group-part" aria-invalid={Boolean(error)} tabIndex={error ? -1 : undefined}>
      <legend>{title}</legend>
      {children}
      {error && <div className="field-error">{error}</div>}
    </fieldset>
  );
}
