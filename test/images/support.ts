/** Descriptors and programs for the image tests. The bit positions are spelt out here, apart from the product's. */
import { type ProgramOptions, runProgram } from "../support/program.js";

export const TEXELS = 0x12_3456_7800;
export const UNTOUCHED = 0xcdcd_cdcd;

export const Format = {
  R8Unorm: 1,
  R8Sint: 6,
  R16Unorm: 7,
  R32Uint: 20,
  R32Float: 22,
  Rgba8Unorm: 56,
  Rgba8Sint: 61,
  Rg32Uint: 62,
  Rgba32Float: 77,
  Rgba8Srgb: 130,
  Bc1: 169,
} as const;

const TYPES = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"] as const;

export interface Image {
  /** Default: 2D. */
  type?: (typeof TYPES)[number] | number;
  /** Default: 32-bit floats. */
  format?: number;
  size: number[];
  baseLevel?: number;
  lastLevel?: number;
  baseArray?: number;
  minLod?: number;
  swizzle?: string;
  borderSwizzle?: number;
  /** Stores change them in place. */
  texels: ArrayBufferView;
}

export interface Sampler {
  wrap?: number;
  mag?: number;
  min?: number;
  z?: number;
  mip?: number;
  compare?: number;
  border?: number;
  borderIndex?: number;
  bias?: number;
  minLod?: number;
  maxLod?: number;
  /** More bits for word 0. */
  flags?: number;
}

export const LINEAR: Sampler = { mag: 1, min: 1 };

export function selectors(swizzle: string): number {
  return [...swizzle].reduce((word, letter, n) => word | ("01--xyzw".indexOf(letter) << (3 * n)), 0);
}

export function imageWords(image: Image, address = TEXELS): number[] {
  const { type = "2D", format = Format.R32Float, baseLevel = 0, lastLevel = 0, baseArray = 0, minLod = 0 } = image;
  const [width, height = 0, depth = 0] = image.size.map((extent) => extent - 1);
  const typeBits = (typeof type === "number" ? type : 8 + TYPES.indexOf(type)) << 28;
  const levels = (baseLevel << 12) | (lastLevel << 16);
  return [
    address / 256,
    ((minLod * 256) << 8) | (format << 20) | (width << 30),
    (width >> 2) | (height << 14),
    selectors(image.swizzle ?? "xyzw") | levels | ((image.borderSwizzle ?? 0) << 25) | typeBits,
    depth | (baseArray << 16),
  ];
}

export function samplerWords(sampler: Sampler): number[] {
  const { wrap = 2, mag = 0, min = 0, z = 0, mip = 0, compare = 0, border = 0, flags = 0 } = sampler;
  const { bias = 0, minLod = 0, maxLod = 15 } = sampler;
  return [
    (wrap * 0o111) | (compare << 12) | flags,
    (minLod * 256) | ((maxLod * 256) << 12),
    ((bias * 256) & 0x3fff) | (mag << 20) | (min << 22) | (z << 24) | (mip << 26),
    (border << 30) | (sampler.borderIndex ?? 0),
  ];
}

export function bits(...values: number[]): number[] {
  return [...new Uint32Array(Float32Array.from(values).buffer)];
}

export function floats(words: readonly number[]): number[] {
  return [...new Float32Array(Uint32Array.from(words).buffer)];
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export interface Setting extends ProgramOptions {
  image: Image;
  sampler?: Sampler;
}

/**
 * Runs with the T# in s[16:23], the S# in s[24:27], and lane n holding `lanes[n]` from v4 up. Only those lanes are in
 * EXEC. Gives each one's v20 to v24, up to the last that was written.
 */
export function runImage(text: string, { image, sampler = {}, ...options }: Setting, lanes: number[][]): number[][] {
  const words = [...imageWords(image), 0, 0, 0, ...samplerWords(sampler)];
  const program = `
    ${words.map((word, n) => `s_mov_b32 s${16 + n}, ${word >>> 0}`).join("\n")}
    v_lshlrev_b32 v1, 6, v0
    ${[0, 1, 2, 3].map((n) => `global_load_dwordx4 v[${4 + 4 * n}:${7 + 4 * n}], v1, s[0:1] offset:${16 * n}`).join("\n")}
    ${[20, 21, 22, 23, 24].map((n) => `v_mov_b32 v${n}, ${UNTOUCHED}`).join("\n")}
    ${text.replaceAll("dim:", "dim:SQ_RSRC_IMG_")}
    s_bfm_b64 exec, ${lanes.length}, 0
    global_store_dwordx4 v1, v[20:23], s[2:3]
    global_store_dword v1, v24, s[2:3] offset:16`;
  const output = runProgram(program, {
    processor: "gfx1013",
    ...options,
    workgroupSize: lanes.length,
    input: lanes.flatMap((lane) => [...lane, ...new Array(16 - lane.length).fill(0)]),
    output: 16 * lanes.length,
    regions: [{ name: "texels", address: TEXELS, bytes: bytesOf(image.texels) }, ...(options.regions ?? [])],
  });
  return lanes.map((_, lane) => {
    const results = output.slice(16 * lane, 16 * lane + 5);
    return results.slice(0, results.findLastIndex((word) => word !== UNTOUCHED) + 1);
  });
}
