import { isObject, type Json, jsonText, parseJson } from "../api/json";
import { type FieldSchema, isScalar } from "./schema";

/** What typed text means. With a fault it means nothing yet, and stays in its field. */
export type Reading<T> = { value: T; fault?: undefined } | { value?: undefined; fault: string };

const jsonNumber = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const jsonStart = /^\s*(\{(?!\{)|\[|")/;

export const startsAsJson = (text: string): boolean => jsonStart.test(text);

export function readText(kind: FieldSchema["kind"], text: string): Reading<Json | undefined> {
  if (text === "") return { value: undefined };
  if (kind === "value") return readValue(text);
  const isNumber = (kind === "integer" || kind === "number") && jsonNumber.test(text.trim());
  return { value: isNumber ? parseJson(text) : text };
}

function readValue(text: string): Reading<Json> {
  try {
    return { value: parseJson(text) };
  } catch (error) {
    if (!startsAsJson(text)) return { value: text };
    return { fault: `Not applied yet: ${(error as Error).message}. Finish the JSON, or put text in "quotes".` };
  }
}

/** The text that reads back as the value. */
export function textOf(kind: FieldSchema["kind"], value: Json | undefined): string {
  if (value === undefined) return "";
  if (typeof value === "string" && (kind !== "value" || readText(kind, value).value === value)) return value;
  const short = jsonText(value);
  return short.length > 36 ? jsonText(value, 2) : short;
}

/** Names the JSON type that typed text was taken for. One expression has the type of its result. */
export function typeName(value: Json | undefined): string {
  if (value === undefined) return "";
  if (typeof value === "string") return value.includes("{{") ? "" : "text";
  if (isScalar(value)) return typeof value === "boolean" ? "boolean" : "number";
  return isObject(value) ? "object" : value ? "list" : "null";
}
