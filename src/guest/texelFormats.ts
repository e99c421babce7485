/** gfx10's unified formats, which V#s, T#s and `tbuffer` instructions number alike. */

/** The buffer formats of one layout are numbered in this order, and the odd ones are signed. */
export const enum NumberKind {
  Unorm,
  Snorm,
  Uscaled,
  Sscaled,
  Uint,
  Sint,
  /** Of 32 or 16 bits, or without a sign, of 11 or 10. */
  Float,
  /** Unorm, with a transfer curve on all channels but alpha. */
  Srgb,
}

export type BlockCompression = "BC1" | "BC2" | "BC3" | "BC4" | "BC5" | "BC6U" | "BC6S" | "BC7";

export interface TexelFormat {
  readonly id: number;
  /** AMD's name, which lists the channels from the highest bits down. */
  readonly name: string;
  readonly kind: NumberKind;
  /** The bits of each channel, from x and the lowest bits up. Empty for a compressed format. */
  readonly widths: readonly number[];
  /** Of a texel, or of a compressed block. */
  readonly bytes: number;
  /** The texels along each side of what `bytes` counts. */
  readonly blockSize: 1 | 4;
  readonly compression?: BlockCompression | "FMASK";
  /** The last channel is an exponent for the other three. */
  readonly sharedExponent: boolean;
  /** A depth compare works on it. */
  readonly holdsDepth: boolean;
}

const KIND_NAMES: readonly string[] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT", "SRGB"];
const FIXED = "UNORM SNORM USCALED SSCALED UINT SINT";
const ANY = `${FIXED} FLOAT`;
const WIDE = "UINT SINT FLOAT";

/** The number of a layout's first format, the layout, and its kinds in the order of their numbers. */
const RUNS: readonly (readonly [number, string, string])[] = [
  [1, "8", FIXED],
  [7, "16", ANY],
  [14, "8_8", FIXED],
  [20, "32", WIDE],
  [23, "16_16", ANY],
  [30, "10_11_11", ANY],
  [37, "11_11_10", ANY],
  [44, "10_10_10_2", FIXED],
  [50, "2_10_10_10", FIXED],
  [56, "8_8_8_8", FIXED],
  [62, "32_32", WIDE],
  [65, "16_16_16_16", ANY],
  [72, "32_32_32", WIDE],
  [75, "32_32_32_32", WIDE],
  [128, "8", "SRGB"],
  [129, "8_8", "SRGB"],
  [130, "8_8_8_8", "SRGB"],
  [132, "5_9_9_9", "FLOAT"],
  [133, "5_6_5", "UNORM"],
  [134, "1_5_5_5", "UNORM"],
  [135, "5_5_5_1", "UNORM"],
  [136, "4_4_4_4", "UNORM"],
  [137, "4_4", "UNORM"],
  [140, "32", "FLOAT_CLAMP"],
  [141, "8_24", "UNORM UINT"],
  [143, "24_8", "UNORM UINT"],
  [156, "FMASK8", "S2_F1 S4_F1 S8_F1 S2_F2 S4_F2 S4_F4"],
  [162, "FMASK16", "S16_F1 S8_F2"],
  [164, "FMASK32", "S16_F2 S8_F4 S8_F8"],
  [167, "FMASK64", "S16_F4 S16_F8"],
  [169, "BC1", "UNORM SRGB"],
  [171, "BC2", "UNORM SRGB"],
  [173, "BC3", "UNORM SRGB"],
  [175, "BC4", "UNORM SNORM"],
  [177, "BC5", "UNORM SNORM"],
  [179, "BC6", "UFLOAT SFLOAT"],
  [181, "BC7", "UNORM SRGB"],
];

const DEPTH_FORMATS: readonly string[] = ["16_UNORM", "32_FLOAT", "32_FLOAT_CLAMP", "8_24_UNORM"];

/** The formats from here up are for images alone. */
export const BUFFER_FORMAT_LIMIT: number = 78;

function makeFormat(id: number, layout: string, kindName: string): TexelFormat {
  const name = `${layout}_${kindName}`;
  const kind = kindName.includes("FLOAT") ? NumberKind.Float : KIND_NAMES.indexOf(kindName);
  const common = { id, name, kind, sharedExponent: layout === "5_9_9_9", holdsDepth: DEPTH_FORMATS.includes(name) };
  if (layout.startsWith("FMASK")) {
    const bytes = Number(layout.slice("FMASK".length)) / 8;
    return { ...common, kind: NumberKind.Uint, widths: [], bytes, blockSize: 1, compression: "FMASK" };
  }
  if (layout.startsWith("BC")) {
    const compression = (layout === "BC6" ? layout + kindName[0] : layout) as BlockCompression;
    return { ...common, widths: [], bytes: layout === "BC1" || layout === "BC4" ? 8 : 16, blockSize: 4, compression };
  }
  const widths = layout.split("_").map(Number).reverse();
  return { ...common, widths, bytes: widths.reduce((sum, width) => sum + width) / 8, blockSize: 1 };
}

let formats: ReadonlyMap<number, TexelFormat> | undefined;

/** By number, in ascending order. Made when first asked for, since most kernels never ask. */
export function texelFormats(): ReadonlyMap<number, TexelFormat> {
  formats ??= new Map(
    RUNS.flatMap(([first, layout, kinds]) =>
      kinds.split(" ").map((kind, index) => [first + index, makeFormat(first + index, layout, kind)] as const),
    ),
  );
  return formats;
}

export function isInteger(kind: NumberKind): boolean {
  return kind === NumberKind.Uint || kind === NumberKind.Sint;
}

export function isSigned(kind: NumberKind): boolean {
  return kind === NumberKind.Snorm || kind === NumberKind.Sscaled || kind === NumberKind.Sint;
}
