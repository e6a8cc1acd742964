import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { rateMeter } from "../src/flow/watch/rates";
import { checkView, openEditor } from "./support/browser";
import { node } from "./support/flow";
import { mainJob, startServer, startTarget } from "./support/server";

const order = '{"id":9007199254740993,"price":1.10,"note":"<img src=x onerror=alert(1)>"}';

const shows = (place, text) => place.getByText(text, { exact: true }).waitFor();

async function expectOrderIn(place) {
  const text = await place.getByRole("region", { name: "Payload" }).textContent();
  expect(text.replace(/\n */g, "").replaceAll('": ', '":')).toBe(order);
  await expect.poll(() => place.locator("img").count()).toBe(0);
}

test("records wait while the target is down, and can be read, delivered, held back and purged", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  target.reply = "<b>closed for stocktaking</b>";
  const page = await openEditor(server, `/flows/${await server.deploy(mainJob(target))}`);
  const retry = node(page, "retry");
  await shows(retry, "Retry queue - Empty");
  await server.post("orders", order);
  await shows(retry, "Retry queue - 1");
  await server.post("orders", '{"id":2}');
  await shows(retry, "Retry queue - 2");
  await shows(node(page, "send"), "Calls are failing");
  await page.locator(".wire-traffic").first().waitFor({ state: "attached" });
  await checkView(page, "watching");

  await retry.getByRole("button", { name: "Retry queue - 2" }).click();
  const drawer = page.getByRole("dialog", { name: /^Waiting in/ });
  await drawer.getByRole("row", { name: /9007199254740993/ }).click();
  await page.reload();
  await expectOrderIn(drawer);
  await expect
    .poll(() => drawer.getByRole("region", { name: "Last error" }).textContent())
    .toContain(`ServiceUnavailable: ${target.reply}`);
  await checkView(page, "waiting");
  target.status = 200;
  await shows(drawer, "No records wait here");
  await page.keyboard.press("Escape");
  await shows(retry, "Retry queue - Empty");
  expect(target.received).toContain(order);

  const queue = node(page, "queue");
  await queue.getByRole("button", { name: "Queue - Empty" }).click();
  await drawer.getByRole("button", { name: "Pause" }).click();
  await shows(drawer, "Paused");
  await Promise.all(Array.from({ length: 150 }, (_, n) => server.post("orders", `{"id":${n}}`)));
  await server.post("orders", '"the last"');
  const list = drawer.getByRole("region", { name: "Waiting records" });
  await expect
    .poll(async () => {
      await list.evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
      return list.textContent();
    })
    .toContain("the last");
  expect(await list.getByRole("row").count()).toBeLessThan(60);
  await drawer.getByRole("button", { name: "Purge" }).click();
  await page.getByRole("dialog", { name: "Purge 151 records?" }).getByRole("button", { name: "Purge" }).click();
  await shows(drawer, "No records wait here");
  await drawer.getByRole("button", { name: "Resume" }).click();
  await drawer.getByRole("button", { name: "Pause" }).waitFor();
  expect((await server.api("GET", "flows/orders/status")).nodes.queue).toMatchObject({ purged: 151, waiting: 0, paused: false });
  expect(target.received).toHaveLength(2);
});

