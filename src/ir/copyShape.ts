/** The graph of a function's copy, which lacks decided branches and joins blocks that only follow each other. */

import type { Fn } from "./fn.js";
import { type Block, type Graph, NO_BLOCK, orderGraph } from "./graph.js";
import { Op } from "./operations.js";
import { filledTable, intTable } from "./sideTables.js";

/** Each of its blocks is a chain of source blocks, from `head` through `follower`. */
export interface Shape {
  readonly graph: Graph;
  readonly head: Int32Array;
  readonly follower: Int32Array;
}

/** The source's successors, less those of branches on constants that are never taken. */
function takenEdges(fn: Fn): Int32Array {
  let pairs = fn.graph.pairs;
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    const end = fn.terminator(block);
    if (fn.op(end) !== Op.Branch || !fn.isConstant(fn.operand(end, 0))) continue;
    if (pairs === fn.graph.pairs) pairs = pairs.slice();
    pairs[2 * block] = pairs[2 * block + 1 - fn.immediate(fn.operand(end, 0))];
    pairs[2 * block + 1] = NO_BLOCK;
  }
  return pairs;
}

/** The exit stays empty and a barrier stays last in its block, so that `cutAtBarriers` can cut there. */
function mayJoin(fn: Fn, block: Block, next: Block): boolean {
  return fn.graph.successorCount(next) > 0 && !fn.endsWithBarrier(block);
}

export function simplifiedShape(fn: Fn): Shape {
  const { size } = fn.graph;
  const pairs = takenEdges(fn);
  const pruned = pairs === fn.graph.pairs ? undefined : orderGraph(pairs);
  const follower = filledTable(size, NO_BLOCK);
  const chainEnd = intTable(size);
  let changed = pruned !== undefined;
  for (let place = (pruned?.graph.size ?? size) - 1; place >= 0; place--) {
    const block = (pruned ? pruned.nodeOf[place] : place) as Block;
    const next = pairs[2 * block] as Block;
    chainEnd[block] = block;
    if (next === NO_BLOCK || pairs[2 * block + 1] !== NO_BLOCK || !mayJoin(fn, block, next)) continue;
    if ((pruned?.graph ?? fn.graph).predecessorCount((pruned ? pruned.blockOf[next] : next) as Block) > 1) continue;
    follower[block] = next;
    chainEnd[block] = chainEnd[next];
    changed = true;
  }
  if (!changed) return { graph: fn.graph, head: chainEnd, follower };

  const joined = intTable(2 * size);
  for (let edge = 0; edge < 2 * size; edge++) joined[edge] = pairs[2 * chainEnd[edge >> 1] + (edge & 1)];
  const { graph, nodeOf } = orderGraph(joined);
  return { graph, head: nodeOf, follower };
}
