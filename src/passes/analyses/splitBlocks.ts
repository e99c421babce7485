import { type Access, isCoherent, Space, spaceOf } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import { type Block, NO_BLOCK } from "../../ir/graph.js";
import { InputKind } from "../../ir/inputs.js";
import { Op, type Value } from "../../ir/operations.js";
import { byteTable, filledTable } from "../../ir/sideTables.js";

/**
 * Marks the blocks that some waves of a workgroup may run more often than others: those between a branch on which waves
 * can disagree and the block where its paths meet again. All waves pass through the other blocks in the same order.
 */
export function findSplitBlocks(fn: Fn, live: Uint8Array): Uint8Array {
  const { graph } = fn;
  const split = byteTable(graph.size);
  const differs = byteTable(fn.size);

  function mayDiffer(value: Value): boolean {
    const op = fn.op(value);
    if (!fn.isUniform(value) || (op >= Op.Ballot && op <= Op.ReadFirstLane)) return true;
    if (op === Op.Input) return fn.immediate(value) === InputKind.WaveIndex;
    // Waves don't read memory at the same moment, and these are the loads through which they talk.
    if (op === Op.Load && (isLocal(fn.access(value)) || isCoherent(fn.access(value)))) return true;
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
  const hasCycle = graph.hasCycle();
  for (let changed = true; changed; changed &&= hasCycle) {
    changed = false;
    for (let value = 0 as Value; value < fn.size; value++) {
      if (!live[value] || differs[value] || fn.isConstant(value) || !mayDiffer(value)) continue;
      differs[value] = 1;
      changed = true;
      // A branch inside a split region is marked with it, and its own region lies within.
      if (fn.op(value) === Op.Branch) splitFrom(fn.block(value));
    }
  }
  return split;
}

function isLocal(what: Access): boolean {
  return spaceOf(what) === Space.Lds || spaceOf(what) === Space.Scratch;
}
