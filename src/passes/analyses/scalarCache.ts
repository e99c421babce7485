import { FenceScope } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import { Op } from "../../ir/operations.js";

/** Whether the program empties its scalar cache, which shows that its scalar loads may see the launch's own stores. */
export function refreshesScalars(fn: Fn): boolean {
  if (!fn.contains(Op.Fence)) return false;
  for (const value of fn.landmarks) {
    if (fn.op(value) === Op.Fence && fn.immediate(value) === FenceScope.Scalars) return true;
  }
  return false;
}
