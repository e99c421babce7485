/**
 * Replaces the reads of a moved constant or copy by its source, and drops the move.
 *
 * It is all or nothing: a fold that leaves the move behind gains no byte, and often costs a literal. So a move goes only
 * if every read that it reaches is reached by nothing else and can take the source, and the code doesn't grow by it.
 */

import { formatPc } from "../isa/errors.js";
import type { Instruction } from "../isa/instruction.js";
import { inlineInteger, isInlineFloat, isInlineInteger, Operand } from "../isa/operand.js";
import type { Architecture } from "../isa/processor.js";
import { type Edit, type Editor, gainOf } from "./editor.js";
import { type Access, covers, ExecChange, effectsOf, includes, isOrdinary, overlaps, SCC, touches } from "./effects.js";
import { withBits } from "./forms/constants.js";
import { general } from "./forms/forms.js";
import { isUnmodified, movedBits } from "./forms/moves.js";
import { changed, SOURCES } from "./forms/variants.js";
import { Lanes } from "./liveness.js";
import type { Step } from "./program/step.js";

/** The most steps that a value is followed through. It keeps the pass linear. */
const MAX_SPAN = 2048;

type Origin =
  | { readonly kind: "copy"; readonly first: number }
  | { readonly kind: "word"; readonly bits: number }
  /** An inline constant of 64 bits. */
  | { readonly kind: "wide"; readonly operand: number }
  /** Something that no operand can stand for. The move can go only if it is dead. */
  | { readonly kind: "other" };

interface Move {
  readonly step: Step;
  readonly target: Access;
  readonly origin: Origin;
}

function originOf(instruction: Instruction, count: number, arch: Architecture): Origin | undefined {
  const { opcode, src0 } = instruction;
  const bits = movedBits(instruction);
  if (bits !== undefined) return { kind: "word", bits };
  if (!/^[sv]_mov_b/.test(opcode.name) || !isUnmodified(instruction) || src0 === Operand.LdsDirect) return undefined;
  if (isInlineInteger(src0) || isInlineFloat(src0)) return { kind: "wide", operand: src0 };
  return isOrdinary({ first: src0, count }, arch) ? { kind: "copy", first: src0 } : { kind: "other" };
}

function moveAt(step: Step, { arch, liveness }: Editor): Move | undefined {
  if (step.dropped || step.frozen || step.holdsItsPlace) return undefined;
  const [target, scc] = step.effects.writes;
  if (target?.field !== "dst" || !isOrdinary(target, arch) || (scc && !liveness.isDeadAfter(step, SCC)))
    return undefined;
  const origin = originOf(step.instruction, target.count, arch);
  // Copying VCC onto itself refreshes VCCZ.
  if (origin?.kind === "copy" && origin.first === target.first && includes(target, Operand.VccLo)) return undefined;
  return origin && { step, target, origin };
}

/** Looks back from `step` for another write. `checked` holds the move, and the steps that have been looked back from. */
function isReachedOnlyBy(register: number, step: Step, checked: Set<Step>): boolean {
  const pending = [step];
  for (let later = pending.pop(); later; later = pending.pop()) {
    if (later.isEntry || checked.size > MAX_SPAN) return false;
    for (const earlier of later.previous) {
      if (checked.has(earlier)) continue;
      if (earlier.effects.writes.some((write) => includes(write, register))) return false;
      checked.add(earlier);
      pending.push(earlier);
    }
  }
  return true;
}

/**
 * The steps that one register of the move's result is live into, if at each of them it holds that result and nothing
 * else, and the source is unchanged. A VGPR's lanes must also be among those that the move wrote.
 */
