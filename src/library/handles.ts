/** What lies behind the library's opaque objects. Keeping it here leaves the internal types free to change. */

import { findMismatches } from "../formats/expectations.js";
import type { Job as LoadedJob } from "../formats/job.js";
import { within } from "../formats/messages.js";
import type { ComputeShader } from "../guest/shader.js";
import type { Job, RunResult, Shader } from "./types.js";

const shaders = new WeakMap<Shader, ComputeShader>();
const jobs = new WeakMap<Job, LoadedJob>();

export function wrapShader(shader: ComputeShader): Shader {
  const handle = Object.freeze({ stage: "compute", arch: shader.processor.name, wave: shader.wave });
  shaders.set(handle, shader);
  return handle;
}

export function unwrapShader(handle: Shader): ComputeShader {
  const shader = shaders.get(handle);
  if (!shader) throw new TypeError("expected a shader from loadShader, loadKernel or a job");
  return shader;
}

export function wrapJob(job: LoadedJob): Job {
  const handle = Object.freeze({ shaders: Object.freeze([wrapShader(job.shader)]) });
  jobs.set(handle, job);
  return handle;
}

/** Lets `run` change a copy of the job's memory, so that the job can be run again. */
export function runCopy(handle: Job, run: (job: LoadedJob) => void): RunResult {
  const job = jobs.get(handle);
  if (!job) throw new TypeError("expected a job from loadJob");
  const regions = job.regions.map((region) => ({ ...region, bytes: region.bytes.slice() }));
  const memory = job.memory.map((region) => regions[job.regions.indexOf(region)]);
  within(job.codeFile, () => run({ ...job, regions, memory }));
  const mismatches = findMismatches(job.expectations, memory);
  return { ok: mismatches.length === 0, mismatches, memory: new Map(memory.map(({ name, bytes }) => [name, bytes])) };
}
