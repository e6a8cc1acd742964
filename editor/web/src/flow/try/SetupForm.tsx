import { Field } from "../../ui/Field";
import { type FlowNode, type NodeType, titleOf } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { isMocked, type Mock, mockOf, outcomes, type Setup, usualStatus } from "./setup";

interface SetupFormProps {
  nodes: FlowNode[];
  setup: Setup;
  onChange: (change: Partial<Setup>) => void;
}

export function SetupForm({ nodes, setup, onChange }: SetupFormProps) {
  const types = useNodeTypes();
  const injects = types.get(nodes.find((node) => node.id === setup.node)?.type ?? "")?.traits.injects;
  const text = (key: "payload" | "meta", label: string, rows: number, placeholder: string) => (
    <Field label={label}>
      {(control) => (
        <textarea
          {...control}
          className="input mono"
          rows={rows}
          spellCheck={false}
          placeholder={placeholder}
          value={setup[key]}
          onChange={({ target }) => onChange({ [key]: target.value })}
        />
      )}
    </Field>
  );
  return (
    <div className="try-setup">
      {text("payload", "Payload", 3, injects ? "Empty sends the node’s own payload" : "JSON or text")}
      {nodes
        .filter((node) => isMocked(types.get(node.type)))
        .map((node) => (
          <MockFields
            key={node.id}
            node={node}
            type={types.get(node.type)}
            mock={mockOf(setup, node.id)}
            onChange={(mock) => onChange({ mocks: { ...setup.mocks, [node.id]: mock } })}
          />
        ))}
      {text("meta", "Meta", 1, "{}")}
    </div>
  );
}

interface MockFieldsProps {
  node: FlowNode;
  type: NodeType | undefined;
  mock: Mock;
  onChange: (mock: Mock) => void;
}

function MockFields({ node, type, mock, onChange }: MockFieldsProps) {
  const title = titleOf(node, type);
  const hasStatus = type?.traits.mockable;
  const textName = hasStatus || mock.outcome === "succeeds" ? "Answer" : "Error message";
  return (
    <Field label={`Mock of ${title}`}>
      {(control) => (
        <>
          <div className="row">
            <select
              {...control}
              className="input"
              value={mock.outcome}
              onChange={({ target }) => onChange({ ...mock, status: "", outcome: target.value as Mock["outcome"] })}
            >
              {Object.entries(outcomes).map(([outcome, name]) => (
                <option key={outcome} value={outcome}>
                  {name}
                </option>
              ))}
            </select>
            {hasStatus && (
              <input
                className="input try-status"
                type="number"
                min={mock.outcome === "succeeds" ? 200 : 300}
                max={599}
                aria-label={`Status of ${title}`}
                placeholder={String(usualStatus(mock))}
                value={mock.status}
                onChange={({ target }) => onChange({ ...mock, status: target.value })}
              />
            )}
          </div>
          <textarea
            className="input mono"
            rows={1}
            spellCheck={false}
            aria-label={`${textName} of ${title}`}
            placeholder={textName}
            value={mock.text}
            onChange={({ target }) => onChange({ ...mock, text: target.value })}
          />
        </>
      )}
    </Field>
  );
}
