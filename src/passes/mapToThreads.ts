import { threadCount } from "../guest/computeRegisters.js";
import type { Size3, Stage } from "../guest/shader.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { ENTRY, NO_BLOCK } from "../ir/graph.js";
import { InputKind, inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { liveValues } from "../ir/liveness.js";
import { Loops } from "../ir/loops.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import type { Target } from "../ir/target.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { readsQuad } from "./analyses/quads.js";
import { mayFollowBarrier } from "./analyses/rehearsal.js";
import { findSplitBlocks } from "./analyses/splitBlocks.js";
import { voteOf } from "./analyses/votes.js";
import type { ThreadProof } from "./chooseLanes.js";
import { LANE_GROUPS } from "./laneGroups.js";
import { unmaskThreads, Voters } from "./unmaskThreads.js";
import { bitOfLane, threadIdOf } from "./workgroupShape.js";

/** What asks about lanes, or may have to follow a barrier. */
const LANE_OPS: OpSet = opSet([
  ...[Op.Input, Op.Any, Op.Shuffle, Op.LaneBit, Op.WriteLane],
  ...[Op.Load, Op.Store, Op.Atomic, Op.Fence],
]);

/** The least that every Vulkan device allows along z. */
const MAX_HOST_DEPTH = 64;

/** The host's workgroup in thread mode. */
export function threadLocalSize(size: Size3): Size3 {
  return size[2] > MAX_HOST_DEPTH ? [threadCount(size), 1, 1] : size;
}

/**
 * Runs each lane as if it were alone in its wave, which `chooseLanes` has shown to be the same.
 *
 * A vote is then the lane's own condition. And what some lane was known to meet in a block, this lane meets, so inside
 * an `if` or a loop its mask is true and the masking goes.
 *
 * On a host that can't be trusted with divergent loops, the subgroup votes instead and the masks stay. The same proof
 * covers that, since it holds whoever shares the wave. Likewise each quad of pixels votes, if it must stay together
 * for an operation on quads that comes after a branch.
 */
export function mapToThreads(fn: Fn, proof: ThreadProof, size: Size3, target: Target, stage: Stage = "compute"): Fn {
  let voters = Voters.Lane;
  if (stage === "pixel" && readsQuadAfterBranch(fn, proof.live)) voters = Voters.Quad;
  if (stage !== "vertex" && target.losesLoopValues && hasVoteInLoop(fn)) voters = Voters.Subgroup;
  const left = unmaskThreads(fn, proof, voters, threadLocalSize(size) === size);
  const needsNewValues = proof.hazards.size > 0 || left.some((value) => liveValues(fn)[value]);
  if (needsNewValues) return new ThreadMapper(fn, proof, size, stage, voters).run();
  fn.wave = 1;
  fn.analyses = undefined;
  return fn;
}

function readsQuadAfterBranch(fn: Fn, live: Uint8Array): boolean {
  let split: Uint8Array | undefined;
  for (const value of fn.landmarks) {
    if (!live[value] || fn.block(value) === ENTRY || !(readsQuad(fn, value) || fn.op(value) === Op.QuadBroadcast))
      continue;
    split ??= findSplitBlocks(fn);
    if (split[fn.block(value)]) return true;
  }
  return false;
}

function hasVoteInLoop(fn: Fn): boolean {
  const loops = new Loops(fn.graph);
  for (let block = ENTRY; block < fn.graph.size; block++) {
    if (loops.of(block) !== NO_BLOCK && voteOf(fn, block) !== NO_VALUE) return true;
  }
  return false;
}

class ThreadMapper extends Copier {
  protected override rewritten: OpSet = LANE_OPS;

  constructor(
    from: Fn,
    private readonly proof: ThreadProof,
    private readonly size: Size3,
    private readonly stage: Stage,
    private readonly voters: Voters,
  ) {
    super(from, 1, proof.live);
  }

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    const op = from.op(value);
    if (mayFollowBarrier(op) && this.proof.hazards.has(value)) b.make(Op.Barrier, Type.Void, 0);
    switch (op) {
      case Op.Input:
        return this.input(value);
      case Op.Any:
        // A lane's own vote has no uses left, and is here only for the barrier that it may need.
        return this.voters === Voters.Lane ? this.operand(value, 0) : this.vote(this.operand(value, 0));
      case Op.Shuffle:
        return LANE_GROUPS.pixel.shuffle(b, this.operand(value, 0), this.operand(value, 1));
      case Op.LaneBit:
        return bitOfLane(b, this.operand(value, 0), this.operand(value, 1), this.lane());
      case Op.WriteLane:
        return b.select(b.eq(this.lane(), this.operand(value, 2)), this.operand(value, 1), this.operand(value, 0));
      default:
        return this.copy(value);
    }
  }

  /** Helpers may have no say in a subgroup's vote, so the rest of their quad speaks for them. */
  private vote(condition: Value): Value {
    const { b } = this;
    return LANE_GROUPS.compute.any(b, this.stage === "pixel" ? LANE_GROUPS.pixel.any(b, condition) : condition);
  }

  private lane(): Value {
    if (this.stage !== "compute") return LANE_GROUPS[this.stage].position(this.b);
    return this.b.and(this.b.input(InputKind.HostLocalIndex), this.b.constant(this.from.wave - 1));
  }

  private input(value: Value): Value {
    const { b, from, size } = this;
    const axis = inputIndexOf(from.immediate(value));
    switch (inputKindOf(from.immediate(value))) {
      case InputKind.LaneId:
        return this.lane();
      case InputKind.WaveIndex:
        return b.divU(b.input(InputKind.HostLocalIndex), b.constant(from.wave));
      case InputKind.ThreadId:
        return threadIdOf(b, b.input(InputKind.HostLocalIndex), size, axis);
      default:
        return this.copy(value);
    }
  }
}
