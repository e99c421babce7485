import { AtomicKind, atomicKindOf, isCoherent, isFurtherPiece, isUnseen, Space, spaceOf } from "../../ir/access.js";
import { type Fn, isMemoryAccess } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { Op, type Value } from "../../ir/operations.js";
import { byteTable } from "../../ir/sideTables.js";
import { usesStorageImage } from "./imageOrder.js";
import { refreshesScalars } from "./scalarCache.js";

/** What may have happened since the last barrier. */
const enum Since {
  LdsRead = 1 << 0,
  LdsWrite = 1 << 1,
  /** An atomic addition whose result is unused. Those give the same sum in any order. */
  LdsCount = 1 << 2,
  GlobalRead = 1 << 3,
  GlobalWrite = 1 << 4,
  /** A store to guest memory, and after it a fence. */
  Published = 1 << 5,
}

const ANY_LDS = Since.LdsRead | Since.LdsWrite | Since.LdsCount;

/**
 * Which accesses to guest memory count. A wave orders them all, but threads can't afford to, since nearly every kernel
 * loads and then stores. `Announced` keeps those where the program shows that it expects another lane's store.
 */
export const enum GlobalOrder {
  All,
  Announced,
}

/**
 * Finds the accesses that may meet an earlier one by another lane with no barrier between. The guest needs none, since a
 * wave runs in lockstep. The result assumes that the host orders each access that it lists after all before it.
 */
export function findHazards(fn: Fn, live: Uint8Array, globalOrder: GlobalOrder, inLds: boolean = true): Set<Value> {
  const { graph, landmarks } = fn;
  const hazards = new Set<Value>();
  if (!fn.contains(Op.Store) && !fn.contains(Op.Atomic)) return hazards;
  const onEntry = byteTable(graph.size);
  const isUsed = usedValues(fn, live);
  const ordersAll = globalOrder === GlobalOrder.All || refreshesScalars(fn);

  function kindOf(value: Value): number {
    const op = fn.op(value);
    const what = fn.access(value);
    if (spaceOf(what) === Space.Scratch || isUnseen(what)) return 0;
    if (spaceOf(what) === Space.Image && !usesStorageImage(fn, value)) return 0;
    if (spaceOf(what) === Space.Global || spaceOf(what) === Space.Image)
      return op === Op.Load ? Since.GlobalRead : Since.GlobalWrite;
    if (!inLds) return 0;
    if (op === Op.Load) return Since.LdsRead;
    return op === Op.Atomic && !isUsed[value] && atomicKindOf(what) === AtomicKind.Add
      ? Since.LdsCount
      : Since.LdsWrite;
  }

  function conflictsOf(value: Value, kind: number): number {
    if (kind & ANY_LDS) return kind === Since.LdsWrite ? ANY_LDS : ANY_LDS & ~kind;
    if (kind === 0) return 0;
    if (ordersAll) return Since.GlobalWrite | (kind === Since.GlobalRead ? 0 : Since.GlobalRead);
    if (kind === Since.GlobalWrite) return 0;
    return isCoherent(fn.access(value)) ? Since.GlobalWrite : Since.Published;
  }

  let next = 0;
  function sweep(block: Block): number {
    let since = onEntry[block];
    const end = fn.terminator(block);
    for (; next < landmarks.length && landmarks[next] < end; next++) {
      const value = landmarks[next];
      const op = fn.op(value);
      if (op === Op.Barrier) since = 0;
      else if (op === Op.Fence && since & Since.GlobalWrite) since |= Since.Published;
      else if (isMemoryAccess(op) && live[value]) {
        const kind = kindOf(value);
        if (since & conflictsOf(value, kind) && !isFurtherPiece(fn.access(value))) hazards.add(value);
        since = hazards.has(value) ? kind : since | kind;
      }
    }
    return since;
  }

  for (let changed = true; changed; ) {
    changed = false;
    next = 0;
    for (let block = 0 as Block; block < graph.size; block++) {
      const since = sweep(block);
      for (let slot = 0; slot < graph.successorCount(block); slot++) {
        const target = graph.successor(block, slot);
        changed ||= target <= block && (since & ~onEntry[target]) !== 0;
        onEntry[target] |= since;
      }
    }
  }
  return hazards;
}

/** Only atomics are asked about. */
function usedValues(fn: Fn, live: Uint8Array): Uint8Array {
  if (!fn.contains(Op.Atomic)) return live;
  const isUsed = byteTable(fn.size);
  for (let value = 0 as Value; value < fn.size; value++) {
    for (let index = live[value] ? fn.operandCount(value) : 0; index > 0; index--)
      isUsed[fn.operand(value, index - 1)] = 1;
  }
  return isUsed;
}
