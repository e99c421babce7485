import { isCoherent, Space } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { Op, type Value } from "../../ir/operations.js";

/** Of the accesses to images, the atomics and the coherent ones are to storage images. */
export function usesStorageImage(fn: Fn, value: Value): boolean {
  if (!fn.accesses(value, Space.Image)) return false;
  return fn.op(value) === Op.Atomic || isCoherent(fn.access(value));
}

/** No value before this one can run after an access to a storage image. */
export function findFirstAfterImages(fn: Fn): Value {
  let first = fn.landmarks.find((value) => usesStorageImage(fn, value)) ?? (fn.size as Value);
  for (let block = (fn.graph.size - 1) as Block; block >= 0 && fn.terminator(block) >= first; block--) {
    for (let slot = 0; slot < fn.graph.successorCount(block); slot++) {
      first = Math.min(first, fn.first(fn.graph.successor(block, slot))) as Value;
    }
  }
  return first;
}
