/** Quick evaluators for the common cases: rounding to nearest, and a result that is neither denormal nor NaN. */
import { type Evaluator, wideResult } from "../operations.js";
import type { Format } from "./format.js";
import { Mode } from "./mode.js";
import { doubleFma, nearestBits, resultBits, roundToEven, sumToOdd, toNumber } from "./numbers.js";

/** Gives nothing where the operation's definition has to decide. */
export type Shortcut = (...operands: Parameters<Evaluator>) => number | undefined;

const KEEP_ALL: number = Mode.Denormals32 | Mode.Denormals64;

/** With more than twice the bits of an f32, a double sum or product rounds to the right f32 or f16. */
export function shortcutsOf(f: Format): Readonly<Record<string, Shortcut>> {
  const whole =
    (toWhole: (x: number) => number): Shortcut =>
    (x, mode, _z, _w, xHigh) =>
      nearestBits(f, toWhole(toNumber(f, x, xHigh, mode)));
  const normalExponent = (x: number, xHigh: number): number | undefined => {
    const field = ((f.wide ? xHigh : x) & f.infinity) >>> f.exponentShift;
    return field === 0 || field === f.specialExponent ? undefined : field - f.bias + 1;
  };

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
      Math.abs(power) < 800 ? resultBits(f, toNumber(f, x, xHigh, mode) * 2 ** power, mode) : undefined,

    less: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) < toNumber(f, y, yHigh, mode)),
    lessEqual: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) <= toNumber(f, y, yHigh, mode)),
    equal: (x, y, mode, _w, xHigh, yHigh) => Number(toNumber(f, x, xHigh, mode) === toNumber(f, y, yHigh, mode)),
    min: (x, y, mode, _w, xHigh, yHigh) =>
      nearestBits(f, Math.min(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode))),
    max: (x, y, mode, _w, xHigh, yHigh) =>
      nearestBits(f, Math.max(toNumber(f, x, xHigh, mode), toNumber(f, y, yHigh, mode))),
    clamp: (x, _y, _z, _w, xHigh) => nearestBits(f, Math.min(Math.max(toNumber(f, x, xHigh, KEEP_ALL), 0), 1)),

    floor: whole(Math.floor),
    ceil: whole(Math.ceil),
    trunc: whole(Math.trunc),
    roundEven: whole(roundToEven),
    frexpExponent: (x, _y, _z, _w, xHigh) => normalExponent(x, xHigh),
    frexpMantissa: (x, _y, _z, _w, xHigh) => {
      if (normalExponent(x, xHigh) === undefined) return undefined;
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

export function conversionShortcut(from: Format, to: Format): Shortcut {
  return (x, mode, _z, _w, xHigh) => resultBits(to, toNumber(from, x, xHigh, mode), mode);
}
