import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { mainJob, startServer, startTarget } from "./support/server";

test("a suggestion, built in or from a provider, becomes the node's policy", async () => {
  const [server, partner, provider] = await Promise.all([startServer(), startTarget(503), startTarget()]);
  await server.deploy(mainJob(partner, { MaxRetries: 0, Workers: 3 }));
  for (const [sent, status] of [503, 503, 429, 404].entries()) {
    partner.status = status;
    await server.post("orders", '{"id":1}');
    await expect.poll(async () => (await server.api("GET", "deadletters")).total, { timeout: 20_000 }).toBe(sent + 1);
  }
  const page = await openEditor(server, "/flows/orders?node=retry");
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const drafted = async () => (await server.api("GET", "flows/orders")).nodes.find(({ id }) => id === "retry");
  const savesAs = async (Policy) => {
    await press("Save as a new policy");
    await expect.poll(drafted, { timeout: 20_000 }).toMatchObject({ type: "policy", config: { Policy, Workers: 3 } });
  };

  await press("Suggest a policy");
  await page.getByText("Built-in rules, no AI").waitFor();
  await expect.poll(() => page.getByRole("row", { name: /503/ }).innerText()).toMatch(/2\s+No retry.*plain Retry.*8 retries/s);
  await page.getByText("See its groups").click();
  await page.getByRole("dialog").getByRole("list", { name: "Groups" }).getByText("Rate limits").waitFor();
  await checkView(page, "suggest-built-in");
  await savesAs("retries-for-orders");
  expect((await server.api("GET", "flows/orders")).wires).toContainEqual({ from: "retry.GaveUp", to: "log.Input" });
  await server.api("POST", "flows/orders/deploy");

  await page.goto(`${server.url}/settings/ai`);
  await page.getByLabel("Base URL").fill(provider.url);
  await page.getByLabel("Model").fill("small");
  await page.getByLabel("API key").fill("key-of-the-provider");
  await press("Save");
  await page.getByText("A key is stored").waitFor();
  await expect.poll(() => page.getByLabel("API key").inputValue()).toBe("");
  await checkView(page, "settings-ai");

  await page.goto(`${server.url}/flows/orders?node=retry`);
  await press("Suggest with AI");
  await page.getByRole("alert").getByText("answer is no policy").waitFor();
  await page.keyboard.press("Escape");
  const groups = [{ name: "<b>None</b>", appliesTo: ["Error"], matchers: [{ type: "regex", pattern: ".*" }], action: "Block" }];
  provider.reply = JSON.stringify({ choices: [{ message: { content: JSON.stringify({ groups }) } }] });
  await press("Suggest with AI");
  await page.getByText("See what was sent").click();
  await expect.poll(() => page.getByRole("row", { name: /503/ }).innerText()).toMatch(/8 retries.*No retry.*<b>None<\/b>/s);
  const shown = await page.getByRole("region", { name: "The message" }).textContent();
  expect(shown).toBe(JSON.parse(provider.received.at(-1)).messages[1].content);
  await checkView(page, "suggest-provider");
  await savesAs("retries-for-orders-2");
});
