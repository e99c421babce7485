/** Loads, stores, atomics and barriers, under the Vulkan memory model. */

import {
  type Access,
  AtomicKind,
  alignmentOf,
  atomicKindOf,
  bytesOf,
  FenceScope,
  isCoherent,
  SKIPS_IMAGES,
  Space,
  spaceOf,
  updateOf,
} from "../ir/access.js";
import { Capability, MemoryAccess, MemorySemantics, Scope, SpvOp, StorageClass } from "./constants.js";
import type { Functions } from "./functions.js";
import type { Globals } from "./globals.js";
import { Declared, Kind, type Module, vectorOf } from "./module.js";
import { isCovered } from "./stageInterface.js";
import type { Id } from "./words.js";

export const ATOMICS: Readonly<Partial<Record<AtomicKind, SpvOp>>> = {
  [AtomicKind.Swap]: SpvOp.AtomicExchange,
  [AtomicKind.Add]: SpvOp.AtomicIAdd,
  [AtomicKind.Sub]: SpvOp.AtomicISub,
  [AtomicKind.MinS]: SpvOp.AtomicSMin,
  [AtomicKind.MinU]: SpvOp.AtomicUMin,
  [AtomicKind.MaxS]: SpvOp.AtomicSMax,
  [AtomicKind.MaxU]: SpvOp.AtomicUMax,
  [AtomicKind.And]: SpvOp.AtomicAnd,
  [AtomicKind.Or]: SpvOp.AtomicOr,
  [AtomicKind.Xor]: SpvOp.AtomicXor,
};

const ALL_BUT_IMAGES =
  MemorySemantics.AcquireRelease |
  MemorySemantics.UniformMemory |
  MemorySemantics.WorkgroupMemory |
  MemorySemantics.MakeAvailable |
  MemorySemantics.MakeVisible;

const FENCE_SCOPES: Readonly<Record<FenceScope, Scope>> = {
  [FenceScope.Device]: Scope.Device,
  [FenceScope.Scalars]: Scope.Device,
  [FenceScope.Workgroup]: Scope.Workgroup,
  [FenceScope.Wave]: Scope.Subgroup,
};

export function dataKind(what: Access): Kind {
  return vectorOf(Math.max(1, bytesOf(what) >> 2));
}

export function atomicKind(what: Access): Kind {
  return bytesOf(what) === 8 ? Kind.U64 : Kind.U32;
}

export function addressKind(what: Access): Kind {
  return spaceOf(what) === Space.Device ? Kind.U64 : Kind.U32;
}

function storedKind(what: Access): Kind {
  if (bytesOf(what) >= 4) return dataKind(what);
  return bytesOf(what) === 1 ? Kind.U8 : Kind.U16;
}

export class Memory {
  constructor(
    private readonly m: Module,
    private readonly globals: Globals,
    private readonly functions: Functions,
    /** Gives the function for a routine's id. */
    readonly routine: (id: number) => Id,
    /** Where stores are made available and visible. */
    readonly coherence: Scope,
  ) {}

  load(what: Access, address: Id): Id {
    if (spaceOf(what) === Space.Table) return this.globals.loadTableRow(address);
    const { m } = this;
    const kind = storedKind(what);
    const pointer = this.pointer(what, address, kind);
    if (spaceOf(what) !== Space.Device) return m.op(SpvOp.Load, m.type(kind), pointer, sharing(what));
    const flags = MemoryAccess.Aligned | MemoryAccess.NonPrivatePointer;
    const alignment = alignmentOf(what);
    const loaded = isCoherent(what)
      ? m.op(
          SpvOp.Load,
          m.type(kind),
          pointer,
          flags | MemoryAccess.Volatile | MemoryAccess.MakePointerVisible,
          alignment,
          m.constant(this.coherence),
        )
      : m.op(SpvOp.Load, m.type(kind), pointer, flags, alignment);
    return bytesOf(what) < 4 ? m.op(SpvOp.UConvert, m.type(Kind.U32), loaded) : loaded;
  }

  store(what: Access, address: Id, data: Id): void {
    const { m } = this;
    const kind = storedKind(what);
    const pointer = this.pointer(what, address, kind);
    if (spaceOf(what) !== Space.Device) {
      m.code.add(SpvOp.Store, pointer, data, sharing(what));
      return;
    }
    let stored = data;
    // NVIDIA's driver stores garbage if it narrows a byte swap directly.
    if (bytesOf(what) === 2)
      stored = m.op(SpvOp.BitFieldUExtract, m.type(Kind.U32), data, m.constant(0), m.constant(16));
    if (bytesOf(what) < 4) stored = m.op(SpvOp.UConvert, m.type(kind), stored);
    m.code.add(SpvOp.Store, pointer, stored, MemoryAccess.Aligned | MemoryAccess.NonPrivatePointer, alignmentOf(what));
  }

