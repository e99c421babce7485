import type { BoundShader } from "../guest/draw.js";
import type { Shader } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import type { Contents, InputOptions, InputShader } from "./contents.js";
import { type Job, parseJob, prepareJob } from "./job.js";

function noFile(path: string): never {
  throw new InputError(`can't read ${path}: only the job itself was given`);
}

export function contentsOfJob(job: Job): Contents {
  const { regions } = job;
  const entry = ({ shader, userData, codeAddress, name }: BoundShader<Shader>): InputShader => ({
    place: name,
    load: () => ({ shader, assumed: [], launch: { userData, codeAddress, regions } }),
  });
  const bound =
    job.kind === "draw"
      ? [job.draw.vertex, job.draw.pixel]
      : [{ ...job.dispatch, shader: job.shader, name: job.codeFile }];
  return { format: `a ${job.kind} job`, shaders: bound.map(entry), job };
}

export function readJob(_name: string, bytes: Uint8Array, { readFile = noFile }: InputOptions): Contents {
  return contentsOfJob(prepareJob(parseJob(bytes), readFile));
}
