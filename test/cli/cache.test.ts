import { execFile } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CompileCache } from "../../src/cli/compileCache.js";
import { compile } from "../../src/compile.js";
import { readInput } from "../../src/formats/input.js";
import { DEFAULT_TARGET } from "../../src/ir/target.js";
import { agcHeader, COMPUTE, code } from "../formats/dumps.js";
import { folderWith, MAIN, ROOT } from "./harness.js";

const dump = (n: number) => code(`v_add_nc_u32 v0, ${n}, v0\n${COMPUTE}`, "gfx1030", 32);
const dumps = (length: number) => Object.fromEntries(Array.from({ length }, (_, n) => [`d/${n}.bin`, dump(n)]));
const COMPILE = "compile d --json --workers 1 --cache-dir cache";

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();
const contentsOf = (folder: string) => filesIn(folder).map((path) => readFileSync(path, "hex"));

const modulesIn = (folder: string) => filesIn(folder).filter((path) => readFileSync(path).includes("entryPoint"));

/** The fifth write to the cache, after two modules and their receipts, stops halfway, and then does `what`. */
const interruption = (what: string) => `
  const fs = require("fs"), write = fs.writeFileSync;
  let writes = 0;
  fs.writeFileSync = (path, data, ...rest) => {
    if (!/^cache/.test(path) || ++writes < 5) return write(path, data, ...rest);
    write(path, data.subarray(0, 100));
    ${what};
  };
  require("module").syncBuiltinESMExports();`;

test("an entry serves only the same code, registers, options and variant", () => {
  const cache = new CompileCache(folderWith({}).path("cache"));
  const shaderOf = (n: number, overrides = {}) => readInput("a.bin", dump(n), overrides).shaders[0].load().shader;
  const launch = (base: number, flags: number) => ({
    inputs: { userData: [base, 0, 64, flags, 0], codeAddress: 0, read: () => undefined },
  });
  const pointing = (pc: number) => ({ ...shaderOf(0), code: { ...shaderOf(0).code, pointers: new Map([[0, pc]]) } });
  const different = [
    [shaderOf(0), {}],
    [shaderOf(1), {}],
    [shaderOf(0, { workgroupSize: [16, 1, 1] }), {}],
    [shaderOf(0, { alignment: "console" }), {}],
    [pointing(4), {}],
    [pointing(8), {}],
    [shaderOf(0), { lanes: "wave" }],
    [shaderOf(0), { target: { ...DEFAULT_TARGET, cutsLoops: true } }],
    [shaderOf(0), launch(0, 0x3101_6fac)],
    [shaderOf(0), launch(0, 0x1101_6fac)],
  ] as const;
  for (const wasHit of [false, true]) {
    for (const [shader, options] of different) {
      expect(cache.compile(shader, options)).toEqual(compile(shader, options));
      expect(cache.wasHit).toBe(wasHit);
    }
  }
  cache.compile(shaderOf(0), launch(0x4000, 0x1101_6fac));
  expect(cache.wasHit).toBe(true);
});

test("damaged entries are compiled again and mended", () => {
  const { wavelift, path } = folderWith(dumps(5));
  const hits = (out: string) =>
    wavelift(`${COMPILE} --out ${out}`)
      .lines()
      .filter(({ cached }) => cached).length;
  expect(hits("first")).toBe(0);
  const [empty, cut, flipped, swapped, whole] = modulesIn(path("cache"));
  writeFileSync(empty, "");
  writeFileSync(cut, readFileSync(cut).subarray(0, 200));
  writeFileSync(
    flipped,
    readFileSync(flipped).map((byte, n) => byte ^ Number(n === 300)),
  );
  cpSync(whole, swapped);
  expect([hits("second"), hits("third")]).toEqual([1, 5]);
  for (const out of ["second", "third"]) expect(contentsOf(path(out))).toEqual(contentsOf(path("first")));
});

test("a rerun passes over a dump only while it, the options and its output are as they were", () => {
  const { wavelift, path } = folderWith(dumps(5));
  const passedOver = (options = "") =>
    wavelift(`${COMPILE} ${options}`)
      .lines()
      .map(({ micros }) => micros === 0);
  passedOver();
  const before = contentsOf(path("out"));
  writeFileSync(path("out/1.compute.spv"), readFileSync(path("out/0.compute.spv")));
  rmSync(path("out/2.compute.json"));
  expect(passedOver()).toEqual([true, false, false, true, true]);
  expect(contentsOf(path("out"))).toEqual(before);
  writeFileSync(path("d/3.bin"), dump(9));
  writeFileSync(path("d/4.agc"), agcHeader(0, [[0x207, 16]]));
  expect(passedOver()).toEqual([true, true, true, false, false]);
  expect(passedOver("--lanes wave")).not.toContain(true);
  expect(passedOver()).not.toContain(true);
});

test("a kill loses only the entry that was being written, and a full disk fails nothing", () => {
  const { wavelift, path } = folderWith({
    ...dumps(6),
    "kill.cjs": interruption('process.kill(process.pid, "SIGKILL")'),
    "full.cjs": interruption('throw Object.assign(new Error(), { code: "ENOSPC", errno: -28 })'),
  });
  expect(wavelift(COMPILE, { NODE_OPTIONS: "--require ./kill.cjs" }).status).toBe(null);
  const { lines, stderr } = wavelift(COMPILE, { NODE_OPTIONS: "--require ./full.cjs" });
  expect(lines().map(({ cached }) => cached)).toEqual([true, true, false, false, false, false]);
  expect(stderr).toBe(
    "wavelift: can't write to the cache in cache: no space left on device; going on without\n6 compiled, 0 failed\n",
  );
  expect(modulesIn(path("cache"))).toHaveLength(4);
});

test("two writers share a cache and an output folder, and another build shares no entry", async () => {
  const { path } = folderWith(dumps(40));
  const hits = async (main: string, out: string) => {
    const args = [main, ...COMPILE.split(" "), "--out", out];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: path("") });
    return stdout.split('"cached":true').length - 1;
  };
  await Promise.all([hits(MAIN, "shared"), hits(MAIN, "shared")]);

  for (const name of ["dist", "scripts", "bench", "package.json", "LICENSE"]) {
    cpSync(join(ROOT, name), path(`copy/${name}`), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), path("copy/node_modules"));
  const copy = MAIN.replace(ROOT, path("copy/"));
  expect(await hits(copy, "same")).toBe(40);
  appendFileSync(path("copy/dist/passes/structurize.js"), "globalThis.isAnotherBuild = true;");
  await promisify(execFile)(process.execPath, [path("copy/scripts/bundle.mjs")]);
  expect(await hits(copy, "other")).toBe(0);
  for (const out of ["same", "shared"]) expect(contentsOf(path(out))).toEqual(contentsOf(path("other")));
});
