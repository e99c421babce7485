/** From a plan and one launch to the descriptors to bind, and to all that a compile may read of them. */

import {
  ADD_LANE_ID,
  FORMAT,
  INDEX_STRIDE,
  RANGE_MODE,
  STRIDE,
  SWIZZLE_ENABLE,
  TYPE,
} from "../guest/bufferDescriptor.js";
import { type DescriptorField, DST_SEL, fieldIn, type Selector } from "../guest/descriptorField.js";
import { GCN_BUFFER_FIELDS } from "../guest/gcnDescriptors.js";
import { type ImageDescriptor, ImageType } from "../guest/imageDescriptor.js";
import { type SamplerDescriptor, Wrap } from "../guest/samplerDescriptor.js";
import { NumberKind } from "../guest/texelFormats.js";
import { Aliases } from "./aliases.js";
import { type ImageUse, type Plan, type PlanInputs, type PlannedBuffer, PlanRun, type Site } from "./plan.js";
import { usableImage, usableSampler } from "./usable.js";

/** An image that is reached as raw texels, which the module converts. */
export interface StorageShape {
  readonly bytes: number;
  /** Each has a binding of its own. */
  readonly levels: number;
  /** Only there for an image that stays in guest memory, and has no bindings. */
  readonly baseLevel?: number;
  /** Absent where the instruction converts nothing. */
  readonly format?: number;
  readonly selectors?: readonly Selector[];
}

export interface ImageShape {
  readonly slot: number;
  readonly type: ImageType;
  /** Of a sampled image. A compare of a format without depth gives `zeros`. */
  readonly texels?: "float" | "uint" | "sint" | "depth" | "zeros";
  readonly hasMinLod?: boolean;
  readonly storage?: StorageShape;
}

export interface SamplerShape {
  readonly slot: number;
  readonly unnormalised: boolean;
  /** Only said where the site may sample a cube. */
  readonly cubeSeams: boolean;
  /** For each axis, a mode that the module must help the host's border with, or null. Absent if there is none. */
  readonly wraps?: readonly (Wrap | null)[];
  /** Where it overrides the T#'s format. */
  readonly srgb?: boolean;
}

export interface SiteShapes {
  readonly images: readonly ImageShape[];
  readonly samplers: readonly SamplerShape[];
}

/** The bits of a V#'s words 1 and 3 that the module has built in, and 1 if its base and stride are multiples of 4. */
export type BufferShape = readonly [swizzle: number, flags: number, aligned: number];

/** Two launches with equal variants share a module. It holds no address and no size. */
export interface Variant {
  readonly imageSlots: number;
  readonly sites: readonly SiteShapes[];
  readonly buffers: readonly (BufferShape | null)[];
}

export interface Resources {
  /** The words in each slot. */
  readonly images: readonly (readonly number[])[];
  readonly samplers: readonly (readonly number[])[];
  readonly buffers: readonly (readonly number[])[];
  readonly variant: Variant;
}

export type Words = readonly number[];
/** For each of the plan's entries of one kind, its descriptors in a launch. */
export type Found = readonly (readonly Words[])[];

/** A host has few bindings, so the later entries of a table get a slot only once they are missed. */
const MAX_FROM_TABLE = { images: 32, samplers: 8 };
/** Some hosts have no more samplers than this. In a longer plan, equal S#s share a slot. */
const MAX_SAMPLERS_APART = 32;

function maskOf(...fields: DescriptorField[]): number {
  return fields.reduce((mask, { offset, width }) => mask | (((1 << width) - 1) << offset), 0);
}

const SWIZZLE_MASK = maskOf(SWIZZLE_ENABLE);
const { dataFormat, numberFormat, elementSize } = GCN_BUFFER_FIELDS;

/** The fields of a V#'s word 3. `bound` is 0 in one that binds nothing, and `swizzled` count only under a swizzle. */
const BUFFER_FLAGS = {
  rdna: {
    bound: FORMAT,
    addressing: maskOf(ADD_LANE_ID, RANGE_MODE, TYPE),
    swizzled: maskOf(INDEX_STRIDE),
    format: maskOf(FORMAT, ...DST_SEL),
  },
  gcn: {
    bound: dataFormat,
    addressing: maskOf(ADD_LANE_ID, TYPE),
    swizzled: maskOf(INDEX_STRIDE, elementSize),
    format: maskOf(dataFormat, numberFormat, ...DST_SEL),
  },
};

