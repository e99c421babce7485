/** Joins two scalar moves in a row into one of 64 bits. */

import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operand.js";
import type { Architecture } from "../isa/processor.js";
import { type Editor, gainOf } from "./editor.js";
import { isOrdinary } from "./effects.js";
import { inlineOf } from "./forms/constants.js";
import { movedBits } from "./forms/moves.js";
import { renamed } from "./forms/variants.js";
import type { Step } from "./program/step.js";

function sourceOfPair(low: Instruction, high: Instruction, arch: Architecture): Partial<Instruction> | undefined {
  const [lowBits, highBits] = [movedBits(low), movedBits(high)];
  if (lowBits === undefined || highBits === undefined) {
    const copies = low.opcode.name === "s_mov_b32" && high.opcode === low.opcode && high.src0 === low.src0 + 1;
    return copies && isOrdinary({ first: low.src0, count: 2 }, arch) ? { src0: low.src0 } : undefined;
  }
  const isSmall = highBits === lowBits >> 31 && lowBits >= -16 && lowBits <= 64;
  const inline = isSmall ? inlineOf(lowBits, "b32", arch) : lowBits === 0 ? inlineOf(highBits, "f64", arch) : undefined;
  if (inline !== undefined) return { src0: inline };
  return highBits === 0 && lowBits > 0 ? { src0: Operand.Literal, literal: lowBits } : undefined;
}

function writesOneSgpr({ effects: { writes }, instruction, dropped, frozen }: Step): boolean {
  return !dropped && !frozen && writes.length === 1 && writes[0].count === 1 && instruction.dst < Operand.VccLo;
}

export function pairMoves(editor: Editor): void {
  const { arch } = editor;
  for (const first of editor.steps) {
    if (!writesOneSgpr(first)) continue;
    const [second] = first.next;
    if (!second || !writesOneSgpr(second) || second.previous.length > 1 || second.isEntry || second.holdsItsPlace)
      continue;
    const [low, high] = [first.instruction, second.instruction].sort((a, b) => a.dst - b.dst);
    if (low.dst % 2 !== 0 || high.dst !== low.dst + 1 || !isOrdinary({ first: low.dst, count: 2 }, arch)) continue;
    const source = sourceOfPair(low, high, arch);
    const wide = source && renamed(low, "s_mov_b64", arch, { src1: Operand.None, immediate: 0, ...source });
    const variant = wide && editor.smallest(first, wide);
    if (!variant) continue;
    const edits = [
      { step: first, variant, reason: "joined with the next move" },
      { step: second, reason: "joined with the move before" },
    ];
    if (gainOf(edits) > 0) editor.apply(edits);
  }
}
