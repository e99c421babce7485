/** Integer arithmetic that stops at the ends of its range. */
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { additionOverflows, isZero, signOf, subtractionOverflows } from "../bits.js";

export function between(b: Builder, x: Value, least: number, most: number): Value {
  return b.minS(b.maxS(x, b.constant(least)), b.constant(most));
}

export function saturateU16(b: Builder, x: Value): Value {
  return b.minU(x, b.constant(0xffff));
}

export function saturateI16(b: Builder, x: Value): Value {
  return between(b, x, -0x8000, 0x7fff);
}

/** The end of the signed range on the side of `x`. */
export function limitToward(b: Builder, x: Value): Value {
  return b.xor(signOf(b, x), b.constant(0x7fff_ffff));
}

export function addSaturatingU(b: Builder, x: Value, y: Value): Value {
  return b.add(x, b.minU(y, b.not(x)));
}

export function subtractSaturatingU(b: Builder, x: Value, y: Value): Value {
  return b.sub(x, b.minU(x, y));
}

export function addSaturatingS(b: Builder, x: Value, y: Value): Value {
  return b.select(additionOverflows(b, x, y), limitToward(b, x), b.add(x, y));
}

export function subtractSaturatingS(b: Builder, x: Value, y: Value): Value {
  return b.select(subtractionOverflows(b, x, y), limitToward(b, x), b.sub(x, y));
}

/** The nearest word to a wide value. */
export function narrowU(b: Builder, x: Value): Value {
  return b.select(isZero(b, b.high(x)), b.low(x), b.constant(-1));
}

export function narrowS(b: Builder, x: Value): Value {
  return b.select(b.eq(b.high(x), signOf(b, b.low(x))), b.low(x), limitToward(b, b.high(x)));
}
