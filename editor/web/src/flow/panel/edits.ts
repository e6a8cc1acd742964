import { isObject, type JsonObject } from "../../api/json";
import { sameName } from "../../form/schema";
import { edit, select, useDraft } from "../draft/store";
import { endOf, type FlowNode, type NodeType, outputsOf, type Wire } from "../model";

/** The Name of each item in the list that gives a node its pins; empty if it has none yet. */
function pinNames(type: NodeType, config: JsonObject | undefined): string[] {
  const items = type.pinsFrom ? config?.[type.pinsFrom] : undefined;
  return Array.isArray(items) ? items.map((item) => (isObject(item) && typeof item.Name === "string" ? item.Name : "")) : [];
}

function pinIndexAt(type: NodeType, path: string | undefined): number | undefined {
  const [, list, index] = /^(\w+)\[(\d+)\]\.Name$/.exec(path ?? "") ?? [];
  return list && list === type.pinsFrom ? Number(index) : undefined;
}

/** A pin's wires follow its name, so on the way to a new one it must never be nameless or another pin's. */
export function refusePinName(node: FlowNode, type: NodeType, path: string, text: string): string | undefined {
  const index = pinIndexAt(type, path);
  if (index === undefined) return undefined;
  const names = pinNames(type, node.config);
  if (text === "") return names[index] ? `A pin needs a name, so this one is still ${names[index]}.` : undefined;
  const others = [...names.toSpliced(index, 1), ...[...type.inputs, ...type.outputs].map(({ name }) => name)];
  return others.some((name) => sameName(name, text)) ? "Not applied: another pin has this name." : undefined;
}

/** Gives a node a new config. A renamed pin keeps its wires, and a removed one takes them along. */
export function configure(node: FlowNode, type: NodeType, config: JsonObject, typedAt?: string): void {
  const index = pinIndexAt(type, typedAt);
  const newName = index === undefined ? undefined : pinNames(type, config)[index];
  const kept = outputsOf({ ...node, config }, type);
  const gone = pinNames(type, node.config).filter((name) => !kept.some((pin) => pin.name === name));
  const follow = (wire: Wire): Wire[] => {
    const from = endOf(wire.from);
    if (from.node !== node.id || !gone.some((name) => sameName(name, from.pin))) return [wire];
    return newName ? [{ ...wire, from: `${node.id}.${newName}` }] : [];
  };
  const written = Object.keys(config).length > 0 ? config : undefined;
  if (!written && !node.config) return;
  edit(
    (flow) => ({
      ...flow,
      nodes: flow.nodes.map((other) => (other.id === node.id ? { ...other, config: written } : other)),
      wires: gone.length > 0 ? flow.wires.flatMap(follow) : flow.wires,
    }),
    typedAt && `${node.id}/config/${typedAt}`,
  );
}

export function refuseId(id: string): string | undefined {
  if (!/^\w[\w-]{0,63}$/.test(id)) return "Not applied: use up to 64 letters, digits, _ and -, and do not start with -.";
  return useDraft.getState().flow.nodes.some((node) => node.id === id) ? "Not applied: another node has this id." : undefined;
}

export function renameNode(from: string, to: string): void {
  const renamed = (id: string): string => (id === from ? to : id);
  const rewired = (end: string): string => (endOf(end).node === from ? to + end.slice(from.length) : end);
  const { nodes } = useDraft.getState().selection;
  edit((flow) => ({
    ...flow,
    nodes: flow.nodes.map((node) => (node.id === from ? { ...node, id: to } : node)),
    wires: flow.wires.map((wire) => ({ ...wire, from: rewired(wire.from), to: rewired(wire.to) })),
    layout: Object.fromEntries(Object.entries(flow.layout).map(([id, point]) => [renamed(id), point])),
  }));
  select({ nodes: nodes.map(renamed) });
}
