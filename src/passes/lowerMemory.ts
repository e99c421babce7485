import { type ArgumentBlock, continuedWords } from "../guest/argumentBlock.js";
import { argumentsOf, type Shader } from "../guest/shader.js";
import { bytesOf, FenceScope, isUnseen, SKIPS_IMAGES, Space, spaceOf } from "../ir/access.js";
import { bufferFormOf } from "../ir/bufferForms.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../ir/graph.js";
import { InputKind } from "../ir/inputs.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import type { HostMemory, Target } from "../ir/target.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { findFirstAfterImages } from "./analyses/imageOrder.js";
import { NO_WINDOW, tracePointers } from "./analyses/pointers.js";
import { type FloatContext, GUEST_FLOATS, isGuestFloat } from "./floats/lowerFloat.js";
import { lowerFloatValue } from "./lowerFloats.js";
import { accessBuffer, lowerBufferFlag, lowerDescriptor } from "./lowering/buffers.js";
import { isAligned } from "./lowering/deviceMemory.js";
import { moveLds } from "./lowering/ldsRoutines.js";
import {
  arrayWords,
  BufferMemory,
  bufferBytes,
  type LocalMemory,
  PrivateScratch,
  WorkgroupLds,
  workgroupArrayWords,
} from "./lowering/localMemory.js";
import { LogAccess } from "./lowering/log.js";
import { StageLds } from "./lowering/stageLds.js";
import { accessThroughTable, moveThroughTable } from "./lowering/throughTable.js";
import { WindowAccess } from "./lowering/windows.js";

/** Workgroup memory that the module may need for itself. */
const RESERVED_WORKGROUP_BYTES = 16;
/** Drivers compile a larger array of an invocation's own very slowly, if at all. */
const MAX_PRIVATE_WORDS = 640;

/** In a draw, the slots after the first hold no thread and seldom touch scratch. An access's last operand is its slot. */
function slotsUpTo(fn: Fn, access: Value): number {
  const slot = fn.operand(access, fn.op(access) === Op.Load ? 2 : 3);
  return slot === NO_VALUE ? 1 : fn.immediate(slot) + 1;
}

/** Decides where the shader's LDS and scratch go. Each of the workgroup's `invocations` carries `slots` lanes. */
export function planHostMemory(fn: Fn, shader: Shader, target: Target, invocations: number, slots: number): HostMemory {
  let ldsWords = 0;
  let scratchWords = 0;
  let hasWideLdsAtomic = false;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (!isMemoryAccess(fn.op(value))) continue;
    const what = fn.access(value);
    if (spaceOf(what) === Space.Scratch) {
      const used = shader.stage === "compute" ? slots : slotsUpTo(fn, value);
      scratchWords = Math.max(scratchWords, used * arrayWords(shader.scratchBytes));
    }
    if (spaceOf(what) !== Space.Lds) continue;
    ldsWords = (shader.stage === "compute" ? workgroupArrayWords : arrayWords)(shader.ldsBytes);
    hasWideLdsAtomic ||= fn.op(value) === Op.Atomic && bytesOf(what) === 8;
  }
  const userDataWords = continuedWords(argumentsOf(shader));
  if (shader.stage !== "compute") {
    return {
      slots,
      userDataWords,
      workgroupWords: 0,
      privateWords: scratchWords + ldsWords,
      scratchOffset: 0,
      workgroupBufferBytes: 0,
    };
  }
  const ldsInBuffer = hasWideLdsAtomic || 4 * ldsWords + RESERVED_WORKGROUP_BYTES > target.maxWorkgroupBytes;
  const scratchInBuffer = scratchWords > MAX_PRIVATE_WORDS;
  const scratchOffset = ldsInBuffer ? bufferBytes(shader.ldsBytes) : 0;
  return {
    slots,
    userDataWords,
    workgroupWords: ldsInBuffer ? 0 : ldsWords,
    privateWords: scratchInBuffer ? 0 : scratchWords,
    scratchOffset,
    workgroupBufferBytes:
      scratchOffset + (scratchInBuffer ? invocations * slots * bufferBytes(shader.scratchBytes) : 0),
  };
}

/**
 * Replaces the guest's memory by the host's.
 *
 * Outside a kernel's windows no check becomes a branch. An access that must not happen is steered to a place where it does no harm, because a
 * driver's compile time grows with the number of blocks.
 */
export function lowerMemory(fn: Fn, shader: Shader, memory: HostMemory, floats: FloatContext): Fn {
  return new MemoryLowerer(fn, shader, memory, floats.target, floats).run();
}

