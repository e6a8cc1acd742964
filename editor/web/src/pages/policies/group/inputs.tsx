import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { Field } from "../../../ui/Field";
import { timeUnits } from "../words";

interface FieldProps<Value> {
  label: string;
  help?: ReactNode;
  error?: ReactNode;
  value: Value;
  onChange: (value: Value) => void;
}

export function TextField({ value, onChange, ...field }: FieldProps<string>) {
  return (
    <Field {...field}>
      {(control) => (
        <input
          {...control}
          className="input"
          autoComplete="off"
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Field>
  );
}

type Controlled<Tag extends "input" | "select", Value> = Omit<ComponentProps<Tag>, "value" | "onChange"> & {
  value: Value;
  onChange: (value: Value) => void;
};

/** Text that is no plain number stays in the input, and gives NaN. A browser's own number input would read "1,5" as 15. */
export function NumberInput({ value, onChange, ...rest }: Controlled<"input", number>) {
  const [typed, setTyped] = useState("");
  const read = (text: string): number => (/^-?(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text) : Number.NaN);
  return (
    <input
      {...rest}
      className="input number"
      inputMode="decimal"
      autoComplete="off"
      value={Object.is(read(typed), value) ? typed : Number.isNaN(value) ? "" : String(value)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(read(target.value));
      }}
    />
  );
}

export function NumberField({ value, onChange, ...field }: FieldProps<number>) {
  return <Field {...field}>{(control) => <NumberInput {...control} value={value} onChange={onChange} />}</Field>;
}

/** Milliseconds, typed in a unit of the user's choice. */
export function TimeField({ value, onChange, ...field }: FieldProps<number>) {
  const [time, setTime] = useState(() => {
    const size = timeUnits.find((unit) => value > 0 && value % unit.size === 0)?.size ?? 1000;
    return { size, amount: value / size };
  });
  const change = (changed: typeof time): void => {
    setTime(changed);
    onChange(Math.round(changed.amount * changed.size));
  };
  return (
    <Field {...field}>
      {(control) => (
        <div className="policy-pair">
          <NumberInput {...control} value={time.amount} onChange={(amount) => change({ ...time, amount })} />
          <Select
            aria-label={`${field.label}: unit`}
            choices={Object.fromEntries(timeUnits.map(({ size, name }) => [size, name]))}
            value={String(time.size)}
            onChange={(size) => change({ ...time, size: Number(size) })}
          />
        </div>
      )}
    </Field>
  );
}

type Choices<Key extends string> = { choices: Record<Key, string> };

export function Select<Key extends string>({ choices, onChange, ...rest }: Controlled<"select", Key> & Choices<Key>) {
  return (
    <select {...rest} className="input" onChange={({ target }) => onChange(target.value as Key)}>
      {Object.entries<string>(choices).map(([key, title]) => (
        <option key={key} value={key}>
          {title}
        </option>
      ))}
    </select>
  );
}

export function Segments<Key extends string>({ label, choices, value, onChange }: FieldProps<Key> & Choices<Key>) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {Object.entries<string>(choices).map(([key, title]) => (
        <label key={key}>
          <input type="radio" name={name} checked={key === value} onChange={() => onChange(key as Key)} />
          {title}
        </label>
      ))}
    </div>
  );
}

export function Check({
  label,
  checked,
  onChange,
}: {
  label: ReactNode;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="policy-check">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      <span>{label}</span>
    </label>
  );
}
