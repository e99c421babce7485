/** Pairs of IR operations that SPIR-V has one instruction for. */

import type { Fn } from "../ir/fn.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";

export function mayAbsorb(op: Op): boolean {
  return op === Op.And || op === Op.Sar || op === Op.Invert || op === Op.Branch;
}

/**
 * The value's first operand, if the value is emitted straight from that one's operands: a compare that it inverts, the
 * shift of a bit field that it masks or extends, or the inversion of what it branches on.
 */
export function absorbedOperand(fn: Fn, value: Value, op: Op): Value {
  if (!mayAbsorb(op)) return NO_VALUE;
  const inner = fn.operand(value, 0);
  // A loop's value may have to be saved as it is made, and that is decided by who uses it in the IR.
  if (fn.block(inner) !== fn.block(value)) return NO_VALUE;
  const innerOp = fn.op(inner);
  if (op === Op.Branch) return innerOp === Op.Invert ? inner : NO_VALUE;
  if (op === Op.Invert) return innerOp >= Op.Eq && innerOp <= Op.LtS ? inner : NO_VALUE;
  if (innerOp !== (op === Op.And ? Op.Shr : Op.Shl)) return NO_VALUE;
  if (!fn.isConstant(fn.operand(value, 1)) || !fn.isConstant(fn.operand(inner, 1))) return NO_VALUE;
  const bits = fn.immediate(fn.operand(value, 1));
  const shift = fn.immediate(fn.operand(inner, 1));
  const isField = op === Op.And ? (bits & (bits + 1)) === 0 && Math.clz32(bits) >= shift : bits >= shift && bits < 32;
  return isField && shift > 0 && shift < 32 ? inner : NO_VALUE;
}
