import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { newRow, type Row, type ValueType, valueTypes } from "./rows";

export function ValueRows({
  rows,
  errors,
  onChange,
}: {
  rows: Row[];
  errors?: Map<number, string>;
  onChange: (rows: Row[]) => void;
}) {
  const [added, setAdded] = useState<number>();
  function add(): void {
    const row = newRow();
    onChange([...rows, row]);
    setAdded(row.id);
  }
  return (
    <div className="drawer-part">
      <div className="value-rows">
        {["Key", "Type", "Value", ""].map((title) => (
          <span key={title} className="field-label">
            {title}
          </span>
        ))}
        {rows.map((row, at) => (
          <ValueRow
            key={row.id}
            row={row}
            number={at + 1}
            error={errors?.get(row.id)}
            focused={row.id === added}
            onChange={(change) => onChange(rows.map((other) => (other === row ? { ...row, ...change } : other)))}
            onRemove={() => onChange(rows.filter((other) => other !== row))}
          />
        ))}
      </div>
      <div>
        <Button icon={Plus} onClick={add}>
          Add a value
        </Button>
      </div>
    </div>
  );
}

interface ValueRowProps {
  row: Row;
  number: number;
  error?: string;
  focused: boolean;
  onChange: (change: Partial<Row>) => void;
  onRemove: () => void;
}

const focus = (input: HTMLInputElement | null): void => input?.focus();

function ValueRow({ row: { key, type, text }, number, error, focused, onChange, onRemove }: ValueRowProps) {
  const value = {
    className: type === "string" ? "input" : "input mono",
    "aria-label": `Value ${number}`,
    value: text,
    onChange: (event: { target: { value: string } }) => onChange({ text: event.target.value }),
  };
  const retype = (to: ValueType): void => onChange({ type: to, text: to === "boolean" ? String(text.trim() === "true") : text });
  return (
    <>
      <input
        ref={focused ? focus : undefined}
        className="input mono"
        aria-label={`Key ${number}`}
        value={key}
        onChange={(event) => onChange({ key: event.target.value })}
      />
      <select
        className="input"
        aria-label={`Type ${number}`}
        value={type}
        onChange={(event) => retype(event.target.value as ValueType)}
      >
        {Object.entries(valueTypes).map(([name, title]) => (
          <option key={name} value={name}>
            {title}
          </option>
        ))}
      </select>
      {type === "boolean" ? (
        <select {...value}>
          <option>true</option>
          <option>false</option>
        </select>
      ) : (
        <textarea {...value} rows={1} spellCheck={false} />
      )}
      <IconButton label={`Remove ${key || `row ${number}`}`} icon={X} onClick={onRemove} />
      {error && (
        <div className="field-error" role="alert">
          {error}
        </div>
      )}
    </>
  );
}
