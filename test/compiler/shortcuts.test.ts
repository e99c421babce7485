/** The compiler skips or merges work in these places. Each must give what the long way would. */

import { describe, expect, it } from "vitest";
import { compile } from "../../src/compile.js";
import { highWord } from "../../src/guest/addresses.js";
import { Copier } from "../../src/ir/copier.js";
import { NO_VALUE, Op, type Value } from "../../src/ir/operations.js";
import { parseFn } from "../../src/ir/parse.js";
import { printFn } from "../../src/ir/print.js";
import { replaceValues } from "../../src/ir/replace.js";
import { DEFAULT_TARGET } from "../../src/ir/target.js";
import { verify } from "../../src/ir/verify.js";
import { memoryInputs } from "../../src/resources/inputs.js";
import { SpvOp } from "../../src/spirv/constants.js";
import { buildProgram, INPUT_ADDRESS, OUTPUT_ADDRESS, RAW_BUFFER, runProgram } from "../support/program.js";
import { compileChecked, lanes, runBoth, STORE_V1 } from "./support.js";

const bitsOf = (float: number) => new Uint32Array(Float32Array.of(float).buffer)[0];
const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

function countIn(spirv: Uint32Array, op: SpvOp): number {
  let found = 0;
  for (let at = 5; at < spirv.length; at += spirv[at] >>> 16) if ((spirv[at] & 0xffff) === op) found++;
  return found;
}

describe("the lifter", () => {
  const lifted = (text: string, options = {}) => compileChecked(text, options).after.get("lift") as string;

  it("makes one select for a register that is written again and again under one mask", () => {
    const text = `v_mov_b32 v1, 9\nv_cmpx_gt_u32 5, v0
      ${lanes(6, () => "v_mad_u32_u24 v1, v1, v0, 1").join("\n")}\ns_mov_b32 exec_lo, -1\n${STORE_V1}`;
    const sixTimes = (lane: number) => lanes(6, () => 0).reduce((sum) => sum * lane + 1, 9);
    expect(runBoth(text).output).toEqual(lanes(32, (lane) => (lane < 5 ? sixTimes(lane) : 9)));
    expect(count(lifted(text), /select/g)).toBe(1);
  });

  it("lets a wider mask, and another lane, see what a narrow write left alone", () => {
    const { output } = runBoth(`v_add_nc_u32 v1, 100, v0\nv_cmpx_gt_u32 8, v0\ns_mov_b32 s20, exec_lo
      v_cmpx_gt_u32 4, v0\nv_mov_b32 v1, 1\nv_readlane_b32 s21, v1, 20
      s_mov_b32 exec_lo, s20\nv_add_nc_u32 v1, s21, v1\ns_mov_b32 exec_lo, -1\n${STORE_V1}`);
    expect(output).toEqual(lanes(32, (lane) => (lane < 4 ? 1 : 100 + lane) + (lane < 8 ? 120 : 0)));
  });

  it("keeps SCC when the result that set it is overwritten, and across a branch", () => {
    const { output } = runBoth(
      `s_and_b32 s20, s12, 1\ns_mov_b32 s20, 0\ns_bitcmp1_b32 s20, 0\ns_and_b32 s20, s12, 1\ns_mov_b32 s20, 0
      s_branch next\ns_nop 0\nnext: s_cselect_b32 s21, 7, 3\nv_mov_b32 v1, s21\nv_mov_b32 v0, s12\n${STORE_V1}`,
      { workgroups: 4, workgroupSize: 1 },
    );
    expect(output).toEqual([3, 7, 3, 7]);
  });

  it.each([32, 64] as const)("joins two masks of wave%i with one boolean phi", (wave) => {
    const mask = wave === 32 ? "vcc_lo" : "vcc";
    const text = `v_cmp_gt_u32 ${mask}, 3, v0\ns_cmp_eq_u32 s12, 0\ns_cbranch_scc1 join\nv_cmp_lt_u32 ${mask}, 20, v0
      join: v_cndmask_b32 v1, 0, 1, ${mask}\nv_mad_u32_u24 v0, s12, ${wave}, v0\n${STORE_V1}`;
    expect(lifted(text, { wave }).match(/\w+ = phi/g)).toEqual(["bool = phi"]);
    const expected = [...lanes(wave, (lane) => Number(lane < 3)), ...lanes(wave, (lane) => Number(lane > 20))];
    expect(runBoth(text, { wave, workgroups: 2 }).output).toEqual(expected);
  });

  it("keeps a number that shares a loop's register with a mask", () => {
    const { output } = runBoth(`v_cmp_gt_u32 s20, 2, v0\nagain: s_add_u32 s20, s20, 5
      s_cmp_lt_u32 s20, 20\ns_cbranch_scc1 again\nv_mov_b32 v1, s20\n${STORE_V1}`);
    expect(output[0]).toBe(23);
  });

  it("joins more paths than a value has operands", () => {
    const arms = lanes(9, (arm) => `s_mov_b32 s20, ${arm * arm}\ns_cmp_eq_u32 s12, ${arm}\ns_cbranch_scc1 join`);
    const text = `${arms.join("\n")}\ns_mov_b32 s20, 1000\njoin: v_mov_b32 v1, s20\nv_mov_b32 v0, s12\n${STORE_V1}`;
    expect(lifted(text)).toContain("phi 0, 1, 4, 9, 16, 25, 36, 49, 64, 1000");
    expect(runBoth(text, { workgroups: 10, workgroupSize: 1 }).output).toEqual([...lanes(9, (arm) => arm * arm), 1000]);
  });
});

