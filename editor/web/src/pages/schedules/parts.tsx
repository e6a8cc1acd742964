import { counted } from "../../ui/format";
import { Badge, type Tone } from "../../ui/Notice";
import { Time } from "../../ui/Time";
import type { Attempt, Schedule } from "./calls";

const healths: Record<Schedule["health"], [string, Tone]> = {
  Normal: ["Normal", "good"],
  Paused: ["Paused", "warn"],
  Blocked: ["Running", "accent"],
  Error: ["Error", "bad"],
  Complete: ["Ended", "neutral"],
};

export function Health({ health, consecutiveFailures }: Schedule) {
  const [text, tone] = health === "Normal" && consecutiveFailures > 0 ? (["Failing", "bad"] as const) : healths[health];
  return <Badge tone={tone}>{text}</Badge>;
}

const tones: Record<Attempt["result"], Tone> = {
  Running: "accent",
  Data: "good",
  Nothing: "neutral",
  Failure: "bad",
  Interrupted: "warn",
  Missed: "warn",
};

export function Result({ result }: Attempt) {
  return <Badge tone={tones[result]}>{result === "Nothing" ? "Nothing new" : result}</Badge>;
}

/** Its records may still wait in a Queue or Retry. */
export const isOpen = ({ finishedAt, settledAt }: Attempt): boolean => Boolean(finishedAt) && !settledAt;

/** "2 files, 40 records, 1 gave up" */
export function yieldOf(attempt: Attempt): string {
  const { files, records, gaveUp } = attempt;
  const parts = [
    files > 0 && counted(files, "file"),
    records > 0 && counted(records, "record"),
    gaveUp > 0 && counted(gaveUp, "gave up", "gave up"),
    records > 0 && isOpen(attempt) && "some still waiting",
  ];
  return parts.filter(Boolean).join(", ");
}

export function NextRun({ health, nextRuns: [next] }: Schedule) {
  return next && health !== "Paused" ? <Time at={next} due /> : <span className="muted">–</span>;
}

export const reliabilityOf = ({ reliability: { succeeded, of } }: Schedule): string => (of ? `${succeeded} of ${of}` : "–");
