import { describe, expect, test } from "vitest";
import { F16, F32, F64, type GuestFloat, TWO_OVER_PI_SEGMENT } from "../../src/ir/floatOperations.js";
import { evaluatorOf } from "../../src/ir/floats/evaluate.js";
import { operation } from "../../src/ir/operations.js";
import { Cases, casesFor, distance, evaluate, GUEST_FLOATS, hex } from "./cases.js";
import {
  bias,
  compare,
  decode,
  defaultNaN,
  type Exact,
  encode,
  fieldsOf,
  infinity,
  integer,
  isInfinite,
  isNotANumber,
  isZero,
  logarithm,
  minNormal,
  over,
  plus,
  quietBit,
  scale,
  signBit,
  times,
  whole,
} from "./rationals.js";

const IEEE = 1 << 9;
const KEEP = 0xf0;

/** What the rules in docs/floats.md and exact arithmetic say, or nothing for the operations that have tests of their own. */
function answer({ kind, from, to }: GuestFloat, operands: bigint[], mode: number): bigint | undefined {
  const [p, q = 0n, r = 0n] = operands;
  const [x, y, z] = [p, q, r].map((bits) => decode(from, bits, mode));
  const { rounding, keepInputs } = fieldsOf(to, mode);
  const isNaNBits = (bits: bigint) => isNotANumber(decode(from, bits));
  const passed = (nan: bigint) => {
    const payload = ((nan % minNormal(from)) * minNormal(to)) / minNormal(from);
    const quiet = mode & IEEE || to.width < from.width ? quietBit(to) : 0n;
    return (nan >= signBit(from) ? signBit(to) : 0n) | infinity(to) | payload | quiet;
  };
  const result = (exact: Exact, sources: bigint[], resultMode = mode) => {
    const nan = sources.find(isNaNBits);
    return nan === undefined ? encode(to, exact, resultMode) : passed(nan);
  };
  const unrounded = (exact: Exact) => result(exact, [p], KEEP);
  const fused = (power: number) => {
    const product = times(x, y);
    return result(scale(plus(product, z, rounding), power), isNotANumber(product) ? [p, q] : [r]);
  };
  const toWhole = (direction: number) =>
    unrounded(x.denominator === 0n ? x : { negative: x.negative, numerator: whole(x, direction), denominator: 1n });
  const toInteger = (lowest: bigint, highest: bigint) => {
    if (isNotANumber(x)) return 0n;
    const value = (isInfinite(x) ? 1n << 40n : whole(x, 3)) * (x.negative ? -1n : 1n);
    return BigInt.asUintN(32, value < lowest ? lowest : value > highest ? highest : value);
  };
  const extreme = (side: number) => {
    const signalling = [p, q].find((bits) => isNaNBits(bits) && !(bits & quietBit(from)));
    if (signalling !== undefined && mode & IEEE) return passed(signalling);
    if (isNotANumber(x)) return isNotANumber(y) ? q : encode(to, y);
    const order = isNotANumber(y) ? side : compare(x, y) || Number(y.negative) - Number(x.negative);
    return encode(to, order === side ? x : y);
  };
  const frexpExponent = x.denominator === 0n || isZero(x) ? 0 : logarithm(x) + 1;
  const order = compare(x, y);

  switch (kind) {
    case "add":
      return result(plus(x, y, rounding), [p, q]);
    case "sub":
      return result(plus(x, { ...y, negative: !y.negative }, rounding), [p, q ^ signBit(from)]);
    case "mul":
      return result(times(x, y), [p, q]);
    case "fma":
    case "narrowingFma":
      return fused(0);
    case "scaledFma":
      return fused((from.wide ? 128 : 64) * (r % signBit(from) < BigInt(bias(from)) * minNormal(from) ? -1 : 1));
    case "ldexp":
      return result(scale(x, Math.max(-5000, Math.min(5000, Number(BigInt.asIntN(32, q))))), [p]);
    case "omod":
      return p % signBit(from) < minNormal(from) ? 0n : isNotANumber(x) ? p : encode(to, times(x, y), mode & ~0xa0);
    case "clamp":
      if (isNotANumber(x)) return mode & 256 ? 0n : p;
      return x.negative ? 0n : compare(x, integer(1n)) > 0 ? encode(to, integer(1n)) : p;
    case "min":
      return extreme(-1);
    case "max":
      return extreme(1);
    case "less":
      return BigInt(order < 0);
    case "lessEqual":
      return BigInt(order <= 0);
    case "equal":
      return BigInt(order === 0);
    case "lessGreater":
      return BigInt(order < 0 || order > 0);
    case "unordered":
      return BigInt(Number.isNaN(order));
    case "inClasses": {
      if (isNotANumber(x)) return (q >> (p & quietBit(from) ? 1n : 0n)) & 1n;
      const size = [1n, minNormal(from), infinity(from)].filter((start) => p % signBit(from) >= start).length;
      return (q >> BigInt(x.negative ? 5 - size : 6 + size)) & 1n;
    }
    case "roundEven":
      return toWhole(0);
    case "ceil":
      return toWhole(1);
    case "floor":
      return toWhole(2);
    case "trunc":
      return toWhole(3);
    case "frexpMantissa":
      return unrounded(scale(x, -frexpExponent));
    case "frexpExponent":
      return BigInt(frexpExponent >>> 0);
    case "fromSigned":
      return encode(to, integer(BigInt.asIntN(32, p)), mode);
    case "fromUnsigned":
      return encode(to, integer(p), mode);
    case "toSigned":
      return toInteger(-(2n ** 31n), 2n ** 31n - 1n);
    case "toUnsigned":
      return toInteger(0n, 2n ** 32n - 1n);
    case "convert":
      return result(x, [p]);
    case "rcp": {
      const reciprocal = over(integer(1n), decode(from, p, from.width !== 32 && keepInputs ? KEEP : 0));
      const pole = isInfinite(reciprocal) ? scale({ ...reciprocal, denominator: 1n }, 5000) : reciprocal;
      return result(pole, [p], mode & ~0x3f);
    }
    default:
      return undefined;
  }
}