export function bufferShape(words: Words, { reads }: PlannedBuffer, { bufferLayout }: Plan): BufferShape | null {
  if (reads === "nothing") return null;
  const flags = BUFFER_FLAGS[bufferLayout];
  const swizzle = words[1] & SWIZZLE_MASK;
  const addressing = words[3] & (flags.addressing | (swizzle ? flags.swizzled : 0));
  const isBound = Math.min(fieldIn(words, flags.bound), 1) << flags.bound.offset;
  const aligned = ((words[0] | fieldIn(words, STRIDE)) & 3) === 0 ? 1 : 0;
  return [swizzle, addressing | (reads === "format" ? words[3] & flags.format : isBound), aligned];
}

function texelsOf({ format }: ImageDescriptor, use: ImageUse): ImageShape["texels"] {
  if (use === "compare") return format.holdsDepth ? "depth" : "zeros";
  return format.kind === NumberKind.Uint ? "uint" : format.kind === NumberKind.Sint ? "sint" : "float";
}

function imageShape(slot: number, image: ImageDescriptor, { use, mip }: Site, aliases: Aliases): ImageShape {
  const { type, format, selectors, baseLevel, lastLevel, minLod } = image;
  if (use === "sample" || use === "compare")
    return { slot, type, texels: texelsOf(image, use), hasMinLod: minLod > baseLevel };
  if (use === "load" && (format.compression || !(aliases.isWritten(image) || aliases.staysInMemory(image))))
    return { slot, type, texels: texelsOf(image, use) };
  const conversion = use === "load" || use === "store" ? { format: format.id, selectors } : {};
  const levels = mip ? lastLevel - baseLevel + 1 : 1;
  const place = aliases.staysInMemory(image) ? { baseLevel } : {};
  return { slot, type, storage: { bytes: format.bytes, levels, ...place, ...conversion } };
}

function samplerShape(slot: number, sampler: SamplerDescriptor, hasCube: boolean): SamplerShape {
  const { unnormalised, seamlessCubes, forceDegamma, skipDegamma } = sampler;
  const srgb = skipDegamma ? false : forceDegamma || undefined;
  const helped = sampler.wraps.map((wrap) =>
    wrap >= Wrap.ClampToHalfBorder && wrap !== Wrap.ClampToBorder ? wrap : null,
  );
  const wraps = helped.some((wrap) => wrap !== null) ? helped : undefined;
  return { slot, unnormalised, cubeSeams: hasCube && !seamlessCubes, wraps, srgb };
}

/** Hands out slots. What the plan tells apart has its own, so that a variant doesn't depend on which addresses are equal. */
class Slots<Descriptor> {
  readonly words: Words[] = [];
  private readonly byName: Map<string, number> = new Map();

  constructor(
    private readonly maxFromTable: number,
    private readonly sharesEqual: boolean = false,
  ) {}

  /** The slots of those of the candidates that are usable, each with its descriptor. */
  take(
    planned: readonly (readonly [place: number, found: readonly Words[]])[],
    missed: Words[],
    parse: (words: Words) => Descriptor | undefined,
  ): Map<number, Descriptor> {
    const taken = new Map<number, Descriptor>();
    const add = (name: string, words: Words): void => {
      const descriptor = parse(words);
      if (descriptor === undefined) return;
      if (!this.byName.has(name)) this.byName.set(name, this.words.push(words) - 1);
      taken.set(this.byName.get(name) as number, descriptor);
    };
    for (const [place, found] of planned) {
      if (found.length === 1) add(this.sharesEqual ? found[0].join() : `#${place}`, found[0]);
      else for (const words of found) if (taken.size < this.maxFromTable) add(words.join(), words);
    }
    for (const words of missed) {
      if (![...taken.keys()].some((slot) => this.words[slot].join() === words.join())) add(words.join(), words);
    }
    return taken;
  }
}

/** Several times quicker than `flat`. */
export function joined(found: Found): Words[] {
  const all: Words[] = [];
  for (const descriptors of found) for (const words of descriptors) all.push(words);
  return all;
}

/** A descriptor that is malformed, or that can't be read, gets no slot. That is an error only if the module then misses it. */
export function evaluatePlan(plan: Plan, inputs: PlanInputs): Resources {
  const run = new PlanRun(plan, inputs);
  return chooseVariant(plan, run.all(plan.images), run.all(plan.samplers), run.all(plan.buffers), inputs);
}

