/** Float arithmetic in integer operations. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";
import { convertNaN } from "./conversions.js";
import type { Format } from "./format.js";
import { Mode, overrideMode, Rounding } from "./mode.js";
import { isRounding, normalize, round, signOf, type Unpacked, unpack } from "./rounding.js";
import {
  addLong,
  highestBit64,
  isZero64,
  type Long,
  multiplyLong,
  negateLongIf,
  selectLong,
  shiftLongRightSticky,
  shiftRightSticky,
  withSticky,
} from "./wide.js";

/** Where the terms of a sum lead, which leaves room for its carry. */
const TERM_POSITION = 61;

/** The NaN that an operation gives, if it gives one: its first source that is one, or else `otherwise`. */
export function firstNaN(b: Builder, f: Format, x: Value, y: Value, otherwise: Value, mode: Value): Value {
  return f.quietUnderIeee(b, b.select(f.isNaN(b, x), x, b.select(f.isNaN(b, y), y, otherwise)), mode);
}

/** Zero times infinity comes before a NaN addend. */
export function fmaNaN(b: Builder, f: Format, x: Value, y: Value, z: Value, productIsNaN: Value, mode: Value): Value {
  return firstNaN(b, f, x, y, b.select(b.both(f.isNaN(b, z), b.invert(productIsNaN)), z, f.defaultNaN(b)), mode);
}

/** The sign of terms that cancel. */
function cancelsToNegative(b: Builder, f: Format, mode: Value): Value {
  return isRounding(b, f.rounding(b, mode), Rounding.Down);
}

function sum(b: Builder, x: Unpacked, y: Unpacked, negativeZero: Value): Unpacked {
  const exponent = b.maxS(x.exponent, y.exponent);
  const align = (term: Unpacked): Value =>
    shiftRightSticky(b, term.significand, b.minS(b.sub(exponent, term.exponent), b.constant(63)));
  const [p, q] = [align(x), align(y)];
  const opposite = b.differ(x.negative, y.negative);
  const second = b.ltU64(p, q);
  const significand = b.select(opposite, b.select(second, b.sub64(q, p), b.sub64(p, q)), b.add64(p, q));
  const cancels = b.both(opposite, b.eq64(p, q));
  return { negative: b.select(cancels, negativeZero, b.select(second, y.negative, x.negative)), exponent, significand };
}

/** A product of f64s. Its high half leads at `TERM_POSITION` or just below, and has the exponent. */
function longProduct(b: Builder, f: Format, x: Value, y: Value): Omit<Unpacked, "significand"> & Long {
  const [p, q] = [normalize(b, unpack(b, f, x), 62), normalize(b, unpack(b, f, y), 62)];
  return {
    negative: b.differ(p.negative, q.negative),
    exponent: b.add(b.add(p.exponent, q.exponent), b.constant(64)),
    ...multiplyLong(b, p.significand, q.significand),
  };
}

/** Exact for f16 and f32. It leads at `TERM_POSITION` or just below. */
function product(b: Builder, f: Format, x: Value, y: Value): Unpacked {
  if (f.wide) {
    const { negative, exponent, low, high } = longProduct(b, f, x, y);
    return { negative, exponent, significand: withSticky(b, high, b.invert(isZero64(b, low))) };
  }
  const [p, q] = [normalize(b, unpack(b, f, x), 30), normalize(b, unpack(b, f, y), 30)];
  return {
    negative: b.differ(p.negative, q.negative),
    exponent: b.add(p.exponent, q.exponent),
    significand: b.mul64(p.significand, q.significand),
  };
}

/** The addend may cancel all of an f64 product's high half, so this sum has 128 bits. */
function longProductSum(b: Builder, f: Format, x: Value, y: Value, z: Unpacked, negativeZero: Value): Unpacked {
  const p = longProduct(b, f, x, y);
  const q = { low: b.constant64(0, 0), high: z.significand };
  const addendLeads = b.ltS(p.exponent, z.exponent);
  const exponent = b.maxS(p.exponent, z.exponent);
  const distance = b.minS(b.sub(exponent, b.minS(p.exponent, z.exponent)), b.constant(127));
  const trailing = shiftLongRightSticky(b, selectLong(b, addendLeads, p, q), distance);
  const opposite = b.differ(p.negative, z.negative);
  const total = addLong(b, selectLong(b, addendLeads, q, p), negateLongIf(b, opposite, trailing));
  const flips = b.ltS(b.high(total.high), b.constant(0));
  const { low, high } = negateLongIf(b, flips, total);

  const shift = b.sub(b.constant(62), highestBit64(b, high));
  const kept = b.add64(b.shl64(high, shift), b.shr64(b.shr64(low, b.constant(1)), b.not(shift)));
  const significand = withSticky(b, kept, b.invert(isZero64(b, b.shl64(low, shift))));
  const negative = b.differ(b.select(addendLeads, z.negative, p.negative), flips);
  const cancels = b.both(opposite, isZero64(b, significand));
  return { negative: b.select(cancels, negativeZero, negative), exponent: b.sub(exponent, shift), significand };
}

function infinity(b: Builder, f: Format, negative: Value): Value {
  return f.fromTop(b, b.or(signOf(b, f, negative), b.constant(f.infinity)));
}

