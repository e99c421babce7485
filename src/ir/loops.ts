import { type Block, type Graph, NO_BLOCK } from "./graph.js";
import { filledTable } from "./sideTables.js";

/** The natural loops of a graph. A loop is named by its header. */
export class Loops {
  /** False if some cycle has two entries. Such a cycle is no loop here. */
  readonly reducible: boolean = true;
  readonly deepest: number = 0;
  private readonly innermost: Int32Array;
  private readonly outer: Int32Array;

  constructor(graph: Graph) {
    this.innermost = filledTable(graph.size, NO_BLOCK);
    this.outer = filledTable(graph.size, NO_BLOCK);
    const merged = filledTable(graph.size, NO_BLOCK);
    const work: Block[] = [];

    // Inner loops come first, and each collapses into its header, so a block is walked once.
    for (let header = (graph.size - 1) as Block; header >= 0; header--) {
      for (let index = graph.forwardCount(header); index < graph.predecessorCount(header); index++) {
        const latch = graph.predecessor(header, index);
        if (graph.dominates(header, latch)) work.push(latch);
        else this.reducible = false;
      }
      if (work.length > 0) this.innermost[header] = header;
      while (work.length > 0) {
        const block = outermostSoFar(merged, work.pop() as Block);
        if (block === header) continue;
        merged[block] = header;
        if (this.isHeader(block)) this.outer[block] = header;
        else this.innermost[block] = header;
        for (let index = 0; index < graph.predecessorCount(block); index++) work.push(graph.predecessor(block, index));
      }
    }

    const depth = merged;
    for (let block = 0 as Block; block < graph.size; block++) {
      if (!this.isHeader(block)) continue;
      depth[block] = this.outer[block] === NO_BLOCK ? 1 : depth[this.outer[block]] + 1;
      this.deepest = Math.max(this.deepest, depth[block]);
    }
  }

  isHeader(block: Block): boolean {
    return this.innermost[block] === block;
  }

  /** The innermost loop that holds the block, or `NO_BLOCK`. */
  of(block: Block): Block {
    return this.innermost[block] as Block;
  }

  around(loop: Block): Block {
    return this.outer[loop] as Block;
  }

  contains(loop: Block, block: Block): boolean {
    let current = this.of(block);
    while (current > loop) current = this.around(current);
    return current === loop;
  }
}

function outermostSoFar(merged: Int32Array, block: Block): Block {
  let root: number = block;
  while (merged[root] !== NO_BLOCK) root = merged[root];
  for (let node: number = block; node !== root; ) {
    const next = merged[node];
    merged[node] = root;
    node = next;
  }
  return root as Block;
}
