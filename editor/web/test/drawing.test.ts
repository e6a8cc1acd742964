import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkView } from "./support/browser";
import { canvas, node, openFlow, palette, press } from "./support/flow";
import { projectRoot, startTarget } from "./support/server";

const orders = JSON.parse(readFileSync(join(projectRoot, "flows/examples/orders.json"), "utf8"));
const mainWires = [
  "http-in.Output>queue.Input",
  "queue.Output>retry.Input",
  "retry.MaxRetries>log.Input",
  "retry.Output>http-client.Input",
];

const pin = (page, id, name) => node(page, id).locator(`[data-pin="${name}"]`);
const wire = (page, id) => page.locator(`[data-wire="${id}"] .wire-middle`);

const emptyFlow = (id) => ({ format: 1, id, name: "Drawn", nodes: [] });

/** Hovering waits until an element has stopped moving. */
async function middleOf(element) {
  await element.hover();
  const { x, y, width, height } = await element.boundingBox();
  return [x + width / 2, y + height / 2];
}

async function drag(page, from, to) {
  const [x, y] = Array.isArray(to) ? to : await middleOf(to);
  const [startX, startY] = await middleOf(from);
  await page.mouse.down();
  // A node starts to follow only after the first few pixels.
  await page.mouse.move(startX + 5, startY);
  await page.mouse.move(x, y, { steps: 5 });
  await page.mouse.up();
}

