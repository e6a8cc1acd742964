import { LosslessNumber } from "lossless-json";
import { isObject, type Json } from "../../../api/json";
import { sameName } from "../../../form/schema";
import type { Group } from "../model";
import { comparisons, kindNames } from "../words";

type Reader = (value: Json) => unknown;

class Unfit extends Error {}

function unfit(): never {
  throw new Unfit();
}

const text: Reader = (value) => (typeof value === "string" ? value : unfit());
const flag: Reader = (value) => (typeof value === "boolean" ? value : unfit());
const number: Reader = (value) =>
  value instanceof LosslessNumber ? Number(value.value) : typeof value === "number" ? value : unfit();
const named = (names: string[], value: Json): string => names.find((name) => sameName(name, String(text(value)))) ?? unfit();

function oneOf(...names: string[]): Reader {
  return (value) => named(names, value);
}

function listOf(read: Reader): Reader {
  return (value) => (Array.isArray(value) ? value.map(read) : unfit());
}

/** Null is a key left out, except where it has a meaning. */
function objectOf(readers: Record<string, Reader>, missing: object = {}): Reader {
  return (value) => {
    const members = Object.entries(isObject(value) ? value : unfit()).flatMap(([written, member]) => {
      const key = named(Object.keys(readers), written);
      if (member === null) return key === "value" || key === "maxAttemptsTotal" ? [[key, null]] : [];
      return [[key, readers[key]?.(member)]];
    });
    return { ...missing, ...Object.fromEntries(members) };
  };
}

const matcher = objectOf(
  {
    type: oneOf("contains", "regex", "exceptionType", "jsonPath"),
    value: (value) => value,
    caseSensitive: flag,
    pattern: text,
    flags: text,
    includeInner: flag,
    path: text,
    op: oneOf(...Object.keys(comparisons)),
  },
  { type: "contains" },
);

const delayStrategy = objectOf(
  {
    type: oneOf("fixed", "linear", "exponential"),
    delayMs: number,
    initialDelayMs: number,
    incrementMs: number,
    multiplier: number,
    maxDelayMs: number,
  },
  { type: "fixed" },
);

const group = objectOf(
  {
    id: text,
    name: text,
    notes: text,
    enabled: flag,
    priority: number,
    appliesTo: listOf(oneOf(...Object.keys(kindNames))),
    matchers: listOf(matcher),
    action: oneOf("Allow", "Block"),
    budget: objectOf(
      { maxAttemptsPerError: number, maxAttemptsTotal: number, delayStrategy },
      { maxAttemptsPerError: Number.NaN, maxAttemptsTotal: Number.NaN },
    ),
    alertMode: oneOf("Inherit", "Send", "Silent"),
    alertChannelId: text,
  },
  { name: "", appliesTo: [], matchers: [] },
);

/** The groups of a flow file, whose keys and choices may be in any letter case. Undefined if the form cannot show all that is there. */
export function readGroups(value: Json): Group[] | undefined {
  try {
    return listOf(group)(value) as Group[];
  } catch (error) {
    if (error instanceof Unfit) return undefined;
    throw error;
  }
}
