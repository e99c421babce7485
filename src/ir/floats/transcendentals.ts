/** The functions that the hardware only approximates. Their reference is the true value, rounded to nearest. */
import { type Evaluator, wideResult } from "../operations.js";
import { convert } from "./conversions.js";
import { evaluatorOf } from "./evaluate.js";
import { DOUBLE, type Format, HALF, SINGLE } from "./format.js";
import { Mode } from "./mode.js";
import { doubleBits, nearestBits, toNumber } from "./numbers.js";

export type Transcendental = "rcp" | "rsq" | "sqrt" | "exp2" | "log2" | "sin" | "cos";

/** Below 2^-12 of a turn, the hardware's sine is a line whose slope is a little less than 2π. */
export const SINE_LINE_POWER = -12;
export const SINE_SLOPE = 6.283182621002197;

/** Of at most half a turn in either direction. */
function sineOfTurns(turns: number): number {
  const size = Math.abs(turns);
  const sine = Math.sin(2 * Math.PI * Math.min(size, 0.5 - size));
  return turns < 0 && sine !== 0 ? -sine : sine;
}

const FUNCTIONS: Readonly<Record<Transcendental, (x: number) => number>> = {
  rcp: (x) => 1 / x,
  rsq: (x) => 1 / Math.sqrt(x),
  sqrt: Math.sqrt,
  exp2: (x) => 2 ** x,
  log2: Math.log2,
  sin: (x) => (Math.abs(x) < 2 ** SINE_LINE_POWER ? x * SINE_SLOPE : sineOfTurns(x - Math.round(x))),
  cos: (x) => sineOfTurns(0.25 - Math.abs(x - Math.round(x))),
};

/** The bits of MODE that a function acts as if they were clear. */
export function ignoredModeBits(f: Format, name: Transcendental): number {
  const flushes = f === SINGLE && name !== "sin" && name !== "cos";
  return f.roundField | (flushes ? Mode.Denormals32 : 0);
}

export function transcendentalEvaluator(f: Format, name: Transcendental): Evaluator {
  const compute = FUNCTIONS[name];
  const ignored = ignoredModeBits(f, name);
  const narrow = evaluatorOf((b, x, mode) => convert(b, DOUBLE, f, x, mode));
  const passNaN = evaluatorOf((b, x, mode) => b.select(f.isNaN(b, x), f.quietUnderIeee(b, x, mode), f.defaultNaN(b)));
  return (x, fullMode, _z, _w, xHigh) => {
    const mode = fullMode & ~ignored;
    const source = toNumber(f, x, xHigh, mode);
    const value = compute(source);
    const bits = nearestBits(f, value);
    if (bits !== undefined) return bits;
    if (Number.isNaN(value)) return passNaN(x, mode, 0, 0, xHigh, 0, 0);
    // A pole counts as an overflow, which MODE may saturate.
    const pole = f === HALF && Number.isFinite(source) && !Number.isFinite(value);
    const low = doubleBits(pole ? Math.sign(value) * Number.MAX_VALUE : value);
    return narrow(low, mode | Mode.KeepInputs64, 0, 0, wideResult.high, 0, 0);
  };
}
