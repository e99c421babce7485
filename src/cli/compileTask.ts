import { join } from "node:path";
import { type CompileResult, compile } from "../compile.js";
import { type Kernel, kernelNamed, readKernels } from "../formats/codeObject.js";
import { compilable } from "../formats/job.js";
import { KERNEL_USER_DATA_NAMES, kernelShader } from "../formats/kernelShader.js";
import { within } from "../formats/messages.js";
import type { ComputeShader } from "../guest/shader.js";
import { DEFAULT_TARGET } from "../ir/target.js";
import { InputError } from "../isa/errors.js";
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

function compileToFiles(
  { path, name }: Input,
  shader: ComputeShader,
  isKernel: boolean,
  options: CompileOptions,
): Outcome {
  const { float, lanes, subgroupSize } = options;
  const translate = (): CompileResult => compile(shader, { float, lanes, target: { ...DEFAULT_TARGET, subgroupSize } });
  const start = performance.now();
  const { spirv, info, instructions } = options.cache ? cache.get(shader, translate) : translate();
  const micros = Math.round((performance.now() - start) * 1000);

  const stem = join(options.out, `${name}.${info.stage}`);
  const { workgroupSize, ldsBytes } = shader;
  const description = { ...info, workgroupSize, ldsBytes, ...(isKernel && { userData: KERNEL_USER_DATA_NAMES }) };
  writeFile(`${stem}.spv`, spirv);
  writeFile(`${stem}.json`, `${JSON.stringify(description, null, 2)}\n`);
  return {
    input: path,
    ok: true,
    stage: info.stage,
    spirv: `${stem}.spv`,
    instructions,
    spirvWords: spirv.length,
    lanes: info.lanes,
    // A module reaches all its memory through the address table, so it binds none of these.
    samplers: 0,
    images: 0,
    buffers: 0,
    micros,
  };
}

export function compileJobFile(input: Input, options: CompileOptions): TaskResult {
  const job = loadSelectedJob(input.path, options);
  if (!job) return null;
  const { codeFile, shader, kind } = compilable(job);
  return within(codeFile, () => compileToFiles(input, shader, kind === "kernel", options));
}

export function compileKernel(input: Input, name: string, options: CompileOptions): Outcome {
  const kernel = kernelNamed(kernelsIn(input.path, options), name);
  return { ...within(name, () => compileToFiles(input, kernelShader(kernel, options), true, options)), kernel: name };
}
