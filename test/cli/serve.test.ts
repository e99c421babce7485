import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readFrames } from "../../src/cli/serve/frames.js";
import { agcHeader, COMPUTE, code, PIXEL } from "../formats/dumps.js";
import { folderWith, MAIN, ROOT } from "./harness.js";

const [COMPILE, PLAN] = [1, 2];
const compute = code(COMPUTE, "gfx1030", 32);
const words = (...values: number[]) => new Uint8Array(Uint32Array.from(values).buffer);

function request(id: number, operation: number, json: object | string, ...data: Uint8Array[]) {
  const text = Buffer.from(typeof json === "string" ? json : JSON.stringify(json));
  const bytes = Buffer.concat(data);
  return Buffer.concat([words(1, id, operation, text.length, bytes.length), text, bytes]);
}

function startServer() {
  const server = spawn(process.execPath, [MAIN, "serve", "--no-cache"], { stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => void server.kill());
  const exited = once(server, "exit").then(([status]) => status);
  const replies = readFrames(server.stdout);
  const ask = async (bytes: Uint8Array) => {
    server.stdin.write(bytes);
    const { id, code: status, json, data } = (await replies.next()).value;
    return { id, status, data, ...JSON.parse(Buffer.from(json).toString()) };
  };
  return { server, exited, ask };
}

test("the client in C gets the module that compile writes", () => {
  const { wavelift, path } = folderWith({ "a.bin": code(PIXEL), "bad.bin": words(0xffff_ffff) });
  execFileSync("clang-22", [
    "-std=c99",
    "-Wall",
    "-Wextra",
    "-Werror",
    join(ROOT, "examples/client.c"),
    "-o",
    path("client"),
  ]);
  const server = [process.execPath, MAIN, "serve", "--cache-dir", "cache"];
  const client = (file: string) =>
    spawnSync(path("client"), [file, "a.spv", '{"wave": 32}', ...server], { cwd: path(""), encoding: "utf8" });
  const [plan, module] = client("a.bin")
    .stdout.trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(plan.plan.images).toHaveLength(1);
  expect(module.info.resources.plan).toEqual(plan.plan);
  wavelift("compile a.bin --wave 32");
  expect(readFileSync(path("a.spv"))).toEqual(readFileSync(path("out/a.pixel.spv")));
  expect(client("bad.bin")).toMatchObject({ status: 1, stderr: expect.stringContaining("not an instruction") });
});

test("a launch is asked for the pages that its plan reads, and gets its descriptors and its variant", async () => {
  const { ask } = startServer();
  const image = [0x100, 60 << 20, 0, 0xa000_0fac, 0, 0, 0, 0];
  const launch = { userData: [0x5040, "0xffff8000"], codeAddress: "0x1000" };
  const first = await ask(request(1, PLAN, { launch }, code(PIXEL)));
  expect(first).toMatchObject({ status: 2, pages: ["0x800000005000"], data: words(0x5000, 0x8000) });

  const memory = [{ address: "0x800000005040", size: 48 }];
  const withTable = (operation: number) =>
    request(2, operation, { launch: { ...launch, memory } }, code(PIXEL), words(...image, 2, 0, 0, 0));
  const planned = await ask(withTable(PLAN));
  expect(planned).toMatchObject({ status: 0, images: [image], samplers: [[2, 0, 0, 0]] });
  const { info, spirvBytes, data } = await ask(withTable(COMPILE));
  expect(info.resources).toMatchObject({ variant: planned.variant, bindings: [{ view: "3d", texels: "uint" }, {}] });
  expect(data).toHaveLength(spirvBytes);
  const unmapped = request(3, PLAN, { launch: { ...launch, unmapped: first.pages } }, code(PIXEL));
  expect(await ask(unmapped)).toMatchObject({ status: 0, images: [] });

  const caller = code("s_swappc_b64 s[0:1], s[0:1]\ns_endpgm");
  const call = { userData: [0x9000, 0] };
  expect(await ask(request(4, COMPILE, { userDataWords: 2, launch: call }, caller))).toMatchObject({
    pages: ["0x9000"],
  });
  const linked = { userDataWords: 2, launch: { ...call, memory: [{ address: 0x9000, size: 8 }], unmapped: [0x9000] } };
  expect(await ask(request(5, COMPILE, linked, caller, code("s_nop 0\ns_setpc_b64 s[0:1]")))).toMatchObject({
    instructions: 4,
  });
});

test("a request may size a kernel's dynamic stack", async () => {
  const { ask } = startServer();
  const kernel = Buffer.from("k: s_endpgm\n.amdhsa_kernel k\n.amdhsa_uses_dynamic_stack 1\n.end_amdhsa_kernel");
  const withStack = (stackBytes: number) => ask(request(1, COMPILE, { name: "k.s", stackBytes }, kernel));
  expect(await withStack(8192)).toMatchObject({ status: 0 });
  expect(await withStack(300_000)).toMatchObject({ status: 1, error: expect.stringContaining("k needs 300000") });
});

test("a bad request fails alone, and one that is too large is refused before it is sent", async () => {
  const { ask, server, exited } = startServer();
  const failures = [
    [request(1, 9, "", compute), /no operation 9/],
    [request(2, COMPILE, "{", compute), /not valid JSON/],
    [request(3, COMPILE, { wav: 32 }, compute), /did you mean "wave"/],
    [request(4, COMPILE, { headerBytes: 4000 }, compute), /need 4000/],
    [request(5, COMPILE, ""), /the code is empty/],
    [words(1, 6, COMPILE, 2 << 20, 0), /at most 1 MiB of JSON/],
  ] as const;
  for (const [index, [bytes, error]] of failures.entries()) {
    expect(await ask(bytes)).toMatchObject({ id: index + 1, status: 1, error: expect.stringMatching(error) });
  }
  server.stdin.write(new Uint8Array(2 << 20));
  const header = agcHeader(0, [[0x207, 16]]);
  const reply = await ask(request(7, COMPILE, { headerBytes: header.length }, compute, header));
  expect(reply).toMatchObject({ id: 7, status: 0, info: { localSize: [16, 1, 1] } });
  server.stdin.end();
  expect(await exited).toBe(0);
});

test("another protocol ends the server", async () => {
  const { ask, exited } = startServer();
  expect(await ask(Buffer.from("help\n"))).toMatchObject({ status: 3, error: expect.stringContaining("version") });
  expect(await exited).toBe(1);
});
