import { fillUp, rederive } from "../../ir/facts.js";
import type { Fn } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { Op, Type, type Value } from "../../ir/operations.js";
import { intTable } from "../../ir/sideTables.js";

/** After this many sweeps, phis that are still changing fall back on what was known before. */
const MAX_SWEEPS = 6;

/**
 * Finds the loops' phis that are uniform, and the low bits that stay zero in them, by assuming the best and correcting
 * that until it holds. Returns whether a phi turned out to be uniform.
 */
export function refineLoopFacts(fn: Fn, live: Uint8Array): boolean {
  const phis: Value[] = [];
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    if (!fn.graph.closesCycle(block)) continue;
    for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) if (live[phi]) phis.push(phi);
  }
  if (phis.length === 0) return false;
  const wasUniform = phis.map((phi) => fn.isUniform(phi));
  const onesBefore = phis.map((phi) => fn.possibleOnes(phi));
  /** The sweep, counted from 1, that must look at a value's users. */
  const changedIn = intTable(fn.size);
  for (const phi of phis) {
    fn.setFacts(phi, true, fn.type(phi) === Type.Bool ? -1 : 0);
    changedIn[phi] = 1;
  }

  for (let sweep = 0, changed = true; changed; sweep++) {
    let next = 0;
    for (let value = phis[0]; value < fn.size; value++) {
      if (next < phis.length && value === phis[next]) {
        const count = fn.graph.forwardCount(fn.block(value));
        if (meetOperands(fn, value, count, wasUniform[next], onesBefore[next])) changedIn[value] = sweep + 1;
        next++;
      } else if (live[value] && hasOperandSince(fn, value, changedIn, sweep + 1) && rederive(fn, value)) {
        changedIn[value] = sweep + 1;
      }
    }
    changed = false;
    for (let index = 0; index < phis.length; index++) {
      if (!meetOperands(fn, phis[index], fn.operandCount(phis[index]), wasUniform[index], onesBefore[index])) continue;
      changedIn[phis[index]] = sweep + 2;
      changed = true;
    }
    for (let index = 0; changed && sweep === MAX_SWEEPS && index < phis.length; index++) {
      fn.setFacts(phis[index], wasUniform[index], onesBefore[index]);
      changedIn[phis[index]] = sweep + 2;
    }
  }
  return phis.some((phi, index) => fn.isUniform(phi) && !wasUniform[index]);
}

function hasOperandSince(fn: Fn, value: Value, changedIn: Int32Array, sweep: number): boolean {
  const firstTwo = Math.max(changedIn[fn.operand(value, 0)], changedIn[fn.operand(value, 1)]);
  return (
    Math.max(firstTwo, changedIn[fn.operand(value, 2)], changedIn[fn.operand(value, 3)]) >= sweep ||
    fn.operandCount(value) > 4
  );
}

/** Weakens a phi's facts to cover its first `count` operands, but not below what was known. Returns whether it did. */
function meetOperands(fn: Fn, phi: Value, count: number, knownUniform: boolean, knownOnes: number): boolean {
  let uniform = fn.isUniform(phi);
  let ones = fn.possibleOnes(phi);
  for (let index = 0; index < count; index++) {
    uniform &&= knownUniform || fn.isUniform(fn.operand(phi, index));
    ones |= fillUp(fn.possibleOnes(fn.operand(phi, index))) & knownOnes;
  }
  const changed = uniform !== fn.isUniform(phi) || ones !== fn.possibleOnes(phi);
  fn.setFacts(phi, uniform, ones);
  return changed;
}
