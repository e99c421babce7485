/** Float arithmetic on exact fractions of BigInts, which shares nothing with the code under test. */

export interface Layout {
  readonly width: number;
  readonly fractionBits: number;
}

/** `numerator / denominator`, both non-negative. An infinity has denominator 0, and a NaN is 0 / 0. */
export interface Exact {
  readonly negative: boolean;
  readonly numerator: bigint;
  readonly denominator: bigint;
}

export const isNotANumber = (x: Exact) => x.numerator === 0n && x.denominator === 0n;
export const isInfinite = (x: Exact) => x.numerator !== 0n && x.denominator === 0n;
export const isZero = (x: Exact) => x.numerator === 0n && x.denominator !== 0n;

export const signBit = (f: Layout) => 1n << BigInt(f.width - 1);
export const minNormal = (f: Layout) => 1n << BigInt(f.fractionBits);
export const infinity = (f: Layout) => signBit(f) - minNormal(f);
export const quietBit = (f: Layout) => minNormal(f) / 2n;
export const defaultNaN = (f: Layout) => signBit(f) | infinity(f) | quietBit(f);
export const bias = (f: Layout) => 2 ** (f.width - f.fractionBits - 2) - 1;

export function fieldsOf(f: Layout, mode: number) {
  const own = f.width === 32 ? mode : mode >> 2;
  return { rounding: own & 3, keepInputs: (own & 16) !== 0, keepOutputs: (own & 32) !== 0 };
}

export function integer(value: bigint): Exact {
  return { negative: value < 0n, numerator: value < 0n ? -value : value, denominator: 1n };
}

export function scale(x: Exact, power: number): Exact {
  return power < 0
    ? { ...x, denominator: x.denominator << BigInt(-power) }
    : { ...x, numerator: x.numerator << BigInt(power) };
}

export function decode(f: Layout, bits: bigint, mode = 0xf0): Exact {
  const negative = bits >= signBit(f);
  const magnitude = bits % signBit(f);
  if (magnitude >= infinity(f)) return { negative, numerator: magnitude === infinity(f) ? 1n : 0n, denominator: 0n };
  const field = Number(magnitude / minNormal(f));
  const denormal = fieldsOf(f, mode).keepInputs ? magnitude : 0n;
  const numerator = field === 0 ? denormal : minNormal(f) + (magnitude % minNormal(f));
  return scale({ negative, numerator, denominator: 1n }, Math.max(field, 1) - bias(f) - f.fractionBits);
}

export function times(x: Exact, y: Exact): Exact {
  return {
    negative: x.negative !== y.negative,
    numerator: x.numerator * y.numerator,
    denominator: x.denominator * y.denominator,
  };
}

export function over(x: Exact, y: Exact): Exact {
  return times(x, { negative: y.negative, numerator: y.denominator, denominator: y.numerator });
}

const signed = (x: Exact) => (x.negative ? -x.numerator : x.numerator);

export function plus(x: Exact, y: Exact, rounding = 0): Exact {
  if (isInfinite(x) && isInfinite(y) && x.negative === y.negative) return x;
  const sum = integer(signed(x) * y.denominator + signed(y) * x.denominator);
  const negativeZero = x.negative === y.negative ? x.negative : rounding === 2;
  return {
    negative: sum.numerator === 0n ? negativeZero : sum.negative,
    numerator: sum.numerator,
    denominator: x.denominator * y.denominator,
  };
}

/** -1, 0, 1 or NaN. */
export function compare(x: Exact, y: Exact): number {
  if (isInfinite(x) && isInfinite(y)) return Number(y.negative) - Number(x.negative);
  const difference = plus(x, { ...y, negative: !y.negative });
  if (isNotANumber(difference)) return Number.NaN;
  return isZero(difference) ? 0 : difference.negative ? -1 : 1;
}

/** The magnitude of a finite number as a whole one. `rounding` is nearest even, up, down or toward zero. */
export function whole({ negative, numerator, denominator }: Exact, rounding: number): bigint {
  const [quotient, rest] = [numerator / denominator, numerator % denominator];
  if (rounding === 0)
    return 2n * rest > denominator || (2n * rest === denominator && quotient % 2n) ? quotient + 1n : quotient;
  return rest !== 0n && rounding === (negative ? 2 : 1) ? quotient + 1n : quotient;
}

/** Of a finite number that isn't zero, rounded down. */
export function logarithm(x: Exact): number {
  const estimate = x.numerator.toString(2).length - x.denominator.toString(2).length;
  return whole(scale(x, -estimate), 3) === 0n ? estimate - 1 : estimate;
}

export function encode(f: Layout, x: Exact, mode = 0xf0): bigint {
  if (isNotANumber(x)) return defaultNaN(f);
  const sign = x.negative ? signBit(f) : 0n;
  if (isInfinite(x)) return sign | infinity(f);
  if (isZero(x)) return sign;
  const { rounding, keepOutputs } = fieldsOf(f, mode);
  const exponent = keepOutputs ? Math.max(logarithm(x), 1 - bias(f)) : logarithm(x);
  const bits = BigInt(exponent + bias(f) - 1) * minNormal(f) + whole(scale(x, f.fractionBits - exponent), rounding);
  if (bits < minNormal(f) && !keepOutputs) return sign;
  if (bits < infinity(f)) return sign | bits;
  const saturates = f.width === 16 && mode & (1 << 23);
  return sign | (!saturates && (rounding === 0 || rounding === (x.negative ? 2 : 1)) ? infinity(f) : infinity(f) - 1n);
}
