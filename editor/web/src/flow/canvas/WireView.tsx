import { type EdgeProps, getBezierPath, getSmoothStepPath } from "@xyflow/react";
import { memo, use } from "react";
import { WireLive } from "../watch/WireLive";
import type { WireElement } from "./elements";
import { Drawing } from "./NodeView";
import { pinTop } from "./shapes";
import { useGesture } from "./state";

const clearance = 16;

/** A wire that runs back goes between its nodes if one is well above the other, and else under both. */
function routeOf(props: EdgeProps<WireElement>, [sourceUnder, targetUnder]: [number, number]) {
  const { sourceX, sourceY, targetX, targetY } = props;
  if (targetX >= sourceX) return getBezierPath(props);
  const bottoms = [sourceY + sourceUnder, targetY + targetUnder];
  const hasGap = Math.max(sourceY, targetY) - pinTop(1) - Math.min(...bottoms) > clearance;
  const centerY = (hasGap ? Math.min(...bottoms) : Math.max(...bottoms)) + clearance;
  return getSmoothStepPath({ ...props, centerY, borderRadius: 14, offset: clearance });
}

export const WireView = memo(function WireView(props: EdgeProps<WireElement>) {
  const { id, data } = props;
  const { far } = use(Drawing);
  const splicing = useGesture((gesture) => gesture.spliceInto === id);
  if (!data) return null;
  const [path, x, y] = routeOf(props, data.under);
  return (
    <g className={`wire ${data.look}`} data-wire={id} data-splicing={splicing || undefined}>
      <path className="wire-reach" d={path} />
      <path className="wire-line" d={path} />
      {/* A level line has no height, so tools that look for boxes would not find it. */}
      <circle className="wire-middle" cx={x} cy={y} r={8} />
      {!far && data.look !== "broken" && <WireLive wire={data.wire} path={path} x={x} y={y} />}
    </g>
  );
});
