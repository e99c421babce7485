/** The pipeline. `docs/pipeline.md` gives each pass a paragraph. */

import type { ComputeShader, Size3 } from "./guest/shader.js";
import type { Fn } from "./ir/fn.js";
import { withSideTables } from "./ir/sideTables.js";
import { DEFAULT_TARGET, type FloatLevel, type Target } from "./ir/target.js";
import { formatPc, InputError } from "./isa/errors.js";
import { describeAt } from "./isa/print.js";
import { lift } from "./lift/lift.js";
import { chooseLanes } from "./passes/chooseLanes.js";
import { convertMaskPhis } from "./passes/convertMaskPhis.js";
import { barriersMayDiffer, cutAtBarriers } from "./passes/cutAtBarriers.js";
import { eliminateMaskedSelects } from "./passes/eliminateMaskedSelects.js";
import { eliminateReadLanes } from "./passes/eliminateReadLanes.js";
import type { FloatContext } from "./passes/floats/lowerFloat.js";
import { foldPhis } from "./passes/foldPhis.js";
import { lowerFloats } from "./passes/lowerFloats.js";
import { lowerMemory, planHostMemory } from "./passes/lowerMemory.js";
import { makeReducible } from "./passes/makeReducible.js";
import { mapToSubgroups, waveLayout } from "./passes/mapToSubgroups.js";
import { mapToThreads, threadLocalSize } from "./passes/mapToThreads.js";
import { promoteScratch } from "./passes/promoteScratch.js";
import { propagateUniformity } from "./passes/propagateUniformity.js";
import { structurize } from "./passes/structurize.js";
import { threadCount } from "./passes/workgroupShape.js";
import { ADDRESS_TABLE_VERSION, MODULE_FORMAT_VERSION, type ModuleInfo } from "./spirv/bindings.js";
import { emit } from "./spirv/emit.js";
import { ENTRY_POINT } from "./spirv/module.js";

export interface CompileOptions {
  readonly target?: Target;
  readonly float?: FloatLevel;
  readonly lanes?: "auto" | "wave";
  /** Uses at most this many invocations of a subgroup, as wave32 does on subgroups of 64. */
  readonly maxCarriers?: number;
  /** Told of each step as it ends, with the IR if the step made any. */
  readonly observe?: (step: string, fn?: Fn) => void;
}

export interface CompileResult {
  readonly spirv: Uint32Array;
  readonly info: ModuleInfo;
  /** The reachable guest instructions, each once. */
  readonly instructions: number;
}

/** Gives a changed copy of the function, or undefined if there is nothing to change. */
type Pass<Arguments extends unknown[]> = (fn: Fn, ...rest: Arguments) => Fn | undefined;

/** Real shaders settle in a handful. Stopping early only leaves the code less simple. */
const MAX_ROUNDS = 48;

const THREAD_ASSUMPTION = "lanes of a wave pass data through guest memory only with a barrier, a fence, glc or atomics";

/** A function on its way through the passes. */
class Stage {
  constructor(
    public fn: Fn,
    readonly observe?: CompileOptions["observe"],
  ) {}

  /** Returns whether the pass changed anything. */
  run<Arguments extends unknown[]>(pass: Pass<Arguments>, ...rest: Arguments): boolean {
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

export function compile(shader: ComputeShader, options: CompileOptions = {}): CompileResult {
  return withSideTables(() => runPipeline(shader, options));
}

function runPipeline(shader: ComputeShader, options: CompileOptions): CompileResult {
  const { target = DEFAULT_TARGET, float = "fast", observe } = options;
  const { fn, instructions, approximations } = lift(shader);
  observe?.("lift", fn);
  const stage = new Stage(fn, observe);

  const floats = { level: float, target, approximate: (what: string): void => void approximations.add(what) };

  simplify(stage, shader);
  const { cutsBarriers, slots, ...lanes } = mapLanes(stage, shader, floats, options);
  for (let round = 0; round < MAX_ROUNDS && stage.run(foldPhis); round++);
  const memory = planHostMemory(stage.fn, shader, target, threadCount(lanes.localSize), slots);
  stage.run(lowerMemory, shader, memory, target);
  if (cutsBarriers) stage.run(cutAtBarriers);
  stage.run(makeReducible);
  stage.run(structurize);
  const { words, features } = emit(stage.fn, lanes.localSize, memory, target);
  observe?.("emit");

  const info: ModuleInfo = {
    version: MODULE_FORMAT_VERSION,
    stage: "compute",
    entryPoint: ENTRY_POINT,
    ...lanes,
    features: lanes.lanes === "wave" ? [...features, "computeFullSubgroups", "subgroupSizeControl"] : features,
    addressTableVersion: ADDRESS_TABLE_VERSION,
    userDataWords: Math.max(0, ...shader.sgprs.map((source) => (source.kind === "userData" ? source.index + 1 : 0))),
    workgroupBufferBytes: memory.workgroupBufferBytes,
    approximations: [...approximations].sort(),
  };
  return { spirv: words, info, instructions };
}

/** Each pass also folds constants and drops dead code. The cheap ones go first, and all feed each other. */
function simplify(stage: Stage, shader: ComputeShader): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (stage.run(foldPhis) || stage.run(eliminateReadLanes)) continue;
    if (stage.run(promoteScratch, shader.scratchBytes) || stage.run(convertMaskPhis)) continue;
    if (!stage.run(eliminateMaskedSelects) && !stage.run(propagateUniformity)) return;
  }
}

function mapLanes(stage: Stage, shader: ComputeShader, floats: FloatContext, options: CompileOptions): Lanes {
  const { target } = floats;
  const size = shader.workgroupSize;
  let lanesReason =
    options.lanes === "wave" ? "it was asked for" : "the workgroup has more threads than the host allows";
  if (options.lanes !== "wave" && threadCount(size) <= target.maxWorkgroupInvocations) {
    const choice = chooseLanes(stage.fn);
    stage.observe?.("chooseLanes");
    if (choice.kind === "thread") {
      stage.run(mapToThreads, choice, size, target);
      stage.run(lowerFloats, floats);
      return {
        lanes: "thread",
        lanesReason: "no lane's result depends on who shares its wave",
        localSize: threadLocalSize(size),
        subgroupSize: null,
        assumptions: choice.writesMemory ? [THREAD_ASSUMPTION] : [],
        slots: 1,
        cutsBarriers: false,
      };
    }
    lanesReason = `${formatPc(choice.pc)}: ${describeAt(shader.code.words, choice.pc, shader)}: ${choice.cause}`;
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
  stage.run(lowerFloats, floats);
  stage.run(mapToSubgroups, layout, target.cutsLoops);
  return { lanes: "wave", lanesReason, localSize, subgroupSize, assumptions: [], slots: layout.slots, cutsBarriers };
}
