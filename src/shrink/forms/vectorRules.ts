/** Equivalents of vector ALU instructions. Whether the result is written short or long is decided afterwards. */

import { Form, type Instruction, SdwaSelect } from "../../isa/instruction.js";
import { Encoding, isFloat } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";
import { bitsOf, floatOf, inlineOf, isHalf, withBits } from "./constants.js";
import { isUnmodified, MOVE_RULES } from "./moves.js";
import { onlyBit } from "./scalarRules.js";
import { type Context, changed, partners, type Rule, renamed, SOURCES } from "./variants.js";

const NONE = Operand.None;

/** Of two NaNs, these give the first. */
const SYMMETRIC_FLOAT = /^v_((add|mul|min|max|fma|mad)(_legacy)?_f(16|32)|dot2_f32_f16)$/;
const ASYMMETRIC_FLOAT = /^v_m(in|ax)_legacy/;
const SYMMETRIC = /^v_(mul_(hi_)?[iu]32_[iu]24|m(in|ax)_[iu]32|(and|x?or|xnor)_b32|add_(nc|co|co_ci)_u32|dot4_i32_i8)$/;
const REVERSED = partners(
  ...["f32", "f16", "nc_u32", "co_u32", "co_ci_u32"].map((type) => [`v_sub_${type}`, `v_subrev_${type}`] as const),
  ["v_lshl_b32", "v_lshlrev_b32"],
  ["v_lshr_b32", "v_lshrrev_b32"],
  ["v_ashr_i32", "v_ashrrev_i32"],
);
const MIRRORED = partners(["lt", "gt"], ["le", "ge"], ["nlt", "ngt"], ["nle", "nge"]);
const ADD_AND_SUB = partners(["v_add_f32", "v_sub_f32"], ["v_add_f16", "v_sub_f16"]);
const NEGATED = partners(["v_add_nc_u32", "v_sub_nc_u32"], ["v_add_co_u32", "v_sub_co_u32"]);
const INVERTED = partners(["v_xor_b32", "v_xnor_b32"]);

/** Each operation with three free sources, and its form that adds to the destination. */
const ACCUMULATING = partners(
  ["v_fma_f32", "v_fmac_f32"],
  ["v_fma_f16", "v_fmac_f16"],
  ["v_mad_f32", "v_mac_f32"],
  ["v_fma_legacy_f32", "v_fmac_legacy_f32"],
  ["v_mad_legacy_f32", "v_mac_legacy_f32"],
);
const ACCUMULATING_DOTS: Readonly<Record<string, string>> = {
  v_dot2_f32_f16: "v_dot2c_f32_f16",
  v_dot4_i32_i8: "v_dot4c_i32_i8",
};

/** The instruction as one whose operands are all free. */
export function generalVector(instruction: Instruction, arch: Architecture): Instruction {
  const { name, encoding } = instruction.opcode;
  if (encoding !== Encoding.Vop2 || instruction.form > Form.E64) return instruction;
  const free = ACCUMULATING.get(name) ?? (/^v_(fma|mad)[am]k_/.test(name) ? name.replace(/[am]k_/, "_") : undefined);
  return renamed(instruction, free, arch) ?? instruction;
}

function withoutSdwa(instruction: Instruction): Instruction | undefined {
  const { opcode, form, src0Select, src1Select, dstSelect } = instruction;
  const selectsAll = Math.min(src0Select, src1Select, dstSelect) === SdwaSelect.Dword;
  // SDWA clears the other half of a 16-bit result, and the plain forms keep it.
  if (form !== Form.Sdwa || !selectsAll || isHalf(opcode.dst)) return undefined;
  return changed(instruction, { form: Form.Native, sext: 0 });
}

