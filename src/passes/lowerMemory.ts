import type { Shader } from "../guest/shader.js";
import { bytesOf, isUnseen, Space, spaceOf } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import type { HostMemory, Target } from "../ir/target.js";
import { MEMORY_OPS, type OpSet } from "../ir/valueMap.js";
import { atomicOnDevice, isAligned, loadDevice, storeDevice, translate } from "./lowering/deviceMemory.js";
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

/** Workgroup memory that the module may need for itself. */
const RESERVED_WORKGROUP_BYTES = 16;
/** Drivers compile a larger array of an invocation's own very slowly, if at all. */
const MAX_PRIVATE_WORDS = 640;

/** Decides where the shader's LDS and scratch go. Each of the workgroup's `invocations` carries `slots` lanes. */
export function planHostMemory(fn: Fn, shader: Shader, target: Target, invocations: number, slots: number): HostMemory {
  let ldsWords = 0;
  let scratchWords = 0;
  let hasWideLdsAtomic = false;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (!isMemoryAccess(fn.op(value))) continue;
    const what = fn.access(value);
    if (spaceOf(what) === Space.Scratch) scratchWords = slots * arrayWords(shader.scratchBytes);
    if (spaceOf(what) !== Space.Lds) continue;
    ldsWords = arrayWords(shader.ldsBytes);
    hasWideLdsAtomic ||= fn.op(value) === Op.Atomic && bytesOf(what) === 8;
  }
  if (shader.stage !== "compute") {
    return {
      slots,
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
 * No check becomes a branch. An access that must not happen is steered to a place where it does no harm, because a
 * driver's compile time grows with the number of blocks.
 */
export function lowerMemory(fn: Fn, shader: Shader, memory: HostMemory, target: Target): Fn {
  return new MemoryLowerer(fn, shader, memory, target).run();
}

class MemoryLowerer extends Copier {
  protected override rewritten: OpSet = MEMORY_OPS;
  private log: LogAccess | undefined;

  constructor(
    from: Fn,
    private readonly shader: Shader,
    private readonly memory: HostMemory,
    private readonly target: Target,
  ) {
    super(from);
  }

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    const op = from.op(value);
    if (!isMemoryAccess(op) || b.constantOf(this.operand(value, 0)) === 0) return this.copy(value);
    const what = from.access(value);
    if (spaceOf(what) === Space.Image) return this.copy(value);
    if (isUnseen(what)) {
      this.log ??= new LogAccess(b);
      return this.log.lower(op, what, this.operand(value, 0), this.operand(value, 1), this.operand(value, 2));
    }
    const enabled = this.operand(value, 0);
    const address = this.operand(value, 1);
    const data = this.operand(value, 2);
    const extra = this.operand(value, 3);
    if (spaceOf(what) === Space.Global) {
      const pointer = translate(b, bytesOf(what), op !== Op.Load, enabled, address);
      const direct = this.target.unalignedAccess || isAligned(b, address, bytesOf(what));
      if (op === Op.Load) return loadDevice(b, what, pointer, direct);
      if (op === Op.Atomic) return atomicOnDevice(b, what, pointer, data, extra);
      storeDevice(b, what, pointer, data, direct);
      return NO_VALUE;
    }
    if (op === Op.Atomic) return this.lds().atomic(what, enabled, address, data, extra);
    const local = spaceOf(what) === Space.Lds ? this.lds() : this.scratch(op === Op.Load ? data : extra);
    if (op === Op.Load) return local.load(what, enabled, address);
    local.store(what, enabled, address, data);
    return NO_VALUE;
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
