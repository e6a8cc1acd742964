import { useState } from "react";
import { Field } from "../../../ui/Field";
import { type Budget, type Delay, firstBudget, fullDelay } from "../model";
import type { ErrorAt } from "./GroupForm";
import { NumberField, NumberInput, Segments, Select, TimeField } from "./inputs";

interface BudgetProps {
  budget: Budget;
  errorAt: ErrorAt;
  onChange: (budget: Budget) => void;
}

export function BudgetFields(props: BudgetProps) {
  const { budget, errorAt, onChange } = props;
  const total = budget.maxAttemptsTotal;
  const [lastTotal, setLastTotal] = useState(total ?? firstBudget.maxAttemptsTotal);
  const setTotal = (maxAttemptsTotal: number | null): void => {
    setLastTotal(maxAttemptsTotal ?? lastTotal);
    onChange({ ...budget, maxAttemptsTotal });
  };
  return (
    <>
      <div className="group-fields">
        <NumberField
          label="Retries for one record"
          help="After these, the record gives up."
          error={errorAt("budget.maxAttemptsPerError")}
          value={budget.maxAttemptsPerError}
          onChange={(maxAttemptsPerError) => onChange({ ...budget, maxAttemptsPerError })}
        />
        <Field
          label="Retries for the whole flow"
          help={total === null ? "Only each record's limit holds." : "Once spent, it returns with the next success, or a reset."}
          error={errorAt("budget.maxAttemptsTotal")}
        >
          {(control) => (
            <div className="policy-pair">
              <Select
                aria-label="Limit for the whole flow"
                choices={{ some: "At most", none: "No limit" }}
                value={total === null ? "none" : "some"}
                onChange={(limit) => setTotal(limit === "none" ? null : lastTotal)}
              />
              {total !== null && <NumberInput {...control} value={total} onChange={setTotal} />}
            </div>
          )}
        </Field>
      </div>
      <DelayFields {...props} />
    </>
  );
}

const strategies: Record<Delay["type"], string> = { fixed: "Fixed", linear: "Linear", exponential: "Exponential" };

const strategyHelp: Record<Delay["type"], string> = {
  fixed: "The same wait each time.",
  linear: "Each wait is a step longer.",
  exponential: "Each wait is a multiple of the last.",
};

/** Another strategy that starts with the same wait. */
function converted(from: Delay, type: Delay["type"]): Delay {
  const first = from.delayMs ?? from.initialDelayMs ?? 0;
  if (type === "fixed") return { type, delayMs: first };
  if (type === "linear") return { type, initialDelayMs: first, incrementMs: first };
  return { type, initialDelayMs: first, multiplier: 2, maxDelayMs: Math.max(first, firstBudget.delayStrategy?.maxDelayMs ?? 0) };
}

function DelayFields({ budget, errorAt, onChange }: BudgetProps) {
  const delay = fullDelay(budget.delayStrategy);
  const set = (delayStrategy: Delay): void => onChange({ ...budget, delayStrategy });
  const field = (Input: typeof NumberField, key: Exclude<keyof Delay, "type">, label: string) =>
    delay[key] !== undefined && (
      <Input
        label={label}
        error={errorAt(`budget.delayStrategy.${key}`)}
        value={delay[key]}
        onChange={(value) => set({ ...delay, [key]: value })}
      />
    );
  return (
    <>
      <div className="row">
        <Segments label="Delay" choices={strategies} value={delay.type} onChange={(type) => set(converted(delay, type))} />
        <span className="muted">{strategyHelp[delay.type]}</span>
      </div>
      <div key={delay.type} className="group-waits">
        {field(TimeField, "delayMs", "Wait")}
        {field(TimeField, "initialDelayMs", "First wait")}
        {field(TimeField, "incrementMs", "Step")}
        {field(NumberField, "multiplier", "Multiplier")}
        {field(TimeField, "maxDelayMs", "Longest wait")}
      </div>
    </>
  );
}
