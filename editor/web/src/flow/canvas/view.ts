import { useReactFlow, useStoreApi, type Viewport } from "@xyflow/react";
import { useMemo } from "react";
import { useDraft } from "../draft/store";
import { endOf, type Point } from "../model";
import { useNodeTypes } from "../nodeTypes";
import { type Box, boundsOf, boxesOf } from "./shapes";
import { findWire } from "./wiring";

export const minZoom = 0.05;
/** Below this, nodes show only their names, and nothing live. */
export const farZoom = 0.4;
const readableZoom = 0.55;
const margin = 32;

const glideMilliseconds = 160;

/** Where a glide under way will end. The next move starts from there. */
let heading: { to: Viewport; until: number } | undefined;

export type View = ReturnType<typeof useView>;

/** Moves the canvas's viewport. It reads places from the draft, so it knows a node before that is rendered. */
export function useView() {
  const types = useNodeTypes();
  const store = useStoreApi();
  const { setViewport, screenToFlowPosition, flowToScreenPosition } = useReactFlow();
  return useMemo(() => {
    const boxes = () => boxesOf(useDraft.getState().flow, types);
    const whole = () => boundsOf([...boxes().values()]);

    function selectedBounds(): Box | undefined {
      const { flow, selection } = useDraft.getState();
      const wire = findWire(flow, selection.wires[0]);
      const ids = selection.nodes.length === 0 && wire ? [endOf(wire.from).node, endOf(wire.to).node] : selection.nodes;
      const all = boxes();
      return boundsOf(ids.flatMap((id) => all.get(id) ?? []));
    }

    function zoomToHold(box: Box): number {
      const { width, height } = store.getState();
      return Math.max(minZoom, Math.min(1, (width - 2 * margin) / box.width, (height - 2 * margin) / box.height));
    }

    /** Centres a box; where it is too large, shows its start. */
    function showing(box: Box, zoom: number): Viewport {
      const { width, height } = store.getState();
      const offset = (room: number, start: number, size: number) => Math.max(margin, (room - size * zoom) / 2) - start * zoom;
      return { x: Math.round(offset(width, box.x, box.width)), y: Math.round(offset(height, box.y, box.height)), zoom };
    }

    function isInSight(box: Box, { x, y, zoom }: Viewport): boolean {
      const { width, height } = store.getState();
      const [left, top] = [box.x * zoom + x, box.y * zoom + y];
      return left >= 0 && top >= 0 && left + box.width * zoom <= width && top + box.height * zoom <= height;
    }

    function revealing(from: Viewport, leastZoom = farZoom): Viewport {
      const [box, all] = [selectedBounds(), whole()];
      if (!box || !all || (from.zoom >= leastZoom && isInSight(box, from))) return from;
      const zoom = Math.max(from.zoom, readableZoom);
      if (zoomToHold(all) >= readableZoom) return showing(all, Math.min(zoom, zoomToHold(all)));
      return showing(box, Math.min(zoom, zoomToHold(box)));
    }

    function glide(to: Viewport): void {
      const duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : glideMilliseconds;
      heading = { to, until: performance.now() + duration };
      void setViewport(to, { duration, interpolate: "linear" });
    }

    function reveal(leastZoom?: number): void {
      const [x, y, zoom] = store.getState().transform;
      const from = heading && performance.now() < heading.until ? heading.to : { x, y, zoom };
      const to = revealing(from, leastZoom);
      if (to !== from) glide(to);
    }

    function pointAt(x: number, y: number): Point {
      const point = screenToFlowPosition({ x, y }, { snapToGrid: false });
      return [point.x, point.y];
    }

    return {
      boxes,
      /** The canvas's point under a point of the window. */
      pointAt,
      inWindow: flowToScreenPosition,
      centre(): Point {
        const { width, height, transform } = store.getState();
        return [(width / 2 - transform[0]) / transform[2], (height / 2 - transform[1]) / transform[2]];
      },
      focus: (): void => store.getState().domNode?.focus({ preventScroll: true }),
      /** The first sight of a flow: as much of it as can be read, with the selection. */
      open(): void {
        const all = whole();
        if (all) void setViewport(revealing(showing(all, Math.max(readableZoom, zoomToHold(all)))));
      },
      fit(): void {
        const all = whole();
        if (all) glide(showing(all, zoomToHold(all)));
      },
      reveal: (): void => reveal(),
      /** For when the side panel has opened over the node that it shows. */
      uncover(): void {
        if (useDraft.getState().selection.nodes.length === 1 && !store.getState().userSelectionActive) reveal(minZoom);
      },
    };
  }, [types, store, setViewport, screenToFlowPosition, flowToScreenPosition]);
}
