/**
 * Checks what every pass may take for granted:
 *
 * 1. Every block but the entry has a predecessor before it, and at most one block returns.
 * 2. A block is its phis, then other values, then one terminator that matches its successors.
 * 3. A phi has an operand for each predecessor.
 * 4. Every use is dominated by its definition; a phi's operand is used at the end of the predecessor.
 * 5. Operands and results have the types that their operation says.
 * 6. In a structured function, a header dominates its merge block, no two share one, and a continue block holds only the
 *    back edge.
 */

import type { Fn, Structure } from "./fn.js";
import { type Block, ENTRY, NO_BLOCK } from "./graph.js";
import { NO_VALUE, Op, operation, Type, type Value } from "./operations.js";
import { printValue } from "./print.js";

const TERMINATORS: readonly Op[] = [Op.Return, Op.Jump, Op.Branch];

/** Gives each broken rule, with its place. */
export function verify(fn: Fn): string[] {
  const { graph } = fn;
  const faults: string[] = [];
  for (let block = ENTRY; block < graph.size; block++) {
    if ((graph.forwardCount(block) === 0) !== (block === ENTRY)) faults.push(`b${block}: blocks are out of order`);
    if (graph.successorCount(block) === 0 && block !== graph.exit()) faults.push(`b${block}: a second block returns`);
    for (let value = fn.first(block); value <= fn.terminator(block); value++) {
      const fault = placeFault(fn, value, block) ?? useFault(fn, value) ?? typeFault(fn, value);
      if (fault) faults.push(`b${block}: ${printValue(fn, value)}: ${fault}`);
    }
  }
  return fn.structure ? [...faults, ...structureFaults(fn, fn.structure)] : faults;
}

function placeFault(fn: Fn, value: Value, block: Block): string | undefined {
  const op = fn.op(value);
  if (value === fn.terminator(block)) {
    return op === TERMINATORS[fn.graph.successorCount(block)]
      ? undefined
      : "the block's end doesn't match its successors";
  }
  if (TERMINATORS.includes(op)) return "a terminator stands inside the block";
  if (op !== Op.Phi) return undefined;
  if (value > fn.body(block)) return "a phi stands after other values";
  return fn.isPadding(value) || fn.operandCount(value) === fn.graph.predecessorCount(block)
    ? undefined
    : "a phi needs one operand for each predecessor";
}

function useFault(fn: Fn, value: Value): string | undefined {
  const isPhi = fn.op(value) === Op.Phi;
  for (let index = 0; index < fn.operandCount(value); index++) {
    const operand = fn.operand(value, index);
    if (operand <= NO_VALUE || operand >= fn.size) return `operand ${index} doesn't exist`;
    const block = isPhi ? fn.graph.predecessor(fn.block(value), index) : fn.block(value);
    if (!fn.isAvailableIn(operand, block) || (!isPhi && operand >= value))
      return `%${operand} doesn't dominate this use`;
  }
  return undefined;
}

function operandTypes(fn: Fn, value: Value): readonly Type[] | undefined {
  const type = fn.type(value);
  if (fn.op(value) === Op.Phi) return new Array(fn.operandCount(value)).fill(type);
  return fn.op(value) === Op.Select ? [Type.Bool, type, type] : operation(fn.op(value)).operands;
}

function typeFault(fn: Fn, value: Value): string | undefined {
  if ((operation(fn.op(value)).result ?? fn.type(value)) !== fn.type(value)) return "the result has the wrong type";
  const types = operandTypes(fn, value);
  if (types === undefined) return undefined;
  if (types.length !== fn.operandCount(value)) return `it takes ${types.length} operands`;
  const index = types.findIndex((type, position) => fn.type(fn.operand(value, position)) !== type);
  return index < 0 ? undefined : `operand ${index} has the wrong type`;
}

function structureFaults(fn: Fn, { selectionMerge, loopMerge, loopContinue }: Structure): string[] {
  const { graph } = fn;
  const faults: string[] = [];
  const merges = new Set<number>();
  for (let block = ENTRY; block < graph.size; block++) {
    for (const merge of [selectionMerge[block], loopMerge[block]]) {
      if (merge < 0) continue;
      if (merges.has(merge) || !graph.dominates(block, merge as Block))
        faults.push(`b${block}: b${merge} can't be its merge block`);
      merges.add(merge);
    }
    const latch = loopContinue[block] as Block;
    const backEdges = graph.predecessorCount(block) - graph.forwardCount(block);
    if (backEdges !== (latch === NO_BLOCK ? 0 : 1))
      faults.push(`b${block}: a back edge doesn't come from a continue block`);
    if (latch !== NO_BLOCK && (fn.first(latch) !== fn.terminator(latch) || graph.successor(latch, 0) !== block)) {
      faults.push(`b${latch}: a continue block holds more than the back edge`);
    }
  }
  return faults;
}