/** The slots hold the very arrays that were found. */
export function chooseVariant(
  plan: Plan,
  imageWords: Found,
  samplerWords: Found,
  bufferWords: Found,
  inputs: PlanInputs,
): Resources {
  const imageSlots = new Slots<ImageDescriptor>(MAX_FROM_TABLE.images);
  const samplerSlots = new Slots<SamplerDescriptor>(MAX_FROM_TABLE.samplers, plan.samplers.length > MAX_SAMPLERS_APART);
  const { distinct, placeOfSite } = distinctSites(plan.sites);
  const taken = distinct.map((site) => {
    const misses = inputs.misses?.filter(({ pc }) => pc === site.pc) ?? [];
    const samples = site.use === "sample" || site.use === "compare";
    const images = imageSlots.take(
      site.images.map((place) => [place, imageWords[place]]),
      site.imageIsKnown ? [] : misses.map(({ image }) => image),
      (words) => accepted(usableImage(words, site.use, inputs)),
    );
    const samplers = samplerSlots.take(
      site.samplers.map((place) => [place, samplerWords[place]]),
      site.samplerIsKnown || !samples ? [] : misses.map(({ sampler }) => sampler),
      (words) => accepted(usableSampler(words, inputs)),
    );
    return { site, images, samplers };
  });

  const allBuffers = joined(bufferWords);
  const aliases = new Aliases(taken, allBuffers);
  const shapes = taken.map(({ site, images, samplers }) => {
    const hasCube = [...images.values()].some(({ type }) => type === ImageType.Cube);
    return {
      images: [...images].map(([slot, image]) => imageShape(slot, image, site, aliases)),
      samplers: [...samplers].map(([slot, sampler]) => samplerShape(slot, sampler, hasCube)),
    };
  });
  const sites = placeOfSite.map((place) => shapes[place]);
  const buffers = bufferWords.map((found, place) =>
    found.length > 0 ? bufferShape(found[0], plan.buffers[place], plan) : null,
  );
  return {
    images: imageSlots.words,
    samplers: samplerSlots.words,
    buffers: allBuffers,
    variant: { imageSlots: imageSlots.words.length, sites, buffers },
  };
}

/** Most of a shader's sites use the same known descriptors in the same way as another, and so have the same shapes. */
function distinctSites(sites: readonly Site[]): { distinct: Site[]; placeOfSite: number[] } {
  const distinct: Site[] = [];
  const latestByImage: (number | undefined)[] = [];
  const placeOfSite = sites.map((site) => {
    if (!site.imageIsKnown || !site.samplerIsKnown) return distinct.push(site) - 1;
    const latest = latestByImage[site.images[0]];
    const other = latest === undefined ? undefined : distinct[latest];
    const isAlike = other?.use === site.use && other.mip === site.mip && other.samplers[0] === site.samplers[0];
    if (!isAlike) latestByImage[site.images[0]] = distinct.push(site) - 1;
    return latestByImage[site.images[0]] as number;
  });
  return { distinct, placeOfSite };
}

function accepted<Descriptor>(outcome: Descriptor | string): Descriptor | undefined {
  return typeof outcome === "string" ? undefined : outcome;
}

/** As `JSON.stringify` writes it, which takes several times as long for the usual site. */
function textOf(shapes: SiteShapes): string {
  const { images, samplers } = shapes;
  if (images.length !== 1 || samplers.length !== 1) return JSON.stringify(shapes);
  const [{ slot, type, texels, hasMinLod }] = images;
  const [sampler] = samplers;
  if (sampler.wraps !== undefined || sampler.srgb !== undefined) return JSON.stringify(shapes);
  return (
    `{"images":[{"slot":${slot},"type":${type},"texels":"${texels}","hasMinLod":${hasMinLod}}],` +
    `"samplers":[{"slot":${sampler.slot},"unnormalised":${sampler.unnormalised},"cubeSeams":${sampler.cubeSeams}}]}`
  );
}

/** The variant as JSON. Sites share their shapes, and each of those is written out once. */
export function keyOfVariant({ imageSlots, sites, buffers }: Variant): string {
  const texts = new Map<SiteShapes, string>();
  for (const shapes of sites) if (!texts.has(shapes)) texts.set(shapes, textOf(shapes));
  const ofSites = sites.map((shapes) => texts.get(shapes));
  const ofBuffers = buffers.map((shape) => (shape ? `[${shape[0]},${shape[1]},${shape[2]}]` : "null"));
  return `{"imageSlots":${imageSlots},"sites":[${ofSites.join()}],"buffers":[${ofBuffers.join()}]}`;
}
