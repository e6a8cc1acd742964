import { useEffect } from "react";
import { counted } from "../../ui/format";
import { setParams, useParam } from "../../ui/useParam";
import { type Selection, select, useDraft } from "../draft/store";
import { wireId } from "../model";
import { useView } from "./view";

function paramsOf({ nodes, wires }: Selection): { node: string; wire: string } {
  const single = nodes.length + wires.length === 1;
  return { node: (single && nodes[0]) || "", wire: (single && wires[0]) || "" };
}

/** An undo, or an old link, can leave a selection of what is not there. */
function dropWhatIsGone(): void {
  const { flow, selection } = useDraft.getState();
  if (selection.nodes.length + selection.wires.length === 0) return;
  const [nodeIds, wireIds] = [new Set(flow.nodes.map((node) => node.id)), new Set(flow.wires.map(wireId))];
  const nodes = selection.nodes.filter((id) => nodeIds.has(id));
  const wires = selection.wires.filter((id) => wireIds.has(id));
  if (nodes.length < selection.nodes.length || wires.length < selection.wires.length) select({ nodes, wires });
}

/** Keeps the selection and the address in step, and tells screen readers what is selected. */
export function SelectionLink() {
  const view = useView();
  const [node] = useParam("node");
  const [wire] = useParam("wire");
  const selection = useDraft((draft) => draft.selection);
  const shown = paramsOf(selection);

  useEffect(() => {
    const now = paramsOf(useDraft.getState().selection);
    if ((!node && !wire) || (node === now.node && wire === now.wire)) return;
    select(node ? { nodes: [node] } : { wires: [wire] });
    dropWhatIsGone();
    view.reveal();
  }, [node, wire, view]);

  useEffect(() => {
    // The effect above may just have replaced the selection that was rendered.
    if (selection === useDraft.getState().selection) setParams(paramsOf(selection));
  }, [selection]);

  useEffect(() => useDraft.subscribe(dropWhatIsGone), []);

  const many = `${counted(selection.nodes.length, "node")} and ${counted(selection.wires.length, "wire")}`;
  return (
    <div className="unseen" aria-live="polite">
      {selection.nodes.length + selection.wires.length > 0 && `Selected: ${shown.node || shown.wire || many}`}
    </div>
  );
}
