import type { Schemas } from "../api/client";
import { isObject, type Json, type JsonObject } from "../api/json";

export type FieldSchema = Schemas["Field"];
export type Problem = Schemas["Problem"];

/** The key whose value decides which of its siblings apply. */
export const typeKey = "Type";

/** Keys and choices are read in any letter case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const keyIn = (object: JsonObject, name: string): string =>
  name in object ? name : (Object.keys(object).find((key) => sameName(key, name)) ?? name);

export const pathTo = (parent: string, key: string): string => (parent && key ? `${parent}.${key}` : parent || key);

export const defaultOf = (field: FieldSchema): Json | undefined => field.default as Json | undefined;

export const isScalar = (value: Json | undefined): boolean => value !== null && !Array.isArray(value) && !isObject(value);

/** The name of the choice that a value means. */
export function choiceOf(field: FieldSchema, value: Json | undefined): string | undefined {
  if (value === undefined || !isScalar(value)) return undefined;
  return field.choices?.find(({ name, alias }) => sameName(name, String(value)) || alias === String(value))?.name;
}

/** Whether a field counts under the sibling that it depends on. It is undefined while that is wrong, or an expression. */
export function applies(field: FieldSchema, siblings: FieldSchema[], object: JsonObject): boolean | undefined {
  const chooser = siblings.find(({ name }) => name === field.chooser);
  if (!field.for?.length || !chooser) return true;
  const written = object[keyIn(object, chooser.name)] ?? defaultOf(chooser);
  if (written === undefined) return false;
  const chosen = chooser.choices ? choiceOf(chooser, written) : String(written);
  return chosen === undefined || chosen.includes("{{") ? undefined : field.for.some((name) => sameName(name, chosen));
}

/** Whether a field matters for the file format that is chosen, or that the Path's extension stands for. */
export function suitsFormat(field: FieldSchema, object: JsonObject): boolean {
  if (!field.formats?.length) return true;
  const text = (key: string): string => String(object[keyIn(object, key)] ?? "").toLowerCase();
  const extension = /\.([^./]+)$/.exec(text("Path"))?.[1]?.replace("tsv", "csv") ?? "";
  const chosen = [text("Format") || extension, text("From"), text("To")];
  return field.formats.some((format) => chosen.includes(format));
}

/** Sets a key, or leaves it out. A new choice, such as a Type, drops the keys of the old one. */
export function withKey(fields: FieldSchema[], object: JsonObject, key: string, value: Json | undefined): JsonObject {
  const changed = { ...object };
  if (value === undefined) delete changed[key];
  else changed[key] = value;
  if (!fields.some(({ chooser }) => chooser && sameName(key, chooser))) return changed;
  for (const field of fields) {
    if (applies(field, fields, changed) === false) delete changed[keyIn(changed, field.name)];
  }
  return changed;
}

/** Hands each problem to the longest of the paths that it lies in. Those in none are the rest. */
export function shareProblems(problems: Problem[], paths: string[]): { at: (path: string) => Problem[]; rest: Problem[] } {
  const longestFirst = paths.toSorted((a, b) => b.length - a.length);
  const owners = problems.map(({ field = "" }) =>
    longestFirst.find((path) => field === path || field.startsWith(`${path}.`) || field.startsWith(`${path}[`)),
  );
  const at = (path: string | undefined): Problem[] => problems.filter((_, i) => owners[i] === path);
  return { at, rest: at(undefined) };
}
