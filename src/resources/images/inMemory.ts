/** Few hosts have 64-bit atomics on images, so an image that gets them is reached by address, as `levelsOf` lays it out. */

import { isMultisampled } from "../../guest/imageDescriptor.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { plus, shiftedLeft } from "../../semantics/bits.js";
import type { ImageFields } from "./context.js";

export interface TexelInMemory {
  /** Along the image, then the layer. The first counts samples. */
  readonly coordinates: readonly Value[];
  /** Counted from `baseLevel`. */
  readonly level: number;
  readonly baseLevel: number;
  readonly bytes: number;
}

export function addressInMemory(b: Builder, image: ImageFields, texel: TexelInMemory): Value {
  const { coordinates, level, baseLevel, bytes } = texel;
  const { axes, isLayered } = image;
  const zero = b.constant(0);
  const sampleBits = isMultisampled(image.type) ? image.field("lastLevel") : zero;
  const extent = (axis: number, at: number): Value =>
    b.shl(image.extent(axis, b.constant(at)), axis === 0 ? sampleBits : zero);
  /** The place of a texel among those of its level. */
  const indexOf = (position: readonly Value[], layer: Value, at: number): Value =>
    position.reduceRight((outer, x, axis) => b.add(b.mul(outer, extent(axis, at)), x), layer);

  const baseLayer = axes === 3 ? zero : image.field("baseArray");
  const layers = plus(b, isLayered ? image.field("depth") : baseLayer, 1);
  const position = coordinates.slice(0, axes);
  const origin = position.map(() => zero);
  let index = indexOf(position, b.add(baseLayer, coordinates[axes] ?? zero), level);
  for (let earlier = -baseLevel; earlier < level; earlier++) index = b.add(index, indexOf(origin, layers, earlier));

  const base = image.field("baseLow");
  const start = b.pack(shiftedLeft(b, base, 8), b.or(b.field(base, 24, 8), shiftedLeft(b, image.field("baseHigh"), 8)));
  return b.add64(start, b.mul64(b.zeroExtend(index), b.constant64(bytes, 0)));
}
