import { endOf, type Flow, type FlowNode, type NodeType, outputsOf, type Pin, type Point, type Wire } from "../model";
import type { NodeTypes } from "../nodeTypes";

// Sizes are worked out and never measured, so a node that is out of sight need not be rendered. node.css agrees with them.
export const nodeWidth = 220;
export const plainHeight = 118;
export const columnGap = 60;
export const rowGap = 30;
export const grid = 10;
const headHeight = 46;
const pinHeight = 22;
const noteLineHeight = 16;
const noteMargins = 16;

export type Side = "inputs" | "outputs";

export interface DrawnPin extends Pin {
  /** Only a wire names it. */
  missing?: boolean;
}

export interface Shape extends Record<Side, DrawnPin[]> {
  id: string;
  /** Absent if only a wire names it. */
  node?: FlowNode;
  type?: NodeType;
}

export type Shapes = ReadonlyMap<string, Shape>;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The row of a pin, which a wire may name in any letter case. */
export const rowOf = (pins: Pin[], name: string): number => pins.findIndex((pin) => sameName(pin.name, name));

/** The middle of a row of pins, from the node's top. */
export const pinTop = (row: number): number => headHeight + (row + 0.5) * pinHeight;

export function noteLines(notes: string | undefined): number {
  if (!notes) return 0;
  const lines = notes.split("\n", 4);
  const wrapped = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 32)), 0);
  return Math.min(4, wrapped);
}

export function heightOf({ inputs, outputs, node }: Shape): number {
  const lines = noteLines(node?.notes);
  return (
    plainHeight + (Math.max(1, inputs.length, outputs.length) - 1) * pinHeight + (lines && lines * noteLineHeight + noteMargins)
  );
}

function shapeOf(node: FlowNode, types: NodeTypes): Shape {
  const type = types.get(node.type.toLowerCase());
  const outputs = type ? outputsOf(node, type).filter((pin, row, pins) => rowOf(pins, pin.name) === row) : [];
  return { id: node.id, node, type, inputs: [...(type?.inputs ?? [])], outputs };
}

const known = new WeakMap<FlowNode[], { wires: Wire[]; shapes: Shapes }>();

/** Every node with its pins, and also the nodes and pins that only a wire names, so that such a wire can be seen and removed. */
export function shapesOf({ nodes, wires }: Flow, types: NodeTypes): Shapes {
  const last = known.get(nodes);
  if (last?.wires === wires) return last.shapes;
  const shapes = new Map<string, Shape>();
  for (const node of nodes) shapes.set(node.id, shapeOf(node, types));
  const include = (end: string, side: Side): void => {
    const { node: id, pin } = endOf(end);
    const shape: Shape = shapes.get(id) ?? { id, inputs: [], outputs: [] };
    const declared = shape.type?.[side] ?? [];
    shapes.set(id, shape);
    if (rowOf(shape[side], pin) < 0) shape[side].push(declared[rowOf(declared, pin)] ?? { name: pin, missing: true });
  };
  for (const wire of wires) {
    include(wire.from, "outputs");
    include(wire.to, "inputs");
  }
  known.set(nodes, { wires, shapes });
  return shapes;
}

/** A node may be called "constructor", which every object seems to have. */
export const placeOf = (layout: Flow["layout"], id: string): Point | undefined =>
  Object.hasOwn(layout, id) ? layout[id] : undefined;

export const snap = ([x, y]: Point): Point => [Math.round(x / grid) * grid || 0, Math.round(y / grid) * grid || 0];

/** The box of each node that has a place. A node that does not exist stands under the other end of its wire. */
export function boxesOf(flow: Flow, types: NodeTypes): Map<string, Box> {
  const shapes = shapesOf(flow, types);
  const boxes = new Map<string, Box>();
  const put = (shape: Shape, [x, y]: Point) => boxes.set(shape.id, { x, y, width: nodeWidth, height: heightOf(shape) });
  for (const shape of shapes.values()) {
    const place = shape.node && placeOf(flow.layout, shape.id);
    if (place) put(shape, place);
  }
  const putMissing = (end: string, other: string, columns: number): void => {
    const shape = shapes.get(endOf(end).node);
    if (!shape || shape.node || boxes.has(shape.id)) return;
    const { x, y } = boxes.get(endOf(other).node) ?? { x: 0, y: 0 };
    put(shape, freePlace([...boxes.values()], [x + columns * (nodeWidth + columnGap), y]));
  };
  if (shapes.size > boxes.size) {
    for (const wire of flow.wires) {
      putMissing(wire.from, wire.to, -1);
      putMissing(wire.to, wire.from, 1);
    }
  }
  return boxes;
}

export function boundsOf(boxes: Box[]): Box | undefined {
  if (boxes.length === 0) return undefined;
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}

/** The first place at or below the wanted one where a new box covers no other. */
export function freePlace(boxes: Box[], [x, y]: Point, width = nodeWidth, height = plainHeight): Point {
  const column = boxes.filter((box) => box.x < x + width && x < box.x + box.width).sort((a, b) => a.y - b.y);
  let top = y;
  for (const box of column) if (box.y < top + height && top < box.y + box.height + grid) top = box.y + box.height + rowGap;
  return snap([x, top]);
}

/** The nearest node in a direction. One in line wins over a nearer one off to the side. */
export function neighbour(boxes: Map<string, Box>, from: Box, [right, down]: Point): string | undefined {
  let best: { id: string; cost: number } | undefined;
  for (const [id, { x, y }] of boxes) {
    const ahead = (x - from.x) * right + (y - from.y) * down;
    const cost = ahead + 3 * Math.abs((x - from.x) * down + (y - from.y) * right);
    if (ahead > 0 && (!best || cost < best.cost)) best = { id, cost };
  }
  return best?.id;
}
