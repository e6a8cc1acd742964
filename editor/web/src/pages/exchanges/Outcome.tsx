import type { Schemas } from "../../api/client";
import { Badge, type Tone } from "../../ui/Notice";

type Exchange = Schemas["Exchange"];

export const statuses: Record<Exchange["status"], [title: string, tone: Tone]> = {
  Success: ["Success", "good"],
  Error: ["Error", "bad"],
  BadResult: ["Bad result", "bad"],
  Pending: ["Pending", "accent"],
};

/** An attempt's result, and what became of it. */
export function Outcome({ status, deadLetter, retryWaiting, latest }: Exchange) {
  const [title, tone] = statuses[status];
  const fate = !latest ? "Retried" : deadLetter ? "Dead letter" : retryWaiting && "Retry waits";
  return (
    <span className="outcome">
      <Badge tone={tone}>{title}</Badge> {fate && <span className="muted">{fate}</span>}
    </span>
  );
}
