/** The vector ALU's encodings: VOP1, VOP2 and VOPC with their SDWA and DPP words, VOP3, VOP3P and VINTRP. */
import { Flag, Form, type Instruction, SdwaSelect, SdwaUnused } from "../instruction.js";
import { Encoding, hasTrait, type Opcode, Trait } from "../opcode.js";
import type { InstructionSet, Placement } from "../opcodes.js";
import { Operand } from "../operand.js";
import { bits, field, vgprAt } from "./fields.js";

/** Values of VOP2's opcode field that select the other two short encodings. */
const VOPC = 0x3e;
const VOP1 = 0x3f;

/** Values of the first source that announce a second word. */
const DPP8 = 0xe9;
const DPP8_FETCH_INACTIVE = 0xea;
const SDWA = 0xf9;
const DPP16 = 0xfa;

/** Where the shorter encodings lie among VOP3's numbers. VOPC comes first. */
const VOP2_IN_VOP3 = 0x100;
const VOP1_IN_VOP3 = 0x180;
const VINTRP_IN_VOP3 = 0x200;

export const enum VectorPrefix {
  Vintrp = 0x32,
  Vop3p = 0x33,
  GcnVop3 = 0x34,
  Vop3 = 0x35,
}

/** RDNA's `v_cmpx` writes EXEC and nothing else. */
export function writesMaskRegister(opcode: Opcode, gcn: boolean): boolean {
  return opcode.sdst !== "none" && (gcn || !hasTrait(opcode, Trait.WritesExec));
}

export function isDppControl(control: number): boolean {
  if (control < 0x100) return true;
  if (control < 0x130) return (control & 0xf) !== 0;
  return control === 0x140 || control === 0x141 || (control >= 0x150 && control < 0x170);
}

function destination(opcode: Opcode, number: number): number {
  if (opcode.dst === "none") return Operand.None;
  return hasTrait(opcode, Trait.ScalarDst) ? number : Operand.FirstVgpr + number;
}

export function shortOpcodeOf(word: number, set: InstructionSet): Opcode | undefined {
  const kind = word >>> 25;
  if (kind === VOP1) return set.numbered(Encoding.Vop1, bits(word, 9, 8));
  return kind === VOPC ? set.numbered(Encoding.Vopc, bits(word, 17, 8)) : set.numbered(Encoding.Vop2, kind);
}

export function decodeShort(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const kind = word >>> 25;
  const opcode = shortOpcodeOf(word, set);
  if (!opcode) return false;
  into.reset(opcode, 4);
  if (opcode.src0 === "none") return kind === VOP1 ? decodeExtension(word, next, set, into) : word === 0;

  into.dst = destination(opcode, bits(word, 17, 8));
  if (writesMaskRegister(opcode, set.gcn)) into.sdst = Operand.VccLo;
  into.src0 = word & 0x1ff;
  if (kind !== VOP1) into.src1 = hasTrait(opcode, Trait.LaneSelect) ? bits(word, 9, 8) : vgprAt(word, 9);
  if (opcode.src2 === "mask") into.src2 = Operand.VccLo;
  else if (hasTrait(opcode, Trait.Accumulates)) into.src2 = into.dst;
  else if (hasTrait(opcode, Trait.Constant2)) into.src2 = Operand.Literal;
  else if (hasTrait(opcode, Trait.Constant1)) {
    into.src2 = into.src1;
    into.src1 = Operand.Literal;
  }
  return decodeExtension(word, next, set, into);
}

/** Reads the SDWA or DPP word, if the first source announces one. */
function decodeExtension(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const marker = word & 0x1ff;
  if (marker !== SDWA && marker !== DPP16 && marker !== DPP8 && marker !== DPP8_FETCH_INACTIVE) return true;
  if (set.gcn || hasTrait(into.opcode, Trait.NoDpp) || hasWideOperand(into.opcode)) return false;
  into.size = 8;
  if (into.src0 !== Operand.None) into.src0 = vgprAt(next, 0);
  if (marker === SDWA) return decodeSdwa(next, into);
  if (marker === DPP16) return decodeDpp16(next, into);
  into.form = Form.Dpp8;
  into.dppControl = next >>> 8;
  if (marker === DPP8_FETCH_INACTIVE) into.flags = Flag.FetchInactive;
  return true;
}

