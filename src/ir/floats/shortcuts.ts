/** Quick evaluators for the common cases: rounding to nearest, and a result that is neither denormal nor NaN. */
import { type Evaluator, wideResult } from "../operations.js";
import type { Format } from "./format.js";
import { Mode } from "./mode.js";
import { doubleFma, nearestBits, powerOfTwo, resultBits, roundToEven, sumToOdd, toNumber } from "./numbers.js";
import { FloatClass } from "./ordering.js";

/** Gives nothing where the operation's definition has to decide. */
export type Shortcut = (...operands: Parameters<Evaluator>) => number | undefined;

const KEEP_ALL: number = Mode.Denormals32 | Mode.Denormals64;

/** With more than twice the bits of an f32, a double sum or product rounds to the right f32 or f16. */
export function shortcutsOf(f: Format): Readonly<Record<string, Shortcut>> {
  const whole =
    (toWhole: (x: number) => number): Shortcut =>
    (x, mode, _z, _w, xHigh) =>
      nearestBits(f, toWhole(toNumber(f, x, xHigh, mode)));
  const top = (x: number, xHigh: number): number => (f.wide ? xHigh : x);
  const field = (x: number, xHigh: number): number => (top(x, xHigh) & f.infinity) >>> f.exponentShift;
  const isNormal = (x: number, xHigh: number): boolean =>
    field(x, xHigh) !== 0 && field(x, xHigh) !== f.specialExponent;
  const isModerate = (x: number, xHigh: number): boolean => Math.abs(field(x, xHigh) - f.bias) < f.bias >> 2;

  return {
    add: (x, y, mode, _w, xHigh, yHigh) =>
      resultBits(f, toNumber(f, x, xHigh, mode) + toNumber(f, y, yHigh, mode), mode),
    sub: (x, y, mode, _w, xHigh, yHigh) =>
      resultBits(f, toNumber(f, x, xHigh, mode) - toNumber(f, y, yHigh, mode), mode),
    mul: (x, y, mode, _w, xHigh, yHigh) =>
      resultBits(f, toNumber(f, x, xHigh, mode) * toNumber(f, y, yHigh, mode), mode),
    fma: f.wide
      ? (x, y, z, mode, xHigh, yHigh, zHigh) =>
          resultBits(
            f,
            doubleFma(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode), toNumber(f, z, zHigh, mode)),
            mode,
          )
      : fmaShortcut(f, f),
    ldexp: (x, power, mode, _w, xHigh) =>
      Math.abs(power) < 800 ? resultBits(f, toNumber(f, x, xHigh, mode) * powerOfTwo(power), mode) : undefined,
    omod: (x, factor, mode, _w, xHigh, factorHigh) =>
      field(x, xHigh) === 0
        ? nearestBits(f, 0)
        : resultBits(f, toNumber(f, x, xHigh, mode) * toNumber(f, factor, factorHigh, mode), mode),
    divisionFactors: (x, y, _z, _w, xHigh, yHigh) =>
      isModerate(x, xHigh) && isModerate(y, yHigh) ? f.one | (f.one >>> 16) : undefined,
    fixQuotient: (x, y, z, _mode, xHigh, yHigh, zHigh) => {
      if (!isNormal(x, xHigh) || !isModerate(y, yHigh) || !isModerate(z, zHigh)) return undefined;
      wideResult.high = (top(x, xHigh) & ~f.signBit) | ((top(y, yHigh) ^ top(z, zHigh)) & f.signBit);
      return f.wide ? x : wideResult.high;
    },

    less: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) < toNumber(f, y, yHigh, mode)),
    lessEqual: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) <= toNumber(f, y, yHigh, mode)),
    equal: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) === toNumber(f, y, yHigh, mode)),
    lessGreater: (x, y, mode, _w, xHigh, yHigh) =>
      Number(Math.abs(toNumber(f, x, xHigh, mode) - toNumber(f, y, yHigh, mode)) > 0),
    unordered: (x, y, _z, _w, xHigh, yHigh) =>
      Number(Number.isNaN(toNumber(f, x, xHigh, 0)) || Number.isNaN(toNumber(f, y, yHigh, 0))),
    inClasses: (x, mask, _z, _w, xHigh) => {
      const normal = top(x, xHigh) & f.signBit ? FloatClass.NegativeNormal : FloatClass.PositiveNormal;
      return isNormal(x, xHigh) ? Number((mask & normal) !== 0) : undefined;
    },
    min: (x, y, mode, _w, xHigh, yHigh) =>
      nearestBits(f, Math.min(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode))),
    max: (x, y, mode, _w, xHigh, yHigh) =>
      nearestBits(f, Math.max(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode))),
    clamp: (x, _y, _z, _w, xHigh) => nearestBits(f, Math.min(Math.max(toNumber(f, x, xHigh, KEEP_ALL), 0), 1)),

    floor: whole(Math.floor),
    ceil: whole(Math.ceil),
    trunc: whole(Math.trunc),
    roundEven: whole(roundToEven),
    frexpExponent: (x, _y, _z, _w, xHigh) => (isNormal(x, xHigh) ? field(x, xHigh) - f.bias + 1 : undefined),
    frexpMantissa: (x, _y, _z, _w, xHigh) => {
      if (!isNormal(x, xHigh)) return undefined;
      wideResult.high = (xHigh & ~f.infinity) | f.power(-1);
      return f.wide ? x : (x & ~f.infinity) | f.power(-1);
    },

    fromSigned: (x, mode) => resultBits(f, x, mode),
    fromUnsigned: (x, mode) => resultBits(f, x >>> 0, mode),
    toSigned: (x, _y, _z, _w, xHigh) => Math.min(Math.max(toNumber(f, x, xHigh, 0), -0x8000_0000), 0x7fff_ffff) | 0,
    toUnsigned: (x, _y, _z, _w, xHigh) => Math.min(Math.max(toNumber(f, x, xHigh, 0), 0), 0xffff_ffff) | 0,
  };
}

/** For sources whose product a double holds exactly. */
export function fmaShortcut(from: Format, to: Format): Shortcut {
  return (x, y, z, mode) =>
    resultBits(to, sumToOdd(toNumber(from, x, 0, mode) * toNumber(from, y, 0, mode), toNumber(from, z, 0, mode)), mode);
}

/** A number that both formats hold needs no rounding. Nearly every pixel shader packs such an alpha. */
export function conversionShortcut(from: Format, to: Format): Shortcut {
  return (x, mode, _z, _w, xHigh) => {
    const value = toNumber(from, x, xHigh, mode);
    const bits = nearestBits(to, value);
    if (bits === undefined || (mode & to.roundField) === 0) return bits;
    return toNumber(to, bits, wideResult.high, KEEP_ALL) === value ? bits : undefined;
  };
}