function reach({ step: move, target, origin }: Move, offset: number, { liveness }: Editor): Set<Step> | undefined {
  const register = target.first + offset;
  const isVector = register >= Operand.FirstVgpr;
  /** With whether EXEC may have narrowed on the way, which leaves the value in inactive lanes too. */
  const reached = new Map<Step, boolean>();
  const carriers = new Set([move]);
  const checked = new Set([move]);
  const pending: Step[] = [];
  const pass = (from: Step, narrowed: boolean): void => {
    for (const step of from.next) {
      const isKnown = reached.has(step) && (reached.get(step) || !narrowed);
      if (isKnown || !liveness.isLiveBefore(step, register, narrowed ? Lanes.Any : Lanes.Active)) continue;
      reached.set(step, narrowed);
      pending.push(step);
    }
  };

  pass(move, false);
  for (let step = pending.pop(); step; step = pending.pop()) {
    const { reads, writes, exec } = step.effects;
    if (reached.size > MAX_SPAN || !isReachedOnlyBy(register, step, checked)) return undefined;
    if (reads.some((read) => includes(read, register) && (!read.field || !covers(target, read)))) return undefined;
    const narrowed = isVector && (reached.get(step) || exec !== ExecChange.None);
    const write = writes.find((access) => includes(access, register));
    if (write && !write.loose) {
      if (narrowed && liveness.isLiveAfter(step, register, Lanes.Inactive)) return undefined;
      continue;
    }
    if (!liveness.isLiveAfter(step, register, narrowed ? Lanes.Any : Lanes.Active)) continue;
    const spoilsSource = origin.kind === "copy" && writes.some((access) => includes(access, origin.first + offset));
    if (write || spoilsSource || (isVector && exec === ExecChange.Any)) return undefined;
    carriers.add(step);
    pass(step, narrowed);
  }
  const steps = new Set(reached.keys());
  for (const { previous } of steps) if (!previous.every((step) => carriers.has(step))) return undefined;
  return steps;
}

function withOrigin(
  instruction: Instruction,
  read: Access,
  { target, origin }: Move,
  arch: Architecture,
): Instruction | undefined {
  const { field, first, count } = read;
  if (!field || origin.kind === "other") return undefined;
  if (origin.kind === "copy") return changed(instruction, { [field]: origin.first + first - target.first });
  const n = (SOURCES as readonly string[]).indexOf(field);
  if (n < 0) return undefined;
  if (origin.kind === "word") return withBits(instruction, n, origin.bits, arch);
  if (count === 2) return changed(instruction, { [field]: origin.operand });
  if (!isInlineInteger(origin.operand)) return undefined;
  return withBits(instruction, n, inlineInteger(origin.operand) >> (first === target.first ? 0 : 31), arch);
}

function foldInto(step: Step, move: Move, editor: Editor): Edit | undefined {
  const { arch } = editor;
  // The sums of differences write their result while they still read.
  if (step.frozen || step.instruction.opcode.name.includes("qsad")) return undefined;
  let instruction: Instruction | undefined = general(step.instruction, arch);
  for (const read of effectsOf(instruction, arch).reads) {
    if (overlaps(read, move.target)) instruction &&= withOrigin(instruction, read, move, arch);
  }
  const variant = instruction && editor.smallest(step, instruction);
  const what = move.origin.kind === "copy" ? "the source of the copy" : "the constant";
  return variant && { step, variant, reason: `takes ${what} at ${formatPc(move.step.pc)}` };
}

function fold(move: Move, editor: Editor): void {
  const { step, target, origin } = move;
  if (origin.kind === "copy" && overlaps({ ...target, first: origin.first }, target)) {
    if (origin.first === target.first) editor.apply([{ step, reason: "it copies a register onto itself" }]);
    return;
  }
  const spans: Set<Step>[] = [];
  for (let offset = 0; offset < target.count; offset++) {
    const span = reach(move, offset, editor);
    if (!span) return;
    spans.push(span);
  }

  const edits: Edit[] = [];
  for (const user of new Set(spans.flatMap((span) => [...span]))) {
    const isRead = (offset: number): boolean => touches(user.effects.reads, { first: target.first + offset, count: 1 });
    if (!spans.some((span, offset) => span.has(user) && isRead(offset))) continue;
    // Half of a pair may have been overwritten on the way.
    const edit = spans.every((span, offset) => span.has(user) || !isRead(offset)) && foldInto(user, move, editor);
    if (!edit) return;
    edits.push(edit);
  }
  edits.push({ step, reason: edits.length > 0 ? "its readers take its source" : "nothing reads its result" });
  if (gainOf(edits) < 0 || editor.apply(edits) !== undefined || origin.kind !== "copy") return;
  for (const [offset, span] of spans.entries()) {
    for (const reached of span) editor.liveness.setLiveBefore(reached, origin.first + offset, true);
  }
}

export function foldMoves(editor: Editor): void {
  for (const step of editor.steps) {
    const move = moveAt(step, editor);
    if (move) fold(move, editor);
  }
}
