import { type Fn, type Structure, UNREACHABLE } from "../ir/fn.js";
import { type Block, ENTRY, type Graph, NO_BLOCK, type OrderedGraph, orderGraph } from "../ir/graph.js";
import { Loops } from "../ir/loops.js";
import { Op } from "../ir/operations.js";
import { filledTable } from "../ir/sideTables.js";
import { reroute } from "./structure/reroute.js";
import { Routes, Test } from "./structure/routes.js";

/**
 * Blocks that would lie deeper are placed side by side, each behind a guard. Lavapipe silently miscompiles more than
 * 80 levels, and each loop below this depth adds one. It also bounds the recursion here.
 */
const MAX_SELECTION_DEPTH = 40;
const NONE = -1;
const NO_BLOCKS: readonly Block[] = [];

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
  const structure: Structure = {
    selectionMerge: byBlock(layout.selectionMerges, ordered),
    loopMerge: byBlock(layout.loopMerges, ordered),
    loopContinue: byBlock(layout.loopContinues, ordered),
  };
  const structured = isUnchanged(fn.graph, layout.routes, ordered) ? fn : reroute(fn, layout.routes, ordered);
  structured.structure = structure;
  return structured;
}

/** As where each `if` has a join of its own, and there is no loop. */
function isUnchanged(old: Graph, routes: Routes, { graph, nodeOf }: OrderedGraph): boolean {
  if (graph.size !== old.size) return false;
  for (let block = ENTRY; block < graph.size; block++) if (routes.blocks[nodeOf[block]] !== block) return false;
  return graph.pairs.every((target, edge) => target === old.pairs[edge]);
}

/** A construct's header, and its merge or continue node. */
interface Pairing {
  readonly header: number;
  readonly node: number;
}

function byBlock(pairings: readonly Pairing[], { blockOf, graph }: OrderedGraph): Int32Array {
  const blocks = filledTable(graph.size, NO_BLOCK);
  for (const { header, node } of pairings) blocks[blockOf[header]] = node === NONE ? UNREACHABLE : blockOf[node];
  return blocks;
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
  readonly selectionMerges: Pairing[] = [];
  readonly loopMerges: Pairing[] = [];
  readonly loopContinues: Pairing[] = [];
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
    this.loopContinues.push({ header: node, node: loop.continueNode });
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
    const firstStays = this.stays(block, node, 0);
    const secondStays = this.stays(block, node, 1);
    const nests = firstStays && secondStays && depth < MAX_SELECTION_DEPTH;
    for (const child of this.children[block] ?? NO_BLOCKS) {
      const isArm = nests && graph.forwardCount(child) === 1 && graph.slotTo(block, child) >= 0;
      if (!isArm) stack.push(child);
    }
    if (firstStays !== secondStays) return edgeFlow(node, firstStays ? 0 : 1, 1);
    if (!firstStays) return NO_FLOW;

    const arms = [this.placeArm(block, node, 0, depth), this.placeArm(block, node, 1, depth)];
    if (arms[0].edge !== 2 * node || arms[1].edge !== 2 * node + 1) return this.merge(this.selectionMerges, node, arms);
    // With nothing in either arm there is no selection: the block only chooses its destination.
    return edgeFlow(node, 0, 2);
  }

  private stays(block: Block, node: number, slot: number): boolean {
    const target = this.graph.successor(block, slot);
    return target !== NO_BLOCK && !this.leavesBody(edgeFlow(node, slot, 1), target);
  }

  /** Puts the successor inside the branch, if that is its only way in. */
  private placeArm(block: Block, node: number, slot: number, depth: number): Flow {
    const target = this.graph.successor(block, slot);
    const flow = edgeFlow(node, slot, 1);
    const isArm =
      depth < MAX_SELECTION_DEPTH && this.graph.forwardCount(target) === 1 && this.children[block]?.includes(target);
    return isArm ? this.placeAll([target], flow, depth + 1) : flow;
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

  private merge(merges: Pairing[], header: number, flows: readonly Flow[]): Flow {
    let count = 0;
    for (const flow of flows) count += flow.count;
    const node = count === 0 ? NONE : this.routes.add();
    merges.push({ header, node });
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
