/** Checks the options of the library's functions, whose callers may not use TypeScript. */

import * as v from "valibot";
import type { Overrides } from "../formats/contents.js";
import { word } from "../formats/jobSchema.js";
import { oneOf, only, validate } from "../formats/validate.js";
import { MAX_LDS_BYTES } from "../guest/computeRegisters.js";
import { parseImageHints } from "../guest/imageHints.js";
import { ALIGNMENTS } from "../guest/shader.js";
import { MAX_ATTRIBUTES } from "../guest/stages.js";
import { DEFAULT_TARGET, type Target } from "../ir/target.js";
import type { KernelOptions, ShrinkOptions, TranslationOptions } from "./types.js";

const count = v.pipe(v.number(), v.integer(), v.minValue(0));

const translation = {
  float: v.optional(v.picklist(["fast", "exact"])),
  lanes: v.optional(v.picklist(["auto", "wave"])),
};

const targetFields = Object.entries(DEFAULT_TARGET).map(([key, value]) => {
  const field =
    key === "subgroupSize" ? v.picklist([4, 8, 16, 32, 64]) : typeof value === "number" ? count : v.boolean();
  return [key, v.optional(field, value)];
});

export function checkTranslationOptions(options: unknown): TranslationOptions {
  return validate(only(translation), options);
}

export const compileOptionEntries = {
  ...translation,
  target: v.optional(only(Object.fromEntries(targetFields)) as unknown as v.GenericSchema<object, Target>, {}),
};

export function checkCompileOptions(options: unknown): TranslationOptions & { readonly target: Target } {
  return validate(only(compileOptionEntries), options);
}

const alignment = v.optional(oneOf(ALIGNMENTS));

const shaderOptions = only({
  arch: v.string(),
  wave: v.picklist([32, 64]),
  workgroupSize: v.strictTuple([count, count, count]),
  userDataWords: v.optional(count, 0),
  registers: v.optional(v.unknown(), {}),
  alignment,
});

export function checkShaderOptions(options: unknown): v.InferOutput<typeof shaderOptions> {
  return validate(shaderOptions, options);
}

export function checkListOptions(options: unknown): Pick<KernelOptions, "arch"> {
  return validate(only({ arch: v.optional(v.string()) }), options);
}

export function checkRunOptions(options: unknown): { readonly budget?: number } {
  return validate(only({ budget: v.optional(v.pipe(v.number(), v.minValue(0))) }), options);
}

export function checkDeviceOptions(options: unknown): { readonly device?: string; readonly validate?: boolean } {
  return validate(only({ device: v.optional(v.string()), validate: v.optional(v.boolean()) }), options);
}

/** An array of wider numbers would be cut to bytes in silence. The tag also holds for an array of another realm. */
export function checkBytes(given: Uint8Array, what: string): Uint8Array {
  const type = Object.prototype.toString.call(given).slice("[object ".length, -1);
  if (type !== "Uint8Array") throw new TypeError(`${what} must be a Uint8Array, but its type is ${type}`);
  return given;
}

const kernelOptions = only({
  alignment,
  arch: v.optional(v.string()),
  workgroupSize: v.optional(v.strictTuple([count, count, count])),
  dynamicLds: v.optional(count),
  stackBytes: v.optional(count),
});

export function checkKernelOptions(options: unknown): KernelOptions {
  return validate(kernelOptions, options);
}

const placed = {
  location: v.pipe(count, v.maxValue(MAX_ATTRIBUTES - 1)),
  parameter: v.pipe(count, v.maxValue(MAX_ATTRIBUTES)),
  channels: v.pipe(count, v.maxValue(15)),
};

const varying = v.variant("interpolation", [
  only({ ...placed, interpolation: v.literal("flat"), vertex: v.picklist([0, 1, 2]) }),
  only({
    ...placed,
    interpolation: v.picklist(["perspective", "linear"]),
    at: oneOf(["center", "centroid", "sample"]),
  }),
]);

/** `Overrides` as JSON can hold them. */
export const overrideEntries = {
  arch: v.optional(v.string()),
  wave: v.optional(v.picklist([32, 64])),
  stage: v.optional(oneOf(["compute", "vertex", "pixel"])),
  workgroupSize: v.optional(v.strictTuple([count, count, count])),
  userDataWords: v.optional(v.pipe(count, v.maxValue(32))),
  ldsBytes: v.optional(v.pipe(count, v.maxValue(MAX_LDS_BYTES))),
  registers: v.optional(v.record(v.string(), word)),
  images: v.optional(v.record(v.pipe(v.string(), v.digits("expected a slot's number")), v.string())),
  varyings: v.optional(v.pipe(v.array(varying), v.maxLength(MAX_ATTRIBUTES))),
  kernel: v.optional(v.string()),
  dynamicLds: v.optional(count),
  stackBytes: v.optional(count),
  alignment,
};

export function overridesFrom({
  images,
  ...rest
}: v.InferOutput<v.ObjectSchema<typeof overrideEntries, undefined>>): Overrides {
  return { ...rest, images: images && parseImageHints(images) };
}

const bytes = v.optional(v.instance(Uint8Array));

export function checkFileOptions(options: unknown): Overrides {
  const { header, fetch, ...rest } = validate(only({ ...overrideEntries, header: bytes, fetch: bytes }), options);
  return { ...overridesFrom(rest), header, fetch };
}

const shrinkOptions = only({
  arch: v.optional(v.string()),
  wave: v.optional(v.picklist([32, 64])),
  explain: v.optional(v.boolean()),
  keepNans: v.optional(v.boolean()),
});

export function checkShrinkOptions(options: unknown): ShrinkOptions {
  return validate(shrinkOptions, options);
}
