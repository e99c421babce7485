import { describe, expect, test } from "vitest";
import { bits } from "../images/support.js";
import { BACKENDS } from "../support/program.js";
import { inputBuffer, runGcn, setSgprs, word3 } from "./support.js";

/** Word n holds 100 + n. */
const NUMBERED = Array.from({ length: 64 }, (_, n) => 100 + n);
const SWIZZLED = 1 << 31;
const stride = (bytes) => bytes << 16;

describe.each(BACKENDS)("GCN's memory on %s", (backend) => {
  const run = (text, count, options = {}) => runGcn(text, count, { backend, input: NUMBERED, ...options });

  test("a buffer without a stride counts bytes, whatever RDNA's OOB_SELECT would say", () => {
    const text = `${inputBuffer(20, 0, word3() | (2 << 28))}\nbuffer_load_dwordx4 v[20:23], off, s[16:19], 4 offset:8`;
    expect(run(text, 4)).toEqual([103, 104, 0, 0]);
  });

  test("a buffer with a stride counts records", () => {
    const text = `${inputBuffer(2, stride(8))}\nbuffer_load_dwordx2 v[20:21], v0, s[16:19], 0 idxen offset:4`;
    expect(run(text, 2, { workgroupSize: 3 })).toEqual([101, 102, 103, 104, 0, 0]);
  });

  test("the base has 44 bits, and data format 0 binds nothing", () => {
    const text = `
      ${inputBuffer(16, 0xf000)}
      buffer_load_dword v20, off, s[16:19], 4
      s_buffer_load_dword s20, s[16:19], 2
      v_mov_b32 v21, s20
      s_mov_b32 s19, ${word3(0, 7)}
      buffer_load_dword v22, off, s[16:19], 4`;
    expect(run(text, 3)).toEqual([101, 102, 0]);
  });

  test("addr64 adds a pointer, with a carry, and checks no range", () => {
    const text = `
      ${setSgprs(16, [16, 0, 0, 0xf000])}
      v_mov_b32 v2, -8
      v_mov_b32 v3, 0
      buffer_load_dwordx2 v[20:21], v[2:3], s[16:19], 4 addr64 offset:8
      v_mov_b32 v3, 1
      v_mov_b32 v2, 0
      buffer_atomic_add v3, v[2:3], s[16:19], 0 addr64
      v_mov_b32 v3, 1
      buffer_load_dword v22, v[2:3], s[16:19], 0 addr64 glc`;
    expect(run(text, 3)).toEqual([105, 106, 105]);
  });

  test("a swizzle interleaves pieces of ELEMENT_SIZE", () => {
    // Eight records of 16 bytes, in pieces of 8: record 1 has the words 2, 3, 18 and 19.
    const text = `
      ${inputBuffer(8, SWIZZLED | stride(16), word3() | (2 << 19))}
      buffer_load_dwordx4 v[20:23], v0, s[16:19], 0 idxen`;
    expect(run(text, 4, { workgroupSize: 2 })).toEqual([100, 101, 116, 117, 102, 103, 118, 119]);
  });

  test("a driver's scratch V# gives each lane of each wave its own bytes", () => {
    const text = `
      ${setSgprs(16, [0x5000, SWIZZLED | 7, -1, word3() | (1 << 19) | (3 << 21) | (1 << 23)])}
      s_movk_i32 s20, 512
      buffer_store_dword v0, off, s[16:19], s20 offset:4
      s_barrier
      buffer_load_dword v20, off, s[16:19], 0 offset:12`;
    expect(run(text, 1, { workgroupSize: 128, scratchBytes: 16 })).toEqual([...new Array(128).keys()]);
  });

  test("SMRD counts constants in dwords and registers in bytes", () => {
    const text = `
      s_load_dword s20, s[0:1], 3
      s_mov_b32 s21, 8
      s_load_dword s21, s[0:1], s21
      s_mov_b64 s[24:25], 0
      s_load_dword s22, s[24:25], 0x40000005
      s_buffer_load_dword s23, s[4:7], 0x40000005
      ${[20, 21, 22, 23].map((n) => `v_mov_b32 v${n}, s${n}`).join("\n")}`;
    expect(run(text, 4)).toEqual([103, 102, 105, 0]);
  });

  test("M0 limits LDS, and addresses are rounded down", () => {
    const text = `
      s_mov_b32 m0, -1
      v_mov_b32 v2, 7
      v_mov_b32 v3, 9
      ds_write2_b32 v0, v2, v3 offset0:1 offset1:2
      s_load_dword s20, s[0:1], 0
      s_mov_b32 m0, s20
      ds_read2_b32 v[20:21], v0 offset0:1 offset1:2
      ds_add_u32 v0, v2 offset:8
      s_mov_b32 m0, 12
      ds_read_b32 v22, v0 offset:11`;
    expect(run(text, 3, { input: [8], ldsBytes: 512 })).toEqual([7, 0, 9]);
  });

  const TEXEL = [0xc000_3c00, 0x0000_80ff];
  test.each([
    ["8_8_8_8 UINT", 10, 4, [0, 0x3c, 0, 0xc0]],
    ["8_8_8_8 SSCALED", 10, 3, bits(0, 60, 0, -64)],
    ["16_16 FLOAT", 5, 7, bits(1, -2, 0, 1)],
    ["16_16_16_16 SINT", 12, 5, [0x3c00, 0xffff_c000, 0xffff_80ff, 0]],
    ["2_10_10_10 USCALED", 9, 2, bits(0, 15, 0, 3)],
    ["32_32 UINT", 11, 4, [...TEXEL, 0, 1]],
    ["no format", 0, 7, [0, 0, 0, 0]],
  ])("a V# that is read at run time has %s", (_name, dataFormat, numberFormat, expected) => {
    const text = "s_mov_b32 s7, s15\nbuffer_load_format_xyzw v[20:23], off, s[4:7], 0";
    expect(run(text, 4, { input: TEXEL, userData: [word3(dataFormat, numberFormat)] })).toEqual(expected);
  });

  test("tbuffer has a format of its own", () => {
    const format = "format:[BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_UNORM]";
    const text = `
      ${inputBuffer(4)}
      v_mov_b32 v2, 1.0
      v_mov_b32 v3, 0.2
      tbuffer_store_format_xy v[2:3], off, s[16:19], 0 ${format}
      buffer_wbinvl1_vol
      buffer_load_dword v20, off, s[16:19], 0`;
    expect(run(text, 1, { input: [0x1111_1111] })).toEqual([0x1111_33ff]);
  });

  test("a format that RDNA lacks is refused", () => {
    const text = `${inputBuffer(4, 0, word3(10, 6))}\nbuffer_load_format_x v20, off, s[16:19], 0`;
    expect(() => run(text, 1)).toThrow(/DATA_FORMAT 10 with NUM_FORMAT 6/);
    expect(run(`s_mov_b64 exec, 0\n${text}\ns_mov_b64 exec, 1`, 1)).toEqual([0]);
  });
});
