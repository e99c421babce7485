import type { Fn } from "../ir/fn.js";
import { type Block, NO_BLOCK } from "../ir/graph.js";
import { Op, type Value } from "../ir/operations.js";

/** The loop whose counter this is after a step, if the counter starts at an unknown value that the step may wrap. */
function loopOfCounter(fn: Fn, next: Value): Block {
  const counter = fn.operand(next, 0);
  if (fn.op(next) !== Op.Add || fn.op(counter) !== Op.Phi || !fn.isConstant(fn.operand(next, 1))) return NO_BLOCK;
  const first = fn.operand(counter, 0);
  const mayWrap = (fn.possibleOnes(first) >>> 0) + (fn.immediate(fn.operand(next, 1)) >>> 0) >= 2 ** 32;
  return mayWrap && !fn.isConstant(first) ? fn.block(counter) : NO_BLOCK;
}

/**
 * The headers of the loops that a driver must not unroll. Mesa 26 bounds the trips up to a constant by taking an unknown
 * start for zero. LLVM starts a counter one step below zero where it steps before it compares, which is one trip more.
 */
export function findWrappingLoops(fn: Fn): Set<Block> {
  const headers = new Set<Block>();
  for (let value = 0 as Value; value < fn.size; value++) {
    if (fn.op(value) !== Op.LtU) continue;
    const x = fn.operand(value, 0);
    const y = fn.operand(value, 1);
    if (fn.isConstant(x) || fn.isConstant(y)) headers.add(loopOfCounter(fn, fn.isConstant(x) ? y : x));
  }
  return headers;
}
