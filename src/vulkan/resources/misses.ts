/** A launch's inputs to its plan, and what follows when a module misses a descriptor. */

import { hex } from "../../guest/addresses.js";
import { axesOf, type ImageDescriptor, parseImageDescriptor } from "../../guest/imageDescriptor.js";
import { levelsOf } from "../../guest/imageLayout.js";
import type { Region } from "../../guest/memory.js";
import {
  borderColorsIn,
  customBorderColor,
  hasCustomBorder,
  parseSamplerDescriptor,
} from "../../guest/samplerDescriptor.js";
import type { Stage } from "../../guest/shader.js";
import { InputError } from "../../isa/errors.js";
import { eachPiece, type Launch, memoryInputs } from "../../resources/inputs.js";
import type { Miss, PlanInputs } from "../../resources/plan.js";

/** Each one adds bindings, so a device has run out of them by then. */
const MAX_LAUNCHES = 256;

/** A module has used descriptors that are sound and only need slots. Guest memory is as it was before the launch. */
export class MissError extends InputError {
  constructor(readonly misses: readonly Miss[]) {
    super("the module used a descriptor that had no slot");
  }
}

function refusal(image: ImageDescriptor, regions: readonly Region[]): string | undefined {
  const { address, size, layers, lastLevel, format, type } = image;
  if (Math.max(...size) >> lastLevel === 0) return `the T#'s LAST_LEVEL is ${lastLevel}, more than its size has`;
  const visible = levelsOf(image).slice(image.baseLevel);
  const bytes = visible.reduce((sum, level) => sum + level.bytes, 0);
  let found = 0;
  eachPiece(regions, visible[0].address, bytes, (piece) => {
    found += piece.length;
  });
  if (found === bytes) return undefined;
  const shape = `WIDTH, HEIGHT and DEPTH give ${size[0]} x ${size[1]} x ${axesOf(type) === 3 ? size[2] : layers} of ${format.name}`;
  return `the image doesn't lie within the job's memory; the T#'s BASE_ADDRESS is ${hex(address)}, its ${shape}, and LAST_LEVEL is ${lastLevel}`;
}

/** The runner copies an image whole, so it binds none that reaches outside the regions. */
export function inputsOf(launch: Launch, regions: readonly Region[], misses: readonly Miss[] = []): PlanInputs {
  const refuse = (words: readonly number[]): string | undefined =>
    refusal(parseImageDescriptor(words) as ImageDescriptor, regions);
  const refuseSampler = (words: readonly number[]): string | undefined => {
    const sampler = parseSamplerDescriptor(words);
    const color = hasCustomBorder(sampler) && customBorderColor(sampler, borderColorsIn(regions));
    return typeof color === "string" ? color : undefined;
  };
  return { ...memoryInputs(launch, regions), refuse, refuseSampler, misses };
}

export function missesOf(stage: Stage, misses: readonly Miss[]): Miss[] {
  return misses.filter((miss) => miss.stage === stage);
}

/** Calls `run`, which compiles and launches, until no descriptor is missed. */
export function retryingMisses<Result>(run: (misses: readonly Miss[]) => Result): Result {
  const misses: Miss[] = [];
  for (let launch = 1; ; launch++) {
    try {
      return run(misses);
    } catch (error) {
      if (!(error instanceof MissError) || launch === MAX_LAUNCHES) throw error;
      misses.push(...error.misses);
    }
  }
}