  atomic(what: Access, address: Id, data: Id, extra: Id): Id {
    const { m } = this;
    const kind = atomicKind(what);
    if (kind === Kind.U64) m.require(Capability.Int64Atomics);
    if (updateOf(what) >= 0) return m.op(SpvOp.FunctionCall, m.type(kind), this.atomicLoop(what), address, data, extra);
    const pointer = this.pointer(what, address, kind);
    const opcode = ATOMICS[atomicKindOf(what)];
    if (opcode === undefined) return this.compareSwap(this.scopeOf(what), kind, pointer, data, extra);
    return m.op(
      opcode,
      m.type(kind),
      pointer,
      m.constant(this.scopeOf(what)),
      m.constant(MemorySemantics.Relaxed),
      data,
    );
  }

  compareSwap(scope: Scope, kind: Kind, pointer: Id, data: Id, expected: Id): Id {
    const { m } = this;
    const relaxed = m.constant(MemorySemantics.Relaxed);
    return m.op(
      SpvOp.AtomicCompareExchange,
      m.type(kind),
      pointer,
      m.constant(scope),
      relaxed,
      relaxed,
      data,
      expected,
    );
  }

  barrier(order: number = 0): void {
    const { m } = this;
    m.code.add(SpvOp.ControlBarrier, m.constant(Scope.Workgroup), m.constant(Scope.Workgroup), this.semantics(order));
  }

  fence(order: number): void {
    const { m } = this;
    const scope =
      this.coherence === Scope.Device ? FENCE_SCOPES[(order & ~SKIPS_IMAGES) as FenceScope] : this.coherence;
    m.code.add(SpvOp.MemoryBarrier, m.constant(scope), this.semantics(order));
  }

  /** Whether a compare-and-swap failed. A helper pixel's has no effect and an undefined result, so it would never stop. */
  mustRetry(seen: Id, expected: Id): Id {
    const { m } = this;
    const failed = m.op(SpvOp.INotEqual, m.type(Kind.Bool), seen, expected);
    return m.stage === "pixel" ? m.op(SpvOp.LogicalAnd, m.type(Kind.Bool), failed, isCovered(m)) : failed;
  }

  private semantics(order: number): Id {
    return this.m.constant(ALL_BUT_IMAGES | (order & SKIPS_IMAGES ? 0 : MemorySemantics.ImageMemory));
  }

  private scopeOf(what: Access): Scope {
    return spaceOf(what) === Space.Device ? Scope.Device : Scope.Workgroup;
  }

  private pointer(what: Access, address: Id, kind: Kind): Id {
    const { m, globals } = this;
    switch (spaceOf(what)) {
      case Space.Device:
        return m.op(SpvOp.ConvertUToPtr, m.pointerTo(StorageClass.PhysicalStorageBuffer, m.type(kind)), address);
      case Space.Workgroup:
        return globals.element(StorageClass.Workgroup, Kind.U32, globals.workgroupArray(), address);
      case Space.Private:
        return globals.element(StorageClass.Private, Kind.U32, globals.privateArray(), address);
      default:
        throw new Error("an access to the guest's memory should have been lowered");
    }
  }

  /** A function that retries a compare-and-swap until no other invocation came between. */
  private atomicLoop(what: Access): Id {
    const { m, functions } = this;
    const kind = atomicKind(what);
    const type = m.type(kind);
    return functions.declare(
      Declared.AtomicLoop,
      what,
      kind,
      [addressKind(what), kind, kind],
      ([address, data, extra]) => {
        functions.open();
        const pointer = this.pointer(what, address, kind);
        const first = m.op(
          SpvOp.AtomicLoad,
          type,
          pointer,
          m.constant(this.scopeOf(what)),
          m.constant(MemorySemantics.Relaxed),
        );
        const { value: old, close } = functions.openLoop(type, first);
        const updated = m.op(SpvOp.FunctionCall, type, this.routine(updateOf(what)), old, data, extra);
        const seen = this.compareSwap(this.scopeOf(what), kind, pointer, updated, old);
        close(seen, this.mustRetry(seen, old));
        m.code.add(SpvOp.ReturnValue, old);
      },
    );
  }
}

/** Without this operand, barriers wouldn't apply to an access to workgroup memory. */
function sharing(what: Access): MemoryAccess | undefined {
  return spaceOf(what) === Space.Workgroup ? MemoryAccess.NonPrivatePointer : undefined;
}
