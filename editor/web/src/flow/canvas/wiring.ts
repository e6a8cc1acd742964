import { endOf, type Flow, titleOf, type Wire, wireId } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { rowOf, type Shapes, type Side, sameName, shapesOf } from "./shapes";

/** A pin of a node, at which a wire starts or ends. */
export interface End {
  node: string;
  pin: string;
  side: Side;
}

export const opposite = (side: Side): Side => (side === "inputs" ? "outputs" : "inputs");

/** The wire between two ends, whichever it was drawn from. */
export function wireBetween(a: End, b: End): Wire {
  const [from, to] = a.side === "outputs" ? [a, b] : [b, a];
  return { from: `${from.node}.${from.pin}`, to: `${to.node}.${to.pin}` };
}

function sameEnd(a: string, b: string): boolean {
  return sameName(a, b) && endOf(a).node === endOf(b).node;
}

export function isWired(flow: Flow, node: string, pin: string): boolean {
  return flow.wires.some((wire) => sameEnd(wire.from, `${node}.${pin}`));
}

/** Whether records get from one node to another without resting in a Queue. */
function reachesAtOnce(flow: Flow, shapes: Shapes, start: string, goal: string): boolean {
  const next = new Map<string, string[]>();
  for (const wire of flow.wires) {
    const from = endOf(wire.from).node;
    const targets = next.get(from) ?? [];
    targets.push(endOf(wire.to).node);
    next.set(from, targets);
  }
  const reached = new Set([start]);
  for (const id of reached) {
    const type = shapes.get(id)?.type;
    if (!type || type.traits.queues) continue;
    if (id === goal) return true;
    for (const target of next.get(id) ?? []) reached.add(target);
  }
  return false;
}

/** Why two pins cannot be wired, if they cannot. */
export function refusal(flow: Flow, types: NodeTypes, a: End, b: End): string | undefined {
  if (a.side === b.side) return `Both pins are ${a.side}. A wire runs from an output to an input.`;
  const shapes = shapesOf(flow, types);
  for (const { node, pin, side } of [a, b]) {
    const shape = shapes.get(node);
    if (!shape?.node) return `There is no node “${node}”.`;
    const title = titleOf(shape.node, shape.type);
    if (!shape.type) return `${title} is of an unknown type, so its pins are not known.`;
    if (shape[side].every((drawn) => drawn.missing)) return `${title} has no ${side === "inputs" ? "input" : "output"}.`;
    const found = shape[side][rowOf(shape[side], pin)];
    if (!found || found.missing) return `${title} has no pin “${pin}”.`;
  }
  const { from, to } = wireBetween(a, b);
  if (flow.wires.some((wire) => sameEnd(wire.from, from) && sameEnd(wire.to, to))) {
    return "These pins are already wired.";
  }
  if (reachesAtOnce(flow, shapes, endOf(to).node, endOf(from).node)) {
    return "This wire would close a cycle with no Queue in it. Put a Queue on the way back.";
  }
  return undefined;
}

/** Where a wire ends that is brought to a node and not to one of its pins. */
export function firstEnd(shapes: Shapes, node: string, side: Side): End {
  return { node, side, pin: shapes.get(node)?.[side][0]?.name ?? "" };
}

export function wiresAt(flow: Flow, node: string): Wire[] {
  return flow.wires.filter((wire) => [wire.from, wire.to].some((end) => endOf(end).node === node));
}

export function findWire(flow: Flow, id: string | undefined): Wire | undefined {
  return flow.wires.find((wire) => wireId(wire) === id);
}
