import type { Fn } from "../ir/fn.js";
import { type Block, type Graph, NO_BLOCK } from "../ir/graph.js";
import { Loops } from "../ir/loops.js";
import { intTable } from "../ir/sideTables.js";
import { reroute } from "./structure/reroute.js";
import { Routes } from "./structure/routes.js";

/** Loops nested deeper than this are merged into one, which bounds both SPIR-V's nesting and the work here. */
const MAX_LOOP_DEPTH = 24;

/**
 * Gives every cycle a single entry. Where one has several, all edges to them go to a new head, which dispatches to the
 * one that was meant. No block is duplicated, so the program grows by one router for each such entry.
 */
export function makeReducible(fn: Fn): Fn | undefined {
  const { graph } = fn;
  if (!graph.hasCycle()) return undefined;
  const loops = new Loops(graph);
  if (loops.reducible && loops.deepest <= MAX_LOOP_DEPTH) return undefined;

  const routes = Routes.of(graph);
  // The cycle that each block is known to be in so far. An entry is taken out, which uncovers the cycles within.
  const cycleOf = intTable(graph.size);
  const work = [{ id: 0, depth: 0, blocks: Array.from({ length: graph.size }, (_, block) => block as Block) }];
  let cycles = 0;
  for (const outer of work) {
    for (const blocks of cyclesAmong(graph, outer.blocks, cycleOf, outer.id, () => ++cycles)) {
      const id = cycleOf[blocks[0]];
      const flattens = outer.depth + 1 === MAX_LOOP_DEPTH;
      const entries = blocks.filter((block) =>
        predecessorsOf(graph, block).some((source) => cycleOf[source] !== id || (flattens && source >= block)),
      );
      if (entries.length > 1) {
        const head = routes.dispatch(entries, (block) => block);
        for (const entry of entries) {
          for (const source of predecessorsOf(graph, entry))
            routes.successors[2 * source + graph.slotTo(source, entry)] = head;
        }
      }
      for (const entry of entries) cycleOf[entry] = NO_BLOCK;
      work.push({ id, depth: outer.depth + 1, blocks });
    }
  }
  return reroute(fn, routes);
}

function predecessorsOf(graph: Graph, block: Block): Block[] {
  return Array.from({ length: graph.predecessorCount(block) }, (_, index) => graph.predecessor(block, index));
}

/**
 * The strongly connected components with a cycle, among the blocks that have `id` in `cycleOf`. Each gets a new id there,
 * and comes sorted. This is Kosaraju's algorithm, whose first half is to sort the blocks in reverse postorder.
 */
function cyclesAmong(
  graph: Graph,
  blocks: readonly Block[],
  cycleOf: Int32Array,
  id: number,
  newId: () => number,
): Block[][] {
  const cycles: Block[][] = [];
  for (const root of reversePostorderAmong(graph, blocks, (block) => cycleOf[block] === id)) {
    if (cycleOf[root] !== id) continue;
    const component = [root];
    cycleOf[root] = newId();
    for (const block of component) {
      for (const source of predecessorsOf(graph, block)) {
        if (cycleOf[source] !== id) continue;
        cycleOf[source] = cycleOf[root];
        component.push(source);
      }
    }
    if (component.length > 1 || graph.slotTo(root, root) >= 0) cycles.push(component.sort((x, y) => x - y));
  }
  return cycles;
}

function reversePostorderAmong(graph: Graph, blocks: readonly Block[], belongs: (block: Block) => boolean): Block[] {
  const finished: Block[] = [];
  const nextSlot = new Map<Block, number>();
  for (const root of blocks) {
    const path = belongs(root) && !nextSlot.has(root) ? [root] : [];
    while (path.length > 0) {
      const block = path[path.length - 1];
      const slot = nextSlot.get(block) ?? 0;
      nextSlot.set(block, slot + 1);
      if (slot === graph.successorCount(block)) finished.push(path.pop() as Block);
      else if (belongs(graph.successor(block, slot)) && !nextSlot.has(graph.successor(block, slot))) {
        path.push(graph.successor(block, slot));
      }
    }
  }
  return finished.reverse();
}
