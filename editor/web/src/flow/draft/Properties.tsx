import type { JsonObject } from "../../api/json";
import { Form } from "../../form/Form";
import type { FieldSchema } from "../../form/schema";
import type { Flow } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { useSample } from "../try/sample";
import { edit, useDraft } from "./store";

const field: FieldSchema = {
  name: "Properties",
  kind: "map",
  items: { name: "", kind: "expression", perRecord: true },
  help: "Values that name a record in Exchanges and Dead letters, and that you can search by, such as Order from `payload.id`.",
};

function change({ Properties }: JsonObject, typedAt?: string): void {
  edit((flow) => ({ ...flow, properties: Properties as Flow["properties"] }), typedAt && `flow ${typedAt}`);
}

/** The flow's promoted properties. */
export function Properties() {
  const { id, properties, nodes } = useDraft(({ flow }) => flow);
  const types = useNodeTypes();
  // Exchanges keep the record as it entered a node that retries.
  const recorder = nodes.find(({ type }) => types.get(type)?.traits.catches) ?? nodes[0];
  const sample = useSample(recorder?.id ?? "");
  const problems = useDraft((draft) => draft.problems).flatMap((problem) =>
    !problem.node && problem.field?.startsWith("properties")
      ? { ...problem, field: problem.field.replace("properties", field.name) }
      : [],
  );
  return (
    <Form
      id={id}
      fields={[field]}
      value={properties ? { Properties: properties } : {}}
      problems={problems}
      sample={sample}
      noSample="Send a sample through Try it to see the value."
      onChange={change}
    />
  );
}
