// Prints how quickly a 500-node flow opens and pans while records run through it. Run it with `make bench-editor`.
import { expect, test } from "vitest";
import { openEditor } from "../test/support/browser";
import { startServer } from "../test/support/server";

const [rows, columns] = [25, 20];
const frames = 240;

/** Each row is an Inject that fires every second into a chain of Set nodes. */
function largeFlow(id, placed) {
  const flow = { format: 1, id, name: id, nodes: [], wires: [], layout: {} };
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const node = `n${row}-${column}`;
      const step = { type: "set", config: { Fields: { step: column } } };
      flow.nodes.push({ id: node, ...(column === 0 ? { type: "inject", config: { Payload: {}, EverySeconds: 1 } } : step) });
      if (column > 0) flow.wires.push({ from: `n${row}-${column - 1}.Output`, to: `${node}.Input` });
      if (placed) flow.layout[node] = [column * 280, row * 150];
    }
  }
  return flow;
}

async function timeOpening(page, url) {
  await page.goto(url, { waitUntil: "commit" });
  const time = await page.waitForFunction(() => document.querySelector("[data-wire]") && performance.now());
  return Math.round(await time.jsonValue());
}

/** Scrolls the canvas out and back, one step in each frame, and gives the frames' lengths. */
function pan(frames) {
  const pane = document.querySelector(".react-flow__pane");
  const lengths = [];
  let last = 0;
  return new Promise((done) => {
    requestAnimationFrame(function step(now) {
      if (last) lengths.push(now - last);
      last = now;
      if (lengths.length === frames) return done(lengths);
      const way = lengths.length < frames / 2 ? 1 : -1;
      pane.dispatchEvent(new WheelEvent("wheel", { deltaX: 16 * way, deltaY: 6 * way, bubbles: true, cancelable: true }));
      requestAnimationFrame(step);
    });
  });
}

async function timePanning(page) {
  const drawn = await page.locator("[data-node]").count();
  const lengths = (await page.evaluate(pan, frames)).sort((a, b) => a - b);
  const at = (share) => lengths[Math.floor((frames - 1) * share)].toFixed(1);
  return `median ${at(0.5)} ms, 95% ${at(0.95)} ms, longest ${at(1)} ms a frame (${drawn} nodes in sight)`;
}

test("a 500-node flow with traffic", async () => {
  const server = await startServer();
  await server.deploy(largeFlow("large", true));
  await server.api("POST", "flows/import", largeFlow("unplaced", false));
  const page = await openEditor(server);
  await page.setViewportSize({ width: 1920, height: 1080 });
  const lines = [`open, first visit:  ${await timeOpening(page, `${server.url}/flows/large`)} ms`];
  lines.push(`open, no layout:    ${await timeOpening(page, `${server.url}/flows/unplaced`)} ms`);
  lines.push(`open, cached:       ${await timeOpening(page, `${server.url}/flows/large`)} ms`);

  await page.locator(".wire-traffic").first().waitFor({ state: "attached" });
  lines.push(`pan, with counters: ${await timePanning(page)}`);
  await page.keyboard.press("f");
  await expect.poll(() => page.locator("[data-node]").count()).toBe(rows * columns);
  lines.push(`pan, whole flow:    ${await timePanning(page)}`);
  console.log(lines.join("\n"));
}, 300_000);
