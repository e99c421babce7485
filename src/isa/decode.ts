import { bits, vgprAt } from "./binary/fields.js";
import {
  decodeBuffer,
  decodeDs,
  decodeExport,
  decodeFlat,
  decodeImage,
  decodeSmem,
  decodeSmrd,
  MemoryPrefix,
} from "./binary/memory.js";
import { decodeScalar } from "./binary/scalar.js";
import {
  decodeShort,
  decodeVintrp,
  decodeVop3,
  decodeVop3p,
  shortOpcodeOf,
  VectorPrefix,
  vop3OpcodeOf,
} from "./binary/vector.js";
import type { Instruction } from "./instruction.js";
import { Encoding, type Opcode, type OperandType, registerCount, Trait } from "./opcode.js";
import { type InstructionSet, instructionSetOf } from "./opcodes.js";
import { isOperand, Operand } from "./operand.js";
import type { Architecture } from "./processor.js";
import { addressCount, baseCount, dataCount } from "./widths.js";

/**
 * Fills `into` with the instruction at `pc`, or returns false if there is none.
 *
 * It follows the hardware rather than LLVM: unused bits are ignored, and register ranges need no alignment and may run
 * into VCC. It does refuse reserved operands and ranges that leave their register file, so nobody else has to check.
 */
export function decode(words: Int32Array, pc: number, arch: Architecture, into: Instruction): boolean {
  const index = pc >> 2;
  if (pc < 0 || (pc & 3) !== 0 || pc >= words.length * 4) return false;
  const set = instructionSetOf(arch.processor);
  if (!decodeFields(words, index, set, into)) return false;
  into.pc = pc;
  const hasLiteral = into.src0 === Operand.Literal || into.src1 === Operand.Literal || into.src2 === Operand.Literal;
  if (hasLiteral) {
    if (set.gcn && into.size > 4) return false;
    into.size += 4;
  }
  const end = index + (into.size >> 2);
  if (end > words.length) return false;
  if (hasLiteral) into.literal = words[end - 1];
  return areSafe(into) || operandsExist(into, arch, set.gcn);
}

function decodeFields(words: Int32Array, index: number, set: InstructionSet, into: Instruction): boolean {
  const word = words[index];
  const next = index + 1 < words.length ? words[index + 1] : 0;
  if (word >= 0) return decodeShort(word, next, set, into);
  if (word >>> 30 === 0b10) return decodeScalar(word, set, into);
  switch (word >>> 26) {
    case VectorPrefix.Vop3:
      return !set.gcn && decodeVop3(word, next, set, into);
    case VectorPrefix.GcnVop3:
      return set.gcn && decodeVop3(word, next, set, into);
    case VectorPrefix.Vop3p:
      return decodeVop3p(word, next, set, into);
    case VectorPrefix.Vintrp:
      return decodeVintrp(word, set, into);
    case MemoryPrefix.Smem:
      return !set.gcn && decodeSmem(word, next, set, into);
    case MemoryPrefix.Smrd:
    case MemoryPrefix.SmrdHigh:
      return set.gcn && decodeSmrd(word, next, set, into);
    case MemoryPrefix.Ds:
      return decodeDs(word, next, set, into);
    case MemoryPrefix.Flat:
      return decodeFlat(word, next, set, into);
    case MemoryPrefix.Mubuf:
    case MemoryPrefix.Mtbuf:
      return decodeBuffer(word, next, set, into);
    case MemoryPrefix.Mimg:
      return decodeImage(words, index, set, into);
    case MemoryPrefix.Exp:
      return decodeExport(word, next, set, into);
    default:
      return false;
  }
}

const END_OF_VGPRS = Operand.FirstVgpr + 256;

