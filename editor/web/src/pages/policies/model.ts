import type { Schemas } from "../../api/client";

export type Policy = Schemas["Policy"];
export type Group = Schemas["Group"];
export type Matcher = Schemas["Matcher"];
export type Budget = Schemas["Budget"];
export type Delay = Schemas["Delay"];
export type Usage = Schemas["Usage"];
export type FailureKind = Group["appliesTo"][number];

const usualPriority = 10;
export const priorityOf = (group: Group): number => group.priority ?? usualPriority;

export const anyFailure: Matcher = { type: "regex", pattern: ".*" };
export const isAnyFailure = ({ type, pattern }: Matcher): boolean => type === "regex" && pattern === anyFailure.pattern;

const usualDelays = {
  fixed: { delayMs: 5000 },
  linear: { initialDelayMs: 1000, incrementMs: 500 },
  exponential: { initialDelayMs: 1000, multiplier: 2, maxDelayMs: 30_000 },
};

/** A delay with the numbers that the server takes for those that are left out. */
export const fullDelay = (delay: Delay = { type: "fixed" }): Delay => ({ ...usualDelays[delay.type], ...delay });

/** Its first wait outlasts an open breaker's cool-down. */
export const firstBudget: Budget = {
  maxAttemptsPerError: 5,
  maxAttemptsTotal: 1000,
  delayStrategy: { type: "exponential", initialDelayMs: 60_000, multiplier: 2, maxDelayMs: 1_800_000 },
};

export const newGroup = (name = ""): Group => ({ name, appliesTo: ["Error"], matchers: [anyFailure], budget: firstBudget });

/** Puts a group in place of the one at an index, or with -1 after all others. */
export const withGroup = <Item>(groups: Item[], index: number, group: Item): Item[] =>
  index < 0 ? [...groups, group] : groups.with(index, group);

export const policyAddress = (id: string): string => `/policies/${encodeURIComponent(id)}`;

export const failuresAddress = ({ flow, group }: Usage): string => `/exchanges?${new URLSearchParams({ flow, group })}`;
