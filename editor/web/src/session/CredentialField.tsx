import { Field } from "../ui/Field";

interface CredentialFieldProps {
  label: string;
  /** Tells a password manager what to fill in or keep. */
  kind: "username" | "current-password" | "new-password";
  value: string;
  onChange: (value: string) => void;
  help?: string;
  error?: string;
  required?: boolean;
  autoFocus?: boolean;
}

export function CredentialField({ label, kind, onChange, help, error, required = true, ...rest }: CredentialFieldProps) {
  return (
    <Field label={label} help={error ? undefined : help} error={error}>
      {(control) => (
        <input
          className="input"
          type={kind === "username" ? "text" : "password"}
          autoComplete={kind}
          autoCapitalize="none"
          spellCheck={false}
          required={required}
          onChange={(event) => onChange(event.target.value)}
          {...control}
          {...rest}
        />
      )}
    </Field>
  );
}
