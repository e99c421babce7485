/** Floats as JavaScript numbers, which evaluate the common cases far quicker than the definitions. */
import { wideResult } from "../operations.js";
import type { Format } from "./format.js";

const words: Int32Array = new Int32Array(2);
const single: Float32Array = new Float32Array(words.buffer);
const double: Float64Array = new Float64Array(words.buffer);

const MIN_NORMAL_16: number = 2 ** -14;
const MIN_NORMAL_32: number = 2 ** -126;
const MIN_NORMAL_64: number = 2 ** -1022;
const MAX_16 = 65504;
/** The difference of the biases of f64 and f16, at f16's exponent field. */
const REBIAS_16: number = (1023 - 15) << 10;

function halfToNumber(bits: number): number {
  const magnitude = bits & 0x7fff;
  if (magnitude < 0x400) return magnitude * (bits & 0x8000 ? -MIN_NORMAL_16 : MIN_NORMAL_16) * (1 / 1024);
  words[0] = ((bits & 0x8000) << 16) | ((magnitude << 13) + (magnitude < 0x7c00 ? 0x3800_0000 : 0x7000_0000));
  return single[0];
}

/** A source's value under `mode`. */
export function toNumber(f: Format, low: number, high: number, mode: number): number {
  const top = f.wide ? high : low;
  if ((top & f.infinity) === 0 && (mode & f.keepInputs) === 0) return top & f.signBit ? -0 : 0;
  if (f.width === 16) return halfToNumber(low);
  words[0] = low;
  if (!f.wide) return single[0];
  words[1] = high;
  return double[0];
}

/** Gives the low word, and leaves the high one in `wideResult`. */
export function doubleBits(value: number): number {
  double[0] = value;
  wideResult.high = words[1];
  return words[0];
}

export function singleBits(value: number): number {
  single[0] = value;
  return words[0];
}

/** Of a normal double. */
export function powerOfTwo(power: number): number {
  words[0] = 0;
  words[1] = (power + 1023) << 20;
  return double[0];
}

function normalHalfBits(value: number): number {
  double[0] = value;
  const sign = (words[1] >>> 16) & 0x8000;
  const magnitude = (words[1] & 0x7fff_ffff) | (words[0] === 0 ? 0 : 1);
  return magnitude === 0 ? sign : sign | (((magnitude + 0x1ff + ((magnitude >>> 10) & 1)) >>> 10) - REBIAS_16);
}

/** The nearest float's bits, unless a field of MODE other than the rounding could matter. */
export function nearestBits(f: Format, value: number): number | undefined {
  const magnitude = Math.abs(value);
  if (f.width === 32) return magnitude > MIN_NORMAL_32 || value === 0 ? singleBits(value) : undefined;
  if (f.wide) return magnitude > MIN_NORMAL_64 || value === 0 ? doubleBits(value) : undefined;
  return (magnitude >= MIN_NORMAL_16 && magnitude <= MAX_16) || value === 0 ? normalHalfBits(value) : undefined;
}

/** The bits of a result that is exact, or close enough to round like the exact one, if `mode` leaves it simple. */
export function resultBits(f: Format, value: number, mode: number): number | undefined {
  return mode & f.roundField ? undefined : nearestBits(f, value);
}

function roundingError(x: number, y: number, sum: number): number {
  const partOfY = sum - x;
  return x - (sum - partOfY) + (y - partOfY);
}

/** An inexact sum goes to its odd neighbour. A later rounding to fewer bits then acts as on the exact sum. */
export function sumToOdd(x: number, y: number): number {
  const sum = x + y;
  const error = roundingError(x, y, sum);
  if (!(error < 0 || error > 0)) return sum;
  double[0] = sum;
  if (error < 0 !== sum < 0 && words[0]-- === 0) words[1]--;
  words[0] |= 1;
  return double[0];
}

function upperHalf(x: number): number {
  const spread = x * 134_217_729;
  return spread - (spread - x);
}

function isModerate(x: number): boolean {
  const magnitude = Math.abs(x);
  return magnitude > 1e-120 && magnitude < 1e120;
}

/** Boldo and Melquiond's fma from Dekker's exact product. NaN where a step could leave the range. */
export function doubleFma(x: number, y: number, z: number): number {
  const product = x * y;
  if (x === 0 || y === 0) return product + z;
  if (!isModerate(x) || !isModerate(y) || !(z === 0 || isModerate(z))) return Number.NaN;
  const xUpper = upperHalf(x);
  const yUpper = upperHalf(y);
  const xLower = x - xUpper;
  const yLower = y - yUpper;
  const productError = xUpper * yUpper - product + xUpper * yLower + xLower * yUpper + xLower * yLower;
  const sum = product + z;
  return sum + sumToOdd(roundingError(product, z, sum), productError);
}

export function roundToEven(x: number): number {
  const rounded = Math.round(x);
  return rounded - x === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}