export function hasWideOperand({ dst, src0 }: Opcode): boolean {
  return dst === "f64" || src0 === "f64" || src0 === "i64" || src0 === "b64";
}

function decodeSdwa(word: number, into: Instruction): boolean {
  into.form = Form.Sdwa;
  if (into.opcode.encoding !== Encoding.Vopc) {
    into.dstSelect = bits(word, 8, 3);
    into.dstUnused = bits(word, 11, 2);
    if (bits(word, 13, 1)) into.flags = Flag.Clamp;
    into.omod = bits(word, 14, 2);
  } else if (into.sdst !== Operand.None && bits(word, 15, 1)) {
    into.sdst = bits(word, 8, 7);
  }
  const sources = into.src1 === Operand.None ? word & 0xffffff : word;
  into.src0Select = bits(sources, 16, 3);
  if (into.src1 !== Operand.None) into.src1Select = bits(sources, 24, 3);
  into.sext = bits(sources, 19, 1) | (bits(sources, 27, 1) << 1);
  into.neg = bits(sources, 20, 1) | (bits(sources, 28, 1) << 1);
  into.abs = bits(sources, 21, 1) | (bits(sources, 29, 1) << 1);
  if (bits(sources, 23, 1) && into.src0 !== Operand.None) into.src0 -= Operand.FirstVgpr;
  if (bits(sources, 31, 1)) into.src1 -= Operand.FirstVgpr;
  return (
    Math.max(into.dstSelect, into.src0Select, into.src1Select) <= SdwaSelect.Dword &&
    into.dstUnused <= SdwaUnused.Preserve &&
    into.src0 !== Operand.Literal &&
    into.src1 !== Operand.Literal
  );
}

function decodeDpp16(word: number, into: Instruction): boolean {
  into.form = Form.Dpp16;
  into.dppControl = bits(word, 8, 9);
  into.flags = (bits(word, 18, 1) ? Flag.FetchInactive : 0) | (bits(word, 19, 1) ? Flag.BoundCtrl : 0);
  into.neg = bits(word, 20, 1) | (bits(word, 22, 1) << 1);
  into.abs = bits(word, 21, 1) | (bits(word, 23, 1) << 1);
  into.bankMask = bits(word, 24, 4);
  into.rowMask = word >>> 28;
  return isDppControl(into.dppControl);
}

export function encodeShort(instruction: Instruction, { opcode, encoding, number }: Placement): number[] {
  const { form, dst, src0, src1, src2 } = instruction;
  const second = field(hasTrait(opcode, Trait.Constant1) ? src2 : src1, 8) << 9;
  const word =
    encoding === Encoding.Vop1
      ? (VOP1 << 25) | (field(dst, 8) << 17) | (number << 9)
      : encoding === Encoding.Vopc
        ? (VOPC << 25) | (number << 17) | second
        : (number << 25) | (field(dst, 8) << 17) | second;
  switch (form) {
    case Form.Sdwa:
      return [word | SDWA, encodeSdwa(instruction)];
    case Form.Dpp16:
      return [word | DPP16, encodeDpp16(instruction)];
    case Form.Dpp8: {
      const marker = instruction.has(Flag.FetchInactive) ? DPP8_FETCH_INACTIVE : DPP8;
      return [word | marker, (instruction.dppControl << 8) | field(src0, 8)];
    }
    default:
      return [word | field(src0, 9)];
  }
}

function encodeSdwa(instruction: Instruction): number {
  const { opcode, sdst, src0, src1, sext, neg, abs } = instruction;
  const source = (index: number, operand: number, select: SdwaSelect): number => {
    if (operand === Operand.None) return 0;
    const modifiers = bits(sext, index, 1) | (bits(neg, index, 1) << 1) | (bits(abs, index, 1) << 2);
    return select | (modifiers << 3) | (operand < Operand.FirstVgpr ? 0x80 : 0);
  };
  let result = 0;
  if (opcode.dst !== "none") {
    const clamp = instruction.has(Flag.Clamp) ? 1 : 0;
    result = instruction.dstSelect | (instruction.dstUnused << 3) | (clamp << 5) | (instruction.omod << 6);
  } else if (sdst !== Operand.None && sdst !== Operand.VccLo) {
    result = 0x80 | sdst;
  }
  const sources = source(0, src0, instruction.src0Select) | (source(1, src1, instruction.src1Select) << 8);
  return field(src0, 8) | (result << 8) | (sources << 16);
}

