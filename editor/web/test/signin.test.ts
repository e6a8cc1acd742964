import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { checkView, loginLink, openBrowser, openEditor } from "./support/browser";
import { mainJob, startServer, startTarget } from "./support/server";

const editor = (page) => page.getByRole("navigation", { name: "Pages" });

async function chooseFromAccount(page, item) {
  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByRole("menuitem", { name: item }).click();
}

async function signIn(form, name, password) {
  await form.getByLabel("Name").fill(name);
  await form.getByLabel("Password").fill(password);
  await form.getByLabel("Password").press("Enter");
}

async function saveNewPassword(page, password, repeated = password) {
  await page.getByLabel("New password").fill(password);
  await page.getByLabel("Repeat it").fill(repeated);
  await page.getByLabel("Repeat it").press("Enter");
}

test("the first start's link opens the editor once, and a password takes over from it", async () => {
  const server = await startServer();
  const printedLinks = () => server.log.match(/http:[^"]+\/login#\w+/g);
  await expect.poll(printedLinks).toHaveLength(1);
  const [link] = printedLinks();
  const page = await (await openBrowser()).newPage();
  await page.goto(link);
  await editor(page).waitFor();
  expect(page.url()).toBe(`${server.url}/flows`);

  const other = await (await page.context().browser().newContext()).newPage();
  await other.goto(link);
  await other.getByText("has been used").waitFor();
  await other.getByText("pinflow login-link").waitFor();
  await checkView(other, "used-link");

  await server.kill();
  await server.start();
  await expect.poll(() => server.log).toContain("No password is set");
  expect(printedLinks()).toHaveLength(1);
  await page.reload();
  await page.getByRole("button", { name: "Set a password" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("operator");
  await saveNewPassword(page, "short", "shorter");
  await page.getByText("The two passwords differ.").waitFor();
  await saveNewPassword(page, "short");
  await page.getByText("Use 10 to 200 characters.").waitFor();
  await checkView(page, "set-password");
  await saveNewPassword(page, "the first password");
  await page.getByRole("button", { name: "Account: operator" }).waitFor();

  await other.goto(`${server.url}/deadletters?flow=orders`);
  await signIn(other, "operator", "not the password");
  await other.getByText("The name or the password is wrong").waitFor();
  await checkView(other, "sign-in");
  await signIn(other, "Operator", "the first password");
  await editor(other).waitFor();
  expect(other.url()).toBe(`${server.url}/deadletters?flow=orders`);

  await chooseFromAccount(other, "Name and password");
  await other.getByLabel("Current password").fill("the first password");
  await saveNewPassword(other, "the second password");
  await other.getByText("Your password is set.", { exact: true }).waitFor();
  await page.reload();
  await page.getByRole("heading", { name: "Sign in to Pinflow" }).waitFor();

  await chooseFromAccount(other, "Sign out");
  await other.getByRole("heading", { name: "Sign in to Pinflow" }).waitFor();
});
