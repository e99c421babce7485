import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { ALL_OPS, type OpSet } from "../ir/valueMap.js";
import { refineLoopFacts } from "./analyses/loopFacts.js";

/**
 * Finds the values that stay the same in all lanes around a loop, such as a flag kept as a mask or a counter kept in a
 * VGPR. The copy then folds the ballots, votes and lane reads of those.
 */
export function propagateUniformity(fn: Fn): Fn | undefined {
  if (!fn.graph.hasCycle()) return undefined;
  const live = liveValues(fn);
  const booleans = countUniformBooleans(fn, live);
  return refineLoopFacts(fn, live) && mayFold(fn, live, booleans) ? new Refolder(fn, fn.wave, live).run() : undefined;
}

/** What is uniform can decide a boolean, or be read across lanes. Elsewhere the new facts are all that there is to gain. */
function mayFold(fn: Fn, live: Uint8Array, booleansBefore: number): boolean {
  if (countUniformBooleans(fn, live) > booleansBefore) return true;
  const isRead = (op: Op): boolean => op >= Op.Ballot && op <= Op.Shuffle && op !== Op.Any;
  return fn.landmarks.some((value) => live[value] && isRead(fn.op(value)));
}

function countUniformBooleans(fn: Fn, live: Uint8Array): number {
  let count = 0;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (fn.type(value) === Type.Bool && live[value] && fn.isUniform(value)) count++;
  }
  return count;
}

/** A plain copy would take values whose operands haven't changed to be folded already. */
class Refolder extends Copier {
  protected override rewritten: OpSet = ALL_OPS;

  protected override rewrite(value: Value): Value {
    return this.refold(value);
  }
}
