import { useState } from "react";
import type { InputProps } from "./context";
import { Labelled } from "./notes";
import { choiceOf, defaultOf } from "./schema";
import { TextInput } from "./TextInput";

export function BooleanInput(props: InputProps) {
  const { field, value, inRow, onChange } = props;
  const usual = defaultOf(field) === true;
  const needed = inRow || field.required;
  return (
    <div className="form-check">
      <Labelled {...props}>
        {(control) => (
          <input
            {...control}
            type="checkbox"
            checked={value === undefined ? usual : value === true}
            onChange={({ target: { checked } }) => onChange(checked === usual && !needed ? undefined : checked)}
          />
        )}
      </Labelled>
    </div>
  );
}

const byExpression = "{{";

export function ChoiceInput(props: InputProps) {
  const { field, value, problems, onChange } = props;
  // Text in the expression's input may pass through a choice's name, which must not take the input away.
  const [typed, setTyped] = useState<{ value: InputProps["value"] }>();
  const chosen = choiceOf(field, value);
  const isText = (typed && typed.value === value) || (value !== undefined && value !== "" && chosen === undefined);
  const usual = choiceOf(field, defaultOf(field));
  const choose = (name: string): void => {
    setTyped(name === byExpression ? { value } : undefined);
    if (name !== byExpression) onChange(name || undefined);
  };
  const type: InputProps["onChange"] = (changed, typedAt) => {
    setTyped({ value: changed });
    onChange(changed, typedAt);
  };
  return (
    <Labelled {...props} problems={isText ? [] : problems}>
      {(control) => (
        <>
          <select
            {...control}
            className="input"
            aria-required={field.required}
            value={isText ? byExpression : (chosen ?? "")}
            onChange={(event) => choose(event.target.value)}
          >
            <option value="">{usual ? `${usual} (default)` : "Not set"}</option>
            {field.choices?.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
            <option value={byExpression}>From an expression…</option>
          </select>
          {isText && (
            <TextInput
              {...props}
              inRow
              field={{ name: "Expression", kind: "text", perRecord: field.perRecord }}
              onChange={type}
            />
          )}
        </>
      )}
    </Labelled>
  );
}
