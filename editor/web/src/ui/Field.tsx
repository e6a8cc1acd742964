import { type ReactNode, useId } from "react";

/** What a control spreads onto itself to be tied to its label, help and error. */
export interface ControlProps {
  id: string;
  "aria-labelledby": string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: ReactNode;
  help?: ReactNode;
  error?: ReactNode;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, help, error, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label className="field-label" id={`${id}-label`} htmlFor={id}>
        {label}
      </label>
      {children({ id, "aria-labelledby": `${id}-label`, "aria-describedby": `${id}-note`, "aria-invalid": Boolean(error) })}
      <div id={`${id}-note`} hidden={!error && !help}>
        {error && <div className="field-error">{error}</div>}
        {help && <div className="field-help">{help}</div>}
      </div>
    </div>
  );
}
