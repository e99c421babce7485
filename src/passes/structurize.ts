import { type Fn, type Structure, UNREACHABLE } from "../ir/fn.js";
import { type Block, ENTRY, type Graph, NO_BLOCK, orderGraph } from "../ir/graph.js";
import { Loops } from "../ir/loops.js";
import { Op } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { reroute } from "./structure/reroute.js";
import { Routes, Test } from "./structure/routes.js";

/**
 * Blocks that would lie deeper are placed side by side, each behind a guard. Lavapipe silently miscompiles more than
 * 80 levels, and each loop below this depth adds one. It also bounds the recursion here.
 */
const MAX_SELECTION_DEPTH = 40;
const NONE = -1;

/**
 * Gives a reducible function the nested selections and loops that SPIR-V asks for.
 *
 * Blocks are placed along the dominator tree. A block with one way in goes inside its branch; a join, or what comes after
 * a loop, follows the construct. An edge that can't be a plain `break` or `continue` falls out of each construct in turn,
 * and a block that it has to pass is put behind a guard on its destination. So nothing is duplicated, a block costs at
 * most one guard, and code that was structured needs none. Each loop's continue block holds only the back edge.
 */
export function structurize(fn: Fn): Fn | undefined {
  if (!fn.contains(Op.Branch) && fn.graph.exit() !== NO_BLOCK) return undefined;
  const layout = new Layout(fn.graph);
  const ordered = orderGraph(layout.routes.successors);
  const { blockOf, graph } = ordered;
  const byBlock = (nodes: ReadonlyMap<number, number>): Int32Array => {
    const blocks = intTable(graph.size).fill(NO_BLOCK);
    for (const [header, node] of nodes) blocks[blockOf[header]] = node === NONE ? UNREACHABLE : blockOf[node];
    return blocks;
  };
  const structure: Structure = {
    selectionMerge: byBlock(layout.selectionMerges),
    loopMerge: byBlock(layout.loopMerges),
    loopContinue: byBlock(layout.loopContinues),
  };
  const structured = reroute(fn, layout.routes, ordered);
  structured.structure = structure;
  return structured;
}

/** Control that has yet to reach its block. */
interface Flow {
  /** The one loose edge, as `2 * node + slot`, or `NONE`. */
  edge: number;
  /** How many of the original edges it carries. */
  count: number;
  /** An empty merge block at the end of the flow, which the next node may take over, or `NONE`. */
  vacant: number;
}

interface OpenLoop {
  readonly header: Block;
  readonly continueNode: number;
  readonly breaks: Flow[];
  /** The back edges that have yet to be sent to the continue block. */
  latches: number;
}

function edgeFlow(node: number, slot: number, count: number): Flow {
  return { edge: 2 * node + slot, count, vacant: NONE };
}

const NO_FLOW: Flow = { edge: NONE, count: 0, vacant: NONE };

class Layout {
  readonly routes: Routes = new Routes();
  readonly selectionMerges: Map<number, number> = new Map();
  readonly loopMerges: Map<number, number> = new Map();
  readonly loopContinues: Map<number, number> = new Map();
  private readonly loops: Loops;
  /** The blocks that each block dominates directly within its loop, last first. */
  private readonly children: Block[][] = [];
  /** For a loop, the blocks outside that something inside dominates directly, last first. */
  private readonly afterLoop: Block[][] = [];
  private loop: OpenLoop | undefined = undefined;

  constructor(private readonly graph: Graph) {
    const loops = new Loops(graph);
    this.loops = loops;
    for (let block = (graph.size - 1) as Block; block > ENTRY; block--) {
      const dominator = graph.dominator(block);
      let left = NO_BLOCK;
      for (let loop = loops.of(dominator); loop !== NO_BLOCK && !loops.contains(loop, block); loop = loops.around(loop))
        left = loop;
      const lists = left === NO_BLOCK ? this.children : this.afterLoop;
      const owner = left === NO_BLOCK ? dominator : left;
      lists[owner] ??= [];
      lists[owner].push(block);
    }
    this.placeAll([ENTRY], NO_FLOW, 0);
  }

  /** Places the blocks of the stack, and what they dominate, one after another. */
  private placeAll(stack: Block[], incoming: Flow, depth: number): Flow {
    let flow = incoming;
    while (stack.length > 0) {
      const block = stack.pop() as Block;
      const arriving = this.graph.forwardCount(block);
      if (flow.count === arriving) {
        flow = this.place(block, flow, stack, depth);
        continue;
      }
      const guard = this.nodeAt(flow, NO_BLOCK);
      this.routes.setTest(guard, Test.Equal, block);
      const entering = edgeFlow(guard, 0, arriving);
      const inside =
        depth < MAX_SELECTION_DEPTH
          ? this.placeAll([block], entering, depth + 1)
          : this.place(block, entering, stack, depth);
      flow = this.merge(this.selectionMerges, guard, [inside, edgeFlow(guard, 1, flow.count - arriving)]);
    }
    return flow;
  }

