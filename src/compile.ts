/** The pipeline. `docs/pipeline.md` gives each pass a paragraph. */

import type { ArgumentBlock } from "./guest/argumentBlock.js";
import { describeCallees } from "./guest/callees.js";
import { threadCount } from "./guest/computeRegisters.js";
import type { ImageHints } from "./guest/imageHints.js";
import { argumentsOf, type ComputeShader, type Shader, type Size3 } from "./guest/shader.js";
import { MAX_ATTRIBUTES, type PixelShader, type VertexShader } from "./guest/stages.js";
import type { DrawInfo } from "./guest/varyings.js";
import type { Fn } from "./ir/fn.js";
import { Op } from "./ir/operations.js";
import { withSideTables } from "./ir/sideTables.js";
import { DEFAULT_TARGET, type FloatLevel, type Target } from "./ir/target.js";
import { CodeError, formatPc, InputError } from "./isa/errors.js";
import { describeAt } from "./isa/print.js";
import { type Instrument, lift } from "./lift/lift.js";
import { chooseLanes, DEPENDENT_VOTE, type ThreadProof, type WaveReason } from "./passes/chooseLanes.js";
import { convertMaskPhis } from "./passes/convertMaskPhis.js";
import { barriersMayDiffer, cutAtBarriers } from "./passes/cutAtBarriers.js";
import { delegateHelperWrites } from "./passes/delegateHelperWrites.js";
import { eliminateMaskedSelects } from "./passes/eliminateMaskedSelects.js";
import { eliminateReadLanes } from "./passes/eliminateReadLanes.js";
import type { FloatContext } from "./passes/floats/lowerFloat.js";
import { foldPhis } from "./passes/foldPhis.js";
import { inlineArguments } from "./passes/inlineArguments.js";
import { exportsPosition, findPrimitiveUses, linkStage } from "./passes/linkStage.js";
import { loadForHelpers } from "./passes/loadForHelpers.js";
import { lowerFloats } from "./passes/lowerFloats.js";
import { lowerMemory, planHostMemory } from "./passes/lowerMemory.js";
import { makeReducible } from "./passes/makeReducible.js";
import { mapToSubgroups, stageLayout, waveLayout } from "./passes/mapToSubgroups.js";
import { mapToThreads, threadLocalSize } from "./passes/mapToThreads.js";
import { mergeParallelPhis } from "./passes/mergeParallelPhis.js";
import { promoteScratch } from "./passes/promoteScratch.js";
import { propagateUniformity } from "./passes/propagateUniformity.js";
import { shortenBreaks } from "./passes/shortenBreaks.js";
import { structurize } from "./passes/structurize.js";
import { traceInterpolation } from "./passes/traceInterpolation.js";
import { assumeResources } from "./resources/assumedImages.js";
import { BindingList, IMAGE_SETS, type ResourceInfo } from "./resources/bindings.js";
import { bindResources } from "./resources/bindResources.js";
import type { Plan, PlanInputs } from "./resources/plan.js";
import { type Tracked, trackResources } from "./resources/track.js";
import { evaluatePlan, keyOfVariant, type Variant } from "./resources/variant.js";
import { ADDRESS_TABLE_VERSION, DESCRIPTOR_SETS, MODULE_FORMAT_VERSION, type ModuleInfo } from "./spirv/bindings.js";
import type { SourceFile } from "./spirv/debugLines.js";
import { emit } from "./spirv/emit.js";
import { emitGeometryStage } from "./spirv/geometryStage.js";
import { ENTRY_POINT } from "./spirv/module.js";

export interface CompileOptions {
  readonly target?: Target;
  readonly float?: FloatLevel;
  readonly lanes?: "auto" | "wave";
  /** The launch whose descriptors choose the variant. A shader with images needs one. */
  readonly inputs?: PlanInputs;
  /** Without a launch, compiles for the images that the instructions suggest, but for these hints. */
  readonly assumedImages?: ImageHints;
  /** Uses at most this many invocations of a subgroup, as wave32 does on subgroups of 64. */
  readonly maxCarriers?: number;
  /** Told of each step as it ends, with the IR if the step made any. */
  readonly observe?: (step: string, fn?: Fn) => void;
  /** Those of `OPTIONAL_PASSES` to leave out. */
  readonly disable?: readonly string[];
  /** Gives the source for debug lines. */
  readonly sourceOf?: (shader: Shader) => SourceFile;
  readonly instrument?: Instrument;
}

