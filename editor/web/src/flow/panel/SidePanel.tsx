import "./panel.css";
import { Boxes, Cable, Pencil } from "lucide-react";
import { type KeyboardEvent, useMemo, useRef, useState } from "react";
import { focusFirstField } from "../../form/focus";
import { Allowed, PayloadsHidden } from "../../ui/access";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { type Action, isEnabled, runAction, useActions, useOffered } from "../actions";
import { type Selection, useDraft } from "../draft/store";
import { type Wire, wireId } from "../model";
import { WireRecords } from "../watch/WireRecords";
import { Body, Head } from "./frame";
import { NodePanel } from "./NodePanel";

const sizeOf = ({ nodes, wires }: Selection): number => nodes.length + wires.length;

/** Shows what is selected: one node, one wire, or many. */
export function SidePanel() {
  const selection = useDraft((draft) => draft.selection);
  const { nodes, wires } = selection;
  const node = useDraft(({ flow }) => (nodes.length === 1 ? flow.nodes.find(({ id }) => id === nodes[0]) : undefined));
  const wire = useDraft(({ flow }) =>
    nodes.length === 0 && wires.length === 1 ? flow.wires.find((other) => wireId(other) === wires[0]) : undefined,
  );
  // A node's panel outlasts a change of its id, and so does the focus in it.
  const [renamed, setRenamed] = useState<{ from: string; to: string }>();
  if (renamed && node?.id !== renamed.to && node?.id !== renamed.from) setRenamed(undefined);
  const firstId = renamed?.from ?? node?.id ?? "";

  const panel = useRef<HTMLElement>(null);
  useActions(useMemo(() => [editSelection(() => panel.current)], []));

  if (!node && !wire && sizeOf(selection) < 2) return null;
  return (
    <aside ref={panel} className="side-panel nokey" aria-label="Selection" tabIndex={-1} onKeyDown={leaveOnEscape}>
      {node && <NodePanel key={firstId} node={node} firstId={firstId} onRename={(to) => setRenamed({ from: firstId, to })} />}
      {wire && <WirePanel wire={wire} />}
      {!node && !wire && <ManyPanel selection={selection} />}
    </aside>
  );
}

function editSelection(panel: () => HTMLElement | null): Action {
  return {
    id: "edit-selection",
    title: "Edit the selection",
    icon: Pencil,
    enabled: () => sizeOf(useDraft.getState().selection) > 0,
    run() {
      const shown = panel();
      if (!focusFirstField(shown?.querySelector(".form")) && !focusFirstField(shown?.querySelector(".panel-head")))
        shown?.focus();
    },
  };
}

function leaveOnEscape(event: KeyboardEvent): void {
  // An open menu or list of completions takes the first Escape.
  if (event.key !== "Escape" || event.defaultPrevented || !event.currentTarget.contains(event.target as Node)) return;
  event.preventDefault();
  event.stopPropagation();
  runAction("focus-canvas");
}

function WirePanel({ wire }: { wire: Wire }) {
  return (
    <>
      <Head icon={<Cable />} detail={`${wire.from} → ${wire.to}`}>
        <h2>Wire</h2>
      </Head>
      <Body>
        <div className="panel-part">
          <Allowed needs="payloads.view" otherwise={<PayloadsHidden />}>
            <WireRecords wire={wire} />
          </Allowed>
        </div>
      </Body>
    </>
  );
}

const actionsOnMany = ["copy", "cut", "duplicate", "delete"];

function ManyPanel({ selection: { nodes, wires } }: { selection: Selection }) {
  const { actions } = useOffered();
  const offered = actionsOnMany.flatMap((id) => actions.filter((action) => action.id === id && isEnabled(action)));
  const parts = [nodes.length > 0 && counted(nodes.length, "node"), wires.length > 0 && counted(wires.length, "wire")];
  return (
    <>
      <Head icon={<Boxes />} detail={nodes.slice(0, 20).join(", ")}>
        <h2>{parts.filter(Boolean).join(" and ")}</h2>
      </Head>
      <div className="panel-part stack">
        <p className="muted">Select one node to edit it, or one wire to see its records.</p>
        <div className="panel-actions">
          {offered.map(({ id, title, icon }) => (
            <Button key={id} icon={icon} onClick={() => runAction(id)}>
              {title}
            </Button>
          ))}
        </div>
      </div>
    </>
  );
}
