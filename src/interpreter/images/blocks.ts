/** The compressed formats, of 4 by 4 texels to a block. BC1 to BC5 are here, and follow Khronos' S3TC and RGTC. */
import { type BlockCompression, NumberKind, type TexelFormat } from "../../guest/texelFormats.js";
import { decodeBc6 } from "./bc6.js";
import { decodeBc7 } from "./bc7.js";
import { BitReader } from "./bitReader.js";
import { bitsOf, type Texel } from "./texel.js";

function mix(from: number, to: number, part: number): number {
  return from + (to - from) * part;
}

/** Two 5-6-5 colours and their blends. Only in BC1 can their order ask for a transparent texel. */
function readColours(bits: BitReader, mayBeTransparent: boolean): number[][] {
  const ends = bits.readMany(2, 16);
  const [first, second] = ends.map((end) => [(end >> 11) / 31, ((end >> 5) & 63) / 63, (end & 31) / 31, 1]);
  const blend = (part: number): number[] => first.map((value, channel) => mix(value, second[channel], part));
  const rest = mayBeTransparent && ends[0] <= ends[1] ? [blend(1 / 2), [0, 0, 0, 0]] : [blend(1 / 3), blend(2 / 3)];
  const palette = [first, second, ...rest];
  return bits.readMany(16, 2).map((index) => palette[index]);
}

/** One channel: two ends with six values between them, or with four and the two extremes. */
function readRamp(bits: BitReader, signed: boolean): number[] {
  const ends = bits.readMany(2, 8).map((end) => (signed ? (end << 24) >> 24 : end));
  const [first, second] = ends.map((end) => (signed ? Math.max(end / 127, -1) : end / 255));
  const steps = ends[0] > ends[1] ? 7 : 5;
  const between = Array.from({ length: steps - 1 }, (_, step) => mix(first, second, (step + 1) / steps));
  const palette = [first, second, ...between, signed ? -1 : 0, 1];
  return bits.readMany(16, 3).map((index) => palette[index]);
}

function withColours(alphas: readonly number[], bits: BitReader): number[][] {
  return readColours(bits, false).map(([red, green, blue], texel) => [red, green, blue, alphas[texel]]);
}

function decode(compression: BlockCompression, bits: BitReader, signed: boolean): number[][] {
  switch (compression) {
    case "BC1":
      return readColours(bits, true);
    case "BC2": {
      const alphas = bits.readMany(16, 4).map((alpha) => alpha / 15);
      return withColours(alphas, bits);
    }
    case "BC3":
      return withColours(readRamp(bits, false), bits);
    case "BC4":
      return readRamp(bits, signed).map((red) => [red, 0, 0, 1]);
    case "BC5": {
      const reds = readRamp(bits, signed);
      return readRamp(bits, signed).map((green, texel) => [reds[texel], green, 0, 1]);
    }
    case "BC6U":
    case "BC6S":
      return decodeBc6(bits, compression === "BC6S");
    case "BC7":
      return decodeBc7(bits);
  }
}

/** The sixteen texels, row by row. An sRGB one keeps its curve. */
export function decodeBlock(compression: BlockCompression, { kind }: TexelFormat, dwords: readonly number[]): Texel[] {
  return decode(compression, new BitReader(dwords), kind === NumberKind.Snorm).map((texel) => texel.map(bitsOf));
}
