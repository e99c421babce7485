import type { Fn } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { replaceValues } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";

/** Each sweep tells apart the phis of one more link of a chain. Longer chains are left as they are. */
const MAX_SWEEPS = 16;

/**
 * Merges phis that hold the same value all around a loop, as a variable does that lies both in a register and in scratch.
 * Each is written from the other, so while they count as two, a lane that has left the loop seems to see later writes.
 *
 * All phis of a block are taken to be one, and are told apart only where their operands are.
 */
export function mergeParallelPhis(fn: Fn): Fn | undefined {
  const live = liveValues(fn);
  const phis: Value[] = [];
  const leaders = intTable(fn.size);
  for (let value = 0 as Value; value < fn.size; value++) {
    const isPhi = live[value] === 1 && fn.op(value) === Op.Phi;
    if (isPhi) phis.push(value);
    leaders[value] = isPhi ? fn.first(fn.block(value)) : value;
  }
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const byOperands = new Map<string, Value>();
    const next = phis.map((phi) => {
      let key = `${leaders[phi]}`;
      for (let index = 0; index < fn.operandCount(phi); index++) key += ` ${leaders[fn.operand(phi, index)]}`;
      if (!byOperands.has(key)) byOperands.set(key, phi);
      return byOperands.get(key) as Value;
    });
    if (phis.every((phi, index) => next[index] === phi)) break;
    if (phis.every((phi, index) => next[index] === leaders[phi])) {
      fn.analyses = undefined;
      return replaceValues(
        fn,
        leaders.map((leader, value) => (leader === value ? NO_VALUE : leader)),
      );
    }
    for (const [index, phi] of phis.entries()) leaders[phi] = next[index];
  }
  return undefined;
}