function encodeDpp16(instruction: Instruction): number {
  const { src0, dppControl, neg, abs, bankMask, rowMask } = instruction;
  const flags = (instruction.has(Flag.FetchInactive) ? 1 : 0) | (instruction.has(Flag.BoundCtrl) ? 2 : 0);
  const modifiers = (neg & 1) | ((abs & 1) << 1) | ((neg & 2) << 1) | ((abs & 2) << 2);
  return field(src0, 8) | (dppControl << 8) | (flags << 18) | (modifiers << 20) | (bankMask << 24) | (rowMask << 28);
}

function shortOpcodeInVop3(number: number, set: InstructionSet): Opcode | undefined {
  if (number < VOP2_IN_VOP3) return set.numbered(Encoding.Vopc, number);
  if (number < VOP1_IN_VOP3) return set.numbered(Encoding.Vop2, number - VOP2_IN_VOP3);
  if (number < VINTRP_IN_VOP3) return set.numbered(Encoding.Vop1, number - VOP1_IN_VOP3);
  return set.numbered(Encoding.Vintrp, number - VINTRP_IN_VOP3);
}

/** The second word of VOP3 and VOP3P. */
function decodeSources(word: number, into: Instruction): void {
  const { opcode } = into;
  if (opcode.src0 !== "none") into.src0 = word & 0x1ff;
  if (opcode.src1 !== "none") into.src1 = bits(word, 9, 9);
  if (opcode.src2 !== "none") into.src2 = hasTrait(opcode, Trait.Accumulates) ? into.dst : bits(word, 18, 9);
  into.neg = word >>> 29;
}

function encodeSources({ opcode, src0, src1, src2, neg }: Instruction): number {
  const third = hasTrait(opcode, Trait.Accumulates) ? 0 : field(src2, 9);
  return field(src0, 9) | (field(src1, 9) << 9) | (third << 18) | (neg << 29);
}

/** An interpolation has its attribute where the first source would be, and that source in the second's place. */
function swapFirstTwoBits(mask: number): number {
  return (mask & 4) | ((mask & 1) << 1) | ((mask >> 1) & 1);
}

function vop3NumberOf(word: number, set: InstructionSet): number {
  return set.gcn ? bits(word, 17, 9) : bits(word, 16, 10);
}

export function vop3OpcodeOf(word: number, set: InstructionSet): Opcode | undefined {
  const number = vop3NumberOf(word, set);
  return set.numbered(Encoding.Vop3, number) ?? shortOpcodeInVop3(number, set);
}

export function decodeVop3(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const number = vop3NumberOf(word, set);
  const native = set.numbered(Encoding.Vop3, number);
  const opcode = native ?? shortOpcodeInVop3(number, set);
  if (!opcode || hasTrait(opcode, Trait.ShortOnly)) return false;
  into.reset(opcode, 8);
  if (!native) into.form = Form.E64;
  into.dst = destination(opcode, word & 0xff);
  decodeSources(next, into);
  into.omod = bits(next, 27, 2);

  if (opcode.dst !== "none" && opcode.sdst !== "none") {
    into.sdst = bits(word, 8, 7);
    if (!set.gcn && bits(word, 15, 1)) into.flags = Flag.Clamp;
    return true;
  }
  if (writesMaskRegister(opcode, set.gcn)) into.sdst = word & 0xff;
  into.abs = bits(word, 8, 3);
  if (!set.gcn) into.opSel = bits(word, 11, 4);
  if (bits(word, set.gcn ? 11 : 15, 1)) into.flags = Flag.Clamp;
  if (hasTrait(opcode, Trait.Interpolates)) {
    into.target = (bits(next, 0, 6) << 2) | bits(next, 6, 2);
    if (bits(next, 8, 1)) into.flags |= Flag.High;
    if (opcode.src0 === "none") into.immediate = bits(next, 9, 9);
    else into.src0 = bits(next, 9, 9);
    into.neg = swapFirstTwoBits(into.neg);
    into.abs = swapFirstTwoBits(into.abs);
  }
  return into.sdst < Operand.Zero && (into.dst < Operand.Zero || into.dst >= Operand.FirstVgpr);
}

