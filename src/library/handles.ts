/** What lies behind the library's opaque objects. Keeping it here leaves the internal types free to change. */

import { interfaceOf, linkedTo } from "../compile.js";
import type { LoadedShader } from "../formats/contents.js";
import { findMismatches } from "../formats/expectations.js";
import type { Job as LoadedJob } from "../formats/job.js";
import type { ImageHints } from "../guest/imageHints.js";
import type { Shader as GuestShader } from "../guest/shader.js";
import type { PixelShader } from "../guest/stages.js";
import type { Job, RunResult, Shader } from "./types.js";

const shaders = new WeakMap<Shader, GuestShader>();
/** The pixel shader of each vertex shader that isn't linked to it yet. */
const partners = new WeakMap<GuestShader, PixelShader>();
const imageHints = new WeakMap<Shader, ImageHints>();
const jobs = new WeakMap<Job, LoadedJob>();

export function wrapShader(shader: GuestShader): Shader {
  const handle = Object.freeze({ stage: shader.stage, arch: shader.processor.name, wave: shader.wave });
  shaders.set(handle, shader);
  return handle;
}

export function wrapLoaded({ shader, images = {} }: LoadedShader): Shader {
  const handle = wrapShader(shader);
  imageHints.set(handle, images);
  return handle;
}

/** Undefined for a shader whose images may not be assumed. */
export function hintsOf(handle: Shader): ImageHints | undefined {
  return imageHints.get(handle);
}

export function unwrapShader(handle: Shader): GuestShader {
  const shader = shaders.get(handle);
  if (!shader) throw new TypeError("expected a shader from loadShader, loadKernel or a job");
  const pixel = partners.get(shader);
  if (shader.stage !== "vertex" || pixel === undefined) return shader;
  const linked = linkedTo(interfaceOf(pixel), shader);
  shaders.set(handle, linked);
  return linked;
}

export function wrapJob(job: LoadedJob): Job {
  const stages = job.kind === "draw" ? [job.draw.vertex.shader, job.draw.pixel.shader] : [job.shader];
  const handle = Object.freeze({ shaders: Object.freeze(stages.map(wrapShader)) });
  if (job.kind === "draw") partners.set(job.draw.vertex.shader, job.draw.pixel.shader);
  jobs.set(handle, job);
  return handle;
}

/** Lets `run` change a copy of the job's memory, so that the job can be run again. */
export function runCopy(handle: Job, run: (job: LoadedJob) => void): RunResult {
  const job = jobs.get(handle);
  if (!job) throw new TypeError("expected a job from loadJob");
  const regions = job.regions.map((region) => ({ ...region, bytes: region.bytes.slice() }));
  const memory = job.memory.map((region) => regions[job.regions.indexOf(region)]);
  run({ ...job, regions, memory });
  const mismatches = findMismatches(job.expectations, memory);
  return { ok: mismatches.length === 0, mismatches, memory: new Map(memory.map(({ name, bytes }) => [name, bytes])) };
}
