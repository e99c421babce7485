import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { replaceDying } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";

/**
 * Replaces each phi that can only ever hold one value by that value, and takes out branches on constants.
 *
 * Every phi starts as "no value yet" and is lowered only as far as its operands force it. So a descriptor that nested
 * loops copy out and back, or that two registers pass to each other, is seen to be one value in a single run. Folding
 * phis one at a time would leave an outer phi waiting on an inner one, and a cycle waiting on itself.
 */
export function foldPhis(fn: Fn): Fn | undefined {
  if (!fn.contains(Op.Branch) && !fn.contains(Op.Phi)) return undefined;
  const live = liveValues(fn);
  const phis: Value[] = [];
  let isDecided = false;
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) if (live[phi]) phis.push(phi);
    const end = fn.terminator(block);
    isDecided ||= fn.op(end) === Op.Branch && fn.isConstant(fn.operand(end, 0));
  }
  if (isDecided) return new Copier(fn).run();
  if (phis.length === 0) return undefined;
  const solution = new PhiSolution(fn, phis);
  const folded = solution.folded(phis);
  if (folded.length === 0) return undefined;
  const replacements = intTable(fn.size);
  for (const phi of folded) replacements[phi] = solution.valueOf(phi);
  return replaceDying(fn, folded, replacements);
}

class PhiSolution {
  private readonly values: Int32Array;

  constructor(
    private readonly fn: Fn,
    phis: readonly Value[],
  ) {
    const values = intTable(fn.size);
    this.values = values;
    for (let changed = true; changed; ) {
      changed = false;
      for (const phi of phis) {
        const value = this.meet(phi);
        changed ||= value !== values[phi];
        values[phi] = value;
      }
    }
    this.mergeTwins(phis);
  }

  folded(phis: readonly Value[]): Value[] {
    return phis.filter((phi) => this.values[phi] !== phi);
  }

  valueOf(value: Value): Value {
    return this.fn.op(value) === Op.Phi ? (this.values[value] as Value) : value;
  }

  private meet(phi: Value): Value {
    const { fn } = this;
    if (this.values[phi] === phi) return phi;
    let common = NO_VALUE;
    let fromBehind = NO_VALUE;
    for (let index = 0; index < fn.operandCount(phi); index++) {
      const operand = fn.operand(phi, index);
      const value = this.valueOf(operand);
      if (value === NO_VALUE) continue;
      if (operand >= phi && fn.op(operand) === Op.Phi) {
        if (fromBehind !== NO_VALUE && fromBehind !== value) return phi;
        fromBehind = value;
      } else {
        if (common !== NO_VALUE && common !== value) return phi;
        common = value;
      }
    }
    // A later phi still shows the last sweep's answer, so it contradicts only an answer that hasn't changed since.
    const contradicted = fromBehind !== NO_VALUE && fromBehind !== common && common === this.values[phi];
    return contradicted ? phi : common;
  }

  /** Phis of one block with the same operands, such as EXEC and its saved copy, are one value. */
  private mergeTwins(phis: readonly Value[]): void {
    const { fn, values } = this;
    const lastUser = intTable(fn.size);
    for (const phi of phis) {
      if (values[phi] !== phi) continue;
      const operand = this.valueOf(fn.operand(phi, fn.operandCount(phi) - 1));
      const twin = lastUser[operand] as Value;
      if (twin !== 0 && fn.block(twin) === fn.block(phi) && this.sameOperands(phi, twin)) values[phi] = twin;
      else lastUser[operand] = phi;
    }
  }

  private sameOperands(phi: Value, other: Value): boolean {
    const { fn } = this;
    for (let index = 0; index < fn.operandCount(phi); index++) {
      if (this.valueOf(fn.operand(phi, index)) !== this.valueOf(fn.operand(other, index))) return false;
    }
    return true;
  }
}
