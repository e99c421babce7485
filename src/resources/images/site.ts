/** Lowers an image instruction to an access for each of its slots, of which at most one is taken. */

import { IMAGE_FIELDS } from "../../guest/imageDescriptor.js";
import { access, bytesOf, Space } from "../../ir/access.js";
import { ALWAYS } from "../../ir/fn.js";
import { ImageAction } from "../../ir/hostImages.js";
import { NO_VALUE, type Value } from "../../ir/operations.js";
import { isNonzero } from "../../semantics/bits.js";
import type { ImageRequest, SampleRequest } from "../../semantics/images/request.js";
import { fieldOf } from "../../semantics/memory/bufferAddress.js";
import type { Site } from "../plan.js";
import type { SiteShapes } from "../variant.js";
import { COMPONENTS, type ImageContext } from "./context.js";
import { Sampling } from "./sampling.js";
import { TexelAccess } from "./texels.js";

interface Choice {
  /** The descriptor. Where it is known it comes from the host's list, so the guest's own loads of it can go. */
  readonly words: readonly Value[];
  /** For each slot, whether it is the first that holds the descriptor. */
  readonly matches: readonly Value[];
  readonly isFound: Value;
}

function choose(
  context: ImageContext,
  words: readonly Value[],
  firstRows: readonly number[],
  isKnown: boolean,
): Choice {
  const { b } = context;
  const slots = firstRows.map((first) => context.rows(first, words.length >> 2));
  if (isKnown && slots.length === 1) return { words: slots[0], matches: [b.truth(true)], isFound: b.truth(true) };
  let isFound = b.truth(false);
  const matches = slots.map((slot) => {
    const difference = slot.reduce((bits, word, index) => b.or(bits, b.xor(word, words[index])), b.constant(0));
    const match = b.both(b.eq(difference, b.constant(0)), b.invert(isFound));
    isFound = b.either(isFound, match);
    return match;
  });
  return { words, matches, isFound };
}

/** A T# that binds nothing needs no slot: it reads zeros. */
function reportMiss(context: ImageContext, enabled: Value, image: Choice, sampler: Choice): void {
  const { b } = context;
  if (b.constantOf(b.both(image.isFound, sampler.isFound)) === 1) return;
  const [hasType, hasFormat] = [IMAGE_FIELDS.type, IMAGE_FIELDS.format].map((field) =>
    isNonzero(b, fieldOf(b, image.words, field)),
  );
  const isMissed = b.both(b.invert(b.both(image.isFound, sampler.isFound)), b.both(hasType, hasFormat));
  const address = context.address({
    action: ImageAction.Miss,
    operands: [b.constant(b.pc), ...image.words, ...sampler.words],
  });
  b.store(access(Space.Image, 4), b.both(enabled, isMissed), address, b.constant(0));
}

/** Nearly all sites are of this kind, which has nothing to choose or to report. */
function sampleKnown(context: ImageContext, request: SampleRequest, shapes: SiteShapes, imageSlots: number): Value {
  const [shape] = shapes.images;
  const [samplerShape] = shapes.samplers;
  const image = context.rows(2 * shape.slot, 2);
  const sampler = context.rows(2 * imageSlots + samplerShape.slot, 1);
  const words = new Sampling(context, { ...request, image, sampler }, shape, samplerShape, ALWAYS).lower();
  return context.b.tuple(words[0], words[1], words[2], words[3]);
}

export function lowerSite(
  context: ImageContext,
  request: ImageRequest,
  site: Site,
  shapes: SiteShapes,
  imageSlots: number,
): Value {
  const { b } = context;
  const isSettled = site.imageIsKnown && site.samplerIsKnown && shapes.images.length === 1;
  if (isSettled && "sampler" in request && shapes.samplers.length === 1) {
    return sampleKnown(context, request, shapes, imageSlots);
  }
  const image = choose(
    context,
    request.image,
    shapes.images.map(({ slot }) => 2 * slot),
    site.imageIsKnown,
  );
  const samplerRows = shapes.samplers.map(({ slot }) => 2 * imageSlots + slot);
  const sampler =
    "sampler" in request
      ? choose(context, request.sampler, samplerRows, site.samplerIsKnown)
      : { words: [], matches: [], isFound: b.truth(true) };
  reportMiss(context, request.enabled, image, sampler);

  const result = COMPONENTS.map(() => b.constant(0));
  const merge = (guard: Value, words: readonly Value[]): void => {
    for (let index = 0; index < words.length; index++) result[index] = b.select(guard, words[index], result[index]);
  };
  for (const [index, shape] of shapes.images.entries()) {
    const match = image.matches[index];
    if (!("sampler" in request)) {
      merge(match, new TexelAccess(context, { ...request, image: image.words }, shape, match).lower());
      continue;
    }
    const bound = { ...request, image: image.words, sampler: sampler.words };
    for (const [other, samplerShape] of shapes.samplers.entries()) {
      const guard = b.both(match, sampler.matches[other]);
      merge(guard, new Sampling(context, bound, shape, samplerShape, guard).lower());
    }
  }
  if (request.kind === "store") return NO_VALUE;
  if (request.kind !== "atomic") return b.tuple(result[0], result[1], result[2], result[3]);
  return bytesOf(request.what) === 8 ? b.pack(result[0], result[1]) : result[0];
}
