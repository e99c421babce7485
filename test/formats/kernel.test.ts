import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findMismatches } from "../../src/formats/expectations.js";
import { parseJob, prepareJob } from "../../src/formats/job.js";
import { interpret } from "../../src/interpreter/interpret.js";
import { InputError } from "../../src/isa/errors.js";
import { bundle, codeObject, compressed, hostElf, scaleJob } from "./fixtures.js";

const load = (job, file = codeObject()) => prepareJob(parseJob(JSON.stringify(job)), () => file);

function mismatchesOf(description, file?) {
  const job = load(description, file);
  interpret(job.shader, job.dispatch, job.regions);
  return findMismatches(job.expectations, job.memory);
}

const leaving = (i32, kernel) =>
  scaleJob(kernel, { memory: [{ name: "out", size: 32 }], expect: [{ memory: "out", i32 }] });
const out = { buffer: "out" };

describe.each([4, 5, 6])("code object version %i", (version) => {
  test("passes arguments", () => {
    expect(mismatchesOf(scaleJob(), codeObject({ version }))).toEqual([]);
  });

  test("fills the dispatch packet and the hidden arguments", () => {
    const grid = { workgroups: [3, 5, 1], workgroupSize: [4, 2, 1], globalOffset: [0, 77, 0] };
    const job = leaving([4, 2, 12, 10, 2, 77], { name: "geometry", args: [out], ...grid });
    expect(mismatchesOf(job, codeObject({ version }))).toEqual([]);
  });
});

test("dynamic LDS follows the fixed LDS, aligned for its elements", () => {
  const job = leaving([5, 16, 48], { name: "places", args: [out, { local: 3 }, { local: 32 }] });
  expect(mismatchesOf(job)).toEqual([]);
  expect(load(job).shader.ldsBytes).toBe(512);
});

test("relocations make function pointers work, and tell the compiler their targets", () => {
  const job = (which, result) => leaving([result], { name: "indirect", args: [out, { i32: [which] }] });
  expect(mismatchesOf(job(0, 42))).toEqual([]);
  expect(mismatchesOf(job(1, -21))).toEqual([]);
  const { code, scratchBytes } = load(job(0, 42)).shader;
  expect(code.addressTaken).toHaveLength(2);
  expect(code.functions).toEqual(expect.arrayContaining([code.entry, ...code.addressTaken]));
  expect(scratchBytes).toBeGreaterThanOrEqual(1024);
});

test("placed regions avoid fixed ones, and an overrun is a stray access", () => {
  const memory = [
    { name: "out", size: 12 },
    { name: "in", address: "0x1000000000", i32: [1, -2, 3, 4] },
  ];
  expect(() => mismatchesOf(scaleJob({}, { memory, expect: [] }))).toThrow(/global_store_dword.*"out"/);
});

test.each([
  ["a bundle", () => bundle("gfx1013", "gfx1030")],
  ["a compressed bundle", () => compressed(bundle("gfx1013", "gfx1030"))],
  ["a host ELF's second bundle", () => hostElf([compressed(bundle("gfx1013")), bundle("gfx1030")])],
  ["a generic code object", () => codeObject({ arch: "gfx10-3-generic", version: 6 })],
])("finds the kernel in %s", (_, file) => {
  expect(mismatchesOf(scaleJob(), file())).toEqual([]);
});

test.each([
  [{ args: [out] }, "kernel.args: scale takes 3 arguments (int*, int*, int), but the job gives 1"],
  [{ args: [out, out, out] }, "kernel.args[2]: this argument (int) takes a value"],
  [{ args: [out, { u32: [1] }, { u32: [1] }] }, "kernel.args[1]: this argument (int*) takes a pointer"],
  [{ args: [out, { local: 4 }, { u32: [1] }] }, "kernel.args[1]: this argument (int*) takes a pointer"],
  [{ args: [out, out, { u64: [1] }] }, "kernel.args[2]: this argument (int) has 4 bytes, but 8 are given"],
  [{ args: [{ buffer: "x" }, out, { u32: [1] }] }, 'kernel.args[0]: there is no region "x"; the job has out, in'],
  [{ workgroupSize: [512, 1, 1] }, "at most 256 threads, not 512 × 1 × 1"],
  [{ name: "tiled", args: [out] }, "tiled requires workgroups of 8 × 4 × 1, not 2 × 1 × 1"],
  [{ name: "places", args: [out, { local: 65536 }, { local: 0 }] }, "at most 65536 bytes of LDS"],
  [{ workgroups: [2, 1] }, "kernel.workgroups: expected three numbers"],
])("refuses %j", (kernel, message) => {
  expect(() => load(scaleJob(kernel))).toThrow(message);
});

test.each([
  ["the code is for gfx1013, not for gfx1030", () => codeObject({ arch: "gfx1013" })],
  ["it holds code for gfx1013, but none for gfx1030", () => bundle("gfx1013")],
  ["isn't linked", () => codeObject({ linked: false })],
  ["has no .hip_fatbin section", () => hostElf([Uint8Array.of(1)], ".data")],
  ["version 3 isn't supported", () => codeObject().fill(1, 8, 9)],
  ["only RELA relocations are supported", () => codeObject({ linking: "--pack-dyn-relocs=relr" })],
  ["only RELA relocations are supported", () => codeObject({ linking: "-zrel" })],
  ["its section headers were stripped", () => codeObject().fill(0, 60, 64)],
  ["it is empty", () => new Uint8Array()],
])("refuses a file: %s", (message, file) => {
  expect(() => load(scaleJob(), file())).toThrow(message);
});

test("a cut or damaged file loads or is an input error", () => {
  const files = [codeObject(), bundle("gfx1030"), compressed(bundle("gfx1030"))];
  const place = fc.noBias(fc.nat(20_000));
  const damage = fc.array(fc.tuple(place, fc.constantFrom(0, 1, 0x7f, 0xff)), { maxLength: 30 });
  let refused = 0;
  fc.assert(
    fc.property(fc.constantFrom(...files), damage, fc.option(place, { freq: 2 }), (file, changes, cut) => {
      const bytes = new Uint8Array(file.subarray(0, cut ?? undefined));
      for (const [at, value] of changes) bytes[at % bytes.length] = value;
      try {
        load(scaleJob(), bytes);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        refused++;
      }
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(refused).toBeGreaterThan(500);
});
