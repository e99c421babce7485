/** BC7, as Khronos' ARB_texture_compression_bptc defines it. */
import type { BitReader } from "./bitReader.js";
import { blend, partitionOf, readWeights } from "./partitions.js";

/** The subsets, and the bits of each field. */
interface BlockMode {
  readonly subsets: number;
  readonly partition?: number;
  readonly rotation?: number;
  /** Gives colour the second indices, and alpha the first. */
  readonly swap?: number;
  readonly colour: number;
  readonly alpha?: number;
  /** What has one more bit, which goes below those of all its channels. */
  readonly lowBit?: "end" | "subset";
  readonly index: number;
  readonly secondIndex?: number;
}

const MODES: readonly BlockMode[] = [
  { subsets: 3, partition: 4, colour: 4, lowBit: "end", index: 3 },
  { subsets: 2, partition: 6, colour: 6, lowBit: "subset", index: 3 },
  { subsets: 3, partition: 6, colour: 5, index: 2 },
  { subsets: 2, partition: 6, colour: 7, lowBit: "end", index: 2 },
  { subsets: 1, rotation: 2, swap: 1, colour: 5, alpha: 6, index: 2, secondIndex: 3 },
  { subsets: 1, rotation: 2, colour: 7, alpha: 8, index: 2, secondIndex: 2 },
  { subsets: 1, colour: 7, alpha: 7, lowBit: "end", index: 4 },
  { subsets: 2, partition: 6, colour: 5, alpha: 5, lowBit: "end", index: 2 },
];

function toByte(value: number, width: number): number {
  return (value << (8 - width)) | (value >> (2 * width - 8));
}

/** By channel, the bytes of both ends of each subset. */
function readEnds(bits: BitReader, { subsets, colour, alpha = 0, lowBit }: BlockMode): number[][] {
  const widths = [colour, colour, colour, alpha];
  const channels = widths.map((width) => bits.readMany(2 * subsets, width));
  const lowBits = bits.readMany(lowBit === "end" ? 2 * subsets : subsets, lowBit ? 1 : 0);
  return channels.map((ends, channel) =>
    ends.map((value, end) => {
      const width = widths[channel];
      if (width === 0) return 255;
      return lowBit ? toByte(2 * value + lowBits[lowBit === "end" ? end : end >> 1], width + 1) : toByte(value, width);
    }),
  );
}

export function decodeBc7(bits: BitReader): number[][] {
  // The mode is the number of zeros before the first one.
  const mode = MODES.find(() => bits.read(1) === 1);
  if (!mode) return new Array(16).fill([0, 0, 0, 0]);
  const partition = partitionOf(mode.subsets, bits.read(mode.partition ?? 0));
  const rotation = bits.read(mode.rotation ?? 0);
  const swapped = bits.read(mode.swap ?? 0) === 1;
  const channels = readEnds(bits, mode);
  const first = readWeights(bits, partition, mode.index);
  const second = mode.secondIndex ? readWeights(bits, partition, mode.secondIndex) : first;
  const [colourWeights, alphaWeights] = swapped ? [second, first] : [first, second];

  return partition.subsets.map((subset, texel) => {
    const values = channels.map((ends, channel) => {
      const weights = channel === 3 ? alphaWeights : colourWeights;
      return blend(ends[2 * subset], ends[2 * subset + 1], weights[texel]) / 255;
    });
    if (rotation > 0) [values[rotation - 1], values[3]] = [values[3], values[rotation - 1]];
    return values;
  });
}
