import { describe, expect, test } from "vitest";
import { parseJob, prepareJob } from "../../src/formats/job.js";
import { SCRATCH_BASE_HIGH } from "../../src/guest/apertures.js";
import { compile, interpret, loadJob } from "../../src/index.js";
import { runJobOn } from "../../src/vulkan/runJob.js";
import { testDevice } from "../support/vulkan.js";
import { range, testCases } from "./cases.js";

const direct = (address: number, type: number, expected: number) =>
  [`s_mov_b32 m0, ${address | (type << 16)}\nv_add_nc_u32 v20, lds_direct, v0`, (lane) => expected + lane] as const;

testCases("lds_direct", { ldsBytes: 256, setUp: "v_add_nc_u32 v5, 0x8182f300, v0\nds_write_b32 v3, v5" }, [
  direct(8, 2, 0x8182_f302),
  direct(12, 0, 3),
  direct(13, 0, 0xf3),
  direct(13, 4, -13),
  direct(16, 1, 0xf304),
  direct(18, 5, 0x8182 - 0x1_0000),
  direct(256, 2, 0),
]);

testCases("two LDS offsets that are equal", { ldsBytes: 256 }, [
  ["ds_write2_b32 v3, v0, v3 offset0:1 offset1:1\nds_read_b32 v20, v3 offset:4", (lane) => lane],
]);

const SCRATCH_BASE = `s_mov_b32 s24, 0\ns_mov_b32 s25, ${SCRATCH_BASE_HIGH}\ns_mov_b32 s26, 2`;

testCases("scalar scratch", { processor: "gfx1013", scratchBytes: 16, input: range(64), setUp: SCRATCH_BASE }, [
  ["s_scratch_load_dwordx2 s[20:21], s[0:1], s26 offset:4\nv_mov_b32 v20, s20\nv_mov_b32 v21, s21", () => [33, 34]],
  [
    `s_mov_b32 s27, 77
     s_scratch_store_dword s27, s[0:1], s26 offset:124
     s_load_dword s20, s[0:1], 252 glc
     v_mov_b32 v20, s20`,
    () => 77,
  ],
  [
    `s_mov_b32 s27, 0
     v_add_nc_u32 v5, 100, v0
     scratch_store_dword off, v5, s27 offset:4
     s_scratch_load_dwordx2 s[20:21], s[24:25], s26 offset:12
     v_mov_b32 v20, s20
     v_mov_b32 v21, s21
     s_scratch_store_dwordx2 s[26:27], s[24:25], s26 offset:20
     scratch_load_dword v22, off, s27 offset:4`,
    (lane) => [103, 104, lane === 5 ? 2 : lane === 6 ? 0 : 100 + lane],
  ],
]);

describe("alignment", () => {
  const LOADS = `buffer_load_dword v1, off, s[0:3], 0 offset:1
    buffer_load_ushort v2, off, s[0:3], 3
    buffer_load_ubyte v3, off, s[0:3], 0 offset:3
    global_load_dword v4, v0, s[0:1] offset:6
    buffer_store_dwordx4 v[1:4], off, s[0:3], 0 offset:18`;
  const file = (code: string, alignment?: string) => ({
    version: 1,
    arch: "gfx1013",
    alignment,
    memory: [{ name: "m", address: 0x1000, u8: range(12), size: 36 }],
    compute: {
      shader: { file: `${code}.s`, userData: [0x1000, 0, 36, 0x3101_6fac] },
      workgroups: [1, 1, 1],
      workgroupSize: [1, 1, 1],
    },
  });
  const readFile = (path: string) => new TextEncoder().encode(`${path.slice(0, -2)}\ns_endpgm`);

  /** Four words of what both back ends leave. */
  function run(code: string, alignment: string | undefined, offset: number) {
    const bytes = interpret(loadJob(file(code, alignment), readFile)).memory.get("m");
    const job = prepareJob(parseJob(JSON.stringify(file(code, alignment))), readFile);
    runJobOn(testDevice(), job, {});
    expect(job.memory[0].bytes).toEqual(bytes);
    return [...new Uint32Array(bytes.slice(offset, offset + 16).buffer)];
  }

  test("a PC takes the very bytes", () => {
    expect(run(LOADS, undefined, 18)).toEqual([0x0403_0201, 0x0403, 3, 0x0908_0706]);
  });

  test("a console rounds down to the size, or to a dword", () => {
    expect(run(LOADS, "console", 16)).toEqual([0x0302_0100, 0x0302, 3, 0x0706_0504]);
    expect(run("v_mov_b32 v1, 9\nbuffer_atomic_add v1, off, s[0:3], 13", "console", 0)[3]).toBe(9);
    expect(compile(loadJob(file(LOADS, "console"), readFile).shaders[0]).info.alignment).toBe("console");
    expect(() => loadJob(file(LOADS, "ps5"), readFile)).toThrow(/alignment: "ps5" is unknown/);
  });
});
