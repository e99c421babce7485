/** Between the dwords of a storage image's texel and its four channels. */

import { NumberKind, type TexelFormat } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { shiftedLeft } from "../../semantics/bits.js";
import { packChannel, unpackChannel } from "../../semantics/memory/channels.js";
import { COMPONENTS } from "./context.js";
import { Floats } from "./floats.js";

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

export function unpackTexel(b: Builder, format: TexelFormat, dwords: readonly Value[], one: Value): Value[] {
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
  for (const [channel, width] of format.widths.entries()) {
    const offset = offsetOf(format, channel);
    const x = hasCurve(format, channel) ? toSrgb(b, channels[channel]) : channels[channel];
    const bits = packChannel(b, storedKind(b, format), b.constant(width), x);
    dwords[offset >> 5] = b.or(dwords[offset >> 5], shiftedLeft(b, bits, offset & 31));
  }
  return dwords;
}
