import { bytesOf, Space, spaceOf } from "../ir/access.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { BufferWord, Op, type Value } from "../ir/operations.js";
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
import { keyOf, type Traced, Tracer } from "./tracer.js";

export interface Tracked {
  readonly plan: Plan;
  /** The place in the plan of each image access, and of each `BufferWord` whose V# is known. */
  readonly places: ReadonlyMap<Value, number>;
}

const READS: readonly PlannedBuffer["reads"][] = ["nothing", "addressing", "format"];

/** Distinct descriptors, in the order in which they are met. */
class Distinct {
  readonly list: PlannedDescriptor[] = [];
  private readonly places: Map<string, number> = new Map();

  add({ candidates }: Traced): number[] {
    return candidates.map((descriptor) => {
      const key = keyOf(descriptor);
      if (!this.places.has(key)) this.places.set(key, this.list.push(descriptor) - 1);
      return this.places.get(key) as number;
    });
  }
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

  constructor(private readonly fn: Fn) {
    this.tracer = new Tracer(fn);
  }

  addSite(value: Value): void {
    const { fn, tracer } = this;
    const request = imageRequestOf(fn, value, (operand) => operand);
    const image = tracer.trace(request.image);
    const sampler = "sampler" in request ? tracer.trace(request.sampler) : { candidates: [], isKnown: true };
    this.places.set(value, this.sites.length);
    this.sites.push({
      pc: fn.pc(value),
      use: useOf(request),
      mip: "sampler" in request || fn.possibleOnes(request.level) !== 0,
      images: this.images.add(image),
      samplers: this.samplers.add(sampler),
      imageIsKnown: image.isKnown,
      samplerIsKnown: sampler.isKnown,
    });
  }

  /** A V# that isn't known needs no candidates, since the module can read any at run time. */
  addBuffer(value: Value): void {
    const { fn } = this;
    const traced = this.tracer.traceKnown([0, 1, 2, 3].map((index) => fn.operand(value, index)));
    if (!traced) return;
    const [place] = this.buffers.add(traced);
    const word = fn.immediate(value);
    const reads = word === BufferWord.Base ? 0 : word === BufferWord.Format ? 2 : 1;
    this.reads[place] = Math.max(this.reads[place] ?? 0, reads);
    this.places.set(value, place);
  }

  finish(bufferLayout: Plan["bufferLayout"]): Tracked {
    const { images, samplers, sites, places } = this;
    const buffers = this.buffers.list.map((buffer, place) => ({ ...buffer, reads: READS[this.reads[place]] }));
    const { steps } = this.tracer;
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
    };
  }
}

export function isImageAccess(fn: Fn, value: Value): boolean {
  return isMemoryAccess(fn.op(value)) && spaceOf(fn.access(value)) === Space.Image;
}

/** Makes the plan of a simplified function, unless it uses no descriptor. */
export function trackResources(fn: Fn, architecture: Architecture): Tracked | undefined {
  // Every image access has a bundle.
  if (!fn.contains(Op.BufferWord) && !fn.contains(Op.Tuple)) return undefined;
  const live = liveValues(fn);
  let tracker: Tracker | undefined;
  for (let value = 0 as Value; value < fn.size; value++) {
    const isBuffer = fn.op(value) === Op.BufferWord;
    if (!live[value] || !(isBuffer || isImageAccess(fn, value))) continue;
    tracker ??= new Tracker(fn);
    if (isBuffer) tracker.addBuffer(value);
    else tracker.addSite(value);
  }
  return tracker?.finish(isGcn(architecture) ? "gcn" : "rdna");
}