function numberInVop3({ encoding, number }: Placement): number {
  if (encoding === Encoding.Vop2) return VOP2_IN_VOP3 + number;
  if (encoding === Encoding.Vop1) return VOP1_IN_VOP3 + number;
  return encoding === Encoding.Vintrp ? VINTRP_IN_VOP3 + number : number;
}

export function encodeVop3(instruction: Instruction, placement: Placement, gcn: boolean): number[] {
  const { opcode, dst, sdst, target } = instruction;
  const number = numberInVop3(placement);
  let word = gcn ? (VectorPrefix.GcnVop3 << 26) | (number << 17) : (VectorPrefix.Vop3 << 26) | (number << 16);
  let sources = encodeSources(instruction);
  let abs = instruction.abs;
  if (hasTrait(opcode, Trait.Interpolates)) {
    const attribute = (target >> 2) | ((target & 3) << 6) | (instruction.has(Flag.High) ? 0x100 : 0);
    const source = opcode.src0 === "none" ? instruction.immediate : instruction.src0;
    sources = attribute | (source << 9) | (sources & (0x1ff << 18)) | (swapFirstTwoBits(instruction.neg) << 29);
    abs = swapFirstTwoBits(abs);
  }
  if (instruction.has(Flag.Clamp)) word |= 1 << (gcn ? 11 : 15);
  if (dst !== Operand.None && sdst !== Operand.None) word |= field(dst, 8) | (sdst << 8);
  else word |= (abs << 8) | (instruction.opSel << 11);
  // LLVM names EXEC in the field that RDNA's v_cmpx ignores.
  if (opcode.encoding === Encoding.Vopc) word |= sdst === Operand.None ? Operand.ExecLo : sdst;
  else word |= field(dst, 8);
  return [word, sources | (instruction.omod << 27)];
}

export function decodeVop3p(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Vop3p, bits(word, 16, 10));
  if (!opcode) return false;
  into.reset(opcode, 8);
  into.dst = vgprAt(word, 0);
  decodeSources(next, into);
  into.abs = bits(word, 8, 3);
  into.opSel = bits(word, 11, 3);
  into.opSelHi = bits(next, 27, 2) | (bits(word, 14, 1) << 2);
  if (bits(word, 15, 1)) into.flags = Flag.Clamp;
  return true;
}

export function encodeVop3p(instruction: Instruction, { number }: Placement): number[] {
  const { dst, abs, opSel, opSelHi } = instruction;
  const modifiers = abs | (opSel << 3) | ((opSelHi & 4) << 4) | (instruction.has(Flag.Clamp) ? 0x80 : 0);
  return [
    (VectorPrefix.Vop3p << 26) | (number << 16) | (modifiers << 8) | field(dst, 8),
    encodeSources(instruction) | ((opSelHi & 3) << 27),
  ];
}

export function decodeVintrp(word: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Vintrp, bits(word, 16, 2));
  if (!opcode) return false;
  into.reset(opcode, 4);
  into.dst = vgprAt(word, 18);
  into.target = bits(word, 8, 8);
  if (opcode.src0 === "none") into.immediate = word & 0xff;
  else into.src0 = vgprAt(word, 0);
  if (hasTrait(opcode, Trait.Accumulates)) into.src2 = into.dst;
  return true;
}

export function encodeVintrp({ dst, src0, immediate, target }: Instruction, { number }: Placement): number[] {
  const source = src0 === Operand.None ? immediate : field(src0, 8);
  return [(VectorPrefix.Vintrp << 26) | (field(dst, 8) << 18) | (number << 16) | (target << 8) | source];
}
