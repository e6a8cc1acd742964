import { Link } from "wouter";
import { useCauses } from "../../pages/records/history";
import { counted } from "../../ui/format";
import { deadLettersOf } from "./nodeView";

/** Leads to the dead letters that a node gave up on or failed, if there are any. */
export function DeadLetterLink({ flow, node }: { flow: string; node: string }) {
  const causes = useCauses({ flow }).data?.filter((cause) => cause.node === node || cause.failedNode === node) ?? [];
  const [owner, ...otherOwners] = new Set(causes.map((cause) => cause.node));
  if (!owner) return null;
  const letters = causes.reduce((sum, { count }) => sum + count, 0);
  return (
    <p>
      <Link to={deadLettersOf(flow, otherOwners.length > 0 ? "" : owner)}>{counted(letters, "dead letter")}</Link>
    </p>
  );
}
