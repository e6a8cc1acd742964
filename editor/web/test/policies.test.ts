import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, node, openFlow } from "./support/flow";
import { dialog, go, row, shows } from "./support/pages";
import { mainJob, startServer, startTarget } from "./support/server";

const field = (within, name) => within.getByLabel(name, { exact: true });
const tester = (page) => page.getByRole("region", { name: "Test" });
const waits = (page) => tester(page).locator(".timeline > li > :last-child").allTextContents();
const errorOf = (control) =>
  control.evaluate((input) => document.getElementById(input.getAttribute("aria-describedby")).textContent);
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

const serverTrouble = (maxAttemptsTotal) => ({
  name: "Server trouble",
  appliesTo: ["Error"],
  matchers: [{ type: "regex", pattern: "^5\\d\\d:" }],
  budget: { maxAttemptsPerError: 10, maxAttemptsTotal, delayStrategy: { type: "fixed", delayMs: 10 } },
});

function policyJob(target, config) {
  const flow = mainJob(target, config);
  flow.nodes.find(({ id }) => id === "retry").type = "policy";
  flow.wires.find(({ from }) => from === "retry.MaxRetries").from = "retry.GaveUp";
  return flow;
}

test("a policy is made, tested while it is edited, and deleted", async () => {
  const server = await startServer();
  const page = await openEditor(server, "/policies");
  await shows(page, "No retry policies yet");
  expect(await page.locator(".shell-nav").evaluate((nav) => nav.scrollWidth - nav.clientWidth)).toBe(0);
  await button(page, "New policy").click();
  await field(page, "Name").fill("Partner <b>APIs</b>");
  await page.keyboard.press("Enter");
  await shows(tester(page), "5 retries over 31 min");
  const saved = () => server.api("GET", "retrypolicies/partner-b-apis-b");

  await go(page, "New group");
  await button(page, "Save group").click();
  await shows(page, "Give the group a name.");
  await page.keyboard.type("Transient");
  await field(page, "Matcher 1").selectOption("Error type is");
  await field(page, "Matcher 1: value").fill("HttpRequestException");
  await button(page, "Add a matcher").click();
  await field(page, "Matcher 2").selectOption("Text matches regex");
  await field(page, "Matcher 2: pattern").pressSequentially(".*(");
  await shows(tester(page), /In “Transient”, matcher 2: is no pattern/);
  await button(page, "Save group").click();
  await eventually(() => errorOf(field(page, "Matcher 2: pattern"))).toContain("missing closing )");
  await field(page, "Matcher 2: pattern").fill("^5\\d\\d:");
  await field(page, "First wait").fill("1,5");
  expect(await errorOf(field(page, "First wait"))).toContain("Type a time");
  await field(page, "First wait").fill("30");
  await field(page, "First wait: unit").selectOption("seconds");
  await field(page, "Limit for the whole flow").selectOption("No limit");
  await eventually(() => waits(page)).toEqual(["wait 30 s", "wait 1 min", "wait 2 min", "wait 4 min", "wait 8 min", "gives up"]);
  await shows(tester(page), "Per-message cap reached (5) in group 'Transient'");
  expect((await saved()).groups).toHaveLength(1);
  await checkView(page, "policy-group");

  await go(page, "Flows");
  await button(dialog(page, "Discard your changes?"), "Cancel").click();
  await button(page, "Save group").click();
  await shows(page, "30 s, then ×2 each time, up to 30 min");
  await expect.poll(() => page.locator(".policy-group-name").allTextContents()).toEqual(["Transient", "Any error"]);
  expect((await saved()).groups[1]).toMatchObject({
    priority: 10,
    matchers: [
      { type: "exceptionType", value: "HttpRequestException" },
      { type: "regex", pattern: "^5\\d\\d:" },
    ],
    budget: { maxAttemptsTotal: null, delayStrategy: { type: "exponential", initialDelayMs: 30_000, maxDelayMs: 1_800_000 } },
  });
  await tester(page).getByRole("radio", { name: "Bad result" }).check();
  await shows(tester(page), "No matching group (default block)");

  await field(page, "Name").fill("Partners");
  await button(page, "Remove Any error").click();
  await button(page, "Remove").click();
  await shows(page, "Removed Any error");
  expect(await saved()).toMatchObject({ name: "Partner <b>APIs</b>", groups: [{ id: "transient" }] });
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Partners" }).waitFor();
  await button(page, "Delete…").click();
  await button(page, "Delete").click();
  await shows(page, "No retry policies yet");
});

