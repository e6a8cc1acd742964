import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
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
  await page.waitForURL(`${server.url}/flows`);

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

test("a session that ends in mid-edit costs no work, and another port neither shares nor uses it", async () => {
  const [server, neighbour] = await Promise.all([startServer(), startServer()]);
  await server.deploy(mainJob(await startTarget()));
  const page = await openEditor(server, "/flows/orders");
  const call = (tab, method, url, body) =>
    tab.evaluate(
      ([method, url, body]) =>
        fetch(url, { method, body, headers: { "Content-Type": "application/json" } }).then((r) => r.status),
      [method, url, JSON.stringify(body)],
    );
  expect(await call(page, "PUT", "api/session/account", { name: "operator", password: "a long password" })).toBe(200);

  const tab = await page.context().newPage();
  await tab.goto(loginLink(neighbour));
  await editor(tab).waitFor();
  expect(await call(page, "GET", "api/flows")).toBe(200);

  // To a browser another port is the same site, so it does send the cookie.
  await tab.goto((await startTarget()).url);
  const stop = `${server.url}/api/flows/orders/stop`;
  await tab.evaluate((url) => fetch(url, { method: "POST", mode: "no-cors", credentials: "include" }).catch(() => {}), stop);
  expect(await opensSocket(tab, `${server.url}/api/live?flow=orders`)).toBe(false);
  expect((await server.api("GET", "flows/orders/status")).state).toBe("Running");
  await tab.close();

  // The session ends just as the draft is on its way.
  let ended = false;
  await page.route("**/api/flows/orders", async (route) => {
    if (route.request().method() === "PUT" && !ended) {
      ended = true;
      await call(page, "DELETE", "api/session");
    }
    await route.continue();
  });
  await page.getByLabel("Flow name").fill("Renamed in mid-edit");
  const dialog = page.getByRole("dialog", { name: "Sign in again" });
  await dialog.waitFor();
  await checkView(page, "sign-in-again");
  expect((await server.api("GET", "flows/orders")).name).not.toBe("Renamed in mid-edit");
  await signIn(dialog, "operator", "a long password");
  await expect.poll(async () => (await server.api("GET", "flows/orders")).name).toBe("Renamed in mid-edit");
  await page.getByRole("button", { name: "Undo" }).click();
  await expect.poll(async () => (await server.api("GET", "flows/orders")).name).not.toBe("Renamed in mid-edit");
});

function opensSocket(page, url) {
  return page.evaluate(
    (url) =>
      new Promise((resolve) => {
        const socket = new WebSocket(url.replace("http", "ws"));
        socket.onmessage = () => resolve(true);
        socket.onclose = () => resolve(false);
      }),
    url,
  );
}

/** A reverse proxy for /tools/pinflow that names its upstream in Host. It takes the prefix off if `strips` is set. */
async function startProxy() {
  const prefix = "/tools/pinflow";
  const proxy = { url: "", upstream: null, strips: false, strays: [] };
  const forward = (incoming) => {
    if (!incoming.url.startsWith(prefix)) proxy.strays.push(incoming.url);
    return request(proxy.upstream, {
      method: incoming.method,
      path: proxy.strips ? incoming.url.slice(prefix.length) || "/" : incoming.url,
      headers: { ...incoming.headers, host: new URL(proxy.upstream).host, "x-forwarded-for": incoming.socket.remoteAddress },
    });
  };
  const listener = createServer((incoming, response) => {
    const outgoing = forward(incoming).on("error", () => response.destroy());
    incoming.pipe(outgoing).on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  }).listen(0, "127.0.0.1");
  listener.on("upgrade", (incoming, browser) => {
    const hangUp = () => browser.destroy();
    const join = (answer, server, head) => {
      const headers = Object.entries(answer.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      browser.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("")}\r\n`);
      browser.write(head);
      pipeline(browser, server, browser, hangUp);
    };
    forward(incoming).on("upgrade", join).on("response", hangUp).on("error", hangUp).end();
  });
  await once(listener, "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${listener.address().port}${prefix}`;
  return proxy;
}

test("the editor works under a sub-path, whether or not the proxy takes it off", async () => {
  const proxy = await startProxy();
  const server = await startServer({ args: ["--public-url", proxy.url] });
  proxy.upstream = server.url;
  const flow = mainJob(await startTarget(503));
  flow.nodes.find((node) => node.type === "http-in").config.Auth = "Public";
  await server.deploy(flow);
  const context = await openBrowser();
  const page = await context.newPage();

  for (const [round, strips] of [false, true].entries()) {
    proxy.strips = strips;
    await context.clearCookies();
    await page.goto(loginLink(server));
    await page.waitForURL(`${proxy.url}/flows`);
    expect(await context.cookies()).toMatchObject([{ path: "/tools/pinflow/api", httpOnly: true, sameSite: "Strict" }]);
    await page.goto(`${proxy.url}/flows/orders`);
    await page.getByText("Retry queue - ").first().waitFor();
    expect((await fetch(`${proxy.url}/in/orders`, { method: "POST", body: "{}" })).status).toBe(202);
    await page
      .getByText(`Retry queue - ${round + 1}`)
      .first()
      .waitFor();
  }
  expect(proxy.strays).toEqual([]);

  await page.goto(loginLink(server).replace(proxy.url, server.url));
  await page.waitForURL(`${server.url}/tools/pinflow/flows`);
});

test("the list of flows and a flow each load under 500 KB", async ({ annotate }) => {
  const server = await startServer();
  await server.deploy(mainJob(await startTarget()));
  const page = await openEditor(server);
  for (const path of ["/flows", "/flows/orders"]) {
    const tab = await page.context().newPage();
    await (await page.context().newCDPSession(tab)).send("Network.clearBrowserCache");
    await tab.goto(server.url + path, { waitUntil: "networkidle" });
    await (path === "/flows" ? tab.getByRole("heading", { name: "Flows" }) : tab.getByText("Retry queue - Empty"))
      .first()
      .waitFor();
    const sizes = await tab.evaluate(() => performance.getEntries().map((entry) => entry.transferSize ?? 0));
    const bytes = sizes.reduce((sum, size) => sum + size);
    await annotate(`${path} loads ${bytes} bytes`);
    expect(bytes, path).toBeGreaterThan(100_000);
    expect(bytes, path).toBeLessThan(500_000);
    await tab.close();
  }
});