export interface CompileResult {
  readonly spirv: Uint32Array;
  readonly info: ModuleInfo;
  /** The reachable guest instructions, each once. */
  readonly instructions: number;
  /** Comes with a vertex module whose `info.draw.geometry` is set. */
  readonly geometry?: Uint32Array;
}

/** Gives a changed copy of the function, or undefined if there is nothing to change. */
type Pass<Arguments extends unknown[]> = (fn: Fn, ...rest: Arguments) => Fn | undefined;

/** The passes without which a module is still right. */
export const OPTIONAL_PASSES: readonly string[] = [
  foldPhis,
  eliminateReadLanes,
  promoteScratch,
  convertMaskPhis,
  eliminateMaskedSelects,
  propagateUniformity,
].map((pass) => pass.name);

/** Real shaders settle in a handful. Stopping early only leaves the code less simple. */
const MAX_ROUNDS = 48;

const THREAD_ASSUMPTION = "lanes of a wave pass data through guest memory only with a barrier, a fence, glc or atomics";

const ARGUMENT_ASSUMPTION = "a kernel doesn't write its argument block";
const PLAN_ASSUMPTION = "a launch doesn't write the memory from which it loads descriptors";
const IMAGE_ASSUMPTION =
  "what a launch writes reaches it again only the same way: through addresses, or by image loads";

/** Without a launch, buffers are read at run time. */
const NO_VARIANT: Variant = { imageSlots: 0, sites: [], buffers: [] };

const THREAD_REASON = "no lane's result depends on who shares its wave";
const EXPORT_ASSUMPTION = "a pixel that survives exports to every target that the shader exports to";
const PACKING_ASSUMPTION = "any vertices or quads may share a wave, so each one is run as a wave of its own";
const HELPER_ASSUMPTION = "lanes without a vertex or a covered pixel write memory only as one lane chosen for its wave";
const NGG_ASSUMPTION = "the primitive and its index, in v0 and v2, are only passed on; a vertex reads them as zero";

/** A function on its way through the passes. */
class Stage {
  /** Whether `simplify` has nothing left to do that is worth its time. */
  isSimple = false;

  constructor(
    public fn: Fn,
    readonly observe?: CompileOptions["observe"],
    private readonly disabled?: CompileOptions["disable"],
  ) {}

  /** Returns whether the pass changed anything. */
  run<Arguments extends unknown[]>(pass: Pass<Arguments>, ...rest: Arguments): boolean {
    if (this.disabled?.includes(pass.name)) return false;
    const result = pass(this.fn, ...rest);
    this.fn = result ?? this.fn;
    this.observe?.(pass.name, result);
    return result !== undefined;
  }
}

interface Lanes extends Pick<ModuleInfo, "lanes" | "lanesReason" | "localSize" | "subgroupSize" | "assumptions"> {
  readonly slots: number;
  readonly cutsBarriers: boolean;
}

/** A vertex shader must first be linked to the module of its pixel shader. */
export function compile(shader: Shader, options: CompileOptions = {}): CompileResult {
  return withSideTables(() => runPipeline(shader, options));
}

/** Runs the pipeline only as far as the plan, which is `null` if the shader uses no descriptor. */
export function planOf(shader: Shader): Plan | null {
  return withSideTables(() => {
    const stage = new Stage(lift(shader, shader.wave).fn);
    const tracked = track(stage, shader);
    stage.fn.release();
    return tracked?.plan ?? null;
  });
}

/** Runs the pipeline only as far as the varyings, which are the same for all of a pixel shader's modules. */
export function interfaceOf(shader: PixelShader): Pick<ModuleInfo, "draw"> {
  return withSideTables(() => {
    const stage = new Stage(lift(shader).fn);
    const draw = link(stage, shader);
    stage.fn.release();
    return { draw };
  });
}

