/** BC6H, as Khronos' ARB_texture_compression_bptc defines it. */
import type { BitReader } from "./bitReader.js";
import { widenHalf } from "./conversions.js";
import { blend, partitionOf, readWeights } from "./partitions.js";
import { floatOf } from "./texel.js";

/**
 * By mode, where the bits after the mode's own go. `g2:0-3` is bits 0 to 3 of the green of end 2, in that order.
 * How many ends a mode has, and how wide they are, follows from this.
 */
const LAYOUTS: Readonly<Record<number, string>> = {
  0: `g2:4 b2:4 b3:4 r0:0-9 g0:0-9 b0:0-9
      r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-4 b3:2 r3:0-4 b3:3`,
  1: `g2:5 g3:4-5 r0:0-6 b3:0-1 b2:4 g0:0-6 b2:5 b3:2 g2:4 b0:0-6 b3:3 b3:5-4
      r1:0-5 g2:0-3 g1:0-5 g3:0-3 b1:0-5 b2:0-3 r2:0-5 r3:0-5`,
  2: `r0:0-9 g0:0-9 b0:0-9
      r1:0-4 r0:10 g2:0-3 g1:0-3 g0:10 b3:0 g3:0-3 b1:0-3 b0:10 b3:1 b2:0-3 r2:0-4 b3:2 r3:0-4 b3:3`,
  6: `r0:0-9 g0:0-9 b0:0-9
      r1:0-3 r0:10 g3:4 g2:0-3 g1:0-4 g0:10 g3:0-3 b1:0-3 b0:10 b3:1 b2:0-3 r2:0-3 b3:0 b3:2 r3:0-3 g2:4 b3:3`,
  10: `r0:0-9 g0:0-9 b0:0-9
      r1:0-3 r0:10 b2:4 g2:0-3 g1:0-3 g0:10 b3:0 g3:0-3 b1:0-4 b0:10 b2:0-3 r2:0-3 b3:1-2 r3:0-3 b3:4-3`,
  14: `r0:0-8 b2:4 g0:0-8 g2:4 b0:0-8 b3:4
      r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-4 b3:2 r3:0-4 b3:3`,
  18: `r0:0-7 g3:4 b2:4 g0:0-7 b3:2 g2:4 b0:0-7 b3:3-4
      r1:0-5 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-5 r3:0-5`,
  22: `r0:0-7 b3:0 b2:4 g0:0-7 g2:5-4 b0:0-7 g3:5 b3:4
      r1:0-4 g3:4 g2:0-3 g1:0-5 g3:0-3 b1:0-4 b3:1 b2:0-3 r2:0-4 b3:2 r3:0-4 b3:3`,
  26: `r0:0-7 b3:1 b2:4 g0:0-7 b2:5 g2:4 b0:0-7 b3:5-4
      r1:0-4 g3:4 g2:0-3 g1:0-4 b3:0 g3:0-3 b1:0-5 b2:0-3 r2:0-4 b3:2 r3:0-4 b3:3`,
  30: `r0:0-5 g3:4 b3:0-1 b2:4 g0:0-5 g2:5 b2:5 b3:2 g2:4 b0:0-5 g3:5 b3:3 b3:5-4
      r1:0-5 g2:0-3 g1:0-5 g3:0-3 b1:0-5 b2:0-3 r2:0-5 r3:0-5`,
  3: "r0:0-9 g0:0-9 b0:0-9 r1:0-9 g1:0-9 b1:0-9",
  7: "r0:0-9 g0:0-9 b0:0-9 r1:0-8 r0:10 g1:0-8 g0:10 b1:0-8 b0:10",
  11: "r0:0-9 g0:0-9 b0:0-9 r1:0-7 r0:11-10 g1:0-7 g0:11-10 b1:0-7 b0:11-10",
  15: "r0:0-9 g0:0-9 b0:0-9 r1:0-3 r0:15-10 g1:0-3 g0:15-10 b1:0-3 b0:15-10",
};

/** By channel, the value of each end and its width. */
function readFields(bits: BitReader, layout: string): { values: number[]; widths: number[] }[] {
  const channels = [0, 1, 2].map(() => ({ values: [] as number[], widths: [] as number[] }));
  for (const [, channel, endText, first, last = first] of layout.matchAll(/([rgb])(\d):(\d+)(?:-(\d+))?/g)) {
    const { values, widths } = channels["rgb".indexOf(channel)];
    const [end, from, to] = [endText, first, last].map(Number);
    for (let step = 0; step <= Math.abs(to - from); step++) {
      values[end] = (values[end] ?? 0) | (bits.read(1) << (from + step * Math.sign(to - from)));
      widths[end] = (widths[end] ?? 0) + 1;
    }
  }
  return channels;
}

function signExtend(value: number, width: number): number {
  return (value << (32 - width)) >> (32 - width);
}

/** Stretches an end over all of 16 bits. */
function stretch(value: number, width: number, signed: boolean): number {
  if (width === 16 || value === 0) return value;
  if (value < 0) return -stretch(-value, width, signed);
  const isHighest = value >= (1 << (signed ? width - 1 : width)) - 1;
  return isHighest ? 0xffff >> Number(signed) : ((value << 15) + 0x4000) >> (width - 1);
}

/** An end that is narrower than the first is a difference from it. */
function endsOf(values: readonly number[], widths: readonly number[], signed: boolean): number[] {
  const [width] = widths;
  return values.map((value, end) => {
    const whole = widths[end] < width ? (values[0] + signExtend(value, widths[end])) & ((1 << width) - 1) : value;
    return stretch(signed ? signExtend(whole, width) : whole, width, signed);
  });
}

/** Scales a blend to the finite f16s. */
function toNumber(value: number, signed: boolean): number {
  const magnitude = floatOf(widenHalf((Math.abs(value) * 31) >> (signed ? 5 : 6)));
  return value < 0 ? -magnitude : magnitude;
}

export function decodeBc6(bits: BitReader, signed: boolean): number[][] {
  const low = bits.read(2);
  const layout = LAYOUTS[low < 2 ? low : low | (bits.read(3) << 2)];
  if (!layout) return new Array(16).fill([0, 0, 0, 1]);
  const channels = readFields(bits, layout).map(({ values, widths }) => endsOf(values, widths, signed));
  const split = channels[0].length === 4;
  const partition = split ? partitionOf(2, bits.read(5)) : partitionOf(1, 0);
  const weights = readWeights(bits, partition, split ? 3 : 4);
  return partition.subsets.map((subset, texel) => [
    ...channels.map((ends) => toNumber(blend(ends[2 * subset], ends[2 * subset + 1], weights[texel]), signed)),
    1,
  ]);
}
