import { ApiError } from "../../api/client";
import { counted } from "../../ui/format";

export type Disposal = "deadLetter" | "purge";
/** Records by node. */
export type Waiting = Record<string, number>;

export const total = (waiting: Waiting): number => Object.values(waiting).reduce((sum, records) => sum + records, 0);

/** "3 records in queue, 1 record in retry" */
export function listed(waiting: Waiting): string {
  const parts = Object.entries(waiting).map(([node, records]) => `${counted(records, "record")} in ${node}`);
  return parts.join(", ");
}

export const inNodesThatGo = (waiting: Waiting): string => `Records wait in nodes that will go: ${listed(waiting)}.`;

/** The records for whose sake a call was refused. */
export const waitingOf = (error: Error | null): Waiting | undefined =>
  error instanceof ApiError ? error.failure.waiting : undefined;

interface DisposalChoiceProps {
  /** Says what waits. */
  legend: string;
  value: Disposal;
  onChange: (value: Disposal) => void;
}

export function DisposalChoice({ legend, value, onChange }: DisposalChoiceProps) {
  const option = (choice: Disposal, title: string, effect: string) => (
    <label className="row">
      <input type="radio" name="disposal" checked={value === choice} onChange={() => onChange(choice)} />
      <span>
        {title} <span className="muted">{effect}</span>
      </span>
    </label>
  );
  return (
    <fieldset className="disposal">
      <legend>{legend}</legend>
      {option("deadLetter", "Make them dead letters.", "You can still read them.")}
      {option("purge", "Purge them.", "This cannot be undone.")}
    </fieldset>
  );
}
