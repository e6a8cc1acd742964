import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { checkView } from "./support/browser";
import { button, node, openFlow } from "./support/flow";

/** An FTP server that knows one password and has no folder to show. */
async function startFtp(password) {
  const answer = (line) => {
    if (line.startsWith("USER")) return "331 password";
    if (line.startsWith("PASS")) return line === `PASS ${password}` ? "230 welcome" : "530 Login incorrect";
    return line.startsWith("TYPE") ? "200 binary" : "502 not here";
  };
  const server = createServer((socket) => {
    socket.on("error", () => socket.destroy()).on("data", (line) => socket.write(`${answer(String(line).trim())}\r\n`));
    socket.write("220 ready\r\n");
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

test("the Test button tries what was just typed, and its result goes when the settings change", async () => {
  const address = await startFtp("right-one");
  const nodes = [
    { id: "fetch", type: "sftp-in" },
    { id: "log", type: "log" },
    { id: "put", type: "ftp-out", config: { Path: "a.json" } },
  ];
  const wires = [
    { from: "fetch.Output", to: "log.Input" },
    { from: "log.Output", to: "put.Input" },
  ];
  const { page, saved } = await openFlow({ format: 1, id: "files", name: "Files", nodes, wires }, "?node=put");
  const panel = page.getByRole("complementary", { name: "Selection" });
  const connection = panel.getByRole("textbox", { name: /^Connection\W*$/ });
  const press = () => button(panel, "Test connection").click();
  await press();
  await panel.getByText("First fix Connection").waitFor();

  await connection.fill(`ftp://acme:wrong-one@${address}?tls=off`);
  await press();
  await panel.getByText(`Cannot connect to ftp://${address}: 530 Login incorrect`).waitFor();
  await checkView(page, "connection-refused");

  await connection.fill(`ftp://acme:right-one@${address}?tls=off`);
  await press();
  await panel.getByText(`Signed in to ftp://${address}`).waitFor();
  expect(JSON.stringify(await saved())).not.toContain("right-one");
  await panel.getByRole("textbox", { name: /^Path\W*$/ }).fill("b.json");
  await panel.getByText("Signed in to").waitFor({ state: "detached" });

  await node(page, "fetch").click();
  await panel.getByRole("textbox", { name: /^HostKey/ }).waitFor();
  await checkView(page, "connection-sftp");
  await node(page, "log").click();
  await button(panel, "Test connection").waitFor({ state: "detached" });
});
