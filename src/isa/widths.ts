/** How many registers the operands of a memory instruction take, where its flags have a say. */
import { imageAddressCount, imageDataCount } from "./image.js";
import { Flag, type Instruction } from "./instruction.js";
import { Encoding, hasTrait, registerCount, Trait } from "./opcode.js";
import { Operand } from "./operand.js";

/** The field that a buffer, image or scalar memory instruction both loads into and stores from. */
export function dataCount(instruction: Instruction): number {
  const { opcode } = instruction;
  if (opcode.encoding === Encoding.Mimg) return imageDataCount(instruction);
  if (opcode.src0 !== "none") return registerCount(opcode.src0, 32);
  return registerCount(opcode.dst, 32) + (instruction.has(Flag.Tfe) ? 1 : 0);
}

export function addressCount(instruction: Instruction): number {
  switch (instruction.opcode.encoding) {
    case Encoding.Flat:
      return 2;
    case Encoding.Global:
      return instruction.base === Operand.None ? 2 : 1;
    case Encoding.Mubuf:
    case Encoding.Mtbuf:
      if (instruction.has(Flag.Addr64)) return 2;
      return Number(instruction.has(Flag.Offen)) + Number(instruction.has(Flag.Idxen));
    case Encoding.Mimg:
      return imageAddressCount(instruction);
    default:
      return 1;
  }
}

export function baseCount(instruction: Instruction): number {
  const { opcode } = instruction;
  switch (opcode.encoding) {
    case Encoding.Smem:
      return hasTrait(opcode, Trait.Descriptor) ? 4 : 2;
    case Encoding.Global:
      return 2;
    case Encoding.Scratch:
      return 1;
    case Encoding.Mimg:
      return hasTrait(opcode, Trait.Ray) || instruction.has(Flag.R128) ? 4 : 8;
    default:
      return 4;
  }
}
