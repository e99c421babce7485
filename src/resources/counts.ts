import { InputError } from "../isa/errors.js";
import type { ResourceInfo } from "./bindings.js";
import type { PlanInputs } from "./plan.js";
import { evaluatePlan } from "./variant.js";

const KINDS = ["samplers", "images", "buffers"] as const;

export type Counts = Readonly<Record<(typeof KINDS)[number], number>>;

/** The slots that a plan asks for in a launch. Without one, its entries. */
export function countPlanned(resources: ResourceInfo | null, inputs: PlanInputs | undefined): Counts {
  const planned = resources && (inputs ? evaluatePlan(resources.plan, inputs) : resources.plan);
  const { samplers = [], images = [], buffers = [] } = planned ?? {};
  return { samplers: samplers.length, images: images.length, buffers: buffers.length };
}

/** Checks a job's `plan` against the sum over its shaders. */
export function checkCounts(expected: Partial<Counts> | undefined, shaders: readonly Counts[]): void {
  for (const kind of KINDS) {
    const count = shaders.reduce((sum, counts) => sum + counts[kind], 0);
    if ((expected?.[kind] ?? count) !== count)
      throw new InputError(`the plan has ${count} ${kind}, and the job expects ${expected?.[kind]}`);
  }
}
