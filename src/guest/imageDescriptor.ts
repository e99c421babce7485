/** The layout of a T#, the eight words that describe an image. Sizes are those of level 0, less one. */
import { InputError } from "../isa/errors.js";
import { type DescriptorField, DST_SEL, fieldIn, type Selector } from "./descriptorField.js";
import { type TexelFormat, texelFormats } from "./texelFormats.js";

export const IMAGE_FIELDS = {
  /** In units of 256 bytes. */
  baseLow: { word: 0, offset: 0, width: 32 },
  baseHigh: { word: 1, offset: 0, width: 8 },
  /** With eight bits of fraction. */
  minLod: { word: 1, offset: 8, width: 12 },
  format: { word: 1, offset: 20, width: 9 },
  widthLow: { word: 1, offset: 30, width: 2 },
  widthHigh: { word: 2, offset: 0, width: 12 },
  height: { word: 2, offset: 14, width: 14 },
  baseLevel: { word: 3, offset: 12, width: 4 },
  /** For a multisampled image, the logarithm of its samples. */
  lastLevel: { word: 3, offset: 16, width: 4 },
  borderSwizzle: { word: 3, offset: 25, width: 3 },
  type: { word: 3, offset: 28, width: 4 },
  /** The last slice of a volume, or the last layer of an array. A cube has six layers. */
  depth: { word: 4, offset: 0, width: 13 },
  baseArray: { word: 4, offset: 16, width: 13 },
} as const satisfies Record<string, DescriptorField>;

export const enum ImageType {
  /** What a V# or a descriptor of zeros has here. */
  None = 0,
  Line = 8,
  Plane,
  Volume,
  Cube,
  LineArray,
  PlaneArray,
  Multisampled,
  MultisampledArray,
}

/** Bit n is set if type n has layers. */
export const LAYERED_TYPES: number =
  (1 << ImageType.Cube) | (1 << ImageType.LineArray) | (1 << ImageType.PlaneArray) | (1 << ImageType.MultisampledArray);

/** By BC_SWIZZLE: the channel in which a border colour has its alpha. */
const BORDER_ALPHA: readonly number[] = [3, 1, 0, 0, 3, 2];

export interface ImageDescriptor {
  readonly address: number;
  readonly type: ImageType;
  readonly format: TexelFormat;
  /** Of level 0. Only a volume has a depth other than 1. */
  readonly size: readonly [number, number, number];
  /** In memory, which holds the layers before the first visible one too. */
  readonly layers: number;
  readonly baseLayer: number;
  readonly samples: number;
  readonly baseLevel: number;
  readonly lastLevel: number;
  /** Counts from level 0, not from `baseLevel`. */
  readonly minLod: number;
  readonly selectors: readonly Selector[];
  readonly borderAlpha: number;
}

/** How many coordinates lie along the image, and so come before the layer and the sample. */
export function axesOf(type: ImageType): 1 | 2 | 3 {
  return type === ImageType.Line || type === ImageType.LineArray ? 1 : type === ImageType.Volume ? 3 : 2;
}

export function isLayered(type: ImageType): boolean {
  return ((LAYERED_TYPES >> type) & 1) !== 0;
}

export function isMultisampled(type: ImageType): boolean {
  return type >= ImageType.Multisampled;
}

function malformed(field: string, value: number, why: string): InputError {
  return new InputError(`the T#'s ${field} is ${value}, ${why}`);
}

function checked(image: ImageDescriptor): ImageDescriptor {
  const { baseLevel, lastLevel, baseLayer, layers, samples } = image;
  if (baseLevel > lastLevel) throw malformed("BASE_LEVEL", baseLevel, `past its LAST_LEVEL of ${lastLevel}`);
  if (baseLayer >= layers) throw malformed("BASE_ARRAY", baseLayer, `past the last layer, its DEPTH of ${layers - 1}`);
  if (samples > 16) throw malformed("LAST_LEVEL", Math.log2(samples), "which would be more than 16 samples");
  return image;
}

/** `undefined` for a T# that binds nothing. Throws an `InputError` that names the field of a malformed one. */
export function parseImageDescriptor(words: ArrayLike<number>): ImageDescriptor | undefined {
  const field = (name: keyof typeof IMAGE_FIELDS): number => fieldIn(words, IMAGE_FIELDS[name]);
  const type: ImageType = field("type");
  if (type === ImageType.None || field("format") === 0) return undefined;
  if (type < ImageType.Line) throw malformed("TYPE", type, "which is no type of image");
  const format = texelFormats().get(field("format"));
  if (!format) throw malformed("FORMAT", field("format"), "which is reserved or isn't supported");

  const axes = axesOf(type);
  const multisampled = isMultisampled(type);
  const baseLayer = axes === 3 ? 0 : field("baseArray");
  return checked({
    address: (field("baseHigh") * 2 ** 32 + field("baseLow")) * 256,
    type,
    format,
    size: [
      4 * field("widthHigh") + field("widthLow") + 1,
      axes > 1 ? field("height") + 1 : 1,
      axes > 2 ? field("depth") + 1 : 1,
    ],
    layers: (isLayered(type) ? field("depth") : baseLayer) + 1,
    baseLayer,
    samples: multisampled ? 1 << field("lastLevel") : 1,
    baseLevel: multisampled ? 0 : field("baseLevel"),
    lastLevel: multisampled ? 0 : field("lastLevel"),
    minLod: field("minLod") / 256,
    selectors: DST_SEL.map((selector) => fieldIn(words, selector)),
    borderAlpha: BORDER_ALPHA[field("borderSwizzle")] ?? 3,
  });
}