export function linkedTo(pixel: Pick<ModuleInfo, "draw">, vertex: VertexShader): VertexShader {
  return { ...vertex, varyings: pixel.draw?.varyings ?? [] };
}

/** An NGG shader is first told that its wave is full, which leaves it no masks. Wave mode needs the truth: one vertex. */
function runPipeline(shader: Shader, options: CompileOptions, nggVertices: number = shader.wave): CompileResult {
  const { target = DEFAULT_TARGET, float = "fast", observe } = options;
  const { fn, instructions, approximations, gds } = lift(shader, nggVertices, options.instrument);
  observe?.("lift", fn);
  const stage = new Stage(fn, observe, options.disable);

  const floats = { level: float, target, approximate: (what: string): void => void approximations.add(what) };

  const draw = shader.stage === "compute" ? undefined : link(stage, shader);
  const resources = bindDescriptors(stage, shader, floats, options);
  if (!stage.isSimple) simplify(stage, shader);
  const block = argumentsOf(shader);
  if (block) buildArgumentsIn(stage, block);
  const mapped =
    shader.stage === "compute"
      ? mapLanes(stage, shader, floats, options)
      : mapStageLanes(stage, shader, floats, options, nggVertices);
  if (mapped === undefined) return runPipeline(shader, options, 1);
  const { cutsBarriers, slots, ...lanes } = mapped;
  for (let round = 0; round < MAX_ROUNDS && stage.run(foldPhis); round++);
  const memory = planHostMemory(stage.fn, shader, target, threadCount(lanes.localSize), slots);
  stage.run(lowerMemory, shader, memory, floats);
  if (cutsBarriers) stage.run(cutAtBarriers);
  stage.run(shortenBreaks);
  stage.run(makeReducible);
  stage.run(structurize);
  const linked = shader.stage === "compute" ? undefined : { ...shader, varyings: draw?.varyings ?? [] };
  const { words, features } = emit(stage.fn, lanes.localSize, memory, floats, linked, options.sourceOf?.(shader));
  const geometry = shader.stage === "vertex" && draw?.geometry ? emitGeometryStage(shader, target) : undefined;
  observe?.("emit");

  const info: ModuleInfo = {
    version: MODULE_FORMAT_VERSION,
    stage: shader.stage,
    descriptorSet: DESCRIPTOR_SETS[shader.stage],
    ...(draw && { draw }),
    entryPoint: ENTRY_POINT,
    ...lanes,
    features: [...features, ...stageFeatures(shader, lanes.lanes), ...(geometry ? ["geometryShader"] : [])],
    addressTableVersion: ADDRESS_TABLE_VERSION,
    userDataWords: Math.max(0, ...shader.sgprs.map((source) => (source.kind === "userData" ? source.index + 1 : 0))),
    ...(block && { arguments: block }),
    workgroupBufferBytes: memory.workgroupBufferBytes,
    resources,
    gds,
    callees: describeCallees(shader),
    alignment: shader.alignment ?? "pc",
    assumptions: [...lanes.assumptions, ...(block ? [ARGUMENT_ASSUMPTION] : []), ...assumptionsOf(resources)],
    approximations: [...approximations].sort(),
  };
  return { spirv: words, info, instructions, ...(geometry && { geometry }) };
}

/** What the stage needs that no capability shows. Any module may write its report. */
function stageFeatures({ stage }: Shader, lanes: ModuleInfo["lanes"]): string[] {
  if (stage === "compute") return lanes === "wave" ? ["computeFullSubgroups", "subgroupSizeControl"] : [];
  return [stage === "vertex" ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics"];
}

/** Each pass also folds constants and drops dead code. The cheap ones go first, and all feed each other. */
function simplify(stage: Stage, shader: Shader): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    simplifyScalars(stage, shader);
    if (!stage.run(eliminateMaskedSelects) && !stage.run(propagateUniformity)) break;
  }
  stage.isSimple = true;
}

/** The passes that need no analysis of lanes. They are enough to uncover nearly all descriptors. */
function simplifyScalars(stage: Stage, shader: Shader): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (stage.run(foldPhis) || stage.run(eliminateReadLanes)) continue;
    if (!stage.run(promoteScratch, shader.scratchBytes) && !stage.run(convertMaskPhis)) return;
  }
}

