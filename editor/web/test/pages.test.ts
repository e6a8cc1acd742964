import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button } from "./support/flow";
import { dialog, go, row, shows } from "./support/pages";
import { mainJob, startServer, startTarget } from "./support/server";

const cells = (page, text) => row(page, text).getByRole("cell").allInnerTexts();

/** The main job under another id and path. */
function job(id, name, target, retry) {
  const flow = { ...mainJob(target, retry), id, name };
  flow.nodes[0].config.Path = id;
  return flow;
}

test("empty pages say what to do, and a new flow opens on its canvas", async () => {
  const server = await startServer();
  const page = await openEditor(server, "/deadletters");
  await shows(page, "No dead letters");
  await checkView(page, "deadletters-empty");
  for (const [name, text] of [
    ["Exchanges", "No exchanges yet"],
    ["Scheduled retries", "No retry is waiting"],
    ["Audit", "Nothing has been done yet"],
  ]) {
    await go(page, name);
    await shows(page, text);
  }
  await go(page, "Settings");
  await shows(page, "No secrets yet");
  await checkView(page, "secrets-empty");
  await page.getByRole("link", { name: "Processes" }).click();
  await row(page, "Serves this page").getByText("Leader").waitFor();
  await checkView(page, "processes");
  await go(page, "Flows");
  await shows(page, "No flows yet");
  await checkView(page, "flows-empty");
  await button(page, "Draw your first flow").click();
  await page.getByLabel("Name", { exact: true }).fill("Große Café orders!");
  await checkView(page, "flows-new");
  await page.keyboard.press("Enter");
  await page.waitForURL("**/flows/grosse-cafe-orders");
  expect(await server.api("GET", "flows/grosse-cafe-orders")).toMatchObject({ name: "Große Café orders!", nodes: [] });
});

test("the flow list shows health and backlog as they change", async () => {
  const [server, up, down, flaky] = await Promise.all([startServer(), startTarget(), startTarget(503), startTarget(503)]);
  await server.deploy(job("orders", "Orders to the warehouse", flaky));
  await server.deploy(job("invoices", "Invoices to accounting", up));
  await server.deploy(job("refunds", "Refunds to the bank", down, { MaxRetries: 0 }));
  await server.api("POST", "flows/import", job("stock", "<b>Stock</b> levels", up));
  const page = await openEditor(server);
  for (const path of ["orders", "orders", "orders", "invoices", "refunds"]) await server.post(path, '{"id":1}');
  await shows(row(page, "warehouse"), "3 records in retry: HttpRequestException: 503");
  await expect.poll(async () => (await cells(page, "warehouse"))[3]).toBe("3");
  await shows(row(page, "accounting"), "Healthy");
  await shows(row(page, "bank"), "failed for good");
  await shows(row(page, "<b>Stock</b>"), "Not deployed");
  await row(page, "accounting").getByRole("img", { name: "1 record and 0 failures in the last 15 minutes" }).waitFor();
  await checkView(page, "flows");

  flaky.status = 200;
  await shows(row(page, "warehouse"), "Healthy");
  await expect.poll(async () => (await cells(page, "warehouse"))[3]).toBe("–");
  await button(page, "Actions for Orders to the warehouse").click();
  await page.getByRole("menuitem", { name: "Pause" }).click();
  await shows(row(page, "warehouse"), "Paused");

  await page.getByLabel("Search flows").fill("BANK");
  await page.waitForURL("**/flows?q=BANK");
  await expect.poll(() => page.locator(".table-row").count()).toBe(1);
  await row(page, "bank").getByTitle("Show the dead letters").click();
  await page.waitForURL("**/deadletters?flow=refunds");
  await shows(page, "1 dead letter");

  await server.kill();
  await server.start();
  const { items } = await server.api("GET", "flows?q=bank");
  expect(items).toMatchObject([{ deadLetters: 1, rate: 0, failures: Array(30).fill(0) }]);
});

test("a file imported twice gives two drafts, and the copy's deploy names the clash", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget()]);
  const file = { name: "orders.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(mainJob(target))) };
  const page = await openEditor(server);
  await button(page, "Import").click();
  await page.getByLabel("Flow file").setInputFiles(file);
  await page.waitForURL("**/flows/orders");
  await server.api("POST", "flows/orders/deploy");

  await go(page, "Flows");
  await shows(row(page, "orders"), "Running");
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "orders.json"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, file.buffer.toString());
  await page.waitForURL("**/flows/orders-2");
  await page.getByRole("button", { name: /^Deploy/ }).click();
  await shows(page.getByRole("dialog").getByRole("alert"), /\/in\/orders/);
  expect((await server.api("GET", "flows")).items).toMatchObject([
    { id: "orders", state: "Running", revision: 1, changed: false },
    { id: "orders-2", state: "Draft" },
  ]);
  await server.post("orders", "{}");
  await expect.poll(() => target.received).toEqual(["{}"]);
});

