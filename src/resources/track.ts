import { bytesOf, Space } from "../ir/access.js";
import { bufferFormOf, descriptorOf } from "../ir/bufferForms.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { Op, type Value } from "../ir/operations.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import { imageRequestOf } from "../lift/imageAccess.js";
import type { ImageRequest } from "../semantics/images/request.js";
import {
  type ImageUse,
  PLAN_VERSION,
  type Plan,
  type PlannedBuffer,
  type PlannedDescriptor,
  type Site,
} from "./plan.js";
import { areEqual } from "./steps.js";
import { type Traced, Tracer } from "./tracer.js";

export interface Tracked {
  readonly plan: Plan;
  /** The place in the plan of each image access, and of each `Descriptor` that is known. */
  readonly places: ReadonlyMap<Value, number>;
  /** Whether all descriptors are known, so that simplifying further wouldn't help. */
  readonly isComplete: boolean;
}

const READS: readonly PlannedBuffer["reads"][] = ["nothing", "addressing", "format"];

/** A site's descriptor, with its candidates' places. */
interface Placed {
  readonly words: readonly Value[];
  readonly places: readonly number[];
  readonly isKnown: boolean;
}

const NO_SAMPLER: Placed = { words: [], places: [], isKnown: true };

function areSame(one: PlannedDescriptor, other: PlannedDescriptor): boolean {
  return one.count === other.count && areEqual(one.words, other.words);
}

/** Distinct descriptors, in the order in which they are met. */
class Distinct {
  readonly list: PlannedDescriptor[] = [];
  latest: Placed = NO_SAMPLER;
  /** By the step of the first word, which nearly always tells them apart. */
  private readonly places: (number[] | undefined)[] = [];

  add({ candidates }: Traced): number[] {
    const places: number[] = new Array(candidates.length);
    for (let index = 0; index < places.length; index++) places[index] = this.placeOf(candidates[index]);
    return places;
  }

  private placeOf(descriptor: PlannedDescriptor): number {
    const first = descriptor.words[0];
    this.places[first] ??= [];
    for (const place of this.places[first]) if (areSame(this.list[place], descriptor)) return place;
    this.places[first].push(this.list.length);
    return this.list.push(descriptor) - 1;
  }
}

function wordsOf(fn: Fn, descriptor: Value): Value[] {
  return [fn.operand(descriptor, 0), fn.operand(descriptor, 1), fn.operand(descriptor, 2), fn.operand(descriptor, 3)];
}

function useOf(request: ImageRequest): ImageUse {
  if ("sampler" in request) return request.reference === undefined ? "sample" : "compare";
  if (request.kind === "store") return request.takes === "bits" ? "storeBits" : "store";
  if (request.kind === "atomic") return bytesOf(request.what) === 8 ? "wideAtomic" : "atomic";
  return request.gives === "bits" || request.gives === "signedBits" ? "loadBits" : "load";
}

class Tracker {
  private readonly tracer: Tracer;
  private readonly images: Distinct = new Distinct();
  private readonly samplers: Distinct = new Distinct();
  private readonly buffers: Distinct = new Distinct();
  /** For each buffer, a place in `READS`. */
  private readonly reads: number[] = [];
  private readonly sites: Site[] = [];
  private readonly places: Map<Value, number> = new Map();
  private readonly unknown: Set<Value> = new Set();

  constructor(private readonly fn: Fn) {
    this.tracer = new Tracer(fn);
  }

  addSite(value: Value): void {
    const { fn } = this;
    const request = imageRequestOf(fn, value);
    const image = this.placed(request.image, this.images);
    const sampler = "sampler" in request ? this.placed(request.sampler, this.samplers) : NO_SAMPLER;
    this.places.set(value, this.sites.length);
    this.sites.push({
      pc: fn.pc(value),
      use: useOf(request),
      mip: "sampler" in request || fn.possibleOnes(request.level) !== 0,
      images: image.places,
      samplers: sampler.places,
      imageIsKnown: image.isKnown,
      samplerIsKnown: sampler.isKnown,
    });
  }

  /** Sites that follow each other mostly name the very same words. */
  private placed(words: readonly Value[], distinct: Distinct): Placed {
    if (!areEqual(words, distinct.latest.words)) {
      const traced = this.tracer.trace(words);
      distinct.latest = { words, places: distinct.add(traced), isKnown: traced.isKnown };
    }
    return distinct.latest;
  }

  /** A V# that isn't known needs no candidates, since the module can read any at run time. */
  addBuffer(descriptor: Value, reads: PlannedBuffer["reads"]): void {
    const { fn, places } = this;
    // Such a V# is the shader's own work.
    if (fn.isConstant(fn.operand(descriptor, 3)) || this.unknown.has(descriptor)) return;
    const place = places.get(descriptor) ?? this.placeBuffer(descriptor);
    if (place !== undefined) this.reads[place] = Math.max(this.reads[place] ?? 0, READS.indexOf(reads));
  }

  private placeBuffer(descriptor: Value): number | undefined {
    const traced = this.tracer.traceKnown(wordsOf(this.fn, descriptor));
    if (traced) this.places.set(descriptor, this.buffers.add(traced)[0]);
    else this.unknown.add(descriptor);
    return this.places.get(descriptor);
  }

  finish(bufferLayout: Plan["bufferLayout"]): Tracked {
    const { images, samplers, sites, places } = this;
    const buffers = this.buffers.list.map((buffer, place) => ({
      words: buffer.words,
      count: buffer.count,
      reads: READS[this.reads[place]],
    }));
    const steps = this.tracer.steps.list;
    return {
      plan: {
        version: PLAN_VERSION,
        bufferLayout,
        steps,
        images: images.list,
        samplers: samplers.list,
        buffers,
        sites,
      },
      places,
      isComplete: this.unknown.size === 0 && sites.every((site) => site.imageIsKnown && site.samplerIsKnown),
    };
  }
}

/** Makes the plan of a simplified function, unless it uses no descriptor. */
export function trackResources(fn: Fn, architecture: Architecture): Tracked | undefined {
  // The address of any access through a descriptor is one.
  if (!fn.contains(Op.Tuple)) return undefined;
  // After the loop, this read would make the engine leave its optimised code again and again.
  const bufferLayout = isGcn(architecture) ? "gcn" : "rdna";
  const live = liveValues(fn);
  let tracker: Tracker | undefined;
  for (const value of fn.landmarks) {
    if (!live[value] || !isMemoryAccess(fn.op(value))) continue;
    const form = bufferFormOf(fn.access(value));
    if (form === undefined && !fn.accesses(value, Space.Image)) continue;
    tracker ??= new Tracker(fn);
    if (form) tracker.addBuffer(descriptorOf(fn, value), form.reads);
    else tracker.addSite(value);
  }
  return tracker?.finish(bufferLayout);
}
