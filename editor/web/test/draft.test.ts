import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button } from "./support/flow";
import { mainJob, projectRoot, startServer, startTarget } from "./support/server";

const ordersFile = join(projectRoot, "flows/examples/orders.json");
const orders = readFileSync(ordersFile, "utf8");

const nameOf = (page) => page.getByRole("textbox", { name: "Flow name" });
const untilDraftIs = (page, state) => page.getByRole("status", { name: "Draft" }).getByText(state, { exact: true }).waitFor();
const storedName = async (server) => (await server.api("GET", "flows/orders")).name;
const problemsIn = (within) => within.getByRole("list", { name: "Problems" }).getByRole("listitem").allInnerTexts();
const oneLine = (text) => text.replace(/\s+/g, " ").trim();

async function choose(page, item) {
  await button(page, "Flow menu").click();
  await page.getByRole("menuitem", { name: item }).click();
  return page.getByRole("dialog");
}

async function editText(page, change) {
  const dialog = await choose(page, "Edit as JSON");
  const text = dialog.getByRole("textbox");
  await text.fill(change(await text.inputValue()));
  await button(dialog, "Apply").click();
  await dialog.waitFor({ state: "detached" });
}

async function exported(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), choose(page, "Export")]);
  return readFileSync(await download.path(), "utf8");
}

const brokenFlow = `{
  "format": 1, "id": "broken", "name": "Broken", "colour": "red",
  "nodes": [
    {"id": "in", "type": "http-inn", "config": {"Path": "broken"}},
    {"id": "retry", "type": "retry", "config": {"Retries": 3}},
    {"id": "retry", "type": "queue"},
    7,
    {"id": "set", "type": "set", "config": {"Payload": {"b": 9007199254740993, "10": 1.10, "2": 0, "b": 1}}}
  ],
  "wires": [{"from": "retry.Output", "to": "nowhere.Input"}, {"from": 1}]
}`;

test("files are imported with every problem shown, and exported whole", async () => {
  const server = await startServer();
  await server.deploy(orders);
  const page = await openEditor(server, "/flows/none");
  await page.getByText("There is no flow “none”").waitFor();
  await page.goto(`${server.url}/flows/orders`);

  const dialog = await choose(page, "Import");
  await dialog.getByLabel("Flow file").setInputFiles(ordersFile);
  await page.waitForURL("**/flows/orders-2");
  await expect.poll(() => page.locator(".react-flow__node").count()).toBe(5);
  const boxOf = (id) => page.locator(`.react-flow__node[data-id="${id}"]`).boundingBox();
  const isTidy = async () => {
    const [source, queue, retry, send, log] = await Promise.all(["in", "queue", "retry", "send", "log"].map(boxOf));
    const follows = (left, right) => left.x + left.width < right.x;
    const inOrder = follows(source, queue) && follows(queue, retry) && follows(retry, send) && follows(retry, log);
    return inOrder && (send.y + send.height < log.y || log.y + log.height < send.y);
  };
  await expect.poll(isTidy).toBe(true);
  // Exporting saves first, so this also shows that laying out is no edit.
  expect(await exported(page)).toBe(orders.replace('"id": "orders"', '"id": "orders-2"'));

  await button(page, "Deploy").click();
  await dialog.getByText(/belongs to the running flow orders/).waitFor();
  await dialog.getByRole("link", { name: "Open orders" }).click();
  await page.waitForURL("**/flows/orders");
  await page.getByText("Revision 1").waitFor();
  await nameOf(page).fill("Orders, renamed");
  const file = await exported(page);
  expect(file).toContain('"name": "Orders, renamed"');
  expect(file).toBe(execFileSync(server.binary, ["fmt", "-"], { input: JSON.stringify(JSON.parse(file)), encoding: "utf8" }));

  await choose(page, "Import");
  await dialog.getByLabel("Or paste its text").fill('{\n"id": "x",\n}');
  await button(dialog, "Import").click();
  await expect.poll(async () => oneLine((await problemsIn(dialog)).join())).toMatch(/Line 2 .*trailing comma/);
  await checkView(page, "import-refused");
  await button(dialog, "Cancel").click();

  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "broken.json"));
    return transfer;
  }, brokenFlow);
  await page.dispatchEvent(".react-flow", "drop", { dataTransfer });
  await dialog.getByText("broken.json is now the draft").waitFor();
  const listed = (await problemsIn(dialog)).map(oneLine).join("\n");
  for (const place of [
    "2 colour",
    "4 in.type",
    "5 retry.Retries",
    "6 retry.id",
    "7 nodes[3]",
    "8 set.Payload.b",
    "10 nowhere.Input",
  ]) {
    expect(listed).toContain(`Line ${place} `);
  }
  await checkView(page, "import-problems");
  await button(dialog, "Open the draft").click();
  await page.waitForURL("**/flows/broken");

  const before = await exported(page);
  await nameOf(page).fill("Still broken");
  const after = await exported(page);
  expect(after).toContain('{"b": 9007199254740993, "10": 1.10, "2": 0, "b": 1}');
  expect(after.replace(/,\n {2}"layout": \{[^}]*\}/, "")).toBe(before.replace("Broken", "Still broken"));

  await button(page, "Deploy").click();
  await dialog.getByRole("button", { name: /retry\.Retries/ }).click();
  await page.locator('.react-flow__node.selected[data-id="retry"]').waitFor();
  await checkView(page, "flow-problems");
  await page
    .getByRole("region", { name: "Problems in the draft" })
    .getByRole("button", { name: /repeated id.*on line 7/ })
    .click();
  await dialog.getByRole("textbox", { name: "Flow file" }).waitFor();
  await checkView(page, "flow-json");
});