describe("evaluators agree with exact fractions in every mode", () => {
  const modelled = GUEST_FLOATS.filter((guest) => answer(guest, [0n], 0) !== undefined);
  test.each(modelled.map((guest) => [operation(guest.op).name, guest] as const))("%s", (_, guest) => {
    const cases = casesFor(guest);
    const definition = guest.definition && evaluatorOf(guest.definition);
    const wrong = [];
    for (let count = /fma/i.test(guest.kind) ? 4000 : 1000; count > 0; count--) {
      // The quick paths serve rounding to nearest, so that gets half of the cases.
      const mode = cases.mode() & (count % 2 ? ~0xf : -1);
      const operands = cases.operands(guest);
      const expected = answer(guest, operands, mode) ?? 0n;
      const results = [undefined, definition].map((evaluator) =>
        evaluate(guest.op, [...operands, BigInt(mode)], evaluator),
      );
      if (results.some((bits) => bits !== expected))
        wrong.push(`${hex([...operands, mode])}: ${hex(results)}, not ${hex([expected])}`);
    }
    expect(wrong.slice(0, 5)).toEqual([]);
  });
});

test("the quick paths of the division helpers agree with their definitions", () => {
  const cases = new Cases(7);
  for (const guest of GUEST_FLOATS) {
    if (!guest.definition || (guest.kind !== "divisionFactors" && guest.kind !== "fixQuotient")) continue;
    const definition = evaluatorOf(guest.definition);
    for (let count = 0; count < 1000; count++) {
      const operands = [...cases.operands(guest), BigInt(cases.mode())];
      expect(evaluate(guest.op, operands), hex(operands)).toBe(evaluate(guest.op, operands, definition));
    }
  }
});

test.each([
  ["a product that rounds up to the smallest normal survives", F32.mul, [0x3f7f_fffe, 0x80_0001, 0xc0], 0x80_0000],
  ["a product that only a denormal's rounding would lift is flushed", F32.mul, [0x3f7f_ffff, 0x80_0000, 0xc0], 0],
  ["the same in f16", F16.mul, [0x3bff, 0x400, 0x40], 0],
  ["an f16 denormal grows into a normal", F16.mul, [0x3c01, 0x3ff, 0x40], 0x400],
  ["f16 ldexp flushes before rounding", F16.ldexp, [0x7ff, 0xffff_ffff, 0], 0],
  ["the sine of a small angle is a line", F32.sin, [0x3880_0000, 0xc0], 0x39c9_0fd5],
  ["the f16 logarithm of zero saturates", F16.log2, [0, 1 << 23], 0xfbff],
  ["a denormal's f32 logarithm is that of zero", F32.log2, [1, KEEP], 0xff80_0000],
] as const)("as measured on hardware: %s", (_, op, operands, expected) => {
  expect(evaluate(op, operands.map(BigInt))).toBe(BigInt(expected));
});

