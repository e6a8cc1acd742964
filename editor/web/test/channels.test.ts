import { join } from "node:path";
import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, canvas, node } from "./support/flow";
import { htmlOf, startMailbox } from "./support/mailbox";
import { dialog, go, row, shows } from "./support/pages";
import { mainJob, startServer, startTarget } from "./support/server";

const field = (within, name) => within.getByLabel(name, { exact: true });
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

async function type(within, name, text) {
  const box = within.getByRole("textbox", { name, exact: true });
  await box.click();
  await box.page().keyboard.press("ControlOrMeta+a");
  await box.page().keyboard.insertText(text);
}

async function createEmail(page, name, mailbox) {
  const drawer = dialog(page, "New channel");
  await field(drawer, "Name").fill(name);
  await type(drawer, "Connection", mailbox.url);
  await type(drawer, "To", "ops@example.com");
  await button(drawer, "Create").click();
  await drawer.waitFor({ state: "detached" });
}

test("a channel is made, tested, changed and deleted, and its secret stays one", async () => {
  const [server, mailbox, target] = await Promise.all([startServer(), startMailbox(), startTarget()]);
  const page = await openEditor(server, "/settings/channels");
  await shows(page, "No channels yet");
  await button(page, "New channel").click();
  await button(page, "Create").click();
  await shows(page, "Is required, and has at most");
  await checkView(page, "channel-new");
  await createEmail(page, "On <b>call</b>", mailbox);
  await button(page, "Send a test message").click();
  await shows(page, "The test message went out.");
  expect(mailbox.mails[0]).toMatch(/^Subject: .*test/im);

  await field(page, "Type").selectOption("Slack");
  await type(page, "WebhookUrl", `${target.url}/TokenOfTheHook`);
  await button(page, "Save").click();
  await shows(page, /must start with https/);
  await type(page, "WebhookUrl", `${target.url.replace("http", "https")}/TokenOfTheHook`);
  await page.getByRole("checkbox", { name: "Default channel" }).check();
  const saved = () => server.api("GET", "notificationchannels/on-b-call-b");
  await server.api("PUT", "notificationchannels/on-b-call-b", { ...(await saved()), name: "Theirs" });
  await button(page, "Save").click();
  await button(page, "Keep mine").click();
  await button(page, "Replace").waitFor();
  await button(page, "Send a test message").click();
  await shows(page, "It did not go out. HttpRequestException");
  expect(await saved()).toMatchObject({ name: "On <b>call</b>", type: "slack", default: true });
  expect((await page.content()) + JSON.stringify(await saved()) + server.log).not.toContain("TokenOfTheHook");
  await checkView(page, "channel-slack");

  await go(page, "Channels");
  await shows(row(page, "On <b>call</b>"), "Default");
  await field(page, "Brand colour").fill("gold");
  await page.keyboard.press("Enter");
  await shows(page, "Type a colour such as");
  await field(page, "Brand colour").fill("#ffd43b");
  await page.keyboard.press("Enter");
  await eventually(() => server.api("GET", "brand")).toMatchObject({ colour: "#ffd43b" });
  await checkView(page, "channels");
  await go(page, "On <b>call</b>");
  await button(page, "Delete…").click();
  await button(page, "Delete").click();
  await shows(page, "No channels yet");
});

