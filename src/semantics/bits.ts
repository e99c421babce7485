/** Integer arithmetic that several instructions share. */
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";

export function isZero(b: Builder, x: Value): Value {
  return b.eq(x, b.constant(0));
}

export function isNonzero(b: Builder, x: Value): Value {
  return b.ne(x, b.constant(0));
}

export function isNonzero64(b: Builder, x: Value): Value {
  return b.invert(b.eq64(x, b.constant64(0, 0)));
}

export function isNegative(b: Builder, x: Value): Value {
  return b.ltS(x, b.constant(0));
}

/** Whether a condition is known to hold in no lane, so that what depends on it needn't be built. */
export function never(b: Builder, condition: Value): boolean {
  return b.constantOf(condition) === 0;
}

export function masked(b: Builder, x: Value, mask: number): Value {
  return b.and(x, b.constant(mask));
}

export function plus(b: Builder, x: Value, amount: number): Value {
  return amount === 0 ? x : b.add(x, b.constant(amount));
}

export function shiftedLeft(b: Builder, x: Value, amount: number): Value {
  return b.shl(x, b.constant(amount));
}

export function shiftedRight(b: Builder, x: Value, amount: number): Value {
  return b.shr(x, b.constant(amount));
}

/** All ones if the word is negative, and otherwise zero. */
export function signOf(b: Builder, x: Value): Value {
  return b.sar(x, b.constant(31));
}

export function signExtend(b: Builder, x: Value): Value {
  return b.pack(x, signOf(b, x));
}

export function bitAt(b: Builder, x: Value, position: Value): Value {
  return isNonzero(b, masked(b, b.shr(x, position), 1));
}

export function halfOf(b: Builder, x: Value, high: boolean): Value {
  return high ? shiftedRight(b, x, 16) : masked(b, x, 0xffff);
}

export function joinHalves(b: Builder, low: Value, high: Value): Value {
  return b.or(masked(b, low, 0xffff), shiftedLeft(b, high, 16));
}

/** `into`, with a field replaced by the low bits of `value`. */
export function insertField(b: Builder, into: Value, value: Value, offset: number, width: number): Value {
  const mask = (-1 >>> (32 - width)) << offset;
  return b.or(masked(b, into, ~mask), masked(b, shiftedLeft(b, value, offset), mask));
}

/** `width` ones, where only five bits of the width count. */
export function lowOnes(b: Builder, width: Value): Value {
  return b.sub(b.shl(b.constant(1), width), b.constant(1));
}

/** The low `width` bits, sign-extended, for a width of 0 to 32. */
export function extendFrom(b: Builder, x: Value, width: Value): Value {
  const spare = b.sub(b.constant(32), width);
  return b.select(isZero(b, width), b.constant(0), b.sar(b.shl(x, spare), spare));
}

/** The zeros above the highest one, or -1 if there is no one. */
export function leadingZeros(b: Builder, x: Value): Value {
  return b.select(isZero(b, x), b.constant(-1), b.sub(b.constant(31), b.highestBit(x)));
}

/** How many bits from the top equal the sign, or -1 if all do. */
export function leadingSignBits(b: Builder, x: Value): Value {
  return leadingZeros(b, b.xor(x, signOf(b, x)));
}

export function carryOf(b: Builder, x: Value, y: Value): Value {
  return b.ltU(b.add(x, y), x);
}

export function addWithCarry(b: Builder, x: Value, y: Value, carry: Value): Value {
  return b.add(b.add(x, y), b.toWord(carry));
}

export function carryWithCarry(b: Builder, x: Value, y: Value, carry: Value): Value {
  return b.either(carryOf(b, x, y), carryOf(b, b.add(x, y), b.toWord(carry)));
}

export function subtractWithBorrow(b: Builder, x: Value, y: Value, borrow: Value): Value {
  return b.sub(b.sub(x, y), b.toWord(borrow));
}

export function borrowWithBorrow(b: Builder, x: Value, y: Value, borrow: Value): Value {
  return b.either(b.ltU(x, y), b.both(borrow, b.eq(x, y)));
}

export function additionOverflows(b: Builder, x: Value, y: Value): Value {
  const sum = b.add(x, y);
  return isNegative(b, b.and(b.xor(sum, x), b.xor(sum, y)));
}

export function subtractionOverflows(b: Builder, x: Value, y: Value): Value {
  return isNegative(b, b.and(b.xor(x, y), b.xor(b.sub(x, y), x)));
}