test("a save over someone else's is a conflict, and keeps what it does not edit", async () => {
  const server = await startServer();
  const locked = `{"name": "Locked", "appliesTo": ["BadResult"], "action": "Block", "alertMode": "Silent",
    "matchers": [{"type": "jsonPath", "path": "$.id", "value": 9007199254740993}]}`;
  await server.api("PUT", "retrypolicies/p", `{"name": "Mine", "groups": [${locked}]}`);
  const page = await openEditor(server, "/policies/p/groups/locked");
  await field(page, "Name").fill("Held");
  const theirs = `{"name": "Theirs", "groups": [${JSON.stringify(serverTrouble(5))}, ${locked}]}`;
  await server.api("PUT", "retrypolicies/p", theirs, { "If-Match": "*" });
  await button(page, "Save group").click();
  await shows(page, "Their version: Theirs");
  await checkView(page, "policy-conflict");
  await button(page, "Apply my change").click();
  await shows(page, "Saved Held");
  const text = await page.evaluate(async () => (await fetch("/api/retrypolicies/p")).text());
  expect(text).toContain('"value":9007199254740993');
  expect(JSON.parse(text)).toMatchObject({
    name: "Theirs",
    groups: [{ id: "server-trouble" }, { id: "locked", name: "Held", alertMode: "Silent", action: "Block" }],
  });
});

test("a spent budget shows on the flow and in the usage, leads to its failures, and is reset", async () => {
  const [server, target] = await Promise.all([startServer(), startTarget(503)]);
  await server.api("PUT", "retrypolicies/partners", { name: "Partners", groups: [serverTrouble(3)] });
  const page = await openEditor(server, `/flows/${await server.deploy(policyJob(target, { Policy: "partners" }))}?node=retry`);
  await shows(node(page, "retry"), "3 of 3 left");
  await server.post("orders", '{"id":1}');
  await shows(page, /The retry budget of Server trouble ran out/);
  await shows(node(page, "retry"), "0 of 3 left");
  await shows(page.getByRole("region", { name: "Activity" }), "0 of 3 left");
  await checkView(page, "policy-spent");

  await go(page, "Retry policies");
  await shows(row(page, "orders"), "1 spent");
  await checkView(page, "policies");
  await go(page, "Partners");
  await shows(row(page, "3 of 3"), "1 refused since");
  await checkView(page, "policy");
  await go(page, "Failures");
  await expect.poll(() => field(page, "Policy group").inputValue()).toBe("server-trouble");
  await row(page, "Dead letter").getByText("Dead letter").click();
  await shows(page.getByRole("dialog"), "Group total cap reached (3) for group 'Server trouble'");
  await shows(page.getByRole("dialog"), "server-trouble");
  await page.goto(`${server.url}/exchanges?flow=orders&group=another`);
  await shows(page, "No exchange matches");

  await page.goto(`${server.url}/flows/orders`);
  await button(page, "Reset…").click();
  await button(page, "Reset").click();
  await shows(node(page, "retry"), "3 of 3 left");
  await page.getByText(/The retry budget of/).waitFor({ state: "detached" });
});

test("a node has a shared policy or groups of its own, and setting one clears the other", async () => {
  const { page, saved } = await openFlow(
    policyJob({ url: "http://127.0.0.1:9/" }, { Groups: [serverTrouble(3)] }),
    "?node=retry",
  );
  const config = () => eventually(async () => (await saved()).nodes.find(({ id }) => id === "retry").config);
  await button(page, "Server trouble").click();
  const form = dialog(page, "Server trouble");
  await field(form, "Name").fill("Outages");
  await button(form, "Add a matcher").click();
  await field(form, "Matcher 2").selectOption("Body's JSON field");
  await field(form, "Matcher 2: path").fill("$.code");
  await button(form, "Apply").click();
  await eventually(() => errorOf(field(form, "Matcher 2"))).toContain("applies only to BadResult");
  await form.getByRole("checkbox", { name: /^Bad result/ }).check();
  await form.getByRole("radio", { name: "Linear" }).check();
  await shows(tester(page), "3 retries over 60 ms");
  await checkView(page, "policy-inline-group");
  await button(form, "Apply").click();
  await config().toMatchObject({ Groups: [{ id: "server-trouble", name: "Outages", appliesTo: ["Error", "BadResult"] }] });
  await checkView(page, "policy-inline");

  await button(page, "New policy…").click();
  await field(dialog(page, "New policy"), "Name").fill("Shared");
  await page.keyboard.press("Enter");
  await config().toEqual({ Policy: "shared" });
  await go(page, "Open this policy");
  await page.getByRole("heading", { name: "Shared" }).waitFor();
  await page.goBack();

  await button(page, "Add a group").click();
  await field(dialog(page, "New group"), "Name").fill("Own");
  await page.keyboard.press("Enter");
  await config().toEqual({ Groups: [expect.objectContaining({ name: "Own" })] });
});
