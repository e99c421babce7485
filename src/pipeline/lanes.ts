/** Chooses between thread mode and wave mode, and maps the lanes onto the host's invocations. */

import { threadCount } from "../guest/computeRegisters.js";
import type { ComputeShader, Shader, Size3 } from "../guest/shader.js";
import type { PixelShader, VertexShader } from "../guest/stages.js";
import type { Fn } from "../ir/fn.js";
import { Op } from "../ir/operations.js";
import { CodeError, formatPc, InputError } from "../isa/errors.js";
import { describeAt } from "../isa/print.js";
import { chooseLanes, DEPENDENT_VOTE, type ThreadProof, type WaveReason } from "../passes/chooseLanes.js";
import { barriersMayDiffer } from "../passes/cutAtBarriers.js";
import { delegateHelperWrites } from "../passes/delegateHelperWrites.js";
import type { FloatContext } from "../passes/floats/lowerFloat.js";
import { exportsPosition, findPrimitiveUses } from "../passes/linkStage.js";
import { loadForHelpers } from "../passes/loadForHelpers.js";
import { lowerFloats } from "../passes/lowerFloats.js";
import { mapToSubgroups, stageLayout, waveLayout } from "../passes/mapToSubgroups.js";
import { mapToThreads, threadLocalSize } from "../passes/mapToThreads.js";
import { mergeParallelPhis } from "../passes/mergeParallelPhis.js";
import type { ModuleInfo } from "../spirv/bindings.js";

import type { Compilation } from "./compilation.js";
import type { CompileOptions } from "./options.js";

export interface Lanes
  extends Pick<ModuleInfo, "lanes" | "lanesReason" | "localSize" | "subgroupSize" | "assumptions"> {
  readonly slots: number;
  readonly cutsBarriers: boolean;
}

const ONE_INVOCATION: Size3 = [1, 1, 1];

const THREAD_ASSUMPTION = "lanes of a wave pass data through guest memory only with a barrier, a fence, glc or atomics";
const THREAD_REASON = "no lane's result depends on who shares its wave";
const EXPORT_ASSUMPTION = "a pixel that survives exports to every target that the shader exports to";
const PACKING_ASSUMPTION = "any vertices or quads may share a wave, so each one is run as a wave of its own";
const HELPER_ASSUMPTION = "lanes without a vertex or a covered pixel write memory only as one lane chosen for its wave";
const NGG_ASSUMPTION = "the primitive and its index, in v0 and v2, are only passed on; a vertex reads them as zero";

/** Parallel phis are rare and dear to find, so only a proof that may have failed on them looks. */
function proveThreads(work: Compilation, shader: Shader): ThreadProof | WaveReason {
  let choice = chooseLanes(work.fn, shader);
  if (choice.kind === "wave" && choice.cause === DEPENDENT_VOTE && work.run(mergeParallelPhis)) {
    choice = chooseLanes(work.fn, shader);
  }
  work.observe?.("chooseLanes");
  return choice;
}

export function mapLanes(
  work: Compilation,
  shader: ComputeShader,
  floats: FloatContext,
  options: CompileOptions,
): Lanes {
  const { target } = floats;
  const size = shader.workgroupSize;
  let lanesReason =
    options.lanes === "wave" ? "it was asked for" : "the workgroup has more threads than the host allows";
  if (options.lanes !== "wave" && threadCount(size) <= target.maxWorkgroupInvocations) {
    const choice = proveThreads(work, shader);
    if (choice.kind === "thread") {
      work.run(mapToThreads, choice, size, target);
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
  const cutsBarriers = layout.waves > 1 && barriersMayDiffer(work.fn);
  // Floats go first here, so that each is lowered once and its size is known.
  if (layout.slots > 2) work.run(lowerFloats, floats);
  work.run(mapToSubgroups, layout, target.cutsLoops);
  return { lanes: "wave", lanesReason, localSize, subgroupSize, assumptions: [], slots: layout.slots, cutsBarriers };
}

/** Gives up on an NGG shader that needs wave mode but was lifted with more than one vertex. */
export function mapStageLanes(
  work: Compilation,
  shader: VertexShader | PixelShader,
  floats: FloatContext,
  options: CompileOptions,
  nggVertices: number,
): Lanes | undefined {
  const { target } = floats;
  if (shader.stage === "pixel") work.run(delegateHelperWrites);
  if (shader.stage === "pixel" && target.helpersLoadZeros) work.run(loadForHelpers);
  const choice = proveThreads(work, shader);
  const isNgg = shader.stage === "vertex" && shader.ngg;
  if (isNgg) refusePrimitiveUses(work.fn, shader);
  // A write could depend on how full the wave claims to be, as one atomic for all of its lanes does.
  const mayClaimFull = choice.kind === "thread" && !choice.writesMemory && nggVertices > 1 && exportsPosition(work.fn);
  const isThread = choice.kind === "thread" && options.lanes !== "wave" && (!isNgg || mayClaimFull);
  if (!isThread && isNgg && nggVertices > 1) return undefined;
  const assumptions = shader.stage === "pixel" ? [EXPORT_ASSUMPTION] : [];
  if (isNgg) assumptions.push(NGG_ASSUMPTION);
  if (work.fn.contains(Op.Store) || work.fn.contains(Op.Atomic)) assumptions.push(HELPER_ASSUMPTION);
  if (isThread) {
    work.run(mapToThreads, choice, ONE_INVOCATION, target, shader.stage);
    if (choice.writesMemory) assumptions.push(THREAD_ASSUMPTION);
    return stageLanes("thread", THREAD_REASON, assumptions, 1);
  }
  assumptions.push(PACKING_ASSUMPTION);
  const layout = stageLayout(shader.stage, shader.wave);
  work.run(mapToSubgroups, layout, target.cutsLoops);
  let lanesReason =
    options.lanes === "wave" ? "it was asked for" : "the NGG shader needs the true count of its vertices";
  if (options.lanes !== "wave" && choice.kind === "wave") lanesReason = describeReason(choice, shader);
  return stageLanes("wave", lanesReason, assumptions, layout.slots);
}

function stageLanes(lanes: Lanes["lanes"], lanesReason: string, assumptions: string[], slots: number): Lanes {
  return { lanes, lanesReason, localSize: ONE_INVOCATION, subgroupSize: null, assumptions, slots, cutsBarriers: false };
}

function refusePrimitiveUses(fn: Fn, shader: Shader): void {
  const cause = "this uses the primitive or its index, from v0 or v2, which a host's vertex stage lacks";
  const problems = findPrimitiveUses(fn).map((pc) => ({ pc, text: describeAt(shader.code.words, pc, shader), cause }));
  if (problems.length > 0) throw new CodeError(problems);
}

function describeReason({ pc, cause }: WaveReason, shader: Shader): string {
  return `${formatPc(pc)}: ${describeAt(shader.code.words, pc, shader)}: ${cause}`;
}
