import { expect, test } from "vitest";
import { checkView, openEditor } from "./support/browser";
import { button, node } from "./support/flow";
import { shows } from "./support/pages";
import { startServer } from "./support/server";

const Connection = "sqlite://shop.db";

const flow = {
  format: 1,
  id: "rollup",
  name: "Roll-up",
  nodes: [
    { id: "in", type: "http-in", config: { Path: "orders" } },
    { id: "tick", type: "http-in", config: { Path: "tick" } },
    { id: "all", type: "aggregate" },
    { id: "make", type: "sql-out", config: { Connection, Query: "CREATE TABLE IF NOT EXISTS orders (id PRIMARY KEY)" } },
    { id: "save", type: "sql-out", config: { Connection, Table: "orders", Key: ["id"] } },
    { id: "read", type: "sql-in", config: { Connection, Query: "SELECT *\nFROM orders", Cursor: "id" } },
  ],
  wires: [
    { from: "in.Output", to: "all.Input" },
    { from: "tick.Output", to: "all.Flush" },
    { from: "all.Output", to: "make.Input" },
    { from: "make.Output", to: "save.Input" },
    { from: "save.Output", to: "read.Input" },
  ],
};

test("an Aggregate is rolled up into a table, by hand and by its Flush pin", async () => {
  const server = await startServer();
  const id = await server.deploy(flow);
  const page = await openEditor(server, `/flows/${id}`);
  const sent = async () => (await server.api("GET", `flows/${id}/status`)).nodes.save.succeeded;
  await shows(node(page, "all"), "Flush");
  await server.post("orders", '{"id":1}');
  await server.post("orders", '{"id":2}');
  await button(node(page, "all"), "Collected - 2").click();
  const drawer = page.getByRole("dialog", { name: /^Waiting in/ });
  await shows(drawer, "With its list");
  await checkView(page, "collected");
  await button(drawer, "Roll up now").click();
  await shows(drawer, "No records wait here");
  await server.post("orders", '{"id":3}');
  await server.post("tick", "{}");
  await expect.poll(sent).toBe(2);

  for (const shown of ["all", "save", "read"]) {
    await page.goto(`${server.url}/flows/${id}?node=${shown}`);
    if (shown === "all") await shows(page, "Keeps a list for each value");
    else {
      await button(page, "Test connection").click();
      await shows(page, "Reached the database shop.db on SQLite");
    }
    await checkView(page, `rollup-${shown}`);
  }
});
