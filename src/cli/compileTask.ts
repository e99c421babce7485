import { join } from "node:path";
import { type CompileResult, compile, linkedTo } from "../compile.js";
import { type Kernel, kernelNamed, readKernels } from "../formats/codeObject.js";
import type { Job } from "../formats/job.js";
import { KERNEL_USER_DATA_NAMES, kernelShader } from "../formats/kernelShader.js";
import { within } from "../formats/messages.js";
import type { BoundShader, Draw } from "../guest/draw.js";
import type { Shader } from "../guest/shader.js";
import { DEFAULT_TARGET } from "../ir/target.js";
import { InputError } from "../isa/errors.js";
import { type Counts, checkCounts, countPlanned } from "../resources/counts.js";
import { memoryInputs } from "../resources/inputs.js";
import type { PlanInputs } from "../resources/plan.js";
import { CompileCache } from "./compileCache.js";
import { type Input, readFile, writeFile } from "./files.js";
import { loadSelectedJob } from "./jobFile.js";
import type { Outcome } from "./outcome.js";
import { outputName } from "./outputName.js";
import type { CompileOptions, Task, TaskResult } from "./tasks.js";

const cache = new CompileCache();

/** A code object's kernels come one after another, so only the last file is worth keeping. */
let lastFile: { readonly path: string; readonly kernels: readonly Kernel[] } | undefined;

function kernelsIn(path: string, { arch }: CompileOptions): readonly Kernel[] {
  if (lastFile?.path !== path) lastFile = { path, kernels: readKernels(readFile(path), arch) };
  return lastFile.kernels;
}

/** A task for each kernel of a code object. */
export function kernelTasks({ path, name }: Input, options: CompileOptions): Task[] {
  const all = kernelsIn(path, options);
  if (all.length === 0) throw new InputError("the code object has no kernels");
  const chosen = options.kernel === undefined ? all : [kernelNamed(all, options.kernel)];
  return [...new Set(chosen.map((kernel) => kernel.name))].map((kernel) => ({
    kind: "compileKernel",
    path,
    name: `${name}.${outputName(kernel)}`,
    kernel,
    options,
  }));
}

interface Timed extends CompileResult {
  readonly shader: Shader;
  readonly counts: Counts;
  readonly micros: number;
}

function compileTimed(given: Shader, options: CompileOptions, inputs?: PlanInputs): Timed {
  const { float, lanes, subgroupSize, alignment = given.alignment } = options;
  const shader = { ...given, alignment };
  const translate = (): CompileResult =>
    compile(shader, { float, lanes, inputs, target: { ...DEFAULT_TARGET, subgroupSize } });
  const start = performance.now();
  const result = options.cache ? cache.get(shader, inputs, translate) : translate();
  const micros = Math.round((performance.now() - start) * 1000);
  return { ...result, shader, micros, counts: countPlanned(result.info.resources, inputs) };
}

function writeModule({ path, name }: Input, module: Timed, isKernel: boolean, options: CompileOptions): Outcome {
  const { shader, spirv, info, instructions, geometry, micros } = module;
  const stem = join(options.out, `${name}.${info.stage}`);
  const sizes = shader.stage === "compute" && { workgroupSize: shader.workgroupSize, ldsBytes: shader.ldsBytes };
  const description = { ...info, ...sizes, ...(isKernel && { userData: KERNEL_USER_DATA_NAMES }) };
  writeFile(`${stem}.spv`, spirv);
  if (geometry) writeFile(join(options.out, `${name}.geometry.spv`), geometry);
  writeFile(`${stem}.json`, `${JSON.stringify(description, null, 2)}\n`);
  return {
    input: path,
    ok: true,
    stage: info.stage,
    spirv: `${stem}.spv`,
    instructions,
    spirvWords: spirv.length,
    lanes: info.lanes,
    ...module.counts,
    micros,
  };
}

function compileToFiles(input: Input, shader: Shader, isKernel: boolean, options: CompileOptions): Outcome {
  return writeModule(input, compileTimed(shader, options), isKernel, options);
}

function compileDraw(input: Input, draw: Draw, { regions, plan }: Job, options: CompileOptions): Outcome[] {
  const compileStage = (bound: BoundShader<Shader>, shader: Shader): Timed =>
    within(bound.name, () => compileTimed(shader, options, memoryInputs(bound, regions)));
  const pixel = compileStage(draw.pixel, draw.pixel.shader);
  const vertex = compileStage(draw.vertex, linkedTo(pixel.info, draw.vertex.shader));
  checkCounts(plan, [vertex.counts, pixel.counts]);
  return [vertex, pixel].map((module) => writeModule(input, module, false, options));
}

export function compileJobFile(input: Input, options: CompileOptions): TaskResult {
  const job = loadSelectedJob(input.path, options);
  if (!job) return null;
  if (job.kind === "draw") return compileDraw(input, job.draw, job, options);
  const { codeFile, shader, kind, dispatch, regions } = job;
  return within(codeFile, () => {
    const module = compileTimed(shader, options, memoryInputs(dispatch, regions));
    checkCounts(job.plan, [module.counts]);
    return writeModule(input, module, kind === "kernel", options);
  });
}

export function compileKernel(input: Input, name: string, options: CompileOptions): Outcome {
  const kernel = kernelNamed(kernelsIn(input.path, options), name);
  return { ...within(name, () => compileToFiles(input, kernelShader(kernel, options), true, options)), kernel: name };
}
