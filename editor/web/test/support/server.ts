import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

export const projectRoot = resolve(import.meta.dirname, "../../../..");
export const pinflow = join(projectRoot, "bin/pinflow");
const token = "token-of-the-browser-tests";

/** Starts the built binary on a free port and an empty data folder, until the test ends. */
export async function startServer({ binary = pinflow, args = [] } = {}) {
  const data = mkdtempSync(join(tmpdir(), "pinflow-"));
  let child = null;
  const server = {
    binary,
    data,
    url: "",
    log: "",
    async start() {
      const listen = server.url ? new URL(server.url).host : "127.0.0.1:0";
      child = spawn(binary, ["serve", "--data", data, "--listen", listen, ...args], {
        env: { ...process.env, PINFLOW_ADMIN_TOKEN: token },
        stdio: ["ignore", "ignore", "pipe"],
      });
      server.url = await new Promise((ready, fail) => {
        child.on("exit", () => fail(new Error(`the server ended:\n${server.log}`)));
        createInterface({ input: child.stderr }).on("line", (line) => {
          server.log += `${line}\n`;
          if (line.includes('"message":"Ready"')) ready(JSON.parse(line).url);
        });
      });
    },
    async kill() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    /** Calls the API as the admin, and gives the answer's JSON. A string body is sent as it is. */
    async api(method, path, body, headers = {}) {
      const answer = await fetch(`${server.url}/api/${path}`, {
        method,
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
      const text = await answer.text();
      if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${text}`);
      return text ? JSON.parse(text) : undefined;
    },
    async deploy(flow) {
      const { id } = await server.api("POST", "flows/import", flow);
      await server.api("POST", `flows/${id}/deploy`);
      return id;
    },
    /** Posts a record to an HTTP in node. */
    async post(path, text) {
      const answer = await fetch(`${server.url}/in/${path}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: text,
      });
      const reply = await answer.text();
      if (!answer.ok) throw new Error(`/in/${path}: ${answer.status} ${reply}`);
    },
  };
  onTestFinished(async () => {
    await server.kill();
    rmSync(data, { recursive: true });
  });
  await server.start();
  return server;
}

/** A partner that answers with its `status` and `reply`, and keeps the bodies that it accepted. */
export async function startTarget(status = 200) {
  const target = { status, reply: "", received: [], url: "" };
  const listener = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    if (target.status < 300) target.received.push(text);
    response.writeHead(target.status).end(target.reply);
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  target.url = `http://127.0.0.1:${listener.address().port}/orders`;
  return target;
}

/** The main job (in, queue, retry, send, log), sending to a target with no breaker, and with these Retry settings. */
export function mainJob(target, retry = { MaxRetries: 1000, DeltaMilliseconds: 500 }) {
  const flow = JSON.parse(readFileSync(join(projectRoot, "flows/examples/orders.json"), "utf8"));
  flow.nodes.find((node) => node.id === "retry").config = retry;
  flow.nodes.find((node) => node.id === "send").config = { Url: target.url, BreakerFailures: 0 };
  return flow;
}
