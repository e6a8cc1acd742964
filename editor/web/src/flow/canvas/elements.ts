import { type Edge, type Node, type NodeHandle, Position } from "@xyflow/react";
import type { Selection } from "../draft/store";
import { endOf, type Flow, type Wire, wireId } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { type Box, boxesOf, type DrawnPin, nodeWidth, pinTop, rowOf, type Shape, type Side, shapesOf } from "./shapes";

export type NodeElement = Node<Record<Side, DrawnPin[]>, "node">;

/** `under` is how far each end's node reaches below its pin, for a wire that must run back around them. */
export type WireElement = Edge<{ wire: Wire; look: "plain" | "failure" | "broken"; under: [number, number] }, "wire">;

export interface Elements {
  nodes: NodeElement[];
  edges: WireElement[];
}

const pinSize = 12;

/** React Flow puts a handle's id into a CSS selector, and a Switch may name a pin anything. */
export const handleId = (pin: string): string => pin.replace(/\W/g, (sign) => `-${sign.charCodeAt(0)}-`);
export const pinOfHandle = (id: string | null | undefined): string =>
  (id ?? "").replace(/-(\d+)-/g, (_, code) => String.fromCharCode(Number(code)));

function handlesOf(pins: DrawnPin[], side: Side): NodeHandle[] {
  const input = side === "inputs";
  return pins.map((pin, row) => ({
    id: handleId(pin.name),
    type: input ? "target" : "source",
    position: input ? Position.Left : Position.Right,
    x: (input ? 0 : nodeWidth) - pinSize / 2,
    y: pinTop(row) - pinSize / 2,
    width: pinSize,
    height: pinSize,
  }));
}

function nodeElement({ id, node, inputs, outputs }: Shape, { x, y, width, height }: Box, selected: boolean): NodeElement {
  const handles = [...handlesOf(inputs, "inputs"), ...handlesOf(outputs, "outputs")];
  const size = { width, height, measured: { width, height } };
  const real = { selectable: !!node, draggable: !!node };
  return { id, type: "node", position: { x, y }, ...size, ...real, handles, selected, data: { inputs, outputs } };
}

/** Keeps the elements of the last call whose signature is the same, and the whole list if all are. */
function keeper<Element extends { id: string }>() {
  let kept = new Map<string, { signature: string; element: Element }>();
  let list: Element[] = [];
  return (wanted: { id: string; signature: string; make: () => Element }[]): Element[] => {
    const last = kept;
    kept = new Map();
    for (const { id, signature, make } of wanted) {
      const old = last.get(id);
      kept.set(id, old?.signature === signature ? old : { signature, element: make() });
    }
    const next = [...kept.values()].map(({ element }) => element);
    if (next.length !== list.length || next.some((element, index) => element !== list[index])) list = next;
    return list;
  };
}

const signatureOf = (pins: DrawnPin[]): string => pins.map((pin) => `${pin.name}\n${pin.failure}${pin.missing}`).join();

/**
 * Gives a function that turns the draft into React Flow's elements. They hold geometry alone and keep their identity
 * until it changes, so typing in a node's form redraws that node and not the canvas.
 */
export function elementMaker(types: NodeTypes): (flow: Flow, selection: Selection) => Elements {
  const keepNodes = keeper<NodeElement>();
  const keepWires = keeper<WireElement>();
  let last: { flow: Flow; selection: Selection; elements: Elements } | undefined;
  return (flow, selection) => {
    if (last?.flow === flow && last.selection === selection) return last.elements;
    const shapes = shapesOf(flow, types);
    const boxes = boxesOf(flow, types);
    const selected = new Set([...selection.nodes, ...selection.wires]);
    const nodes = keepNodes(
      [...shapes.values()].flatMap((shape) => {
        const { id, inputs, outputs } = shape;
        const box = boxes.get(id);
        if (!box) return [];
        const signature = [
          box.x,
          box.y,
          box.height,
          selected.has(id),
          !shape.node,
          signatureOf(inputs),
          signatureOf(outputs),
        ].join("|");
        return [{ id, signature, make: () => nodeElement(shape, box, selected.has(id)) }];
      }),
    );
    const drawnEnd = (end: string, side: Side) => {
      const { node, pin } = endOf(end);
      const pins = shapes.get(node)?.[side] ?? [];
      const row = rowOf(pins, pin);
      const [box, drawn] = [boxes.get(node), pins[row]];
      return box && drawn && { node, pin: drawn, under: box.height - pinTop(row) };
    };
    const edges = keepWires(
      flow.wires.flatMap((wire) => {
        const [id, from, to] = [wireId(wire), drawnEnd(wire.from, "outputs"), drawnEnd(wire.to, "inputs")];
        if (!from || !to) return [];
        const look = from.pin.missing || to.pin.missing ? "broken" : from.pin.failure ? "failure" : "plain";
        const make = (): WireElement => ({
          id,
          type: "wire",
          source: from.node,
          sourceHandle: handleId(from.pin.name),
          target: to.node,
          targetHandle: handleId(to.pin.name),
          selected: selected.has(id),
          ariaRole: "group",
          ariaLabel: `Wire from ${wire.from} to ${wire.to}`,
          data: { wire, look, under: [from.under, to.under] },
        });
        return [{ id, signature: [selected.has(id), look, from.pin.name, from.under, to.under].join("|"), make }];
      }),
    );
    const unchanged = last?.elements.nodes === nodes && last.elements.edges === edges;
    last = { flow, selection, elements: last && unchanged ? last.elements : { nodes, edges } };
    return last.elements;
  };
}
