import "@xyflow/react/dist/base.css";
import "./canvas.css";
import { Background, ReactFlow, useStore } from "@xyflow/react";
import { Plus, Workflow } from "lucide-react";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Button } from "../../ui/Button";
import { Empty } from "../../ui/Page";
import { useMay } from "../../ui/permissions";
import { runAction, useActions } from "../actions";
import { amend, useDraft } from "../draft/store";
import { useNodeTypes } from "../nodeTypes";
import { canvasActions } from "./canvasActions";
import { useClipboard } from "./clipboard";
import { elementMaker, type NodeElement } from "./elements";
import { type Dragged, gestures } from "./gestures";
import { isUnplaced, loadLayout } from "./layout";
import { Drawing, NodeView } from "./NodeView";
import { SelectionLink } from "./SelectionLink";
import { grid } from "./shapes";
import { ViewControls } from "./ViewControls";
import { farZoom, minZoom, useView } from "./view";
import { WireView } from "./WireView";

const settings = {
  nodeTypes: { node: NodeView },
  edgeTypes: { wire: WireView },
  onlyRenderVisibleElements: true,
  minZoom,
  maxZoom: 2,
  snapToGrid: true,
  snapGrid: [grid, grid] as [number, number],
  panOnScroll: true,
  zoomOnDoubleClick: false,
  connectOnClick: false,
  connectionRadius: 28,
  selectNodesOnDrag: false,
  nodeClickDistance: 3,
  nodeDragThreshold: 3,
  paneClickDistance: 3,
  multiSelectionKeyCode: ["Shift", "Meta", "Control"],
  proOptions: { hideAttribution: true },
  // The canvas is one stop for Tab, and its keys are actions.
  tabIndex: 0,
  nodesFocusable: false,
  edgesFocusable: false,
  disableKeyboardA11y: true,
  deleteKeyCode: null,
  panActivationKeyCode: null,
};

function whileDragged(nodes: NodeElement[], dragged: Dragged | undefined): NodeElement[] {
  if (!dragged) return nodes;
  return nodes.map((node) => {
    const place = dragged.get(node.id);
    return place ? { ...node, position: { x: place[0], y: place[1] }, dragging: true } : node;
  });
}

/** Places the nodes that have no place, and keeps the flow fitted until the user takes over. It gives the way to say so. */
function useFirstSight(): () => void {
  const types = useNodeTypes();
  const view = useView();
  const takenOver = useRef(false);
  const unplaced = useDraft(({ flow }) => isUnplaced(flow));
  const room = useStore(({ panZoom, width, height }) => (panZoom && width ? `${width}×${height}` : ""));
  useEffect(() => {
    if (!unplaced) return;
    let wanted = true;
    void loadLayout(types).then((layOut) => {
      if (!wanted) return;
      amend(layOut);
      if (takenOver.current) view.reveal();
    });
    return () => {
      wanted = false;
    };
  }, [unplaced, types, view]);
  useLayoutEffect(() => {
    if (!room || unplaced) return;
    if (takenOver.current) view.uncover();
    else view.open();
  }, [room, unplaced, view]);
  return () => {
    takenOver.current = true;
  };
}

export function Canvas() {
  const types = useNodeTypes();
  const view = useView();
  const elementsOf = useMemo(() => elementMaker(types), [types]);
  const { nodes, edges } = useDraft(({ flow, selection }) => elementsOf(flow, selection));
  const empty = useDraft(({ flow }) => flow.nodes.length + flow.wires.length === 0);
  const [dragged, setDragged] = useState<Dragged>();
  const far = useStore(({ transform }) => transform[2] < farZoom);
  const drawing = useMemo(() => ({ types, far }), [types, far]);
  const handlers = useMemo(() => gestures(types, view, setDragged), [types, view]);
  const [moving, setMoving] = useState(false);
  const moves = useMemo(() => ({ onMoveStart: () => setMoving(true), onMoveEnd: () => setMoving(false) }), []);
  const mayEdit = useMay("subscriptions.edit");
  const takeOver = useFirstSight();
  useActions(useMemo(() => canvasActions(types, view), [types, view]));
  useClipboard();

  return (
    <div
      className="canvas"
      data-read-only={!mayEdit || undefined}
      data-moving={moving || undefined}
      onPointerDownCapture={takeOver}
      onWheelCapture={takeOver}
      onFocusCapture={takeOver}
    >
      <Drawing value={drawing}>
        <ReactFlow
          aria-label="Canvas"
          nodes={whileDragged(nodes, dragged)}
          edges={edges}
          nodesDraggable={mayEdit}
          nodesConnectable={mayEdit}
          {...settings}
          {...handlers}
          {...moves}
        >
          {!far && <Background gap={2 * grid} size={1.5} />}
          <ViewControls />
          {empty && mayEdit && <FirstStep />}
        </ReactFlow>
      </Drawing>
      <SelectionLink />
    </div>
  );
}

function FirstStep() {
  return (
    <div className="canvas-empty">
      <Empty icon={Workflow} title="Start with a source">
        <p>Drag a node in from the palette, or double-click anywhere and type its name. You can also paste a flow here.</p>
        <Button icon={Plus} onClick={() => runAction("add-node")}>
          Add a node <kbd>A</kbd>
        </Button>
      </Empty>
    </div>
  );
}
