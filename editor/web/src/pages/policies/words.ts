import { jsonText } from "../../api/json";
import { count, counted } from "../../ui/format";
import { type Budget, type Delay, type FailureKind, fullDelay, isAnyFailure, type Matcher } from "./model";

export const timeUnits = [
  { size: 86_400_000, short: "d", name: "days" },
  { size: 3_600_000, short: "h", name: "hours" },
  { size: 60_000, short: "min", name: "minutes" },
  { size: 1000, short: "s", name: "seconds" },
  { size: 1, short: "ms", name: "milliseconds" },
];

/** A length of time in its two largest units: "250 ms", "1.5 s", "15 min 30 s". */
export function span(milliseconds = 0): string {
  if (milliseconds > 0 && milliseconds < 1000) return `${count(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${count(milliseconds / 1000)} s`;
  const at = timeUnits.findIndex(({ size }) => size <= milliseconds);
  let rest = milliseconds;
  return timeUnits
    .slice(at, at + 2)
    .flatMap(({ size, short }) => {
      const whole = Math.floor(rest / size);
      rest -= whole * size;
      return whole > 0 ? `${count(whole)} ${short}` : [];
    })
    .join(" ");
}

export const kindNames: Record<FailureKind, string> = { Error: "Error", BadResult: "Bad result" };

export const comparisons: Record<NonNullable<Matcher["op"]>, string> = {
  Eq: "is",
  Neq: "is not",
  Contains: "contains",
  Regex: "matches",
  Exists: "exists",
  NotExists: "does not exist",
};

export const takesValue = ({ op }: Matcher): boolean => op !== "Exists" && op !== "NotExists";

export const valueText = ({ value = "" }: Matcher): string => (typeof value === "string" ? value : jsonText(value));

/** Words, in turn with the user's own text: "the text contains", "503:". */
export function matcherWords(matcher: Matcher): string[] {
  if (isAnyFailure(matcher)) return ["any failure"];
  const value = valueText(matcher) || '""';
  switch (matcher.type) {
    case "contains":
      return ["contains", value, matcher.caseSensitive ? "(case matters)" : ""];
    case "regex":
      return ["matches", matcher.pattern ?? ""];
    case "exceptionType":
      return [matcher.includeInner === false ? "is itself a" : "has the type", value];
    case "jsonPath":
      return ["", matcher.path ?? "", comparisons[matcher.op ?? "Eq"], takesValue(matcher) ? value : ""];
  }
}

export function delayWords(delay: Delay | undefined): string {
  const { type, delayMs, initialDelayMs, incrementMs, multiplier, maxDelayMs } = fullDelay(delay);
  if (type === "fixed") return `${span(delayMs)} each time`;
  const growth =
    type === "linear" ? `${span(incrementMs)} more each time` : `×${multiplier} each time, up to ${span(maxDelayMs)}`;
  return `${span(initialDelayMs)}, then ${growth}`;
}

export function budgetWords({ maxAttemptsPerError, maxAttemptsTotal }: Budget): string {
  const total = maxAttemptsTotal === null ? "no limit" : count(maxAttemptsTotal);
  return `${counted(maxAttemptsPerError, "retry", "retries")} for a record, ${total} for a flow`;
}
