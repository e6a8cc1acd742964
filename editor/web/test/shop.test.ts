import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, canvas, node, openFlow, palette, press } from "./support/flow";
import { dialog, shows } from "./support/pages";
import { startServer, startTarget } from "./support/server";

const eventually = (read) => expect.poll(read, { timeout: 20_000 });
const box = (within, name) => within.getByRole("textbox", { name, exact: true });
const pick = (within, name, option) => within.getByRole("combobox", { name, exact: true }).selectOption(option);

async function type(page, name, text) {
  await box(page, name).click();
  await page.keyboard.insertText(text);
}

/** The new node goes behind the one that is selected. */
async function add(page, title, id) {
  await palette(page, title).click();
  await node(page, id).waitFor();
}

function postOrder(server, order, secret) {
  const signature = createHmac("sha256", secret).update(order).digest("base64");
  const headers = { "Content-Type": "application/json", "X-Shopify-Hmac-Sha256": signature };
  return fetch(`${server.url}/in/shop`, { method: "POST", headers, body: order });
}

test("a new user builds Shop to ERP from an empty canvas, and it delivers", async () => {
  const [server, crm, erp] = await Promise.all([startServer(), startTarget(404), startTarget()]);
  const page = await openEditor(server);
  await button(page, "New flow").first().click();
  await box(dialog(page, "New flow"), "Name").fill("Shop");
  await button(page, "Create").click();
  await canvas(page).waitFor();

  await add(page, "HTTP in", "http-in");
  await type(page, "Path", "shop");
  await pick(page, "Type", "Signature");
  await pick(page, "Scheme", "Hmac");
  await type(page, "Header", "X-Signature");
  await pick(page, "Scheme", "Shopify");
  await box(page, "Header").waitFor({ state: "detached" });
  await type(page, "Secret", "shop secret");

  await add(page, "Queue", "queue");
  await add(page, "Retry", "retry");
  await type(page, "MaxRetries", "0");
  await add(page, "HTTP client", "http-client");
  await type(page, "Url", `${crm.url}/{{ payload.email }}`);
  await pick(page, "Method", "GET");
  await type(page, "Into", "payload.customer");
  await button(page, "Add to AcceptStatus").click();
  await page.keyboard.type("404");

  await add(page, "HTTP client", "http-client-2");
  await type(page, "Url", erp.url);
  await type(page, "RatePerSecond", "2");

  await press(page, "Escape", "g");
  await dialog(page, "Go to a node").waitFor();
  await page.keyboard.type("retry");
  await press(page, "Enter");
  await press(page, "/");
  await page.keyboard.type("slack");
  await add(page, "Notifier", "notifier");
  await button(page, "New channel…").click();
  const channel = dialog(page, "New channel");
  await box(channel, "Name").fill("Orders");
  await pick(channel, "Type", "Slack");
  await type(page, "WebhookUrl", `${crm.url.replace("http", "https")}/hook`);
  await button(channel, "Create").click();
  await channel.waitFor({ state: "detached" });
  await checkView(page, "shop-notifier");
  await eventually(async () => (await server.api("GET", "flows/shop")).wires.map(({ from, to }) => `${from}>${to}`)).toContain(
    "retry.MaxRetries>notifier.Input",
  );

  await button(page, "Deploy").click();
  await button(page.getByRole("dialog"), "Deploy").click();
  await eventually(async () => (await server.api("GET", "flows/shop/status")).state).toBe("Running");
  expect((await postOrder(server, '{"email":"a@example.com"}', "a guess")).status).toBe(401);
  expect((await postOrder(server, '{"email":"a@example.com"}', "shop secret")).status).toBe(202);
  await eventually(() => erp.received).toEqual(['{"email":"a@example.com","customer":null}']);
  erp.status = 422;
  await postOrder(server, '{"email":"b@example.com"}', "shop secret");
  await eventually(async () => (await server.api("GET", "notifications")).items.length).toBe(1);
  await shows(node(page, "http-client-2"), "2 a second");
  await button(page, "Fit the flow").click();
  await node(page, "http-in").click();
  await shows(page, "-H 'X-Shopify-Hmac-Sha256: SIGNATURE'");
  await checkView(page, "shop-running");
}, 240_000);

test("an HTTP client offers Done once it reads pages", async () => {
  const nodes = [{ id: "fetch", type: "http-client", config: { Url: "http://127.0.0.1:9/tickets" } }];
  const { page } = await openFlow({ format: 1, id: "pages", name: "Pages", nodes });
  const done = node(page, "fetch").locator('[data-pin="Done"]');
  await node(page, "fetch").click();
  await expect.poll(() => done.count()).toBe(0);
  await button(page, "Advanced").click();
  await type(page, "NextUrl", "meta.responseHeaders.link.next");
  await done.waitFor();
  await checkView(page, "client-pages");
});
