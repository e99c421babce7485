import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OPTIONAL_PASSES } from "../../src/compile.js";
import { diff } from "../../src/debug/diff/diff.js";
import { parseFn } from "../../src/ir/parse.js";
import { folderWith, NO_VULKAN } from "../cli/harness.js";
import { drawJob } from "../draw/support.js";
import { validateSpirv } from "../support/vulkan.js";
import { computeJob, loadJob, miscompiling, store } from "./support.js";

const folderOf = ({ job, files }) => folderWith({ "a.job.json": job, ...files });

const BRANCHY = `
  v_mov_b32 v1, 7
  v_cmp_gt_u32 vcc_lo, 4, v0
  s_and_saveexec_b32 s4, vcc_lo
  s_cbranch_execz skip
  v_bfrev_b32 v1, v0
skip:
  s_mov_b32 exec_lo, s4
  ${store("v1")}`;

test("trace follows the chosen lane, and marks where it is inactive", () => {
  const { wavelift } = folderOf(computeJob(BRANCHY, { workgroups: 2 }));
  const [start, ...steps] = wavelift("trace a.job.json --workgroup 1 --lane 1 --json").lines();
  expect(start.registers).toMatchObject({ s2: 1, v0: 1 });
  expect(steps[4]).toMatchObject({ instruction: "v_bfrev_b32_e32 v1, v0", active: true, registers: { v1: 2 ** 31 } });
  expect(steps.at(-1).instruction).toBe("s_endpgm");
  const { stdout, stderr } = wavelift("trace a.job.json --lane 9 --steps 5");
  expect(stdout).toMatch(/v_mov_b32_e32 v1, 7 +v1 = 0x00000007 \(7\)\n[\s\S]*5 - 0x0010 {2}v_bfrev_b32_e32 v1, v0\n$/);
  expect(stderr).toContain("stopped after 5 steps");
  expect(wavelift("trace a.job.json --lane 32").stderr).toContain("2 × 1 × 1 workgroups of 1 wave of 32 lanes");
});

test("trace follows a vertex or a pixel", () => {
  const { wavelift } = folderOf(drawJob());
  expect(wavelift("trace a.job.json --vertex 2 --json").lines()[1].registers).toEqual({ v9: 64 });
  expect(wavelift("trace a.job.json --pixel 3,1").stdout).toMatch(
    /^pixel 3,1, in lane 7,[\s\S]*v4 = 0x3f800000 \(1.0\)/,
  );
  expect(wavelift("trace a.job.json --pixel 9,9").stderr).toContain("nothing runs for pixel 9,9");
});

test("diff reports each job, and says how to go on", () => {
  const { job, files } = computeJob(`v_cvt_f32_u32 v1, v0\nv_mul_f32 v1, 0.0123, v1\nv_sin_f32 v2, v1${store("v2")}`);
  const { wavelift } = folderOf({ job, files });
  const { status, lines } = wavelift("diff a.job.json --json");
  const [{ parting, error }] = lines();
  expect([status, parting.instruction, parting.register]).toEqual([1, "v_sin_f32_e32 v2, v1", "v2"]);
  expect(wavelift(error.match(/wavelift (trace .*)/)[1]).stdout).toContain(parting.interpreter.toString(16));
  expect(wavelift("diff a.job.json", NO_VULKAN).stderr).toMatch(/FAIL {2}a.job.json: .*Vulkan/);
});

test("reduce keeps a compile error with no device, and clobbers nothing", () => {
  const { wavelift, path } = folderOf(computeJob(`${BRANCHY}\nexp mrt0 v0, v0, v0, v0`));
  expect(wavelift("reduce a.job.json --json", NO_VULKAN).lines()[0]).toMatchObject({ instructions: 1, memoryBytes: 0 });
  expect(readdirSync(path("reduced"))).toEqual(["compute.s", "reduced.job.json"]);
  expect(wavelift("compile reduced --no-cache").stderr).toContain("only vertex and pixel shaders can export");
  expect(wavelift("reduce a.job.json").stderr).toContain("reduced isn't empty");
});

test("reduce keeps what a command accepts", () => {
  const { job, files } = computeJob(BRANCHY);
  const { wavelift, path } = folderOf({ job, files: { ...files, "has.sh": 'grep -q bfrev "$(dirname "$1")"/*.s' } });
  expect(wavelift("reduce a.job.json --command false").stderr).toContain("the command must exit with 0");
  expect(wavelift("reduce a.job.json --command sh\thas.sh -o small").status).toBe(0);
  expect(readFileSync(path("small/compute.s"), "utf8")).toBe("    v_bfrev_b32_e32 v1, v0\n    s_endpgm\n");
});

test("compile dumps the IR, leaves passes out, and ties SPIR-V to the guest's code", () => {
  const { wavelift, path } = folderOf(computeJob(BRANCHY));
  expect(wavelift("compile a.job.json --dump-after lift,structurize --debug-lines").status).toBe(0);
  const lifted = readFileSync(path("out/a.compute.lift.ir"), "utf8");
  expect(lifted).toMatch(/; 0x0010: v_bfrev_b32_e32 v1, v0\n.* = bitReverse /);
  expect(parseFn(lifted).wave).toBe(32);
  validateSpirv(readFileSync(path("out/a.compute.spv")));
  const text = execFileSync("spirv-dis", [path("out/a.compute.spv")], { encoding: "utf8" });
  expect(text).toMatch(/\n0x0010: v_bfrev_b32_e32 v1, v0\n[\s\S]*OpLine %\w+ 5 0\n.* OpBitReverse /);

  const left = wavelift(`compile a.job.json --disable ${OPTIONAL_PASSES[0]} --dump-after ${OPTIONAL_PASSES[0]}`);
  expect(left.stderr).toContain(`no pass "${OPTIONAL_PASSES[0]}" ran`);
  expect(wavelift("compile a.job.json --disable structurize")).toMatchObject({ status: 2 });
});

test("a module is right without any one optional pass, or all", () => {
  const { job } = loadJob(computeJob(BRANCHY));
  for (const disable of [...OPTIONAL_PASSES.map((pass) => [pass]), OPTIONAL_PASSES]) {
    expect(diff(job, miscompiling(), { disable }).verdict, `${disable}`).toBe("same");
  }
});

test("devices lists what probing finds, and fails where there is none", () => {
  const { wavelift } = folderWith({});
  const chosen = wavelift("devices --json")
    .lines()
    .find(({ isDefault }) => isDefault);
  expect(chosen.target).toEqual(miscompiling().target);
  expect(wavelift("devices", NO_VULKAN).status).toBe(1);
});
