import { Field } from "./Field";

export function ReasonField({ value, onChange }: { value: string; onChange: (reason: string) => void }) {
  return (
    <Field label="Reason" help="Optional. It is kept in the audit trail.">
      {(control) => (
        <input {...control} className="input" maxLength={1000} value={value} onChange={({ target }) => onChange(target.value)} />
      )}
    </Field>
  );
}
