/** Checks the options of the library's functions, whose callers may not use TypeScript. */

import * as v from "valibot";
import { oneOf, only, validate } from "../formats/validate.js";
import { ALIGNMENTS, type Alignment } from "../guest/shader.js";
import { DEFAULT_TARGET, type Target } from "../ir/target.js";
import type { KernelOptions, TranslationOptions } from "./types.js";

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

const compileOptions = only({ ...translation, target: v.optional(only(Object.fromEntries(targetFields)), {}) });

export function checkCompileOptions(options: unknown): TranslationOptions & { readonly target: Target } {
  const { target, ...rest } = validate(compileOptions, options);
  return { ...rest, target: target as unknown as Target };
}

const alignment = v.optional(oneOf(ALIGNMENTS));

export function checkAlignment(given: unknown): Alignment | undefined {
  return validate(only({ alignment }), { alignment: given }).alignment;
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
