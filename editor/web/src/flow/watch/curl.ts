import { isObject, type Json, type JsonObject } from "../../api/json";

const text = (value: Json | undefined): string => (typeof value === "string" ? value : "");

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** What a caller must add, with capitals for what only the caller knows. */
const credentials = new Map([
  ["bearer", ["-H 'Authorization: Bearer TOKEN'"]],
  ["basic", ["-u 'USER:PASSWORD'"]],
]);

const signatures = new Map([
  ["standardwebhooks", ["webhook-id: ID", "webhook-timestamp: SECONDS", "webhook-signature: v1,SIGNATURE"]],
  ["stripe", ["Stripe-Signature: t=SECONDS,v1=SIGNATURE"]],
  ["shopify", ["X-Shopify-Hmac-Sha256: SIGNATURE"]],
  ["github", ["X-Hub-Signature-256: sha256=SIGNATURE"]],
]);

function credentialOf(auth: JsonObject): string[] {
  const type = text(auth.Type).toLowerCase();
  if (type !== "signature") return credentials.get(type) ?? [];
  const ofHmac = [`${text(auth.Header)}: ${text(auth.Prefix)}SIGNATURE`];
  return (signatures.get(text(auth.Scheme).toLowerCase() || "standardwebhooks") ?? ofHmac).map((line) => `-H ${quoted(line)}`);
}

/** How to call an HTTP in node with this config, on the server at `base`. Undefined while it has no path. */
export function callOf(base: string, config: JsonObject = {}): { method: string; url: string; curl: string } | undefined {
  const parts = text(config.Path).split("/").filter(Boolean);
  if (parts.length === 0) return undefined;
  const method = text(config.Method).toUpperCase() || "POST";
  const auth = isObject(config.Auth) ? config.Auth : { Type: text(config.Auth) };
  const example = parts.map((part) => encodeURIComponent(/^\{(.+)\}$/.exec(part)?.[1]?.toUpperCase() ?? part));
  const words = [
    "curl",
    ...(method === "HEAD" ? ["-I"] : ["GET", "POST"].includes(method) ? [] : ["-X", quoted(method)]),
    quoted(`${base}/in/${example.join("/")}`),
    ...credentialOf(auth),
    ...(["POST", "PUT", "PATCH"].includes(method) ? ["-H 'Content-Type: application/json'", `-d '{"id": 1}'`] : []),
  ];
  return { method, url: `${base}/in/${parts.join("/")}`, curl: words.join(" ") };
}
