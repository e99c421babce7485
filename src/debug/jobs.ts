/** A job's shaders and memory, whatever its kind. */

import { type CompileOptions, type CompileResult, compile, interfaceOf, linkedTo } from "../compile.js";
import type { Job } from "../formats/job.js";
import { within } from "../formats/messages.js";
import type { BoundShader } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import type { Shader } from "../guest/shader.js";
import { memoryInputs } from "../resources/inputs.js";

/** In the order in which they run. */
export function shadersOf(job: Job): BoundShader<Shader>[] {
  if (job.kind === "draw") return [job.draw.vertex, job.draw.pixel];
  const { userData, codeAddress } = job.dispatch;
  return [{ shader: job.shader, userData, codeAddress, name: job.codeFile }];
}

/** The shader as it is compiled: a vertex shader keeps only what its pixel shader reads. */
export function linked(job: Job, shader: Shader): Shader {
  if (job.kind !== "draw" || shader.stage !== "vertex") return shader;
  const { pixel } = job.draw;
  return linkedTo(
    within(pixel.name, () => interfaceOf(pixel.shader)),
    shader,
  );
}

export function compileBound(job: Job, bound: BoundShader<Shader>, options: CompileOptions): CompileResult {
  const shader = linked(job, bound.shader);
  return within(bound.name, () => compile(shader, { ...options, inputs: memoryInputs(bound, job.regions) }));
}

/** A run may change the copy's memory. Its regions are the job's, in order, and then `more`. */
export function copyOf(job: Job, more: readonly Region[] = []): Job {
  const regions = job.regions.map((region) => ({ ...region, bytes: region.bytes.slice() }));
  const memory = job.memory.map((region) => regions[job.regions.indexOf(region)]);
  return { ...job, regions: [...regions, ...more], memory };
}
