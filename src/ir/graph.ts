/** Control-flow graphs, with their order and dominators. */

import { filledTable, intTable } from "./sideTables.js";

export type Block = number & { readonly brand: "Block" };

export const NO_BLOCK = -1 as Block;
export const ENTRY = 0 as Block;

/** The neighbours of node n are `list[start[n]]` up to `list[start[n + 1]]`. */
interface Edges {
  readonly start: Int32Array;
  readonly list: Int32Array;
}

/** Two slots a node, `NO_BLOCK` where unused. A branch goes to the first if its condition holds. */
export type SuccessorPairs = ArrayLike<number>;

function successorEdges(pairs: SuccessorPairs): Edges {
  const count = pairs.length / 2;
  const start = intTable(count + 1);
  const list = intTable(pairs.length);
  let size = 0;
  for (let node = 0; node < count; node++) {
    const first = pairs[2 * node];
    const second = pairs[2 * node + 1];
    if (first >= 0 && second >= 0) list[size++] = Math.min(first, second);
    if (first >= 0) list[size++] = Math.max(first, second);
    start[node + 1] = size;
  }
  return { start, list };
}

/** Visits the last neighbour first, so that nodes which are free to keep their order do. */
function reversePostorder({ start, list }: Edges, root: number): Int32Array {
  const count = start.length - 1;
  const order = intTable(count);
  const stack = intTable(count);
  const cursor = filledTable(count, -1);
  let placed = count;
  let depth = 0;
  stack[depth++] = root;
  cursor[root] = start[root + 1];
  while (depth > 0) {
    const node = stack[depth - 1];
    if (cursor[node] === start[node]) {
      order[--placed] = node;
      depth--;
      continue;
    }
    const next = list[--cursor[node]];
    if (cursor[next] < 0) {
      cursor[next] = start[next + 1];
      stack[depth++] = next;
    }
  }
  return order.subarray(placed);
}

/** Cooper, Harvey and Kennedy's iteration. `rank` is a node's place in `order`; unreachable nodes get `NO_BLOCK`. */
function immediateDominators(
  { start, list }: Edges,
  order: Int32Array,
  rank: Int32Array,
  backwards: boolean,
): Int32Array {
  const dominator = filledTable(rank.length, NO_BLOCK);
  dominator[order[0]] = order[0];
  for (let changed = true; changed; ) {
    changed = false;
    for (let place = 1; place < order.length; place++) {
      const node = order[place];
      let common: number = NO_BLOCK;
      // Taking the deepest neighbour first keeps a long chain of early exits linear.
      for (let step = 0; step < start[node + 1] - start[node]; step++) {
        let other = list[backwards ? start[node] + step : start[node + 1] - 1 - step];
        if (dominator[other] === NO_BLOCK) continue;
        if (common === NO_BLOCK) common = other;
        while (common !== other) {
          if (rank[common] > rank[other]) common = dominator[common];
          else other = dominator[other];
        }
      }
      changed ||= dominator[node] !== common;
      dominator[node] = common;
    }
  }
  return dominator;
}

function ranks(order: Int32Array, count: number): Int32Array {
  const rank = filledTable(count, NO_BLOCK);
  for (let place = 0; place < order.length; place++) rank[order[place]] = place;
  return rank;
}

export interface OrderedGraph {
  readonly graph: Graph;
  /** The node that each block stands for. */
  readonly nodeOf: Int32Array;
  /** The block of each node, or `NO_BLOCK` if it can't be reached. */
  readonly blockOf: Int32Array;
}

/** Makes a graph of the nodes that node 0 reaches. */
export function orderGraph(pairs: SuccessorPairs): OrderedGraph {
  const nodeOf = reversePostorder(successorEdges(pairs), 0);
  const blockOf = ranks(nodeOf, pairs.length / 2);
  const ordered = filledTable(2 * nodeOf.length, NO_BLOCK);
  for (let block = 0; block < nodeOf.length; block++) {
    const first = pairs[2 * nodeOf[block]];
    const second = pairs[2 * nodeOf[block] + 1];
    if (first >= 0) ordered[2 * block] = blockOf[first];
    if (second >= 0 && second !== first) ordered[2 * block + 1] = blockOf[second];
  }
  return { graph: new Graph(ordered), nodeOf, blockOf };
}

/**
 * An immutable graph whose blocks are numbered in reverse postorder, so an edge to the same or a lower number closes a
 * cycle. Predecessors are sorted, which puts those edges last. No two edges join the same pair of blocks.
 */