/** A three-source operation in which one part does nothing, and a product or a field that is a shift or a mask. */
function simplified(instruction: Instruction, { arch }: Context): Instruction | undefined {
  if (instruction.opcode.encoding !== Encoding.Vop3 || !isUnmodified(instruction)) return undefined;
  const { opcode, src0, src1, src2 } = instruction;
  const binary = (name: string, a: number, b: number): Instruction | undefined =>
    renamed(instruction, name, arch, { src0: a, src1: b, src2: NONE });
  const withoutZero = (name: string): Instruction | undefined => {
    const sources = [src0, src1, src2];
    const zero = sources.indexOf(Operand.Zero);
    const [a, b] = sources.filter((_, n) => n !== zero);
    return zero < 0 ? undefined : binary(name, a, b);
  };
  switch (opcode.name) {
    case "v_add3_u32":
      return withoutZero("v_add_nc_u32");
    case "v_or3_b32":
    case "v_xor3_b32":
      return withoutZero(opcode.name.replace("3_", "_"));
    case "v_mad_u32_u24":
    case "v_mad_i32_i24":
      return src2 === Operand.Zero ? binary(opcode.name.replace("mad", "mul"), src0, src1) : undefined;
    case "v_lshl_add_u32":
    case "v_lshl_or_b32":
      return src2 === Operand.Zero ? binary("v_lshlrev_b32", src1, src0) : undefined;
    case "v_mul_lo_u32": {
      const n = bitsOf(instruction, 0) === undefined ? 1 : 0;
      const shift = onlyBit(bitsOf(instruction, n) ?? 0);
      return shift === undefined ? undefined : binary("v_lshlrev_b32", Operand.Zero + shift, n === 0 ? src1 : src0);
    }
    case "v_bfe_u32":
    case "v_bfe_i32": {
      const [offset = -1, width = -1] = [bitsOf(instruction, 1), bitsOf(instruction, 2)];
      if (offset < 0 || width < 1 || width > 31) return undefined;
      const isSigned = opcode.name === "v_bfe_i32";
      if (offset + width === 32) return binary(isSigned ? "v_ashrrev_i32" : "v_lshrrev_b32", src1, src0);
      return offset > 0 || width > 6 || isSigned
        ? undefined
        : binary("v_and_b32", Operand.Zero + (1 << width) - 1, src0);
    }
    default:
      return undefined;
  }
}

function withoutCarry(instruction: Instruction, { arch, carryIsDead }: Context): Instruction | undefined {
  const { name } = instruction.opcode;
  if (!carryIsDead || !name.endsWith("_co_u32")) return undefined;
  return renamed(instruction, name.replace("_co_", "_nc_"), arch, { sdst: NONE });
}

function signBitOf({ opcode }: Instruction, n: number): number {
  return isHalf(opcode[SOURCES[n]]) ? 0x8000 : 1 << 31;
}

function withSignsApplied(instruction: Instruction, { arch }: Context): Instruction | undefined {
  let result: Instruction | undefined;
  for (const n of SOURCES.keys()) {
    const current = result ?? instruction;
    const [neg, abs] = [current.neg & (1 << n), current.abs & (1 << n)];
    const bits = neg | abs ? bitsOf(current, n) : undefined;
    if (bits === undefined || !isFloat(current.opcode[SOURCES[n]])) continue;
    const sign = signBitOf(current, n);
    const bare = changed(current, { neg: current.neg ^ neg, abs: current.abs ^ abs });
    result = withBits(bare, n, (abs ? bits & ~sign : bits) ^ (neg ? sign : 0), arch) ?? result;
  }
  return result;
}

function withNegatedInline(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const n = SOURCES.findIndex((field) => instruction[field] === Operand.Literal);
  const bits = n < 0 || (instruction.abs >> n) & 1 ? undefined : bitsOf(instruction, n);
  if (bits === undefined) return undefined;
  const type = instruction.opcode[SOURCES[n]];
  const inline = isFloat(type) ? inlineOf(bits ^ signBitOf(instruction, n), type, arch) : undefined;
  return inline === undefined
    ? undefined
    : changed(instruction, { [SOURCES[n]]: inline, neg: instruction.neg ^ (1 << n) });
}

function isNumber(instruction: Instruction, n: number): boolean {
  const bits = bitsOf(instruction, n);
  if (bits === undefined) return false;
  return isHalf(instruction.opcode.src0) ? (bits & 0x7fff) <= 0x7c00 : !Number.isNaN(floatOf(bits));
}