async function choose(page, label, text) {
  await page.getByRole("dialog", { name: label }).waitFor();
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

async function expectDelivery(server, target) {
  await expect.poll(async () => (await server.api("GET", "flows/drawn/status")).state).toBe("Running");
  await server.post("orders", '{"id":9007199254740993}');
  await expect.poll(() => target.received).toEqual(['{"id":9007199254740993}']);
}

test("the main job is drawn with the mouse, and delivers", async () => {
  const target = await startTarget();
  const { server, page, savedWires } = await openFlow(emptyFlow("drawn"));
  await page.getByText("Start with a source").waitFor();
  await checkView(page, "canvas-empty");
  const { x, y } = await canvas(page).boundingBox();

  await drag(page, palette(page, "HTTP in"), [x + 140, y + 120]);
  await page.getByRole("textbox", { name: "Path" }).fill("orders");
  await drag(page, pin(page, "http-in", "Output"), [x + 330, y + 120]);
  await checkView(page, "canvas-picker");
  await page
    .getByRole("dialog")
    .getByRole("option", { name: /^Queue/ })
    .click();
  await page.mouse.dblclick(x + 160, y + 320);
  await choose(page, "Add a node", "retry");
  await drag(page, pin(page, "queue", "Output"), pin(page, "retry", "Input"));
  await palette(page, "HTTP client").click();
  await page.getByRole("textbox", { name: "Url" }).fill(target.url);
  await drag(page, palette(page, "Log"), [x + 450, y + 480]);
  await drag(page, pin(page, "retry", "MaxRetries"), node(page, "log"));
  await expect.poll(savedWires).toEqual(mainWires);
  await checkView(page, "canvas-drawn");

  await page.getByRole("button", { name: "Deploy" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Deploy" }).click();
  await expectDelivery(server, target);
});

test("the main job is drawn with the keyboard alone, and delivers", async () => {
  const target = await startTarget();
  const { server, page, saved, savedWires } = await openFlow(emptyFlow("drawn"));
  const add = async (name) => {
    await press(page, "a");
    await choose(page, "Add a node", name);
  };
  const fillFirstField = async (name, text) => {
    await page.getByRole("textbox", { name }).waitFor();
    await press(page, "Enter");
    await page.keyboard.type(text);
    await press(page, "Escape");
  };
  await add("http in");
  await fillFirstField("Path", "orders");
  await add("queue");
  await add("retry");
  await press(page, "a");
  await choose(page, "From which pin", "output");
  await choose(page, "Add a node", "client");
  await fillFirstField("Url", target.url);

  // Log goes behind the wrong node first, and is then wired anew.
  await add("log");
  await press(page, "s");
  await choose(page, "Select a wire", "client");
  await press(page, "Delete", "g");
  await choose(page, "Go to a node", "queue");
  await press(page, "ArrowRight", "w");
  await choose(page, "From which pin", "max");
  await choose(page, "Wire retry.MaxRetries to", "log");
  await expect.poll(savedWires).toEqual(mainWires);

  await press(page, "Control+k");
  await checkView(page, "canvas-commands");
  await choose(page, "Type a command", "tidy");
  await expect.poll(async () => (await saved()).layout.retry).toEqual([560, 0]);
  await press(page, "Shift+ArrowUp", "Shift+ArrowUp");
  await expect.poll(async () => (await saved()).layout.retry).toEqual([560, -20]);

  await press(page, "Control+Shift+Enter");
  await page.getByRole("dialog").getByRole("button", { name: "Deploy", disabled: false }).press("Enter");
  await expectDelivery(server, target);
});

test("wrong wires are refused, and a splice and a move are one step of undo each", async () => {
  const { page, saved, savedWires } = await openFlow({ ...orders, layout: undefined });
  await node(page, "log").waitFor();
  await press(page, "m");
  await expect.poll(() => page.getByRole("img", { name: "Minimap" }).locator("rect").count()).toBe(5);
  await checkView(page, "canvas-orders");
  await press(page, "m");
  const before = await savedWires();

  for (const [from, to, reason] of [
    [pin(page, "in", "Output"), pin(page, "queue", "Input"), "already wired"],
    [pin(page, "in", "Output"), pin(page, "retry", "Output"), "Both pins are outputs"],
    [pin(page, "send", "Output"), pin(page, "retry", "Input"), "cycle with no Queue"],
    [pin(page, "log", "Output"), node(page, "in"), "HTTP in has no input"],
  ]) {
    await drag(page, from, to);
    await page.locator(".toast", { hasText: reason }).waitFor();
  }

  await drag(page, page.getByRole("button", { name: "Add Filter" }), wire(page, "in.Output>queue.Input"));
  const filtered = ["filter.Output>queue.Input", "in.Output>filter.Input", ...before.slice(1)];
  await expect.poll(savedWires).toEqual(filtered);
  await press(page, "Control+z");
  await expect.poll(savedWires).toEqual(before);
  await press(page, "Control+Shift+z");
  await expect.poll(savedWires).toEqual(filtered);
  await press(page, "Control+z");
  await expect.poll(savedWires).toEqual(before);

  // A node that is already on the canvas is spliced in too, once it has no wires.
  await press(page, "f");
  await wire(page, "retry.MaxRetries>log.Input").click();
  await expect.poll(() => new URL(page.url()).searchParams.get("wire")).toBe("retry.MaxRetries>log.Input");
  await press(page, "Delete");
  await drag(page, node(page, "log"), wire(page, "queue.Output>retry.Input"));
  await expect.poll(savedWires).toContain("log.Output>retry.Input");
  await press(page, "Control+z", "Control+z");
  await expect.poll(savedWires).toEqual(before);

  const still = await saved();
  await press(page, "f");
  await node(page, "in").click();
  await node(page, "queue").click({ modifiers: ["Shift"] });
  const [x, y] = await middleOf(node(page, "in"));
  await drag(page, node(page, "in"), [x, y + 120]);
  await expect.poll(async () => (await saved()).layout.queue[1]).toBeGreaterThan(still.layout.queue[1]);
  const moved = await saved();
  expect(moved).toEqual({ ...still, layout: { ...still.layout, in: moved.layout.in, queue: moved.layout.queue } });
  await press(page, "Control+z");
  await expect.poll(saved).toEqual(still);
});

test("a broken flow is drawn whole, and its nodes are copied to another tab with their digits", async () => {
  const text = `{"format": 1, "id": "broken", "name": "Broken", "nodes": [
    {"id": "route", "type": "switch", "notes": "Large orders are checked by hand before they ship.",
     "config": {"Cases": [{"Name": "Over \\"100\\"", "When": "payload.total > 100"}]}},
    {"id": "set", "type": "set", "config": {"Fields": {"big": 9007199254740993, "price": 1.10}}},
    {"id": "odd", "type": "teleport"}, {"id": "queue", "type": "queue"}],
    "wires": [{"from": "route.Over \\"100\\"", "to": "set.Input"}, {"from": "route.Gone", "to": "odd.Input"},
      {"from": "odd.Output", "to": "nobody.Input"}, {"from": "set.Output", "to": "queue.Input"}, {"from": "queue.Output", "to": "route.Input"}]}`;
  const { server, page, savedWires } = await openFlow(text, "?node=set");
  await page.locator('.selected > [data-node="set"]').waitFor();
  await node(page, "route").getByText("checked by hand").waitFor();
  await node(page, "odd")
    .getByRole("img", { name: /unknown node type/ })
    .waitFor();
  await checkView(page, "canvas-broken");

  await node(page, "route").click({ modifiers: ["Shift"] });
  await press(page, "Control+c", "Escape", "f");
  await wire(page, "odd.Output>nobody.Input").click();
  await press(page, "Delete");
  await node(page, "nobody").waitFor({ state: "detached" });
  await expect.poll(savedWires).toHaveLength(4);

  await server.api("POST", "flows/import", emptyFlow("other"));
  const tab = await page.context().newPage();
  await tab.goto(`${server.url}/flows/other`);
  await canvas(tab).click({ position: { x: 20, y: 20 } });
  await press(tab, "Control+v", "Control+d");
  const wiresOfOther = async () => (await server.api("GET", "flows/other")).wires;
  await expect.poll(wiresOfOther).toEqual([
    { from: 'route.Over "100"', to: "set.Input" },
    { from: 'route-2.Over "100"', to: "set-2.Input" },
  ]);
  const file = await tab.evaluate(async () => (await fetch("/api/flows/other")).text());
  expect(file.match(/9007199254740993|1\.10/g)).toHaveLength(4);

  await tab.evaluate(() => navigator.clipboard.writeText("Dear team"));
  await press(tab, "Control+v");
  await tab.locator(".toast", { hasText: "Nothing was pasted" }).waitFor();
});
