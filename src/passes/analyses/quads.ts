/** Operations within each 2×2 quad of pixels. A host has them in every mode, if the quad's pixels run them together. */

import { isAcrossQuad } from "../../ir/access.js";
import type { Fn } from "../../ir/fn.js";
import { Op, type Value } from "../../ir/operations.js";

export const QUAD = 4;

/** Whether a lane's result depends on its quad's other lanes, and on no more. */
export function readsQuad(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (op === Op.Load) return isAcrossQuad(fn.access(value));
  return op === Op.QuadAny || (op === Op.Shuffle && fn.immediate(value) === QUAD);
}
