/** The pipeline. `docs/pipeline.md` gives each pass a paragraph. */

import { describeCallees } from "./guest/callees.js";
import { threadCount } from "./guest/computeRegisters.js";
import { argumentsOf, type Shader, withChanges } from "./guest/shader.js";
import { MAX_ATTRIBUTES, type PixelShader, type VertexShader } from "./guest/stages.js";
import type { DrawInfo } from "./guest/varyings.js";
import { withSideTables } from "./ir/sideTables.js";
import { DEFAULT_TARGET } from "./ir/target.js";
import { InputError } from "./isa/errors.js";
import { lift } from "./lift/lift.js";
import { cutAtBarriers } from "./passes/cutAtBarriers.js";
import { linkStage } from "./passes/linkStage.js";
import { lower } from "./passes/lower.js";
import { planHostMemory } from "./passes/lowering/hostMemory.js";
import { makeReducible } from "./passes/makeReducible.js";
import { shortenBreaks } from "./passes/shortenBreaks.js";
import { structurize } from "./passes/structurize.js";
import { traceInterpolation } from "./passes/traceInterpolation.js";
import { Compilation } from "./pipeline/compilation.js";
import { mapLanes, mapStageLanes } from "./pipeline/lanes.js";
import type { CompileOptions } from "./pipeline/options.js";
import { assumptionsOf, bindDescriptors, track } from "./pipeline/resources.js";
import { buildArgumentsIn, foldAllPhis, simplify } from "./pipeline/simplify.js";
import type { Plan } from "./resources/plan.js";
import { ADDRESS_TABLE_VERSION, DESCRIPTOR_SETS, MODULE_FORMAT_VERSION, type ModuleInfo } from "./spirv/bindings.js";
import { emit } from "./spirv/emit.js";
import { emitGeometryStage } from "./spirv/geometryStage.js";
import { ENTRY_POINT } from "./spirv/module.js";

export type { CompileOptions } from "./pipeline/options.js";
export { OPTIONAL_PASSES } from "./pipeline/simplify.js";

export interface CompileResult {
  readonly spirv: Uint32Array;
  readonly info: ModuleInfo;
  /** The reachable guest instructions, each once. */
  readonly instructions: number;
  /** Comes with a vertex module whose `info.draw.geometry` is set. */
  readonly geometry?: Uint32Array;
}

const ARGUMENT_ASSUMPTION = "a kernel doesn't write its argument block";

/** A vertex shader must first be linked to the module of its pixel shader. */
export function compile(shader: Shader, options: CompileOptions = {}): CompileResult {
  return withSideTables(() => runPipeline(shader, options));
}

/** Runs the pipeline only as far as the plan, which is `null` if the shader uses no descriptor. */
export function planOf(shader: Shader): Plan | null {
  return withSideTables(() => {
    const work = new Compilation(lift(shader, shader.wave).fn);
    const tracked = track(work, shader);
    work.fn.release();
    return tracked?.plan ?? null;
  });
}

/** Runs the pipeline only as far as the varyings, which are the same for all of a pixel shader's modules. */
export function interfaceOf(shader: PixelShader): Pick<ModuleInfo, "draw"> {
  return withSideTables(() => {
    const work = new Compilation(lift(shader).fn);
    const draw = link(work, shader);
    work.fn.release();
    return { draw };
  });
}

export function linkedTo(pixel: Pick<ModuleInfo, "draw">, vertex: VertexShader): VertexShader {
  return withChanges(vertex, { varyings: pixel.draw?.varyings ?? [] });
}

/** An NGG shader is first told that its wave is full, which leaves it no masks. Wave mode needs the truth: one vertex. */
function runPipeline(shader: Shader, options: CompileOptions, nggVertices: number = shader.wave): CompileResult {
  const { target = DEFAULT_TARGET, float = "fast", observe } = options;
  const { fn, instructions, approximations, gds } = lift(shader, nggVertices, options.instrument);
  observe?.("lift", fn);
  const work = new Compilation(fn, observe, options.disable);

  const floats = { level: float, target, approximate: (what: string): void => void approximations.add(what) };

  const draw = shader.stage === "compute" ? undefined : link(work, shader);
  const resources = bindDescriptors(work, shader, floats, options);
  if (!work.isSimple) simplify(work, shader);
  const block = argumentsOf(shader);
  if (block) buildArgumentsIn(work, block);
  const lanes =
    shader.stage === "compute"
      ? mapLanes(work, shader, floats, options)
      : mapStageLanes(work, shader, floats, options, nggVertices);
  if (lanes === undefined) return runPipeline(shader, options, 1);
  foldAllPhis(work);
  const memory = planHostMemory(work.fn, shader, target, threadCount(lanes.localSize), lanes.slots);
  work.run(lower, shader, memory, floats);
  if (lanes.cutsBarriers) work.run(cutAtBarriers);
  work.run(shortenBreaks);
  work.run(makeReducible);
  work.run(structurize);
  const linked = shader.stage === "compute" ? undefined : { shader, varyings: draw?.varyings ?? [] };
  const { words, features } = emit(work.fn, lanes.localSize, memory, floats, linked, options.sourceOf?.(shader));
  const geometry = shader.stage === "vertex" && draw?.geometry ? emitGeometryStage(shader, target) : undefined;
  observe?.("emit");

  const info: ModuleInfo = {
    version: MODULE_FORMAT_VERSION,
    stage: shader.stage,
    descriptorSet: DESCRIPTOR_SETS[shader.stage],
    draw,
    entryPoint: ENTRY_POINT,
    lanes: lanes.lanes,
    lanesReason: lanes.lanesReason,
    localSize: lanes.localSize,
    subgroupSize: lanes.subgroupSize,
    features: [...features, ...stageFeatures(shader, lanes.lanes), ...(geometry ? ["geometryShader"] : [])],
    addressTableVersion: ADDRESS_TABLE_VERSION,
    userDataWords: userDataWordsOf(shader),
    arguments: block,
    workgroupBufferBytes: memory.workgroupBufferBytes,
    resources,
    gds,
    callees: describeCallees(shader),
    alignment: shader.alignment ?? "pc",
    assumptions: [...lanes.assumptions, ...(block ? [ARGUMENT_ASSUMPTION] : []), ...assumptionsOf(resources)],
    approximations: [...approximations].sort(),
  };
  return { spirv: words, info, instructions, geometry };
}

function userDataWordsOf({ sgprs }: Shader): number {
  let words = 0;
  for (const source of sgprs) if (source.kind === "userData") words = Math.max(words, source.index + 1);
  return words;
}

/** What the stage needs that no capability shows. Any module may write its report. */
function stageFeatures({ stage }: Shader, lanes: ModuleInfo["lanes"]): string[] {
  if (stage === "compute") return lanes === "wave" ? ["computeFullSubgroups", "subgroupSizeControl"] : [];
  return [stage === "vertex" ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics"];
}

function link(work: Compilation, shader: VertexShader | PixelShader): DrawInfo {
  if (shader.stage === "pixel") {
    simplify(work, shader);
    work.run(traceInterpolation, shader.corners);
  }
  const draw = linkStage(work.fn, shader);
  if (draw.varyings.length > MAX_ATTRIBUTES) {
    throw new InputError(`the attributes need ${draw.varyings.length} locations, but hosts have ${MAX_ATTRIBUTES}`);
  }
  return draw;
}
