import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import type { Value } from "../ir/operations.js";
import { ALL_OPS, type OpSet } from "../ir/valueMap.js";
import { refineLoopFacts } from "./analyses/loopFacts.js";

/**
 * Finds the values that stay the same in all lanes around a loop, such as a flag kept as a mask or a counter kept in a
 * VGPR. The copy then folds the ballots, votes and lane reads of those.
 */
export function propagateUniformity(fn: Fn): Fn | undefined {
  if (!fn.graph.hasCycle()) return undefined;
  const live = liveValues(fn);
  return refineLoopFacts(fn, live) ? new Refolder(fn, fn.wave, live).run() : undefined;
}

/** A plain copy would take values whose operands haven't changed to be folded already. */
class Refolder extends Copier {
  protected override rewritten: OpSet = ALL_OPS;

  protected override rewrite(value: Value): Value {
    return this.refold(value);
  }
}
