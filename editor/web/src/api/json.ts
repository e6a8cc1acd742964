import { type Node, parseTree } from "jsonc-parser";
import { LosslessNumber } from "lossless-json";

/** A number that JavaScript would change, such as 9007199254740993 or 1.10, is a LosslessNumber. */
export type Json = null | boolean | number | string | LosslessNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
type Member = [key: string, value: Json];

/**
 * An object forgets repeated keys, and puts keys such as "10" first. Where it would, its members
 * as written are kept under this symbol, which a spread copies and Object.keys passes over.
 */
const written = Symbol("written");

/** Throws a SyntaxError for what is not JSON. Of a repeated key the first counts, as on the server. */
export function parseJson(text: string): Json {
  JSON.parse(text);
  const read = (node: Node | undefined): Json => {
    if (node?.type === "array") return node.children?.map(read) ?? [];
    if (node?.type === "object")
      return objectOf(node.children?.map(({ children = [] }) => [children[0]?.value, read(children[1])]));
    if (node?.type !== "number") return node?.value;
    const digits = text.slice(node.offset, node.offset + node.length);
    return String(node.value) === digits ? node.value : new LosslessNumber(digits);
  };
  return read(parseTree(text));
}

/** An object that is written with its members in this order. */
export function objectOf(members: Member[] = []): JsonObject {
  const object: JsonObject = Object.fromEntries(members);
  const keys = Object.keys(object);
  if (members.every(([key], at) => key === keys[at])) return object;
  return { ...object, ...Object.fromEntries(members.toReversed()), [written]: members };
}

/** An object's members in the order in which they were written. A repeat goes once its key is removed or set to another scalar. */
export function membersOf(object: JsonObject): Member[] {
  const before = (object as { [written]?: Member[] })[written];
  if (!before) return Object.entries(object);
  const first = new Map<string, Json>();
  const lasting = before.flatMap(([key, value]): Member[] => {
    const now = Object.hasOwn(object, key) ? object[key] : undefined;
    if (now === undefined) return [];
    if (first.has(key)) return first.get(key) === now || isObject(now) || Array.isArray(now) ? [[key, value]] : [];
    first.set(key, value);
    return [[key, now]];
  });
  return [...lasting, ...Object.entries(object).filter(([key]) => !first.has(key))];
}

export function jsonText(value: unknown, indent = 0): string {
  const [step, colon] = [" ".repeat(indent), indent ? ": " : ":"];
  const write = (item: Json, margin: string): string => {
    if (item instanceof LosslessNumber) return item.value;
    if (typeof item !== "object" || item === null) return JSON.stringify(item) ?? "null";
    const inner = margin + step;
    const parts = Array.isArray(item)
      ? item.map((child) => write(child, inner))
      : membersOf(item).flatMap(([key, child]) => (child === undefined ? [] : JSON.stringify(key) + colon + write(child, inner)));
    const inside = parts.length > 0 ? inner + parts.join(`,${inner}`) + margin : "";
    return Array.isArray(item) ? `[${inside}]` : `{${inside}}`;
  };
  return write(value as Json, indent ? "\n" : "");
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}
