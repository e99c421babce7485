/** Whether a descriptor can be bound for a use. Each function gives the descriptor, or else the cause. */

import { type ImageDescriptor, ImageType, isMultisampled, parseImageDescriptor } from "../guest/imageDescriptor.js";
import { Border, parseSamplerDescriptor, type SamplerDescriptor, Wrap } from "../guest/samplerDescriptor.js";
import type { TexelFormat } from "../guest/texelFormats.js";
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

/** Whether a module can convert the texels of a storage image. */
export function convertsInModule({ compression, sharedExponent, widths, name }: TexelFormat): boolean {
  return !compression && !sharedExponent && !widths.includes(24) && name !== "32_FLOAT_CLAMP";
}

function misuse({ format, type, size, layers, baseLayer }: ImageDescriptor, use: ImageUse): string | undefined {
  const samples = use === "sample" || use === "compare";
  const its = `the T#'s FORMAT is ${format.name}`;
  if (format.compression && !samples && use !== "load")
    return `${its}, which can only be sampled or loaded as components`;
  if (use === "atomic" && format.bytes !== 4) return `${its}, and this atomic needs 4 bytes a texel`;
  if (use === "store" && !convertsInModule(format)) return `${its}, to which only the interpreter stores`;
  if (samples && isMultisampled(type)) return `the T#'s TYPE is ${type}, a multisampled image, which can't be filtered`;
  if (samples && type === ImageType.Cube && (size[0] !== size[1] || layers - baseLayer < 6)) {
    return "the T#'s TYPE is a cube, but its WIDTH, HEIGHT, BASE_ARRAY and DEPTH don't give six square faces";
  }
  if (use === "compare" && format.holdsDepth && type === ImageType.Volume) {
    return "the T#'s TYPE is a volume, on which only the interpreter compares depths";
  }
  return undefined;
}

export function usableImage(words: readonly number[], use: ImageUse, { refuse }: PlanInputs): ImageDescriptor | string {
  const image = parsed(() => parseImageDescriptor(words)) ?? "the T# binds nothing";
  return typeof image === "string" ? image : (misuse(image, use) ?? refuse?.(words) ?? image);
}

export function usableSampler(words: readonly number[]): SamplerDescriptor | string {
  const sampler = parsed(() => parseSamplerDescriptor(words));
  if (typeof sampler === "string" || sampler.border !== Border.Custom) return sampler;
  const hasBorder = sampler.wraps.some((wrap) => wrap >= Wrap.ClampToHalfBorder);
  return hasBorder ? "the S#'s BORDER_COLOR_TYPE is 3, and there is no table of border colours" : sampler;
}

/** What is wrong with the descriptors of a miss, or `undefined` if they only need a slot. */
export function faultOf(miss: Miss, plan: Plan, inputs: PlanInputs): string | undefined {
  const use = plan.sites.find(({ pc }) => pc === miss.pc)?.use ?? "load";
  const sampler = use === "sample" || use === "compare" ? usableSampler(miss.sampler) : undefined;
  return [usableImage(miss.image, use, inputs), sampler].find((outcome) => typeof outcome === "string");
}
