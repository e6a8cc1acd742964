import { toast } from "../../ui/toast";
import { edit, select, useDraft } from "../draft/store";
import { endOf, type Flow, type NodeType, type Point, type Wire } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { useLive } from "../watch/store";
import { canSplice, idMaker, spliced, withNode, withWire } from "./edits";
import { columnGap, freePlace, nodeWidth, pinTop, plainHeight, type Shape, shapesOf } from "./shapes";
import type { View } from "./view";
import { type End, findWire, firstEnd, isWired, opposite, refusal, wireBetween } from "./wiring";

/** Where a new node goes: at a place, on the end of a wire from a pin, or into a wire. */
export interface Spot {
  place: Point;
  from?: End;
  into?: Wire;
}

export const draftIds = (flow: Flow, types: NodeTypes): string[] => [...shapesOf(flow, types).keys()];

/** Waiting records and counters go to whichever node has the id, so a new node never takes one that is still deployed. */
export function takenIds(flow: Flow, types: NodeTypes): string[] {
  return [...draftIds(flow, types), ...Object.keys(useLive.getState().status?.nodes ?? {})];
}

export function fits(type: NodeType, { from, into }: Spot): boolean {
  return into ? canSplice(type) : !from || type[opposite(from.side)].length > 0;
}

/** Adds and selects a node, wired as far as its pins allow. */
export function addNode(types: NodeTypes, view: View, type: NodeType, spot: Spot): void {
  const id = idMaker(takenIds(useDraft.getState().flow, types))(type.name);
  edit((flow) => {
    const added = withNode(flow, id, type, spot.place);
    if (!fits(type, spot)) return added;
    if (spot.into) return spliced(added, types, id, spot.into);
    if (!spot.from) return added;
    return withWire(added, wireBetween(spot.from, firstEnd(shapesOf(added, types), id, opposite(spot.from.side))));
  });
  select({ nodes: [id] });
  view.reveal();
  view.focus();
}

/** Wires two pins, or says why not. */
export function connect(types: NodeTypes, a: End, b: End): void {
  const reason = refusal(useDraft.getState().flow, types, a, b);
  if (reason) toast(reason, "warn");
  else edit((flow) => withWire(flow, wireBetween(a, b)));
}

/** The place of a node whose first row of pins is centred on a point. */
export const placeAround = ([x, y]: Point): Point => [x - nodeWidth / 2, y - pinTop(0)];

export function selectedShape(types: NodeTypes): Shape | undefined {
  const { flow, selection } = useDraft.getState();
  const [id, other] = selection.nodes;
  return id !== undefined && other === undefined ? shapesOf(flow, types).get(id) : undefined;
}

/** The spot behind a node, wired from one of its pins if that is given. */
export function spotAfter(view: View, node: string, pin: string | undefined): Spot {
  const boxes = view.boxes();
  const { x, y } = boxes.get(node) ?? { x: 0, y: 0 };
  const place = freePlace([...boxes.values()], [x + nodeWidth + columnGap, y]);
  return { place, from: pin === undefined ? undefined : { node, pin, side: "outputs" } };
}

/** The spot for a node that comes with no pointer: behind the selected node, in the selected wire, or in the middle. */
export function spotBySelection(types: NodeTypes, view: View, type?: NodeType): Spot {
  const { flow, selection } = useDraft.getState();
  const shape = selectedShape(types);
  if (shape && type?.inputs.length !== 0) {
    const free = shape.outputs.filter((pin) => !pin.missing && !isWired(flow, shape.id, pin.name));
    return spotAfter(view, shape.id, (free.find((pin) => !pin.failure) ?? free[0])?.name);
  }
  const boxes = view.boxes();
  const into = selection.nodes.length === 0 ? findWire(flow, selection.wires[0]) : undefined;
  const target = into && boxes.get(endOf(into.to).node);
  if (target && (!type || canSplice(type))) return { place: [target.x, target.y], into };
  const [x, y] = view.centre();
  return { place: freePlace([...boxes.values()], [x - nodeWidth / 2, y - plainHeight / 2]) };
}
