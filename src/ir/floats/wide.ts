/** Helpers on wide values, for significands. */
import type { Builder } from "../builder.js";
import { defineOperation, type Op, Type, type Value, wideResult } from "../operations.js";

function defineBitwise(name: string, combine: (x: number, y: number) => number): Op {
  return defineOperation({
    name,
    operands: [Type.Wide, Type.Wide],
    result: Type.Wide,
    evaluate: (x, y, _z, _w, xHigh, yHigh) => {
      wideResult.high = combine(xHigh, yHigh);
      return combine(x, y);
    },
    commutative: false,
  });
}

export const AND_64: Op = defineBitwise("and64", (x, y) => x & y);
export const OR_64: Op = defineBitwise("or64", (x, y) => x | y);
export const XOR_64: Op = defineBitwise("xor64", (x, y) => x ^ y);

export function isZero64(b: Builder, x: Value): Value {
  return b.eq64(x, b.constant64(0, 0));
}

export function lowBits64(b: Builder, count: number): Value {
  return count < 32 ? b.constant64(2 ** count - 1, 0) : b.constant64(-1, 2 ** (count - 32) - 1);
}

/** -1 for zero. */
export function highestBit64(b: Builder, x: Value): Value {
  const high = b.high(x);
  return b.select(b.eq(high, b.constant(0)), b.highestBit(b.low(x)), b.add(b.highestBit(high), b.constant(32)));
}

/** Sets the lowest bit where `lost` holds, so that rounding still sees that the value is inexact. */
export function withSticky(b: Builder, x: Value, lost: Value): Value {
  return b.pack(b.or(b.low(x), b.toWord(lost)), b.high(x));
}

/** `amount` is below 64. */
export function shiftRightSticky(b: Builder, x: Value, amount: Value): Value {
  const shifted = b.shr64(x, amount);
  return withSticky(b, shifted, b.invert(b.eq64(b.shl64(shifted, amount), x)));
}

/** A 128-bit integer. */
export interface Long {
  readonly low: Value;
  readonly high: Value;
}

/** Both factors are below 2^63. */
export function multiplyLong(b: Builder, x: Value, y: Value): Long {
  const product = (p: Value, q: Value): Value => b.mul64(b.zeroExtend(p), b.zeroExtend(q));
  const bottom = product(b.low(x), b.low(y));
  const cross = b.add64(product(b.low(x), b.high(y)), product(b.high(x), b.low(y)));
  const middle = b.add64(cross, b.zeroExtend(b.high(bottom)));
  return {
    low: b.pack(b.low(bottom), b.low(middle)),
    high: b.add64(product(b.high(x), b.high(y)), b.zeroExtend(b.high(middle))),
  };
}

export function addLong(b: Builder, x: Long, y: Long): Long {
  const low = b.add64(x.low, y.low);
  const carry = b.zeroExtend(b.toWord(b.ltU64(low, x.low)));
  return { low, high: b.add64(b.add64(x.high, y.high), carry) };
}

export function selectLong(b: Builder, condition: Value, x: Long, y: Long): Long {
  return { low: b.select(condition, x.low, y.low), high: b.select(condition, x.high, y.high) };
}

export function negateLongIf(b: Builder, condition: Value, x: Long): Long {
  const zero = b.constant64(0, 0);
  const high = b.sub64(b.select(isZero64(b, x.low), zero, b.constant64(-1, -1)), x.high);
  return selectLong(b, condition, { low: b.sub64(zero, x.low), high }, x);
}

/** `amount` is below 128. */
export function shiftLongRightSticky(b: Builder, x: Long, amount: Value): Long {
  const moved = { low: withSticky(b, x.high, b.invert(isZero64(b, x.low))), high: b.constant64(0, 0) };
  const { low, high } = selectLong(b, b.ltU(amount, b.constant(64)), x, moved);
  const crossing = b.shl64(b.add64(high, high), b.not(amount));
  return { low: b.add64(shiftRightSticky(b, low, amount), crossing), high: b.shr64(high, amount) };
}