test("a flow tells a new channel of its failures, and that it has paused itself", async () => {
  const [mailbox, target] = await Promise.all([startMailbox(), startTarget(503)]);
  target.reply = '{"error":"<img src=x> Größe: the stock service is down","retry":true}';
  const args = [];
  const server = await startServer({ args });
  // Only now is the address known that messages link to.
  args.push("--public-url", server.url);
  await server.kill();
  await server.start();
  await server.api("POST", "flows/import", mainJob(target));
  const saved = () => server.api("GET", "flows/orders");
  const page = await openEditor(server, "/flows/orders");
  await server.api("PUT", "brand", { colour: "#0b7285" });
  await button(page, "Add Send mail").waitFor();
  await expect.poll(() => button(page, "Add Slack").count()).toBe(0);

  await button(page, "Flow menu").click();
  await page.getByRole("menuitem", { name: /settings/i }).click();
  const settings = dialog(page, "Flow settings");
  await type(settings, "Auto-pause after failures", "3");
  await button(settings, "New channel…").click();
  await createEmail(page, "On call", mailbox);
  await field(settings, "Goes quiet").check();
  await shows(settings, /never counts as quiet/);
  await type(settings, "Quiet after minutes", "90");
  await field(settings, "Is refused").uncheck();
  const wanted = {
    notifications: [{ channelId: "on-call", onFailure: true, onQuiet: true }],
    autoPauseAfter: 3,
    quietAfterMinutes: 90,
  };
  await eventually(saved).toEqual(expect.objectContaining(wanted));
  await checkView(page, "flow-notifications");
  await button(settings, "Done").click();

  await server.api("POST", "flows/orders/deploy");
  await server.post("orders", '{"id":1}');
  await shows(page, /This flow paused itself .* after 3 failures in a row/);
  await checkView(page, "flow-paused-itself");
  await eventually(() => mailbox.mails.length).toBe(2);
  target.status = 200;
  await page.locator(".watch-notices").getByRole("button", { name: "Resume" }).click();
  await page.getByText("This flow paused itself").waitFor({ state: "detached" });

  await page.goto(`${server.url}/settings/channels/on-call`);
  await shows(row(page, "Auto-pause alert"), "Sent");
  await shows(page, "2 held back");
  await button(page, "Delete…").click();
  await shows(page, "First take this channel out of");
  await checkView(page, "channel-in-use");
  await row(page, "Auto-pause alert").getByText("Sent").click();
  await go(page, "Open the exchange that it reports");
  await shows(page.getByRole("dialog"), "the stock service is down");

  const mail = await page.context().newPage();
  await mail.setContent(htmlOf(mailbox.mails[0]));
  await shows(mail, "<img src=x> Größe");
  expect(await mail.locator("img").evaluate((logo) => logo.naturalWidth)).toBe(84);
  expect(await mail.locator("td:has(> a)").evaluate((cell) => cell.style.background)).toBe("rgb(11, 114, 133)");
  if (process.env.SCREENSHOTS) await mail.screenshot({ path: join(process.env.SCREENSHOTS, "mail.png") });
});

test("a budget's alert is routed at each level, and a picker keeps the page's edits", async () => {
  const [server, mailbox, target] = await Promise.all([startServer(), startMailbox(), startTarget(503)]);
  const budget = { maxAttemptsPerError: 5, maxAttemptsTotal: 1, delayStrategy: { type: "fixed", delayMs: 10 } };
  const group = { name: "Down", appliesTo: ["Error"], matchers: [{ type: "regex", pattern: ".*" }], budget };
  await server.api("PUT", "retrypolicies/partners", { name: "Partners", groups: [group] });
  const flow = mainJob(target, { Policy: "partners" });
  flow.nodes.find(({ id }) => id === "retry").type = "policy";
  flow.wires.find(({ from }) => from === "retry.MaxRetries").from = "retry.GaveUp";
  flow.nodes.find(({ id }) => id === "log").type = "notifier";
  flow.nodes.find(({ id }) => id === "log").config = {};
  const page = await openEditor(server, "/policies/partners");

  await field(page, "Name").fill("Partner APIs");
  await button(page, "New channel…").click();
  await createEmail(page, "On call", mailbox);
  await button(page, "Open this channel").click();
  await page.getByRole("checkbox", { name: "Default channel" }).check();
  await button(dialog(page, "On call"), "Save").click();
  await dialog(page, "On call").waitFor({ state: "detached" });
  await button(page, "Save").click();
  const saved = () => server.api("GET", "retrypolicies/partners");
  await eventually(saved).toMatchObject({ name: "Partner APIs", alertChannelId: "on-call" });
  await server.deploy(flow);
  await shows(row(page, "orders"), "Set by the policy");

  await go(page, "Down");
  await page.getByText("Alert a channel").click();
  await button(page, "Save group").click();
  await shows(page, "Choose a channel.");
  await checkView(page, "group-alert");
  await page.getByText("Alert nobody").click();
  await button(page, "Save group").click();
  await shows(row(page, "orders"), "Set by the group");

  await page.getByRole("button", { name: "Nobody: change the alert" }).click();
  await page.getByText("Alert a channel").click();
  await field(page, "Channel").selectOption("On call");
  await checkView(page, "flow-alert");
  await button(page, "Save").click();
  await shows(row(page, "orders"), "Set by the flow");
  await server.post("orders", '{"id":1}');
  await shows(row(page, "orders"), /^Sent$/);
  await checkView(page, "usage-alert");

  await go(row(page, "orders"), "orders");
  await canvas(page).waitFor();
  await node(page, "log").click();
  await field(page, "Channel").selectOption("On call");
  await eventually(async () => (await server.api("GET", "flows/orders")).nodes.find(({ id }) => id === "log").config).toEqual({
    Channel: "on-call",
  });
  await checkView(page, "notifier");
});
