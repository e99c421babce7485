/** Between the dwords of an uncompressed texel and its channels. */
import { isInteger, isSigned, NumberKind, type TexelFormat } from "../../guest/texelFormats.js";
import { F16_FROM_F32, F32_FROM_F16 } from "../../ir/floatOperations.js";
import { Mode } from "../../ir/floats/mode.js";
import { roundToEven } from "../../ir/floats/numbers.js";
import { type Evaluator, type Op, operation } from "../../ir/operations.js";
import { NEAREST } from "../../semantics/memory/channels.js";
import { bitsOf, clamp, floatOf, oneIn, type Texel } from "./texel.js";

const ALPHA = 3;
/** A shared exponent's bias, plus the nine bits of a mantissa. */
const SHARED_SHIFT = 24;

function convertFloat(op: Op, bits: number, mode: number): number {
  return (operation(op).evaluate as Evaluator)(bits, mode, 0, 0, 0, 0, 0);
}

export function widenHalf(half: number): number {
  return convertFloat(F32_FROM_F16, half, NEAREST);
}

export function linearFromSrgb(value: number): number {
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

function srgbFromLinear(value: number): number {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055;
}

function highestOf(kind: NumberKind, width: number): number {
  return 2 ** (isSigned(kind) ? width - 1 : width) - 1;
}

function isScaled(kind: NumberKind): boolean {
  return kind === NumberKind.Uscaled || kind === NumberKind.Sscaled;
}

function unpackChannel(kind: NumberKind, width: number, x: number): number {
  if (isInteger(kind) || width === 32) return x | 0;
  if (kind === NumberKind.Float) return widenHalf(width === 16 ? x : x << (15 - width));
  return bitsOf(isScaled(kind) ? x : Math.max(x / highestOf(kind, width), -1));
}

/** An sRGB texel keeps its curve. Channels that the format lacks are 0, but for an alpha of 1. */
export function unpackTexel(format: TexelFormat, dwords: readonly number[]): Texel {
  const { kind, widths } = format;
  const texel = [0, 0, 0, oneIn(format)];
  if (format.sharedExponent) {
    const scale = 2 ** ((dwords[0] >>> 27) - SHARED_SHIFT);
    for (let channel = 0; channel < 3; channel++) texel[channel] = bitsOf(((dwords[0] >> (9 * channel)) & 511) * scale);
    return texel;
  }
  for (let channel = 0, offset = 0; channel < widths.length; offset += widths[channel++]) {
    const spare = 32 - widths[channel];
    const atTop = dwords[offset >> 5] << (spare - (offset & 31));
    texel[channel] = unpackChannel(kind, widths[channel], isSigned(kind) ? atTop >> spare : atTop >>> spare);
  }
  return texel;
}

function packFloat(width: number, bits: number): number {
  if (width === 32) return bits;
  if (width === 16) return convertFloat(F16_FROM_F32, bits, NEAREST);
  return floatOf(bits) <= 0 ? 0 : convertFloat(F16_FROM_F32, bits, NEAREST | Mode.Round64) >> (15 - width);
}

function packChannel(kind: NumberKind, width: number, bits: number, channel: number): number {
  if (kind === NumberKind.Float) return packFloat(width, bits);
  const highest = highestOf(kind, width);
  const lowest = !isSigned(kind) ? 0 : kind === NumberKind.Snorm ? -highest : -highest - 1;
  if (isInteger(kind)) return clamp(kind === NumberKind.Uint ? bits >>> 0 : bits, lowest, highest);
  const value = kind === NumberKind.Srgb && channel !== ALPHA ? srgbFromLinear(floatOf(bits)) : floatOf(bits);
  return clamp(roundToEven(Math.fround(isScaled(kind) ? value : value * highest)) || 0, lowest, highest);
}

function packSharedExponent(texel: Texel): number {
  const values = texel.slice(0, 3).map((bits) => clamp(floatOf(bits) || 0, 0, 511 * 2 ** (31 - SHARED_SHIFT)));
  const mantissa = (value: number, exponent: number): number => Math.round(value * 2 ** (SHARED_SHIFT - exponent));
  let exponent = 0;
  while (mantissa(Math.max(...values), exponent) > 511) exponent++;
  return values.reduce((word, value, channel) => word | (mantissa(value, exponent) << (9 * channel)), exponent << 27);
}

export function packTexel(format: TexelFormat, texel: Texel): number[] {
  if (format.sharedExponent) return [packSharedExponent(texel)];
  if (format.name === "32_FLOAT_CLAMP") return [floatOf(texel[0]) > 0 ? bitsOf(Math.min(floatOf(texel[0]), 1)) : 0];
  const { kind, widths } = format;
  const dwords = [0, 0, 0, 0];
  for (let channel = 0, offset = 0; channel < widths.length; offset += widths[channel++]) {
    const width = widths[channel];
    dwords[offset >> 5] |= (packChannel(kind, width, texel[channel], channel) & (-1 >>> (32 - width))) << offset;
  }
  return dwords;
}
