/** Equivalents of scalar ALU instructions. The only long ones are those with a literal. */

import type { Instruction } from "../../isa/instruction.js";
import { Encoding } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";
import { bitsOf, withBits } from "./constants.js";
import { MOVE_RULES } from "./moves.js";
import { type Context, partners, type Rule, renamed } from "./variants.js";

const NONE = Operand.None;
const SYMMETRIC = /^s_((add|mul)_[iu]32|(and|or|xor|xnor)_b32|cmp_(eq|lg)_[iu]32)$/;
const MIRRORED = partners(["lt", "gt"], ["le", "ge"]);
const INVERTED = partners(["s_and_b32", "s_andn2_b32"], ["s_or_b32", "s_orn2_b32"], ["s_xor_b32", "s_xnor_b32"]);
const NEGATED = partners(["s_add_i32", "s_sub_i32"]);
const SIGNED: Readonly<Record<string, string>> = { s_add_u32: "s_add_i32", s_sub_u32: "s_sub_i32" };
const WITH_IMMEDIATE: Readonly<Record<string, string>> = { s_add_i32: "s_addk_i32", s_mul_i32: "s_mulk_i32" };

/** A SOPK instruction as one whose operands are all free, with its immediate as the literal. */
export function generalScalar(instruction: Instruction, arch: Architecture): Instruction {
  const { name, encoding } = instruction.opcode;
  if (encoding !== Encoding.Sopk || !/^s_(add|mul|cmp)k_/.test(name)) return instruction;
  const literal = name.endsWith("u32") ? instruction.immediate : (instruction.immediate << 16) >> 16;
  return renamed(instruction, name.replace("k_", "_"), arch, {
    src1: Operand.Literal,
    literal,
    immediate: 0,
  }) as Instruction;
}

/** The rules below look for the literal in the second source. */
function literalLast(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const { opcode, src0, src1 } = instruction;
  if (src0 !== Operand.Literal) return undefined;
  const [, condition, type] = /^s_cmp_(..)_([iu]32)/.exec(opcode.name) ?? [];
  const name = SYMMETRIC.test(opcode.name) ? opcode.name : condition && `s_cmp_${MIRRORED.get(condition)}_${type}`;
  return renamed(instruction, name, arch, { src0: src1, src1: src0 });
}

/** The same sum or equality with the other signedness, which differs in SCC or in how an immediate extends. */
function otherSignedness(instruction: Instruction, { arch, sccIsDead }: Context): Instruction | undefined {
  const { name } = instruction.opcode;
  if (!/^s_cmp_(eq|lg)_.32/.test(name)) return sccIsDead ? renamed(instruction, SIGNED[name], arch) : undefined;
  return renamed(instruction, name.replace(/.32$/, name.endsWith("i32") ? "u32" : "i32"), arch);
}

function withPartner(table: ReadonlyMap<string, string>, change: (bits: number) => number): Rule["apply"] {
  return (instruction, { arch }) => {
    const { opcode, src1, literal } = instruction;
    if (src1 !== Operand.Literal || change(literal) === literal) return undefined;
    const partner = renamed(instruction, table.get(opcode.name), arch);
    return partner && withBits(partner, 1, change(literal), arch);
  };
}

function withImmediate(instruction: Instruction, { arch }: Context): Instruction | undefined {
  const { opcode, dst, src0, src1, literal } = instruction;
  const { name } = opcode;
  const isUnsigned = name.startsWith("s_cmp_") && name.endsWith("u32");
  if (literal !== (isUnsigned ? literal & 0xffff : (literal << 16) >> 16)) return undefined;
  const sopk = (to: string | undefined, register: number): Instruction | undefined =>
    renamed(instruction, to, arch, { src0: register, src1: NONE, immediate: literal & 0xffff });
  if (src0 === Operand.Literal) {
    if (name === "s_mov_b32") return sopk("s_movk_i32", NONE);
    return name === "s_cmov_b32" || (name === "s_cselect_b32" && src1 === dst) ? sopk("s_cmovk_i32", dst) : undefined;
  }
  if (src1 !== Operand.Literal || src0 >= Operand.Zero) return undefined;
  if (name.startsWith("s_cmp_")) return sopk(name.replace("cmp", "cmpk"), src0);
  return src0 === dst ? sopk(WITH_IMMEDIATE[name], src0) : undefined;
}

/** The number of the one bit that is set. */
export function onlyBit(bits: number): number | undefined {
  return bits !== 0 && (bits & (bits - 1)) === 0 ? 31 - Math.clz32(bits) : undefined;
}

/** Where SCC doesn't matter, some masks, factors and fields have an instruction of their own. */
function byBits(instruction: Instruction, { arch, sccIsDead }: Context): Instruction | undefined {
  const { opcode, dst, src0, src1, literal } = instruction;
  if (src1 !== Operand.Literal || !sccIsDead) return undefined;
  const setsBit = (name: string, bit: number | undefined): Instruction | undefined =>
    bit === undefined || dst !== src0
      ? undefined
      : renamed(instruction, name, arch, { src0: Operand.Zero + bit, src1: NONE });
  const shifts = (name: string, by: number | undefined): Instruction | undefined =>
    by === undefined ? undefined : renamed(instruction, name, arch, { src1: Operand.Zero + by });
  const [offset, width] = [literal & 0xffff, literal >>> 16];
  const toTop = offset < 32 && offset > 0 && offset + width === 32 ? offset : undefined;
  switch (opcode.name) {
    case "s_and_b32":
      if (literal === 0xffff) return renamed(instruction, "s_pack_ll_b32_b16", arch, { src1: Operand.Zero });
      return setsBit("s_bitset0_b32", onlyBit(~literal));
    case "s_or_b32":
      return setsBit("s_bitset1_b32", onlyBit(literal));
    case "s_mul_i32":
      return shifts("s_lshl_b32", onlyBit(literal));
    case "s_bfe_u32":
      if (offset > 0 || width > 6) return shifts("s_lshr_b32", toTop);
      return renamed(instruction, "s_and_b32", arch, { src1: Operand.Zero + (1 << width) - 1 });
    case "s_bfe_i32":
      return offset > 0
        ? shifts("s_ashr_i32", toTop)
        : renamed(instruction, `s_sext_i32_i${width}`, arch, { src1: NONE });
    default:
      return undefined;
  }
}

/** They need the literal in one source only. */
function guarded(how: string, apply: Rule["apply"]): Rule {
  return {
    how,
    apply: (instruction, context) =>
      instruction.src0 === instruction.src1 && bitsOf(instruction, 0) !== undefined
        ? undefined
        : apply(instruction, context),
  };
}

export const SCALAR_RULES: readonly Rule[] = [
  guarded("commuted", literalLast),
  guarded("the other signedness", otherSignedness),
  guarded(
    "the constant negated",
    withPartner(NEGATED, (bits) => -bits | 0),
  ),
  guarded(
    "the constant inverted",
    withPartner(INVERTED, (bits) => ~bits),
  ),
  guarded("a 16-bit immediate", withImmediate),
  guarded("a simpler operation, as SCC is dead", byBits),
  ...MOVE_RULES,
];
