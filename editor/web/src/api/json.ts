import { LosslessNumber, parse, stringify } from "lossless-json";

/** A number that JavaScript would change, such as 9007199254740993 or 1.10, is a LosslessNumber. */
export type Json = null | boolean | number | string | LosslessNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function parseJson(text: string): Json {
  return parse(text, null, (digits) => (String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits))) as Json;
}

export function jsonText(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}