const LOWERED_OPS: OpSet = opSet([
  Op.Load,
  Op.Store,
  Op.Atomic,
  Op.Barrier,
  Op.Fence,
  Op.Descriptor,
  Op.BufferFlag,
  ...GUEST_FLOATS,
]);

class MemoryLowerer extends Copier {
  protected override rewritten: OpSet = LOWERED_OPS;
  private afterImages: Value | undefined;
  private log: LogAccess | undefined;
  private readonly windows: Uint8Array | undefined;
  /** The block of the last barrier, until an access follows it. */
  private lastBarrier: Block = NO_BLOCK;

  constructor(
    from: Fn,
    private readonly shader: Shader,
    private readonly memory: HostMemory,
    private readonly target: Target,
    private readonly floats: FloatContext,
  ) {
    super(from);
    const block = argumentsOf(shader);
    this.windows = block && tracePointers(from, block);
  }

  protected override enter(): void {
    if (this.block === ENTRY && this.memory.workgroupWords > 0) (this.lds() as WorkgroupLds).writeZeros();
  }

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    const op = from.op(value);
    if (op === Op.Barrier || op === Op.Fence) return this.order(value);
    if (isGuestFloat(op)) {
      const x = this.values.operand(value, 0);
      const y = this.values.operand(value, 1);
      return lowerFloatValue(b, op, x, y, this.values.operand(value, 2), this.values.operand(value, 3), this.floats);
    }
    if (op === Op.BufferFlag) return lowerBufferFlag(b, from.immediate(value), this.values.operand(value, 0));
    if (op === Op.Descriptor)
      return lowerDescriptor(
        b,
        from.immediate(value),
        [0, 1, 2, 3].map((index) => this.values.operand(value, index)),
      );
    if (!isMemoryAccess(op) || b.constantOf(this.values.operand(value, 0)) === 0) return this.copy(value);
    this.lastBarrier = NO_BLOCK;
    const what = from.access(value);
    if (spaceOf(what) === Space.Image) return this.copy(value);
    if (isUnseen(what)) {
      this.log ??= new LogAccess(b);
      return this.log.lower(
        op,
        what,
        this.values.operand(value, 0),
        this.values.operand(value, 1),
        this.values.operand(value, 2),
      );
    }
    const enabled = this.values.operand(value, 0);
    const address = this.values.operand(value, 1);
    const data = this.values.operand(value, 2);
    const extra = this.values.operand(value, 3);
    if (spaceOf(what) === Space.Global) {
      const direct = this.target.unalignedAccess || isAligned(b, address, bytesOf(what));
      const window = this.windows?.[from.operand(value, 1)] ?? NO_WINDOW;
      if (window !== NO_WINDOW) {
        const block = argumentsOf(this.shader) as ArgumentBlock;
        return new WindowAccess(b, block, window, what, enabled, address, op === Op.Atomic).perform(
          op,
          data,
          extra,
          direct,
        );
      }
      const given = { op, what, enabled, address, data, extra };
      const { unalignedAccess } = this.target;
      const form = bufferFormOf(what);
      if (form) return accessBuffer(b, form, given, this.floats);
      if (op !== Op.Atomic) return moveThroughTable(b, given, unalignedAccess);
      return accessThroughTable(b, given, b.constant(b.pc), unalignedAccess);
    }
    if (op === Op.Atomic) return this.lds().atomic(what, enabled, address, data, extra);
    if (spaceOf(what) === Space.Lds && this.memory.workgroupWords > 0 && this.shader.ldsBytes > 0) {
      return moveLds(b, { op, what, enabled, address, data, extra }, this.shader.ldsBytes);
    }
    const local = spaceOf(what) === Space.Lds ? this.lds() : this.scratch(op === Op.Load ? data : extra);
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
    return new BufferMemory(b, shader.ldsBytes, b.constant(0), memory, this.target);
  }

  /** In wave mode, an access's last operand is the slot whose scratch it means. */
  private scratch(operand: Value): LocalMemory {
    const { b, memory } = this;
    const size = this.shader.scratchBytes;
    const slot = operand === NO_VALUE ? b.constant(0) : operand;
    if (memory.privateWords > 0) return new PrivateScratch(b, size, b.mul(slot, b.constant(4 * arrayWords(size))));
    const lane = b.add(b.mul(b.input(InputKind.HostLocalIndex), b.constant(memory.slots)), slot);
    const origin = b.add(b.mul(lane, b.constant(bufferBytes(size))), b.constant(memory.scratchOffset));
    return new BufferMemory(b, size, origin, memory, this.target);
  }
}
