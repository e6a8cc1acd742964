import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button } from "./support/flow";
import { dialog, go, row, shows } from "./support/pages";
import { mainJob, startServer, startTarget } from "./support/server";

// Each test is a whole job, with axe at every stop.
vi.setConfig({ testTimeout: 180_000 });

const total = async (server, path) => (await server.api("GET", path)).total;
const orders = (from, count) => Array.from({ length: count }, (_, at) => `{"id":${from + at}}`);

async function postAll(server, records) {
  for (let at = 0; at < records.length; at += 100) {
    await Promise.all(records.slice(at, at + 100).map((text) => server.post("orders", text)));
  }
}

/** A server whose partner is down, and a way to make dead letters there. */
async function outage(retry = { MaxRetries: 0 }) {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  target.reply = "The warehouse is closed";
  await server.deploy({ ...mainJob(target, retry), properties: { Order: "payload.id" } });
  async function fail(records) {
    const before = await total(server, "deadletters");
    await postAll(server, records);
    await expect.poll(() => total(server, "deadletters")).toBe(before + records.length);
  }
  return { server, target, fail };
}

async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()]);
  const lines = readFileSync(await download.path(), "utf8").trim();
  return lines.split("\n").map((line) => JSON.parse(line).payload.id);
}

test("an operator sees why records failed, tries one, and sends the rest once each", async () => {
  const { server, target, fail } = await outage();
  await fail(orders(1, 300));
  target.status = 422;
  for (const batch of [1, 2]) {
    target.reply = `No customer ${4710 + batch}`;
    await fail(orders(batch * 1000, 20));
  }
  const page = await openEditor(server, "/deadletters");
  await shows(page, "340 dead letters, 2 causes");
  const [closed, refused] = [row(page, "warehouse is closed"), row(page, "No customer")];
  await expect.poll(() => page.locator(".cause-count").allInnerTexts()).toEqual(["300", "40"]);
  expect(await refused.innerText()).not.toContain("471");
  await checkView(page, "causes");

  target.status = 200;
  await button(closed, "Try one").click();
  const drawer = dialog(page, "Exchange");
  await shows(drawer.getByRole("region", { name: "Response" }), "The warehouse is closed");
  await button(drawer, "Retry…").click();
  await page.keyboard.type("Is it back?\n");
  await shows(drawer, "The retry succeeded.");
  expect(target.received).toHaveLength(1);
  await checkView(page, "tried-one");
  await button(drawer, "Close").click();
  await shows(closed, "299");

  await button(closed, "Replay…").click();
  const form = dialog(page, "Replay at a pace");
  await shows(form, "299 will be retried");
  await form.getByLabel("Records per second").fill("0");
  await expect.poll(() => button(form, "Replay 299").isDisabled()).toBe(true);
  await form.getByLabel("Records per second").fill("50");
  await shows(form, "It takes about 6 s");
  await form.getByLabel("Reason").fill("The warehouse is back");
  await checkView(page, "replay-form");
  target.status = 503;
  target.reply = "The warehouse is closed";
  await button(form, "Replay 299").click();
  const replays = page.getByRole("list", { name: "Current replays" });
  await shows(replays, /paused by itself: \d+ attempts in a row failed/);
  await checkView(page, "replay-paused");
  target.status = 200;
  await button(replays, "Resume").click();
  await shows(replays, "299 of 299");
  await shows(replays, "Done");

  // What failed again is still in the inbox, under the same cause.
  const { failed } = (await server.api("GET", "replays")).items[0];
  await shows(page, `${failed + 40} dead letters`);
  await button(closed, "More actions").click();
  await page.getByRole("menuitem", { name: "Retry all at once…" }).click();
  await button(page, `Retry ${failed}`).click();
  await shows(page, "40 dead letters, 1 cause");
  expect(target.received.toSorted()).toEqual(orders(1, 300).toSorted());

  await refused.press("Enter");
  await page.waitForURL(/cause=/);
  await row(page, "Order 2019").getByRole("checkbox").check();
  expect(await downloaded(page, button(page, "Download"))).toEqual([2019]);
  await page.getByLabel("Select all that match").check();
  await row(page, "Order 2019").getByRole("checkbox").uncheck();
  await checkView(page, "cause-letters");
  const rest = await downloaded(page, button(page, "Download"));
  expect([rest.length, rest.includes(2019)]).toEqual([39, false]);
  await button(page, "Discard…").click();
  const question = dialog(page, "Discard 39 dead letters?");
  await question.getByLabel("Reason").fill("Test customers");
  // One that arrives while the question is open was not counted, so it stays.
  Object.assign(target, { status: 422, reply: "No customer 1" });
  await fail(orders(3000, 1));
  await button(question, "Discard").click();
  await shows(page, "Discarded 39 dead letters");
  expect((await server.api("GET", "deadletters")).items.map(({ properties }) => properties.Order)).toEqual(["3000", "2019"]);

  await row(page, "Order 3000").getByRole("link", { name: "send" }).click();
  await page.getByRole("region", { name: "Activity" }).getByRole("link", { name: "2 dead letters" }).click();
  await page.waitForURL("**/deadletters?flow=orders&node=retry");
  await go(page, "Audit");
  await shows(row(page, "Test customers"), "39");
  await shows(row(page, "The warehouse is back"), "Flow = orders");
  await checkView(page, "audit");
  await row(page, "Is it back?").getByRole("link", { name: "One exchange" }).click();
  await shows(drawer, "has been retried since");
});