describe("replacing values in place", () => {
  /** Replaces the value that `op` makes by its first operand. */
  function bypass(text: string, op: Op): string {
    const fn = parseFn(text);
    const replacements = Int32Array.from(
      lanes(fn.size, (value) => (fn.op(value as Value) === op ? fn.operand(value as Value, 0) : NO_VALUE)),
    );
    const result = replaceValues(fn, replacements);
    expect(verify(result)).toEqual([]);
    return printFn(new Copier(result).run());
  }

  it("reaches a phi across a back edge", () => {
    const ir = bypass(
      `entry:\n%x: word = input\njump -> loop
      loop:\n%p: word = phi %x, %m\n%n: word = add %p, 1\n%m: word = mul %n, %x\n%c: bool = ltU %n, 9\nbranch %c -> loop, exit
      exit:\nreturn %p`,
      Op.Mul,
    );
    expect(ir).not.toContain("mul");
    expect(ir).toMatch(/phi %\d+, (%\d+)\n {2}\1: word = add/);
  });

  it("forgets the zero bits of what it replaced", () => {
    const ir = bypass(
      `entry:\n%x: word = input\n%m: word = shl %x, 4\n%o: word = or %m, 1\n%r: word = and %o, 0x1f\nreturn %r`,
      Op.Shl,
    );
    expect(ir).toMatch(/and %\d+, 31/);
  });
});

describe("the emitter", () => {
  it("negates with OpFNegate for arithmetic, and with bits for a store", () => {
    const negated = "v_cvt_f32_u32 v2, v0\nv_xor_b32 v1, 0x80000000, v2";
    const multiplied = runBoth(`${negated}\nv_mul_f32 v1, v1, v2\n${STORE_V1}`);
    expect(multiplied.output[3]).toBe(bitsOf(-9));
    expect(countIn(multiplied.spirv, SpvOp.FNegate)).toBe(1);
    const stored = runBoth(`${negated}\n${STORE_V1}`);
    expect(stored.output.slice(0, 2)).toEqual([0x8000_0000, bitsOf(-1)]);
    expect(countIn(stored.spirv, SpvOp.FNegate)).toBe(0);
  });

  it("keeps a driver from fusing a product and a sum", () => {
    const { output } = runBoth(
      `global_load_dwordx2 v[2:3], v0, s[0:1]\nv_mul_f32 v1, v2, v2\nv_sub_f32 v1, v1, v3\n${STORE_V1}`,
      { workgroupSize: 1, input: [bitsOf(1 + 2 ** -12), bitsOf(1 + 2 ** -11)] },
    );
    expect(output).toEqual([0]);
  });

  it("multiplies where an fma adds -0, but not where it adds 0", () => {
    const times = (addend: string) =>
      runBoth(`v_cvt_f32_u32 v2, v0\nv_fma_f32 v1, v2, -2.0, ${addend}\n${STORE_V1}`, { workgroupSize: 2 });
    const [minus, plus] = [times("0x80000000"), times("0")];
    expect([minus.output, countIn(minus.spirv, SpvOp.FMul)]).toEqual([[0x8000_0000, bitsOf(-2)], 1]);
    expect(plus.output).toEqual([0, bitsOf(-2)]);
  });

  it.each([
    ["v_dot4_u32_u8", 1000 + 255 * 2 + 1 * 128 + 2 * 3 + 128 * 128],
    ["v_dot4_i32_i8", 1000 - 1 * 2 - 1 * 128 + 2 * 3 + 128 * 128],
  ])("has one instruction for %s", (name, expected) => {
    const { output, info } = runBoth(`global_load_dwordx2 v[2:3], v0, s[0:1]\n${name} v1, v2, v3, 1000\n${STORE_V1}`, {
      workgroupSize: 1,
      input: [0xff01_0280, 0x0280_0380],
    });
    expect(output).toEqual([expected]);
    expect(info.features).toContain("shaderIntegerDotProduct");
  });

  it.each([
    ["v_lshrrev_b32 v1, 4, v2\nv_and_b32 v1, 0xff, v1", 0xb7],
    ["v_lshrrev_b32 v1, 28, v2\nv_and_b32 v1, 0xff, v1", 0xc],
    ["v_lshrrev_b32 v1, 4, v2\nv_and_b32 v1, 0xf0f, v1", 0xa07],
    ["v_lshlrev_b32 v1, 20, v2\nv_ashrrev_i32 v1, 24, v1", 0xffff_ffb7],
    ["v_lshlrev_b32 v1, 24, v2\nv_ashrrev_i32 v1, 20, v1", 0x750],
  ])("takes the right bits for %j", (text, expected) => {
    const { output } = runBoth(`global_load_dword v2, v0, s[0:1]\n${text}\n${STORE_V1}`, {
      workgroupSize: 1,
      input: [0xc123_ab75],
    });
    expect(output).toEqual([expected]);
  });
});

