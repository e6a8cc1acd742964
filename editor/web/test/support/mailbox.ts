import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

/** A relay with no login that keeps each mail's source. The Go tests cover encryption. */
export async function startMailbox() {
  const mailbox = { mails: [], url: "" };
  const listener = createServer((socket) => {
    let data = null;
    socket.write("220 ready\r\n");
    createInterface({ input: socket, crlfDelay: Infinity })
      .on("error", () => socket.destroy())
      .on("line", (line) => {
        if (data && line !== ".") return data.push(line.replace(/^\./, ""));
        if (data) mailbox.mails.push(data.join("\n"));
        data = line === "DATA" ? [] : null;
        socket.write(data ? "354 go on\r\n" : line === "QUIT" ? "221 bye\r\n" : "250 ok\r\n");
      });
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => void listener.close());
  mailbox.url = `smtp://127.0.0.1:${listener.address().port}?tls=off`;
  return mailbox;
}

/** A mail's HTML with its logo in place, as a mail program shows it. */
export function htmlOf(mail) {
  const part = (type) => mail.match(new RegExp(`Content-Type: ${type}[^]*?\n\n([^]*?)\n--`))[1];
  const escaped = part("text/html").replaceAll("=\n", "").replaceAll("%", "%25").replaceAll("=", "%");
  return decodeURIComponent(escaped).replace("cid:logo.png", `data:image/png;base64,${part("image/png").replaceAll("\n", "")}`);
}
