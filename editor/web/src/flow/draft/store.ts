import { temporal } from "zundo";
import { create } from "zustand";
import { may } from "../../ui/permissions";
import type { Flow, FlowNode, Problem } from "../model";

export interface Selection {
  nodes: string[];
  /** As wireId gives them. */
  wires: string[];
}

interface Draft {
  flow: Flow;
  selection: Selection;
  /** What the server found in the draft when it was last saved. */
  problems: Problem[];
}

const noFlow: Flow = { format: 1, id: "", name: "", nodes: [], wires: [], layout: {} };

/** The flow that is open. Only its `flow` is undone and redone. */
export const useDraft = create<Draft>()(
  temporal((): Draft => ({ flow: noFlow, selection: { nodes: [], wires: [] }, problems: [] }), {
    partialize: ({ flow }) => ({ flow }),
    equality: (past, current) => past.flow === current.flow,
    limit: 200,
  }),
);

let lastStep: string | undefined;

/** Changes the flow as one step of undo. Edits in a row with the same `step`, such as typing in one field, are one. */
export function edit(change: (flow: Flow) => Flow, step?: string): void {
  if (!may("subscriptions.edit")) return;
  const { futureStates, pastStates } = useDraft.temporal.getState();
  const continues = step !== undefined && step === lastStep && futureStates.length === 0 && pastStates.length > 0;
  lastStep = step;
  if (continues) amend(change);
  else useDraft.setState(({ flow }) => ({ flow: change(flow) }));
}

/** Changes the flow with no step of undo. */
export function amend(change: (flow: Flow) => Flow): void {
  const history = useDraft.temporal.getState();
  history.pause();
  useDraft.setState(({ flow }) => ({ flow: change(flow) }));
  history.resume();
}

export function editNode(id: string, change: (node: FlowNode) => FlowNode, step?: string): void {
  edit((flow) => ({ ...flow, nodes: flow.nodes.map((node) => (node.id === id ? change(node) : node)) }), step);
}

export function select({ nodes = [], wires = [] }: Partial<Selection>): void {
  useDraft.setState({ selection: { nodes, wires } });
}
