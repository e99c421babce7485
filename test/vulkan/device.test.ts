import { expect, test } from "vitest";
import { compile } from "../../src/compile.js";
import { openDevice } from "../../src/vulkan/device.js";
import { probeModule } from "../../src/vulkan/probeModule.js";
import { buildProgram, runProgram } from "../support/program.js";
import { testDevice, validateSpirv } from "../support/vulkan.js";

const backend = "vulkan";

test.each([true, false])("the probe is valid, with f64 %s", (float64) => {
  expect(() => validateSpirv(probeModule(float64).module.spirv)).not.toThrow();
});

test("a long loop is right or, where the probe finds that loops are cut, an error", () => {
  const { target } = testDevice();
  const longLoop = `
    s_mov_b32 s20, 0
    s_mov_b32 s21, 1
  again:
    s_mul_i32 s21, s21, 3
    s_add_u32 s20, s20, 1
    s_cmp_lg_u32 s21, s15
    s_cbranch_scc1 again
    v_mov_b32 v1, s20
    buffer_store_dword v1, off, s[8:11], 0`;
  const trips = () => runProgram(longLoop, { backend, userData: [Number(3n ** 100_000n % 2n ** 32n)], output: 1 })[0];
  if (target.cutsLoops) expect(trips).toThrow("ended a loop early");
  else expect(trips()).toBe(100_000);
});

test("a grid beyond the device's limit runs in parts", () => {
  const count = 66_000;
  const source = `
    v_mov_b32 v1, s13
    v_lshlrev_b32 v2, 2, v1
    global_store_dword v2, v1, s[2:3]`;
  const output = runProgram(source, { backend, workgroups: [1, count, 1], workgroupSize: 1, output: count });
  expect([...output].findIndex((value, index) => value !== index)).toBe(-1);
});

test("each workgroup has its own part of an LDS buffer, also when the grid needs several launches", () => {
  const count = 1100;
  const source = `
    v_mov_b32 v1, s12
    v_mov_b32 v2, 65532
    ds_add_u32 v2, v1
    ds_read_b32 v3, v2
    v_lshlrev_b32 v4, 2, v1
    global_store_dword v4, v3, s[2:3]`;
  const output = runProgram(source, { backend, workgroups: count, workgroupSize: 1, ldsBytes: 65536, output: count });
  expect([...output].findIndex((value, index) => value !== index)).toBe(-1);
});

test("an access may straddle touching regions and a 4 GiB boundary, and changes only its own bytes", () => {
  const regions = [
    { name: "low", address: 0x7_ffff_fff1, bytes: new Uint8Array(13) },
    { name: "high", address: 0x7_ffff_fffe, bytes: new Uint8Array(7) },
  ];
  const source = `
    v_mov_b32 v2, -4
    v_mov_b32 v3, 7
    v_mov_b32 v4, 0x04030201
    v_mov_b32 v5, 0x08070605
    global_store_dwordx2 v[2:3], v[4:5], off`;
  runProgram(source, { backend, regions, workgroupSize: 1 });
  expect([...regions[0].bytes.subarray(10), ...regions[1].bytes]).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 0]);
});

test("a stray access is reported with its pc and address, and the next run is clean", () => {
  const source = (offset) => `v_mov_b32 v1, ${offset}\nglobal_store_dword v1, v1, s[2:3]`;
  expect(() => runProgram(source(8), { backend, output: 2 })).toThrow("0x0004: stray address 0x200000008");
  expect([...runProgram(source(4), { backend, output: 2 })]).toEqual([0, 4]);
});

test.each([
  [{ features: ["timeTravel"] }, /needs timeTravel, which .* lacks/],
  [{ subgroupSize: 256 }, /needs subgroups of 256/],
  [{ localSize: [4096, 4096, 1] }, /needs workgroups of 4096 × 4096 × 1/],
  [{ version: 99 }, /another version/],
])("refuses a module with %j", (changes, message) => {
  const { shader, dispatch, regions } = buildProgram("");
  const { spirv, info } = compile(shader, { target: testDevice().target });
  expect(() => testDevice().run({ spirv, info: { ...info, ...changes } }, dispatch, regions)).toThrow(message);
});

test("what the validation layer says becomes an error", () => {
  const { module, userData } = probeModule(false);
  // Full subgroups need a workgroup whose width is a multiple of their size.
  const info = { ...module.info, subgroupSize: testDevice().target.subgroupSize };
  const run = () => testDevice().run({ ...module, info }, { workgroups: [0, 0, 0], userData, codeAddress: 0 }, []);
  expect(run).toThrow(/validation layer reports:.*VUID-/s);
});

test("a device is chosen by a part of its name, and closes cleanly", () => {
  const device = openDevice({ device: testDevice().name.slice(1, 6).toUpperCase(), validate: true });
  expect(device.target).toEqual(testDevice().target);
  device.close();
  expect(() => openDevice({ device: "abacus" })).toThrow(/no usable Vulkan device matches "abacus" \(0: /);
});

test("timed runs leave the result of one", () => {
  const source = "v_mov_b32 v1, 0\nv_mov_b32 v2, 1\nglobal_atomic_add v1, v2, s[2:3]";
  const { shader, dispatch, regions, output } = buildProgram(source, { output: 1 });
  const { runMillis } = testDevice().measure(compile(shader, { target: testDevice().target }), dispatch, regions, 3);
  expect([...output]).toEqual([32]);
  expect(runMillis).toHaveLength(3);
});
