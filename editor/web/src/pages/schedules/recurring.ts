import { isObject, type Json, type JsonObject } from "../../api/json";
import { keyIn, sameName } from "../../form/schema";

export const recurrences = ["Hourly", "Daily", "Weekly", "Monthly"] as const;

export interface Recurring {
  Recurrence: (typeof recurrences)[number];
  Days: number;
  Hours: number;
  Minutes: number;
  Backwards: boolean;
}

export const daily: Recurring = { Recurrence: "Daily", Days: 0, Hours: 0, Minutes: 0, Backwards: false };

/** It is undefined for what the controls could not show, such as an expression. */
export function readRecurring(item: Json): Recurring | undefined {
  if (!isObject(item)) return undefined;
  const at = (key: keyof Recurring): Json | undefined => item[keyIn(item, key)];
  const Recurrence = recurrences.find((name) => sameName(name, String(at("Recurrence"))));
  const [Days = 0, Hours = 0, Minutes = 0, Backwards = false] = [at("Days"), at("Hours"), at("Minutes"), at("Backwards")];
  const known = Object.keys(item).every((key) => Object.keys(daily).some((name) => sameName(name, key)));
  if (!known || !Recurrence || typeof Backwards !== "boolean") return undefined;
  if (typeof Days !== "number" || typeof Hours !== "number" || typeof Minutes !== "number") return undefined;
  return { Recurrence, Days, Hours, Minutes, Backwards };
}

/** Brings the days and hours within what the recurrence has. */
export function fitted(row: Recurring): Recurring {
  const days = { Hourly: 0, Daily: 0, Weekly: Math.min(row.Days, 6), Monthly: Math.max(row.Days, row.Backwards ? 0 : 1) };
  return { ...row, Days: days[row.Recurrence], Hours: row.Recurrence === "Hourly" ? 0 : row.Hours };
}

/** Leaves out what is at its default. */
export const written = (row: Recurring): JsonObject => Object.fromEntries(Object.entries(row).filter(([, value]) => value));
