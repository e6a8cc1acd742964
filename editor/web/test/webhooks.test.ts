import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button } from "./support/flow";
import { dialog, go, row, shows } from "./support/pages";
import { startServer, startTarget } from "./support/server";

const events = {
  format: 1,
  id: "events",
  name: "Events",
  nodes: [
    { id: "in", type: "http-in", config: { Path: "events" } },
    { id: "hook", type: "webhook", config: { EventType: "order.shipped", Workers: 1 } },
  ],
  wires: [{ from: "in.Output", to: "hook.Input" }],
};

async function choose(page, action) {
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: action }).click();
}

async function takeSecret(page) {
  const shown = dialog(page, "The secret of acme");
  const secret = await shown.locator("code").innerText();
  await button(shown, "I have copied it").click();
  return secret;
}

test("an endpoint is made, stops, is tested and re-enabled, replays, rotates and is deleted", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  target.reply = "<b>down</b> for maintenance";
  await server.deploy(events);
  await server.api("PUT", "notificationchannels/pager", { name: "Pager", type: "http-client", config: { Url: target.url } });
  const page = await openEditor(server, "/webhooks");
  await shows(page, "No endpoints yet");
  await button(page, "New endpoint").click();
  await page.getByLabel("Name").fill("acme");
  await page.getByLabel("Address").fill("example.com");
  await page.getByLabel("Retry after").fill("0.1 s");
  await page.getByLabel("Stop after failures in a row").fill("2");
  await button(page, "Create").click();
  await shows(page, "Must be an address such as");
  await page.getByLabel("Address").fill(`${target.url}?token=hunter2`);
  await page.keyboard.press("Enter");
  await shows(page, "It is shown only this once");
  await checkView(page, "webhooks-secret");
  const secret = await takeSecret(page);
  expect(secret).toMatch(/^whsec_/);
  await shows(page, "No deliveries yet");

  await server.post("events", '{"id":1}');
  await shows(page, "Sending stopped");
  await server.post("events", '{"id":2}');
  await shows(page, "1 waiting delivery");
  await button(page, "Send a test").click();
  await shows(page, "The test failed. HttpRequestException: 503: ServiceUnavailable: <b>down</b>");
  await row(page, "Dead letter").waitFor();
  await checkView(page, "webhooks-degraded");
  expect(await page.content()).not.toMatch(/hunter2|whsec_/);
  await go(page, "Webhooks");
  await row(page, "Degraded").waitFor();
  await checkView(page, "webhooks-list");
  await go(page, "acme");

  target.status = 200;
  await button(page, "Re-enable").click();
  await row(page, "Success").waitFor();
  await row(page, "Dead letter").getByText("Dead letter").click();
  await dialog(page, "Exchange").locator(".chain li").nth(1).waitFor();
  await button(dialog(page, "Exchange"), "Retry…").click();
  await page.getByRole("dialog").last().locator("[type=submit]").click();
  await shows(page, "The retry succeeded");
  expect(target.received.map((text) => JSON.parse(text).data.id)).toEqual([2, 1]);
  await button(dialog(page, "Exchange"), "Close").click();

  await button(page, "Edit").click();
  await page.getByLabel("Event types").fill("order.shipped, order.paid");
  await page.getByLabel("Alert channel", { exact: true }).selectOption("pager");
  await checkView(page, "webhooks-edit");
  await button(page, "Save").click();
  await page.locator(".endpoint-summary", { hasText: "pager" }).waitFor();
  await shows(page, "order.paid, order.shipped");
  await choose(page, "Rotate the secret…");
  await button(page, "Rotate").click();
  expect(await takeSecret(page)).not.toBe(secret);
  await shows(page, "Signs too until");

  await server.api("POST", "flows/events/pause");
  await server.post("events", '{"id":3}');
  await choose(page, "Delete…");
  await shows(page, "1 delivery waits for it");
  await checkView(page, "webhooks-delete");
  await button(page, "Delete").click();
  await shows(page, "No endpoints yet");
});
