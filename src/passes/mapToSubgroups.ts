import { threadCount } from "../guest/computeRegisters.js";
import type { Size3, Stage } from "../guest/shader.js";
import { FenceScope, Space, spaceOf } from "../ir/access.js";
import { TRUE } from "../ir/bdd.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isArithmetic, isMemoryAccess, NEVER } from "../ir/fn.js";
import { type Block, ENTRY } from "../ir/graph.js";
import { InputKind, inputIndexOf, inputKindOf, isStageInput } from "../ir/inputs.js";
import { copyOfLiveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { type OpSet, opSet, WANTED } from "../ir/valueMap.js";
import { findHazards, GlobalOrder } from "./analyses/hazards.js";
import { analysesOf } from "./analyses/laneAnalyses.js";
import type { Predicates } from "./analyses/predicates.js";
import { QUAD } from "./analyses/quads.js";
import { findSlotLoops, type SlotLoop } from "./analyses/slotLoops.js";
import { LANE_GROUPS, type LaneGroup } from "./laneGroups.js";
import { bitOfLane, threadIdOf } from "./workgroupShape.js";

/** How a workgroup's waves lie on the host. */
export interface WaveLayout {
  readonly stage: Stage;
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
    stage: "compute",
    workgroupSize: size,
    waves: Math.ceil(threadCount(size) / wave),
    subgroupSize,
    carriers,
    slots: wave / carriers,
  };
}

/**
 * In a draw the host chooses who shares a subgroup, and may leave holes. So each vertex, and each quad of pixels, is a
 * wave of its own that fills the first slot. The other slots are the lanes without a thread, which makes reading them exact.
 */
export function stageLayout(stage: "vertex" | "pixel", wave: number): WaveLayout {
  const threads = stage === "pixel" ? QUAD : 1;
  return { ...waveLayout([threads, 1, 1], wave, threads), stage };
}

/**
 * Makes each guest wave one host subgroup. A scalar is computed once, and a vector once for each slot.
 *
 * Every branch is on a scalar, so the subgroup never diverges, and reads across lanes find all of them there.
 */
export function mapToSubgroups(fn: Fn, layout: WaveLayout, cutsLoops: boolean): Fn {
  return new SubgroupMapper(fn, copyOfLiveValues(fn), layout, cutsLoops).run();
}

const LANE_OPS: OpSet = opSet([
  ...[Op.Input, Op.Ballot, Op.LaneBit, Op.Any, Op.ReadLane, Op.ReadFirstLane, Op.WriteLane, Op.QuadAny, Op.Shuffle],
  ...[Op.LoopMask, Op.Tuple, Op.Load, Op.Store, Op.Atomic, Op.Barrier, Op.Export],
]);

/** A value's first slot is in `mapped`. A phi's key is `value * slots + slot`. */
class SubgroupMapper extends Copier {
  protected override rewritten: OpSet = LANE_OPS;

