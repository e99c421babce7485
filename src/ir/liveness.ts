import { type Fn, hasEffect } from "./fn.js";
import type { Value } from "./operations.js";
import { byteTable } from "./sideTables.js";

/**
 * Marks the values that some effect depends on. Cycles of phis that feed only each other stay unmarked.
 * The result is the caller's to change.
 */
export function findLiveValues(fn: Fn): Uint8Array {
  fn.live ??= markLiveValues(fn);
  const live = byteTable(fn.size);
  live.set(fn.live);
  return live;
}

function markLiveValues(fn: Fn): Uint8Array {
  const live = byteTable(fn.size);
  const behind: Value[] = [];
  // Operands come before their users, so one sweep backwards does all but what back edges bring to life.
  for (let cursor = (fn.size - 1) as Value; cursor >= 0; cursor--) {
    if (live[cursor] === 0 && !hasEffect(fn.op(cursor))) continue;
    live[cursor] = 1;
    for (let value: Value | undefined = cursor; value !== undefined; value = behind.pop()) {
      for (let index = fn.operandCount(value) - 1; index >= 0; index--) {
        const operand = fn.operand(value, index);
        if (live[operand] === 0 && operand > cursor) behind.push(operand);
        live[operand] = 1;
      }
    }
  }
  return live;
}
