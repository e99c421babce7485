/** The fields in which GCN's V#s and T#s differ from RDNA's, and its formats. */
import type { DescriptorField } from "./descriptorField.js";
import { texelFormats } from "./texelFormats.js";

export const GCN_BUFFER_FIELDS = {
  /** The PS4 keeps memory types in the four bits above. */
  baseHigh: { word: 1, offset: 0, width: 12 },
  numberFormat: { word: 3, offset: 12, width: 3 },
  /** Zero marks a buffer that isn't bound, also for instructions that convert nothing. */
  dataFormat: { word: 3, offset: 15, width: 4 },
  /** A swizzled buffer interleaves its records in pieces of `2 << elementSize` bytes. */
  elementSize: { word: 3, offset: 19, width: 2 },
} as const satisfies Record<string, DescriptorField>;

export const GCN_IMAGE_FIELDS = {
  /** The PS4 keeps a memory type in the two bits above. */
  baseHigh: { word: 1, offset: 0, width: 6 },
  dataFormat: { word: 1, offset: 20, width: 6 },
  numberFormat: { word: 1, offset: 26, width: 4 },
  width: { word: 2, offset: 0, width: 14 },
  baseArray: { word: 5, offset: 0, width: 13 },
  /** Counts the faces of cubes, as DEPTH doesn't. */
  lastArray: { word: 5, offset: 13, width: 13 },
} as const satisfies Record<string, DescriptorField>;

/** A data format's number, and the layouts from that one up. */
const DATA_FORMATS: readonly (readonly [number, string])[] = [
  [1, "8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32 32_32_32_32"],
  [16, "5_6_5 1_5_5_5 5_5_5_1 4_4_4_4 8_24 24_8"],
  [34, "5_9_9_9 BC1 BC2 BC3 BC4 BC5 BC6 BC7"],
  [57, "4_4"],
];

export const SRGB_NUMBER_FORMAT: number = 9;

/** By the last word of RDNA's name for a format. */
const NUMBER_FORMATS: Readonly<Record<string, number>> = {
  ...{ UNORM: 0, SNORM: 1, USCALED: 2, SSCALED: 3, UINT: 4, SINT: 5, FLOAT: 7 },
  ...{ UFLOAT: 0, SFLOAT: 1, SRGB: SRGB_NUMBER_FORMAT },
};

/** Formats of one layout that RDNA numbers consecutively, in the order of GCN's number formats. */
export interface FormatRun {
  readonly dataFormat: number;
  /** RDNA numbers a layout's sRGB format apart from its others. */
  readonly srgb: boolean;
  /** Bit n is set if number format n is among them. */
  numberFormats: number;
  /** RDNA's number for the first. */
  readonly first: number;
}

function findRuns(): FormatRun[] {
  const dataFormats = new Map(
    DATA_FORMATS.flatMap(([first, layouts]) => layouts.split(" ").map((layout, n) => [layout, first + n] as const)),
  );
  const found: FormatRun[] = [];
  for (const { id, name } of texelFormats().values()) {
    const cut = name.lastIndexOf("_");
    const dataFormat = dataFormats.get(name.slice(0, cut));
    if (dataFormat === undefined) continue;
    const numberFormat = NUMBER_FORMATS[name.slice(cut + 1)];
    const srgb = numberFormat === SRGB_NUMBER_FORMAT;
    const run = found.at(-1);
    if (run?.dataFormat === dataFormat && run.srgb === srgb) run.numberFormats |= 1 << numberFormat;
    else found.push({ dataFormat, srgb, numberFormats: 1 << numberFormat, first: id });
  }
  return found;
}

let runs: readonly FormatRun[] | undefined;

/** Every pair of a data and a number format that RDNA has too. */
export function gcnFormatRuns(): readonly Readonly<FormatRun>[] {
  runs ??= findRuns();
  return runs;
}
