/** How often a loop with a constant count goes round, which bounds a table that it steps through. */

import type { Fn } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { Op, operation, Type, type Value } from "../ir/operations.js";

/** A loop's test is a compare of its counter, perhaps stepped and inverted. */
const MAX_DEPTH = 4;

/** What a loop adds to a phi of its header in each trip, if that is a constant. */
export function strideOf(fn: Fn, phi: Value): number | undefined {
  const next = fn.operand(phi, fn.operandCount(phi) - 1);
  if (fn.op(next) !== Op.Add || fn.operand(next, 0) !== phi) return undefined;
  const amount = fn.operand(next, 1);
  return fn.isConstant(amount) ? fn.immediate(amount) : undefined;
}

function valueInTrip(fn: Fn, header: Block, value: Value, trip: number, depth: number): number | undefined {
  if (fn.isConstant(value)) return fn.immediate(value);
  if (fn.op(value) === Op.Phi) {
    const [first, stride] = [fn.operand(value, 0), strideOf(fn, value)];
    const counts = fn.block(value) === header && fn.isConstant(first) && stride !== undefined;
    return counts ? (fn.immediate(first) + stride * trip) | 0 : undefined;
  }
  const { evaluate } = operation(fn.op(value));
  if (!evaluate || depth === MAX_DEPTH || fn.type(value) === Type.Wide) return undefined;
  const operands = Array.from({ length: fn.operandCount(value) }, (_, index) =>
    valueInTrip(fn, header, fn.operand(value, index), trip, depth + 1),
  );
  const [x = 0, y = 0, z = 0, w = 0] = operands;
  return operands.includes(undefined) ? undefined : evaluate(x, y, z, w, 0, 0, 0);
}

/** The trips in which a block of the loop goes on with it. */
function tripsPast(fn: Fn, header: Block, block: Block, limit: number): number {
  const { graph } = fn;
  const end = fn.terminator(block);
  if (fn.op(end) !== Op.Branch) return limit;
  const latch = graph.predecessor(header, graph.predecessorCount(header) - 1);
  for (let trip = 0; trip < limit; trip++) {
    const holds = valueInTrip(fn, header, fn.operand(end, 0), trip, 0);
    if (holds === undefined) break;
    const target = graph.successor(block, holds ? 0 : 1);
    if (target < header || target > latch) return trip;
  }
  return limit;
}

/** An estimate, from a test at the loop's start or its end. It is at least 1 and at most `limit`. */
export function tripsOf(fn: Fn, header: Block, limit: number): number {
  const latch = fn.graph.predecessor(header, fn.graph.predecessorCount(header) - 1);
  const fromStart = latch === header ? limit : tripsPast(fn, header, header, limit);
  return Math.max(Math.min(fromStart, tripsPast(fn, header, latch, limit - 1) + 1), 1);
}
