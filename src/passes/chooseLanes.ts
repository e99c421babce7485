import type { ComputeShader, Shader, Stage } from "../guest/shader.js";
import { isUnseen, Space, spaceOf } from "../ir/access.js";
import type { Fn } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { liveValues } from "../ir/liveness.js";
import { Loops } from "../ir/loops.js";
import { mayReadBoolean, NO_VALUE, Op, type Value } from "../ir/operations.js";
import { findHazards, GlobalOrder } from "./analyses/hazards.js";
import { IdleLanes, isVisibleWrite } from "./analyses/idleLanes.js";
import { analysesOf } from "./analyses/laneAnalyses.js";
import { findLdsMeetings } from "./analyses/ldsMeetings.js";
import type { Predicates } from "./analyses/predicates.js";
import { readsQuad } from "./analyses/quads.js";
import { findSplitBlocks } from "./analyses/splitBlocks.js";
import { voteOf } from "./analyses/votes.js";

/** The proof that each lane can run as a thread of its own, with what `mapToThreads` needs of it. */
export interface ThreadProof {
  readonly kind: "thread";
  readonly live: Uint8Array;
  /** Absent where no lane votes or writes, so that all masks follow from having a thread. */
  readonly predicates: Predicates | undefined;
  /** Values that need a barrier before them, in place of the wave's lockstep. */
  readonly hazards: ReadonlySet<Value>;
  /** Whether the shader writes guest memory, so that the proof rests on an assumption. */
  readonly writesMemory: boolean;
}

/** The first thing found that needs the lanes of a wave together. */
export interface WaveReason {
  readonly kind: "wave";
  readonly pc: number;
  readonly cause: string;
}

export const DEPENDENT_VOTE = "a branch on other lanes may change what a lane computes";

const NO_HAZARDS: ReadonlySet<Value> = new Set();

function because(fn: Fn, value: Value, cause: string): WaveReason {
  return { kind: "wave", pc: fn.pc(value), cause };
}

function findCrossLaneValue(fn: Fn, live: Uint8Array, stage: Stage): WaveReason | undefined {
  for (const value of fn.landmarks) {
    if (!live[value]) continue;
    const op = fn.op(value);
    if (op === Op.Ballot) return because(fn, value, "a lane mask is used as a number");
    if (
      op === Op.ReadLane ||
      op === Op.ReadFirstLane ||
      (op === Op.Shuffle && !(stage === "pixel" && readsQuad(fn, value)))
    ) {
      return because(fn, value, "a lane reads another lane's register");
    }
    if (stage !== "compute" && fn.accesses(value, Space.Lds)) {
      return because(fn, value, "lanes may share memory");
    }
  }
  return undefined;
}

function findVoteUsedAsValue(fn: Fn, live: Uint8Array): WaveReason | undefined {
  const first = fn.landmarks.find((value) => fn.op(value) === Op.Any && live[value]);
  if (first === undefined) return undefined;
  // A loop's phi comes before its operand.
  for (let value = fn.graph.hasCycle() ? NO_VALUE : first; value < fn.size; value++) {
    const op = fn.op(value);
    if (!mayReadBoolean(op) || !live[value] || op === Op.Branch || op === Op.Invert) continue;
    for (let index = 0; index < fn.operandCount(value); index++) {
      let operand = fn.operand(value, index);
      if (fn.op(operand) === Op.Invert) operand = fn.operand(operand, 0);
      if (fn.op(operand) === Op.Any) return because(fn, operand, "a vote of the lanes is used as a value");
    }
  }
  return undefined;
}

function findDependentVote(fn: Fn, live: Uint8Array, predicates: Predicates): WaveReason | undefined {
  let idleLanes: IdleLanes | undefined;
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    if (voteOf(fn, block) === NO_VALUE) continue;
    if (idleLanes === undefined) {
      if (!new Loops(fn.graph).reducible) return because(fn, fn.terminator(block), "lanes vote in irreducible code");
      idleLanes = new IdleLanes(fn, live, predicates);
    }
    if (!idleLanes.areUnaffectedBy(block)) {
      return because(fn, fn.terminator(block), DEPENDENT_VOTE);
    }
  }
  return undefined;
}

/** A closer look, which pays only where the quick one leaves a hazard that no barrier can order. */
function findRealHazards(fn: Fn, live: Uint8Array, split: Uint8Array, shader: ComputeShader): Set<Value> | undefined {
  const inLds = findLdsMeetings(fn, live, split, shader);
  const elsewhere = inLds && [...findHazards(fn, live, GlobalOrder.Announced, false)];
  return inLds && elsewhere?.every((value) => !split[fn.block(value)]) ? new Set([...inLds, ...elsewhere]) : undefined;
}

/** Tries to prove that no lane's result depends on who shares its wave. */
export function chooseLanes(fn: Fn, shader: Shader): ThreadProof | WaveReason {
  const { stage } = shader;
  const live = liveValues(fn);
  const crossLane = findCrossLaneValue(fn, live, stage) ?? findVoteUsedAsValue(fn, live);
  if (crossLane) return crossLane;

  if (!fn.contains(Op.Any) && !fn.contains(Op.Store) && !fn.contains(Op.Atomic) && !fn.contains(Op.Barrier)) {
    return { kind: "thread", live, predicates: undefined, hazards: NO_HAZARDS, writesMemory: false };
  }

  const { predicates } = analysesOf(fn);
  let hazards = findHazards(fn, live, GlobalOrder.Announced);
  if (stage !== "compute" && hazards.size > 0) return because(fn, [...hazards][0], "lanes may share memory");
  const split = hazards.size > 0 || fn.contains(Op.Barrier) ? findSplitBlocks(fn) : undefined;
  let writesMemory = false;
  for (const value of fn.landmarks) {
    if (isVisibleWrite(fn, value, false)) {
      writesMemory ||= spaceOf(fn.access(value)) === Space.Global && !isUnseen(fn.access(value));
      if (!predicates.bdd.implies(predicates.of(fn.operand(value, 0)), predicates.threads)) {
        return because(fn, value, "a lane that holds no thread may write memory");
      }
    }
    if (fn.op(value) === Op.Barrier && split?.[fn.block(value)])
      return because(fn, value, "waves may reach different barriers");
  }
  const unordered = split && [...hazards].find((value) => split[fn.block(value)]);
  if (split && unordered && stage === "compute") {
    const real = findRealHazards(fn, live, split, shader);
    if (real === undefined)
      return because(fn, unordered, "lanes may share memory where not all of them can meet at a barrier");
    hazards = real;
  }
  return findDependentVote(fn, live, predicates) ?? { kind: "thread", live, predicates, hazards, writesMemory };
}
