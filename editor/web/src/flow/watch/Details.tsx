import { memo } from "react";
import { nodeStatus, useLive } from "./store";

const linesOnNode = 3;

/** What a node says of itself, such as what is left of a budget. Under the node there is room for a few lines, so alarms go first. */
export const Details = memo(function Details({ node, onNode }: { node: string; onNode?: boolean }) {
  const details = useLive(({ status }) => nodeStatus(status, node)?.details);
  const stale = useLive(({ lost }) => Boolean(lost));
  if (!details?.length) return null;
  const cut = onNode && details.length > linesOnNode;
  const shown = cut ? details.toSorted((a, b) => Number(!a.alarm) - Number(!b.alarm)).slice(0, linesOnNode - 1) : details;
  return (
    <ul className={onNode ? "live-details on-node" : "live-details"} data-stale={stale || undefined}>
      {[...shown.entries()].map(([at, { label, value, alarm }]) => (
        <li key={at} className={alarm ? "row live-bad" : "row"}>
          <span className="grow clip">{label}</span>
          <span className="number">{value}</span>
        </li>
      ))}
      {cut && <li className="muted">and {details.length - shown.length} more</li>}
    </ul>
  );
});
