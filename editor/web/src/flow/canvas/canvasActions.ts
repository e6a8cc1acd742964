import {
  Cable,
  Crosshair,
  Locate,
  Maximize,
  MousePointer2,
  Move,
  Network,
  Plus,
  Spline,
  SquareDashed,
  SquareDashedMousePointer,
  Trash2,
} from "lucide-react";
import type { Action } from "../actions";
import { edit, select, useDraft } from "../draft/store";
import type { Point } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { selectedShape } from "./adding";
import { moved, without } from "./edits";
import { loadLayout } from "./layout";
import { pick } from "./Picker";
import { goToChoices, pickNodeToAdd, pickNodeToWire, pickWire, realOutputs } from "./picks";
import { grid, neighbour } from "./shapes";
import type { View } from "./view";

const draft = useDraft.getState;
const hasNodes = (): boolean => draft().flow.nodes.length > 0;
const hasSelectedNodes = (): boolean => draft().selection.nodes.length > 0;
const hasSelection = (): boolean => hasSelectedNodes() || draft().selection.wires.length > 0;
const nodeIds = (): string[] => draft().flow.nodes.map((node) => node.id);

const directions: [key: string, words: string, step: Point][] = [
  ["Left", "to the left", [-1, 0]],
  ["Right", "to the right", [1, 0]],
  ["Up", "above", [0, -1]],
  ["Down", "below", [0, 1]],
];

function walk(view: View, step: Point, extend: boolean): void {
  const { nodes } = draft().selection;
  const real = new Set(nodeIds());
  const boxes = new Map([...view.boxes()].filter(([id]) => real.has(id)));
  const from = boxes.get(nodes.at(-1) ?? "");
  const next = from ? neighbour(boxes, from, step) : nodeIds()[0];
  if (next === undefined) return;
  select({ nodes: [...(extend ? nodes.filter((id) => id !== next) : []), next] });
  view.reveal();
}

function nudge(view: View, [right, down]: Point): void {
  const { nodes } = draft().selection;
  edit((flow) => moved(flow, nodes, [right * grid, down * grid]), `nudge ${nodes.join()}`);
  view.reveal();
}

function arrowActions(view: View): Action[] {
  return directions.flatMap(([key, words, step]) => [
    {
      id: `select-${key.toLowerCase()}`,
      title: `Select the node ${words}`,
      icon: MousePointer2,
      keys: [`Arrow${key}`],
      enabled: hasNodes,
      run: () => walk(view, step, false),
    },
    {
      id: `extend-${key.toLowerCase()}`,
      title: `Also select the node ${words}`,
      icon: SquareDashedMousePointer,
      keys: [`Mod+Shift+Arrow${key}`],
      enabled: hasSelectedNodes,
      run: () => walk(view, step, true),
    },
    {
      id: `nudge-${key.toLowerCase()}`,
      needs: "subscriptions.edit",
      title: `Nudge ${key.toLowerCase()}`,
      icon: Move,
      keys: [`Shift+Arrow${key}`],
      enabled: hasSelectedNodes,
      run: () => nudge(view, step),
    },
  ]);
}

export function canvasActions(types: NodeTypes, view: View): Action[] {
  const remove = (): void => {
    edit((flow) => without(flow, draft().selection));
    select({});
  };
  const tidy = async (): Promise<void> => {
    const { id } = draft().flow;
    const layOut = await loadLayout(types);
    if (draft().flow.id !== id) return;
    edit((flow) => layOut({ ...flow, layout: {} }));
    view.fit();
  };
  const actions: Action[] = [
    {
      id: "add-node",
      needs: "subscriptions.edit",
      title: "Add a node",
      icon: Plus,
      keys: ["A"],
      run: () => pickNodeToAdd(types, view),
    },
    {
      id: "add-wire",
      needs: "subscriptions.edit",
      title: "Wire to a node",
      icon: Cable,
      keys: ["W"],
      enabled: () => realOutputs(selectedShape(types)).length > 0,
      run: () => pickNodeToWire(types),
    },
    {
      id: "select-wire",
      title: "Select a wire",
      icon: Spline,
      keys: ["S"],
      enabled: () => draft().flow.wires.length > 0,
      run: () => pickWire(types, view),
    },
    {
      id: "delete",
      needs: "subscriptions.edit",
      title: "Delete",
      icon: Trash2,
      keys: ["Delete", "Backspace"],
      enabled: hasSelection,
      run: remove,
    },
    {
      id: "go-to-node",
      title: "Go to a node",
      icon: Locate,
      keys: ["G"],
      enabled: hasNodes,
      run: () => pick("Go to a node", goToChoices(types, view)),
    },
    {
      id: "tidy",
      needs: "subscriptions.edit",
      title: "Tidy the layout",
      icon: Network,
      keys: ["L"],
      enabled: hasNodes,
      run: tidy,
    },
    { id: "fit", title: "Fit the flow", icon: Maximize, keys: ["F"], enabled: hasNodes, run: view.fit },
    {
      id: "reveal-selection",
      title: "Show the selection",
      icon: Crosshair,
      keys: ["Shift+F"],
      enabled: hasSelection,
      run: view.reveal,
    },
    { id: "select-all", title: "Select all", icon: SquareDashed, keys: ["Mod+A"], run: () => select({ nodes: nodeIds() }) },
    {
      id: "select-none",
      title: "Select nothing",
      icon: SquareDashed,
      keys: ["Escape"],
      enabled: hasSelection,
      run: () => select({}),
    },
    ...arrowActions(view),
  ];
  return [
    ...actions.map((action) => ({ ...action, onCanvas: true })),
    { id: "focus-canvas", title: "Go to the canvas", icon: MousePointer2, keys: ["F6"], whileTyping: true, run: view.focus },
  ];
}
