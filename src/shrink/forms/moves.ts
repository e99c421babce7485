/** The instructions that only put a constant in a register, both ways. */

import { Form, type Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";
import { bitsOf, bitsOfFloat, floatOf, inlineOf, reversed } from "./constants.js";
import { type Rule, renamed } from "./variants.js";

/** It has nothing that only a long form can hold. */
export function isUnmodified({ form, flags, neg, abs, omod, opSel }: Instruction): boolean {
  return form <= Form.E64 && (flags | neg | abs | omod | opSel) === 0;
}

/** The 32 bits that the instruction moves to its destination, if that is all it does, but for writing SCC. */
export function movedBits(instruction: Instruction): number | undefined {
  const { opcode, immediate } = instruction;
  if (opcode.name === "s_movk_i32") return (immediate << 16) >> 16;
  const bits = isUnmodified(instruction) ? bitsOf(instruction, 0) : undefined;
  if (bits === undefined) return undefined;
  switch (opcode.name) {
    case "s_mov_b32":
    case "v_mov_b32":
      return bits;
    case "s_not_b32":
    case "v_not_b32":
      return ~bits;
    case "s_brev_b32":
    case "v_bfrev_b32":
      return reversed(bits);
    case "v_cvt_f32_i32":
      return Math.abs(bits) <= 2 ** 24 ? bitsOfFloat(bits) : undefined;
    case "s_bfm_b32": {
      const offset = bitsOf(instruction, 1);
      return offset === undefined ? undefined : ~(-1 << bits) << offset;
    }
    default:
      return undefined;
  }
}

/** Where the move's literal is what one of `names` makes of an inline constant. */
function madeFrom(names: Record<string, string>, how: string, undo: (bits: number) => number | undefined): Rule {
  return {
    how,
    apply(move, { arch, sccIsDead }) {
      const name = names[move.opcode.name];
      if (!name || move.src0 !== Operand.Literal || (name === "s_not_b32" && !sccIsDead)) return undefined;
      const operand = undo(move.literal);
      const src0 = operand === undefined || !isUnmodified(move) ? undefined : inlineOf(operand, "b32", arch);
      return src0 === undefined ? undefined : renamed(move, name, arch, { src0 });
    },
  };
}

function asInteger(bits: number): number | undefined {
  const value = floatOf(bits);
  return value !== 0 && value === (value | 0) ? value : undefined;
}

function asBitField(move: Instruction, arch: Architecture): Instruction | undefined {
  const { opcode, src0, literal } = move;
  if (src0 !== Operand.Literal || opcode.name !== "s_mov_b32") return undefined;
  const offset = 31 - Math.clz32(literal & -literal);
  const width = 32 - Math.clz32(literal) - offset;
  if (offset < 0 || ~(-1 << width) << offset !== literal) return undefined;
  return renamed(move, "s_bfm_b32", arch, {
    src0: Operand.Zero + width,
    src1: Operand.Zero + offset,
  });
}

export const MOVE_RULES: readonly Rule[] = [
  madeFrom({ s_mov_b32: "s_brev_b32", v_mov_b32: "v_bfrev_b32" }, "an inline constant, reversed", reversed),
  { how: "a run of bits", apply: (move, { arch }) => asBitField(move, arch) },
  madeFrom({ s_mov_b32: "s_not_b32", v_mov_b32: "v_not_b32" }, "an inline constant, inverted", (bits) => ~bits),
  madeFrom({ v_mov_b32: "v_cvt_f32_i32" }, "an inline integer, converted", asInteger),
];
