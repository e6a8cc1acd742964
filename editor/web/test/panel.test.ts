import { join } from "node:path";
import { expect, test } from "vitest";
import { checkView } from "./support/browser";
import { button, node, openFlow, palette, press } from "./support/flow";
import { mainJob, projectRoot, startTarget } from "./support/server";

const panel = (page) => page.getByRole("complementary", { name: "Selection" });
const field = (page, name) => panel(page).getByRole("textbox", { name: new RegExp(`^${name}\\W*$`) });
const results = (page) => panel(page).getByRole("status", { name: "Result" }).allInnerTexts();
const configOf = (saved, id) => async () => (await saved()).nodes.find((other) => other.id === id)?.config;

/** A source, and behind it one more node. */
const behindSource = (next) => ({
  format: 1,
  id: "forms",
  name: "Forms",
  nodes: [{ id: "in", type: "http-in", config: { Path: "orders" } }, next],
  wires: [{ from: "in.Output", to: `${next.id}.Input` }],
});

async function sendSample(page, payload) {
  await button(page, "Try it").click();
  await page.getByRole("form", { name: "Try it" }).getByRole("textbox", { name: "Payload" }).fill(payload);
  await button(page, "Send sample").click();
  await button(page, "Clear the result").waitFor();
  await button(page, "Close Try it").click();
}

test("a form edits the config, shows problems while typing, and renames its node", async () => {
  const { page, saved, savedWires } = await openFlow(mainJob({ url: "http://127.0.0.1:9000" }, {}), "?node=retry");
  const config = configOf(saved, "retry");
  await field(page, "MaxRetries").fill("-1");
  await node(page, "retry")
    .getByRole("img", { name: /^1 problem: MaxRetries/ })
    .waitFor();
  await page.getByRole("region", { name: "Problems in the draft" }).getByText("retry.MaxRetries").waitFor();
  await expect.poll(() => field(page, "MaxRetries").getAttribute("aria-invalid")).toBe("true");
  await checkView(page, "panel-problem");

  await field(page, "MaxRetries").fill("7");
  await panel(page).getByRole("combobox", { name: "Strategy" }).selectOption("Progressive");
  await button(panel(page), "Advanced").click();
  await panel(page).getByRole("checkbox", { name: "DeadLetter" }).uncheck();
  await expect.poll(config).toEqual({ MaxRetries: 7, Strategy: "Progressive", DeadLetter: false });
  await button(page, "Undo").click();
  await field(page, "MaxRetries").clear();
  await expect.poll(config).toEqual({ Strategy: "Progressive" });

  await field(page, "Node id").fill("queue");
  await panel(page).getByText("another node has this id").waitFor();
  await field(page, "Node id").fill("again");
  await press(page, "Enter");
  await expect.poll(savedWires).toEqual(expect.arrayContaining(["again.Output>send.Input", "queue.Output>again.Input"]));
  await field(page, "Notes").fill("Ask the warehouse first");
  await node(page, "again").getByText("Ask the warehouse first").waitFor();
});

test("an expression completes from a sample and shows its result, digit for digit", async () => {
  const { server, page, saved } = await openFlow(behindSource({ id: "set", type: "set" }), "?node=set");
  await button(panel(page), "Add to Fields").click();
  await field(page, "Fields name 1").fill("copy");
  const value = field(page, "Fields value 1");
  await value.fill("{{ payload.id }}");
  await panel(page).getByText("No sample yet").waitFor();
  await sendSample(page, '{"id": 9007199254740993, "customer": {"first name": "<b>A</b>", "price": 1.10}}');
  await expect.poll(() => results(page)).toEqual(["9007199254740993"]);

  await value.clear();
  await value.pressSequentially("{{ payload.cu");
  await page.getByRole("option", { name: /^customer/ }).click();
  await page.keyboard.type(".");
  await page.getByRole("option", { name: /^price.*1\.10/ }).waitFor();
  await checkView(page, "panel-completion");
  await press(page, "Escape");
  await page.getByRole("option", { name: /^price/ }).waitFor({ state: "detached" });
  await press(page, "Control+Space");
  await page.getByRole("option", { name: /^first name/ }).click();
  await page.keyboard.type(" }}");
  await expect.poll(() => results(page)).toEqual(['"<b>A</b>"']);
  await expect.poll(configOf(saved, "set")).toEqual({ Fields: { copy: "{{ payload.customer['first name'] }}" } });

  await value.fill("{{ payload.missing + 1 }}");
  await expect.poll(async () => (await results(page)).join()).toContain("payload.missing + 1");
  await value.fill("1.10");
  await expect.poll(() => page.evaluate(async () => (await fetch("api/flows/forms")).text())).toContain('"copy": 1.10');

  // With no try, the sample is a record of the running flow.
  await server.api("POST", "flows/forms/deploy");
  await page.reload();
  await value.fill("{{ payload.id * 2 }}");
  await expect.poll(() => server.post("orders", '{"id": 21}').then(() => results(page))).toEqual(["42"]);
});

