/** Serves the workbench's static files, and one input, to this machine alone. */

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseJson } from "../formats/json.js";
import { kindOfFile } from "../formats/kinds.js";
import { within } from "../formats/messages.js";
import { decodeText } from "../formats/text.js";
import { InputError } from "../isa/errors.js";
import { readFile, systemMessage } from "./files.js";
import { inputAt } from "./findInputs.js";
import { describeError } from "./outcome.js";
import { printLine } from "./output.js";

const LOOPBACK = "127.0.0.1";
const PAGE = fileURLToPath(new URL("../workbench", import.meta.url));
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".txt": "text/plain",
};

interface Answer {
  readonly status: number;
  readonly type: string;
  readonly body: Uint8Array | string;
}

function refusal(status: number, body: string): Answer {
  return { status, type: "text/plain", body };
}

function namesIn(json: unknown): string[] {
  if (typeof json !== "object" || json === null) return [];
  return Object.entries(json).flatMap(([key, value]) =>
    key === "file" && typeof value === "string" ? value : namesIn(value),
  );
}

/** Each file's path, by the name that the page knows it by. A faulty job is served too: the page shows its fault. */
function filesOf(path: string): [name: string, path: string][] {
  const bytes = within(path, () => readFile(path));
  const { header } = inputAt(path);
  let named = header === undefined ? [] : [basename(header)];
  try {
    if (kindOfFile(path, bytes) === "job") named = namesIn(parseJson(decodeText(bytes)));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  const files = [...new Set([basename(path), ...named])].map((name): [string, string] => [
    name,
    resolve(dirname(path), name),
  ]);
  return files.filter(([, file]) => existsSync(file));
}

/** Files are read anew for each request, so that reloading the page shows what has changed. */
function answerTo(name: string, input: string | undefined): Answer {
  if (readdirSync(PAGE).includes(name))
    return { status: 200, type: TYPES[extname(name)], body: readFile(join(PAGE, name)) };
  const files = input !== undefined && name.startsWith("input") ? filesOf(input) : [];
  if (name === "input")
    return { status: 200, type: "application/json", body: JSON.stringify(files.map(([known]) => known)) };
  const file = files.find((_, n) => name === `input/${n}`);
  return file
    ? { status: 200, type: "application/octet-stream", body: readFile(file[1], file[0]) }
    : refusal(404, "not found");
}

/** The secret folder keeps out other users of the machine, and the check of the host other sites. */
function answerRequest(
  { method, headers, url = "" }: IncomingMessage,
  secret: string,
  input: string | undefined,
): Answer {
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? ""))
    return refusal(403, "this is served to localhost only");
  if (method !== "GET") return refusal(405, "only GET is served");
  const [path] = url.split("?");
  if (!path.startsWith(`/${secret}/`)) return refusal(404, "open the address that wavelift view printed");
  try {
    return answerTo(path.slice(secret.length + 2) || "index.html", input);
  } catch (error) {
    return refusal(500, describeError(error, false));
  }
}

export async function viewCommand(input: string | undefined, { port }: { readonly port: number }): Promise<boolean> {
  if (!existsSync(PAGE)) throw new InputError("the workbench isn't built; run npm run build");
  if (input !== undefined) filesOf(input);
  const secret = randomBytes(8).toString("hex");
  const server = createServer((request, response) => {
    const { status, type, body } = answerRequest(request, secret, input);
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    };
    response.writeHead(status, headers).end(body);
  });
  await new Promise<void>((listening, fail) => {
    server.once("error", (error) => fail(new InputError(`can't serve on port ${port}: ${systemMessage(error)}`)));
    server.listen(port, LOOPBACK, listening);
  });
  const address = server.address() as AddressInfo;
  printLine(`http://${LOOPBACK}:${address.port}/${secret}/${input === undefined ? "" : "?input"}`);
  console.error("Open that address in a browser. Ctrl+C stops the server.");
  return true;
}
