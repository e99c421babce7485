import { expect, test } from "vitest";
import { diff, isHarmless } from "../../src/debug/diff/diff.js";
import { describeFinding, instructionAt } from "../../src/debug/diff/report.js";
import { SpvOp } from "../../src/spirv/constants.js";
import { drawJob, EXPORT_VERTEX, fetchVertex, interpolate, wholeScreen } from "../draw/support.js";
import { computeJob, loadJob, miscompiling, store } from "./support.js";

function find(source, backend, options = {}) {
  const { job } = loadJob(source);
  const finding = diff(job, backend, options);
  const { parting } = finding;
  const at = parting && instructionAt(job, parting.thread.stage, parting.pc);
  return { ...finding, at, text: describeFinding(job, finding) };
}

/** An or in the place of an xor is wrong only where both operands have a bit. */
const xorAsOr = (when?) => miscompiling(SpvOp.BitwiseXor, SpvOp.BitwiseOr, when);

const LATE_IN_A_LOOP = `
  v_mov_b32 v1, 0
  s_mov_b32 s4, 0
again:
  s_mul_i32 s5, s4, s2
  s_lshl_b32 s5, s5, 1
  v_xor_b32 v2, s5, v0
  v_add_nc_u32 v1, v1, v2
  s_add_u32 s4, s4, 4
  s_cmp_lt_u32 s4, 12
  s_cbranch_scc1 again
  ${store("v1")}`;

test("a right module agrees", () => {
  expect(find(computeJob(LATE_IN_A_LOOP, { workgroups: 2 }), miscompiling())).toMatchObject({ verdict: "same" });
});

test.each(["auto", "wave"])("names the instruction, lane and register, and keeps the lane mapping (%s)", (lanes) => {
  const backend = xorAsOr(({ info }) => info.stage === "compute");
  const finding = find(computeJob(LATE_IN_A_LOOP, { workgroups: 2 }), backend, { lanes });
  expect(finding).toMatchObject({ verdict: "parted", at: "v_xor_b32_e32 v2, s5, v0", notes: [] });
  const thread = { workgroup: [1, 0, 0], wave: 0, lane: 8 };
  expect(finding.parting).toMatchObject({ thread, register: "v2", interpreter: 0, vulkan: 8 });
  expect(finding.text).toContain("v2 becomes 0x00000000 (0) on the interpreter, but 0x00000008 (8) on Vulkan");
  expect(new Set(backend.lanes)).toEqual(new Set([lanes === "auto" ? "thread" : "wave"]));
});

test("passes over dead registers and inactive lanes", () => {
  const text = `
    v_xor_b32 v3, 1, v0
    v_cmpx_lt_u32 20, v0
    v_xor_b32 v1, 2, v0
    ${store("v1")}`;
  expect(find(computeJob(text), xorAsOr()).parting).toMatchObject({ pc: 8, lane: 22, register: "v1" });
});

test("names a scalar, and a compare's bit", () => {
  const scalar = `s_xor_b32 s4, s2, 1\nv_mov_b32 v1, s4\n${store("v1")}`;
  expect(find(computeJob(scalar, { workgroups: 2 }), xorAsOr()).parting).toMatchObject({ pc: 0, register: "s4" });
  const compare = `v_cmp_lt_i32 vcc_lo, v0, 5\nv_cndmask_b32 v1, 1, v0, vcc_lo\n${store("v1")}`;
  const { parting } = find(computeJob(compare), miscompiling(SpvOp.SLessThan, SpvOp.SLessThanEqual));
  expect(parting).toMatchObject({ pc: 0, kind: "bit", register: "vcc_lo", lane: 5, interpreter: 0, vulkan: 1 });
});

test("names a double that only another double's arithmetic reads", () => {
  const text = `v_cvt_f64_u32 v[2:3], v0
    v_mul_f64 v[4:5], v[2:3], v[2:3]
    v_add_f64 v[2:3], v[4:5], 1.0
    ${store("v3")}`;
  expect(find(computeJob(text), miscompiling(SpvOp.FMul, SpvOp.FAdd)).at).toMatch(/^v_mul_f64/);
});

test("names the place where a lane takes another path", () => {
  const text = `
    v_cmp_gt_u32 s4, 8, v0
    v_and_b32 v1, 1, v0
    v_cmp_eq_u32 s5, 1, v1
    s_xor_b32 exec_lo, s4, s5
    v_add_nc_u32 v1, 7, v0
    ${store("v1")}`;
  const finding = find(computeJob(text), miscompiling(SpvOp.LogicalNotEqual, SpvOp.LogicalOr));
  expect(finding).toMatchObject({
    at: "s_xor_b32 exec_lo, s4, s5",
    parting: { kind: "path", lane: 1, interpreter: -1 },
  });
});

const APPROXIMATE = `
  v_cvt_f32_u32 v1, v0
  v_mul_f32 v1, 0.0123, v1
  v_sin_f32 v2, v1
  v_and_b32 v2, 0xff, v2`;

test("rounding is no parting, however it is magnified, and hides none", () => {
  const drift = find(computeJob(APPROXIMATE + store("v2")), miscompiling());
  expect(drift).toMatchObject({ verdict: "drifted", at: "v_sin_f32_e32 v2, v1" });
  const later = find(
    computeJob(`${APPROXIMATE}\nv_bfrev_b32 v3, v2${store("v3")}`),
    miscompiling(SpvOp.BitReverse, SpvOp.Not),
  );
  expect(later).toMatchObject({ verdict: "parted", at: "v_bfrev_b32_e32 v3, v2" });
});

