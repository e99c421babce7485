/**
 * Rewrites that turn arithmetic on masks into logic on each lane's boolean, so that `ballot` and `laneBit` cancel.
 * A mask is a pair of words; in wave32 both are the same value.
 */

import type { Fn } from "./fn.js";
import type { IrBuilder } from "./irBuilder.js";
import { NO_VALUE, Op, type Value } from "./operations.js";

/** How far `laneBit` looks through arithmetic. It bounds the work; anything deeper is still exact. */
const MAX_DEPTH = 6;

function logicOf(op: Op): Op {
  if (op === Op.And) return Op.Both;
  return op === Op.Or ? Op.Either : Op.Differ;
}

export function isBitwise(op: Op): boolean {
  return op >= Op.And && op <= Op.Not;
}

export function isAllOrNothing(fn: Fn, value: Value): boolean {
  return fn.op(value) === Op.Constant && (fn.immediate(value) + 1) >>> 0 <= 1;
}

/** The boolean whose ballot the word is, if that is plain to see. */
function conditionOf(b: IrBuilder, word: Value, half: number): Value {
  const { fn } = b;
  if (fn.op(word) === Op.Ballot) return fn.immediate(word) === half ? fn.operand(word, 0) : NO_VALUE;
  if (isAllOrNothing(fn, word)) return b.truth(fn.immediate(word) !== 0);
  if (fn.op(word) === Op.Select && fn.isUniform(word)) {
    const ifTrue = fn.operand(word, 1);
    const ifFalse = fn.operand(word, 2);
    if (isAllOrNothing(fn, ifTrue) && isAllOrNothing(fn, ifFalse)) {
      return b.select(fn.operand(word, 0), conditionOf(b, ifTrue, half), conditionOf(b, ifFalse, half));
    }
  }
  return NO_VALUE;
}

export function foldBallots(b: IrBuilder, op: Op, x: Value, y: Value): Value {
  const { fn } = b;
  if (fn.op(x) !== Op.Ballot && fn.op(y) !== Op.Ballot) return NO_VALUE;
  const half = fn.immediate(fn.op(x) === Op.Ballot ? x : y);
  const left = conditionOf(b, x, half);
  const right = conditionOf(b, y, half);
  return left === NO_VALUE || right === NO_VALUE ? NO_VALUE : b.ballot(b.apply(logicOf(op), left, right), half);
}

/**
 * Which operand of `high` goes with operand `index` of `low`, where both are the same bitwise operation.
 * Commuting by value number may have ordered the two halves differently, which a ballot among them shows.
 */
export function partnerIndex(fn: Fn, low: Value, high: Value, index: number): number {
  if (fn.op(low) === Op.Not) return 0;
  const crossed = fn.op(fn.operand(low, 0)) !== fn.op(fn.operand(high, 0));
  return crossed && fn.op(fn.operand(low, 0)) === fn.op(fn.operand(high, 1)) ? 1 - index : index;
}

export function foldLaneBit(b: IrBuilder, low: Value, high: Value, depth: number): Value {
  const { fn } = b;
  const condition = conditionOf(b, low, 0);
  if (condition !== NO_VALUE && (fn.wave === 32 || condition === conditionOf(b, high, 1))) return condition;
  const op = fn.op(low);
  if (op !== fn.op(high) || depth === MAX_DEPTH) return NO_VALUE;
  if (op === Op.Select && fn.operand(low, 0) === fn.operand(high, 0)) {
    const ifTrue = b.laneBit(fn.operand(low, 1), fn.operand(high, 1), depth + 1);
    return b.select(fn.operand(low, 0), ifTrue, b.laneBit(fn.operand(low, 2), fn.operand(high, 2), depth + 1));
  }
  if (!isBitwise(op)) return NO_VALUE;
  const left = b.laneBit(fn.operand(low, 0), fn.operand(high, partnerIndex(fn, low, high, 0)), depth + 1);
  if (op === Op.Not) return b.invert(left);
  const right = b.laneBit(fn.operand(low, 1), fn.operand(high, partnerIndex(fn, low, high, 1)), depth + 1);
  return b.apply(logicOf(op), left, right);
}

function holdsBallot(fn: Fn, word: Value, depth: number): boolean {
  const op = fn.op(word);
  if (op === Op.Ballot) return true;
  if (depth === 0 || !(isBitwise(op) || op === Op.Select)) return false;
  for (let index = 0; index < fn.operandCount(word); index++) {
    if (holdsBallot(fn, fn.operand(word, index), depth - 1)) return true;
  }
  return false;
}

/** Whether a mask is empty, as a vote of the lanes. */
export function foldMaskTest(b: IrBuilder, low: Value, high: Value): Value {
  const { fn } = b;
  if (!fn.isUniform(low) || !fn.isUniform(high) || !holdsBallot(fn, low, 2)) return NO_VALUE;
  return b.invert(b.any(b.laneBit(low, high)));
}

/** Looks past recent writes to other constant lanes of a register. `eliminateReadLanes` goes all the way. */
export function skipOtherLanes(fn: Fn, register: Value, lane: Value): Value {
  let value = register;
  for (let step = 0; step < 2 * fn.wave && fn.isConstant(lane) && fn.op(value) === Op.WriteLane; step++) {
    if (fn.operand(value, 2) === lane || !fn.isConstant(fn.operand(value, 2))) break;
    value = fn.operand(value, 0);
  }
  return value;
}