/** Fixed arguments can decide branches, and show that an address stays aligned around a loop. */
function buildArgumentsIn(stage: Stage, block: ArgumentBlock): void {
  stage.run(inlineArguments, block);
  for (let round = 0; round < MAX_ROUNDS && (stage.run(foldPhis) || stage.run(propagateUniformity)); round++);
}

/** Simplifies as far as the plan needs. The rest goes further once the descriptors are bound. */
function track(stage: Stage, shader: Shader): Tracked | undefined {
  if (shader.stage !== "pixel") {
    simplifyScalars(stage, shader);
    const tracked = trackResources(stage.fn, shader);
    if (tracked === undefined || tracked.isComplete) return tracked;
  }
  if (!stage.isSimple) simplify(stage, shader);
  return trackResources(stage.fn, shader);
}

function link(stage: Stage, shader: VertexShader | PixelShader): DrawInfo {
  if (shader.stage === "pixel") {
    simplify(stage, shader);
    stage.run(traceInterpolation, shader.corners);
  }
  const draw = linkStage(stage.fn, shader);
  if (draw.varyings.length > MAX_ATTRIBUTES) {
    throw new InputError(`the attributes need ${draw.varyings.length} locations, but hosts have ${MAX_ATTRIBUTES}`);
  }
  return draw;
}

function bindDescriptors(
  stage: Stage,
  shader: Shader,
  { approximate }: FloatContext,
  { inputs, assumedImages }: CompileOptions,
): ResourceInfo | null {
  const tracked = track(stage, shader);
  stage.observe?.("trackResources");
  if (tracked === undefined) return null;
  const { plan } = tracked;
  const lacksImages = inputs === undefined && plan.sites.length > 0;
  if (lacksImages && !assumedImages) {
    throw new InputError(
      `${formatPc(plan.sites[0].pc)}: a shader that uses images is compiled for the descriptors of a launch, and none was given; use a job or analyse`,
    );
  }
  const found = lacksImages ? assumeResources(plan, shader, assumedImages ?? {}) : inputs && evaluatePlan(plan, inputs);
  const variant = found?.variant ?? NO_VARIANT;
  const bindings = new BindingList();
  const binding = { plan, places: tracked.places, stage: shader.stage, variant, bindings, approximate };
  // Until a V#'s type is known, a load keeps the old contents of its registers alive.
  if (stage.fn.contains(Op.BufferFlag)) stage.isSimple = false;
  stage.run(bindResources, binding);
  return {
    set: IMAGE_SETS[shader.stage],
    plan,
    variant: found ? keyOfVariant(variant) : null,
    bindings: bindings.all,
  };
}

function assumptionsOf(resources: ResourceInfo | null): string[] {
  if (resources === null || resources.variant === null) return [];
  return resources.plan.sites.length > 0 ? [PLAN_ASSUMPTION, IMAGE_ASSUMPTION] : [PLAN_ASSUMPTION];
}

/** Parallel phis are rare and dear to find, so only a proof that may have failed on them looks. */
function proveThreads(stage: Stage, shader: Shader): ThreadProof | WaveReason {
  let choice = chooseLanes(stage.fn, shader);
  if (choice.kind === "wave" && choice.cause === DEPENDENT_VOTE && stage.run(mergeParallelPhis)) {
    choice = chooseLanes(stage.fn, shader);
  }
  stage.observe?.("chooseLanes");
  return choice;
}

