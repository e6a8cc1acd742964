import "./node.css";
import { Handle, type NodeProps, Position } from "@xyflow/react";
import { CircleAlert, TriangleAlert } from "lucide-react";
import { createContext, memo, use } from "react";
import { useShallow } from "zustand/react/shallow";
import { Tip } from "../../ui/Button";
import { counted } from "../../ui/format";
import { useDraft } from "../draft/store";
import { type FlowNode, type NodeType, type Problem, titleOf } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { PinMark } from "../try/PinMark";
import { Details } from "../watch/Details";
import { NodeLive } from "../watch/NodeLive";
import { handleId, type NodeElement } from "./elements";
import { type DrawnPin, noteLines, pinTop, type Side, shapesOf } from "./shapes";
import { TypeTile, toneOf } from "./TypeTile";

/** What every node and wire needs to know. `far` is a zoom at which details could not be read. */
export const Drawing = createContext<{ types: NodeTypes; far: boolean }>({ types: new Map(), far: false });

const problemsInTip = 5;
const byNode = new WeakMap<Problem[], Map<string | undefined, Problem[]>>();

function problemsAt(problems: Problem[], id: string): Problem[] {
  let index = byNode.get(problems);
  if (!index) {
    index = new Map();
    for (const problem of problems) {
      const found = index.get(problem.node) ?? [];
      found.push(problem);
      index.set(problem.node, found);
    }
    byNode.set(problems, index);
  }
  return index.get(id) ?? [];
}

/** The line under the title: the setting that tells most about the node, or else its id. */
function captionOf(node: FlowNode, type: NodeType | undefined): string {
  if (!type) return `Unknown type “${node.type}”`;
  const main = type.fields.find((field) => field.required && field.secret !== "value");
  const value = main && node.config?.[main.name];
  return typeof value === "string" && value ? value : node.id;
}

export const NodeView = memo(
  function NodeView({ id, data }: NodeProps<NodeElement>) {
    const { types, far } = use(Drawing);
    const node = useDraft(({ flow }) => shapesOf(flow, types).get(id)?.node);
    const problems = useDraft(useShallow((draft) => problemsAt(draft.problems, id)));
    const type = node && types.get(node.type.toLowerCase());
    const title = node ? titleOf(node, type) : id;
    const caption = node ? captionOf(node, type) : "No such node";
    const trouble = !type || problems.some((problem) => !problem.warning) ? "bad" : problems.length > 0 ? "warn" : undefined;
    const rows = Math.max(1, data.inputs.length, data.outputs.length);
    const lines = noteLines(node?.notes);
    return (
      <div className="node" data-node={id} data-trouble={trouble} data-unknown={!type || undefined}>
        {far ? (
          <div className={`node-card far tone-${toneOf(type)}`}>
            <span>{title}</span>
          </div>
        ) : (
          <div className="node-card">
            <div className="node-head">
              <TypeTile type={type} />
              <div className="grow">
                <div className="node-title clip">{title}</div>
                <div className="node-caption clip">{caption}</div>
              </div>
              {problems.length > 0 && <ProblemMark problems={problems} bad={trouble === "bad"} />}
            </div>
            <div className="node-pins" style={{ height: pinTop(rows) - pinTop(0) }}>
              <PinLabels node={id} pins={data.inputs} side="inputs" />
              <PinLabels node={id} pins={data.outputs} side="outputs" />
            </div>
            <div className="node-foot">{type && <NodeLive node={id} type={type} />}</div>
          </div>
        )}
        {lines > 0 && (
          <p className="node-notes" title={node?.notes}>
            <span style={{ height: `${lines}lh`, WebkitLineClamp: lines }}>{far ? "" : node?.notes}</span>
          </p>
        )}
        {!far && <Details node={id} onNode />}
        <Pins pins={data.inputs} side="inputs" />
        <Pins pins={data.outputs} side="outputs" />
      </div>
    );
  },
  // Its place and whether it is selected are drawn by the element around it.
  (before, after) => before.data === after.data,
);

const lookOf = (pin: DrawnPin): string => (pin.missing ? "missing" : pin.failure ? "failure" : "");

function PinLabels({ node, pins, side }: { node: string; pins: DrawnPin[]; side: Side }) {
  return (
    <div className={`pin-labels ${side}`}>
      {pins.map((pin) => (
        <div key={pin.name} className={`pin-label ${lookOf(pin)}`}>
          {side === "outputs" && !pin.missing && <PinMark node={node} pin={pin.name} />}
          <span className="clip" title={pin.help}>
            {pin.name}
          </span>
        </div>
      ))}
    </div>
  );
}

function Pins({ pins, side }: { pins: DrawnPin[]; side: Side }) {
  return pins.map((pin, row) => (
    <Handle
      key={pin.name}
      id={handleId(pin.name)}
      type={side === "inputs" ? "target" : "source"}
      position={side === "inputs" ? Position.Left : Position.Right}
      className={`pin ${lookOf(pin)}`}
      style={{ top: pinTop(row) }}
      isConnectableStart={!pin.missing}
      data-pin={pin.name}
    />
  ));
}

function ProblemMark({ problems, bad }: { problems: Problem[]; bad: boolean }) {
  const lines = problems.slice(0, problemsInTip).map(({ field, message }) => (field ? `${field}: ${message}` : message));
  if (problems.length > problemsInTip) lines.push(`and ${problems.length - problemsInTip} more`);
  const label = `${counted(problems.length, "problem")}: ${lines.join("; ")}`;
  return (
    <Tip text={<span className="node-problems">{lines.join("\n")}</span>}>
      <span className={`badge tone-${bad ? "bad" : "warn"}`} role="img" aria-label={label}>
        {bad ? <CircleAlert /> : <TriangleAlert />}
        {problems.length}
      </span>
    </Tip>
  );
}
