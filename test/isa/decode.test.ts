import fc from "fast-check";
import { expect, test } from "vitest";
import { assemble } from "../../src/isa/assemble.js";
import { codeFromBytes, wordsFromBytes } from "../../src/isa/code.js";
import { decode, plainSizeAt } from "../../src/isa/decode.js";
import { Form, Instruction } from "../../src/isa/instruction.js";
import { allOpcodes, instructionSetOf } from "../../src/isa/opcodes.js";
import { Operand } from "../../src/isa/operand.js";
import { describeAt } from "../../src/isa/print.js";
import { type Architecture, PROCESSORS, processorNamed } from "../../src/isa/processor.js";

const PS5: Architecture = { processor: processorNamed("gfx1013"), wave: 32 };
const RDNA2: Architecture = { processor: processorNamed("gfx1030"), wave: 32 };
const PS4: Architecture = { processor: processorNamed("gfx700"), wave: 64 };

const v = (index: number) => Operand.FirstVgpr + index;
const { None, Null, VccLo, Literal } = Operand;

function decoded(text: string, arch = PS5, into = new Instruction()) {
  return decode(wordsFromBytes(assemble(text, arch)), 0, arch, into) ? into : undefined;
}

test.each([
  ["v_add_co_ci_u32 v1, vcc_lo, s2, v3, vcc_lo", { form: Form.Native, dst: v(1), sdst: VccLo, src0: 2, src2: VccLo }],
  ["v_cmp_eq_u32 s4, v1, v2", { form: Form.E64, dst: None, sdst: 4 }],
  ["v_cmpx_eq_u32 v1, s2", { form: Form.E64, dst: None, sdst: None }],
  ["v_fmamk_f32 v0, v1, 0x1234, v2", { src0: v(1), src1: Literal, src2: v(2), literal: 0x1234, size: 8 }],
  ["v_fmac_f32 v7, -v1, v2", { src2: v(7), neg: 1 }],
  ["v_readlane_b32 s3, v1, 5", { dst: 3, sdst: None, src0: v(1), src1: Operand.Zero + 5 }],
  ["v_add_nc_u16 v0, v1, v2 op_sel:[0,1,1]", { opSel: 0b1010 }],
  ["v_interp_p2_f32_e64 v1, -v2, attr3.z", { src0: v(2), src2: v(1), neg: 1, target: 14 }],
  ["s_addk_i32 s3, -2", { dst: 3, src0: 3, immediate: 0xfffe }],
  ["s_cmpk_eq_u32 s3, 1", { dst: None, src0: 3 }],
  ["s_load_dword s0, s[2:3], -8", { base: 2, soffset: Null, offset: -8 }],
  ["buffer_atomic_add v1, off, s[4:7], 0", { dst: None, src0: v(1), address: None, base: 4 }],
  ["buffer_atomic_add v1, off, s[4:7], 0 glc", { dst: v(1), src0: v(1) }],
  ["global_load_dword v0, v[2:3], off offset:-4", { address: v(2), base: None, offset: -4 }],
  ["scratch_store_dword off, v1, s5", { address: None, base: 5, src0: v(1) }],
  ["ds_write2_b32 v0, v1, v2 offset0:3 offset1:4", { address: v(0), src0: v(1), src1: v(2), offset: 0x403 }],
  ["image_load v0, [v9, v5, v7], s[8:15] dmask:0x1 dim:3D", { registers: [v(9), v(5), v(7)], size: 12 }],
])("%s spells out what its form implies", (text, fields) => {
  expect(decoded(text)).toMatchObject(fields);
});

test("GCN decodes into RDNA's opcodes and units", () => {
  expect(decoded("v_add_i32 v0, vcc, v1, v2", PS4)).toMatchObject({ opcode: { name: "v_add_co_u32" }, sdst: VccLo });
  expect(decoded("v_cmpx_eq_u32 vcc, v1, v2", PS4)).toMatchObject({ sdst: VccLo });
  expect(decoded("s_load_dword s0, s[2:3], 3", PS4)).toMatchObject({ offset: 12, soffset: Null, size: 4 });
  expect(decoded("s_load_dword s0, s[2:3], 0x100", PS4)).toMatchObject({ offset: 0x400, size: 8 });
});

