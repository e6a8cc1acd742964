import { useState } from "react";
import { jsonText } from "../../../api/json";
import type { Problem } from "../../../form/schema";
import { type Budget, firstBudget, fullDelay, type Group, newGroup } from "../model";

const longestWait = 30 * 86_400_000;

/** What the form edits: it has a budget even while it blocks, and NaN where no number has been typed. */
export type Editable = Group & { budget: Budget };

export type GroupDraft = ReturnType<typeof useGroupDraft>;

export function useGroupDraft(original: Group | undefined) {
  const [first] = useState((): Editable => ({ budget: firstBudget, ...(original ?? newGroup()) }));
  const [group, setGroup] = useState(first);
  const [checks, setChecks] = useState(0);
  const finished: Group = group.action === "Block" ? { ...group, budget: original?.budget } : group;
  const numbers = numberProblems(group);
  return {
    group,
    change: (part: Partial<Editable>): void => setGroup({ ...group, ...part }),
    edited: jsonText(group) !== jsonText(first),
    unfinished: numbers.length > 0,
    /** The group for the tester, which runs before there is a name. */
    trial: { ...finished, name: group.name.trim() || "This group" },
    /** How often someone has tried to finish. */
    checks,
    problems: checks > 0 ? [...numbers, ...gaps(group)] : numbers,
    /** Gives the group to save, or else shows what it lacks. */
    finish(): Group | undefined {
      setChecks(checks + 1);
      return numbers.length + gaps(group).length === 0 ? finished : undefined;
    },
  };
}

const faulty = (rules: [field: string, wrong: boolean, message: string][]): Problem[] =>
  rules.flatMap(([field, wrong, message]) => (wrong ? { field, message } : []));

const gaps = ({ name, appliesTo, matchers, alertMode, alertChannelId }: Group): Problem[] =>
  faulty([
    ["name", name.trim() === "", "Give the group a name."],
    ["appliesTo", appliesTo.length === 0, "Choose at least one."],
    ["matchers", matchers.length === 0, "Add a matcher. “Any failure” fits them all."],
    ["alertChannelId", alertMode === "Send" && !alertChannelId, "Choose a channel."],
  ]);

/** These the server could not be sent, or would name in milliseconds. */
function numberProblems({ priority = 0, action, budget }: Editable): Problem[] {
  const whole = "Type a whole number.";
  const ofGroup = faulty([["priority", !Number.isSafeInteger(priority), whole]]);
  if (action === "Block") return ofGroup;
  const { maxAttemptsPerError: each, maxAttemptsTotal: total } = budget;
  const { type: _type, multiplier = 1, ...waits } = fullDelay(budget.delayStrategy);
  return [
    ...ofGroup,
    ...faulty([
      ["budget.maxAttemptsPerError", !Number.isSafeInteger(each), whole],
      [
        "budget.maxAttemptsTotal",
        total !== null && !(Number.isSafeInteger(total) && total >= 0),
        "Type a whole number, or choose no limit.",
      ],
      ["budget.delayStrategy.multiplier", !Number.isFinite(multiplier), "Type a number, such as 1.5."],
    ]),
    ...faulty(
      Object.entries(waits).map(([key, wait]) => [
        `budget.delayStrategy.${key}`,
        !(wait >= 0 && wait <= longestWait),
        "Type a time from 0 to 30 days, such as 1.5.",
      ]),
    ),
  ];
}
