/** The library. It runs in Node and in a browser; `wavelift/vulkan` adds the runner. */

import { readKernels } from "./formats/codeObject.js";
import { readInput } from "./formats/input.js";
import { parseJob, prepareJob } from "./formats/job.js";
import { validateJob, validateRegisters } from "./formats/jobSchema.js";
import { kernelNamed } from "./formats/kernelEntry.js";
import { kernelShader } from "./formats/kernelShader.js";
import { within } from "./formats/messages.js";
import { rawShader } from "./formats/rawShader.js";
import { withCallees } from "./formats/surroundings.js";
import { architectureNamed } from "./guest/architecture.js";
import { withChanges } from "./guest/shader.js";
import { assemble as assembleText } from "./isa/assemble.js";
import { disassemble as disassembleCode } from "./isa/disassemble.js";
import { InputError } from "./isa/errors.js";
import { analyseShader, compileModule } from "./library/analysis.js";
import { hintsOf, runCopy, unwrapShader, wrapJob, wrapLoaded, wrapShader } from "./library/handles.js";
import { interpretJob } from "./library/interpretJob.js";
import {
  checkBytes,
  checkCompileOptions,
  checkFileOptions,
  checkKernelOptions,
  checkListOptions,
  checkRunOptions,
  checkShaderOptions,
  checkShrinkOptions,
} from "./library/options.js";
import { shrinkAssembly, shrinkBinary } from "./library/shrink.js";
import type {
  Analysis,
  ArchOptions,
  CompiledShader,
  CompileOptions,
  FileOptions,
  FoundShader,
  Job,
  KernelOptions,
  RunResult,
  Shader,
  ShaderOptions,
  ShrinkOptions,
  ShrinkResult,
} from "./library/types.js";
import type { PlanInputs } from "./resources/plan.js";

export type { Assumption } from "./formats/contents.js";
export type { Target } from "./ir/target.js";
export { CodeError, InputError, type Problem } from "./isa/errors.js";
export type * from "./library/types.js";
export type { Miss, Plan, PlanInputs } from "./resources/plan.js";
export type { ModuleInfo } from "./spirv/bindings.js";

/** Text in LLVM's syntax to raw code. */
export function assemble(text: string, { arch, wave }: ArchOptions): Uint8Array {
  return assembleText(text, architectureNamed(arch, wave));
}

/** Raw code to text that `assemble` and `llvm-mc` read. */
export function disassemble(code: Uint8Array, { arch, wave }: ArchOptions): string {
  return disassembleCode(checkBytes(code, "the code"), architectureNamed(arch, wave));
}

/** Assembly text, raw code or a code object to the same kind, with smaller code that does the same. */
export function shrink(input: string, options?: ShrinkOptions): ShrinkResult<string>;
export function shrink(input: Uint8Array, options?: ShrinkOptions): ShrinkResult<Uint8Array>;
export function shrink(input: string | Uint8Array, options: ShrinkOptions = {}): ShrinkResult<string | Uint8Array> {
  const checked = checkShrinkOptions(options);
  return typeof input === "string"
    ? shrinkAssembly(input, checked)
    : shrinkBinary(checkBytes(input, "the code"), checked);
}

/** A raw compute shader, as a command processor would launch it. */
export function loadShader(code: Uint8Array, options: ShaderOptions): Shader {
  const { arch, wave, alignment, ...setup } = checkShaderOptions(options);
  const registers = within("registers", () => validateRegisters(setup.registers));
  const shader = rawShader(checkBytes(code, "the code"), architectureNamed(arch, wave), { ...setup, registers });
  return wrapShader(withChanges(shader, { alignment }));
}

/** The names of the kernels in a code object, an offload bundle or a host ELF that holds one. */
export function listKernels(file: Uint8Array, options: Pick<KernelOptions, "arch"> = {}): string[] {
  return readKernels(checkBytes(file, "the file"), checkListOptions(options).arch).map(({ name }) => name);
}

export function loadKernel(file: Uint8Array, name: string, options: KernelOptions = {}): Shader {
  const setup = checkKernelOptions(options);
  return wrapShader({
    ...kernelShader(kernelNamed(readKernels(checkBytes(file, "the file"), setup.arch), name), setup),
    alignment: setup.alignment,
  });
}

/** Adds the code that a shader calls through its user data, such as a fetch shader. Without any, gives the same shader. */
export function link(shader: Shader, launch: Pick<PlanInputs, "userData" | "codeAddress" | "read">): Shader {
  const own = unwrapShader(shader);
  const linked = withCallees(own, launch);
  return linked === own ? shader : wrapShader(linked);
}

/** The shaders in a file of any kind but a job: a dump, hex words, assembly, a code object or a container of them. */
export function readShaders(name: string, file: Uint8Array, options: FileOptions = {}): FoundShader[] {
  const { shaders, job } = readInput(name, checkBytes(file, "the file"), checkFileOptions(options));
  if (job) throw new InputError("this is a job; load it with loadJob");
  return shaders.map(({ kernel, load }) => {
    const loaded = load();
    return { kernel, shader: wrapLoaded(loaded), assumed: loaded.assumed };
  });
}

/** `source` is a job file's text or bytes, or its parsed JSON. `readFile` gets each path as the job has it. */
export function loadJob(
  source: string | Uint8Array | object,
  readFile?: (path: string) => Uint8Array | undefined,
): Job {
  const file = typeof source === "string" || source instanceof Uint8Array ? parseJob(source) : validateJob(source);
  const read = (path: string): Uint8Array => {
    const bytes = readFile?.(path);
    if (!bytes) throw new InputError(`can't read ${path}: readFile doesn't give it`);
    return new Uint8Array(checkBytes(bytes, `what readFile gives for ${path}`));
  };
  return wrapJob(prepareJob(file, read));
}

/** For any launch. A shader that uses images needs `analyse` instead, unless it comes from `readShaders`. */
export function compile(shader: Shader, options: CompileOptions = {}): CompiledShader {
  return compileModule(unwrapShader(shader), { ...checkCompileOptions(options), assumedImages: hintsOf(shader) });
}

/** Finds a shader's plan, from which each launch then gets its descriptors and its module. */
export function analyse(shader: Shader, options: CompileOptions = {}): Analysis {
  return analyseShader(unwrapShader(shader), checkCompileOptions(options));
}

/** Runs a job on the reference interpreter, which gives up on a workgroup, or a draw's wave, after `budget` steps. */
export function interpret(job: Job, options: { readonly budget?: number } = {}): RunResult {
  const checked = checkRunOptions(options);
  return runCopy(job, (copy) => interpretJob(copy, checked));
}