function commutedName(instruction: Instruction, keepsNans: boolean): string | undefined {
  const { name, encoding } = instruction.opcode;
  if (encoding === Encoding.Vopc) {
    const [v, stem, condition, type] = name.split("_");
    return condition === "class" ? undefined : [v, stem, MIRRORED.get(condition) ?? condition, type].join("_");
  }
  if (SYMMETRIC.test(name)) return name;
  if (!SYMMETRIC_FLOAT.test(name) || ASYMMETRIC_FLOAT.test(name)) return REVERSED.get(name);
  return !keepsNans || isNumber(instruction, 0) || isNumber(instruction, 1) ? name : undefined;
}

function swapFirstTwo(bits: number): number {
  return (bits & ~3) | ((bits & 1) << 1) | ((bits >> 1) & 1);
}

function commuted(instruction: Instruction, { arch, keepsNans }: Context): Instruction | undefined {
  const { src0, src1, neg, abs, opSel, opSelHi } = instruction;
  return renamed(instruction, commutedName(instruction, keepsNans), arch, {
    src0: src1,
    src1: src0,
    neg: swapFirstTwo(neg),
    abs: swapFirstTwo(abs),
    opSel: swapFirstTwo(opSel),
    opSelHi: swapFirstTwo(opSelHi),
  });
}

/** A subtraction negates its second source before anything else, so even a NaN comes out the same. */
function withoutNegation(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const { opcode, neg } = instruction;
  return neg & 2 ? renamed(instruction, ADD_AND_SUB.get(opcode.name), arch, { neg: neg ^ 2 }) : undefined;
}

function withOppositeConstant(instruction: Instruction, { arch, carryIsDead }: Context): Instruction | undefined {
  const { opcode, sdst, src1, literal } = instruction;
  if (src1 !== Operand.Literal || !isUnmodified(instruction) || (sdst !== NONE && !carryIsDead)) return undefined;
  const negated = NEGATED.get(opcode.name);
  const inline = inlineOf(negated ? -literal | 0 : ~literal, "b32", arch);
  return inline === undefined
    ? undefined
    : renamed(instruction, negated ?? INVERTED.get(opcode.name), arch, { src1: inline });
}

function accumulating(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const { opcode, dst, src0, src1, src2, opSelHi } = instruction;
  if (src2 !== dst) return undefined;
  if (opcode.encoding === Encoding.Vop3) return renamed(instruction, ACCUMULATING.get(opcode.name), arch);
  const readsRegisters = [src0, src1].every((source) => source <= Operand.LastSgpr || source >= Operand.FirstVgpr);
  if (opSelHi !== 0b111 || !readsRegisters) return undefined;
  return renamed(instruction, ACCUMULATING_DOTS[opcode.name], arch, { opSelHi: 0 });
}

function withConstantField(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const { opcode, src1, src2 } = instruction;
  const kind = src2 === Operand.Literal ? "ak" : src1 === Operand.Literal ? "mk" : undefined;
  if (!kind || !/^v_(fma|mad)_f(16|32)/.test(opcode.name)) return undefined;
  return renamed(instruction, opcode.name.replace(/_f\d+$/, `${kind}$&`), arch);
}

/** Those that mind the operands' order come after `commuted`, and it comes again to put a constant first. */
export const VECTOR_RULES: readonly Rule[] = [
  { how: "SDWA selected nothing", apply: withoutSdwa },
  { how: "a simpler operation", apply: simplified },
  { how: "without the carry, which is dead", apply: withoutCarry },
  { how: "the modifier applied to the constant", apply: withSignsApplied },
  { how: "commuted", apply: commuted },
  { how: "the negation taken into the operation", apply: withoutNegation },
  { how: "the opposite constant", apply: withOppositeConstant },
  { how: "commuted", apply: commuted },
  { how: "accumulates in place", apply: accumulating },
  { how: "the literal as the opcode's constant", apply: withConstantField },
  { how: "an inline constant, negated", apply: withNegatedInline },
  ...MOVE_RULES,
];