/** By operand plus one: 1 where even the widest operand is right on every processor. That settles nearly all cases. */
const SAFE: Uint8Array = new Uint8Array(END_OF_VGPRS + 1)
  .fill(1, 0, Operand.Zero - 16 + 2)
  .fill(1, Operand.Zero + 1, Operand.MinusSixteen + 2)
  .fill(1, Operand.FirstFloat + 1, Operand.InverseTwoPi + 1)
  .fill(1, Operand.Vccz + 1, END_OF_VGPRS - 16 + 2);

function areSafe({ dst, sdst, src0, src1, src2, address, base, soffset }: Instruction): boolean {
  const alu = SAFE[dst + 1] & SAFE[sdst + 1] & SAFE[src0 + 1] & SAFE[src1 + 1] & SAFE[src2 + 1];
  return (alu & SAFE[address + 1] & SAFE[base + 1]) === 1 && (soffset < Operand.Zero || SAFE[soffset + 1] === 1);
}

/** These change what a vector instruction's fields mean, or which of its forms exist. */
const IRREGULAR = Trait.Constant1 | Trait.Constant2 | Trait.ScalarDst | Trait.LaneSelect | Trait.Interpolates;

function isRegular(opcode: Opcode | undefined, besides: number): opcode is Opcode {
  return opcode !== undefined && (opcode.traits & (IRREGULAR | besides)) === 0 && opcode.src0 !== "none";
}

/**
 * The size of the instruction at word `index`, if it is an ordinary one of the vector ALU and plainly valid, as most
 * instructions are. Otherwise it is 0, and only `decode` can tell, which takes several times as long.
 */
export function plainSizeAt(words: Int32Array, index: number, set: InstructionSet): number {
  if (index + 2 >= words.length) return 0;
  const word = words[index];
  if (word >= 0) {
    const source = word & 0x1ff;
    const areValid = SAFE[source + 1] & SAFE[vgprAt(word, 9) + 1] & SAFE[vgprAt(word, 17) + 1];
    if (areValid === 0 || !isRegular(shortOpcodeOf(word, set), 0)) return 0;
    return source === Operand.Literal ? 8 : 4;
  }
  if (word >>> 26 !== (set.gcn ? VectorPrefix.GcnVop3 : VectorPrefix.Vop3)) return 0;
  const opcode = vop3OpcodeOf(word, set);
  if (!isRegular(opcode, Trait.ShortOnly) || opcode.sdst !== "none") return 0;
  for (let n = 0; n < 3; n++) {
    const source = bits(words[index + 1], 9 * n, 9);
    if (SAFE[source + 1] === 0 || source === Operand.Literal) return 0;
  }
  return 8 * SAFE[vgprAt(word, 0) + 1];
}

function fits(operand: number, count: number): boolean {
  if (operand >= Operand.FirstVgpr) return operand + count <= END_OF_VGPRS;
  return operand === Operand.Null || operand >= Operand.Zero || operand + count <= Operand.Zero;
}

function exists(operand: number, type: OperandType, arch: Architecture, gcn: boolean): boolean {
  return isOperand(operand, gcn) && fits(operand, registerCount(type, arch.wave));
}

function operandsExist(instruction: Instruction, arch: Architecture, gcn: boolean): boolean {
  const { opcode, dst, src0, address, base, soffset } = instruction;
  if (base !== Operand.None && !fits(base, baseCount(instruction))) return false;
  if (soffset >= Operand.Zero && !isOperand(soffset, gcn)) return false;
  if (address !== Operand.None && instruction.registers.length === 0) {
    if (!fits(address, addressCount(instruction))) return false;
  }
  if (opcode.encoding === Encoding.Mimg || opcode.encoding === Encoding.Mubuf || opcode.encoding === Encoding.Mtbuf) {
    return fits(Math.max(dst, src0), dataCount(instruction));
  }
  return (
    exists(dst, opcode.dst, arch, gcn) &&
    exists(instruction.sdst, opcode.sdst, arch, gcn) &&
    exists(src0, opcode.src0, arch, gcn) &&
    exists(instruction.src1, opcode.src1, arch, gcn) &&
    exists(instruction.src2, opcode.src2, arch, gcn)
  );
}
