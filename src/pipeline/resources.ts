import type { Shader } from "../guest/shader.js";
import { Op } from "../ir/operations.js";
import { formatPc, InputError } from "../isa/errors.js";
import type { FloatContext } from "../passes/floats/lowerFloat.js";
import { assumeResources } from "../resources/assumedImages.js";
import { BindingList, IMAGE_SETS, type ResourceInfo } from "../resources/bindings.js";
import { bindResources } from "../resources/bindResources.js";
import { type Tracked, trackResources } from "../resources/track.js";
import { evaluatePlan, keyOfVariant, type Variant } from "../resources/variant.js";

import type { Compilation } from "./compilation.js";
import type { CompileOptions } from "./options.js";
import { simplify, simplifyScalars } from "./simplify.js";

const PLAN_ASSUMPTION =
  "a launch writes the memory of its descriptors only if it has s_dcache_inv or loads them with glc";
const IMAGE_ASSUMPTION = "a launch doesn't sample what it writes, or reach an image's memory through a pointer too";

/** Without a launch, buffers are read at run time. */
const NO_VARIANT: Variant = { imageSlots: 0, sites: [], buffers: [] };

/** Simplifies as far as the plan needs. The rest goes further once the descriptors are bound. */
export function track(work: Compilation, shader: Shader): Tracked | undefined {
  if (shader.stage !== "pixel") {
    simplifyScalars(work, shader);
    const tracked = trackResources(work.fn, shader);
    if (tracked === undefined || tracked.isComplete) return tracked;
  }
  if (!work.isSimple) simplify(work, shader);
  return trackResources(work.fn, shader);
}

export function bindDescriptors(
  work: Compilation,
  shader: Shader,
  { approximate }: FloatContext,
  { inputs, assumedImages }: CompileOptions,
): ResourceInfo | null {
  const tracked = track(work, shader);
  work.observe?.("trackResources");
  if (tracked === undefined) return null;
  const { plan } = tracked;
  const lacksImages = inputs === undefined && plan.sites.length > 0;
  if (lacksImages && !assumedImages) {
    throw new InputError(
      `${formatPc(plan.sites[0].pc)}: a shader that uses images is compiled for the descriptors of a launch, and none was given; use a job or analyse`,
    );
  }
  const found = lacksImages ? assumeResources(plan, shader, assumedImages ?? {}) : inputs && evaluatePlan(plan, inputs);
  const variant = found?.variant ?? NO_VARIANT;
  const bindings = new BindingList();
  const binding = { plan, places: tracked.places, stage: shader.stage, variant, bindings, approximate };
  // Until a V#'s type is known, a load keeps the old contents of its registers alive.
  if (work.fn.contains(Op.BufferFlag)) work.isSimple = false;
  work.run(bindResources, binding);
  return {
    set: IMAGE_SETS[shader.stage],
    plan,
    variant: found ? keyOfVariant(variant) : null,
    bindings: bindings.all,
  };
}

export function assumptionsOf(resources: ResourceInfo | null): string[] {
  if (resources === null || resources.variant === null) return [];
  return resources.plan.sites.length > 0 ? [PLAN_ASSUMPTION, IMAGE_ASSUMPTION] : [PLAN_ASSUMPTION];
}
