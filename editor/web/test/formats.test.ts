import { expect, test } from "vitest";
import { checkView } from "./support/browser";
import { openFlow } from "./support/flow";

test("a file node shows the settings of the format that its Path stands for, and those that are set", async () => {
  const Columns = [{ Name: "Amount", Type: "Number", Notation: "1.234,56" }];
  const nodes = [
    { id: "read", type: "file-in", config: { Path: "in/*.CSV", Columns } },
    { id: "convert", type: "convert", config: { From: "JSON", To: "XML" } },
  ];
  const wires = [{ from: "read.Output", to: "convert.Input" }];
  const { page } = await openFlow({ format: 1, id: "formats", name: "Formats", nodes, wires }, "?node=read");
  const panel = page.getByRole("complementary", { name: "Selection" });
  const field = (name) => panel.getByRole("textbox", { name: new RegExp(`^${name}\\W*$`) });
  await field("Delimiter").waitFor();
  await expect.poll(() => field("Element").count()).toBe(0);
  await checkView(page, "formats-csv");

  await field("Path").fill("in/*.xml");
  await field("Element").waitFor();
  await expect.poll(() => field("Delimiter").count()).toBe(0);
  await expect.poll(() => field("Notation").count()).toBe(1);
});