test("a dead letter is found, shown with its digits, downloaded and discarded", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  target.reply = "<b>closed</b> for stocktaking";
  const flow = mainJob(target, { MaxRetries: 0 });
  flow.nodes.push({ id: "mark", type: "set", config: { Fields: { same: "{{ payload.id == 9007199254740993 }}" } } });
  flow.wires.splice(0, 1, { from: "in.Output", to: "mark.Input" }, { from: "mark.Output", to: "queue.Input" });
  await server.deploy(flow);
  await server.post("orders", '{"id":9007199254740993,"price":1.10}');
  await server.post("orders", '{"id":2}');
  const page = await openEditor(server, "/deadletters");
  await shows(page, "2 dead letters, 1 cause");
  await checkView(page, "deadletters");

  await page.getByRole("searchbox").fill("9007199254740993");
  await shows(page, "1 dead letter");
  await row(page, "<b>closed</b>").press("Enter");
  await page.waitForURL(/exchange=/);
  await page.reload();
  const drawer = dialog(page, "Exchange");
  const payload = await drawer.getByRole("region", { name: "Payload" }).innerText();
  expect(payload).toBe('{\n  "id": 9007199254740993,\n  "price": 1.10,\n  "same": true\n}');
  await checkView(page, "deadletter");
  const [download] = await Promise.all([page.waitForEvent("download"), button(drawer, "Download").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe('{"id":9007199254740993,"price":1.10,"same":true}');
  expect(download.suggestedFilename()).toMatch(/^[\w-]+\.json$/);

  const address = page.url();
  const question = dialog(page, "Discard 1 dead letter?");
  await button(drawer, "Discard…").click();
  await button(question, "Cancel").click();
  expect((await server.api("GET", "deadletters")).total).toBe(2);
  await button(drawer, "Discard…").click();
  await button(question, "Discard").click();
  await button(page, "Show all dead letters").click();
  await shows(page, "1 dead letter");
  await page.goto(address);
  await shows(drawer, "Attempt 1 failed.");
  await page.goto(`${server.url}/exchanges?exchange=none`);
  await shows(page, "There is no such exchange");
});

test("a secret is created and replaced, never shown, and kept while in use", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget()]);
  const page = await openEditor(server, "/settings");
  async function create(name, value) {
    await button(page, "New secret").click();
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Value").fill(value);
    await button(page, "Create").click();
  }
  await create("SHOP", "hunter2");
  await row(page, "SHOP").waitFor();
  await create("SHOP", "hunter3");
  await shows(page, "exists already");
  await checkView(page, "secret-new");
  await page.getByLabel("Name").fill("SPARE");
  await button(page, "Create").click();

  const flow = mainJob(target);
  flow.nodes[0].config.Auth = { Type: "Bearer", Token: "{{ secrets.SHOP }}" };
  await server.deploy(flow);
  const statusWith = async (token) =>
    (await fetch(`${server.url}/in/orders`, { method: "POST", headers: { Authorization: `Bearer ${token}` } })).status;
  expect(await statusWith("hunter2")).toBe(202);
  await button(page, "Replace SHOP").click();
  await page.getByLabel("Value").fill("hunter4");
  await button(page, "Replace").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect([await statusWith("hunter2"), await statusWith("hunter4")]).toEqual([401, 202]);
  expect(await page.content()).not.toContain("hunter");
  await checkView(page, "secrets");

  await button(page, "Delete SHOP").click();
  await button(page, "Delete").click();
  await dialog(page, "SHOP is in use").getByRole("link", { name: "orders" }).waitFor();
  await button(page, "Keep it").click();
  await button(page, "Delete SPARE").click();
  await button(page, "Delete").click();
  await expect.poll(() => page.locator(".table-row td:first-child").allInnerTexts()).toEqual(["SHOP"]);
});

test("globals keep their digits, and a change by someone else is a conflict", async () => {
  const server = await startServer();
  const page = await openEditor(server, "/settings/globals");
  const stored = async () => (await page.request.get(`${server.url}/api/globals/shop`)).text();
  await shows(page, "No globals yet");
  await button(page, "New set").click();
  await page.getByLabel("Name").fill("shop");
  await page.getByLabel("Key 1").fill("rate");
  await page.getByLabel("Type 1").selectOption("Number");
  await page.getByLabel("Value 1").fill("1,10");
  await button(page, "Create").click();
  await shows(page, "Write a number such as");
  await page.getByLabel("Value 1").fill("1.10");
  await button(page, "Create").click();
  await row(page, "rate").click();
  await expect.poll(() => page.getByLabel("Value 1").inputValue()).toBe("1.10");

  await server.api("PUT", "globals/shop", '{"values":{"rate":1.20,"10":9007199254740993}}');
  await page.getByLabel("Value 1").fill("1.30");
  await button(page, "Save").click();
  await shows(page.getByRole("region", { name: "Their values" }), "9007199254740993");
  await checkView(page, "globals-conflict");
  expect(await stored()).toContain('"rate":1.20');
  await button(page, "Take theirs").click();
  await page.getByLabel("Value 1").fill("1.40");
  await server.api("PUT", "globals/shop", '{"values":{}}');
  await button(page, "Save").click();
  await button(page, "Overwrite with mine").click();
  await expect.poll(stored).toContain('{"rate":1.40,"10":9007199254740993}');
});

test("a partner is edited and deleted, and unsaved changes are not dropped unasked", async () => {
  const server = await startServer();
  await server.api("PUT", "partners/acme", { values: { url: "https://acme.example/orders", express: true, days: [1, 3] } });
  const page = await openEditor(server, "/settings/partners");
  await row(page, "url, express, days").waitFor();
  await checkView(page, "partners");
  await row(page, "acme").click();
  await button(page, "Remove days").click();
  await button(page, "Add a value").click();
  await page.keyboard.type("city");
  await page.getByLabel("Value 3").fill("Köln");
  await page.keyboard.press("Escape");
  await button(dialog(page, "Discard your changes?"), "Cancel").click();
  await checkView(page, "partner");
  await button(page, "Save").click();
  await row(page, "url, express, city").click();
  expect((await server.api("GET", "partners/acme")).values).toEqual({
    url: "https://acme.example/orders",
    express: true,
    city: "Köln",
  });
  await button(page, "Delete").click();
  await shows(page, "This deletes 3 values");
  await button(dialog(page, "Delete acme?"), "Delete").click();
  await shows(page, "No partners yet");
});
