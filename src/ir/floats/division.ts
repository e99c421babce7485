/** The helpers of correctly rounded division and of trigonometric range reduction, in integer operations. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";
import { divisionStep } from "./arithmetic.js";
import { frexpExponent } from "./conversions.js";
import { DOUBLE, type Format } from "./format.js";
import { unordered } from "./ordering.js";
import { overflow, round } from "./rounding.js";

/**
 * The factors by which `v_div_scale` keeps a division's steps in range: the upper 16 bits of the denominator's in the
 * low half, and of the numerator's in the high half. Where they differ, `v_div_fmas` has to scale the quotient.
 *
 * A numerator whose exponent field is at most `tinyNumerator` is scaled up for the sake of its remainders.
 */
export function divisionFactors(
  b: Builder,
  f: Format,
  denominator: Value,
  numerator: Value,
  tinyNumerator: number = f.wide ? 53 : 23,
): Value {
  const factors = (below: number, above: number): Value =>
    b.constant((f.power(below * divisionStep(f)) >>> 16) | f.power(above * divisionStep(f)));
  const keep = b.constant(f.keepInputs);
  const [lower, upper] = [f.exponent(b, denominator), f.exponent(b, numerator)];
  const quotientExponent = b.sub(frexpExponent(b, f, numerator, keep), frexpExponent(b, f, denominator, keep));
  const hugeQuotient = b.leS(b.constant(f.wide ? 768 : 96), b.sub(upper, lower));
  const tinyQuotient = b.leS(quotientExponent, b.constant(1 - f.bias));
  const tinyReciprocal = b.ltU(b.constant(f.power(f.bias - 1)), f.magnitudeKey(b, denominator));
  const nan = (f.signBit | f.infinity | f.quietBit) >>> 16;

  const cases = [
    [b.either(f.isZero(b, denominator), f.isZero(b, numerator)), b.constant(nan | (nan << 16))],
    [hugeQuotient, factors(1, 0)],
    [f.isTiny(b, denominator), factors(1, 1)],
    [tinyReciprocal, b.select(tinyQuotient, factors(-1, 0), factors(-1, -1))],
    [tinyQuotient, factors(0, 1)],
    [b.leU(upper, b.constant(tinyNumerator)), factors(1, 1)],
  ];
  return cases.reduceRight((otherwise, [holds, result]) => b.select(holds, result, otherwise), factors(0, 0));
}

/** Gives `quotient` its sign, or replaces it where the division's steps can't have found the answer. */
export function fixQuotient(b: Builder, f: Format, quotient: Value, below: Value, above: Value, mode: Value): Value {
  const [denominator, numerator] = [f.input(b, below, mode), f.input(b, above, mode)];
  const negative = b.differ(f.isNegative(b, denominator), f.isNegative(b, numerator));
  const infinite = b.either(f.isZero(b, denominator), f.isInfinite(b, numerator));
  const zero = b.either(f.isInfinite(b, denominator), f.isZero(b, numerator));

  const gap = b.sub(f.exponent(b, denominator), f.exponent(b, numerator));
  const tooSmall = { negative, exponent: b.constant(-4096), significand: b.constant64(1, 0) };
  const computed = b.select(f.isFinite(b, quotient), f.abs(b, quotient), overflow(b, f, negative, mode));
  const ordinary = b.select(b.ltS(b.constant(f.bias + f.fractionBits), gap), round(b, f, tooSmall, mode), computed);
  const magnitude = b.select(infinite, f.constant(b, f.infinity), b.select(zero, f.constant(b, 0), ordinary));
  const signed = f.or(b, magnitude, b.xor(f.sign(b, denominator), f.sign(b, numerator)));

  const nan = f.quiet(b, b.select(f.isNaN(b, numerator), numerator, denominator));
  const result = b.select(b.both(infinite, zero), f.defaultNaN(b), signed);
  return b.select(unordered(b, f, denominator, numerator), nan, result);
}

/** The 1,201 bits of 2/π that the hardware has. */
const TWO_OVER_PI: readonly number[] = [
  0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a,
  0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41,
  0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf,
  0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08,
  0x56033046, 0xfc7b0000,
];

/** 53 bits of 2/π: those that matter for reducing `x` if `segment` is 0, and later ones for later segments. */
export function twoOverPiSegment(b: Builder, x: Value, segment: Value, mode: Value): Value {
  const field = DOUBLE.exponent(b, x);
  const skipped = b.maxS(b.sub(field, b.constant(1077)), b.constant(0));
  const start = b.add(b.mul(b.and(segment, b.constant(31)), b.constant(53)), skipped);

  const index = b.shr(start, b.constant(6));
  let [first, second] = [b.constant64(0, 0), b.constant64(0, 0)];
  const entry = (at: number): Value => b.constant64(TWO_OVER_PI[2 * at + 1] ?? 0, TWO_OVER_PI[2 * at] ?? 0);
  for (let at = 0; 2 * at < TWO_OVER_PI.length; at++) {
    const here = b.eq(index, b.constant(at));
    [first, second] = [b.select(here, entry(at), first), b.select(here, entry(at + 1), second)];
  }
  const window = b.add64(b.shl64(first, start), b.shr64(b.shr64(second, b.constant(1)), b.not(start)));

  const scale = b.select(b.ltU(field, b.constant(1968)), b.constant(-53), b.constant(128 - 53));
  const significand = b.shr64(window, b.constant(11));
  return round(b, DOUBLE, { negative: b.truth(false), exponent: b.sub(scale, start), significand }, mode);
}
