import { ArrowRight, Spline, TriangleAlert } from "lucide-react";
import { select, useDraft } from "../draft/store";
import { type NodeType, type Point, titleOf, wireId } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { addNode, connect, fits, type Spot, selectedShape, spotAfter, spotBySelection } from "./adding";
import type { Choice } from "./choices";
import { pick } from "./Picker";
import { type Shape, shapesOf } from "./shapes";
import { TypeTile } from "./TypeTile";
import type { View } from "./view";
import { firstEnd, wiresAt } from "./wiring";

export function typeChoices(types: NodeType[], run: (type: NodeType) => void): Choice[] {
  return types.map((type) => ({
    id: type.name,
    title: type.title,
    alias: type.name,
    group: type.group,
    hint: type.summary,
    icon: <TypeTile type={type} />,
    run: () => run(type),
  }));
}

function nodeChoices(types: NodeTypes, offered: (shape: Shape) => boolean, run: (id: string) => void): Choice[] {
  return [...shapesOf(useDraft.getState().flow, types).values()].filter(offered).flatMap(({ id, node, type }) => {
    if (!node) return [];
    const icon = <TypeTile key={id} type={type} />;
    return [{ id: `node ${id}`, title: titleOf(node, type), alias: id, hint: id, icon, run: () => run(id) }];
  });
}

export function goToChoices(types: NodeTypes, view: View): Choice[] {
  const goTo = (id: string): void => {
    select({ nodes: [id] });
    view.reveal();
    view.focus();
  };
  return nodeChoices(types, () => true, goTo);
}

export function pickType(types: NodeTypes, view: View, spot: Spot, at?: Point): void {
  const fitting = [...types.values()].filter((type) => fits(type, spot));
  const label = spot.into
    ? "Add a node into the wire"
    : spot.from
      ? `Add a node at ${spot.from.node}.${spot.from.pin}`
      : "Add a node";
  pick(
    label,
    typeChoices(fitting, (type) => addNode(types, view, type, spot)),
    at,
  );
}

export const realOutputs = (shape: Shape | undefined) => shape?.outputs.filter((pin) => !pin.missing) ?? [];

/** Asks which output is meant, unless there is just one. */
function pickOutput(shape: Shape, run: (pin: string) => void): void {
  const choices = realOutputs(shape).map(({ name, help, failure }) => ({
    id: name,
    title: name,
    hint: help,
    icon: failure ? <TriangleAlert /> : <ArrowRight />,
    run: () => run(name),
  }));
  if (choices.length === 1) choices[0]?.run();
  else pick(`From which pin of ${shape.id}?`, choices);
}

export function pickNodeToAdd(types: NodeTypes, view: View): void {
  const shape = selectedShape(types);
  if (shape && realOutputs(shape).length > 0) pickOutput(shape, (pin) => pickType(types, view, spotAfter(view, shape.id, pin)));
  else pickType(types, view, spotBySelection(types, view));
}

export function pickNodeToWire(types: NodeTypes): void {
  const shape = selectedShape(types);
  if (!shape) return;
  pickOutput(shape, (pin) => {
    const wireTo = (id: string): void =>
      connect(types, { node: shape.id, pin, side: "outputs" }, firstEnd(shapesOf(useDraft.getState().flow, types), id, "inputs"));
    pick(
      `Wire ${shape.id}.${pin} to`,
      nodeChoices(types, ({ type }) => !!type?.inputs.length, wireTo),
    );
  });
}

/** Offers the selected node's wires, or else all. */
export function pickWire(types: NodeTypes, view: View): void {
  const { flow } = useDraft.getState();
  const shape = selectedShape(types);
  const wires = new Map((shape ? wiresAt(flow, shape.id) : flow.wires).map((wire) => [wireId(wire), wire]));
  const choices = [...wires].map(([id, { from, to }]) => ({
    id,
    title: `${from} → ${to}`,
    icon: <Spline />,
    run() {
      select({ wires: [id] });
      view.reveal();
      view.focus();
    },
  }));
  pick(shape ? `Select a wire of ${shape.id}` : "Select a wire", choices);
}
