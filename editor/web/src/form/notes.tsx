import { type ReactNode, useId } from "react";
import { type ControlProps, Field } from "../ui/Field";
import { Notice } from "../ui/Notice";
import type { InputProps } from "./context";
import type { FieldSchema, Problem } from "./schema";

/** Help text, in which `backticks` mark code. */
export function Prose({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: a piece is known only by its place
  return text.split("`").map((piece, i) => (i % 2 ? <code key={i}>{piece}</code> : piece));
}

function sentence({ field = "", message }: Problem, path: string): string {
  const inside = field.slice(path.length).replace(/^\./, "");
  return inside ? `${inside}: ${message}` : message.charAt(0).toUpperCase() + message.slice(1);
}

export function ProblemNotices({ problems }: { problems: Problem[] }) {
  return problems.map((problem) => (
    <Notice key={sentence(problem, "")} tone={problem.warning ? "warn" : "bad"}>
      {sentence(problem, "")}
    </Notice>
  ));
}

export function ProblemLines({ problems, path }: { problems: Problem[]; path: string }) {
  return problems.map((problem) => (
    <div key={sentence(problem, path)} className={problem.warning ? "form-warning" : "field-error"}>
      {sentence(problem, path)}
    </div>
  ));
}

function Help({ field: { help, example } }: { field: FieldSchema }) {
  return (
    <>
      {help && <Prose text={help} />}
      {example && (
        <div>
          Example: <code>{example}</code>
        </div>
      )}
    </>
  );
}

function Label({ field, inRow }: Pick<InputProps, "field" | "inRow">) {
  return <span className={inRow ? "unseen" : field.required ? "form-required" : undefined}>{field.name}</span>;
}

type Described = Pick<InputProps, "field" | "path" | "problems" | "inRow">;

/** One control with its field's label, problems and help. A fault in what is typed hides the problems of what was saved. */
export function Labelled(props: Described & { fault?: string; children: (control: ControlProps) => ReactNode }) {
  const { field, path, problems, fault, children } = props;
  const error = fault ?? (problems.length > 0 && <ProblemLines problems={problems} path={path} />);
  const invalid = Boolean(fault) || problems.some(({ warning }) => !warning);
  return (
    <Field label={<Label {...props} />} error={error} help={(field.help || field.example) && <Help field={field} />}>
      {(control) => children({ ...control, "aria-invalid": invalid })}
    </Field>
  );
}

/** Several controls under one field's label. */
export function Group({ children, ...props }: Described & { children: ReactNode }) {
  const { field, path, problems } = props;
  const note = useId();
  return (
    <fieldset className="field form-group" aria-describedby={note}>
      <legend className="field-label">
        <Label {...props} />
      </legend>
      {children}
      <div id={note} hidden={!field.help && !field.example && problems.length === 0}>
        <ProblemLines problems={problems} path={path} />
        <div className="field-help">
          <Help field={field} />
        </div>
      </div>
    </fieldset>
  );
}