test("a job's tolerances and unchecked memory count", () => {
  const text = `v_cvt_f32_u32 v1, v0\nv_mul_f32 v1, 0.0123, v1\nv_sin_f32 v2, v1${store("v2")}`;
  const expecting = (entry) => find(computeJob(text, { expect: [{ memory: "output", ...entry }] }), miscompiling());
  expect(expecting({ f32: new Array(32).fill(0), abs: 0.001 }).verdict).toBe("same");
  expect(isHarmless(expecting({ f32: new Array(32).fill(0) }))).toBe(false);
  expect(isHarmless(expecting({ f32: [0], offset: 512 }))).toBe(true);
});

test("a fault that logging hides is found with fewer probes", () => {
  const text = `v_xor_b32 v1, 2, v0\n${"v_mul_u32_u24 v1, 3, v1\n".repeat(30)}${store("v1")}`;
  const hasFewStores = ({ spirv }) =>
    spirv.filter((word) => word >>> 16 > 2 && (word & 0xffff) === SpvOp.Store).length < 30;
  const finding = find(computeJob(text), xorAsOr(hasFewStores));
  expect(finding).toMatchObject({ verdict: "parted", parting: { kind: "read", register: "v1", lane: 2 } });
  expect(finding.text).toContain("logging all registers hides the difference");
  expect(finding.at).toMatch(/^global_store_dword/);
});

test("memory that differs though all registers agree is put down to its writer, and a race is named", () => {
  const right = miscompiling();
  const run = (job, options) => {
    right.run(job, options);
    job.memory[0].bytes[20] ^= 1;
  };
  const finding = find(computeJob(`${store("v0")}\nv_mov_b32 v1, 512\nglobal_store_dword v1, v0, s[0:1]`), {
    ...right,
    run,
  });
  expect(finding).toMatchObject({ verdict: "unexplained", writer: { pc: 12, thread: { lane: 5 } } });
  expect(finding.text).toContain("different threads write different values to 0x10200");
});

const SHADE = `${interpolate("v4", "attr0.x")}
  v_cvt_u32_f32 v5, v2
  v_bfrev_b32 v5, v5
  v_cvt_f32_u32 v5, v5
  exp mrt0 v4, v5, v4, v4 done vm`;

test.each(["auto", "wave"])("names a pixel among overlapping primitives (%s)", (lanes) => {
  const vertices = [...wholeScreen({ value: [3] }), ...wholeScreen({ value: [5] })];
  const pixel = { SPI_PS_INPUT_ENA: 0x102, SPI_PS_INPUT_ADDR: 0x102 };
  const finding = find(drawJob({ ps: SHADE, pixel, vertices }), miscompiling(SpvOp.BitReverse, SpvOp.Not), { lanes });
  expect(finding).toMatchObject({ verdict: "parted", at: "v_bfrev_b32_e32 v5, v5" });
  expect(finding.parting).toMatchObject({ thread: { stage: "pixel", x: 0, y: 0 }, interpreter: 0, vulkan: -1 });
});

test("names a vertex", () => {
  const vs = `${fetchVertex()}\nv_xor_b32 v1, 2, v0\nv_cvt_f32_u32 v14, v1${EXPORT_VERTEX}`;
  const { parting } = find(drawJob({ vs }), xorAsOr());
  expect(parting).toMatchObject({ thread: { stage: "vertex", vertex: 2, instance: 0 }, register: "v1" });
});

test("a fault that makes only Vulkan trap is traced to its cause", () => {
  const text = "v_bfrev_b32 v1, s2\nv_add_nc_u32 v1, v1, v0\nglobal_store_byte v1, v0, s[0:1]";
  const finding = find(computeJob(text), miscompiling(SpvOp.BitReverse, SpvOp.Not));
  expect(finding).toMatchObject({ at: "v_bfrev_b32_e32 v1, s2", trap: expect.stringContaining("stray address") });
});

test("a job too large for one log is searched where its first wrong byte was written", () => {
  const idle = "s_movk_i32 s4, 2000\nidle: s_sub_u32 s4, s4, 1\ns_cbranch_scc0 idle";
  const text = `${idle}\ns_and_b32 s5, s2, 16\nv_xor_b32 v1, s5, v0${store("v1")}`;
  const memory = [{ name: "output", address: 0x10000, size: 4096 }];
  const backend = xorAsOr();
  const { parting } = find(computeJob(text, { workgroups: 18, memory }), backend);
  expect(parting).toMatchObject({ thread: { workgroup: [16, 0, 0], lane: 16 }, register: "v1" });
  expect(backend.lanes).toHaveLength(2);
});

test("an export in a loop reaches the host, though the loop ends before the next", () => {
  const ps = `
    v_mov_b32 v4, 1.0
    s_and_b32 s4, s0, 0x10000
  again:
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 done
    exp mrt0 v4, v4, v4, v4
    s_lshr_b32 s4, s4, 16
    s_branch again
  done:`;
  expect(find(drawJob({ ps }), miscompiling()).verdict).toBe("same");
});