test("exchanges are filtered, corrected with their digits, and retried in rounds", async () => {
  const { server, target, fail } = await outage();
  await fail([...orders(1, 520), '{"id":9007199254740993,"price":1.10,"city":"Koln"}']);
  const page = await openEditor(server, "/exchanges");
  await shows(page, "521 exchanges");
  await page.getByLabel("Property").selectOption("Order");
  await page.getByLabel("Exact Order").fill("9007199254740993");
  await page.waitForURL("**/exchanges?properties.Order=9007199254740993");
  await page.reload();
  await shows(page, /^1 exchange$/);
  await row(page, "Order 9007199254740993").press("Enter");

  target.status = 200;
  const drawer = dialog(page, "Exchange");
  await button(drawer, "Retry…").click();
  const form = dialog(page, "Retry this record");
  await form.getByLabel("Run on").selectOption("original");
  await form.getByLabel("Correct the payload first").check();
  const text = form.getByLabel("Corrected payload");
  const corrected = (await text.inputValue()).replace("Koln", "Köln");
  await text.fill(corrected.slice(0, -1));
  await button(form, "Retry").click();
  await shows(form.getByRole("alert"), "its correction is not");
  await text.fill(corrected);
  await checkView(page, "correct");
  await button(form, "Retry").click();
  await shows(drawer, "The retry succeeded.");
  expect(target.received).toEqual(['{"id":9007199254740993,"price":1.10,"city":"Köln"}']);
  await drawer.getByRole("button", { name: /^1 .*Order 9007199254740993/ }).click();
  await shows(drawer.getByRole("region", { name: "Payload" }), "Koln");
  await checkView(page, "exchange");
  await button(drawer, "Close").click();

  await button(page, "Clear").click();
  await shows(page, "522 exchanges");
  await page.getByLabel("From").fill("2999-01-01T00:00");
  await button(page, "Show all exchanges").click();
  await page.getByLabel("Status").selectOption("Success");
  await shows(page, /^1 exchange$/);
  await page.getByLabel("Status").selectOption("");
  await page.getByLabel("Latest attempt only").check();
  await shows(page, "521 exchanges");
  await page.getByLabel("Select all that match").check();
  await page.locator(".table-row").nth(2).getByRole("checkbox").uncheck();
  await checkView(page, "exchanges");
  await button(page, "Retry…").click();
  const bulk = dialog(page, "Retry at once");
  await shows(bulk, "519 will be retried");
  await shows(bulk, "1 skipped: already succeeded");
  await checkView(page, "bulk");

  // The second round is lost on its way.
  let calls = 0;
  await page.route("**/bulkretry", (route) => (++calls === 2 ? route.abort() : route.continue()));
  await button(bulk, "Retry 519").click();
  await shows(bulk, "500 of 519 sent; the rest were not retried");
  await button(bulk, "Retry 19").click();
  await shows(page, "Started 519 retries");
  await expect.poll(() => total(server, "deadletters")).toBe(1);
  expect([target.received.length, new Set(target.received).size]).toEqual([520, 520]);
});

