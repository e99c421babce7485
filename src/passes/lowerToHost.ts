import type { ComputeShader } from "../guest/shader.js";
import { bytesOf, Space, slotOf, spaceOf } from "../ir/access.js";
import { Copier } from "../ir/copier.js";
import { type Fn, isMemoryAccess } from "../ir/fn.js";
import { Op, type Value } from "../ir/operations.js";
import type { HostMemory } from "../ir/target.js";
import { type FloatContext, isGuestFloat, lowerFloat } from "./floats/lowerFloat.js";
import { atomicOnDevice, isAligned, loadDevice, storeDevice, translate } from "./lowering/deviceMemory.js";
import { arrayWords, BufferLds, type Lds, ldsBufferBytes, Scratch, WorkgroupLds } from "./lowering/localMemory.js";

/** Workgroup memory that the module may need for itself. */
const RESERVED_WORKGROUP_BYTES = 16;

/** Decides where the shader's LDS and scratch go, and how much of them the module declares. */
export function planHostMemory(fn: Fn, shader: ComputeShader, maxWorkgroupBytes: number): HostMemory {
  let usesLds = false;
  let hasWideLdsAtomic = false;
  let scratchSlots = 0;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (!isMemoryAccess(fn.op(value))) continue;
    const what = fn.access(value);
    if (spaceOf(what) === Space.Scratch) scratchSlots = Math.max(scratchSlots, slotOf(what) + 1);
    if (spaceOf(what) !== Space.Lds) continue;
    usesLds = true;
    hasWideLdsAtomic ||= fn.op(value) === Op.Atomic && bytesOf(what) === 8;
  }
  const words = usesLds ? arrayWords(shader.ldsBytes) : 0;
  const inBuffer = hasWideLdsAtomic || 4 * words + RESERVED_WORKGROUP_BYTES > maxWorkgroupBytes;
  return {
    workgroupWords: inBuffer ? 0 : words,
    ldsBufferBytes: inBuffer ? ldsBufferBytes(shader.ldsBytes) : 0,
    privateWords: scratchSlots * arrayWords(shader.scratchBytes),
  };
}

/**
 * Replaces the guest's memory and floats by what the host has.
 *
 * No check becomes a branch. An access that must not happen is steered to a place where it does no harm, because a
 * driver's compile time grows with the number of blocks.
 */
export function lowerToHost(fn: Fn, shader: ComputeShader, memory: HostMemory, floats: FloatContext): Fn {
  return new Lowerer(fn, shader, memory, floats).run();
}

class Lowerer extends Copier {
  private readonly lds: Lds;
  private readonly scratch: Scratch;

  constructor(
    from: Fn,
    shader: ComputeShader,
    memory: HostMemory,
    private readonly floats: FloatContext,
  ) {
    super(from);
    this.scratch = new Scratch(this.b, shader.scratchBytes);
    this.lds =
      memory.ldsBufferBytes > 0
        ? new BufferLds(this.b, shader.ldsBytes, floats.target.unalignedAccess)
        : new WorkgroupLds(this.b, shader.ldsBytes);
  }

  protected override rewrite(value: Value): Value {
    const op = this.from.op(value);
    if (!isMemoryAccess(op) && !isGuestFloat(op)) return this.copy(value);
    const x = this.operand(value, 0);
    const y = this.operand(value, 1);
    const z = this.operand(value, 2);
    const w = this.operand(value, 3);
    if (isGuestFloat(op)) return lowerFloat(this.b, op, x, y, z, w, this.floats);
    if (this.b.constantOf(x) === 0) return this.copy(value);
    return spaceOf(this.from.access(value)) === Space.Global
      ? this.global(value, x, y, z, w)
      : this.local(value, x, y, z, w);
  }

  private global(value: Value, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const { b, from } = this;
    const op = from.op(value);
    const what = from.access(value);
    const pointer = translate(b, bytesOf(what), op !== Op.Load, enabled, address);
    const direct = this.floats.target.unalignedAccess || isAligned(b, address, bytesOf(what));
    if (op === Op.Load) return loadDevice(b, what, pointer, direct);
    if (op === Op.Atomic) return atomicOnDevice(b, what, pointer, data, extra);
    storeDevice(b, what, pointer, data, direct);
    return data;
  }

  private local(value: Value, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const op = this.from.op(value);
    const what = this.from.access(value);
    const memory = spaceOf(what) === Space.Lds ? this.lds : this.scratch;
    if (op === Op.Load) return memory.load(what, enabled, address);
    if (op === Op.Atomic) return this.lds.atomic(what, enabled, address, data, extra);
    memory.store(what, enabled, address, data);
    return data;
  }
}
