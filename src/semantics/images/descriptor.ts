/** What follows from a T#'s words alone, and so needs no image. */

import { IMAGE_FIELDS, ImageType, LAYERED_TYPES } from "../../guest/imageDescriptor.js";
import { BUFFER_FORMAT_LIMIT, isInteger, texelFormats } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { bitAt, plus, shiftedLeft } from "../bits.js";
import type { Machine } from "../machine.js";
import { readDescriptor } from "../memory/bufferAccess.js";
import { fieldOf } from "../memory/bufferAddress.js";
import { layoutOf } from "../memory/texelLayout.js";
import { readSgpr } from "../registers.js";
import { imageFromGcn, samplerFromGcn } from "./gcn.js";

const WORDS: readonly number[] = [0, 1, 2, 3, 4, 5, 6, 7];

/** In RDNA's layout, whatever the processor. Under `r128` the last four words are zero. */
export function readImageDescriptor(m: Machine, i: Instruction): Value[] {
  const words = WORDS.map((index) => (index >= 4 && i.has(Flag.R128) ? m.b.constant(0) : readSgpr(m, i.base, index)));
  return m.isGcn ? imageFromGcn(m, words) : words;
}

export function readSamplerDescriptor(m: Machine, i: Instruction): readonly Value[] {
  const words = readDescriptor(m, i.sampler);
  return m.isGcn ? samplerFromGcn(m.b, words) : words;
}

/** The format's `NumberKind` if that is an integer one, and otherwise one that isn't. */
export function resultKindOf(b: Builder, image: readonly Value[]): Value {
  const format = fieldOf(b, image, IMAGE_FIELDS.format);
  let { kind } = layoutOf(b, format);
  for (const { id, kind: own } of texelFormats().values()) {
    if (id >= BUFFER_FORMAT_LIMIT && isInteger(own))
      kind = b.select(b.eq(format, b.constant(id)), b.constant(own), kind);
  }
  return kind;
}

/** `image_get_resinfo`: a level's extents, with the layers after the last axis, and then the number of levels. */
export function sizesOf(b: Builder, image: readonly Value[], mip: Value): Value[] {
  const field = (name: keyof typeof IMAGE_FIELDS): Value => fieldOf(b, image, IMAGE_FIELDS[name]);
  const type = field("type");
  const is = (which: ImageType): Value => b.eq(type, b.constant(which));
  const zero = b.constant(0);
  const one = b.constant(1);

  const hasLevels = b.ltU(type, b.constant(ImageType.Multisampled));
  const baseLevel = b.select(hasLevels, field("baseLevel"), zero);
  const levels = b.select(hasLevels, plus(b, b.sub(field("lastLevel"), baseLevel), 1), one);
  const extent = (last: Value): Value => b.maxU(b.shr(plus(b, last, 1), b.add(baseLevel, mip)), one);
  const isLayered = bitAt(b, b.constant(LAYERED_TYPES), type);
  const layers = b.select(isLayered, plus(b, b.sub(field("depth"), field("baseArray")), 1), one);

  const isLine = b.either(is(ImageType.Line), is(ImageType.LineArray));
  const extents = [
    extent(b.or(shiftedLeft(b, field("widthHigh"), 2), field("widthLow"))),
    b.select(isLine, layers, extent(field("height"))),
    b.select(is(ImageType.Volume), extent(field("depth")), b.select(isLine, one, layers)),
  ];
  const visibleLevels = b.select(b.ltU(type, b.constant(ImageType.Line)), zero, levels);
  return [...extents.map((size) => b.select(b.ltU(mip, visibleLevels), size, zero)), visibleLevels];
}
