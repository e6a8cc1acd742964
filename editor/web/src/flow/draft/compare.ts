import { isObject, type Json, type JsonObject, jsonText, membersOf } from "../../api/json";
import { endOf, type Flow, type FlowNode, type Wire, wireId } from "../model";
import { undrawn } from "./file";

/** A side is absent where the field is not set. Values are JSON. */
export interface FieldChange {
  field: string;
  before?: string;
  after?: string;
}

export interface NodeChange {
  kind: "Added" | "Removed" | "Changed";
  node: FlowNode;
  fields: FieldChange[];
}

export interface Difference {
  settings: FieldChange[];
  nodes: NodeChange[];
  wiresAdded: Wire[];
  wiresRemoved: Wire[];
  /** The number of nodes that stand elsewhere. */
  moved: number;
}

type Fields = Map<string, string>;

function addFields(fields: Fields, path: string, value: Json | undefined): Fields {
  if (Array.isArray(value) && value.some(isObject)) {
    for (const [at, item] of value.entries()) addFields(fields, `${path}[${at}]`, item);
  } else if (isObject(value) && (path === "" || Object.keys(value).length > 0)) {
    for (const [key, item] of membersOf(value)) addFields(fields, path ? `${path}.${key}` : key, item);
  } else if (value !== undefined) {
    fields.set(path, jsonText(value));
  }
  return fields;
}

/** The file leaves out an empty name, description or note. */
const filled = (object: object): JsonObject => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== ""));

function settingsOf(flow: Flow): Fields {
  const { nodes, wires, layout, ...settings } = flow;
  return addFields(new Map(), "", filled({ ...settings, "parts that cannot be drawn": undrawn(flow) }));
}

function fieldsOf(node: FlowNode | undefined, calls: Map<string, string[]>): Fields {
  if (!node) return new Map();
  const { id, config, ...own } = node;
  const fields = addFields(addFields(new Map(), "", filled(own)), "", config);
  return addFields(fields, "order of wires", calls.get(id));
}

function changedFields(before: Fields, after: Fields): FieldChange[] {
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((field) => ({ field, before: before.get(field), after: after.get(field) }))
    .filter((change) => change.before !== change.after);
}

/** For each node, its wires that both versions have, pin by pin in the order in which they are called. */
function callsOf(wires: Wire[], lasting: Set<string>): Map<string, string[]> {
  const calls = new Map<string, string[]>();
  for (const wire of wires.filter((each) => lasting.has(wireId(each))).sort((a, b) => a.from.localeCompare(b.from))) {
    const { node, pin } = endOf(wire.from);
    if (!calls.get(node)?.push(`${pin} → ${wire.to}`)) calls.set(node, [`${pin} → ${wire.to}`]);
  }
  return calls;
}

export function compare(before: Flow, after: Flow): Difference {
  const [oldWires, newWires] = [new Set(before.wires.map(wireId)), new Set(after.wires.map(wireId))];
  const [oldCalls, newCalls] = [callsOf(before.wires, newWires), callsOf(after.wires, oldWires)];
  const oldNodes = new Map(before.nodes.map((node) => [node.id, node]));
  const newIds = new Set(after.nodes.map(({ id }) => id));
  const present = after.nodes.map((node): NodeChange => {
    const old = oldNodes.get(node.id);
    return { kind: old ? "Changed" : "Added", node, fields: changedFields(fieldsOf(old, oldCalls), fieldsOf(node, newCalls)) };
  });
  const removed = before.nodes
    .filter(({ id }) => !newIds.has(id))
    .map((node): NodeChange => ({ kind: "Removed", node, fields: changedFields(fieldsOf(node, oldCalls), new Map()) }));
  const hasMoved = ({ id }: FlowNode) =>
    before.layout[id] && after.layout[id] && `${before.layout[id]}` !== `${after.layout[id]}`;
  return {
    settings: changedFields(settingsOf(before), settingsOf(after)),
    nodes: [...present.filter(({ fields }) => fields.length > 0), ...removed],
    wiresAdded: after.wires.filter((wire) => !oldWires.has(wireId(wire))),
    wiresRemoved: before.wires.filter((wire) => !newWires.has(wireId(wire))),
    moved: after.nodes.filter(hasMoved).length,
  };
}

export function isNoDifference({ moved, ...lists }: Difference): boolean {
  return moved === 0 && Object.values(lists).every((list) => list.length === 0);
}

/** Whether all that happened is that nodes with no position got one. */
export function onlyPlaced(before: Flow, after: Flow): boolean {
  const keys = Object.keys({ ...before, ...after }) as (keyof Flow)[];
  return (
    keys.every((key) => key === "layout" || before[key] === after[key]) &&
    Object.entries(before.layout).every(([id, point]) => `${point}` === `${after.layout[id]}`)
  );
}
