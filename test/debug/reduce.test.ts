import { expect, test } from "vitest";
import { loadFiles, reduce } from "../../src/debug/reduce/reduce.js";
import { symptomOf } from "../../src/debug/reduce/symptom.js";
import { findMismatches } from "../../src/formats/expectations.js";
import { SpvOp } from "../../src/spirv/constants.js";
import { drawJob, interpolate } from "../draw/support.js";
import { codeObject } from "../formats/fixtures.js";
import { computeJob, loadJob, miscompiling, store } from "./support.js";

async function cut(source, backend) {
  const { file, job } = loadJob(source);
  const symptomIn = (candidate) => symptomOf(candidate, backend && (() => backend), {});
  const symptom = symptomIn(job);
  const { files } = await reduce(file, job, { holds: (candidate) => symptomIn(loadFiles(candidate)) === symptom });
  const mnemonics = (name) => new TextDecoder().decode(files.get(name)).match(/(?<=^ +)\w+/gm);
  const failsOn = (device) => {
    const reduced = loadFiles(files);
    device.run(reduced, {});
    return findMismatches(reduced.expectations, reduced.memory).length > 0;
  };
  return { symptom, files, mnemonics, failsOn };
}

const planted = () => miscompiling(SpvOp.BitReverse, SpvOp.Not);

test("a planted miscompile is cut down to a job that fails just where the fault is", async () => {
  const text = `
    s_mov_b32 s4, 0
    v_mov_b32 v1, v0
  again:
    v_mul_u32_u24 v2, 7, v1
    v_cmp_lt_u32 vcc_lo, 3, v2
    s_and_saveexec_b32 s5, vcc_lo
    s_cbranch_execz skip
    v_bfrev_b32 v3, v2
    v_add_nc_u32 v4, 11, v3
    v_sub_nc_u32 v1, v4, v0
  skip:
    s_mov_b32 exec_lo, s5
    s_add_u32 s4, s4, 1
    s_cmp_lt_u32 s4, 3
    s_cbranch_scc1 again
    ${store("v1")}`;
  const { symptom, mnemonics, failsOn } = await cut(computeJob(text, { workgroups: 4 }), planted());
  expect(symptom).toBe("the interpreter and Vulkan part at v_bfrev_b32_e32");
  expect(mnemonics("compute.s")).toContain("v_bfrev_b32_e32");
  expect(mnemonics("compute.s").length).toBeLessThanOrEqual(5);
  expect([failsOn(planted()), failsOn(miscompiling())]).toEqual([true, false]);
});

test("a draw that doesn't compile is cut down without a device", async () => {
  const ps = `${interpolate("v4", "attr0.x")}\nv_add_f32 v4, v4, v4\nexp pos0 v4, v4, v4, v4\nexp mrt0 v4, v4, v4, v4 done vm`;
  const { symptom, mnemonics } = await cut(drawJob({ ps }), undefined);
  expect(symptom).toMatch(/^it fails to compile: exp: a pixel shader exports to/);
  expect([mnemonics("vertex.s"), mnemonics("pixel.s")]).toEqual([["s_endpgm"], ["exp", "s_endpgm"]]);
});

function kernelJob(name, args) {
  const kernel = { file: "k.hsaco", name, workgroups: [1, 1, 1], workgroupSize: [4, 1, 1], args };
  const memory = [
    { name: "out", size: 16 },
    { name: "in", u32: [3, 5, 7, 9] },
  ];
  return { job: { version: 1, arch: "gfx1030", memory, kernel }, files: { "k.hsaco": codeObject() } };
}

/** Keeps what leaves this word first in the output, as the job's own expectation tells. */
async function cutKeeping(source, word) {
  const { file, job } = loadJob(source);
  const holds = (files) => loadFiles(files).expectations.some(({ bytes }) => bytes[0] === word);
  return reduce(file, job, { holds });
}

test("a kernel becomes raw code, without the rest of its code object or memory", async () => {
  const { files, instructions } = await cutKeeping(
    kernelJob("scale", [{ buffer: "out" }, { buffer: "in" }, { i32: [11] }]),
    33,
  );
  expect([...files.keys()]).toEqual(["compute.s", "reduced.job.json"]);
  expect(instructions).toBeLessThanOrEqual(8);
  expect(loadFiles(files).memory.find(({ name }) => name === "in").bytes).toEqual(Uint8Array.of(3, 0, 0, 0));
});

test("code that knows its own address stays where it is, with the data that it reads", async () => {
  const { files } = await cutKeeping(kernelJob("indirect", [{ buffer: "out" }, { i32: [0] }]), 42);
  expect(Buffer.from(files.get("compute.bin")).includes("indirect")).toBe(false);
});

test("a cut that makes threads race is refused", async () => {
  const { file, job } = loadJob(computeJob(store("v0")));
  const holds = (files) => loadFiles(files).expectations.length > 0;
  const sizes = [];
  for (const allowInvalid of [false, true]) sizes.push((await reduce(file, job, { holds, allowInvalid })).instructions);
  expect(sizes).toEqual([2, 1]);
});