test("a reload, a server that is down, a lost answer and a second tab lose nothing", async () => {
  const server = await startServer();
  await server.api("POST", "flows/import", orders);
  const page = await openEditor(server, "/flows/orders");
  await nameOf(page).fill("Typed before a reload");
  await page.reload();
  await expect.poll(() => nameOf(page).inputValue()).toBe("Typed before a reload");
  await untilDraftIs(page, "Saved");
  expect(await storedName(server)).toBe("Typed before a reload");

  const loseAnswer = async (route) => {
    if (route.request().method() !== "PUT") return route.continue();
    await route.fetch();
    await route.abort();
  };
  await page.route("**/api/flows/orders", loseAnswer);
  await nameOf(page).fill("Saved with no answer");
  await untilDraftIs(page, "Not saved");
  await nameOf(page).fill("Typed after a lost answer");
  await page.unrouteAll({ behavior: "wait" });
  await untilDraftIs(page, "Saved");
  expect(await storedName(server)).toBe("Typed after a lost answer");

  await server.kill();
  await nameOf(page).fill("Typed with no server");
  await untilDraftIs(page, "Not saved");
  await checkView(page, "flow-unsaved");
  const context = page.context();
  await page.close();
  await server.start();
  const [first, second] = [await context.newPage(), await context.newPage()];
  await first.goto(`${server.url}/flows/orders`);
  await expect.poll(() => storedName(server)).toBe("Typed with no server");

  await second.goto(`${server.url}/flows/orders`);
  await nameOf(second).waitFor();
  await nameOf(first).fill("Followed");
  await expect.poll(() => nameOf(second).inputValue()).toBe("Followed");

  const editBoth = async (theirs, mine) => {
    await second.route("**/api/flows/orders", (route) => route.abort());
    await nameOf(second).fill(mine);
    await nameOf(first).fill(theirs);
    await expect.poll(() => storedName(server)).toBe(theirs);
    await second.unrouteAll({ behavior: "wait" });
    await second.getByText("This flow was changed elsewhere").waitFor();
    expect(await storedName(server)).toBe(theirs);
  };
  await editBoth("First", "Second");
  await second.reload();
  await button(second, "See the difference").click();
  expect(oneLine(await second.getByRole("list", { name: "Changes" }).innerText())).toContain('name "First" "Second"');
  await checkView(second, "flow-conflict");
  await button(second.getByRole("dialog"), "Keep mine").click();
  await expect.poll(() => nameOf(first).inputValue()).toBe("Second");

  await editBoth("First again", "Second again");
  await button(second, "Take theirs").click();
  await expect.poll(() => nameOf(second).inputValue()).toBe("First again");
  await button(second, "Undo").click();
  await expect.poll(() => storedName(server)).toBe("Second again");

  await server.api("DELETE", "flows/orders", undefined, { "If-Match": "*" });
  await button(second, "Save it again").click();
  await untilDraftIs(second, "Saved");
  expect(await storedName(server)).toBe("Second again");
});

