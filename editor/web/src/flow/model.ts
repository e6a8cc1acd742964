import type { Schemas } from "../api/client";
import { isObject, type JsonObject } from "../api/json";

export type NodeType = Schemas["NodeType"];
export type Pin = Schemas["Pin"];
export type Problem = Schemas["Problem"];
export type Wire = Schemas["FlowWire"];
export type Point = [x: number, y: number];

export interface FlowNode extends Omit<Schemas["FlowNode"], "config"> {
  config?: JsonObject;
}

/** The flow file as the editor holds it. Edits copy it, and keep the keys that they do not know. */
export interface Flow extends Omit<Schemas["FlowDocument"], "nodes" | "wires" | "layout"> {
  nodes: FlowNode[];
  wires: Wire[];
  layout: Record<string, Point>;
}

/** Splits a wire's end, "retry.MaxRetries". */
export function endOf(end: string): { node: string; pin: string } {
  const dot = end.indexOf(".");
  return dot < 0 ? { node: end, pin: "" } : { node: end.slice(0, dot), pin: end.slice(dot + 1) };
}

export const wireId = (wire: Wire): string => `${wire.from}>${wire.to}`;

export const titleOf = (node: FlowNode, type: NodeType | undefined): string => node.name || type?.title || node.type;

/** A node's output pins, with those that its config names, and without those that it has no use for. */
export function outputsOf(node: FlowNode, type: NodeType): Pin[] {
  const items = type.pinsFrom ? node.config?.[type.pinsFrom] : undefined;
  const names = Array.isArray(items) ? items.map((item) => (isObject(item) ? item.Name : undefined)) : [];
  const named = [...new Set(names)].flatMap((name) => (typeof name === "string" && name ? [{ name }] : []));
  return [...named, ...type.outputs.filter((pin) => !pin.with || node.config?.[pin.with])];
}
