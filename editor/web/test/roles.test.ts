import { expect, test } from "vitest";
import { checkView, openBrowser, openEditor } from "./support/browser";
import { mainJob, startServer, startTarget } from "./support/server";

const button = (page, name) => page.getByRole("button", { name, exact: true });

async function shownOnce(page) {
  const secret = await page.getByRole("dialog").locator("code").textContent();
  await button(page, "I have copied it").click();
  return secret;
}

test("an invited Viewer reads a flow and changes nothing, until an Admin gives and then takes more", async () => {
  const server = await startServer();
  await server.deploy(mainJob(await startTarget(503), { MaxRetries: 0 }));
  await server.post("orders", '{"note":"private words"}');
  const admin = await openEditor(server, "/settings/users");
  await button(admin, "Invite").click();
  await admin.getByLabel("Name", { exact: true }).fill("night shift");
  await checkView(admin, "invite");
  await button(admin, "Make the link").click();
  const link = await shownOnce(admin);

  const page = await (await openBrowser()).newPage();
  await page.goto(link);
  await page.getByLabel("Password").fill("a long password");
  await page.getByLabel("Repeat it").fill("a long password");
  await checkView(page, "join");
  await button(page, "Join").click();
  await page.getByRole("navigation", { name: "Pages" }).waitFor();
  const unwanted = [];
  page.on("response", (answer) => {
    if (answer.status() === 403 || answer.request().method() !== "GET") unwanted.push(answer.url());
  });

  await page.goto(`${server.url}/deadletters?view=list`);
  await page.getByRole("cell", { name: /503/ }).click();
  await page.getByText("Your role does not show payloads").waitFor();
  await expect.poll(() => page.getByRole("button", { name: /Retry|Discard|Download/ }).count()).toBe(0);
  await page.goto(`${server.url}/flows/orders`);
  await page.locator('[data-node="send"]').click({ position: { x: 60, y: 14 } });
  await page.keyboard.press("Delete");
  await expect.poll(() => page.getByLabel("Node id").isDisabled()).toBe(true);
  await expect.poll(() => page.getByRole("button", { name: /Deploy|Try it|Pause/ }).count()).toBe(0);
  await checkView(page, "read-only");
  await expect.poll(() => page.locator('[data-node="send"]').count()).toBe(1);
  expect(unwanted).toEqual([]);

  await admin.getByRole("button", { name: "Viewer: change the role of night shift" }).click();
  await admin.getByRole("menuitem", { name: "Member" }).click();
  await button(page, "Deploy").waitFor();
  await server.api("POST", "invitations", { name: "day shift", role: "Member" });
  await admin.getByRole("cell", { name: "day shift", exact: true }).waitFor();
  await checkView(admin, "users");
  await button(admin, "Remove night shift").click();
  await button(admin, "Remove").click();
  await page.getByRole("dialog", { name: "Sign in again" }).waitFor();

  await admin.getByRole("link", { name: "Tokens" }).click();
  await button(admin, "New token").click();
  await admin.getByLabel("Name", { exact: true }).fill("prometheus");
  await button(admin, "Create").click();
  const headers = { Authorization: `Bearer ${await shownOnce(admin)}` };
  await server.api("GET", "flows", undefined, headers);
  await checkView(admin, "tokens");
  await button(admin, "Revoke prometheus").click();
  await button(admin, "Revoke").click();
  await admin.getByText("No tokens yet").waitFor();
  await expect(server.api("GET", "flows", undefined, headers)).rejects.toThrow("401");
}, 300_000);