test("a reused instruction keeps nothing of the last one", () => {
  const reused = new Instruction();
  decoded("image_sample v0, [v3, v1], s[0:7], s[8:11] dmask:0x1 dim:2D glc", PS5, reused);
  decoded("v_add_f32 v0, -v1, |v2| clamp mul:2 dst_sel:BYTE_1 src0_sel:WORD_0", PS5, reused);
  expect(decoded("s_endpgm", PS5, reused)).toEqual(decoded("s_endpgm"));
});

test("the same bits are the unfused multiply-add on RDNA 1 and the fused one on RDNA 2", () => {
  expect(decoded(".long 0x0c000501")?.opcode.name).toBe("v_mac_legacy_f32");
  expect(decoded(".long 0x0c000501", RDNA2)?.opcode.name).toBe("v_fmac_legacy_f32");
});

test.each([
  ["a descriptor that runs into VCC", "0xf4200034, 0xfa000000", "s_buffer_load_dword s0, s[104:107], null"],
  ["an unaligned pair", "0xbe810403", "s_mov_b64 s[1:2], s[3:4]"],
  ["too many scalar sources", "0xd54b0000, 0x00080200", "v_fma_f32 v0, s0, s1, s2"],
  ["junk in an unused field", "0xbe801f55", "s_getpc_b64 s[0:1]"],
])("%s is decoded, as the hardware runs it", (_, words, text) => {
  expect(describeAt(wordsFromBytes(assemble(`.long ${words}`, PS5)), 0, PS5)).toBe(text);
});

test.each([
  ["an unknown encoding", "0xffffffff, 0"],
  ["a missing second word", "0xd54b0000"],
  ["a missing literal", "0xbe8003ff"],
  ["a reserved source", "0x7e0002d1"],
  ["a pair that starts at v255", "0x7ffe0901"],
  ["sixteen registers from s120", "0xf4101e00, 0xfa000000"],
  ["a reserved SDWA select", "0x7e0002f9, 0x00070601"],
  ["a reserved DPP pattern", "0x7e0002fa, 0xff013001"],
])("%s is no instruction", (_, words) => {
  expect(decoded(`.long ${words}`)).toBeUndefined();
});

test.each(PROCESSORS)("a size that is told without decoding is the decoder's, on $name", (processor) => {
  const set = instructionSetOf(processor);
  const source = fc.oneof(fc.nat(511), fc.constantFrom(0, 104, 125, 127, 0xf9, 0xfa, Literal, v(0), v(240), v(255)));
  const short = fc
    .tuple(fc.oneof(fc.nat(0x3e), fc.constant(0x3f)), fc.nat(255), fc.nat(255), source)
    .map(([kind, dst, y, x]) => [(kind << 25) | (dst << 17) | (y << 9) | x, 0, 0]);
  const long = fc
    .tuple(fc.constantFrom(0x34, 0x35), fc.nat(2 ** 26 - 1), source, source, source)
    .map(([prefix, rest, x, y, z]) => [(prefix << 26) | rest, x | (y << 9) | (z << 18), 0]);
  const into = new Instruction();
  const told = fc
    .sample(fc.oneof(short, long), { numRuns: 60_000, seed: 1 })
    .map((words) => Int32Array.from(words))
    .filter((words) => plainSizeAt(words, 0, set) > 0);
  const isWrong = (words) =>
    !decode(words, 0, { processor, wave: 64 }, into) || into.size !== plainSizeAt(words, 0, set);
  expect(told.filter(isWrong)).toEqual([]);
  expect(new Set(told.map((words) => `${words[0] < 0} ${plainSizeAt(words, 0, set)}`)).size).toBe(3);
});

test("no two rows share a name, or a number on any processor", () => {
  expect(new Set(allOpcodes().map(({ name }) => name)).size).toBe(allOpcodes().length);
  for (const processor of PROCESSORS) {
    const set = instructionSetOf(processor);
    expect(set.placements.filter(({ opcode, encoding, number }) => set.numbered(encoding, number) !== opcode)).toEqual(
      [],
    );
  }
});

test("an unknown processor and cut code are input errors", () => {
  expect(() => processorNamed("gfx900")).toThrow(/unknown processor "gfx900".*gfx1013/);
  expect(() => codeFromBytes(new Uint8Array(6))).toThrow("6 bytes");
  expect(() => codeFromBytes(new Uint8Array(0))).toThrow("empty");
});