describe("LDS routines", () => {
  const reads = (offsets: number[]) =>
    offsets.map((offset) => `ds_read_b32 v3, v2 offset:${offset}\nv_add_nc_u32 v1, v1, v3`).join("\n");
  const program = (offsets: number[]) =>
    `v_lshlrev_b32 v2, 2, v0\nds_write_b32 v2, v0\ns_barrier\nv_mov_b32 v1, 0\n${reads(offsets)}\n${STORE_V1}`;

  it("are shared by accesses that differ only in their offset", () => {
    const functions = (offsets: number[]) =>
      countIn(compileChecked(program(offsets), { ldsBytes: 1024 }).spirv, SpvOp.Function);
    expect(functions([4, 8, 12, 16, 20, 24])).toBe(functions([4, 8]));
  });

  it("keep the range check where only the offset leads past the end", () => {
    const { output } = runBoth(program([0, 4, 124]), { ldsBytes: 128 });
    expect(output).toEqual(lanes(32, (lane) => lane + (lane < 31 ? lane + 1 : 0) + (lane === 0 ? 31 : 0)));
  });
});

describe("on a host that needs alignment, an access through a V#", () => {
  const target = { ...DEFAULT_TARGET, unalignedAccess: false };
  const input = Array.from(new Uint32Array(Uint8Array.from(lanes(64, (byte) => byte)).buffer));

  function load(base: number, stride: number, offset: number) {
    const text = `buffer_load_dword v1, v0, s[16:19], 0 idxen offset:${offset}\n${STORE_V1}`;
    const userData = [0, base, highWord(INPUT_ADDRESS) | (stride << 16), 64, RAW_BUFFER];
    const options = { input, userData, workgroupSize: 2 };
    const { shader, dispatch, regions } = buildProgram(text, options);
    const { spirv } = compile(shader, { target, inputs: memoryInputs(dispatch, regions) });
    const output = runProgram(text, { ...options, backend: "vulkan", target: { unalignedAccess: false } });
    return { output, loads: countIn(spirv, SpvOp.ConvertUToPtr) };
  }

  const wordAt = (byte: number) => 0x0302_0100 + byte * 0x0101_0101;

  it.each([
    [1, 8, 4],
    [4, 6, 4],
    [4, 8, 2],
  ])("takes a second load only if it may be unaligned: base %i, stride %i, offset %i", (base, stride, offset) => {
    const [aligned, unaligned] = [load(4, 8, 4), load(base, stride, offset)];
    expect(aligned.output).toEqual([wordAt(8), wordAt(16)]);
    expect(unaligned.output).toEqual([wordAt(base + offset), wordAt(base + stride + offset)]);
    expect(unaligned.loads).toBe(aligned.loads + 1);
  });
});

describe("a V# that both arms of a branch load", () => {
  const arm = (value: number, pointer = "s[0:1]") =>
    `s_load_dwordx4 s[20:23], ${pointer}, 0\nv_mov_b32 v1, ${value}\nbuffer_store_dword v1, off, s[20:23], s24`;
  const branching = (first: string, second: string) =>
    `s_lshl_b32 s24, s12, 2\ns_cmp_eq_u32 s12, 1\ns_cbranch_scc1 other\n${first}\ns_branch end\nother: ${second}\nend:`;
  const options = { input: [0, highWord(OUTPUT_ADDRESS), 8, RAW_BUFFER], workgroupSize: 1, output: 2 };

  it("is loaded once", () => {
    const text = branching(arm(5), arm(6));
    const { shader, dispatch, regions } = buildProgram(text, options);
    const { spirv } = compile(shader, { inputs: memoryInputs(dispatch, regions) });
    const stores = 2;
    const translations = 2;
    expect(countIn(spirv, SpvOp.FunctionCall)).toBe(1 + stores + translations);
    expect(runProgram(text, { ...options, workgroups: 2, backend: "vulkan" })).toEqual([5, 6]);
  });

  it("stays in its arm if the launch can't read it", () => {
    const text = branching(arm(5), arm(6, "s[16:17]"));
    expect(runProgram(text, { ...options, userData: [0, 0x40, 0], backend: "vulkan" })).toEqual([5, 0]);
  });
});

it.each([0, 1, 2, 3])("quad_perm gives a whole quad its lane %i", (n) => {
  const { output } = runBoth(`v_mov_b32 v1, v0 quad_perm:[${n},${n},${n},${n}]\n${STORE_V1}`);
  expect(output).toEqual(lanes(32, (lane) => (lane & ~3) + n));
});
