import type { ArgumentBlock } from "../guest/argumentBlock.js";
import { argumentsOf, type Shader } from "../guest/shader.js";
import { bytesOf, FenceScope, isUnseen, SKIPS_IMAGES, Space, spaceOf } from "../ir/access.js";
import { bufferFormOf } from "../ir/bufferForms.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../ir/graph.js";
import { InputKind } from "../ir/inputs.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { PairMap } from "../ir/pairMap.js";
import type { HostMemory } from "../ir/target.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { findFixedDescriptors } from "./analyses/fixedDescriptors.js";
import { findFirstAfterImages } from "./analyses/imageOrder.js";
import { NO_WINDOW, tracePointers } from "./analyses/pointers.js";
import { type FloatContext, GUEST_FLOATS, isGuestFloat } from "./floats/lowerFloat.js";
import { LANE_GROUPS } from "./laneGroups.js";
import { lowerFloatValue } from "./lowerFloats.js";
import { accessBuffer, lowerBufferFlag, lowerDescriptor } from "./lowering/buffers.js";
import { isAligned, wordsOf } from "./lowering/deviceMemory.js";
import { moveLds } from "./lowering/ldsRoutines.js";
import {
  arrayWords,
  BufferMemory,
  bufferBytes,
  type LocalMemory,
  PrivateScratch,
  WorkgroupLds,
} from "./lowering/localMemory.js";
import { LogAccess } from "./lowering/log.js";
import { StageLds } from "./lowering/stageLds.js";
import { accessThroughTable, type GuestAccess, moveThroughTable } from "./lowering/throughTable.js";
import { WindowAccess } from "./lowering/windows.js";

/**
 * Replaces the guest's memory, descriptors, floats and votes of quads by the host's.
 *
 * Outside a kernel's windows no check becomes a branch. An access that must not happen is steered to a place where it
 * does no harm, because a driver's compile time grows with the number of blocks.
 */
export function lower(fn: Fn, shader: Shader, memory: HostMemory, floats: FloatContext): Fn {
  return new Lowerer(fn, shader, memory, floats).run();
}

const LOWERED_OPS: OpSet = opSet([
  Op.Load,
  Op.Store,
  Op.Atomic,
  Op.Barrier,
  Op.Fence,
  Op.Descriptor,
  Op.BufferFlag,
  Op.QuadAny,
  ...GUEST_FLOATS,
]);

class Lowerer extends Copier {
  protected override rewritten: OpSet = LOWERED_OPS;
  private afterImages: Value | undefined = undefined;
  private log: LogAccess | undefined = undefined;
  private readonly windows: Uint8Array | undefined;
  /** The block of the last barrier, until an access follows it. */
  private lastBarrier: Block = NO_BLOCK;

  constructor(
    from: Fn,
    private readonly shader: Shader,
    private readonly memory: HostMemory,
    private floats: FloatContext,
  ) {
    super(from);
    const block = argumentsOf(shader);
    this.windows = block && tracePointers(from, block);
  }

  protected override enter(): void {
    if (this.block !== ENTRY) return;
    if (this.memory.workgroupWords > 0) (this.lds() as WorkgroupLds).writeZeros();
    this.loadFixedDescriptors();
    const { level, target, approximate } = this.floats;
    const hiddenZero = this.b.and(this.b.input(InputKind.ZeroPage, 0), this.b.constant(1));
    this.floats = { level, target, approximate, hiddenZero };
  }

  private loadFixedDescriptors(): void {
    const { b, from, live, values } = this;
    const fixed = findFixedDescriptors(from, live);
    if (fixed.length === 0) return;
    const loads = new PairMap();
    for (const value of fixed) {
      b.pc = from.pc(value);
      values.set(value, from.op(value) === Op.Load ? this.loadOnce(value, loads) : this.rewrite(value));
      // The walk passes over what isn't live, and finds the copy for its users.
      live[value] = 0;
    }
  }

  private loadOnce(load: Value, made: PairMap): Value {
    const what = this.from.access(load);
    const address = this.values.operand(load, 1);
    const copy = (made.get(what, address) as Value) || this.rewrite(load);
    made.set(what, address, copy);
    // A tuple may not cross blocks, so its other words are taken here too.
    wordsOf(this.b, copy, bytesOf(what));
    return copy;
  }

  /** A routine's result keeps what was known of the guest's value, so that masks of it still fold. */
  protected override rewrite(value: Value): Value {
    const { b, from, values } = this;
    const { fn } = b;
    const op = from.op(value);
    const x = values.operand(value, 0);
    const y = values.operand(value, 1);
    const z = values.operand(value, 2);
    const w = values.operand(value, 3);
    const copy = isGuestFloat(op) ? lowerFloatValue(b, op, x, y, z, w, this.floats) : this.lowered(value, x, y, z, w);
    if (fn.op(copy) === Op.Call || fn.op(copy) === Op.Invoke) {
      fn.setFacts(copy, fn.isUniform(copy), fn.possibleOnes(copy) & from.possibleOnes(value));
    }
    return copy;
  }

