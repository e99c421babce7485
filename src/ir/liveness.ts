import { type Fn, hasEffect } from "./fn.js";
import { type Block, ENTRY } from "./graph.js";
import type { Value } from "./operations.js";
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
  // Operands come before their users, so one sweep backwards does all but what back edges bring to life.
  for (let block = (fn.graph.size - 1) as Block; block >= ENTRY; block--) {
    const body = fn.body(block);
    let value = fn.terminator(block);
    for (live[value] = 1; value >= body; value--) {
      if (live[value] === 0) continue;
      live[fn.operand(value, 0)] = 1;
      live[fn.operand(value, 1)] = 1;
      live[fn.operand(value, 2)] = 1;
      live[fn.operand(value, 3)] = 1;
    }
    for (; value >= fn.first(block); value--) if (live[value] === 1) markFromPhi(fn, live, value);
  }
  return live;
}

/** Also follows the operands that the sweep has already passed. */
function markFromPhi(fn: Fn, live: Uint8Array, phi: Value): void {
  markOperands(fn, live, phi, phi);
  while (passed.length > 0) markOperands(fn, live, passed.pop() as Value, phi);
}

function markOperands(fn: Fn, live: Uint8Array, value: Value, cursor: Value): void {
  for (let index = fn.operandCount(value) - 1; index >= 0; index--) {
    const operand = fn.operand(value, index);
    if (operand > cursor && live[operand] === 0) passed.push(operand);
    live[operand] = 1;
  }
}
