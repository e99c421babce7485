/** Between the dwords of a storage image's texel and its four channels. */

import { NumberKind, type TexelFormat } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { plus, shiftedLeft } from "../../semantics/bits.js";
import { packChannel, unpackChannel } from "../../semantics/memory/channels.js";
import { COMPONENTS } from "./context.js";
import { Floats } from "./floats.js";

/** A shared exponent's bias, plus the nine bits of a mantissa. */
const SHARED_SHIFT = 24;
const F32_BIAS = 127;

function offsetOf({ widths }: TexelFormat, channel: number): number {
  return widths.slice(0, channel).reduce((sum, width) => sum + width, 0);
}

function storedKind(b: Builder, { kind }: TexelFormat): Value {
  return b.constant(kind === NumberKind.Srgb ? NumberKind.Unorm : kind);
}

function hasCurve({ kind }: TexelFormat, channel: number): boolean {
  return kind === NumberKind.Srgb && channel < 3;
}

function fromSrgb(b: Builder, x: Value): Value {
  const f = new Floats(b);
  const curved = f.exp2(f.mul(f.log2(f.mul(f.add(x, f.of(0.055)), f.of(1 / 1.055))), f.of(2.4)));
  return b.select(f.less(f.of(0.04045), x), curved, f.mul(x, f.of(1 / 12.92)));
}

function toSrgb(b: Builder, x: Value): Value {
  const f = new Floats(b);
  const curved = f.sub(f.mul(f.exp2(f.mul(f.log2(x), f.of(1 / 2.4))), f.of(1.055)), f.of(0.055));
  return b.select(f.less(f.of(0.0031308), x), curved, f.mul(x, f.of(12.92)));
}

function powerOfTwo(b: Builder, exponent: Value): Value {
  return shiftedLeft(b, plus(b, exponent, F32_BIAS), 23);
}

function unpackSharedExponent(b: Builder, word: Value): Value[] {
  const f = new Floats(b);
  const scale = powerOfTwo(b, plus(b, b.field(word, 27, 5), -SHARED_SHIFT));
  return [0, 1, 2].map((channel) => f.mul(f.fromInteger(b.field(word, 9 * channel, 9)), scale));
}

/** Takes the least exponent at which the largest channel, rounded, fits nine bits. */
function packSharedExponent(b: Builder, channels: readonly Value[]): Value {
  const f = new Floats(b);
  const values = channels.slice(0, 3).map((x) => f.clamp(x, 511 * 2 ** (31 - SHARED_SHIFT)));
  const rounded = plus(b, b.maxU(b.maxU(values[0], values[1]), values[2]), 1 << 14);
  const exponent = b.maxS(plus(b, b.field(rounded, 23, 8), SHARED_SHIFT - 8 - F32_BIAS), b.constant(0));
  const twiceScale = powerOfTwo(b, b.sub(b.constant(SHARED_SHIFT + 1), exponent));
  const mantissa = (x: Value): Value => b.field(plus(b, f.toIndex(f.floor(f.mul(x, twiceScale))), 1), 1, 9);
  return values.reduce((word, x, n) => b.or(word, shiftedLeft(b, mantissa(x), 9 * n)), shiftedLeft(b, exponent, 27));
}

export function unpackTexel(b: Builder, format: TexelFormat, dwords: readonly Value[], one: Value): Value[] {
  if (format.sharedExponent) return [...unpackSharedExponent(b, dwords[0]), one];
  return COMPONENTS.map((channel) => {
    if (channel >= format.widths.length) return channel === 3 ? one : b.constant(0);
    const offset = offsetOf(format, channel);
    const x = unpackChannel(
      b,
      storedKind(b, format),
      b.constant(format.widths[channel]),
      dwords[offset >> 5],
      b.constant(offset),
    );
    return hasCurve(format, channel) ? fromSrgb(b, x) : x;
  });
}

export function packTexel(b: Builder, format: TexelFormat, channels: readonly Value[]): Value[] {
  const dwords = COMPONENTS.map(() => b.constant(0));
  if (format.sharedExponent) return dwords.with(0, packSharedExponent(b, channels));
  if (format.name === "32_FLOAT_CLAMP") return dwords.with(0, new Floats(b).clamp(channels[0], 1));
  for (const [channel, width] of format.widths.entries()) {
    const offset = offsetOf(format, channel);
    const x = hasCurve(format, channel) ? toSrgb(b, channels[channel]) : channels[channel];
    const bits = packChannel(b, storedKind(b, format), b.constant(width), x);
    dwords[offset >> 5] = b.or(dwords[offset >> 5], shiftedLeft(b, bits, offset & 31));
  }
  return dwords;
}
