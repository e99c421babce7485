/** GCN's image operands, rewritten as RDNA's, so that an `ImageRequest` means the same on both. */
import type { DescriptorField } from "../../guest/descriptorField.js";
import { GCN_IMAGE_FIELDS } from "../../guest/gcnDescriptors.js";
import { IMAGE_FIELDS, ImageType } from "../../guest/imageDescriptor.js";
import { SAMPLER_FIELDS } from "../../guest/samplerDescriptor.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import type { AddressParts } from "../../isa/image.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { hasTrait, Trait } from "../../isa/opcode.js";
import { masked, shiftedLeft, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { fieldOf } from "../memory/bufferAddress.js";
import { unifiedFormat } from "../memory/gcnFormat.js";
import { readSgpr } from "../registers.js";

/** The selectors, the levels and the type. */
const SHARED_BITS_OF_WORD_3 = 0xf00f_ffff | 0;

export function imageFromGcn(m: Machine, words: readonly Value[]): Value[] {
  const { b } = m;
  const own = (name: keyof typeof GCN_IMAGE_FIELDS): Value => fieldOf(b, words, GCN_IMAGE_FIELDS[name]);
  const shared = (name: keyof typeof IMAGE_FIELDS): Value => fieldOf(b, words, IMAGE_FIELDS[name]);
  const zero = b.constant(0);
  const image = [words[0], zero, zero, masked(b, words[3], SHARED_BITS_OF_WORD_3), zero, zero, zero, zero];
  const put = ({ word, offset }: DescriptorField, value: Value): void => {
    image[word] = b.or(image[word], shiftedLeft(b, value, offset));
  };
  const type = shared("type");
  const isImage = b.leU(b.constant(ImageType.Line), type);
  put(IMAGE_FIELDS.baseHigh, own("baseHigh"));
  put(IMAGE_FIELDS.minLod, shared("minLod"));
  put(IMAGE_FIELDS.format, unifiedFormat(m, b.select(isImage, own("dataFormat"), zero), own("numberFormat")));
  put(IMAGE_FIELDS.widthLow, own("width"));
  put(IMAGE_FIELDS.widthHigh, shiftedRight(b, own("width"), IMAGE_FIELDS.widthLow.width));
  put(IMAGE_FIELDS.height, shared("height"));
  put(IMAGE_FIELDS.depth, b.select(b.eq(type, b.constant(ImageType.Volume)), shared("depth"), own("lastArray")));
  put(IMAGE_FIELDS.baseArray, own("baseArray"));
  return image;
}

/** An S# differs only in lacking SKIP_DEGAMMA. */
export function samplerFromGcn(b: Builder, [first, ...rest]: readonly Value[]): Value[] {
  return [masked(b, first, ~(1 << SAMPLER_FIELDS.skipDegamma.offset)), ...rest];
}

/** The part of an address whose length depends on the image. */
export interface Position {
  /** Empty without derivatives. */
  readonly alongX: readonly Value[];
  readonly alongY: readonly Value[];
  readonly coordinates: readonly Value[];
  readonly level: Value | undefined;
}

/**
 * There is no `dim`: the T#'s type says how many axes the address has, and `da` whether a layer follows them. So each
 * part is a choice among the registers that it may lie in. `register` reads them, counting from the first derivative.
 */
export function readGcnPosition(
  m: Machine,
  i: Instruction,
  parts: AddressParts,
  register: (index: number) => Value,
): Position {
  const { b } = m;
  if (!parts.coordinates) return { alongX: [], alongY: [], coordinates: [], level: register(0) };
  const { word, offset, width } = IMAGE_FIELDS.type;
  const type = b.field(readSgpr(m, i.base, word), offset, width);
  const is = (which: ImageType): Value => b.eq(type, b.constant(which));
  const isLine = b.either(is(ImageType.Line), is(ImageType.LineArray));
  const isVolume = is(ImageType.Volume);
  const byAxes = (valueFor: (axes: number) => Value): Value =>
    b.select(isLine, valueFor(1), b.select(isVolume, valueFor(3), valueFor(2)));

  const directions = parts.derivatives === "none" ? 0 : 2;
  const along = (direction: number): Value[] =>
    direction < directions
      ? [0, 1, 2].map((axis) => byAxes((axes) => (axis < axes ? register(direction * axes + axis) : b.constant(0))))
      : [];
  const at = (index: number): Value =>
    directions === 0 ? register(index) : byAxes((axes) => register(directions * axes + index));

  const hasLayer = i.has(Flag.Da);
  const layerAt = (index: number): Value => (hasLayer ? at(index) : b.constant(0));
  const after = (axes: number): Value => at(axes + Number(hasLayer));
  // A cube's face is there with or without `da`.
  const hasThree = b.either(isVolume, is(ImageType.Cube));
  const third = b.select(hasThree, at(2), layerAt(2));
  const coordinates = [at(0), b.select(isLine, layerAt(1), at(1))];
  // A multisampled image can't be filtered, so only an instruction without a sampler names a sample.
  if (hasTrait(i.opcode, Trait.Sampler)) coordinates.push(third);
  else coordinates.push(b.select(is(ImageType.Multisampled), after(2), third), after(2));
  const level = parts.level ? b.select(isLine, after(1), b.select(hasThree, at(3), after(2))) : undefined;
  return { alongX: along(0), alongY: along(1), coordinates, level };
}