  private readonly copies: Int32Array;
  private readonly hazards: ReadonlySet<Value>;
  private readonly slotLoops: ReadonlyMap<Value, SlotLoop>;
  /** The source values below this were copied with their slot loop. */
  private copiedUpTo: Value = NO_VALUE;
  /** Inside a slot loop: its counter, and what each vector is on the current trip. */
  private trip: { readonly slot: Value; readonly values: Map<Value, Value> } | undefined = undefined;
  private readonly group: LaneGroup;
  /** In a draw, shows which booleans are false in all slots but the first. */
  private readonly predicates: Predicates | undefined;
  private slot = 0;
  private invocation: Value = NO_VALUE;
  private isCarrier: Value = NO_VALUE;

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly layout: WaveLayout,
    cutsLoops: boolean,
  ) {
    super(from, 1, live);
    this.copies = intTable(from.size * layout.slots);
    this.hazards = findHazards(from, live, GlobalOrder.All);
    this.group = LANE_GROUPS[layout.stage];
    const isCompute = layout.stage === "compute";
    this.slotLoops = isCompute ? findSlotLoops(from, live, this.hazards, layout.slots, cutsLoops) : new Map();
    this.predicates = isCompute ? undefined : analysesOf(from).predicates;
    for (let value = 0 as Value; value < from.size && layout.slots > 1; value++) {
      if (live[value] && !from.isUniform(value)) live[value] = WANTED;
    }
    for (const [start, { end }] of this.slotLoops) {
      for (let value = start; value < end; value++) if (live[value]) live[value] = WANTED;
    }
  }

  protected override enter(): void {
    this.copiedUpTo = NO_VALUE;
    if (this.block !== ENTRY) return;
    const { b } = this;
    const { carriers, subgroupSize } = this.layout;
    const invocation = this.group.position(b);
    if (this.layout.stage === "compute") b.fn.setFacts(invocation, false, subgroupSize - 1);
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
    this.setCopy(Math.floor(key / this.layout.slots) as Value, key % this.layout.slots, value);
    this.assume(value, false, this.from.possibleOnes(Math.floor(key / this.layout.slots) as Value));
  }

  protected override map(value: Value): Value {
    const { from, trip } = this;
    if (from.op(value) === Op.Tuple) return this.refold(value);
    if (trip === undefined || from.isUniform(value)) return this.inLane(value, this.slot);
    if (!trip.values.has(value)) trip.values.set(value, this.pick(value, trip.slot));
    return trip.values.get(value) as Value;
  }

  protected override rewrite(value: Value): Value {
    if (value < this.copiedUpTo) return this.mapped[value] as Value;
    if (isMemoryAccess(this.from.op(value)) && this.hazards.has(value)) {
      this.b.make(Op.Fence, Type.Void, this.layout.stage === "compute" ? FenceScope.Wave : FenceScope.Device);
    }
    const loop = this.slotLoops.size === 0 ? undefined : this.slotLoops.get(value);
    if (loop === undefined) this.unroll(value);
    else this.roll(value, loop);
    return this.mapped[value] as Value;
  }

  private setCopy(value: Value, slot: number, copy: Value): void {
    if (slot === 0) this.mapped[value] = copy;
    else this.copies[value * this.layout.slots + slot] = copy;
  }

  private isScalar(value: Value): boolean {
    const { from } = this;
    return from.isUniform(value) && !from.accesses(value, Space.Scratch);
  }

  private unroll(value: Value): void {
    const { slots } = this.layout;
    const count = this.isScalar(value) ? 1 : slots;
    if (count > 1 && isArithmetic(this.from.op(value))) {
      this.applyInEachSlot(value);
      return;
    }
    for (this.slot = 0; this.slot < count; this.slot++) this.setCopy(value, this.slot, this.forSlot(value));
    this.slot = 0;
  }

  /** In a draw, most slots hold no thread, and equal the one before. */
  private applyInEachSlot(value: Value): void {
    const { b, from } = this;
    const op = from.op(value);
    let x = NO_VALUE;
    let y = NO_VALUE;
    let z = NO_VALUE;
    let w = NO_VALUE;
    let copy = NO_VALUE;
    for (let slot = 0; slot < this.layout.slots; slot++) {
      const nextX = this.inNextSlot(from.operand(value, 0), slot, x);
      const nextY = this.inNextSlot(from.operand(value, 1), slot, y);
      const nextZ = this.inNextSlot(from.operand(value, 2), slot, z);
      const nextW = this.inNextSlot(from.operand(value, 3), slot, w);
      if (nextX !== x || nextY !== y || nextZ !== z || nextW !== w) copy = b.apply(op, nextX, nextY, nextZ, nextW);
      this.setCopy(value, slot, copy);
      x = nextX;
      y = nextY;
      z = nextZ;
      w = nextW;
    }
  }

  private inNextSlot(value: Value, slot: number, before: Value): Value {
    return value === NO_VALUE || (slot > 0 && this.from.isUniform(value)) ? before : this.inLane(value, slot);
  }

  private roll(start: Value, { end, results }: SlotLoop): void {
    const { b, from } = this;
    const { slots } = this.layout;
    const trip = { slot: b.make(Op.Repeat, Type.Word, slots), values: new Map<Value, Value>() };
    this.trip = trip;
    for (let value = start; value < end; value++) {
      if (!this.live[value] || from.isConstant(value)) continue;
      b.pc = from.pc(value);
      if (this.isScalar(value)) this.unroll(value);
      else trip.values.set(value, this.forSlot(value));
    }
    // Each result is caught, on its slot's trip, in a variable that holds it from then on.
    for (const result of results) {
      const type = from.type(result);
      for (let slot = 0; slot < slots; slot++) {
        const variable = from.variables.push(type) - 1;
        const caught = b.select(
          b.eq(trip.slot, b.constant(slot)),
          this.map(result),
          b.make(Op.LoadVariable, type, variable),
        );
        b.make(Op.StoreVariable, Type.Void, variable, caught);
        this.setCopy(result, slot, caught);
      }
    }
    b.make(Op.EndRepeat, Type.Void, slots, trip.slot);
    this.trip = undefined;
    this.copiedUpTo = end;
  }

  /** A vector in a slot that is known only at run time. */
  private pick(vector: Value, wanted: Value): Value {
    const { b } = this;
    let picked = this.inLane(vector, 0);
    for (let slot = 1; slot < this.layout.slots; slot++) {
      picked = b.select(b.eq(wanted, b.constant(slot)), this.inLane(vector, slot), picked);
    }
    return picked;
  }

  private inLane(value: Value, slot: number): Value {
    if (slot === 0 || this.from.isUniform(value)) return this.values.get(value);
    return this.holdsOnlyInThreads(value) ? NEVER : (this.copies[value * this.layout.slots + slot] as Value);
  }

  private holdsOnlyInThreads(value: Value): boolean {
    const { from, predicates } = this;
    if (predicates === undefined || from.type(value) !== Type.Bool || from.isUniform(value)) return false;
    return predicates.threads !== TRUE && predicates.bdd.implies(predicates.of(value), predicates.threads);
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
      case Op.QuadAny:
        return this.group.any(b, this.operand(value, 0));
      case Op.Export:
        return this.slot === 0 ? this.refold(value) : NO_VALUE;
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
      case Op.Load:
      case Op.Store:
      case Op.Atomic:
        return this.isScalar(value) ? this.refold(value) : this.access(value);
      case Op.Tuple:
      case Op.LoopMask:
        return NO_VALUE;
      case Op.Barrier:
        return this.layout.waves > 1 ? this.refold(value) : b.make(Op.Fence, Type.Void, FenceScope.Wave);
      default:
        return this.refold(value);
    }
  }

  private access(value: Value): Value {
    const { b, from } = this;
    const what = from.access(value);
    const enabled = b.both(this.operand(value, 0), this.isCarrier);
    const address = this.operand(value, 1);
    let data = this.operand(value, 2);
    let extra = this.operand(value, 3);
    if (spaceOf(what) === Space.Scratch) {
      const slot = this.trip?.slot ?? b.constant(this.slot);
      if (from.op(value) === Op.Load) data = slot;
      else extra = slot;
    }
    return b.make(from.op(value), from.type(value), what, enabled, address, data, extra);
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
    if (kind < InputKind.WaveIndex) return this.refold(value);
    if (isStageInput(kind)) return this.slot === 0 ? this.refold(value) : b.zero(from.type(value));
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
    if (carriers > 32) return this.group.ballot(b, this.inLane(condition, 0), half);
    let mask = b.constant(0);
    for (let lane = 0; lane < 32; lane += carriers) {
      const holds = b.both(this.inLane(condition, (32 * half + lane) / carriers), this.isCarrier);
      mask = b.or(mask, b.shl(this.group.ballot(b, holds, 0), b.constant(lane)));
    }
    return mask;
  }

  private any(condition: Value): Value {
    const { b } = this;
    let holds = b.truth(false);
    for (let slot = 0; slot < this.layout.slots; slot++) holds = b.either(holds, this.inLane(condition, slot));
    return this.group.any(b, b.both(holds, this.isCarrier));
  }

  private firstLane(enabled: Value): Value {
    const { b } = this;
    let lane = b.lowestBit(this.ballot(enabled, 0));
    if (this.from.wave === 64) lane = b.minU(lane, b.or(b.lowestBit(this.ballot(enabled, 1)), b.constant(32)));
    return b.maxS(lane, b.constant(0));
  }

  private readLane(register: Value, lane: Value): Value {
    return this.group.shuffle(this.b, this.pick(register, this.slotOf(lane)), this.carrierOf(lane));
  }

  /** Lanes ask for different slots, so each slot that the span covers is shuffled, and the asker picks. */
  private shuffle(register: Value, lane: Value, span: number): Value {
    const { b } = this;
    const count = Math.min(this.layout.slots, Math.max(1, span / this.layout.carriers));
    const first = this.slot & -count;
    let word = NO_VALUE;
    for (let slot = first; slot < first + count; slot++) {
      const fetched = this.group.shuffle(b, this.inLane(register, slot), this.carrierOf(lane));
      word = slot === first ? fetched : b.select(b.eq(this.slotOf(lane), b.constant(slot)), fetched, word);
    }
    return word;
  }
}
