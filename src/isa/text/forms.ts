/** The ways in which an opcode can be written. */

import { Flag, Form, type Instruction } from "../instruction.js";
import { Encoding, hasTrait, Immediate, isVectorAlu, Trait } from "../opcode.js";
import type { Placement } from "../opcodes.js";
import { type Architecture, isGcn } from "../processor.js";
import { exportSyntax, imageSyntax } from "./imageSyntax.js";
import { bufferSyntax, canLoadToLds, dataShareSyntax, flatSyntax, scalarMemorySyntax } from "./memorySyntax.js";
import { scalarSyntax } from "./scalarSyntax.js";
import type { Syntax } from "./syntax.js";
import { vectorForms, vectorSyntax } from "./vectorSyntax.js";

/** By `Form`. */
export const SUFFIXES = ["_e32", "_e64", "_sdwa", "_dpp", "_dpp"];

function isFlatKind({ encoding }: Placement): boolean {
  return encoding >= Encoding.Flat && encoding <= Encoding.Scratch;
}

export function formsOf(placement: Placement, arch: Architecture): Form[] {
  return isVectorAlu(placement) ? vectorForms(placement, isGcn(arch)) : [Form.Native];
}

/** The suffix that names a form in the text. An opcode with one length of encoding has none for it. */
export function suffixOf(placement: Placement, form: Form, arch: Architecture): string {
  if (form === Form.Native) return formsOf(placement, arch).includes(Form.E64) ? SUFFIXES[form] : "";
  return SUFFIXES[form];
}

/**
 * Whether the opcode can also be written briefly, without an operand: the VCC that a short form implies, an offset or a
 * code of zero, or the destination of an atomic that returns nothing or of a load into LDS.
 */
export function hasBriefSyntax(placement: Placement): boolean {
  const { opcode, encoding } = placement;
  if (encoding === Encoding.Vopc || encoding === Encoding.Vop2) return opcode.sdst === "mask" || opcode.src2 === "mask";
  if (encoding === Encoding.Smem || opcode.immediate === Immediate.Optional) return true;
  return canLoadToLds(opcode) || (isFlatKind(placement) && hasTrait(opcode, Trait.Atomic));
}

export function isPrintedBriefly(instruction: Instruction, placement: Placement): boolean {
  const { opcode } = instruction;
  if (opcode.immediate === Immediate.Optional) return instruction.immediate === 0;
  if (hasTrait(opcode, Trait.Atomic)) return isFlatKind(placement) && !instruction.has(Flag.Glc);
  return instruction.has(Flag.Lds) && opcode.src0 === "none";
}

function buildSyntax(placement: Placement, form: Form, arch: Architecture, brief: boolean): Syntax {
  const { opcode } = placement;
  if (isVectorAlu(placement)) return vectorSyntax(placement, form, arch, brief);
  if (isFlatKind(placement)) return flatSyntax(opcode, arch, brief);
  switch (placement.encoding) {
    case Encoding.Smem:
      return scalarMemorySyntax(opcode, arch, brief);
    case Encoding.Ds:
      return dataShareSyntax(opcode, arch);
    case Encoding.Mubuf:
    case Encoding.Mtbuf:
      return bufferSyntax(opcode, arch, brief);
    case Encoding.Mimg:
      return imageSyntax(opcode, arch);
    case Encoding.Exp:
      return exportSyntax(arch);
    default:
      return scalarSyntax(opcode, arch, brief);
  }
}

/** By placement, which is a processor's own, and then by all else. */
const syntaxes = new Map<Placement, Syntax[]>();

export function syntaxOf(placement: Placement, form: Form, arch: Architecture, brief: boolean): Syntax {
  const known = syntaxes.get(placement) ?? [];
  const place = 4 * form + (brief ? 2 : 0) + (arch.wave >> 6);
  if (known[place] === undefined) {
    known[place] = buildSyntax(placement, form, arch, brief);
    syntaxes.set(placement, known);
  }
  return known[place];
}