  private lowered(value: Value, x: Value, y: Value, z: Value, w: Value): Value {
    const { b, from } = this;
    const op = from.op(value);
    if (op === Op.Barrier || op === Op.Fence) return this.order(value);
    if (op === Op.QuadAny) return LANE_GROUPS.pixel.any(b, x);
    if (op === Op.BufferFlag) return lowerBufferFlag(b, from.immediate(value), x);
    if (op === Op.Descriptor) return lowerDescriptor(b, from.immediate(value), x, y, z, w);
    if (!isMemoryAccess(op) || b.constantOf(x) === 0) return this.copy(value);
    this.lastBarrier = NO_BLOCK;
    const what = from.access(value);
    if (spaceOf(what) === Space.Image) return this.copy(value);
    if (isUnseen(what)) {
      this.log ??= new LogAccess(b);
      return this.log.lower(op, what, x, y, z);
    }
    const given = { op, what, enabled: x, address: y, data: z, extra: w };
    if (spaceOf(what) !== Space.Global) return this.accessLocal(given);
    return this.accessGlobal(given, this.windows?.[from.operand(value, 1)] ?? NO_WINDOW);
  }

  private accessGlobal(given: GuestAccess, window: number): Value {
    const { b, floats } = this;
    const { op, what, enabled, address } = given;
    const { unalignedAccess } = floats.target;
    if (window !== NO_WINDOW) {
      const block = argumentsOf(this.shader) as ArgumentBlock;
      const direct = unalignedAccess || isAligned(b, address, bytesOf(what));
      const access = new WindowAccess(b, block, window, what, enabled, address, op === Op.Atomic);
      return access.perform(op, given.data, given.extra, direct, floats.target);
    }
    const form = bufferFormOf(what);
    if (form) return accessBuffer(b, form, given, floats);
    if (op !== Op.Atomic) return moveThroughTable(b, given, unalignedAccess);
    return accessThroughTable(b, given, b.constant(b.pc), unalignedAccess);
  }

  private accessLocal(given: GuestAccess): Value {
    const { op, what, enabled, address, data, extra } = given;
    const { ldsBytes } = this.shader;
    const isLds = spaceOf(what) === Space.Lds;
    if (op === Op.Atomic) return this.lds().atomic(what, enabled, address, data, extra);
    if (isLds && this.memory.workgroupWords > 0 && ldsBytes > 0) return moveLds(this.b, given, ldsBytes);
    const local = isLds ? this.lds() : this.scratch(op === Op.Load ? data : extra);
    if (op === Op.Load) return local.load(what, enabled, address);
    local.store(what, enabled, address, data);
    return NO_VALUE;
  }

  /** Ordering images costs some GPUs several times as much as all the rest, so only those that need it do. */
  private order(value: Value): Value {
    const { from } = this;
    if (from.op(value) === Op.Barrier) this.lastBarrier = this.block;
    else if (this.repeatsBarrier(value)) return NO_VALUE;
    this.afterImages ??= findFirstAfterImages(from);
    return this.b.make(
      from.op(value),
      Type.Void,
      from.immediate(value) | (value < this.afterImages ? SKIPS_IMAGES : 0),
    );
  }

  /** Compilers follow each `s_barrier` with a fence, which the host's barrier includes. */
  private repeatsBarrier(fence: Value): boolean {
    const { block, from } = this;
    if (from.immediate(fence) !== FenceScope.Workgroup) return false;
    return from.graph.predecessorCount(block) === 1 && from.graph.predecessor(block, 0) === this.lastBarrier;
  }

  private lds(): WorkgroupLds | BufferMemory | StageLds {
    const { b, memory, shader } = this;
    if (shader.stage !== "compute") {
      const afterScratch = b.constant(4 * (memory.privateWords - arrayWords(shader.ldsBytes)));
      return new StageLds(b, shader.ldsBytes, afterScratch, shader.stage);
    }
    if (memory.workgroupWords > 0) return new WorkgroupLds(b, shader.ldsBytes, b.constant(0));
    return new BufferMemory(b, shader.ldsBytes, b.constant(0), memory, this.floats.target);
  }

  /** In wave mode, an access's last operand is the slot whose scratch it means. */
  private scratch(operand: Value): LocalMemory {
    const { b, memory } = this;
    const size = this.shader.scratchBytes;
    const slot = operand === NO_VALUE ? b.constant(0) : operand;
    if (memory.privateWords > 0) return new PrivateScratch(b, size, b.mul(slot, b.constant(4 * arrayWords(size))));
    const lane = b.add(b.mul(b.input(InputKind.HostLocalIndex), b.constant(memory.slots)), slot);
    const origin = b.add(b.mul(lane, b.constant(bufferBytes(size))), b.constant(memory.scratchOffset));
    return new BufferMemory(b, size, origin, memory, this.floats.target);
  }
}
