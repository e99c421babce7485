import { Space, spaceOf } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import { type Block, NO_BLOCK } from "../../ir/graph.js";
import { Op, type Value } from "../../ir/operations.js";
import type { Predicates } from "./predicates.js";

/** A function's frame is reused soon after it returns, or not at all. */
const MAX_DISTANCE = 1024;

/**
 * Whether every thread stores to the same scratch again before it loads any. A callee saves some registers in all lanes,
 * and once it is inlined and its loads are gone, such a store only seems to reach the lanes that didn't call it.
 */
export function isOverwrittenScratch(fn: Fn, live: Uint8Array, predicates: Predicates, store: Value): boolean {
  const { graph } = fn;
  const address = fn.operand(store, 1);
  if (spaceOf(fn.access(store)) !== Space.Scratch || !fn.isConstant(address)) return false;
  // The next block through which all paths lead.
  let certain: Block = fn.block(store);
  for (let value = (store + 1) as Value; value < Math.min(fn.size, store + MAX_DISTANCE); value++) {
    const op = fn.op(value);
    if (!live[value] || fn.isConstant(value)) continue;
    const block = fn.block(value);
    if (value === fn.terminator(block)) {
      for (let slot = 0; slot < graph.successorCount(block); slot++)
        if (graph.successor(block, slot) <= block) return false;
      if (block === certain) certain = graph.postDominator(block);
      if (certain === NO_BLOCK) return false;
    } else if (fn.accesses(value, Space.Scratch)) {
      if (op !== Op.Store) return false;
      const isSame = fn.access(value) === fn.access(store) && fn.operand(value, 1) === address && block === certain;
      if (isSame && predicates.bdd.implies(predicates.threads, predicates.of(fn.operand(value, 0)))) return true;
    }
  }
  return false;
}
