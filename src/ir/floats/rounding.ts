/** Between a float's bits and the finite number that they stand for. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";
import { type Format, HALF } from "./format.js";
import { hasAny, Mode, Rounding } from "./mode.js";
import { highestBit64, isZero64, lowBits64, shiftRightSticky } from "./wide.js";

/** ±significand × 2^exponent. The significand is a wide value below 2^63, whose lowest bit may be sticky. */
export interface Unpacked {
  readonly negative: Value;
  readonly exponent: Value;
  readonly significand: Value;
}

/** An exponent below that of any product. */
const ZERO_EXPONENT = -8192;

/** A normal number's leading bit lands at `position`. */
export function unpack(b: Builder, f: Format, x: Value, position: number = f.fractionBits): Unpacked {
  const magnitude = f.abs(b, x);
  const steps = b.sub(b.maxU(f.exponent(b, x), b.constant(1)), b.constant(1));
  const top = b.sub(f.top(b, magnitude), b.shl(steps, b.constant(f.exponentShift)));
  return {
    negative: f.isNegative(b, x),
    exponent: b.add(steps, b.constant(1 - f.bias - position)),
    significand: b.shl64(f.toWide(b, f.withTop(b, x, top)), b.constant(position - f.fractionBits)),
  };
}

/** Moves the leading bit up to `position`. */
export function normalize(b: Builder, x: Unpacked, position: number): Unpacked {
  const shift = b.sub(b.constant(position), highestBit64(b, x.significand));
  return {
    negative: x.negative,
    exponent: b.select(isZero64(b, x.significand), b.constant(ZERO_EXPONENT), b.sub(x.exponent, shift)),
    significand: b.shl64(x.significand, shift),
  };
}

export function signOf(b: Builder, f: Format, negative: Value): Value {
  return b.select(negative, b.constant(f.signBit), b.constant(0));
}

export function isRounding(b: Builder, rounding: Value, which: Rounding): Value {
  return b.eq(rounding, b.constant(which));
}

export function roundsAway(b: Builder, rounding: Value, negative: Value): Value {
  return b.either(
    b.both(isRounding(b, rounding, Rounding.Down), negative),
    b.both(isRounding(b, rounding, Rounding.Up), b.invert(negative)),
  );
}

export function saturatesOverflow(b: Builder, f: Format, mode: Value): Value {
  return f === HALF ? hasAny(b, mode, Mode.Fp16Overflow) : b.truth(false);
}

/** The magnitude that stands for a finite number that is too large. */
export function overflow(b: Builder, f: Format, negative: Value, mode: Value): Value {
  const rounding = f.rounding(b, mode);
  const outwards = b.either(isRounding(b, rounding, Rounding.NearestEven), roundsAway(b, rounding, negative));
  const infinite = b.both(outwards, b.invert(saturatesOverflow(b, f, mode)));
  return b.select(infinite, f.constant(b, f.infinity), f.justBelow(b, f.infinity));
}

/** Drops the bits of a significand that leads at bit 62 which the format has no room for. */
function shorten(b: Builder, f: Format, significand: Value, negative: Value, mode: Value): Value {
  const dropped = 62 - f.fractionBits;
  const rounding = f.rounding(b, mode);
  const odd = b.field(dropped < 32 ? b.low(significand) : b.high(significand), dropped % 32, 1);
  const toNearest = b.add64(lowBits64(b, dropped - 1), b.zeroExtend(odd));
  const directed = b.select(roundsAway(b, rounding, negative), lowBits64(b, dropped), b.constant64(0, 0));
  const increment = b.select(isRounding(b, rounding, Rounding.NearestEven), toNearest, directed);
  return f.fromWide(b, b.shr64(b.add64(significand, increment), b.constant(dropped)));
}

/**
 * The float that `mode` rounds a number to. Where denormal results are flushed, the hardware first rounds as if the
 * exponent had no lower limit, and flushes what is then still below the smallest normal number.
 */
export function round(b: Builder, f: Format, x: Unpacked, mode: Value): Value {
  const keep = hasAny(b, mode, f.keepOutputs);
  const { exponent, significand } = normalize(b, x, 62);
  // One less than the exponent field: the significand's leading bit is added to it, and so is a carry from rounding.
  const steps = b.add(exponent, b.constant(61 + f.bias));
  const lowest = b.select(keep, b.constant(0), b.constant(-2));
  const bounded = b.minS(b.maxS(steps, lowest), b.constant(f.specialExponent - 1));
  const denormalShift = b.minS(b.maxS(b.sub(b.constant(0), steps), b.constant(0)), b.constant(63));
  const aligned = b.select(keep, shiftRightSticky(b, significand, denormalShift), significand);
  const rounded = shorten(b, f, aligned, x.negative, mode);
  const top = b.add(f.top(b, rounded), b.shl(bounded, b.constant(f.exponentShift)));

  const finite = b.select(
    b.ltU(top, b.constant(f.infinity)),
    f.withTop(b, rounded, top),
    overflow(b, f, x.negative, mode),
  );
  const tiny = b.both(b.ltS(steps, b.constant(0)), b.ltS(top, b.constant(f.minNormal)));
  const magnitude = b.select(b.both(b.invert(keep), tiny), f.constant(b, 0), finite);
  return f.or(b, magnitude, signOf(b, f, x.negative));
}
