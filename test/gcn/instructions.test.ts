import { describe, expect, test } from "vitest";
import { BACKENDS } from "../support/program.js";
import { runGcn } from "./support.js";

describe.each(BACKENDS)("GCN's ALU on %s", (backend) => {
  const run = (text, count, options = {}) => runGcn(text, count, { backend, float: "exact", ...options });

  test("shifts take the value first, and five or six bits of the amount", () => {
    const text = `
      s_load_dwordx2 s[20:21], s[0:1], 0
      v_mov_b32 v2, 36
      v_lshl_b32 v20, s21, v2
      v_lshr_b32 v21, s21, v2
      v_ashr_i32 v22, s21, v2
      v_lshl_b64 v[23:24], s[20:21], v2
      v_lshr_b64 v[25:26], s[20:21], v2
      v_ashr_i64 v[27:28], s[20:21], v2`;
    expect(run(text, 9, { input: [0x123, 0x8765_4321] })).toEqual([
      0x7654_3210, 0x0876_5432, 0xf876_5432, 0, 0x1230, 0x0876_5432, 0, 0xf876_5432, 0xffff_ffff,
    ]);
  });

  test.each([
    ["v_cmpx_gt_u32 vcc, 3, v0", "vcc_lo"],
    ["v_cmpx_gt_u32 s[30:31], 3, v0", "s30"],
    ["v_cmpsx_gt_f32 vcc, 2.5, v2", "vcc_lo"],
  ])("%s writes EXEC and its own mask", (compare, mask) => {
    const text = `
      v_cvt_f32_u32 v2, v0
      s_mov_b64 exec, 14
      ${compare}
      s_mov_b32 s20, exec_lo
      s_mov_b64 exec, 15
      v_mov_b32 v20, s20
      v_mov_b32 v21, ${mask}`;
    expect(run(text, 2, { workgroupSize: 4 })).toEqual(new Array(8).fill(0b0110));
  });

  test("a 16-bit result clears the high half, and an inline float is always an f32", () => {
    const convertInlineOne = ".long 0x7e2a16f2"; // v_cvt_f32_f16 v21, with operand 242
    expect(run(`v_mov_b32 v20, -1\nv_cvt_f16_f32 v20, -2.0\n${convertInlineOne}`, 2)).toEqual([0xc000, 0]);
  });

  test("clamp does nothing to an integer", () => {
    const multiplyAddWithClamp = ".long 0xd2860814, 0x040a0502"; // v_mad_u32_u24 v20, v2, v2, v2
    expect(run(`v_mov_b32 v2, 0x10000\n${multiplyAddWithClamp}`, 1)).toEqual([0x1_0000]);
  });

  test("min and max keep the denormals that arithmetic flushes", () => {
    const text = "v_mov_b32 v2, 5\nv_max_f32 v20, 0, v2\nv_med3_f32 v21, 0, v2, 1.0\nv_add_f32 v22, 0, v2";
    expect(run(text, 3)).toEqual([5, 5, 0]);
  });

  test("the sine and the cosine take at most 256 turns", () => {
    const text = "v_sin_f32 v20, 255.25\nv_sin_f32 v21, 256.25\nv_cos_f32 v22, -255.5\nv_cos_f32 v23, -256.5";
    expect(run(text, 4, { float: "exact" })).toEqual([0x3f80_0000, 0, 0xbf80_0000, 0x3f80_0000]);
  });

  test("every swizzle with the top bit is one of quads", () => {
    expect(run("ds_swizzle_b32 v20, v0 offset:0xc01b", 1, { workgroupSize: 4 })).toEqual([3, 2, 1, 0]);
  });
});
