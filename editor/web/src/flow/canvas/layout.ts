import { endOf, type Flow, type Point } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { withPlaces } from "./edits";
import {
  boundsOf,
  boxesOf,
  columnGap,
  heightOf,
  nodeWidth,
  placeOf,
  plainHeight,
  rowGap,
  rowOf,
  type Shape,
  shapesOf,
  snap,
} from "./shapes";

type Dagre = typeof import("@dagrejs/dagre");

export const isUnplaced = (flow: Flow): boolean => flow.nodes.some((node) => !placeOf(flow.layout, node.id));

/** Loads the layout library, and gives a change that places every node without a place, under those that have one. */
export async function loadLayout(types: NodeTypes): Promise<(flow: Flow) => Flow> {
  const dagre = await import("@dagrejs/dagre").catch(() => undefined);
  return (flow) => {
    const unplaced = [...shapesOf(flow, types).values()].filter(({ id, node }) => node && !placeOf(flow.layout, id));
    if (unplaced.length === 0) return flow;
    const places = (dagre && inRanks(dagre, flow, unplaced)) ?? inRows(unplaced);
    const placed = unplaced.length < flow.nodes.length ? boundsOf([...boxesOf(flow, types).values()]) : undefined;
    const right = (placed?.x ?? 0) - Math.min(...places.map(([x]) => x));
    const down = (placed ? placed.y + placed.height + 2 * rowGap : 0) - Math.min(...places.map(([, y]) => y));
    const shifted = places.map(([x, y]) => snap([x + right, y + down]));
    return withPlaces(
      flow,
      unplaced.map(({ id }, index) => [id, shifted[index] ?? [0, 0]]),
    );
  };
}

function inRanks(dagre: Dagre, flow: Flow, shapes: Shape[]): Point[] | undefined {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", align: "UL", ranksep: columnGap, nodesep: rowGap });
  // Dagre keeps names as an object's keys, where an id such as "7" or "constructor" would misbehave.
  const known = new Map(shapes.map((shape, index) => [shape.id, { shape, key: `n${index}` }]));
  // Dagre lines up middles. A tall node counts its extra height twice, so that tops line up and wires run straight.
  for (const { shape, key } of known.values())
    graph.setNode(key, { width: nodeWidth, height: 2 * heightOf(shape) - plainHeight });
  const edges = flow.wires.flatMap((wire) => {
    const { node, pin } = endOf(wire.from);
    const [from, to] = [known.get(node), known.get(endOf(wire.to).node)];
    return from && to && from !== to ? [{ from: from.key, to: to.key, row: rowOf(from.shape.outputs, pin) }] : [];
  });
  for (const { from, to } of edges.sort((a, b) => a.row - b.row)) graph.setEdge(from, to, {});
  try {
    // Without the heuristic, branches stay in the order of their pins, so a failure branch goes below.
    dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  } catch {
    // It recurses, and runs out of stack on a chain of thousands.
    return undefined;
  }
  return [...known.values()].map(({ key }) => [graph.node(key).x, graph.node(key).y]);
}

function inRows(shapes: Shape[]): Point[] {
  const columns = Math.ceil(Math.sqrt(shapes.length));
  const height = Math.max(...shapes.map(heightOf)) + rowGap;
  return shapes.map((_, index) => [(index % columns) * (nodeWidth + columnGap), Math.floor(index / columns) * height]);
}