function mapLanes(stage: Stage, shader: ComputeShader, floats: FloatContext, options: CompileOptions): Lanes {
  const { target } = floats;
  const size = shader.workgroupSize;
  let lanesReason =
    options.lanes === "wave" ? "it was asked for" : "the workgroup has more threads than the host allows";
  if (options.lanes !== "wave" && threadCount(size) <= target.maxWorkgroupInvocations) {
    const choice = proveThreads(stage, shader);
    if (choice.kind === "thread") {
      stage.run(mapToThreads, choice, size, target);
      return {
        lanes: "thread",
        lanesReason: THREAD_REASON,
        localSize: threadLocalSize(size),
        subgroupSize: null,
        assumptions: choice.writesMemory ? [THREAD_ASSUMPTION] : [],
        slots: 1,
        cutsBarriers: false,
      };
    }
    lanesReason = describeReason(choice, shader);
  }

  const { subgroupSize, maxWorkgroupInvocations } = target;
  const layout = waveLayout(size, shader.wave, subgroupSize, options.maxCarriers);
  const localSize: Size3 = [layout.waves * subgroupSize, 1, 1];
  if (localSize[0] > maxWorkgroupInvocations) {
    throw new InputError(
      `${layout.waves} waves need ${localSize[0]} invocations in subgroups of ${subgroupSize}, but the device allows ` +
        `${maxWorkgroupInvocations} in a workgroup. Ask for a smaller subgroup size.`,
    );
  }
  const cutsBarriers = layout.waves > 1 && barriersMayDiffer(stage.fn);
  // Floats go first here, so that each is lowered once and its size is known.
  if (layout.slots > 2) stage.run(lowerFloats, floats);
  stage.run(mapToSubgroups, layout, target.cutsLoops);
  return { lanes: "wave", lanesReason, localSize, subgroupSize, assumptions: [], slots: layout.slots, cutsBarriers };
}

/** Gives up on an NGG shader that needs wave mode but was lifted with more than one vertex. */
function mapStageLanes(
  stage: Stage,
  shader: VertexShader | PixelShader,
  floats: FloatContext,
  options: CompileOptions,
  nggVertices: number,
): Lanes | undefined {
  const { target } = floats;
  if (shader.stage === "pixel") stage.run(delegateHelperWrites);
  if (shader.stage === "pixel" && target.helpersLoadZeros) stage.run(loadForHelpers);
  const choice = proveThreads(stage, shader);
  const isNgg = shader.stage === "vertex" && shader.ngg;
  if (isNgg) refusePrimitiveUses(stage.fn, shader);
  // A write could depend on how full the wave claims to be, as one atomic for all of its lanes does.
  const mayClaimFull = choice.kind === "thread" && !choice.writesMemory && nggVertices > 1 && exportsPosition(stage.fn);
  const isThread = choice.kind === "thread" && options.lanes !== "wave" && (!isNgg || mayClaimFull);
  if (!isThread && isNgg && nggVertices > 1) return undefined;
  const assumptions = shader.stage === "pixel" ? [EXPORT_ASSUMPTION] : [];
  if (isNgg) assumptions.push(NGG_ASSUMPTION);
  if (stage.fn.contains(Op.Store) || stage.fn.contains(Op.Atomic)) assumptions.push(HELPER_ASSUMPTION);
  const common = { localSize: [1, 1, 1], subgroupSize: null, cutsBarriers: false } as const;
  if (isThread) {
    stage.run(mapToThreads, choice, common.localSize, target, shader.stage);
    if (choice.writesMemory) assumptions.push(THREAD_ASSUMPTION);
    return { ...common, lanes: "thread", lanesReason: THREAD_REASON, assumptions, slots: 1 };
  }
  assumptions.push(PACKING_ASSUMPTION);
  const layout = stageLayout(shader.stage, shader.wave);
  stage.run(mapToSubgroups, layout, target.cutsLoops);
  let lanesReason =
    options.lanes === "wave" ? "it was asked for" : "the NGG shader needs the true count of its vertices";
  if (options.lanes !== "wave" && choice.kind === "wave") lanesReason = describeReason(choice, shader);
  return { ...common, lanes: "wave", lanesReason, assumptions, slots: layout.slots };
}

function refusePrimitiveUses(fn: Fn, shader: Shader): void {
  const cause = "this uses the primitive or its index, from v0 or v2, which a host's vertex stage lacks";
  const problems = findPrimitiveUses(fn).map((pc) => ({ pc, text: describeAt(shader.code.words, pc, shader), cause }));
  if (problems.length > 0) throw new CodeError(problems);
}

function describeReason({ pc, cause }: WaveReason, shader: Shader): string {
  return `${formatPc(pc)}: ${describeAt(shader.code.words, pc, shader)}: ${cause}`;
}
