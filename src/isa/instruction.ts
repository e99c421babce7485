import type { Opcode } from "./opcode.js";
import { opcodeWithId } from "./opcodes.js";
import { Operand } from "./operand.js";

/** How a vector ALU opcode is encoded. Every other opcode is `Native`. */
export const enum Form {
  /** The opcode's own encoding: `_e32` for VOP1, VOP2 and VOPC. */
  Native,
  E64,
  Sdwa,
  Dpp16,
  Dpp8,
}

export const enum SdwaSelect {
  Byte0,
  Byte1,
  Byte2,
  Byte3,
  Word0,
  Word1,
  Dword,
}

export const enum SdwaUnused {
  Pad,
  SignExtend,
  Preserve,
}

/** Single-bit fields. */
export const enum Flag {
  Clamp = 1 << 0,
  BoundCtrl = 1 << 1,
  FetchInactive = 1 << 2,
  Glc = 1 << 3,
  Slc = 1 << 4,
  Dlc = 1 << 5,
  Gds = 1 << 6,
  Lds = 1 << 7,
  Offen = 1 << 8,
  Idxen = 1 << 9,
  Addr64 = 1 << 10,
  Tfe = 1 << 11,
  Lwe = 1 << 12,
  Unorm = 1 << 13,
  R128 = 1 << 14,
  A16 = 1 << 15,
  D16 = 1 << 16,
  Da = 1 << 17,
  Done = 1 << 18,
  Compressed = 1 << 19,
  ValidMask = 1 << 20,
  High = 1 << 21,
}

/**
 * A decoded instruction. It has one shape for all encodings, so a decoder can refill the same object.
 *
 * Register fields hold `Operand` numbers. What a short form implies is spelt out, so forms differ only in `form`:
 *
 * - `sdst` is the lane mask that a vector instruction writes: a carry or a compare's result. It is `VccLo` in a short
 *   form, and `None` for RDNA's `v_cmpx`, which writes EXEC alone. `v_readlane` and `v_readfirstlane` use `dst`.
 * - A lane mask that is read (`v_cndmask`, a carry in) is `src2`. `v_div_fmas` reads VCC without a field.
 * - Sources stand in the order of the text, so the constant of `v_fmamk` is a `Literal` in `src1`.
 * - An accumulator (`v_fmac`, `v_mac`, `v_dot2c`) is repeated in `src2`.
 * - SOPK's register is `dst` if it is written and `src0` if it is read (both for `s_addk`, `s_mulk` and `s_cmovk`).
 * - Memory instructions load into `dst`, and store `src0` (DS: and `src1`). The types of those give the width.
 *   An atomic's data is `src0`, and its `dst` is `None` unless it returns the old value.
 * - A scalar memory instruction without a register offset has `Null` in `soffset`.
 * - `ds_swizzle_b32` has its source in `address`. `v_interp_mov_f32` has its parameter in `immediate`.
 */
export class Instruction {
  opcode: Opcode = opcodeWithId(0);
  form: Form = Form.Native;
  /** The byte offset in the code. */
  pc = 0;
  /** In bytes, with the literal. */
  size = 0;
  flags = 0;

  dst: number = Operand.None;
  sdst: number = Operand.None;
  src0: number = Operand.None;
  src1: number = Operand.None;
  src2: number = Operand.None;
  /** The 32 bits after the instruction, as a signed integer. */
  literal = 0;
  /** SOPK's and SOPP's 16 bits, not extended. */
  immediate = 0;

  /** Bit n is for source n. In VOP3P these are `neg_lo` and `neg_hi` (for `v_fma_mix`, negation and magnitude). */
  neg = 0;
  abs = 0;
  /** Bit n is for source n, and bit 3 for the destination. */
  opSel = 0;
  opSelHi = 0;
  /** 0 none, 1 doubles, 2 quadruples, 3 halves. */
  omod = 0;

  /** SDWA. Bit n of `sext` is for source n. */
  sext = 0;
  src0Select: SdwaSelect = SdwaSelect.Dword;
  src1Select: SdwaSelect = SdwaSelect.Dword;
  dstSelect: SdwaSelect = SdwaSelect.Dword;
  dstUnused: SdwaUnused = SdwaUnused.Pad;

  /** DPP16's `dpp_ctrl`, or DPP8's eight 3-bit selectors. */
  dppControl = 0;
  rowMask = 0xf;
  bankMask = 0xf;

  /** The first VGPR of the address. */
  address: number = Operand.None;
  /** SMEM's base, a FLAT kind's `saddr`, or a V# or T#. */
  base: number = Operand.None;
  /** MUBUF's, MTBUF's and SMEM's scalar offset. */
  soffset: number = Operand.None;
  /** In bytes, sign-extended where it is signed. For DS, `offset1 << 8 | offset0`. */
  offset = 0;
  /** MTBUF's format. */
  format = 0;

  sampler: number = Operand.None;
  /** MIMG's `dmask`, or EXP's enabled channels. */
  channels = 0;
  dim = 0;
  /** MIMG's addresses in the NSA form, the first included, or EXP's four sources. Otherwise empty. */
  registers: number[] = [];
  /** EXP's target, or the attribute to interpolate times four plus its channel. */
  target = 0;

  /** Puts every field back to its default. */
  reset(opcode: Opcode, size: number): void {
    this.opcode = opcode;
    this.size = size;
    this.form = Form.Native;
    this.flags = this.literal = this.immediate = 0;
    this.dst = this.sdst = this.src0 = this.src1 = this.src2 = Operand.None;
    this.neg = this.abs = this.opSel = this.opSelHi = this.omod = this.sext = this.dppControl = 0;
    this.src0Select = this.src1Select = this.dstSelect = SdwaSelect.Dword;
    this.dstUnused = SdwaUnused.Pad;
    this.rowMask = this.bankMask = 0xf;
    this.address = this.base = this.soffset = this.sampler = Operand.None;
    this.offset = this.format = this.channels = this.dim = this.target = 0;
    if (this.registers.length > 0) this.registers = [];
  }

  /** Where an instruction with an `Immediate.Branch` leads. */
  get branchTarget(): number {
    return this.pc + 4 + ((this.immediate << 16) >> 14);
  }

  has(flag: Flag): boolean {
    return (this.flags & flag) !== 0;
  }
}
