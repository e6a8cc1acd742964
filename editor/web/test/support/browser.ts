import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

/** A browser with no cookies. The test fails if a page throws, breaks its security policy or calls another host. */
export async function openBrowser() {
  if (!executablePath) throw new Error("the browser tests need Chromium on PATH");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(20_000);
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  context.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  context.on("request", (request) => /^https?:\/\/(?!127\.0\.0\.1|localhost)/.test(request.url()) && faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  return context;
}

export function loginLink(server) {
  return execFileSync(server.binary, ["login-link", "--data", server.data], { encoding: "utf8" }).trim();
}

/** A signed-in page at a path such as "/flows/orders". `page.context().newPage()` gives a second tab. */
export async function openEditor(server, path = "/flows") {
  const page = await (await openBrowser()).newPage();
  await page.goto(loginLink(server));
  await page.getByRole("navigation", { name: "Pages" }).waitFor();
  await page.goto(server.url + path);
  return page;
}

/** Runs axe on the view, light and dark. With SCREENSHOTS set to a folder, it also saves it there at two widths. */
export async function checkView(page, name) {
  await page.evaluate(axe.source);
  const usual = page.viewportSize();
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.waitForFunction((scheme) => document.documentElement.style.colorScheme === scheme, colorScheme);
    // Only contrast depends on the theme, so the other rules run once.
    const rules = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
    const { violations } = await page.evaluate(`axe.run(${JSON.stringify({ resultTypes: ["violations"], ...rules })})`);
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual([]);
    if (!process.env.SCREENSHOTS) continue;
    for (const size of [{ width: 1920, height: 1080 }, usual]) {
      await page.setViewportSize(size);
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}-${size.width}.png`) });
    }
  }
}
