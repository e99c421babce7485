/** The guest adds addresses in halves, with a carry between them. This finds the 64-bit sums again. */

import type { Fn } from "../../ir/fn.js";
import { inputImmediate } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";

/** The step between the immediates of two inputs that follow each other. */
const NEXT_INPUT = inputImmediate(0, 1);

/** If `carry` is 1 just where `low` has wrapped below some word, that word. Only the `enabled` lanes count. */
function carriedFrom(b: IrBuilder, carry: Value, low: Value, enabled: Value): Value {
  const { fn } = b;
  if (fn.op(carry) !== Op.Select) return NO_VALUE;
  if (b.constantOf(fn.operand(carry, 1)) !== 1 || b.constantOf(fn.operand(carry, 2)) !== 0) return NO_VALUE;
  let wraps = fn.operand(carry, 0);
  if (fn.op(wraps) === Op.Both && fn.operand(wraps, 0) === enabled) wraps = fn.operand(wraps, 1);
  return fn.op(wraps) === Op.LtU && fn.operand(wraps, 0) === low ? fn.operand(wraps, 1) : NO_VALUE;
}

/** Whether two words look like the halves of one number. */
function belongTogether(fn: Fn, low: Value, high: Value): boolean {
  if (fn.op(low) === Op.Input) return fn.op(high) === Op.Input && fn.immediate(high) === fn.immediate(low) + NEXT_INPUT;
  const whole = fn.op(high) === Op.And ? fn.operand(high, 0) : high;
  if (fn.op(low) === Op.Low) return fn.op(whole) === Op.High && fn.operand(whole, 0) === fn.operand(low, 0);
  if (fn.op(low) !== Op.Add || fn.op(high) !== Op.Add) return false;
  const carry = fn.operand(high, 1);
  const wraps = fn.op(carry) === Op.Select ? fn.operand(carry, 0) : carry;
  return fn.op(wraps) === Op.LtU && fn.operand(wraps, 0) === low;
}

/** Two wide values whose sum is `sum` in the `enabled` lanes, if it was made as one. */
export function termsOf(b: IrBuilder, sum: Value, enabled: Value): [Value, Value] | undefined {
  const { fn } = b;
  if (fn.op(sum) === Op.Add64) return [fn.operand(sum, 0), fn.operand(sum, 1)];
  if (fn.op(sum) !== Op.Pack || fn.op(fn.operand(sum, 1)) !== Op.Add) return undefined;
  const low = fn.operand(sum, 0);
  const high = fn.operand(sum, 1);
  for (let side = 0; side < 2; side++) {
    const first = carriedFrom(b, fn.operand(high, side), low, enabled);
    if (first === NO_VALUE) continue;
    const second = b.sub(low, first);
    // Any split of the high words is right, but only the guest's own leads on to a pointer.
    const highs = fn.operand(high, 1 - side);
    const x = fn.op(highs) === Op.Add ? fn.operand(highs, 0) : highs;
    const y = fn.op(highs) === Op.Add ? fn.operand(highs, 1) : b.constant(0);
    const isCrossed = belongTogether(fn, first, y) || belongTogether(fn, second, x);
    return [b.pack(first, isCrossed ? y : x), b.pack(second, isCrossed ? x : y)];
  }
  return undefined;
}

/** Sums nest no deeper than this in real addresses. */
const MAX_DEPTH = 4;

function isPair(fn: Fn, wide: Value, low: Value, high: Value): boolean {
  if (fn.op(wide) !== Op.Pack || fn.operand(wide, 1) !== high) return false;
  return fn.operand(wide, 0) === low;
}

/** `address` less the pointer whose halves are given, if that is among its terms. Otherwise `NO_VALUE`. */
export function offsetFrom(
  b: IrBuilder,
  low: Value,
  high: Value,
  address: Value,
  enabled: Value,
  depth: number = 0,
): Value {
  if (isPair(b.fn, address, low, high)) return b.constant64(0, 0);
  const terms = depth < MAX_DEPTH ? termsOf(b, address, enabled) : undefined;
  for (let side = 0; terms && side < 2; side++) {
    const offset = offsetFrom(b, low, high, terms[side], enabled, depth + 1);
    if (offset !== NO_VALUE) return b.add64(offset, terms[1 - side]);
  }
  return NO_VALUE;
}
