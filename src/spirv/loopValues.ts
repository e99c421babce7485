/**
 * For a host that `losesLoopValues`, in code that can't keep a subgroup together.
 *
 * Such a driver recomputes a loop's values for invocations that have left it, but does mask their stores. So a value that
 * outlives its loop is stored and loaded back, at indices that the driver can't tell are equal.
 */

import { type Fn, UNREACHABLE } from "../ir/fn.js";
import { type Block, NO_BLOCK } from "../ir/graph.js";
import type { Value } from "../ir/operations.js";
import { byteTable, filledTable } from "../ir/sideTables.js";
import { LaunchWord } from "./bindings.js";
import { SpvOp, StorageClass } from "./constants.js";
import type { Globals } from "./globals.js";
import { Declared, Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

const ARRAY_LENGTH = 2;

export function hasLoop({ structure }: Fn): boolean {
  return structure?.loopMerge.some((merge) => merge !== NO_BLOCK) ?? false;
}

/** Marks the values that are used after the loop construct that makes them. */
export function findEscapingValues(fn: Fn, live: Uint8Array): Uint8Array {
  const { graph, structure } = fn;
  const escapes = byteTable(fn.size);
  if (structure === undefined) return escapes;
  const { loopMerge } = structure;
  const innermost = filledTable(graph.size, NO_BLOCK);
  const isAfter = (header: number, block: Block): boolean =>
    loopMerge[header] !== UNREACHABLE && graph.dominates(loopMerge[header] as Block, block);
  for (let block = 1 as Block; block < graph.size; block++) {
    let loop = innermost[graph.dominator(block)];
    while (loop !== NO_BLOCK && isAfter(loop, block)) loop = innermost[graph.dominator(loop as Block)];
    innermost[block] = loopMerge[block] === NO_BLOCK ? loop : block;
  }
  for (let value = 0 as Value; value < fn.size; value++) {
    for (let index = live[value] ? fn.operandCount(value) - 1 : -1; index >= 0; index--) {
      const operand = fn.operand(value, index);
      const loop = innermost[fn.block(operand)];
      if (loop !== NO_BLOCK && isAfter(loop, fn.block(value))) escapes[operand] = 1;
    }
  }
  return escapes;
}

/** A variable that the driver can't turn into a value. It starts as zero. */
export function opaqueCell(m: Module, kind: Kind): Id {
  const type = m.sharedType(SpvOp.TypeArray, m.type(kind), m.constant(ARRAY_LENGTH));
  return m.variable(
    StorageClass.Private,
    type,
    m.once(Declared.EmptyCell, kind, () => m.global(SpvOp.ConstantNull, type)),
  );
}

export function placeInCell(m: Module, globals: Globals, cell: Id, kind: Kind, writes: boolean): Id {
  const version = globals.launchWord(LaunchWord.TableVersion);
  const zero = m.op(SpvOp.ShiftRightLogical, m.type(Kind.U32), version, m.constant(writes ? 30 : 31));
  return globals.element(StorageClass.Private, kind, cell, zero);
}

export function throughMemory(m: Module, globals: Globals, id: Id, kind: Kind): Id {
  const cell = opaqueCell(m, kind);
  m.code.add(SpvOp.Store, placeInCell(m, globals, cell, kind, true), id);
  return m.op(SpvOp.Load, m.type(kind), placeInCell(m, globals, cell, kind, false));
}
