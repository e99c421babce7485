import { deriveFacts, fillUp } from "../../ir/facts.js";
import type { Fn } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { Op, Type, type Value } from "../../ir/operations.js";

/** After this many sweeps, phis that are still changing fall back on what was known before. */
const MAX_SWEEPS = 6;

/**
 * Finds the loops' phis that are uniform, and the low bits that stay zero in them, by assuming the best and correcting
 * that until it holds. Returns whether a phi turned out to be uniform, which lets more fold.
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
  for (const phi of phis) fn.setFacts(phi, true, fn.type(phi) === Type.Bool ? -1 : 0);

  for (let sweep = 0, changed = true; changed; sweep++) {
    let next = 0;
    for (let value = phis[0]; value < fn.size; value++) {
      if (value === phis[next]) {
        meetOperands(fn, value, fn.graph.forwardCount(fn.block(value)), wasUniform[next], onesBefore[next]);
        next++;
      } else if (live[value]) deriveFacts(fn, value);
    }
    changed = false;
    for (let index = 0; index < phis.length; index++) {
      if (meetOperands(fn, phis[index], fn.operandCount(phis[index]), wasUniform[index], onesBefore[index]))
        changed = true;
    }
    if (changed && sweep === MAX_SWEEPS) {
      for (let index = 0; index < phis.length; index++) fn.setFacts(phis[index], wasUniform[index], onesBefore[index]);
    }
  }
  return phis.some((phi, index) => fn.isUniform(phi) && !wasUniform[index]);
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
