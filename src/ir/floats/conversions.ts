/** Conversions, rounding to whole numbers and `frexp`, in integer operations. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";
import type { Format } from "./format.js";
import { Rounding } from "./mode.js";
import { round, roundsAway, signOf, unpack } from "./rounding.js";

/** Keeps the leading bits of the payload. Narrowing always quiets, since it may drop all that are set. */
export function convertNaN(b: Builder, from: Format, to: Format, nan: Value, mode: Value): Value {
  const payload = from.toWide(b, from.withTop(b, nan, b.and(from.top(b, nan), b.constant(from.minNormal - 1))));
  const growth = to.fractionBits - from.fractionBits;
  const moved = growth > 0 ? b.shl64(payload, b.constant(growth)) : b.shr64(payload, b.constant(-growth));
  const result = to.or(b, to.fromWide(b, moved), b.or(signOf(b, to, from.isNegative(b, nan)), b.constant(to.infinity)));
  return growth > 0 ? to.quietUnderIeee(b, result, mode) : to.quiet(b, result);
}

export function convert(b: Builder, from: Format, to: Format, x: Value, mode: Value): Value {
  const exact = unpack(b, from, from.input(b, x, mode));
  const infinite = to.fromTop(b, b.or(signOf(b, to, exact.negative), b.constant(to.infinity)));
  const special = b.select(from.isNaN(b, x), convertNaN(b, from, to, x, mode), infinite);
  return b.select(from.isFinite(b, x), round(b, to, exact, mode), special);
}

export function fromInteger(b: Builder, f: Format, signed: boolean, x: Value, mode: Value): Value {
  const negative = signed ? b.ltS(x, b.constant(0)) : b.truth(false);
  const significand = b.zeroExtend(b.select(negative, b.sub(b.constant(0), x), x));
  return round(b, f, { negative, exponent: b.constant(0), significand }, mode);
}

/** Truncates and saturates. A NaN gives 0. */
export function toInteger(b: Builder, f: Format, signed: boolean, x: Value): Value {
  const zero = b.constant(0);
  const { negative, exponent, significand } = unpack(b, f, x, 62);
  const magnitude = b.low(b.shr64(significand, b.minS(b.sub(zero, exponent), b.constant(63))));
  const fits = f.isBelow(b, x, Math.min(f.power(signed ? 31 : 32), f.infinity));
  const below = signed ? b.select(fits, b.sub(zero, magnitude), b.constant(0x8000_0000)) : zero;
  const above = b.select(fits, magnitude, b.constant(signed ? 0x7fff_ffff : -1));
  return b.select(f.isNaN(b, x), zero, b.select(negative, below, above));
}

export function toWhole(b: Builder, f: Format, rounding: Rounding, source: Value, mode: Value): Value {
  const x = f.input(b, source, mode);
  const nearest = rounding === Rounding.NearestEven;
  const away = roundsAway(b, b.constant(rounding), f.isNegative(b, x));
  const places = b.sub(b.constant(f.bias + f.fractionBits), f.exponent(b, x));
  const bits = f.toWide(b, x);
  const mask = b.sub64(b.shl64(b.constant64(1, 0), places), b.constant64(1, 0));
  const odd = b.zeroExtend(b.and(b.low(b.shr64(bits, places)), b.constant(1)));
  const increment = nearest ? b.add64(b.shr64(mask, b.constant(1)), odd) : b.select(away, mask, b.constant64(0, 0));
  const whole = f.fromWide(b, b.shl64(b.shr64(b.add64(bits, increment), places), places));

  const toOne = nearest ? b.ltU(b.constant(f.power(-1)), f.magnitudeKey(b, x)) : b.both(away, b.invert(f.isZero(b, x)));
  const small = f.fromTop(b, b.or(f.sign(b, x), b.select(toOne, b.constant(f.one), b.constant(0))));
  const large = b.select(f.isNaN(b, x), f.quietUnderIeee(b, x, mode), x);
  return b.select(f.isBelow(b, x, f.one), small, b.select(f.isBelow(b, x, f.power(f.fractionBits)), whole, large));
}

/** How far a denormal's leading bit lies below the place of the implicit one. */
function denormalShift(b: Builder, f: Format, x: Value): Value {
  return b.maxS(b.sub(b.constant(f.fractionBits), f.highestBit(b, f.abs(b, x))), b.constant(0));
}

function isFiniteNonzero(b: Builder, f: Format, x: Value): Value {
  return b.ltU(b.sub(f.magnitudeKey(b, x), b.constant(1)), b.constant(f.infinity - 1));
}

/** In [0.5, 1), with the sign of `source`. */
export function frexpMantissa(b: Builder, f: Format, source: Value, mode: Value): Value {
  const x = f.input(b, source, mode);
  const shift = denormalShift(b, f, x);
  const shifted = f.wide ? b.shl64(x, shift) : b.shl(x, shift);
  const top = b.or(b.and(f.top(b, shifted), b.constant(f.minNormal - 1)), b.or(f.sign(b, x), b.constant(f.power(-1))));
  const unchanged = b.select(f.isNaN(b, x), f.quietUnderIeee(b, x, mode), x);
  return b.select(isFiniteNonzero(b, f, x), f.withTop(b, shifted, top), unchanged);
}

export function frexpExponent(b: Builder, f: Format, source: Value, mode: Value): Value {
  const x = f.input(b, source, mode);
  const field = b.sub(b.maxU(f.exponent(b, x), b.constant(1)), denormalShift(b, f, x));
  return b.select(isFiniteNonzero(b, f, x), b.sub(field, b.constant(f.bias - 1)), b.constant(0));
}
