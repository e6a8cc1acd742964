import { ChevronRight, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isObject, type JsonObject, jsonText } from "../api/json";
import { IconButton } from "../ui/Button";
import { BooleanInput, ChoiceInput } from "./choices";
import type { InputProps } from "./context";
import { Group, ProblemLines } from "./notes";
import { ReferenceInput } from "./ReferenceInput";
import { ListInput, MapInput } from "./rows";
import {
  applies,
  type FieldSchema,
  isScalar,
  keyIn,
  type Problem,
  pathTo,
  shareProblems,
  suitsFormat,
  typeKey,
  withKey,
} from "./schema";
import { referents, widgets, withoutRivals } from "./special";
import { TextInput } from "./TextInput";

/** The input for a field of any kind. A value that does not fit its kind is edited as JSON, so that none is hidden. */
export function FieldInput(props: InputProps) {
  const { field, value } = props;
  const unset = value === undefined;
  const [widget, referent] = [widgets.get(field.widget), referents.get(field.refers)];
  if (widget) return <widget.Input {...props} />;
  if (referent && (unset || typeof value === "string")) return <ReferenceInput {...props} referent={referent} />;
  switch (field.kind) {
    case "boolean":
      if (unset || typeof value === "boolean") return <BooleanInput {...props} />;
      break;
    case "list":
      if (unset || Array.isArray(value)) return <ListInput {...props} Item={FieldInput} />;
      break;
    case "map":
      if (unset || isObject(value)) return <MapInput {...props} Item={FieldInput} />;
      break;
    case "object":
      if (unset || isObject(value) || (typeof value === "string" && hasType(field))) return <ObjectInput {...props} />;
      break;
    default:
      if (isScalar(value)) return field.kind === "choice" ? <ChoiceInput {...props} /> : <TextInput {...props} />;
  }
  return <TextInput {...props} field={{ ...field, kind: "value" }} />;
}

const hasType = (field: FieldSchema): boolean => field.fields?.some(({ name }) => name === typeKey) ?? false;

function ObjectInput(props: InputProps) {
  const { field, path, value, problems, inRow, onChange } = props;
  const object = typeof value === "string" ? { [typeKey]: value } : isObject(value) ? value : {};
  const change = (changed: JsonObject, typedAt?: string): void => {
    const keys = Object.keys(changed);
    if (keys.length === 0) onChange(inRow ? {} : undefined, typedAt);
    else onChange(keys.length === 1 && typeof changed[typeKey] === "string" ? changed[typeKey] : changed, typedAt);
  };
  const fields = field.fields ?? [];
  const { rest } = shareProblems(
    problems,
    [...fields.map(({ name }) => name), ...Object.keys(object)].map((key) => pathTo(path, key)),
  );
  return (
    <Group {...props} problems={rest}>
      <div className="form form-inset">
        <Fields fields={fields} path={path} value={object} problems={problems} onChange={change} />
      </div>
    </Group>
  );
}

interface FieldsProps {
  fields: FieldSchema[];
  path: string;
  value: JsonObject;
  problems: Problem[];
  onChange: (value: JsonObject, typedAt?: string) => void;
}

/** The keys of one object: the usual ones, those that are unknown, and the advanced ones. */
export function Fields({ fields, path, value, problems, onChange }: FieldsProps) {
  const known = fields.map(({ name }) => keyIn(value, name));
  const unknown = Object.keys(value).filter((key) => !known.includes(key));
  const shared = shareProblems(
    problems,
    [...fields.map(({ name }) => name), ...unknown].map((key) => pathTo(path, key)),
  );
  const inUse = ({ name }: FieldSchema): boolean => keyIn(value, name) in value || shared.at(pathTo(path, name)).length > 0;
  const shown = fields.filter((field) => (applies(field, fields, value) !== false && suitsFormat(field, value)) || inUse(field));
  const advanced = shown.filter((field) => field.advanced);
  const input = (field: FieldSchema): ReactNode => (
    <FieldInput
      key={field.name}
      field={field}
      path={pathTo(path, field.name)}
      value={value[keyIn(value, field.name)]}
      owner={value}
      problems={shared.at(pathTo(path, field.name))}
      onChange={(changed, typedAt) => {
        const rest = changed === undefined ? value : withoutRivals(field, fields, value);
        onChange(withKey(fields, rest, keyIn(rest, field.name), changed), typedAt);
      }}
    />
  );
  return (
    <>
      {shown.filter((field) => !field.advanced).map(input)}
      {unknown.map((key) => (
        <div key={key} className="field">
          <div className="row form-unknown">
            <span className="field-label clip">{key}</span>
            <code className="grow clip muted">{jsonText(value[key])}</code>
            <IconButton label={`Remove ${key}`} icon={Trash2} onClick={() => onChange(withKey([], value, key, undefined))} />
          </div>
          <ProblemLines problems={shared.at(pathTo(path, key))} path={pathTo(path, key)} />
        </div>
      ))}
      {advanced.length > 0 && <Advanced inUse={advanced.filter(inUse).length}>{advanced.map(input)}</Advanced>}
    </>
  );
}

/** It opens whenever one more of its fields is set or faulty, and only the user closes it. */
function Advanced({ inUse, children }: { inUse: number; children: ReactNode }) {
  const [state, setState] = useState({ open: inUse > 0, inUse });
  if (inUse !== state.inUse) setState({ open: state.open || inUse > state.inUse, inUse });
  return (
    <>
      <button
        type="button"
        className="form-fold"
        aria-expanded={state.open}
        onClick={() => setState({ open: !state.open, inUse })}
      >
        <ChevronRight />
        Advanced
      </button>
      {state.open && children}
    </>
  );
}
