import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { mainJob, startServer, startTarget } from "./support/server";

test("a dead letter becomes a test, which is edited and run against the draft", { timeout: 180_000 }, async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  const id = await server.deploy(mainJob(target, { MaxRetries: 0 }));
  const page = await openEditor(server, `/flows/${id}`);
  const dialog = page.getByRole("dialog", { name: "Tests" });
  await page.getByRole("button", { name: "Tests", exact: true }).click();
  await dialog.getByText("This flow has no tests yet").waitFor();
  await checkView(page, "tests-empty");

  await server.post("orders", '{"id": 9007199254740993, "note": "<b>1.10</b>", "password": "hunter2"}');
  await expect.poll(async () => (await server.api("GET", "deadletters")).total).toBe(1);
  const [dead] = (await server.api("GET", "deadletters")).items;
  await page.goto(`${server.url}/exchanges?exchange=${dead.id}`);
  await page.getByRole("button", { name: "Save as test" }).click();
  await dialog.getByText("1 test passed").waitFor();
  const file = dialog.getByRole("textbox", { name: "Test file" });
  const saved = await file.inputValue();
  expect(saved).toContain('"id": 9007199254740993, "note": "<b>1.10</b>"');
  expect(saved).not.toContain("hunter2");

  const second = (node) =>
    `{"name": "An order is delivered", "send": {"payload": {"id": 9007199254740993}},
      "expect": {"sent": {"${node}": {"at": "4s", "payload": {"id": 9007199254740992}}}}},`;
  await file.fill(saved.replace('"tests": [', `"tests": [${second("sned")}`));
  await dialog.getByRole("button", { name: "Save and run" }).click();
  await dialog.getByRole("button", { name: /Line 3.*did you mean "send"/ }).waitFor();
  await checkView(page, "tests-typo");

  await file.fill(saved.replace('"tests": [', `"tests": [${second("send")}`));
  await file.press("Control+Enter");
  await dialog.getByText("1 of 2 tests failed").waitFor();
  await expect
    .poll(() => dialog.getByRole("list", { name: "Results" }).innerText())
    .toMatch(/sent\.send\[0\]\.payload\.id[\s\S]*Expected\s+9007199254740992\s+Got\s+9007199254740993/);
  await checkView(page, "tests-failed");

  await page.reload();
  await dialog.getByText("1 of 2 tests failed").waitFor();
  expect(target.received).toEqual([]);
  expect((await server.api("GET", "deadletters")).total).toBe(1);
});
