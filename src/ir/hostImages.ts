/** What an access to `Space.Image` does once resources are bound: one instruction of the host's, on constant bindings. */

import { BundleReader, BundleWriter } from "./bundles.js";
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

const NO_IMAGE: HostImage = { binding: 0, view: "2d", texels: "float" };

export function packHostAccess(b: IrBuilder, set: number, access: HostImageAccess): Value {
  const { binding, view, texels } = access.image ?? NO_IMAGE;
  const writer = new BundleWriter();
  const { header } = writer;
  header.put(access.action, 4);
  header.put(set, 2);
  header.put(VIEWS.indexOf(view), 3);
  header.put(TEXELS.indexOf(texels), 4);
  writer.optional(b.constant(binding | ((access.sampler ?? 0) << 16)));
  writer.list(access.coordinates);
  writer.list(access.reference);
  writer.list(access.offsets);
  writer.list(access.operands);
  return writer.finish(b);
}

export interface BoundImageAccess extends Required<HostImageAccess> {
  readonly set: number;
}

export function unpackHostAccess(fn: Fn, address: Value): BoundImageAccess {
  const reader = new BundleReader(fn, address);
  const { header } = reader;
  const action = header.take(4);
  const set = header.take(2);
  const view = VIEWS[header.take(3)];
  const texels = TEXELS[header.take(4)];
  const bindings = fn.immediate(reader.optional() as Value);
  return {
    action,
    set,
    image: { binding: bindings & 0xffff, view, texels },
    sampler: bindings >>> 16,
    coordinates: reader.list(),
    reference: reader.list(),
    offsets: reader.list(),
    operands: reader.list(),
  };
}
