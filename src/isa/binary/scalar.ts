/** SOP2, SOPK, SOP1, SOPC and SOPP, which RDNA and GCN lay out alike. */
import type { Instruction } from "../instruction.js";
import { Encoding, hasTrait, Trait } from "../opcode.js";
import type { InstructionSet, Placement } from "../opcodes.js";
import { Operand } from "../operand.js";
import { bits, field } from "./fields.js";

/** The top nine bits. All below `SOPK` are SOP2. */
const SOPK = 0x160;
const SOP1 = 0x17d;
const SOPC = 0x17e;
const SOPP = 0x17f;

export function decodeScalar(word: number, set: InstructionSet, into: Instruction): boolean {
  const prefix = word >>> 23;
  const register = bits(word, 16, 7);
  const opcode =
    prefix < SOPK
      ? set.numbered(Encoding.Sop2, prefix & 0x7f)
      : prefix < SOP1
        ? set.numbered(Encoding.Sopk, prefix & 0x1f)
        : prefix === SOP1
          ? set.numbered(Encoding.Sop1, bits(word, 8, 8))
          : set.numbered(prefix === SOPC ? Encoding.Sopc : Encoding.Sopp, register);
  if (!opcode) return false;
  into.reset(opcode, 4);
  if (opcode.dst !== "none") into.dst = register;
  if (opcode.encoding === Encoding.Sopk || opcode.encoding === Encoding.Sopp) {
    into.immediate = word & 0xffff;
    if (opcode.src0 !== "none") into.src0 = hasTrait(opcode, Trait.Constant0) ? Operand.Literal : register;
  } else {
    if (opcode.src0 !== "none") into.src0 = word & 0xff;
    if (opcode.src1 !== "none") into.src1 = bits(word, 8, 8);
  }
  return true;
}

export function encodeScalar(instruction: Instruction, { encoding, number }: Placement): number[] {
  const { dst, src0, src1, immediate } = instruction;
  const sources = (field(src1, 8) << 8) | field(src0, 8);
  switch (encoding) {
    case Encoding.Sop2:
      return [(0b10 << 30) | (number << 23) | (field(dst, 7) << 16) | sources];
    case Encoding.Sopk: {
      const register = dst !== Operand.None || src0 === Operand.Literal ? dst : src0;
      return [((SOPK + number) << 23) | (field(register, 7) << 16) | immediate];
    }
    case Encoding.Sop1:
      return [(SOP1 << 23) | (field(dst, 7) << 16) | (number << 8) | sources];
    case Encoding.Sopc:
      return [(SOPC << 23) | (number << 16) | sources];
    default:
      return [(SOPP << 23) | (number << 16) | immediate];
  }
}
