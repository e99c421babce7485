/** The host's formats for the guest's. */

import { isInteger, NumberKind, type TexelFormat } from "../../guest/texelFormats.js";
import type { Texels } from "../../ir/hostImages.js";
import { Vk } from "../registry.js";

/** By layout, the format whose `NumberKind` would be 0. Vulkan numbers the kinds in the guest's order, and sRGB last. */
const FAMILIES: Readonly<Record<string, number>> = {
  "8": Vk.FORMAT_R8_UNORM,
  "8,8": Vk.FORMAT_R8G8_UNORM,
  "8,8,8,8": Vk.FORMAT_R8G8B8A8_UNORM,
  "10,10,10,2": Vk.FORMAT_A2B10G10R10_UNORM_PACK32,
  "16": Vk.FORMAT_R16_UNORM,
  "16,16": Vk.FORMAT_R16G16_UNORM,
  "16,16,16,16": Vk.FORMAT_R16G16B16A16_UNORM,
  "32": Vk.FORMAT_R32_UINT - NumberKind.Uint,
  "32,32": Vk.FORMAT_R32G32_UINT - NumberKind.Uint,
  "32,32,32,32": Vk.FORMAT_R32G32B32A32_UINT - NumberKind.Uint,
};

const PACKED: Readonly<Record<string, Vk>> = {
  "10_11_11_FLOAT": Vk.FORMAT_B10G11R11_UFLOAT_PACK32,
  "5_9_9_9_FLOAT": Vk.FORMAT_E5B9G9R9_UFLOAT_PACK32,
  "5_6_5_UNORM": Vk.FORMAT_B5G6R5_UNORM_PACK16,
};

/** BC1 to BC7 are in the same order too. */
const FIRST_COMPRESSED = 169;

/** The format that takes the guest's bytes as they are, if Vulkan has one. */
export function sameFormat({ id, name, kind, widths, compression }: TexelFormat): Vk | undefined {
  if (compression === "FMASK") return undefined;
  if (compression) return Vk.FORMAT_BC1_RGBA_UNORM_BLOCK + id - FIRST_COMPRESSED;
  const family = FAMILIES[widths.join()];
  if (family === undefined || kind === NumberKind.Uscaled || kind === NumberKind.Sscaled) return PACKED[name];
  return family + Math.min(kind, NumberKind.Float);
}

/** The format that takes decoded texels. */
export function decodedFormat({ kind }: TexelFormat): Vk {
  return FAMILIES["32,32,32,32"] + (isInteger(kind) ? kind : NumberKind.Float);
}

export const STORAGE_FORMATS: Readonly<Partial<Record<Texels, Vk>>> = {
  r8ui: Vk.FORMAT_R8_UINT,
  r16ui: Vk.FORMAT_R16_UINT,
  r32ui: Vk.FORMAT_R32_UINT,
  rg32ui: Vk.FORMAT_R32G32_UINT,
  rgba32ui: Vk.FORMAT_R32G32B32A32_UINT,
};
