import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { allOperations, type Value } from "../ir/operations.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { type FloatContext, isGuestFloat, lowerFloat } from "./floats/lowerFloat.js";

const GUEST_FLOATS: OpSet = opSet(Array.from(allOperations().keys()).filter(isGuestFloat));

/** Replaces the guest's float operations by the host's, with whatever the level and the target need around them. */
export function lowerFloats(fn: Fn, context: FloatContext): Fn | undefined {
  for (let value = 0 as Value; value < fn.size; value++) {
    if (isGuestFloat(fn.op(value))) return new FloatLowerer(fn, context).run();
  }
  return undefined;
}

class FloatLowerer extends Copier {
  protected override rewritten: OpSet = GUEST_FLOATS;

  constructor(
    from: Fn,
    private readonly context: FloatContext,
  ) {
    super(from);
  }

  protected override rewrite(value: Value): Value {
    const op = this.from.op(value);
    if (!isGuestFloat(op)) return this.copy(value);
    const x = this.operand(value, 0);
    const y = this.operand(value, 1);
    return lowerFloat(this.b, op, x, y, this.operand(value, 2), this.operand(value, 3), this.context);
  }
}
