import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Session } from "../../src/workbench/engine/session.js";
import { ROOT } from "../cli/harness.js";

const settings = { float: "fast", lanes: "auto", subgroupSize: 32 } as const;

function sessionOf(files: Record<string, string | Uint8Array>) {
  const named = Object.entries(files).map(([name, data]) => ({ name, bytes: new Uint8Array(Buffer.from(data)) }));
  return new Session({ files: named, main: named[0].name, settings });
}

const examples = (...names) =>
  sessionOf(Object.fromEntries(names.map((name) => [name, readFileSync(join(ROOT, "examples", name))])));

test.each([
  [["triangle.job.json", "triangle.vertex.s", "triangle.pixel.s"]],
  [["prefix-sum.job.json", "prefix-sum.s"]],
  [["julia.s"]],
])("the SPIR-V listing is what spirv-dis prints of the module that is downloaded: %s", (names) => {
  const session = examples(...names);
  const [{ bytes }] = session.download("module").files;
  const theirs = execFileSync("spirv-dis", ["--raw-id", "--no-header", "-"], { input: bytes, encoding: "utf8" });
  const wordsOf = (text) =>
    text
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/ +/));
  const ours = wordsOf(session.inspect().module.spirv.text);
  const ids = new Map(ours.map((words, n) => [words[0], wordsOf(theirs)[n][0]]));
  // Constants are spelt differently.
  const plain = (lines, id) =>
    lines.map((words) =>
      words
        .slice(0, words[2] === "OpConstant" ? 4 : undefined)
        .map(id)
        .join(" "),
    );
  expect(plain(ours, (word) => (/^%\D/.test(word) ? ids.get(word) : word))).toEqual(
    plain(wordsOf(theirs), (word) => word),
  );
});

test("a large graph comes in parts, and a pc finds its own", () => {
  const skip = (n) => `s_cmp_eq_u32 s2, ${n}\ns_cbranch_scc1 l${n}\nglobal_store_dword v0, v1, s[0:1]\nl${n}:\n`;
  const session = sessionOf({ "a.s": `${Array.from({ length: 64 }, (_, n) => skip(n)).join("")}s_endpgm` });
  const pc = 63 * 16 + 8;
  const { part, parts, nodes } = session.graph("before", undefined, pc);
  expect([part, parts]).toEqual([1, 2]);
  expect(nodes.find(({ pcs }) => pcs.includes(pc)).lines).toEqual(["global_store_dword v0, v1, s[0:1]"]);
});

test("a pixel shader without a job runs with a partner, and a fault keeps the steps before it", () => {
  const pixel = sessionOf({ "a.s": "v_mov_b32 v0, 1.0\nexp mrt0 v0, v0, v0, v0 done vm\ns_endpgm" });
  expect([...pixel.run().regions[0].picture.pixels.subarray(0, 4)]).toEqual([255, 255, 255, 255]);
  const stray = sessionOf({ "a.s": "v_mov_b32 v1, 8\nglobal_store_dword v[1:2], v0, off\ns_endpgm" }).record(undefined);
  expect([[...stray.pcs], stray.cut]).toEqual([[0], expect.stringContaining("stray address")]);
});

test("a job's faults get their places", () => {
  expect(sessionOf({ "a.job.json": '{\n  "version": 1 2' }).inspect().problems[0].place).toEqual({
    file: "a.job.json",
    line: 2,
    column: 16,
  });
});

test("the plan leads to every use of each descriptor", () => {
  const load = (descriptor) =>
    `buffer_load_dword v1, v0, ${descriptor}, 0 offen\nbuffer_store_dword v1, v0, s[8:11], 0 offen\n`;
  const { resources } = sessionOf({ "a.s": `${load("s[0:3]")}${load("s[0:3]")}s_endpgm` }).inspect().module;
  expect(resources.map(({ origin, uses }) => [origin, ...uses.map(({ pc }) => pc)])).toEqual([
    ["user[0]", 0, 16],
    ["user[8]", 8, 24],
  ]);
});
