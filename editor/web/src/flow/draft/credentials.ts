import type { Schemas } from "../../api/client";
import { isObject, type Json, type JsonObject, jsonText, membersOf, objectOf } from "../../api/json";
import { mayNameCredential } from "../../form/credentials";
import type { Flow } from "../model";
import type { NodeTypes } from "../nodeTypes";

type Field = Partial<Schemas["Field"]>;

function childField(parent: Field, key: string, value: Json): Field {
  if (parent.kind !== "object") {
    const inherited = parent.secret === "headers" ? mayNameCredential(key) && "value" : parent.secret;
    return { ...parent.items, secret: inherited || parent.items?.secret };
  }
  const known = parent.fields?.find(({ name }) => name.toLowerCase() === key.toLowerCase());
  if (known) return known;
  if (isObject(value) || Array.isArray(value)) return { kind: "object" };
  return { secret: mayNameCredential(key) ? "value" : `${value}`.includes("://") ? "url" : undefined };
}

function mapCredentials(value: Json, field: Field, replace: (text: string) => string): Json {
  if (Array.isArray(value)) return value.map((item) => mapCredentials(item, childField(field, "", item), replace));
  if (isObject(value)) {
    return objectOf(membersOf(value).map(([key, item]) => [key, mapCredentials(item, childField(field, key, item), replace)]));
  }
  if (!field.secret || value === null || value === undefined) return value;
  if (field.secret !== "url") return replace(`${value}`) === `${value}` ? value : "";
  return `${value}`
    .replace(
      /^([a-z][a-z0-9+.-]*:\/\/)?((?:[^/?#]*|[^/?#:]*:(?!\d*[/?#]).*?)@)/i,
      (_, scheme = "", user) => scheme + replace(user),
    )
    .replace(/([?&]([^=&#?]*)=)([^&#]*)/g, (all, start, name, text) => (mayNameCredential(name) ? start + replace(text) : all));
}

/** Empties each text that may be a credential, unless `keep` vouches for it. */
export function withoutCredentials(flow: Flow, types: NodeTypes, keep: (text: string) => boolean = () => false): Flow {
  const nodes = flow.nodes.map((node) => {
    if (!node.config) return node;
    const root: Field = { kind: "object", fields: types.get(node.type.toLowerCase())?.fields };
    return { ...node, config: mapCredentials(node.config, root, (text) => (keep(text) ? text : "")) as JsonObject };
  });
  return { ...flow, nodes };
}

/** Vouches for references, and for the texts that the server has left in a flow. */
export function knownHarmless(stored: Flow, types: NodeTypes): (text: string) => boolean {
  const harmless = new Set<string>();
  withoutCredentials(stored, types, (text) => Boolean(harmless.add(text)));
  return (text) => harmless.has(text) || /^((bearer|basic) )?(\{\{\s*\w+(\.\w+)+\s*\}\}|[:@])*$/i.test(text);
}

/** Takes the references of `cleaned` into a flow that differs from it in nothing else. Other nodes keep their identity. */
export function withReferences(flow: Flow, cleaned: Flow): Flow {
  const configs = new Map(cleaned.nodes.map(({ id, config }) => [id, config]));
  const nodes = flow.nodes.map((node) => {
    const config = configs.get(node.id);
    return !config || jsonText(config) === jsonText(node.config) ? node : { ...node, config };
  });
  return { ...flow, nodes };
}
