/**
 * Evaluates one plan for launch after launch. Working out a variant takes far longer than running the plan, so the cache
 * notes the bits of the descriptors that can have a say in it, and knows the variant when it sees them again.
 */

import { IMAGE_FIELDS } from "../guest/imageDescriptor.js";
import { bufferStartOf, endOf } from "./aliases.js";
import { type Plan, type PlanInputs, PlanRun } from "./plan.js";
import { usableImage } from "./usable.js";
import { bufferShape, chooseVariant, type Found, joined, keyOfVariant, type Resources, type Words } from "./variant.js";

export interface KeyedResources extends Omit<Resources, "variant"> {
  /** Of the variant. */
  readonly key: string;
}

/** A variant, and for each of its slots which of the plan's descriptors fills it. */
interface Choice {
  readonly key: string;
  readonly images: readonly number[];
  readonly samplers: readonly number[];
}

interface Entry {
  readonly bits: Int32Array;
  choice?: Choice;
  /** The bytes that each image takes if it is loaded from or written to, and otherwise 0. */
  extents?: readonly number[];
}

/** The cache starts afresh when it has this many. */
const MAX_ENTRIES = 4096;
const BASE_HIGH_MASK = (1 << IMAGE_FIELDS.baseHigh.width) - 1;
const BASE_UNIT = 256;

function imageStartOf(words: Words): number {
  return ((words[1] & BASE_HIGH_MASK) * 2 ** 32 + words[0]) * BASE_UNIT;
}

function pick(all: readonly Words[], indices: readonly number[]): Words[] {
  const picked: Words[] = new Array(indices.length);
  for (let slot = 0; slot < indices.length; slot++) picked[slot] = all[indices[slot]];
  return picked;
}

export class VariantCache {
  private run: PlanRun | undefined;
  /** By a hash of their bits. */
  private readonly entries: Map<number, Entry> = new Map();
  private bits: Int32Array = new Int32Array(256);
  private length = 0;
  /** The entries of a table share a slot if they are equal, so their addresses always count. */
  private readonly hasTable: boolean;

  constructor(private readonly plan: Plan) {
    this.hasTable = plan.images.some(({ count }) => count > 1);
  }

  evaluate(inputs: PlanInputs): KeyedResources {
    const { plan } = this;
    this.run ??= new PlanRun(plan, inputs);
    const { run } = this;
    run.restart(inputs);
    const foundImages = run.all(plan.images);
    const foundSamplers = run.all(plan.samplers);
    const foundBuffers = run.all(plan.buffers);
    // What the host says may change from one launch to the next.
    if (inputs.misses?.length || inputs.refuse || inputs.refuseSampler) {
      const { variant, ...words } = chooseVariant(plan, foundImages, foundSamplers, foundBuffers, inputs);
      return { key: keyOfVariant(variant), ...words };
    }

    const images = joined(foundImages);
    const samplers = joined(foundSamplers);
    const buffers = joined(foundBuffers);
    this.noteShapes(foundImages, foundSamplers, foundBuffers);
    let entry = this.entry();
    entry.extents ??= this.extentsOf(foundImages, inputs);
    if (this.hasTable || sharesMemory(images, entry.extents, buffers)) {
      for (const words of images) this.noteAddress(words);
      for (const words of buffers) this.noteAddress(words);
      entry = this.entry();
    }
    if (entry.choice === undefined) {
      const chosen = chooseVariant(plan, foundImages, foundSamplers, foundBuffers, inputs);
      entry.choice = {
        key: keyOfVariant(chosen.variant),
        images: chosen.images.map((words) => images.indexOf(words)),
        samplers: chosen.samplers.map((words) => samplers.indexOf(words)),
      };
    }
    const { choice } = entry;
    return {
      key: choice.key,
      images: pick(images, choice.images),
      samplers: pick(samplers, choice.samplers),
      buffers,
    };
  }

  private note(word: number): void {
    if (this.length === this.bits.length) this.grow();
    this.bits[this.length++] = word;
  }

  private grow(): void {
    this.bits = Int32Array.from([...this.bits, ...this.bits]);
  }

  private noteAddress(words: Words): void {
    this.note(words[0]);
    this.note(words[1]);
  }

  /** All of a T# but its address, all of an S#, and a V#'s shape. */
  private noteShapes(images: Found, samplers: Found, buffers: Found): void {
    const { plan } = this;
    this.length = 0;
    for (const found of images) {
      this.note(found.length);
      for (const words of found) {
        this.note(words[1] & ~BASE_HIGH_MASK);
        for (let word = 2; word < words.length; word++) this.note(words[word]);
      }
    }
    for (const found of samplers) {
      this.note(found.length);
      for (const words of found) for (const word of words) this.note(word);
    }
    for (let place = 0; place < buffers.length; place++) {
      const found = buffers[place];
      const shape = found.length > 0 ? bufferShape(found[0], plan.buffers[place], plan) : null;
      this.note(found.length);
      this.note(shape ? shape[0] | shape[2] : 0);
      this.note(shape?.[1] ?? 0);
    }
  }

  /** The entry for what has been noted. A new one takes the place of another with the same hash. */
  private entry(): Entry {
    const { bits, entries, length } = this;
    let hash = 0;
    for (let at = 0; at < length; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ bits[at], 0x9e37_79b1);
    // The engine keeps 30 bits without a box.
    hash >>>= 2;
    const known = entries.get(hash);
    if (known !== undefined && startsWith(bits, known.bits) && known.bits.length === length) return known;
    if (entries.size === MAX_ENTRIES) entries.clear();
    const entry = { bits: bits.slice(0, length), choice: undefined, extents: undefined };
    entries.set(hash, entry);
    return entry;
  }

  private extentsOf(found: Found, inputs: PlanInputs): number[] {
    const unsampled = this.plan.sites.filter(({ use }) => use !== "sample" && use !== "compare");
    return found.flatMap((descriptors, place) =>
      descriptors.map((words) => {
        const image = usableImage(words, "load", inputs);
        const counts = typeof image !== "string" && unsampled.some(({ images }) => images.includes(place));
        return counts ? endOf(image) - image.address : 0;
      }),
    );
  }
}

function startsWith(words: Int32Array, start: Int32Array): boolean {
  for (let at = 0; at < start.length; at++) if (words[at] !== start[at]) return false;
  return true;
}

/** Addresses have a say in a variant only if they make descriptors mean the same memory. */
function sharesMemory(images: readonly Words[], extents: readonly number[], buffers: readonly Words[]): boolean {
  for (let one = 0; one < images.length; one++) {
    if (extents[one] === 0) continue;
    const start = imageStartOf(images[one]);
    const end = start + extents[one];
    for (let other = 0; other < images.length; other++) {
      const otherStart = imageStartOf(images[other]);
      if (other !== one && extents[other] > 0 && otherStart >= start && otherStart < end) return true;
    }
    for (const words of buffers) if (bufferStartOf(words) >= start && bufferStartOf(words) < end) return true;
  }
  return false;
}