  /** Places one block, or the whole loop that it heads. What must follow goes on the stack. */
  private place(block: Block, incoming: Flow, stack: Block[], depth: number): Flow {
    const node = this.nodeAt(incoming, block);
    if (!this.loops.isHeader(block)) return this.branchFrom(block, node, stack, depth);

    const outer = this.loop;
    const latches = this.graph.predecessorCount(block) - this.graph.forwardCount(block);
    const loop: OpenLoop = { header: block, continueNode: this.routes.add(), breaks: [], latches };
    this.loop = loop;
    this.loopContinues.set(node, loop.continueNode);
    this.routes.successors[2 * loop.continueNode] = node;
    const body: Block[] = [];
    this.closeBody(loop, this.placeAll(body, this.branchFrom(block, node, body, depth + 1), depth + 1));
    this.loop = outer;
    for (const next of this.afterLoop[block] ?? []) stack.push(next);
    return this.merge(this.loopMerges, node, loop.breaks);
  }

  /** What is still loose at the end of a loop's body has broken out of inner loops, to go round again or further out. */
  private closeBody(loop: OpenLoop, flow: Flow): void {
    if (flow.count === 0) return;
    if (loop.latches === 0) loop.breaks.push(flow);
    else if (loop.latches === flow.count) this.connect(flow, loop.continueNode);
    else {
      const router = this.nodeAt(flow, NO_BLOCK);
      this.routes.setTest(router, Test.Equal, loop.header);
      this.connect(edgeFlow(router, 0, loop.latches), loop.continueNode);
      loop.breaks.push(edgeFlow(router, 1, flow.count - loop.latches));
    }
  }

  private branchFrom(block: Block, node: number, stack: Block[], depth: number): Flow {
    const { graph } = this;
    const staying: number[] = [];
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      if (!this.leavesBody(edgeFlow(node, slot, 1), graph.successor(block, slot))) staying.push(slot);
    }
    const nests = staying.length === 2 && depth < MAX_SELECTION_DEPTH;
    const isArm = (child: Block): boolean =>
      nests && graph.forwardCount(child) === 1 && graph.slotTo(block, child) >= 0;
    const children = this.children[block] ?? [];
    for (const child of children) if (!isArm(child)) stack.push(child);
    if (staying.length < 2) return staying.length === 0 ? NO_FLOW : edgeFlow(node, staying[0], 1);

    const arms = staying.map((slot) => {
      const target = graph.successor(block, slot);
      const flow = edgeFlow(node, slot, 1);
      return children.includes(target) && isArm(target) ? this.placeAll([target], flow, depth + 1) : flow;
    });
    if (arms[0].edge !== 2 * node || arms[1].edge !== 2 * node + 1) return this.merge(this.selectionMerges, node, arms);
    // With nothing in either arm there is no selection: the block only chooses its destination.
    return edgeFlow(node, 0, 2);
  }

  /** Makes the edge a `continue` or a `break` if it can be one. */
  private leavesBody(flow: Flow, target: Block): boolean {
    const { loop } = this;
    if (loop === undefined) return false;
    if (target === loop.header) {
      this.connect(flow, loop.continueNode);
      loop.latches--;
      return true;
    }
    if (this.loops.contains(loop.header, target)) return false;
    loop.breaks.push(flow);
    return true;
  }

  private merge(merges: Map<number, number>, header: number, flows: readonly Flow[]): Flow {
    const count = flows.reduce((sum, flow) => sum + flow.count, 0);
    const node = count === 0 ? NONE : this.routes.add();
    merges.set(header, node);
    for (const flow of flows) this.connect(flow, node);
    return count === 0 ? NO_FLOW : { edge: 2 * node, count, vacant: node };
  }

  private connect(flow: Flow, node: number): void {
    if (flow.edge !== NONE) this.routes.successors[flow.edge] = node;
  }

  private nodeAt(flow: Flow, block: Block): number {
    if (flow.vacant !== NONE) {
      this.routes.blocks[flow.vacant] = block;
      return flow.vacant;
    }
    const node = this.routes.add(block);
    this.connect(flow, node);
    return node;
  }
}