test("a case's wires follow its name, and go with it", async () => {
  const flow = behindSource({ id: "route", type: "switch", config: { Cases: [{ Name: "Large", When: "payload.total > 9" }] } });
  flow.nodes.push({ id: "log", type: "log" });
  flow.wires.push({ from: "route.Large", to: "log.Input" });
  const { page, savedWires } = await openFlow(flow, "?node=route");
  await field(page, "Name").fill("Huge");
  await expect.poll(savedWires).toContain("route.Huge>log.Input");
  await button(panel(page), "Add to Cases").click();
  await field(page, "Name").last().fill("else");
  await panel(page).getByText("another pin has this name").waitFor();
  await field(page, "Name").last().fill("Small");
  await node(page, "route").locator('[data-pin="Small"]').waitFor();
  await checkView(page, "panel-cases");
  await button(panel(page), "Remove item 1").click();
  await expect.poll(savedWires).toEqual(["in.Output>route.Input"]);
});

test("a typed token becomes a mask, and a stored secret can take its place", async () => {
  const { server, page, saved } = await openFlow(mainJob({ url: "http://127.0.0.1:9000" }), "?node=send");
  const auth = async () => (await configOf(saved, "send")()).Auth;
  await panel(page).getByRole("combobox", { name: "Type" }).selectOption("Bearer");
  await field(page, "Token").fill("hunter2-hunter2");
  await press(page, "Enter");
  await button(panel(page), "Replace").waitFor();
  expect(await auth()).toEqual({ Type: "Bearer", Token: expect.stringMatching(/^\{\{ secrets\.typed_/) });
  expect(await page.content()).not.toContain("hunter2");
  await checkView(page, "panel-secret");

  const first = await auth();
  await button(panel(page), "Replace").click();
  await page.keyboard.type("another-token\n");
  await expect.poll(auth).not.toEqual(first);
  await button(panel(page), "Replace").waitFor();
  expect((await auth()).Token).toMatch(/^\{\{ secrets\.typed_\w+ \}\}$/);

  await server.api("PUT", "secrets/WAREHOUSE", { value: "a stored token" });
  await button(panel(page).getByRole("group", { name: "Auth" }), "Use a stored secret").click();
  await page.getByRole("menuitem", { name: "WAREHOUSE" }).click();
  await expect.poll(auth).toEqual({ Type: "Bearer", Token: "{{ secrets.WAREHOUSE }}" });
});

test("a node type added in Go alone is in the palette, with a working form and help", async () => {
  const target = await startTarget();
  const { server, page, saved } = await openFlow(behindSource({ id: "queue", type: "queue" }), "?node=queue", {
    binary: join(projectRoot, "bin/embed"),
  });
  await button(page, "Unfold the palette").click();
  const search = page.getByRole("combobox", { name: "Search nodes" });
  await search.fill("check");
  await palette(page, "Checksum").click();
  await panel(page).getByRole("region", { name: "Help" }).getByText("Adds the SHA-256 sum").waitFor();
  await panel(page).getByText("How many hexadecimal digits to keep.").waitFor();
  await field(page, "Of").fill("{{ payload.text }}");
  await field(page, "Digits").fill("7");
  await node(page, "checksum")
    .getByRole("img", { name: /^1 problem: Digits/ })
    .waitFor();
  await field(page, "Digits").fill("8");
  await expect.poll(configOf(saved, "checksum")).toEqual({ Of: "{{ payload.text }}", Digits: 8 });
  await checkView(page, "panel-own-type");

  await search.clear();
  await palette(page, "HTTP client").click();
  await field(page, "Url").fill(target.url);
  await button(page, "Deploy").click();
  await button(page.getByRole("dialog"), "Deploy").click();
  await button(page, "Revision 1").waitFor();
  await server.post("orders", '{"text":"abc"}');
  await expect.poll(() => target.received).toEqual(['{"text":"abc","checksum":"ba7816bf"}']);
});
