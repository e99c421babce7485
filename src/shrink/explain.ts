/** Says what was done to each instruction, and why the long ones that are left stayed. */

import { Form, type Instruction } from "../isa/instruction.js";
import { Encoding, hasTrait, isVectorAlu, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import { printInstruction } from "../isa/print.js";
import type { Architecture } from "../isa/processor.js";
import { isScalarAlu } from "./effects.js";
import { hasLiteral } from "./forms/constants.js";
import { hasShortForm } from "./forms/forms.js";
import { isUnmodified } from "./forms/moves.js";
import type { Layout } from "./layout.js";
import type { Program } from "./program/readProgram.js";
import type { Step } from "./program/step.js";

/** What became of one instruction. */
export interface Remark {
  /** Where it was in the input: an offset in raw code or in assembled text, or an address in a code object. */
  readonly pc: number;
  /** For text, its line, counted from 1. */
  readonly line?: number;
  readonly before: string;
  /** What it became, or "" if it was dropped. It is left out if the instruction stayed. */
  readonly after?: string;
  readonly reason: string;
}

const NEEDS_LITERAL = "its literal is no inline constant, and no shorter instruction makes it";

function whyVectorIsLong(instruction: Instruction, arch: Architecture): string {
  const { opcode, form, dst, sdst, src1, src2 } = instruction;
  const isMultiplyAdd = /^v_(fma|mad)(_legacy)?_f(16|32)/.test(opcode.name);
  if (form > Form.E64) return `${form === Form.Sdwa ? "SDWA" : "DPP"} takes a second word`;
  if (!hasShortForm(instruction, arch) && !isMultiplyAdd) return "the opcode has no short form";
  if (form === Form.Native && !isMultiplyAdd) return NEEDS_LITERAL;
  if (!isUnmodified(instruction)) return "the short form has no modifiers";
  if (isMultiplyAdd && src2 !== dst && !hasLiteral(instruction)) return "its addend isn't its destination";
  if (src1 < Operand.FirstVgpr || isMultiplyAdd || hasTrait(opcode, Trait.LaneSelect)) {
    return "the short form needs a VGPR as its second source, and commuting can't give it one";
  }
  const hasOtherMask =
    (sdst !== Operand.None && sdst !== Operand.VccLo) || (opcode.src2 === "mask" && src2 !== Operand.VccLo);
  if (hasLiteral(instruction) && !hasOtherMask) return NEEDS_LITERAL;
  return "its operands don't fit the short form and its constant bus";
}

function whyLong({ instruction, frozen, obstacle }: Step, arch: Architecture): string {
  const { opcode, registers } = instruction;
  if (frozen ?? obstacle) return (frozen ?? obstacle) as string;
  if (isVectorAlu(opcode)) return whyVectorIsLong(instruction, arch);
  if (isScalarAlu(opcode)) return NEEDS_LITERAL;
  if (opcode.encoding === Encoding.Mimg && registers.length > 0) return "its addresses aren't in adjacent registers";
  return "it has no shorter encoding";
}

export function explain({ steps, arch, references }: Program, layout: Layout): Remark[] {
  return steps.flatMap((step): Remark[] => {
    const { pc, original, rewrites, size } = step;
    const reasons = [...new Set(rewrites)];
    const finished = layout.finished(step);
    if (references.inCode.has(step) && finished !== original) reasons.push("its target moved");
    if (layout.spaced.has(step)) reasons.push("an s_nop follows, as RDNA 1 takes an offset of 0x3f wrongly");
    if (reasons.length === 0 && size <= 4) return [];
    const before = printInstruction(original, arch);
    if (reasons.length === 0) return [{ pc, before, reason: whyLong(step, arch) }];
    if (step.dropped) return [{ pc, before, after: "", reason: rewrites[rewrites.length - 1] }];
    const rest = size > 4 && !step.frozen ? `; still long: ${whyLong(step, arch)}` : "";
    return [{ pc, before, after: printInstruction(finished, arch), reason: reasons.join(", ") + rest }];
  });
}