test("past 5,000 a replay takes over and can be paused and ended, and a long search goes on when asked", async () => {
  const { server, target, fail } = await outage();
  const page = await openEditor(server, "/exchanges?q=needle");
  const bulky = JSON.stringify({ id: 0, filler: "x".repeat(900_000) });
  await fail(['{"id":"needle"}']);
  await fail(Array(40).fill(bulky));
  await page.reload();
  await shows(page, "The search stopped early. It has looked back to");
  await button(page, "Search further").click();
  await row(page, "Order needle").waitFor();

  await fail(orders(1, 4960));
  target.status = 200;
  await button(page, "Clear").click();
  await shows(page, "5,001 exchanges");
  await page.getByLabel("Select all that match").check();
  await button(page, "Retry…").click();
  await shows(page, "at most 5,000 can be retried at once");
  await button(page, "Replay at a pace…").click();
  await button(page, "Replay 5,001").click();
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  await button(page, "Cancel…").click();
  await button(page, "End the replay").click();
  await button(page, "Replays").click();
  await shows(dialog(page, "Replays"), "Cancelled");
  await checkView(page, "replays");
  expect(await total(server, "deadletters")).toBeGreaterThan(4000);
});

test("waiting retries run now from their page, their exchange and the canvas", async () => {
  const { server, target } = await outage({ MaxRetries: 5, DeltaMilliseconds: 3_600_000 });
  await postAll(server, orders(1, 5));
  const page = await openEditor(server, "/scheduled");
  await shows(page, "5 retries wait");
  await shows(row(page, "Order 3"), /in \d+ min/);
  await checkView(page, "scheduled");
  target.status = 200;
  await button(page, "Run now").first().click();
  await shows(page, "4 retries wait");
  await row(page, "closed").first().press("Enter");
  await button(dialog(page, "Exchange"), "Run now").click();
  await button(page, "Show the newest").click();
  await shows(page, "Attempt 2 succeeded.");

  await page.goto(`${server.url}/flows/orders?node=retry`);
  await button(page, "Records").click();
  await row(page, "closed").first().click();
  await button(page, "Run now").waitFor();
  await checkView(page, "waiting-run-now");
  await button(page, "Run now").click();
  await expect.poll(() => target.received.length).toBe(3);
  await button(page.getByRole("dialog"), "Run all now").click();
  await expect.poll(() => target.received.toSorted()).toEqual(orders(1, 5));
});

test("properties are edited and shown on deploy, and deploys and purges keep their reasons", async () => {
  const { server } = await outage({ MaxRetries: 5, DeltaMilliseconds: 3_600_000 });
  await postAll(server, orders(1, 1));
  const page = await openEditor(server, "/flows/orders?node=retry");
  await button(page, "Flow menu").click();
  await page.getByRole("menuitem", { name: /settings/i }).click();
  await button(page, "Add to Properties").click();
  await page.keyboard.type("City");
  await page.getByLabel("Properties value 2").fill("secrets.KEY");
  await shows(dialog(page, "Flow settings"), "Cannot read secrets");
  await page.getByLabel("Properties value 2").fill("payload.city");
  await checkView(page, "flow-properties");
  await button(page, "Done").click();
  await page.getByRole("button", { name: /^Deploy/ }).click();
  await shows(page.getByRole("list", { name: "Changes" }), "properties.City");
  await page.getByLabel("Reason").fill("Search by city");
  await checkView(page, "deploy-reason");
  await page.keyboard.press("Enter");
  await shows(page, "Deployed revision 2");
  expect((await server.api("GET", "flows/orders")).properties).toEqual({ Order: "payload.id", City: "payload.city" });

  await button(page, "Purge…").click();
  await page.getByLabel("Reason").fill("Sent by hand");
  await button(page, "Purge").click();
  await shows(page, "Purged 1 record");
  expect((await server.api("GET", "audit")).items.slice(0, 2)).toMatchObject([
    { action: "purge", reason: "Sent by hand" },
    { action: "deploy", reason: "Search by city" },
  ]);
});
