import {
  ArrowRight,
  Check,
  CircleAlert,
  CircleStop,
  Clock,
  Layers,
  type LucideIcon,
  MailWarning,
  Reply,
  ScrollText,
  Send,
} from "lucide-react";
import { counted, duration } from "../../ui/format";
import type { Tone } from "../../ui/Notice";
import type { Step } from "./store";

interface Description {
  icon: LucideIcon;
  tone: Tone;
  text: string;
}

export function describe(step: Step): Description {
  const as = (icon: LucideIcon, tone: Tone, text: string) => ({ icon, tone, text });
  switch (step.kind) {
    case "passed":
      return as(ArrowRight, step.error ? "warn" : "neutral", `${step.pin}`);
    case "ended":
      return as(CircleStop, "good", `${step.pin}, where it ends`);
    case "called":
      return as(Send, "accent", `Would send ${step.text ?? "the record"}`);
    case "logged":
      return as(ScrollText, "neutral", `Would log ${step.text ?? "an empty line"}`);
    case "failed":
      return as(CircleAlert, "bad", `Fails: ${step.error?.message}`);
    case "waits":
      return as(Clock, "warn", `Would wait ${duration(step.waitMilliseconds ?? 0)}`);
    case "stays":
      return as(Layers, "warn", "Stays here, as Output has no wire");
    case "deadLetter":
      return as(MailWarning, "bad", "Becomes a dead letter");
    case "accepted":
      return as(Check, "good", "Tells the caller that it is accepted");
    case "replied":
      return as(Reply, "good", `Replies with ${step.status}`);
    case "refused":
      return as(CircleAlert, "bad", "Tells the caller that it failed");
  }
}

/** Where the records came to rest. */
export function summarize(steps: Step[], nameOf: (node: string) => string): { tone: Tone; text: string }[] {
  const of = (kind: Step["kind"], tone: Tone, text: (n: number) => string) => {
    const n = steps.filter((step) => step.kind === kind).length;
    return n > 0 ? [{ tone, text: text(n) }] : [];
  };
  const ends = new Set(steps.filter((step) => step.kind === "ended").map((step) => nameOf(step.node)));
  return [
    ...of("replied", "good", () => "Replied"),
    ...of("refused", "bad", () => "Back with the caller"),
    ...of("stays", "warn", (n) => `${n} waiting`),
    ...of("deadLetter", "bad", (n) => counted(n, "dead letter")),
    ...of("ended", "neutral", () => `Ends at ${[...ends].join(", ")}`),
  ];
}
