/** The guest moves a pointer with `s_add_u32` of a constant and `s_addc_u32` of 0. This takes such moves back. */

import type { Fn } from "../ir/fn.js";
import { Op, type Value } from "../ir/operations.js";

export interface MovedPointer {
  /** Its two low bits are yet to be cleared, as a scalar load does. */
  readonly low: Value;
  readonly high: Value;
  readonly bytes: number;
}

function isSum(fn: Fn, word: Value): boolean {
  return fn.op(word) === Op.Add && fn.isConstant(fn.operand(word, 1));
}

function startOf(fn: Fn, word: Value): Value {
  return isSum(fn, word) ? fn.operand(word, 0) : word;
}

function addendOf(fn: Fn, word: Value): number {
  return isSum(fn, word) ? fn.immediate(fn.operand(word, 1)) : 0;
}

function stepBack(fn: Fn, { low, high, bytes }: MovedPointer): MovedPointer | undefined {
  if (fn.op(high) !== Op.Add) return undefined;
  const carry = fn.operand(high, 1);
  if (fn.op(carry) !== Op.Select) return undefined;
  const wraps = fn.operand(carry, 0);
  const ifTrue = fn.operand(carry, 1);
  const isBit = fn.isConstant(ifTrue) && fn.immediate(ifTrue) === 1 && fn.possibleOnes(fn.operand(carry, 2)) === 0;
  if (!isBit || fn.op(wraps) !== Op.LtU || fn.operand(wraps, 0) !== low) return undefined;
  const before = fn.operand(wraps, 1);
  const amount = (addendOf(fn, low) - addendOf(fn, before)) >>> 0;
  if (startOf(fn, before) !== startOf(fn, low) || amount % 4 !== 0) return undefined;
  return { low: before, high: fn.operand(high, 0), bytes: bytes + amount };
}

/** Where a scalar load's pointer came from, if it has been moved. */
export function originOf(fn: Fn, pointer: Value): MovedPointer | undefined {
  if (fn.op(pointer) !== Op.Pack) return undefined;
  const aligned = fn.operand(pointer, 0);
  const mask = fn.operand(aligned, 1);
  if (fn.op(aligned) !== Op.And || !fn.isConstant(mask) || fn.immediate(mask) !== ~3) return undefined;
  let origin = stepBack(fn, { low: fn.operand(aligned, 0), high: fn.operand(pointer, 1), bytes: 0 });
  for (let earlier = origin; earlier; earlier = stepBack(fn, earlier)) origin = earlier;
  return origin;
}
