import {
  encodeBuffer,
  encodeDs,
  encodeExport,
  encodeFlat,
  encodeImage,
  encodeSmem,
  encodeSmrd,
} from "./binary/memory.js";
import { encodeScalar } from "./binary/scalar.js";
import { encodeShort, encodeVintrp, encodeVop3, encodeVop3p } from "./binary/vector.js";
import { Form, type Instruction } from "./instruction.js";
import { Encoding } from "./opcode.js";
import { instructionSetOf, type Placement } from "./opcodes.js";
import { Operand } from "./operand.js";
import { type Architecture, isGcn } from "./processor.js";

/** An instruction's words, as signed integers. Its fields must fit its form, as those of a parsed one do. */
export function encode(instruction: Instruction, arch: Architecture): number[] {
  const { opcode, src0, src1, src2, literal } = instruction;
  const words = encodeFields(instruction, instructionSetOf(arch.processor).placementOf(opcode), isGcn(arch));
  if (src0 === Operand.Literal || src1 === Operand.Literal || src2 === Operand.Literal) words.push(literal);
  return words;
}

function encodeFields(instruction: Instruction, placement: Placement, gcn: boolean): number[] {
  if (instruction.form === Form.E64) return encodeVop3(instruction, placement, gcn);
  switch (placement.encoding) {
    case Encoding.Sop2:
    case Encoding.Sopk:
    case Encoding.Sop1:
    case Encoding.Sopc:
    case Encoding.Sopp:
      return encodeScalar(instruction, placement);
    case Encoding.Vop2:
    case Encoding.Vop1:
    case Encoding.Vopc:
      return encodeShort(instruction, placement);
    case Encoding.Vop3:
      return encodeVop3(instruction, placement, gcn);
    case Encoding.Vop3p:
      return encodeVop3p(instruction, placement);
    case Encoding.Vintrp:
      return encodeVintrp(instruction, placement);
    case Encoding.Smem:
      return gcn ? encodeSmrd(instruction, placement) : encodeSmem(instruction, placement);
    case Encoding.Ds:
      return encodeDs(instruction, placement);
    case Encoding.Flat:
    case Encoding.Global:
    case Encoding.Scratch:
      return encodeFlat(instruction, placement, gcn);
    case Encoding.Mubuf:
    case Encoding.Mtbuf:
      return encodeBuffer(instruction, placement, gcn);
    case Encoding.Mimg:
      return encodeImage(instruction, placement, gcn);
    case Encoding.Exp:
      return encodeExport(instruction);
  }
}
