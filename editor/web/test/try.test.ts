import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { mainJob, startServer, startTarget } from "./support/server";

test("a sample goes through the draft, and nothing is delivered", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget()]);
  const id = await server.deploy(mainJob(target, { MaxRetries: 2, DeltaMilliseconds: 60_000 }));
  const page = await openEditor(server, `/flows/${id}`);
  await page.locator('[data-node="retry"]').waitFor();
  await page.keyboard.press("t");
  const panel = page.getByRole("form", { name: "Try it" });
  const chosen = panel.getByRole("region", { name: "Chosen step" });
  await panel.waitFor();
  expect(page.url()).toContain("try=1");
  await checkView(page, "try-empty");

  const order = '{"id": 9007199254740993, "note": "<b>1.10</b>"}';
  await panel.getByRole("textbox", { name: "Payload" }).fill(order);
  await page.keyboard.press("Control+Enter");
  await panel.getByText("Ends at HTTP client").waitFor();
  await panel.getByRole("option", { name: `Would send POST ${target.url}` }).click();
  await expect.poll(() => chosen.innerText()).toMatch(/9007199254740993[\s\S]*<b>1\.10<\/b>/);
  await page.keyboard.press("ArrowDown");
  await chosen.getByText('"status": 200').waitFor();

  await panel.getByRole("combobox", { name: "Mock of" }).selectOption("Always fails");
  await panel.getByRole("textbox", { name: "Answer of" }).fill("closed for stocktaking");
  await panel.getByRole("button", { name: "Send sample" }).click();
  await panel.getByText("1 dead letter").waitFor();
  await expect.poll(() => panel.getByRole("option", { name: "Would wait 60 s" }).count()).toBe(2);
  await page.getByRole("button", { name: "3 records at retry.Output" }).waitFor();
  await expect.poll(() => page.getByRole("button", { name: "at send.Output" }).count()).toBe(0);

  await panel.getByRole("button", { name: "Close Try it" }).click();
  await page.getByRole("button", { name: "1 record at retry.MaxRetries" }).click();
  await chosen.getByText("503: ServiceUnavailable: closed for stocktaking").waitFor();
  await checkView(page, "try-failed");

  await page.reload();
  await expect.poll(() => panel.getByRole("textbox", { name: "Payload" }).inputValue()).toBe(order);
  await panel.getByRole("textbox", { name: "Meta" }).fill("[]");
  await panel.getByRole("button", { name: "Send sample" }).click();
  await panel.getByRole("alert").getByText("must be a JSON object").waitFor();

  expect(target.received).toEqual([]);
  expect((await server.api("GET", `flows/${id}/status`)).nodes.queue.entered).toBe(0);
  expect((await server.api("GET", "deadletters")).total).toBe(0);
});
