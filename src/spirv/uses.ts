/** How each value is used, which tells the type that it had best have, and whether its users have absorbed it. */

import { isBundle } from "../ir/bundles.js";
import { type Fn, hasEffect } from "../ir/fn.js";
import { ENTRY } from "../ir/graph.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { routineWithId } from "../ir/routine.js";
import { byteTable } from "../ir/sideTables.js";
import { readsFloats } from "./floatInstructions.js";
import { absorbedOperand, mayAbsorb } from "./fusions.js";

/** A value that has none of these needn't be emitted. */
export const enum Use {
  AsInteger = 1 << 0,
  AsFloat = 1 << 1,
  /** In either type, but bit for bit. */
  AsIs = 1 << 2,
}

export function findUses(fn: Fn): Uint8Array {
  const uses = byteTable(fn.size);
  // The sweep comes to what a back edge carries before it comes to the phi. Structuring has left no dead one.
  for (let block = ENTRY; block < fn.graph.size; block++) {
    if (!fn.graph.closesCycle(block)) continue;
    for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) usePhiOperands(fn, phi, uses, Use.AsIs);
  }
  for (let value = (fn.size - 1) as Value; value > NO_VALUE; value--) {
    const op = fn.op(value);
    if (uses[value] === 0 && hasEffect(op)) uses[value] = Use.AsIs;
    if (uses[value] === 0 || op <= Op.Truth) continue;
    if (op === Op.Phi) usePhiOperands(fn, value, uses, uses[value]);
    else useOperands(fn, value, op, uses);
  }
  return uses;
}

function usePhiOperands(fn: Fn, phi: Value, uses: Uint8Array, use: number): void {
  for (let index = 0; index < fn.operandCount(phi); index++) uses[fn.operand(phi, index)] |= use;
}

function useOperands(fn: Fn, value: Value, op: Op, uses: Uint8Array): void {
  let use: number = Use.AsInteger;
  let first = fn.operand(value, 0);
  if (op >= Op.FirstDefined) use = readsFloats(op) ? Use.AsFloat : use;
  else if (op === Op.Select) use = uses[value];
  else if (op === Op.Call) use = routineWithId(fn.immediate(value)).floats & 1 ? Use.AsFloat : use;
  else if (op === Op.Export || op === Op.Return || (op === Op.Tuple && isBundle(fn, value))) use = Use.AsIs;
  else if (mayAbsorb(op) && absorbedOperand(fn, value, op) !== NO_VALUE) {
    uses[fn.operand(first, 1)] |= Use.AsInteger;
    first = fn.operand(first, 0);
  }
  uses[first] |= use;
  // A routine's later parameters may be integers, such as the power of an `ldexp`.
  if (op === Op.Call && (routineWithId(fn.immediate(value)).floats & 2) === 0) use = Use.AsInteger;
  uses[fn.operand(value, 1)] |= use;
  uses[fn.operand(value, 2)] |= use;
  uses[fn.operand(value, 3)] |= op === Op.Call ? Use.AsInteger : use;
}
