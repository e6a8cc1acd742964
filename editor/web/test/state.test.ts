import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, node } from "./support/flow";
import { shows } from "./support/pages";
import { startServer } from "./support/server";

const flow = {
  format: 1,
  id: "keeper",
  name: "Keeper",
  nodes: [
    { id: "in", type: "http-in", config: { Path: "orders" } },
    { id: "off", type: "http-in", config: { Path: "off" } },
    { id: "count", type: "set-state", config: { Values: { seen: "{{ (state.seen ?? 0) + 1 }}", last: "{{ payload.id }}" } } },
    { id: "line", type: "queue", config: { OrderKey: "payload.customer" } },
    { id: "later", type: "delay", config: { Seconds: 3600, Key: "payload.id" } },
    { id: "failed", type: "on-dead-letter" },
    { id: "note", type: "log", config: { Message: "Seen {{ state.seen }}" } },
  ],
  wires: [
    { from: "in.Output", to: "count.Input" },
    { from: "count.Output", to: "line.Input" },
    { from: "count.Output", to: "later.Input" },
    { from: "off.Output", to: "later.Cancel" },
    { from: "later.Output", to: "note.Input" },
    { from: "failed.Output", to: "note.Input" },
  ],
};

test("a flow's state is followed, edited and completed", async () => {
  const server = await startServer();
  const id = await server.deploy(flow);
  const page = await openEditor(server, `/flows/${id}?node=count`);
  await button(page, "Show the state").click();
  const drawer = page.getByRole("dialog", { name: "State" });
  await shows(drawer, "Nothing is kept yet");
  await server.post("orders", '{"id":9007199254740993,"customer":1}');
  await expect.poll(() => drawer.getByLabel("Value 2").inputValue()).toBe("9007199254740993");
  await drawer.getByLabel("Value 1").fill("40");
  await server.post("orders", '{"id":2,"customer":1}');
  await button(drawer, "Save").click();
  await shows(drawer, "The state changed while you were editing");
  await checkView(page, "state");
  await button(drawer, "Overwrite with mine").click();
  await shows(page, "Saved the state");
  await server.post("orders", '{"id":3,"customer":1}');
  expect((await server.api("GET", `flows/${id}/state`)).values).toEqual({ seen: 41, last: 3 });
  const tried = await server.api("POST", `flows/${id}/try`, { node: "in", payload: '{"id":4}' });
  expect(JSON.stringify(tried.steps)).toContain("Seen 42");
  expect((await server.api("GET", `flows/${id}/state`)).values.seen).toBe(41);

  await page.goto(`${server.url}/flows/${id}?node=note`);
  await page.locator(".cm-content").first().click();
  await page.keyboard.press("End");
  await page.keyboard.type(" {{ state.");
  await shows(page.locator(".cm-tooltip-autocomplete"), "seen");
});

test("holders say what their records wait for", async () => {
  const server = await startServer();
  const id = await server.deploy(flow);
  for (const order of [1, 2, 3]) await server.post("orders", `{"id":${order},"customer":1}`);
  const page = await openEditor(server, `/flows/${id}?node=later`);
  await shows(node(page, "later"), "Delayed - 3");
  await shows(node(page, "later"), "due");
  await checkView(page, "delay");
  await button(node(page, "line"), "Queue - 3").click();
  await shows(page.getByRole("dialog", { name: /^Waiting in/ }), "Waits for its key");
  await checkView(page, "waits-for-key");
});
