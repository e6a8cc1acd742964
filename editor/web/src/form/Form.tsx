import "./form.css";
import type { JsonObject } from "../api/json";
import { FormContext, type Surroundings } from "./context";
import { Fields } from "./Fields";
import { ProblemNotices } from "./notes";
import { type FieldSchema, type Problem, shareProblems } from "./schema";

interface FormProps extends Surroundings {
  fields: FieldSchema[];
  value: JsonObject;
  problems: Problem[];
  /** `typedAt` is the path of the field, if the change is typing. */
  onChange: (value: JsonObject, typedAt?: string) => void;
}

/** Edits a config, from the description of its fields alone. */
export function Form({ fields, value, problems, onChange, ...surroundings }: FormProps) {
  const { rest } = shareProblems(problems, [...fields.map(({ name }) => name), ...Object.keys(value)]);
  return (
    <FormContext value={surroundings}>
      <div className="form">
        <ProblemNotices problems={rest} />
        <Fields fields={fields} path="" value={value} problems={problems} onChange={onChange} />
      </div>
    </FormContext>
  );
}
