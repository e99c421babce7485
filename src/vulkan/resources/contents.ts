/** What a binding's image holds, from a T# and guest memory. */

import type { ImageDescriptor } from "../../guest/imageDescriptor.js";
import { type LevelLayout, levelsOf } from "../../guest/imageLayout.js";
import type { Region } from "../../guest/memory.js";
import type { Size3 } from "../../guest/shader.js";
import { isInteger, NumberKind } from "../../guest/texelFormats.js";
import { Surface } from "../../interpreter/images/surface.js";
import type { SampledImageBinding, StorageImageBinding } from "../../resources/bindings.js";
import { eachPiece } from "../../resources/inputs.js";
import { query } from "../api.js";
import type { Gpu } from "../gpu.js";
import { Vk } from "../registry.js";
import { decodedFormat, STORAGE_FORMATS, sameFormat } from "./formats.js";

export interface Contents {
  readonly format: Vk;
  /** Layers from 0, also those before the first visible one. */
  readonly levels: readonly { readonly size: Size3; readonly bytes: Uint8Array }[];
}

function bytesAt(regions: readonly Region[], { address, bytes }: Pick<LevelLayout, "address" | "bytes">): Uint8Array {
  const copy = new Uint8Array(bytes);
  eachPiece(regions, address, bytes, (piece, offset) => copy.set(piece, offset));
  return copy;
}

/** The samples of a texel lie side by side, as do the three dwords of a stored texel of twelve bytes. */
export function hostSize(
  { samples }: ImageDescriptor,
  { size: [width, height, depth] }: LevelLayout,
  pieces: number = 1,
): Size3 {
  return [width * samples * pieces, height, depth];
}

export function storageContents(
  image: ImageDescriptor,
  { level, texels }: StorageImageBinding,
  regions: readonly Region[],
): Contents {
  const layout = levelsOf(image)[image.baseLevel + level];
  const size = hostSize(image, layout, image.format.bytes === 12 ? 3 : 1);
  return { format: STORAGE_FORMATS[texels] as Vk, levels: [{ size, bytes: bytesAt(regions, layout) }] };
}

function canSample({ vk, adapter }: Gpu, format: Vk, filters: boolean): boolean {
  const { optimalTilingFeatures } = query("VkFormatProperties", (into) =>
    vk.vkGetPhysicalDeviceFormatProperties(adapter.handle, format, into),
  );
  const needed =
    Vk.FORMAT_FEATURE_SAMPLED_IMAGE_BIT |
    Vk.FORMAT_FEATURE_TRANSFER_DST_BIT |
    (filters ? Vk.FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT : 0);
  return ((optimalTilingFeatures as number) & needed) === needed;
}

/** With the interpreter's decoder, to a word for each of the first `channels`. */
function decode(
  image: ImageDescriptor,
  level: LevelLayout,
  regions: readonly Region[],
  channels: number,
  srgb?: boolean,
): Uint8Array {
  const source = Buffer.from(bytesAt(regions, level).buffer);
  const read = (_lane: number, at: number, bytes: number): number => source.readUIntLE(at - level.address, bytes) | 0;
  const surface = new Surface({ ...image, baseLayer: 0 }, { read, write: (): void => {} });
  if (srgb !== undefined && (surface.degamma || image.format.kind === NumberKind.Unorm)) surface.degamma = srgb;
  const [width, height, depth] = hostSize(image, level);
  const words = new Int32Array(width * height * depth * image.layers * channels);
  for (let index = 0; index < words.length / channels; index++) {
    const [x, row] = [index % width, Math.floor(index / width)];
    const texel = surface.read(
      level,
      Math.floor(x / image.samples),
      row % height,
      Math.floor(row / height),
      x % image.samples,
    );
    words.set(texel.slice(0, channels), index * channels);
  }
  return new Uint8Array(words.buffer);
}

/** A format that the device lacks is decoded here. */
export function sampledContents(
  gpu: Gpu,
  image: ImageDescriptor,
  { texels, view, srgb }: SampledImageBinding,
  regions: readonly Region[],
): Contents {
  const hostCompares = texels === "depth" && view !== "3d";
  const own = hostCompares ? (image.format.bytes === 2 ? Vk.FORMAT_D16_UNORM : undefined) : sameFormat(image.format);
  const suitsView = !image.format.compression || !/^[13]d/.test(view);
  const isDirect =
    own !== undefined && srgb === undefined && suitsView && canSample(gpu, own, !isInteger(image.format.kind));
  const levels = levelsOf(image)
    .slice(image.baseLevel)
    .map((level) => ({
      size: hostSize(image, level),
      bytes: isDirect ? bytesAt(regions, level) : decode(image, level, regions, hostCompares ? 1 : 4, srgb),
    }));
  return { format: isDirect ? own : hostCompares ? Vk.FORMAT_D32_SFLOAT : decodedFormat(image.format), levels };
}
