import { type Access, isCoherent, Space, spaceOf } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../../ir/graph.js";
import { InputKind } from "../../ir/inputs.js";
import { Op, type Value } from "../../ir/operations.js";
import { byteTable, filledTable, intTable } from "../../ir/sideTables.js";

/**
 * Marks the blocks that some waves of a workgroup may run more often than others: those between a branch on which waves
 * can disagree and the block where its paths meet again. All waves pass through the other blocks in the same order.
 */
export function findSplitBlocks(fn: Fn): Uint8Array {
  const { graph } = fn;
  const split = byteTable(graph.size);
  const differs = byteTable(fn.size);

  function mayDiffer(value: Value): boolean {
    const op = fn.op(value);
    if (differsAnyway(fn, value)) return true;
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      if (differs[operand] || split[fn.block(operand)]) return true;
      if (op === Op.Phi && differs[fn.terminator(graph.predecessor(fn.block(value), index))]) return true;
    }
    return false;
  }

  function splitFrom(branch: Block): void {
    const join = graph.postDominator(branch);
    const work = [graph.successor(branch, 0), graph.successor(branch, 1)];
    while (work.length > 0) {
      const block = work.pop() as Block;
      if (block === NO_BLOCK || block === join || visitedBy[block] === branch) continue;
      visitedBy[block] = branch;
      split[block] = 1;
      differs[fn.terminator(block)] = 1;
      work.push(graph.successor(block, 0), graph.successor(block, 1));
    }
  }

  const visitedBy = filledTable(graph.size, NO_BLOCK);
  const deciding = findDeciding(fn);
  const hasCycle = graph.hasCycle();
  for (let changed = true; changed; changed &&= hasCycle) {
    changed = false;
    for (let at = 0; at < deciding.length; at++) {
      const value = deciding[at] as Value;
      if (differs[value] || !mayDiffer(value)) continue;
      differs[value] = 1;
      changed = true;
      // A branch inside a split region is marked with it, and its own region lies within.
      if (fn.op(value) === Op.Branch) splitFrom(fn.block(value));
    }
  }
  return split;
}

/** The branches, and all that their conditions follow from, in order. That is a small part of most functions. */
function findDeciding(fn: Fn): Int32Array {
  const found = intTable(fn.size);
  const isFound = byteTable(fn.size);
  let count = 0;
  for (let block = ENTRY; block < fn.graph.size; block++) {
    if (fn.graph.successorCount(block) === 2) found[count++] = fn.terminator(block);
  }
  for (let next = 0; next < count; next++) {
    const value = found[next] as Value;
    if (differsAnyway(fn, value)) continue;
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      if (!isFound[operand] && !fn.isConstant(operand)) found[count++] = operand;
      isFound[operand] = 1;
    }
  }
  return found.subarray(0, count).sort();
}

/** Whether waves may disagree on the value, even if they agree on its operands. */
function differsAnyway(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (!fn.isUniform(value) || (op >= Op.Ballot && op <= Op.ReadFirstLane)) return true;
  if (op === Op.Input) return fn.immediate(value) === InputKind.WaveIndex;
  // Waves don't read memory at the same moment, and these are the loads through which they talk.
  return op === Op.Load && (isLocal(fn.access(value)) || isCoherent(fn.access(value)));
}

function isLocal(what: Access): boolean {
  return spaceOf(what) === Space.Lds || spaceOf(what) === Space.Scratch;
}