export class Graph {
  readonly size: number;
  private readonly predecessors: Edges;
  private readonly indexInTarget: Int32Array;
  private readonly dominators: Int32Array;
  private readonly treeStart: Int32Array;
  private readonly treeSize: Int32Array;
  private postDominators: Int32Array | undefined = undefined;

  constructor(readonly pairs: Int32Array) {
    const size = pairs.length / 2;
    const start = intTable(size + 1);
    const list = intTable(pairs.length);
    this.size = size;
    this.predecessors = { start, list };
    this.indexInTarget = intTable(pairs.length);
    for (let edge = 0; edge < pairs.length; edge++) {
      if (pairs[edge] >= 0) this.indexInTarget[edge] = start[pairs[edge] + 1]++;
    }
    for (let block = 0; block < size; block++) start[block + 1] += start[block];
    for (let edge = 0; edge < pairs.length; edge++) {
      if (pairs[edge] >= 0) list[start[pairs[edge]] + this.indexInTarget[edge]] = edge >> 1;
    }

    const identity = intTable(size);
    for (let block = 0; block < size; block++) identity[block] = block;
    this.dominators = immediateDominators(this.predecessors, identity, identity, false);
    this.treeStart = intTable(size);
    this.treeSize = filledTable(size, 1);
    this.numberDominatorTree(identity);
  }

  private numberDominatorTree(nextFree: Int32Array): void {
    const { dominators, treeStart, treeSize } = this;
    for (let block = this.size - 1; block > 0; block--) treeSize[dominators[block]] += treeSize[block];
    nextFree[ENTRY] = 1;
    for (let block = 1; block < this.size; block++) {
      treeStart[block] = nextFree[dominators[block]];
      nextFree[dominators[block]] += treeSize[block];
      nextFree[block] = treeStart[block] + 1;
    }
  }

  successorCount(block: Block): number {
    return (this.pairs[2 * block] >= 0 ? 1 : 0) + (this.pairs[2 * block + 1] >= 0 ? 1 : 0);
  }

  successor(block: Block, slot: number): Block {
    return this.pairs[2 * block + slot] as Block;
  }

  /** The slot of `block` that leads to `target`, or -1. */
  slotTo(block: Block, target: Block): number {
    if (this.pairs[2 * block] === target) return 0;
    return this.pairs[2 * block + 1] === target ? 1 : -1;
  }

  predecessorCount(block: Block): number {
    return this.predecessors.start[block + 1] - this.predecessors.start[block];
  }

  predecessor(block: Block, index: number): Block {
    return this.predecessors.list[this.predecessors.start[block] + index] as Block;
  }

  /** Which operand of the successor's phis belongs to this edge. */
  phiIndex(block: Block, slot: number): number {
    return this.indexInTarget[2 * block + slot];
  }

  /** The predecessors that come before the block. The others close cycles. */
  forwardCount(block: Block): number {
    let count = this.predecessorCount(block);
    while (count > 0 && this.predecessor(block, count - 1) >= block) count--;
    return count;
  }

  closesCycle(block: Block): boolean {
    const count = this.predecessorCount(block);
    return count > 0 && this.predecessor(block, count - 1) >= block;
  }

  hasCycle(): boolean {
    for (let edge = 0; edge < this.pairs.length; edge++) if (this.pairs[edge] >>> 0 <= edge >> 1) return true;
    return false;
  }

  dominator(block: Block): Block {
    return this.dominators[block] as Block;
  }

  dominates(upper: Block, lower: Block): boolean {
    return (this.treeStart[lower] - this.treeStart[upper]) >>> 0 < this.treeSize[upper];
  }

  /** The one block without successors, or `NO_BLOCK` in a program that never ends. */
  exit(): Block {
    for (let block = this.size - 1; block >= 0; block--) if (this.pairs[2 * block] < 0) return block as Block;
    return NO_BLOCK;
  }

  /** The first block through which every path from `block` to the exit goes, or `NO_BLOCK` if there is no such path. */
  postDominator(block: Block): Block {
    if (this.postDominators === undefined) {
      const exit = this.exit();
      if (exit === NO_BLOCK) return NO_BLOCK;
      const order = reversePostorder(this.predecessors, exit);
      this.postDominators = immediateDominators(successorEdges(this.pairs), order, ranks(order, this.size), true);
    }
    return this.postDominators[block] as Block;
  }
}
