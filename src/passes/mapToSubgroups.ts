import type { Size3 } from "../guest/shader.js";
import { FenceScope, inSlot, Space, spaceOf } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { InputKind, inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { findLiveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { findHazards, GlobalOrder } from "./analyses/hazards.js";
import { bitOfLane, threadCount, threadIdOf } from "./workgroupShape.js";

/** How a workgroup's waves lie on the host. */
export interface WaveLayout {
  readonly workgroupSize: Size3;
  readonly waves: number;
  readonly subgroupSize: number;
  /** The invocations of a subgroup that carry lanes. Any others only follow along. */
  readonly carriers: number;
  /** The lanes that each of those carries: lane `slot * carriers + invocation`. */
  readonly slots: number;
}

export function waveLayout(size: Size3, wave: number, subgroupSize: number, maxCarriers: number = wave): WaveLayout {
  const carriers = Math.min(subgroupSize, wave, maxCarriers);
  return {
    workgroupSize: size,
    waves: Math.ceil(threadCount(size) / wave),
    subgroupSize,
    carriers,
    slots: wave / carriers,
  };
}

/**
 * Makes each guest wave one host subgroup. A scalar is computed once, and a vector once for each slot.
 *
 * Every branch is on a scalar, so the subgroup never diverges, and reads across lanes find all of them there.
 */
export function mapToSubgroups(fn: Fn, layout: WaveLayout): Fn {
  return new SubgroupMapper(fn, findLiveValues(fn), layout).run();
}

/** A phi's key is `value * slots + slot`. */
class SubgroupMapper extends Copier {
  private readonly copies: Int32Array;
  private readonly hazards: ReadonlySet<Value>;
  private slot = 0;
  private invocation: Value = NO_VALUE;
  private isCarrier: Value = NO_VALUE;

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly layout: WaveLayout,
  ) {
    super(from, 1, live);
    this.copies = new Int32Array(from.size * layout.slots);
    this.hazards = findHazards(from, live, GlobalOrder.All);
  }

  protected override prologue(): void {
    const { b } = this;
    const { carriers, subgroupSize } = this.layout;
    const invocation = b.input(InputKind.SubgroupInvocation);
    b.fn.setFacts(invocation, false, subgroupSize - 1);
    this.invocation = b.and(invocation, b.constant(carriers - 1));
    this.isCarrier = b.ltU(invocation, b.constant(carriers));
  }

  protected override declarePhis(block: Block): void {
    const { from } = this;
    const { slots } = this.layout;
    for (let phi = from.first(block); from.op(phi) === Op.Phi; phi++) {
      const count = from.isUniform(phi) ? 1 : slots;
      for (let slot = 0; slot < count && this.live[phi]; slot++) this.declarePhi(phi * slots + slot, from.type(phi));
    }
  }

  protected override phiOperand(key: number, index: number): Value {
    const { slots } = this.layout;
    return this.inLane(this.from.operand(Math.floor(key / slots) as Value, index), key % slots);
  }

  protected override definePhi(key: number, value: Value): void {
    this.copies[key] = value;
    this.assume(value, false, this.from.possibleOnes(Math.floor(key / this.layout.slots) as Value));
  }

  protected override map(value: Value): Value {
    return this.inLane(value, this.slot);
  }

  protected override rewrite(value: Value): Value {
    const { from } = this;
    const { slots } = this.layout;
    const isAccess = isMemoryAccess(from.op(value));
    if (isAccess && this.hazards.has(value)) this.b.make(Op.Fence, Type.Void, FenceScope.Wave);
    const isShared = from.isUniform(value) && !(isAccess && spaceOf(from.access(value)) === Space.Scratch);
    for (this.slot = 0; this.slot < (isShared ? 1 : slots); this.slot++) {
      this.copies[value * slots + this.slot] = isAccess && !isShared ? this.access(value) : this.forSlot(value);
    }
    this.slot = 0;
    return NO_VALUE;
  }

  private inLane(value: Value, slot: number): Value {
    if (this.from.isConstant(value)) return super.map(value);
    return this.copies[value * this.layout.slots + (this.from.isUniform(value) ? 0 : slot)] as Value;
  }

  private forSlot(value: Value): Value {
    const { b, from } = this;
    switch (from.op(value)) {
      case Op.Input:
        return this.input(value);
      case Op.Ballot:
        return this.ballot(from.operand(value, 0), from.immediate(value));
      case Op.Any:
        return this.any(from.operand(value, 0));
      case Op.LaneBit:
        return this.laneBit(this.operand(value, 0), this.operand(value, 1));
      case Op.ReadLane:
        return this.readLane(from.operand(value, 0), this.operand(value, 1));
      case Op.ReadFirstLane:
        return this.readLane(from.operand(value, 0), this.firstLane(from.operand(value, 1)));
      case Op.WriteLane:
        return b.select(this.isLane(this.operand(value, 2)), this.operand(value, 1), this.operand(value, 0));
      case Op.Shuffle:
        return this.shuffle(from.operand(value, 0), this.operand(value, 1), from.immediate(value));
      case Op.LoopMask:
        return NO_VALUE;
      case Op.Barrier:
        return this.layout.waves > 1 ? this.copy(value) : b.make(Op.Fence, Type.Void, FenceScope.Wave);
      default:
        return this.copy(value);
    }
  }

  private access(value: Value): Value {
    const { b, from } = this;
    const what =
      spaceOf(from.access(value)) === Space.Scratch ? inSlot(from.access(value), this.slot) : from.access(value);
    const enabled = b.both(this.operand(value, 0), this.isCarrier);
    const address = this.operand(value, 1);
    return b.make(
      from.op(value),
      from.type(value),
      what,
      enabled,
      address,
      this.operand(value, 2),
      this.operand(value, 3),
    );
  }

  private lane(): Value {
    return this.b.or(this.invocation, this.b.constant(this.slot * this.layout.carriers));
  }

  private slotOf(lane: Value): Value {
    return this.b.divU(lane, this.b.constant(this.layout.carriers));
  }

  private carrierOf(lane: Value): Value {
    return this.b.and(lane, this.b.constant(this.layout.carriers - 1));
  }

  private isLane(lane: Value): Value {
    const { b } = this;
    return b.both(b.eq(this.slotOf(lane), b.constant(this.slot)), b.eq(this.carrierOf(lane), this.invocation));
  }

  private laneBit(low: Value, high: Value): Value {
    const { b } = this;
    const { carriers } = this.layout;
    if (carriers > 32) return bitOfLane(b, low, high, this.invocation);
    const first = this.slot * carriers;
    const ours = b.field(first < 32 ? low : high, first & 31, carriers);
    return b.constantOf(ours) === ((-1 >>> (32 - carriers)) | 0)
      ? b.truth(true)
      : bitOfLane(b, ours, ours, this.invocation);
  }

  private input(value: Value): Value {
    const { b, from } = this;
    const { waves, workgroupSize, carriers } = this.layout;
    const kind = inputKindOf(from.immediate(value));
    if (kind < InputKind.WaveIndex) return this.copy(value);
    if (kind === InputKind.LaneId) return this.lane();
    const wave =
      waves > 1 ? b.and(b.input(InputKind.SubgroupId), b.constant(-1 >>> Math.clz32(waves - 1))) : b.constant(0);
    if (kind === InputKind.WaveIndex) return wave;
    const index = b.or(b.mul(wave, b.constant(from.wave)), this.lane());
    if (kind === InputKind.ThreadId) return threadIdOf(b, index, workgroupSize, inputIndexOf(from.immediate(value)));
    const threads = threadCount(workgroupSize);
    return this.slot * carriers >= threads ? b.truth(false) : b.ltU(index, b.constant(threads));
  }

  private ballot(condition: Value, half: number): Value {
    const { b } = this;
    const { carriers } = this.layout;
    if (carriers > 32) return b.make(Op.SubgroupBallot, Type.Word, half, this.inLane(condition, 0));
    let mask = b.constant(0);
    for (let lane = 0; lane < 32; lane += carriers) {
      const holds = b.both(this.inLane(condition, (32 * half + lane) / carriers), this.isCarrier);
      mask = b.or(mask, b.shl(b.make(Op.SubgroupBallot, Type.Word, 0, holds), b.constant(lane)));
    }
    return mask;
  }

  private any(condition: Value): Value {
    const { b } = this;
    let holds = b.truth(false);
    for (let slot = 0; slot < this.layout.slots; slot++) holds = b.either(holds, this.inLane(condition, slot));
    return b.make(Op.SubgroupAny, Type.Bool, 0, b.both(holds, this.isCarrier));
  }

  private firstLane(enabled: Value): Value {
    const { b } = this;
    let lane = b.lowestBit(this.ballot(enabled, 0));
    if (this.from.wave === 64) lane = b.minU(lane, b.or(b.lowestBit(this.ballot(enabled, 1)), b.constant(32)));
    return b.maxS(lane, b.constant(0));
  }

  private readLane(register: Value, lane: Value): Value {
    const { b } = this;
    let word = this.inLane(register, 0);
    for (let slot = 1; slot < this.layout.slots; slot++) {
      word = b.select(b.eq(this.slotOf(lane), b.constant(slot)), this.inLane(register, slot), word);
    }
    return b.make(Op.SubgroupShuffle, Type.Word, 0, word, this.carrierOf(lane));
  }

  /** Lanes ask for different slots, so each slot that the span covers is shuffled, and the asker picks. */
  private shuffle(register: Value, lane: Value, span: number): Value {
    const { b } = this;
    const count = Math.min(this.layout.slots, Math.max(1, span / this.layout.carriers));
    const first = this.slot & -count;
    let word = NO_VALUE;
    for (let slot = first; slot < first + count; slot++) {
      const fetched = b.make(Op.SubgroupShuffle, Type.Word, 0, this.inLane(register, slot), this.carrierOf(lane));
      word = slot === first ? fetched : b.select(b.eq(this.slotOf(lane), b.constant(slot)), fetched, word);
    }
    return word;
  }
}
