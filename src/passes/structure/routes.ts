import { type Block, type Graph, NO_BLOCK } from "../../ir/graph.js";

/** How a node that stands for no block picks between its two successors. */
export const enum Test {
  None,
  /** The first if the destination is the node's label. */
  Equal,
  /** The first if the destination is below the label. */
  Below,
  /** Waits at a barrier, then the first if any wave's destination is not the label. */
  Rendezvous,
}

/**
 * A new graph for a function, under construction. Each block is a node in it, and the other nodes are routers.
 *
 * A block still ends by choosing its original successor, the destination. Its edge may lead to a router instead, and
 * the routers must then bring it there. So blocks run in the same order as before, whatever the graph looks like.
 */
export class Routes {
  readonly blocks: Block[] = [];
  /** Two for each node. A block's node keeps the block's own two slots. */
  readonly successors: number[] = [];
  readonly tests: Test[] = [];
  readonly labels: number[] = [];
  /** Whether a rendezvous takes the place of the blocks' own barriers. */
  replacesBarriers = false;

  /** Starts from the graph as it is, so that node numbers are block numbers. */
  static of(graph: Graph): Routes {
    const routes = new Routes();
    for (let block = 0 as Block; block < graph.size; block++) routes.add(block);
    for (let edge = 0; edge < graph.pairs.length; edge++) routes.successors[edge] = graph.pairs[edge];
    return routes;
  }

  add(block: Block = NO_BLOCK): number {
    this.successors.push(NO_BLOCK, NO_BLOCK);
    this.tests.push(Test.None);
    this.labels.push(0);
    return this.blocks.push(block) - 1;
  }

  setTest(node: number, test: Test, label: number): void {
    this.tests[node] = test;
    this.labels[node] = label;
  }

  /** Adds a balanced tree that sends each of the sorted destinations to its node, and gives the root. */
  dispatch(destinations: readonly Block[], nodeFor: (destination: Block) => number): number {
    if (destinations.length === 1) return nodeFor(destinations[0]);
    const middle = destinations.length >> 1;
    const node = this.add();
    this.setTest(node, Test.Below, destinations[middle]);
    this.successors[2 * node] = this.dispatch(destinations.slice(0, middle), nodeFor);
    this.successors[2 * node + 1] = this.dispatch(destinations.slice(middle), nodeFor);
    return node;
  }
}
