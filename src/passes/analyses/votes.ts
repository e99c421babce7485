/** Branches on whether a condition holds in any lane: `s_cbranch_execz` and its kin. */

import type { Fn } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";

/** The lanes' condition that the block's branch votes on, or `NO_VALUE` if it ends in some other way. */
export function voteOf(fn: Fn, block: Block): Value {
  const end = fn.terminator(block);
  if (fn.op(end) !== Op.Branch) return NO_VALUE;
  let condition = fn.operand(end, 0);
  if (fn.op(condition) === Op.Invert) condition = fn.operand(condition, 0);
  return fn.op(condition) === Op.Any ? fn.operand(condition, 0) : NO_VALUE;
}

/** Where such a branch goes if the condition holds in some lane. */
export function targetIfAny(fn: Fn, block: Block): Block {
  return fn.graph.successor(block, fn.op(fn.operand(fn.terminator(block), 0)) === Op.Invert ? 1 : 0);
}

/** EXEC at the head of a loop, or `NO_VALUE` if it isn't marked. */
export function loopMaskOf(fn: Fn, header: Block): Value {
  for (let value = fn.body(header); value < fn.terminator(header); value++) {
    if (fn.op(value) === Op.LoopMask) return fn.operand(value, 0);
  }
  return NO_VALUE;
}

export function isPhiOf(fn: Fn, value: Value, block: Block): boolean {
  return value !== NO_VALUE && fn.op(value) === Op.Phi && fn.block(value) === block;
}
