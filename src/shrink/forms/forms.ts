/** Picks the smallest legal encoding among an instruction's equivalents. */

import { NO_SYMBOLS } from "../../isa/disassemble.js";
import { encode } from "../../isa/encode.js";
import { imageAddressCount } from "../../isa/image.js";
import { Form, type Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, isVectorAlu, Trait } from "../../isa/opcode.js";
import { instructionSetOf } from "../../isa/opcodes.js";
import { Operand } from "../../isa/operand.js";
import { parseInstruction } from "../../isa/parse.js";
import { printInstruction } from "../../isa/print.js";
import type { Architecture } from "../../isa/processor.js";
import { formsOf } from "../../isa/text/forms.js";
import { SyntaxFault } from "../../isa/text/scanner.js";
import { isScalarAlu } from "../effects.js";
import { hasLiteral, inlined } from "./constants.js";
import { isUnmodified } from "./moves.js";
import { generalScalar, SCALAR_RULES } from "./scalarRules.js";
import { type Context, changed, type Rule, type Variant } from "./variants.js";
import { generalVector, VECTOR_RULES } from "./vectorRules.js";

const COMPARED = [
  ...["opcode", "form", "flags", "dst", "sdst", "src0", "src1", "src2", "immediate", "neg", "abs", "opSel", "opSelHi"],
  ...["omod", "sext", "address", "base", "soffset", "offset", "sampler", "target"],
] as (keyof Instruction)[];

/**
 * The assembler knows each processor's rules for operands, literals and the constant bus. So an instruction is legal if
 * its text reads back as the same, and then LLVM's tools take it too.
 */
export function isLegal(instruction: Instruction, arch: Architecture): boolean {
  try {
    const again = parseInstruction(printInstruction(instruction, arch), 0, arch, NO_SYMBOLS);
    if (hasLiteral(instruction) && again.literal !== instruction.literal) return false;
    return COMPARED.every((field) => again[field] === instruction[field]);
  } catch (fault) {
    if (fault instanceof SyntaxFault) return false;
    throw fault;
  }
}

/** The instruction with no operand tied to another, so that any one can be replaced. */
export function general(instruction: Instruction, arch: Architecture): Instruction {
  return isScalarAlu(instruction.opcode) ? generalScalar(instruction, arch) : generalVector(instruction, arch);
}

export function hasShortForm({ opcode }: Instruction, arch: Architecture): boolean {
  const { encoding } = instructionSetOf(arch.processor).placementOf(opcode);
  return encoding !== Encoding.Vop3 && encoding !== Encoding.Vop3p;
}

/** Spares the assembler the cases that plainly don't fit. */
function mayBeShort(instruction: Instruction): boolean {
  const { opcode, sdst, src1, src2 } = instruction;
  const second = hasTrait(opcode, Trait.Constant1) ? src2 : src1;
  const takesSecond = second === Operand.None || second >= Operand.FirstVgpr || hasTrait(opcode, Trait.LaneSelect);
  const masksAreVcc =
    (sdst === Operand.None || sdst === Operand.VccLo) && (opcode.src2 !== "mask" || src2 === Operand.VccLo);
  return takesSecond && masksAreVcc && isUnmodified(instruction);
}

function encodings(instruction: Instruction, arch: Architecture): Instruction[] {
  const { opcode, form } = instruction;
  if (!isVectorAlu(opcode) || form > Form.E64) return [instruction];
  const inForm = (wanted: Form): Instruction =>
    form === wanted ? instruction : changed(instruction, { form: wanted });
  if (!hasShortForm(instruction, arch)) return [inForm(Form.Native)];
  const hasLong = formsOf(instructionSetOf(arch.processor).placementOf(opcode), arch).includes(Form.E64);
  return [...(mayBeShort(instruction) ? [inForm(Form.Native)] : []), ...(hasLong ? [inForm(Form.E64)] : [])];
}

const ADJACENT_ADDRESSES: Rule = {
  how: "the addresses are adjacent",
  apply(instruction) {
    const { opcode, address, registers } = instruction;
    if (opcode.encoding !== Encoding.Mimg || registers.length !== imageAddressCount(instruction)) return undefined;
    return registers.every((register, i) => register === address + i)
      ? changed(instruction, { registers: [] })
      : undefined;
  },
};

const INLINE: Rule = { how: "an inline constant", apply: (instruction, { arch }) => inlined(instruction, arch) };

function rulesFor({ opcode }: Instruction): readonly Rule[] {
  if (isScalarAlu(opcode)) return [INLINE, ...SCALAR_RULES];
  return isVectorAlu(opcode) ? [INLINE, ...VECTOR_RULES] : [ADJACENT_ADDRESSES];
}

/** Every legal or illegal way to write it, the plainest first. Each rule is tried on all that the earlier ones gave. */
function variantsOf(instruction: Instruction, context: Context): Variant[] {
  const { arch } = context;
  const equivalents = [{ instruction: general(instruction, arch), how: [] as string[] }];
  for (const rule of rulesFor(instruction)) {
    for (const { instruction: from, how } of equivalents.slice()) {
      // Commuting twice in a row leads back, and the rules know neither DPP nor SDWA, but for the one that drops it.
      if (how.at(-1) === rule.how || (from.form > Form.E64 && rule !== VECTOR_RULES[0])) continue;
      const to = rule.apply(from, context);
      if (to) equivalents.push({ instruction: to, how: [...how, rule.how] });
    }
  }
  if (equivalents[0].instruction !== instruction) equivalents.push({ instruction, how: [] });
  return equivalents.flatMap(({ instruction: equivalent, how }) =>
    encodings(equivalent, arch).map((encoded) => ({
      instruction: encoded,
      size: 4 * encode(encoded, arch).length,
      how,
    })),
  );
}

/** Remembers its answers: a program repeats itself, and each round asks again. */
export class Forms {
  private readonly known = new Map<string, Variant | undefined>();

  smallest(instruction: Instruction, context: Context, limit: number): Variant | undefined {
    const { opcode, form, dst, sdst, src0, src1, src2, neg, abs } = instruction;
    const { arch, sccIsDead, carryIsDead } = context;
    // An instruction that isn't legal yet may not fit its own words.
    const fields = [opcode.id, form, dst, sdst, src0, src1, src2, neg, abs, instruction.address, instruction.base];
    const key = `${fields} ${instruction.soffset} ${instruction.sampler} ${encode(instruction, arch)} ${+sccIsDead}${+carryIsDead} ${limit}`;
    if (this.known.has(key)) return this.known.get(key);
    const best = variantsOf(instruction, context)
      .filter(({ size }) => size < limit)
      .sort((a, b) => a.size - b.size || a.how.length - b.how.length)
      .find((variant) => isLegal(variant.instruction, arch));
    this.known.set(key, best);
    return best;
  }
}
