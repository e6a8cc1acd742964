import { openEditor } from "./browser";
import { startServer } from "./server";

export const canvas = (page) => page.getByRole("application", { name: "Canvas" });
export const node = (page, id) => page.locator(`[data-node="${id}"]`);
export const palette = (page, name) =>
  page.getByRole("complementary", { name: "Palette" }).getByRole("option", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Opens a flow as a draft on a new server. `saved` gives what the server has of it. */
export async function openFlow(flow, query = "", serverOptions = {}) {
  const server = await startServer(serverOptions);
  const { id } = await server.api("POST", "flows/import", flow);
  const page = await openEditor(server, `/flows/${id}${query}`);
  await canvas(page).waitFor();
  const saved = () => server.api("GET", `flows/${id}`);
  const savedWires = async () => ((await saved()).wires ?? []).map(({ from, to }) => `${from}>${to}`).sort();
  return { server, page, saved, savedWires };
}
