import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, node } from "./support/flow";
import { dialog, row, shows } from "./support/pages";
import { startServer, startTarget } from "./support/server";

const eventually = (read) => expect.poll(read, { timeout: 20_000 });

const nightly = (target) => ({
  format: 1,
  id: "nightly",
  name: "Nightly",
  nodes: [
    { id: "when", type: "schedule" },
    { id: "send", type: "http-client", config: { Url: target.url, BreakerFailures: 0 } },
  ],
  wires: [{ from: "when.Output", to: "send.Input" }],
});

test("a schedule is set in its form, and run from its node", async () => {
  const [server, target] = [await startServer(), await startTarget()];
  await server.deploy(nightly(target));
  const page = await openEditor(server, "/flows/nightly?node=when");
  const next = page.getByRole("list", { name: "Next runs" }).getByRole("listitem");
  const saved = async () => (await server.api("GET", "flows/nightly")).nodes[0].config;
  const set = (name, value) => page.getByLabel(name, { exact: true }).first().selectOption(value);
  await eventually(() => next.allTextContents()).toEqual(Array(5).fill(expect.stringContaining("00:00 UTC")));

  await set("Recurrence", "Weekly");
  await set("Days", "on Tuesday");
  await set("Hours", "04");
  await set("Minutes", "30");
  await page.getByLabel("TimeZone").fill("Europe/Berlin");
  await eventually(() => next.allTextContents()).toEqual(Array(5).fill(expect.stringMatching(/^Tue.*04:30 GMT\+/)));
  await eventually(saved).toEqual({
    Schedules: [{ Recurrence: "Weekly", Days: 2, Hours: 4, Minutes: 30 }],
    TimeZone: "Europe/Berlin",
  });
  await button(node(page, "when"), "Run now").click();
  await eventually(() => target.received.length).toBe(1);
  await checkView(page, "schedule-form");

  await button(page, "Advanced").click();
  await page.getByLabel("Cron", { exact: true }).fill("15 6 * * *");
  await eventually(saved).toEqual({ Cron: "15 6 * * *", TimeZone: "Europe/Berlin" });
  await eventually(() => next.first().textContent()).toContain("06:15");
});

test("the page shows how runs went", async () => {
  const [server, target] = [await startServer(), await startTarget()];
  const page = await openEditor(server, "/schedules");
  await shows(page, "No schedules yet");
  await server.deploy(nightly(target));
  await button(row(page, "Daily at 00:00"), "Run now").click();
  await shows(page, "1 of 1");
  [target.status, target.reply] = [500, "<b>down</b>"];
  await button(page, "Run now").click();
  await shows(page, "Failing");
  await checkView(page, "schedules");

  await page.getByText("Daily at 00:00").click();
  await shows(page, /The last run failed: .*<b>down<\/b>/);
  expect(page.url()).toBe(`${server.url}/schedules/nightly/when`);
  await eventually(() => page.getByRole("table", { name: "Runs" }).locator(".badge").allTextContents()).toEqual([
    "Failure",
    "Data",
  ]);
  await checkView(page, "schedule-runs");
});

test("a flow starts from a template", async () => {
  const server = await startServer();
  const [first, second] = (await server.api("GET", "templates")).items;
  const page = await openEditor(server);
  const card = page.getByRole("region", { name: "Templates" }).getByRole("button").first();
  await card.waitFor();
  await checkView(page, "templates");
  await card.click();
  const name = dialog(page).getByLabel("Name", { exact: true });
  await expect.poll(() => name.inputValue()).toBe(first.name);
  await dialog(page).getByText(second.name, { exact: true }).click();
  await expect.poll(() => name.inputValue()).toBe(second.name);
  await checkView(page, "new-flow");
  await name.fill("Mine");
  await button(page, "Create").click();
  await page.waitForURL(/flows\/mine/);
  expect(await server.api("GET", "flows/mine")).toMatchObject({ name: "Mine", nodes: JSON.parse(second.file).nodes });
  await node(page, JSON.parse(second.file).nodes[0].id).waitFor();
  await checkView(page, "from-template");
});
