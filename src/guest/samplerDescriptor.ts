/** The layout of an S#, the four words that say how an image is filtered. */
import { InputError } from "../isa/errors.js";
import { type DescriptorField, fieldIn } from "./descriptorField.js";
import type { Region } from "./memory.js";

export const SAMPLER_FIELDS = {
  wrapX: { word: 0, offset: 0, width: 3 },
  wrapY: { word: 0, offset: 3, width: 3 },
  wrapZ: { word: 0, offset: 6, width: 3 },
  /** A logarithm. */
  maxAnisotropy: { word: 0, offset: 9, width: 3 },
  compare: { word: 0, offset: 12, width: 3 },
  unnormalised: { word: 0, offset: 15, width: 1 },
  forceDegamma: { word: 0, offset: 20, width: 1 },
  disableCubeWrap: { word: 0, offset: 28, width: 1 },
  reduction: { word: 0, offset: 29, width: 2 },
  skipDegamma: { word: 0, offset: 31, width: 1 },
  /** These three have eight bits of fraction, and the bias has a sign. */
  minLod: { word: 1, offset: 0, width: 12 },
  maxLod: { word: 1, offset: 12, width: 12 },
  lodBias: { word: 2, offset: 0, width: 14 },
  /** In these two, bit 0 asks for linear filtering and bit 1 for anisotropic. */
  magFilter: { word: 2, offset: 20, width: 2 },
  minFilter: { word: 2, offset: 22, width: 2 },
  zFilter: { word: 2, offset: 24, width: 2 },
  mipFilter: { word: 2, offset: 26, width: 2 },
  borderIndex: { word: 3, offset: 0, width: 12 },
  border: { word: 3, offset: 30, width: 2 },
} as const satisfies Record<string, DescriptorField>;

/** The odd ones mirror. */
export const enum Wrap {
  Repeat,
  Mirror,
  ClampToEdge,
  MirrorOnceToEdge,
  ClampToHalfBorder,
  MirrorOnceToHalfBorder,
  ClampToBorder,
  MirrorOnceToBorder,
}

export const enum Filter {
  /** Between levels: the first level alone. Between slices: as within them. */
  None,
  Nearest,
  Linear,
}

export const enum Reduction {
  Average,
  Minimum,
  Maximum,
}

export const enum Border {
  TransparentBlack,
  OpaqueBlack,
  OpaqueWhite,
  /** From a table whose address is in a hardware register. */
  Custom,
}

/** A compare function is the set of the outcomes that pass, of the reference against the texel. */
export const enum Passes {
  Less = 1,
  Equal = 2,
  Greater = 4,
}

export interface SamplerDescriptor {
  readonly wraps: readonly Wrap[];
  readonly magFilter: Filter;
  readonly minFilter: Filter;
  readonly zFilter: Filter;
  readonly mipFilter: Filter;
  readonly reduction: Reduction;
  /** 1 where anisotropic filtering is off. */
  readonly maxAnisotropy: number;
  readonly minLod: number;
  readonly maxLod: number;
  readonly lodBias: number;
  readonly compare: Passes;
  readonly border: Border;
  /** Of a custom border colour, in its table. */
  readonly borderIndex: number;
  readonly unnormalised: boolean;
  readonly seamlessCubes: boolean;
  readonly forceDegamma: boolean;
  readonly skipDegamma: boolean;
}

/** Throws an `InputError` that names the field of a malformed S#. */
export function parseSamplerDescriptor(words: ArrayLike<number>): SamplerDescriptor {
  const field = (name: keyof typeof SAMPLER_FIELDS): number => fieldIn(words, SAMPLER_FIELDS[name]);
  const oneOfThree = (name: keyof typeof SAMPLER_FIELDS, amdName: string): number => {
    if (field(name) === 3) throw new InputError(`the S#'s ${amdName} is 3, which is reserved`);
    return field(name);
  };
  return {
    wraps: [field("wrapX"), field("wrapY"), field("wrapZ")],
    magFilter: field("magFilter") & 1 ? Filter.Linear : Filter.Nearest,
    minFilter: field("minFilter") & 1 ? Filter.Linear : Filter.Nearest,
    zFilter: oneOfThree("zFilter", "Z_FILTER"),
    mipFilter: oneOfThree("mipFilter", "MIP_FILTER"),
    reduction: oneOfThree("reduction", "FILTER_MODE"),
    maxAnisotropy: field("minFilter") & 2 ? 1 << Math.min(field("maxAnisotropy"), 4) : 1,
    minLod: field("minLod") / 256,
    maxLod: field("maxLod") / 256,
    lodBias: ((field("lodBias") << 18) >> 18) / 256,
    compare: field("compare"),
    border: field("border"),
    borderIndex: field("borderIndex"),
    unnormalised: field("unnormalised") === 1,
    seamlessCubes: field("disableCubeWrap") === 0,
    forceDegamma: field("forceDegamma") === 1,
    skipDegamma: field("skipDegamma") === 1,
  };
}

/** Whether a wrap mode leads to a border colour from the table. */
export function hasCustomBorder({ border, wraps }: SamplerDescriptor): boolean {
  return border === Border.Custom && wraps.some((wrap) => wrap >= Wrap.ClampToHalfBorder);
}

/** A job has no register for the table's address, so a region's name stands in for it. */
export function borderColorsIn(regions: readonly Region[]): Region | undefined {
  return regions.find(({ name }) => name === "borderColors");
}

/** The four words of a custom border colour, or else why there are none. */
export function customBorderColor({ borderIndex }: SamplerDescriptor, table: Region | undefined): number[] | string {
  if (!table) return `the S#'s BORDER_COLOR_TYPE is 3, and the job has no region "borderColors"`;
  const { buffer, byteOffset, length } = table.bytes;
  if (16 * borderIndex + 16 > length) {
    return `the S#'s BORDER_COLOR_PTR is ${borderIndex}, and "${table.name}" holds ${length >> 4} border colours`;
  }
  const view = new DataView(buffer, byteOffset + 16 * borderIndex);
  return [0, 4, 8, 12].map((offset) => view.getInt32(offset, true));
}
