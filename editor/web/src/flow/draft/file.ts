import { isObject, type Json, type JsonObject, jsonText, parseJson } from "../../api/json";
import type { Flow } from "../model";

/** What a file holds that cannot be drawn. It travels with the flow, and is written back where it stood. */
interface Aside {
  /** Top-level values of the wrong kind. Each counts for as long as the flow has nothing in its place. */
  keys: JsonObject;
  nodes: Placed[];
  wires: Placed[];
  layout: JsonObject;
}
type Placed = [index: number, item: Json];

const aside = Symbol("aside");

const isText = (value: Json | undefined): value is string => typeof value === "string";
const isList = (value: Json | undefined): value is Json[] => Array.isArray(value);
const isWire = (wire: Json): boolean => isObject(wire) && isText(wire.from) && isText(wire.to);
const isNumber = (value: Json): boolean => Number.isFinite(Number(jsonText(value)));

function isNode(node: Json, ids: Set<string>): boolean {
  if (!isObject(node)) return false;
  const { id, type, name = "", notes = "", config = {} } = node;
  if (!isText(id) || id === "" || ids.has(id)) return false;
  ids.add(id);
  return [type, name, notes].every(isText) && isObject(config);
}

function sift(items: Json[], isUsable: (item: Json) => boolean, rest: Placed[]): Json[] {
  return items.filter((item, index) => {
    const usable = isUsable(item);
    if (!usable) rest.push([index, item]);
    return usable;
  });
}

/** Reads a file from the server. Whatever its problems, the flow has the shape that its type promises. */
export function readFlow(text: string): Flow {
  const file = parseJson(text) as JsonObject;
  const rest: Aside = { keys: {}, nodes: [], wires: [], layout: {} };
  function take<T extends Json>(key: string, isKind: (value: Json) => value is T, empty: T): T {
    const value = file[key];
    if (value === undefined) return empty;
    if (isKind(value)) return value;
    rest.keys[key] = value;
    return empty;
  }
  const ids = new Set<string>();
  const positions = Object.entries(take("layout", isObject, {})).flatMap(([id, point]) => {
    if (isList(point) && point.length === 2 && point.every(isNumber)) return [[id, point.map((part) => Number(`${part}`))]];
    rest.layout[id] = point;
    return [];
  });
  return {
    ...file,
    name: take("name", isText, ""),
    description: take("description", isText, "") || undefined,
    nodes: sift(take("nodes", isList, []), (node) => isNode(node, ids), rest.nodes),
    wires: sift(take("wires", isList, []), isWire, rest.wires),
    layout: Object.fromEntries(positions),
    [aside]: rest,
  } as unknown as Flow;
}

function putBack(items: unknown[], rest: Placed[]): unknown[] {
  const all = [...items];
  for (const [index, item] of rest) all.splice(index, 0, item);
  return all;
}

export function flowText(flow: Flow): string {
  const rest = (flow as { [aside]?: Aside })[aside];
  if (!rest) return jsonText(flow);
  const file: Record<string, unknown> = {
    ...flow,
    nodes: putBack(flow.nodes, rest.nodes),
    wires: putBack(flow.wires, rest.wires),
    layout: { ...rest.layout, ...flow.layout },
  };
  for (const [key, value] of Object.entries(rest.keys)) {
    if (Object.keys(file[key] ?? "").length === 0) file[key] = value;
  }
  return jsonText(file);
}

/** The parts of a flow that cannot be drawn, as text; empty if there are none. */
export function undrawn(flow: Flow): string {
  const { keys = {}, nodes = [], wires = [] } = (flow as { [aside]?: Aside })[aside] ?? {};
  return [...Object.entries(keys), ...nodes, ...wires].map(([, item]) => jsonText(item)).join("\n");
}
