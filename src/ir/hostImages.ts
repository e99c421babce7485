/** What an access to `Space.Image` does once resources are bound: one instruction of the host's, on constant bindings. */

import { bundle, unbundle } from "./bundles.js";
import type { Fn } from "./fn.js";
import type { IrBuilder } from "./irBuilder.js";
import type { Value } from "./operations.js";

/** The bindings of a stage's resource set that come before its images and samplers. */
export const enum ResourceBinding {
  /** A storage buffer of the descriptors' words: eight for each image slot, then four for each sampler slot. */
  Descriptors,
  /** A storage buffer of `MISS_RECORDS` records of `MissWord`s, zeroed before the launch. */
  Miss,
  Count,
}

/** A miss takes the record that its words hash to, so one launch reports many. A power of two. */
export const MISS_RECORDS = 256;

/** A use of a descriptor that has no slot. */
export const enum MissWord {
  Happened,
  Pc,
  Image,
  Sampler = 10,
  Count = 14,
}

export const enum ImageAction {
  /** These three take a bias, a level of detail, and two gradients. */
  SampleImplicit,
  SampleLod,
  SampleGrad,
  /** Takes a constant: the component. */
  Gather,
  /** Takes a level. */
  Fetch,
  /** A load, a store or an atomic, as the operation says. */
  Storage,
  /** The differences of the coordinates across a quad of pixels. */
  AlongX,
  AlongY,
  /** Takes a constant: which four words of the descriptors. */
  DescriptorRow,
  /** Takes the `MissWord`s from `Pc` on. */
  Miss,
}

export const VIEWS = ["1d", "2d", "3d", "cubeArray", "1dArray", "2dArray"] as const;
export type View = (typeof VIEWS)[number];

/** What a sampled image gives, or the format of a storage image. */
export const TEXELS = ["float", "uint", "sint", "depth", "r8ui", "r16ui", "r32ui", "rg32ui", "rgba32ui"] as const;
export type Texels = (typeof TEXELS)[number];

export interface HostImage {
  readonly binding: number;
  readonly view: View;
  readonly texels: Texels;
}

export interface HostImageAccess {
  readonly action: ImageAction;
  readonly set: number;
  readonly image?: HostImage;
  /** The binding. */
  readonly sampler?: number;
  readonly coordinates?: readonly Value[];
  /** None, or one for a depth compare. */
  readonly reference?: readonly Value[];
  /** Constants. */
  readonly offsets?: readonly Value[];
  /** What the action takes. */
  readonly operands?: readonly Value[];
}

/** The bundle holds constants that describe the access, and then each list behind its length. */
export function packHostAccess(b: IrBuilder, access: HostImageAccess): Value {
  const { action, set, sampler = 0, coordinates = [], reference = [], offsets = [], operands = [] } = access;
  const { binding = 0, view = "2d", texels = "float" } = access.image ?? {};
  const head = [action, set, sampler, binding, VIEWS.indexOf(view), TEXELS.indexOf(texels)];
  const lists = [coordinates, reference, offsets, operands].flatMap((list) => [b.constant(list.length), ...list]);
  return bundle(b, [...head.map((number) => b.constant(number)), ...lists]);
}

export function unpackHostAccess(fn: Fn, address: Value): Required<HostImageAccess> {
  const words = unbundle(fn, address);
  const [action, set, sampler, binding, view, texels] = words.splice(0, 6).map((word) => fn.immediate(word));
  const list = (): Value[] => words.splice(0, 1 + fn.immediate(words[0])).slice(1);
  const image = { binding, view: VIEWS[view], texels: TEXELS[texels] };
  return { action, set, sampler, image, coordinates: list(), reference: list(), offsets: list(), operands: list() };
}
