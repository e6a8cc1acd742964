import { count } from "../../ui/format";
import { readFlow, undrawn } from "../draft/file";
import { endOf, type Flow, type Point } from "../model";
import { withPlaces } from "./edits";
import { placeOf, snap } from "./shapes";

// The server's limits on a flow file.
const maxCharacters = 4 << 20;
const maxNodes = 5000;
const maxWires = 20_000;

/** Some nodes and the wires between them, as a flow of their own. */
export function fragmentOf(flow: Flow, ids: string[]): Flow {
  const chosen = new Set(ids);
  return {
    format: flow.format,
    id: flow.id,
    name: flow.name,
    nodes: flow.nodes.filter((node) => chosen.has(node.id)),
    wires: flow.wires.filter((wire) => chosen.has(endOf(wire.from).node) && chosen.has(endOf(wire.to).node)),
    layout: Object.fromEntries(Object.entries(flow.layout).filter(([id]) => chosen.has(id))),
  };
}

/** Reads copied nodes or a flow file. It throws the reason if any node or wire would be lost. */
export function readFragment(text: string): Flow {
  if (text.length > maxCharacters) throw new Error("the text is larger than a flow may be (4 MiB)");
  if (!text.trimStart().startsWith("{")) throw new Error("the text is not a flow's JSON");
  const fragment = readFlow(text);
  if (Number(fragment.format) > 1) throw new Error(`format ${fragment.format} is newer than this Pinflow reads`);
  const [broken] = undrawn(fragment).split("\n", 1);
  if (broken) throw new Error(`this part is malformed or repeats an id: ${broken.slice(0, 120)}`);
  if (fragment.nodes.length === 0) throw new Error("the text holds no nodes");
  const ids = new Set(fragment.nodes.map((node) => node.id));
  const loose = fragment.wires.flatMap((wire) => [wire.from, wire.to]).find((end) => !ids.has(endOf(end).node));
  if (loose !== undefined) throw new Error(`a wire leads to “${loose}”, which is not among the nodes`);
  return fragment;
}

/** Adds a fragment under new ids, shifted by `offset`. Its nodes that have no place get none. */
export function withFragment(flow: Flow, fragment: Flow, newId: (wanted: string) => string, offset: Point): Flow {
  if (flow.nodes.length + fragment.nodes.length > maxNodes || flow.wires.length + fragment.wires.length > maxWires) {
    throw new Error(`a flow holds at most ${count(maxNodes)} nodes and ${count(maxWires)} wires`);
  }
  const renamed = new Map(fragment.nodes.map(({ id }) => [id, newId(id)]));
  const rename = (id: string): string => renamed.get(id) ?? id;
  const renameEnd = (end: string): string => end.replace(/^[^.]*/, rename);
  const places = fragment.nodes.flatMap(({ id }) => {
    const place = placeOf(fragment.layout, id);
    return place ? [[rename(id), snap([place[0] + offset[0], place[1] + offset[1]])] as const] : [];
  });
  const nodes = fragment.nodes.map((node) => ({ ...node, id: rename(node.id) }));
  const wires = fragment.wires.map((wire) => ({ ...wire, from: renameEnd(wire.from), to: renameEnd(wire.to) }));
  return withPlaces({ ...flow, nodes: [...flow.nodes, ...nodes], wires: [...flow.wires, ...wires] }, places);
}
