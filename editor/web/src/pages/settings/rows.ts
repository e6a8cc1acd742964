import { findNodeAtLocation, parseTree } from "jsonc-parser";

export const valueTypes = { string: "Text", number: "Number", boolean: "True or false", json: "JSON" };
export type ValueType = keyof typeof valueTypes;

/** One value of a set. It stays text throughout: a JavaScript object would round numbers and move keys such as "10" to the front. */
export interface Row {
  id: number;
  key: string;
  type: ValueType;
  text: string;
}

let lastId = 0;

export const newRow = (): Row => ({ id: ++lastId, key: "", type: "string", text: "" });

/** The rows of a set, from the text of the server's answer. */
export function rowsOf(answer: string): Row[] {
  const root = parseTree(answer);
  const members = (root && findNodeAtLocation(root, ["values"])?.children) ?? [];
  return members.flatMap(({ children: [key, value] = [] }) => {
    if (!key || !value) return [];
    const type = value.type === "string" || value.type === "number" || value.type === "boolean" ? value.type : "json";
    const text = type === "string" ? value.value : answer.slice(value.offset, value.offset + value.length);
    return { ...newRow(), key: key.value, type, text };
  });
}

const isBlank = ({ key, text }: Row): boolean => key === "" && text === "";

export function objectText(rows: Row[]): string {
  const member = ({ key, type, text }: Row): string =>
    `${JSON.stringify(key)}:${type === "string" ? JSON.stringify(text) : text.trim()}`;
  return `{${rows
    .filter((row) => !isBlank(row))
    .map(member)
    .join(",")}}`;
}

/** What is wrong with each row, by its id. */
export function rowErrors(rows: Row[]): Map<number, string> {
  const errors = new Map<number, string>();
  const keys = new Set<string>();
  for (const row of rows.filter((row) => !isBlank(row))) {
    const error = keys.has(row.key) ? `The key ${row.key} is used twice.` : rowError(row);
    if (error) errors.set(row.id, error);
    keys.add(row.key);
  }
  return errors;
}

function rowError({ key, type, text }: Row): string | undefined {
  if (key === "") return "Give this value a key.";
  if (type === "number" && !/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text.trim())) {
    return "Write a number such as 42 or 1.10, or make it a text.";
  }
  try {
    if (type === "json") JSON.parse(text);
  } catch (fault) {
    return `This is not JSON: ${(fault as SyntaxError).message}`;
  }
}