test("a typed credential reaches the server once it is back, and never the browser's storage", async () => {
  const server = await startServer();
  await server.api("POST", "flows/import", orders);
  const page = await openEditor(server, "/flows/orders");
  await page.locator('.react-flow__node[data-id="send"]').click();
  const url = page.getByRole("textbox", { name: /^Url/i });
  await url.waitFor();
  await server.kill();
  await url.fill("http://127.0.0.1:9000/new?token=hunter2&tokenValue=hunter2&client_assertion=hunter2");
  await nameOf(page).focus();
  await page.getByText("Keep this tab open until then").waitFor();
  const kept = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(kept).toContain("9000/new?token=");
  expect(kept).not.toContain("hunter2");

  await server.start();
  await untilDraftIs(page, "Saved");
  await button(page, "Replace").waitFor();
  expect(await url.innerText()).not.toContain("hunter2");
  expect((await server.api("GET", "flows/orders")).nodes[3].config.Url).toContain("/new?token={{ secrets.typed_");
});

test("deploying shows what changes and what waits, and a revision can be restored", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  await server.api("POST", "flows/import", mainJob(target, { MaxRetries: 5, DeltaMilliseconds: 600000 }));
  const page = await openEditor(server, "/flows/orders");
  const dialog = page.getByRole("dialog");
  const changes = async () => oneLine(await dialog.getByRole("list", { name: "Changes" }).innerText());
  const status = () => server.api("GET", "flows/orders/status");
  const deployAs = async (revision) => {
    await button(dialog, "Deploy").click();
    await button(page, `Revision ${revision}`).waitFor();
  };
  await button(page, "Deploy").click();
  await expect.poll(changes).toContain("Added Retry retry");
  await deployAs(1);
  for (const id of [1, 2, 3]) await server.post("orders", `{"id": ${id}}`);
  await expect.poll(async () => (await status()).nodes.retry.waiting).toBe(3);

  await editText(page, (text) => text.replace('"MaxRetries": 5', '"MaxRetries": 8'));
  await button(page, "Deploy").click();
  await expect.poll(changes).toBe("Changed Retry retry MaxRetries 5 8");
  await dialog.getByText("Waiting records go on in the new revision: 3 records in retry.").waitFor();
  await deployAs(2);

  await editText(page, (text) => text.replace(/"retry\./g, '"again.').replace('"id": "retry"', '"id": "again"'));
  await button(page, "Deploy").click();
  await dialog.getByText("Records wait in nodes that will go: 3 records in retry.").waitFor();
  await dialog.getByRole("radio", { name: /Purge/ }).check();
  await button(dialog, "Purge 3 records and deploy").waitFor();
  await checkView(page, "deploy");
  await dialog.getByRole("radio", { name: /dead letters/ }).check();
  await deployAs(3);
  await expect.poll(async () => (await server.api("GET", "deadletters")).total).toBe(3);

  await page.goto(`${server.url}/flows/orders?revision=2`);
  await expect.poll(changes).toContain("Removed Retry retry MaxRetries 8");
  await dialog.getByRole("button", { name: /^Revision 1/ }).click();
  await expect.poll(changes).toContain("Removed Retry retry MaxRetries 5");
  await checkView(page, "revisions");
  await button(dialog, "Restore revision 1").click();
  const retryNode = async () => (await server.api("GET", "flows/orders")).nodes[2];
  await expect.poll(retryNode).toMatchObject({ id: "retry", config: { MaxRetries: 5 } });
  await button(page, "Undo").click();
  await expect.poll(retryNode).toMatchObject({ id: "again", config: { MaxRetries: 8 } });

  await button(page, "Pause flow").click();
  await button(page, "Resume flow").waitFor();
  await server.post("orders", "{}");
  await choose(page, "Delete flow");
  await dialog.getByText("1 record in queue").waitFor();
  await dialog.getByRole("radio", { name: /Purge/ }).check();
  await checkView(page, "delete-flow");
  await button(dialog, "Purge 1 record and delete").click();
  await page.waitForURL("**/flows");
  expect((await server.api("GET", "flows")).total).toBe(0);
  expect((await server.api("GET", "deadletters")).total).toBe(3);
});
