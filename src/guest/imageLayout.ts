/** Where an untiled image has its texels: a texel's samples, then rows, then slices or layers, then levels. */
import type { ImageDescriptor } from "./imageDescriptor.js";

export interface LevelLayout {
  readonly address: number;
  /** In texels. */
  readonly size: readonly [number, number, number];
  /** From one row of texels or of blocks to the next. */
  readonly rowBytes: number;
  /** From one slice or layer to the next. */
  readonly sliceBytes: number;
  readonly bytes: number;
}

/** Every level from 0 to the last, also those before the first visible one. */
export function levelsOf(image: ImageDescriptor): LevelLayout[] {
  const { bytes: blockBytes, blockSize } = image.format;
  const levels: LevelLayout[] = [];
  let { address } = image;
  for (let level = 0; level <= image.lastLevel; level++) {
    const [width, height, depth] = image.size.map((extent) => Math.max(extent >> level, 1));
    const rowBytes = Math.ceil(width / blockSize) * blockBytes * image.samples;
    const sliceBytes = Math.ceil(height / blockSize) * rowBytes;
    const bytes = sliceBytes * depth * image.layers;
    levels.push({ address, size: [width, height, depth], rowBytes, sliceBytes, bytes });
    address += bytes;
  }
  return levels;
}

/** Of a texel, or of the block that holds it. `slice` is a volume's z, or a layer counted from the first visible one. */
export function texelAddress(
  image: ImageDescriptor,
  level: LevelLayout,
  x: number,
  y: number,
  slice: number,
  sample: number = 0,
): number {
  const { bytes, blockSize } = image.format;
  const row = level.address + (image.baseLayer + slice) * level.sliceBytes + Math.floor(y / blockSize) * level.rowBytes;
  return row + (Math.floor(x / blockSize) * image.samples + sample) * bytes;
}
