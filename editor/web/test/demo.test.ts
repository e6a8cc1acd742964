import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { checkView, loginLink, openBrowser } from "./support/browser";
import { startServer } from "./support/server";

async function openDemo() {
  const server = await startServer({ args: ["--demo"] });
  const page = await (await openBrowser()).newPage();
  await page.goto(loginLink(server));
  await page.waitForURL("**/flows/demo");
  return { server, page, retry: page.locator('[data-node="retry"]') };
}

test("the first minute: retries come and go, and the partner goes down and comes back", async () => {
  const { server, page, retry } = await openDemo();
  const counters = async () => (await server.api("GET", "flows/demo/status")).nodes;
  await retry.getByText(/Retry queue - \d/).waitFor();
  await retry.getByText("Retry queue - Empty").waitFor();
  await server.post("orders", '{"id": 1}');
  await expect.poll(async () => (await counters()).in.succeeded).toBe(1);

  const bar = page.getByRole("complementary", { name: "Demo" });
  await bar.getByRole("switch", { name: "Partner is up" }).click();
  const letters = bar.getByRole("link", { name: /dead letter/ });
  await expect.poll(() => letters.getAttribute("href")).toBe("/deadletters?flow=demo");
  await checkView(page, "demo-down");

  // A restart on another port must still reach the partner.
  await server.kill();
  server.url = "";
  await server.start();
  await page.goto(loginLink(server));
  const before = (await counters()).retry.succeeded;
  await bar.getByRole("switch", { name: "Partner is down" }).click();
  await expect.poll(async () => (await counters()).retry.succeeded).toBeGreaterThan(before);

  await bar.getByRole("button", { name: "Replay" }).waitFor();
  await checkView(page, "demo-back");
  await bar.getByRole("button", { name: "Replay" }).click();
  await expect.poll(async () => (await server.api("GET", "replays")).items).toMatchObject([{ state: "Done" }]);
  // The test's own order may meet a busy partner; the demo's never do.
  const left = await server.api("GET", "deadletters?q=placedAt");
  const [replay] = (await server.api("GET", "replays")).items;
  expect(replay.succeeded).toBeGreaterThan(0);
  expect(left.items.filter(({ attempts }) => attempts > 5)).toEqual([]);

  await server.api("DELETE", "flows/demo?waiting=purge", undefined, { "If-Match": "*" });
  await bar.waitFor({ state: "detached" });
  await page.goto(server.url);
  await page.waitForURL("**/flows");
});

test.runIf(process.env.RETAKE)("the picture for the README", async () => {
  const { page, retry } = await openDemo();
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.reload();
  await retry.getByText(/Retry queue - \d/).waitFor();
  await retry.getByText("Retry queue - Empty").waitFor();
  await retry.getByText(/Retry queue - ([89]|1\d)/).waitFor();
  await page.screenshot({ path: process.env.RETAKE });
  expect(statSync(process.env.RETAKE).size).toBeLessThan(200_000);
});
