import { ArrowRight } from "lucide-react";
import { useMemo } from "react";
import { counted } from "../../ui/format";
import { Badge, type Tone } from "../../ui/Notice";
import { type Flow, titleOf, type Wire, wireId } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { compare, type FieldChange, isNoDifference, type NodeChange } from "./compare";

const tones: Record<NodeChange["kind"], Tone> = { Added: "good", Removed: "bad", Changed: "accent" };

/** What it takes to get from one version of a flow to another. `same` is what it says if that is nothing. */
export function Changes({ before, after, same }: { before: Flow; after: Flow; same: string }) {
  const types = useNodeTypes();
  const difference = useMemo(() => compare(before, after), [before, after]);
  if (isNoDifference(difference)) return <p className="muted">{same}</p>;
  const { settings, nodes, wiresAdded, wiresRemoved, moved } = difference;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <ul className="changes" aria-label="Changes" tabIndex={0}>
      {settings.length > 0 && (
        <li>
          <Head kind="Changed" title="Flow settings" />
          <Fields fields={settings} both />
        </li>
      )}
      {nodes.map(({ kind, node, fields }) => (
        <li key={node.id}>
          <Head kind={kind} title={titleOf(node, types.get(node.type))} id={node.id} />
          <Fields fields={fields.filter(({ field }) => kind === "Changed" || field !== "type")} both={kind === "Changed"} />
        </li>
      ))}
      <Wires kind="Added" wires={wiresAdded} />
      <Wires kind="Removed" wires={wiresRemoved} />
      {moved > 0 && <li className="muted">{counted(moved, "node")} moved on the canvas.</li>}
    </ul>
  );
}

function Head({ kind, title, id }: { kind: NodeChange["kind"]; title: string; id?: string }) {
  return (
    <div className="row">
      <Badge tone={tones[kind]}>{kind}</Badge> <strong className="clip">{title}</strong> <code className="muted">{id}</code>
    </div>
  );
}

/** A typed credential shows as a mask, with enough of its reference to tell it from another. */
const masked = (text: string): string => text.replace(/\{\{ secrets\.typed_(\w{4})\w* \}\}/g, "••••••($1)");

function Fields({ fields, both }: { fields: FieldChange[]; both: boolean }) {
  if (fields.length === 0) return null;
  const unset = <span className="muted">not set</span>;
  return (
    <dl className="change-fields">
      {fields.map(({ field, before, after }) => (
        <div key={field}>
          <dt>{field}</dt>{" "}
          {both ? (
            <dd>
              {before ? <del>{masked(before)}</del> : unset} <ArrowRight role="img" aria-label="becomes" />{" "}
              {after ? <ins>{masked(after)}</ins> : unset}
            </dd>
          ) : (
            <dd className="mono">{masked(after ?? before ?? "")}</dd>
          )}
        </div>
      ))}
    </dl>
  );
}

function Wires({ kind, wires }: { kind: "Added" | "Removed"; wires: Wire[] }) {
  if (wires.length === 0) return null;
  return (
    <li>
      <Head kind={kind} title={counted(wires.length, "wire")} />
      <div className="change-fields mono">
        {wires.map((wire) => (
          <p key={wireId(wire)}>
            {wire.from} → {wire.to}
          </p>
        ))}
      </div>
    </li>
  );
}