test("the copied curl line and Inject send records, which show on their wire and as dead letters", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  const flow = mainJob(target, { MaxRetries: 0 });
  flow.nodes[0].config.Path = "o'rders/{shop}";
  flow.nodes.push({ id: "button", type: "inject", config: { Payload: "ORDER" } });
  flow.wires.push({ from: "button.Output", to: "queue.Input" });
  const page = await openEditor(server, `/flows/${await server.deploy(JSON.stringify(flow).replace('"ORDER"', order))}`);

  await shows(node(page, "in"), "Idle");
  await node(page, "in").click();
  await page.getByRole("button", { name: "Copy the curl command" }).click();
  await shows(page, "Copied.");
  const curl = await page.evaluate(() => navigator.clipboard.readText());
  await promisify(execFile)("sh", ["-c", `${curl} --fail --noproxy '*'`]);
  await shows(node(page, "in"), "1 succeeded");
  await checkView(page, "address");

  const sampling = page.waitForResponse(/samples\?from=retry.MaxRetries/);
  await page.locator('[data-wire="retry.MaxRetries>log.Input"]').dispatchEvent("click");
  await sampling;
  await node(page, "button").getByRole("button", { name: "Inject" }).click();
  const records = page.getByRole("region", { name: "Last records" });
  await records.getByRole("button", { name: /9007199254740993/ }).click();
  await expectOrderIn(records);
  await expect.poll(() => records.getByRole("region", { name: "Error" }).textContent()).toContain('"status": 503');
  await checkView(page, "samples");

  await node(page, "retry").click({ position: { x: 60, y: 12 } });
  await shows(page.getByRole("region", { name: "Activity" }), "Gave up");
  await checkView(page, "activity");
  await node(page, "retry").getByRole("link", { name: "2 gave up" }).click();
  await page.waitForURL("**/deadletters?flow=orders&node=retry");
});

test("the page notices a killed server and a silent connection, and recovers from both", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  const page = await openEditor(server, `/flows/${await server.deploy(mainJob(target))}`);
  const retry = node(page, "retry");
  const notice = page.getByText("The connection to the server is lost");
  const colour = () => retry.getByRole("button", { name: /^Retry queue/ }).evaluate((line) => getComputedStyle(line).color);
  await server.post("orders", order);
  await shows(retry, "Retry queue - 1");
  const live = await colour();

  await server.kill();
  await notice.waitFor();
  expect(await colour()).not.toBe(live);
  await checkView(page, "connection-lost");
  await server.start();
  await server.post("orders", order);
  await shows(retry, "Retry queue - 2");
  expect([await notice.count(), await colour()]).toEqual([0, live]);

  let passing = true;
  let heartbeats = 0;
  let sockets = 0;
  await page.routeWebSocket(/api\/live/, (socket) => {
    sockets++;
    socket.connectToServer().onMessage((message) => {
      if (message.includes('"nodes":{}')) heartbeats++;
      if (passing) socket.send(message);
    });
  });
  target.status = 200;
  await page.reload();
  await expect.poll(() => heartbeats).toBeGreaterThan(3);
  expect(sockets).toBe(1);
  passing = false;
  await notice.waitFor();
  passing = true;
  await notice.waitFor({ state: "detached" });
});

test("an open breaker, a node that is not deployed and a failed flow each say so", async () => {
  vi.stubEnv("PINFLOW_SECRETS_KEY", "key-of-the-partner");
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  vi.unstubAllEnvs();
  const flow = mainJob(target);
  flow.nodes.find(({ id }) => id === "send").config = {
    Url: target.url,
    BreakerFailures: 1,
    Auth: { Type: "Bearer", Token: "{{ secrets.KEY }}" },
  };
  await server.deploy(flow);
  await server.api("PUT", "flows/orders", { ...flow, nodes: [...flow.nodes, { id: "new", type: "queue" }] }, { "If-Match": "*" });
  const page = await openEditor(server, "/flows/orders");
  await shows(node(page, "new"), "Not deployed");
  await server.post("orders", order);
  await node(page, "send").getByText("Circuit open").waitFor();
  await server.api("POST", "flows/orders/nodes/queue/pause");
  await shows(node(page, "queue"), "Paused");
  await checkView(page, "breaker");

  await server.kill();
  await server.start();
  await page.getByText(/The flow has failed: .*the secret KEY is missing/).waitFor();
  await shows(node(page, "retry"), "Retry queue - 1");
  await checkView(page, "failed");
});

test("a rate shows at once, holds still for a second, and ends when the traffic has", () => {
  const measure = rateMeter();
  const rateAt = (now, entered) => measure({ nodes: { in: { entered } } }, now).get("in");
  expect([rateAt(0, 1000), rateAt(100, 1010), rateAt(900, 1090), rateAt(1000, 1100)]).toEqual([undefined, 10, 10, 100]);
  expect([2000, 5000, 6000].map((now) => rateAt(now, 1100))).toEqual([50, 20, undefined]);
});
