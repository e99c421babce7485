import { type Fn, hasEffect } from "./fn.js";
import { ENTRY } from "./graph.js";
import { Op, type Value } from "./operations.js";
import { byteTable } from "./sideTables.js";

const passed: Value[] = [];

/** Marks the values that some effect depends on. Cycles of phis that feed only each other stay unmarked. */
export function liveValues(fn: Fn): Uint8Array {
  fn.live ??= markLiveValues(fn);
  return fn.live;
}

/** The same, in a table that is the caller's to change. */
export function copyOfLiveValues(fn: Fn): Uint8Array {
  const live = byteTable(fn.size);
  live.set(liveValues(fn));
  return live;
}

function markLiveValues(fn: Fn): Uint8Array {
  const live = byteTable(fn.size);
  for (const value of fn.landmarks) if (hasEffect(fn.op(value))) live[value] = 1;
  for (let block = ENTRY; block < fn.graph.size; block++) live[fn.terminator(block)] = 1;
  // Operands come before their users, so one sweep backwards does all but what back edges bring to life.
  for (let value = (fn.size - 1) as Value; value > 0; value--) {
    if (live[value] === 0) continue;
    if (fn.op(value) === Op.Phi && !isPlainPhi(fn, value)) markFromPhi(fn, live, value);
    else {
      live[fn.operand(value, 0)] = 1;
      live[fn.operand(value, 1)] = 1;
      live[fn.operand(value, 2)] = 1;
      live[fn.operand(value, 3)] = 1;
    }
  }
  return live;
}

/** A back edge's operand is the last. */
function isPlainPhi(fn: Fn, phi: Value): boolean {
  return fn.operandCount(phi) === 2 && fn.operand(phi, 1) < phi;
}

/** Also follows the operands that the sweep has already passed. */
function markFromPhi(fn: Fn, live: Uint8Array, phi: Value): void {
  for (let value: Value | undefined = phi; value !== undefined; value = passed.pop()) {
    for (let index = fn.operandCount(value) - 1; index >= 0; index--) {
      const operand = fn.operand(value, index);
      if (live[operand] === 0 && operand > phi) passed.push(operand);
      live[operand] = 1;
    }
  }
}
