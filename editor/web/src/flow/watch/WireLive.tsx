import { memo } from "react";
import type { Wire } from "../model";
import { perSecond } from "./rates";
import { useLive, useRate } from "./store";

// A moving stroke is repainted on each frame, so with more busy nodes and pins than this the dots stand still.
const mostAnimated = 60;

/** A wire's traffic, as SVG for its edge: moving dots, and its pin's rate at x, y. */
export const WireLive = memo(function WireLive({ wire, path, x, y }: { wire: Wire; path: string; x: number; y: number }) {
  const rate = useRate(wire.from);
  const moving = useLive(({ rates }) => rates.size <= mostAnimated);
  if (rate === 0) return null;
  return (
    <g className="wire-traffic">
      <path d={path} className={moving ? "wire-dots moving" : "wire-dots"} />
      <text x={x} y={y - 8}>
        {perSecond(rate)}
      </text>
    </g>
  );
});