test.each([F16, F32, F64].map((type) => [type.format.name, type] as const))(
  "%s square roots bracket their source",
  (_, type) => {
    const f = type.format;
    const cases = new Cases(1);
    const square = (bits: bigint) => times(decode(f, bits), decode(f, bits));
    for (let count = 0; count < 300; count++) {
      const x = cases.moderate(f, 12) % signBit(f);
      for (const [op, target] of [
        [type.sqrt, decode(f, x)],
        [type.rsq, over(integer(1n), decode(f, x))],
      ] as const) {
        const root = evaluate(op, [x, BigInt(KEEP)]);
        expect([compare(square(root - 2n), target), compare(square(root + 2n), target)]).toEqual([-1, 1]);
      }
    }
    expect(evaluate(type.sqrt, [encode(f, integer(-1n)), 0n])).toBe(defaultNaN(f));
  },
);

/** π × 2^1400, by Machin's formula. */
function scaledPi() {
  const arcCotangent = (n: bigint) => {
    let sum = 0n;
    for (let k = 1n, term = (1n << 1400n) / n; term !== 0n; k += 2n, term /= -n * n) sum += term / k;
    return sum;
  };
  return 16n * arcCotangent(5n) - 4n * arcCotangent(239n);
}

test("sine, cosine, exp2 and log2 agree with series on fractions", () => {
  const f = F32.format;
  const unit = 1n << 100n;
  const fixed = (bits: bigint) => whole(scale(decode(f, bits), 100), 0) * (bits >= signBit(f) ? -1n : 1n);
  const rounded = (value: bigint) => encode(f, scale(integer(value), -100));
  /** The sum of the terms x^n / n! that `weight` selects. */
  const series = (x: bigint, weight: (n: number) => number) => {
    let sum = 0n;
    for (let n = 0, term = unit; term !== 0n; n++, term = (term * x) / unit / BigInt(n))
      sum += term * BigInt(weight(n));
    return sum;
  };
  let ln2 = 0n;
  for (let n = 1n; n < 100n; n++) ln2 += (unit >> n) / n;
  const exp2 = (bits: bigint) => series((fixed(bits) * ln2) / unit, () => 1);

  const turn = scaledPi() >> 1299n;
  const cases = new Cases(2);
  for (let count = 0; count < 200; count++) {
    const x = cases.moderate(f, 2) | 1n;
    const angle = (fixed(x) * turn) / unit;
    expect(distance(f, evaluate(F32.sin, [x, 0n]), rounded(series(angle, (n) => [0, 1, 0, -1][n % 4])))).toBe(0);
    expect(distance(f, evaluate(F32.cos, [x, 0n]), rounded(series(angle, (n) => [1, 0, -1, 0][n % 4])))).toBe(0);
    expect(evaluate(F32.exp2, [x, 0n])).toBe(rounded(exp2(x)));
    const positive = x % signBit(f);
    const log = evaluate(F32.log2, [positive, 0n]);
    expect(exp2(log - 1n) < fixed(positive)).toBe(exp2(log + 1n) > fixed(positive));
  }
});

test("the segments of 2/π are its bits, for every exponent", () => {
  const f = F64.format;
  const twoOverPi = (2n << 2601n) / scaledPi();
  for (let field = 1070; field < 2047; field++) {
    const segment = field % 4;
    const start = 53 * segment + Math.max(field - 1077, 0);
    const bits = BigInt.asUintN(53, (twoOverPi << BigInt(start + 53)) >> 1201n);
    const expected = encode(f, scale(integer(bits), (field >= 1968 ? 128 : 0) - 53 - start));
    expect(evaluate(TWO_OVER_PI_SEGMENT, [BigInt(field) << 52n, BigInt(segment), BigInt(KEEP)])).toBe(expected);
  }
});
