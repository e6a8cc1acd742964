import { isObject, type Json, type JsonObject } from "../../api/json";

const text = (value: Json | undefined): string => (typeof value === "string" ? value : "");

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** What a caller must add, with capitals for what only the caller knows. */
const credentials = new Map([
  ["bearer", ["-H 'Authorization: Bearer TOKEN'"]],
  ["basic", ["-u 'USER:PASSWORD'"]],
  ["signature", ["-H 'webhook-id: ID'", "-H 'webhook-timestamp: SECONDS'", "-H 'webhook-signature: v1,SIGNATURE'"]],
]);

/** How to call an HTTP in node with this config, on the server at `base`. Undefined while it has no path. */
export function callOf(base: string, config: JsonObject = {}): { method: string; url: string; curl: string } | undefined {
  const parts = text(config.Path).split("/").filter(Boolean);
  if (parts.length === 0) return undefined;
  const method = text(config.Method).toUpperCase() || "POST";
  const auth = text(isObject(config.Auth) ? config.Auth.Type : config.Auth).toLowerCase();
  const example = parts.map((part) => encodeURIComponent(/^\{(.+)\}$/.exec(part)?.[1]?.toUpperCase() ?? part));
  const words = [
    "curl",
    ...(method === "HEAD" ? ["-I"] : ["GET", "POST"].includes(method) ? [] : ["-X", quoted(method)]),
    quoted(`${base}/in/${example.join("/")}`),
    ...(credentials.get(auth) ?? []),
    ...(["POST", "PUT", "PATCH"].includes(method) ? ["-H 'Content-Type: application/json'", `-d '{"id": 1}'`] : []),
  ];
  return { method, url: `${base}/in/${parts.join("/")}`, curl: words.join(" ") };
}
