import { join } from "node:path";
import { linkedTo } from "../compile.js";
import type { Contents, InputShader, LoadedShader } from "../formats/contents.js";
import { kindOfFile } from "../formats/kinds.js";
import { within, withPlace } from "../formats/messages.js";
import { DEFAULT_TARGET } from "../ir/target.js";
import { type CompiledInput, compileLoaded, descriptionOf } from "../library/compileInput.js";
import { checkCounts } from "../resources/counts.js";
import type { CompileCache } from "./compileCache.js";
import type { inspectedCompile } from "./debug/inspectedCompile.js";
import { type Input, readFile, writeFile } from "./files.js";
import { readContents } from "./inputFile.js";
import { describeError, failure, type Outcome } from "./outcome.js";
import { isSmall, withoutOptimiser } from "./shortRun.js";
import type { CompileOptions, TaskResult } from "./tasks.js";

interface Module extends CompiledInput {
  readonly shader: LoadedShader["shader"];
  readonly micros: number;
  readonly cached: boolean;
}

/** A job has at most two shaders. */
const SHORT_RUN = 2;

let compiles = 0;
let cache: CompileCache | undefined;
let inspect: typeof inspectedCompile | undefined;

/** A code object's kernels come one after another, so only the last file is worth keeping. */
let lastFile: { readonly path: string; readonly contents: Contents | undefined } | undefined;

export async function contentsOf(input: Input, options: CompileOptions): Promise<Contents | undefined> {
  if (lastFile?.path !== input.path) lastFile = { path: input.path, contents: await readContents(input, options) };
  return lastFile.contents;
}

function compileTimed(name: string, loaded: LoadedShader, options: CompileOptions): Module {
  const { float, lanes, subgroupSize } = options;
  const translate = inspect?.(name, options) ?? cache?.compile;
  // `performance` would take milliseconds to load.
  const start = process.hrtime.bigint();
  const work = (): CompiledInput =>
    compileLoaded(loaded, { float, lanes, target: { ...DEFAULT_TARGET, subgroupSize } }, translate);
  const result = compiles++ < SHORT_RUN && isSmall(loaded.shader) ? withoutOptimiser(work) : work();
  const micros = Math.round(Number(process.hrtime.bigint() - start) / 1000);
  return { ...result, shader: loaded.shader, micros, cached: cache?.wasHit ?? false };
}

function writeModule(input: Input, module: Module, userData: readonly string[] | undefined, out: string): Outcome {
  const { shader, spirv, info, instructions, geometry, micros, cached } = module;
  const stem = join(out, `${input.name}.${info.stage}`);
  const assumed = module.assumed.length > 0 && { assumed: module.assumed };
  writeFile(`${stem}.spv`, spirv);
  if (geometry) writeFile(join(out, `${input.name}.geometry.spv`), geometry);
  writeFile(`${stem}.json`, descriptionOf(module, shader, userData));
  return {
    input: input.path,
    ok: true,
    stage: info.stage,
    spirv: `${stem}.spv`,
    instructions,
    spirvWords: spirv.length,
    lanes: info.lanes,
    ...module.counts,
    micros,
    cached,
    ...assumed,
  };
}

async function kernelUserData(): Promise<readonly string[]> {
  return (await import("../formats/kernelShader.js")).KERNEL_USER_DATA_NAMES;
}

/** The last shader goes first, since a vertex shader is linked to the module of its pixel shader. */
function compileTogether(name: string, { shaders, job }: Contents, options: CompileOptions): Module[] {
  const modules: Module[] = [];
  for (const { place, load } of shaders.toReversed()) {
    const translate = (): Module => {
      const loaded = load();
      const { shader } = loaded;
      const isLinked = shader.stage === "vertex" && modules.length > 0;
      return compileTimed(name, isLinked ? { ...loaded, shader: linkedTo(modules[0].info, shader) } : loaded, options);
    };
    modules.unshift(place === undefined ? translate() : within(place, translate));
  }
  checkCounts(
    job?.plan,
    modules.map(({ counts }) => counts),
  );
  return modules;
}

async function compileKernel(
  input: Input,
  { kernel = "", load }: InputShader,
  options: CompileOptions,
): Promise<Outcome> {
  const name = `${input.name}.${(await import("./outputName.js")).outputName(kernel)}`;
  try {
    return {
      ...writeModule({ ...input, name }, compileTimed(name, load(), options), await kernelUserData(), options.out),
      kernel,
    };
  } catch (error) {
    return { ...failure(input.path, withPlace(kernel, describeError(error, options.debug))), kernel };
  }
}

/** Kernels fail one by one, and a job's shaders together. */
async function compileAll(
  input: Input,
  contents: Contents,
  only: string | undefined,
  options: CompileOptions,
): Promise<Outcome[]> {
  if (contents.shaders[0].kernel === undefined) {
    const userData = contents.job?.kind === "kernel" ? await kernelUserData() : undefined;
    const modules = compileTogether(input.name, contents, options);
    return modules.map((module) => writeModule(input, module, userData, options.out));
  }
  const outcomes: Outcome[] = [];
  for (const shader of contents.shaders) {
    if (only === undefined || shader.kernel === only) outcomes.push(await compileKernel(input, shader, options));
  }
  return outcomes;
}

/** All of a file's shaders, or only the kernel of that name. */
export async function compileFile(
  input: Input,
  only: string | undefined,
  options: CompileOptions,
): Promise<TaskResult> {
  if (options.dumpAfter || options.disable || options.debugLines)
    inspect ??= (await import("./debug/inspectedCompile.js")).inspectedCompile;
  else if (options.cache) cache ??= new (await import("./compileCache.js")).CompileCache(options.cacheDir);
  if (only !== undefined) return compileAll(input, (await contentsOf(input, options)) as Contents, only, options);

  const bytes = readFile(input.path);
  const standsAlone = kindOfFile(input.path, bytes) !== "job" && !(options.header ?? options.fetch ?? options.link);
  const receipt = standsAlone ? cache?.receiptFor(input, bytes, options) : undefined;
  const recalled = receipt?.recall();
  if (recalled) return recalled;
  const contents = await readContents(input, options, bytes);
  if (!contents) return null;
  const outcomes = await compileAll(input, contents, undefined, options);
  if (contents.dump) receipt?.remember(outcomes[0]);
  return outcomes;
}
