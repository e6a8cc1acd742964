import type { Connection, EdgeChange, FinalConnectionState, NodeChange, ReactFlowProps } from "@xyflow/react";
import type { MouseEvent as ReactMouseEvent } from "react";
import { may } from "../../ui/permissions";
import { isPressed, runAction } from "../actions";
import { edit, type Selection, select, useDraft } from "../draft/store";
import type { Point } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { addNode, connect, placeAround } from "./adding";
import { actionChoices } from "./Commands";
import { canSplice, spliced, withPlaces } from "./edits";
import { type NodeElement, pinOfHandle, type WireElement } from "./elements";
import { isControl } from "./focus";
import { pick } from "./Picker";
import { pickType } from "./picks";
import { nodeWidth, pinTop, shapesOf } from "./shapes";
import { useGesture } from "./state";
import type { View } from "./view";
import { type End, findWire, firstEnd, opposite, refusal, wiresAt } from "./wiring";

type Handlers = ReactFlowProps<NodeElement, WireElement>;

/** Where the nodes are that the pointer holds. The draft learns of it on the drop, as one step. */
export type Dragged = ReadonlyMap<string, Point>;

const draft = useDraft.getState;
const isPane = (target: EventTarget | null): boolean => target instanceof Element && target.matches(".react-flow__pane");
const menuActions = ["add-node", "add-wire", "edit-selection", "copy", "cut", "paste", "duplicate", "delete", "tidy", "fit"];

function applySelection(kind: keyof Selection, changes: (NodeChange | EdgeChange)[]): void {
  const selecting = changes.filter((change) => change.type === "select");
  if (selecting.length === 0) return;
  const ids = new Set(draft().selection[kind]);
  for (const { id, selected } of selecting) ids[selected ? "add" : "delete"](id);
  select({ ...draft().selection, [kind]: [...ids] });
}

/** The first wire that crosses an upright line of the window, from its middle outwards. */
function wireAcross(x: number, y: number, reach: number): string | undefined {
  for (const share of [0, -0.33, 0.33, -0.66, 0.66, -1, 1]) {
    const wire = document.elementsFromPoint(x, y + share * reach).find((element) => element.closest("[data-wire]"));
    if (wire) return wire.closest("[data-wire]")?.getAttribute("data-wire") ?? undefined;
  }
  return undefined;
}

function endsOf({ source, sourceHandle, target, targetHandle }: Connection | WireElement): [End, End] {
  return [
    { node: source, pin: pinOfHandle(sourceHandle), side: "outputs" },
    { node: target, pin: pinOfHandle(targetHandle), side: "inputs" },
  ];
}

function endAt(handle: NonNullable<FinalConnectionState["fromHandle"]>): End {
  return { node: handle.nodeId, pin: pinOfHandle(handle.id), side: handle.type === "source" ? "outputs" : "inputs" };
}

function wiringGestures(types: NodeTypes, view: View): Handlers {
  return {
    isValidConnection: (connection) => !refusal(draft().flow, types, ...endsOf(connection)),
    onConnectEnd(event, { fromHandle, toHandle }) {
      const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
      if (!fromHandle || !pointer) return;
      const from = endAt(fromHandle);
      const under = document.elementFromPoint(pointer.clientX, pointer.clientY);
      const node = under?.closest("[data-node]")?.getAttribute("data-node");
      if (toHandle) {
        const to = endAt(toHandle);
        if (to.node !== from.node || to.side !== from.side) connect(types, from, to);
      } else if (node) {
        if (node !== from.node) connect(types, from, firstEnd(shapesOf(draft().flow, types), node, opposite(from.side)));
      } else if (isPane(under)) {
        const [x, y] = view.pointAt(pointer.clientX, pointer.clientY);
        const place: Point = [from.side === "outputs" ? x : x - nodeWidth, y - pinTop(0)];
        pickType(types, view, { place, from }, [pointer.clientX, pointer.clientY]);
      }
    },
  };
}

function draggingGestures(types: NodeTypes, view: View, setDragged: (dragged: Dragged | undefined) => void): Handlers {
  const placesOf = (nodes: NodeElement[]): Dragged => new Map(nodes.map(({ id, position }) => [id, [position.x, position.y]]));
  const takeWire = () => {
    const wire = findWire(draft().flow, useGesture.getState().spliceInto);
    useGesture.setState({ spliceInto: undefined, carried: undefined });
    return wire;
  };
  return {
    onNodeDrag(_, { id, position }, nodes) {
      setDragged(placesOf(nodes));
      const { flow } = draft();
      if (nodes.length > 1 || !canSplice(shapesOf(flow, types).get(id)?.type) || wiresAt(flow, id).length > 0) return;
      const box = document.querySelector(`[data-node="${CSS.escape(id)}"]`)?.getBoundingClientRect();
      // The element gives only the size: it is still where the last move left it.
      const { x, y } = view.inWindow(position);
      useGesture.setState({ spliceInto: box && wireAcross(x + box.width / 2, y + box.height / 2, box.height / 2) });
    },
    onNodeDragStop(_, { id }, nodes) {
      const wire = takeWire();
      const placed = withPlaces(draft().flow, placesOf(nodes));
      const same = nodes.every((node) => String(placed.layout[node.id]) === String(draft().flow.layout[node.id]));
      if (wire || !same) edit(() => (wire ? spliced(placed, types, id, wire) : placed));
      setDragged(undefined);
    },
    onDragOver(event) {
      const { carried } = useGesture.getState();
      if (!carried) return;
      event.preventDefault();
      useGesture.setState({ spliceInto: canSplice(carried) ? wireAcross(event.clientX, event.clientY, 24) : undefined });
    },
    onDrop(event) {
      const { carried } = useGesture.getState();
      if (!carried) return;
      event.preventDefault();
      addNode(types, view, carried, { place: placeAround(view.pointAt(event.clientX, event.clientY)), into: takeWire() });
    },
  };
}

/** What the pointer does on the canvas, as React Flow's handlers. */
export function gestures(types: NodeTypes, view: View, setDragged: (dragged: Dragged | undefined) => void): Handlers {
  const openMenu = (event: ReactMouseEvent | MouseEvent, kind?: keyof Selection, id = ""): void => {
    event.preventDefault();
    if (!kind || !draft().selection[kind].includes(id)) select(kind ? { [kind]: [id] } : {});
    const choices = menuActions.flatMap((wanted) => actionChoices((action) => action.id === wanted));
    pick("Type a command", choices, [event.clientX, event.clientY]);
  };
  return {
    ...wiringGestures(types, view),
    ...draggingGestures(types, view, setDragged),
    onNodesChange: (changes) => applySelection("nodes", changes),
    onEdgesChange: (changes) => applySelection("wires", changes),
    onKeyDown(event) {
      if (event.target !== event.currentTarget || !isPressed("Enter", event.nativeEvent)) return;
      event.preventDefault();
      runAction("edit-selection");
    },
    onNodeDoubleClick: (event) => isControl(event.target) || runAction("edit-selection"),
    onNodeContextMenu: (event, { id }) => openMenu(event, "nodes", id),
    onEdgeContextMenu: (event, { id }) => openMenu(event, "wires", id),
    onPaneContextMenu: (event) => openMenu(event),
    onDoubleClick({ target, clientX, clientY }) {
      const into = findWire(draft().flow, (target as Element).closest("[data-wire]")?.getAttribute("data-wire") ?? undefined);
      if (may("subscriptions.edit") && (into || isPane(target)))
        pickType(types, view, { place: placeAround(view.pointAt(clientX, clientY)), into }, [clientX, clientY]);
    },
  };
}
