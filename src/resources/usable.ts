/** Whether a descriptor can be bound for a use. Each function gives the descriptor, or else the cause. */

import { type ImageDescriptor, ImageType, isMultisampled, parseImageDescriptor } from "../guest/imageDescriptor.js";
import { parseSamplerDescriptor, type SamplerDescriptor } from "../guest/samplerDescriptor.js";
import { InputError } from "../isa/errors.js";
import type { ImageUse, Miss, Plan, PlanInputs } from "./plan.js";

function parsed<Descriptor>(parse: () => Descriptor): Descriptor | string {
  try {
    return parse();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function misuse({ format, type, size, layers, baseLayer }: ImageDescriptor, use: ImageUse): string | undefined {
  const samples = use === "sample" || use === "compare";
  const its = `the T#'s FORMAT is ${format.name}`;
  if (format.compression && !samples && use !== "load")
    return `${its}, which can only be sampled or loaded as components`;
  const needed = use === "atomic" ? 4 : use === "wideAtomic" ? 8 : format.bytes;
  if (format.bytes !== needed) return `${its}, and this atomic needs ${needed} bytes a texel`;
  if (samples && isMultisampled(type)) return `the T#'s TYPE is ${type}, a multisampled image, which can't be filtered`;
  if (samples && type === ImageType.Cube && (size[0] !== size[1] || layers - baseLayer < 6)) {
    return "the T#'s TYPE is a cube, but its WIDTH, HEIGHT, BASE_ARRAY and DEPTH don't give six square faces";
  }
  return undefined;
}

export function usableImage(words: readonly number[], use: ImageUse, { refuse }: PlanInputs): ImageDescriptor | string {
  const image = parsed(() => parseImageDescriptor(words)) ?? "the T# binds nothing";
  return typeof image === "string" ? image : (misuse(image, use) ?? refuse?.(words) ?? image);
}

export function usableSampler(words: readonly number[], { refuseSampler }: PlanInputs): SamplerDescriptor | string {
  const sampler = parsed(() => parseSamplerDescriptor(words));
  return typeof sampler === "string" ? sampler : (refuseSampler?.(words) ?? sampler);
}

/** What is wrong with the descriptors of a miss, or `undefined` if they only need a slot. */
export function faultOf(miss: Miss, plan: Plan, inputs: PlanInputs): string | undefined {
  const use = plan.sites.find(({ pc }) => pc === miss.pc)?.use ?? "load";
  const sampler = use === "sample" || use === "compare" ? usableSampler(miss.sampler, inputs) : undefined;
  return [usableImage(miss.image, use, inputs), sampler].find((outcome) => typeof outcome === "string");
}
