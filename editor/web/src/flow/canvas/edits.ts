import type { Selection } from "../draft/store";
import { endOf, type Flow, type NodeType, type Point, type Wire, wireId } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { columnGap, nodeWidth, placeOf, shapesOf, snap } from "./shapes";
import { firstEnd, wireBetween } from "./wiring";

const longestStem = 56;

/** Gives out ids that are not taken: "queue", then "queue-2". */
export function idMaker(taken: Iterable<string>): (wanted: string) => string {
  const used = new Set(taken);
  const lastNumber = new Map<string, number>();
  return (wanted) => {
    const stem = wanted.replace(/-\d+$/, "").slice(0, longestStem);
    let id = wanted;
    while (used.has(id)) {
      const number = (lastNumber.get(stem) ?? 1) + 1;
      lastNumber.set(stem, number);
      id = `${stem}-${number}`;
    }
    used.add(id);
    return id;
  };
}

export function withPlaces(flow: Flow, places: Iterable<readonly [string, Point]>): Flow {
  return { ...flow, layout: { ...flow.layout, ...Object.fromEntries(places) } };
}

export function withNode(flow: Flow, id: string, type: NodeType, place: Point): Flow {
  return withPlaces({ ...flow, nodes: [...flow.nodes, { id, type: type.name }] }, [[id, snap(place)]]);
}

export const withWire = (flow: Flow, wire: Wire): Flow => ({ ...flow, wires: [...flow.wires, wire] });

export function moved(flow: Flow, ids: string[], [right, down]: Point): Flow {
  const places = ids.flatMap((id) => {
    const place = placeOf(flow.layout, id);
    return place ? [[id, [place[0] + right, place[1] + down]] as [string, Point]] : [];
  });
  return withPlaces(flow, places);
}

/** A node takes its wires and its place with it. */
export function without(flow: Flow, selection: Selection): Flow {
  const nodes = new Set(selection.nodes);
  const wires = new Set(selection.wires);
  const goes = (wire: Wire) => wires.has(wireId(wire)) || nodes.has(endOf(wire.from).node) || nodes.has(endOf(wire.to).node);
  return {
    ...flow,
    nodes: flow.nodes.filter((node) => !nodes.has(node.id)),
    wires: flow.wires.filter((wire) => !goes(wire)),
    layout: Object.fromEntries(Object.entries(flow.layout).filter(([id]) => !nodes.has(id))),
  };
}

export const canSplice = (type: NodeType | undefined): boolean => !!type && type.inputs.length > 0 && type.outputs.length > 0;

/** Leads a wire through an unwired node. The first half keeps the wire's turn, because a pin calls its wires in order. */
export function spliced(flow: Flow, types: NodeTypes, id: string, wire: Wire): Flow {
  const shapes = shapesOf(flow, types);
  const halves = [
    wireBetween({ ...endOf(wire.from), side: "outputs" }, firstEnd(shapes, id, "inputs")),
    wireBetween(firstEnd(shapes, id, "outputs"), { ...endOf(wire.to), side: "inputs" }),
  ];
  return withRoom({ ...flow, wires: flow.wires.flatMap((other) => (other === wire ? halves : [other])) }, id, wire);
}

/** Moves what stands from the wire's target onwards to the right, until the node fits between the wire's ends. */
function withRoom(flow: Flow, id: string, wire: Wire): Flow {
  const [from, place, to] = [endOf(wire.from).node, id, endOf(wire.to).node].map((node) => placeOf(flow.layout, node));
  if (!from || !place || !to || to[0] <= from[0]) return flow;
  const column = nodeWidth + columnGap;
  const x = Math.max(from[0] + column, Math.min(place[0], to[0] - column));
  const behind = Object.keys(flow.layout).filter((other) => (placeOf(flow.layout, other)?.[0] ?? -Infinity) >= to[0]);
  return withPlaces(moved(flow, behind, [Math.max(0, x + column - to[0]), 0]), [[id, [x, place[1]]]]);
}
