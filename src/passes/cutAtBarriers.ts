import type { Fn } from "../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../ir/graph.js";
import { Op } from "../ir/operations.js";
import { findSplitBlocks } from "./analyses/splitBlocks.js";
import { reroute } from "./structure/reroute.js";
import { Routes, Test } from "./structure/routes.js";

/** Whether some wave may reach a barrier that another doesn't. This needs the guest's lanes, so ask before mapping them. */
export function barriersMayDiffer(fn: Fn): boolean {
  if (!fn.contains(Op.Barrier)) return false;
  const split = findSplitBlocks(fn);
  for (const value of fn.landmarks) if (fn.op(value) === Op.Barrier && split[fn.block(value)]) return true;
  return false;
}

/**
 * Cuts the program at its barriers, and runs the pieces in a loop around a single one.
 *
 * The guest's barrier lets waves go once each is at any barrier or has ended, while the host's needs all of them at the
 * same one. So a wave that has ended goes on arriving there until none is left.
 */
export function cutAtBarriers(fn: Fn): Fn {
  const { graph } = fn;
  const exit = graph.exit();
  const routes = Routes.of(graph);
  const meeting = routes.add();
  const resumes = new Set<Block>();
  const fromEntry: number[] = [];
  for (let block = ENTRY; block < graph.size; block++) {
    const pauses = fn.endsWithBarrier(block);
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      const target = graph.successor(block, slot);
      if (pauses || target === exit) routes.successors[2 * block + slot] = meeting;
      else if (block === ENTRY) fromEntry.push(slot);
      else continue;
      resumes.add(target);
    }
  }
  const destinations = [...resumes].sort((x, y) => x - y);
  const head = routes.add();
  routes.successors[2 * head] = routes.dispatch(destinations, (block) => (block === exit ? meeting : block));
  for (const slot of fromEntry) routes.successors[slot] = head;
  routes.setTest(meeting, Test.Rendezvous, exit);
  routes.successors[2 * meeting] = head;
  routes.successors[2 * meeting + 1] = exit === NO_BLOCK ? head : exit;
  routes.replacesBarriers = true;
  return reroute(fn, routes);
}