export function isNaNProduct(b: Builder, f: Format, x: Value, y: Value): Value {
  const [p, q] = [f.magnitudeKey(b, x), f.magnitudeKey(b, y)];
  const timesZero = b.toWord(b.eq(b.minU(p, q), b.constant(0)));
  return b.ltU(b.sub(b.constant(f.infinity), timesZero), b.maxU(p, q));
}

function bothFinite(b: Builder, f: Format, x: Value, y: Value): Value {
  return b.both(f.isFinite(b, x), f.isFinite(b, y));
}

export function add(b: Builder, f: Format, first: Value, second: Value, mode: Value): Value {
  const [x, y] = [f.input(b, first, mode), f.input(b, second, mode)];
  const [p, q] = [unpack(b, f, x, TERM_POSITION), unpack(b, f, y, TERM_POSITION)];
  const finite = round(b, f, sum(b, p, q, cancelsToNegative(b, f, mode)), mode);
  const clash = b.both(b.invert(f.isFinite(b, y)), b.differ(p.negative, q.negative));
  const invalid = b.both(b.invert(f.isFinite(b, x)), clash);
  const givesNaN = b.either(b.either(f.isNaN(b, x), f.isNaN(b, y)), invalid);
  const special = b.select(givesNaN, firstNaN(b, f, x, y, f.defaultNaN(b), mode), b.select(f.isFinite(b, x), y, x));
  return b.select(bothFinite(b, f, x, y), finite, special);
}

export function sub(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return add(b, f, x, f.neg(b, y), mode);
}

export function mul(b: Builder, f: Format, first: Value, second: Value, mode: Value): Value {
  const [x, y] = [f.input(b, first, mode), f.input(b, second, mode)];
  const exact = product(b, f, x, y);
  const nan = firstNaN(b, f, x, y, f.defaultNaN(b), mode);
  const special = b.select(isNaNProduct(b, f, x, y), nan, infinity(b, f, exact.negative));
  return b.select(bothFinite(b, f, x, y), round(b, f, exact, mode), special);
}

/** (x × y + z) × 2^scale, rounded once to the format `to`. */
function fused(b: Builder, f: Format, to: Format, sources: Value[], scale: Value, mode: Value): Value {
  const [x, y, z] = sources.map((source) => f.input(b, source, mode));
  const addend = unpack(b, f, z, TERM_POSITION);
  const negativeZero = cancelsToNegative(b, to, mode);
  const exact = f.wide
    ? longProductSum(b, f, x, y, addend, negativeZero)
    : sum(b, product(b, f, x, y), addend, negativeZero);
  const finite = round(b, to, { ...exact, exponent: b.add(exact.exponent, scale) }, mode);

  const finiteProduct = bothFinite(b, f, x, y);
  const negativeProduct = b.differ(f.isNegative(b, x), f.isNegative(b, y));
  const productIsNaN = isNaNProduct(b, f, x, y);
  const clash = b.both(f.isInfinite(b, z), b.differ(negativeProduct, addend.negative));
  const givesNaN = b.either(b.either(productIsNaN, f.isNaN(b, z)), b.both(b.invert(finiteProduct), clash));
  const nan = fmaNaN(b, f, x, y, z, productIsNaN, mode);
  const infinite = infinity(b, to, b.select(finiteProduct, addend.negative, negativeProduct));
  const special = b.select(givesNaN, to === f ? nan : convertNaN(b, f, to, nan, mode), infinite);
  return b.select(b.both(finiteProduct, f.isFinite(b, z)), finite, special);
}

export function fma(b: Builder, f: Format, x: Value, y: Value, z: Value, mode: Value): Value {
  return fused(b, f, f, [x, y, z], b.constant(0), mode);
}

export function narrowingFma(b: Builder, f: Format, to: Format, x: Value, y: Value, z: Value, mode: Value): Value {
  return fused(b, f, to, [x, y, z], b.constant(0), mode);
}

/** The power of two by which a division scales its operands. */
export function divisionStep(f: Format): number {
  return f.wide ? 128 : 64;
}

/** A division's last step, which takes its scale out again: the quotient `z` shows in which direction. */
export function scaledFma(b: Builder, f: Format, x: Value, y: Value, z: Value, mode: Value): Value {
  const scale = b.select(f.isBelow(b, z, f.one), b.constant(-divisionStep(f)), b.constant(divisionStep(f)));
  return fused(b, f, f, [x, y, z], scale, mode);
}

/** For an operation that leaves infinities and NaNs as they are. */
export function unlessSpecial(b: Builder, f: Format, x: Value, result: Value, mode: Value): Value {
  return b.select(f.isFinite(b, x), result, b.select(f.isNaN(b, x), f.quietUnderIeee(b, x, mode), x));
}

export function ldexp(b: Builder, f: Format, x: Value, power: Value, mode: Value): Value {
  const exact = unpack(b, f, f.input(b, x, mode));
  const exponent = b.add(exact.exponent, b.minS(b.maxS(power, b.constant(-4096)), b.constant(4096)));
  return unlessSpecial(b, f, x, round(b, f, { ...exact, exponent }, mode), mode);
}

/** The output modifier, where it acts. `factor` is 0.5, 2 or 4. */
export function omod(b: Builder, f: Format, x: Value, factor: Value, mode: Value): Value {
  const power = b.sub(f.exponent(b, factor), b.constant(f.bias));
  const scaled = ldexp(b, f, x, power, overrideMode(b, mode, f.keepOutputs | Mode.Ieee));
  return b.select(f.isTiny(b, x), f.constant(b, 0), scaled);
}
