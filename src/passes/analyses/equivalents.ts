import { type Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import type { Fn } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { intTable } from "../../ir/sideTables.js";
import type { Predicates } from "./predicates.js";

export const UNDECIDED = -1 as Formula;

/** How many uniform conditions a vote may be split on. */
const MAX_SPLITS = 3;

/** Booleans that needn't be computed, because something simpler always equals them. */
export class Equivalents {
  count = 0;
  private readonly earlier: Int32Array;
  private readonly decided: Int32Array;
  private readonly bdd: Bdd;

  constructor(
    private readonly fn: Fn,
    live: Uint8Array,
    private readonly predicates: Predicates,
  ) {
    this.bdd = predicates.bdd;
    this.earlier = intTable(fn.size).fill(NO_VALUE);
    this.decided = intTable(fn.size).fill(UNDECIDED);
    const latest = intTable(this.bdd.nodeCount).fill(NO_VALUE);
    for (let value = 0 as Value; value < fn.size; value++) {
      if (fn.type(value) !== Type.Bool || !live[value] || fn.isConstant(value)) continue;
      const block = fn.block(value);
      const formula = predicates.of(value);
      const known = latest[formula] as Value;
      if (formula === TRUE || formula === FALSE) this.decided[value] = formula;
      else if (known !== NO_VALUE && fn.isAvailableIn(known, block)) this.earlier[value] = known;
      else latest[formula] = value;
      if (fn.op(value) === Op.Any) this.decided[value] = this.outcome(predicates.of(fn.operand(value, 0)), block, 0);
      if (this.isReplaced(value)) this.count++;
    }
  }

  isReplaced(value: Value): boolean {
    return this.earlier[value] !== NO_VALUE || this.decided[value] !== UNDECIDED;
  }

  /** An equal value that is available wherever this one is, or `NO_VALUE`. */
  earlierValue(value: Value): Value {
    return this.earlier[value] as Value;
  }

  /** A formula over uniform values that equals this one, or `UNDECIDED`. */
  decision(value: Value): Formula {
    return this.decided[value] as Formula;
  }

  /**
   * Whether any lane meets `condition`, without asking the lanes. Compilers branch on a uniform condition by and-ing it
   * with EXEC and voting; where EXEC is known not to be empty, that is the condition itself.
   */
  private outcome(condition: Formula, block: Block, splits: number): Formula {
    const { bdd } = this;
    if (condition === FALSE) return FALSE;
    if (bdd.implies(this.predicates.metIn(block), condition)) return TRUE;
    const level = splits < MAX_SPLITS ? this.uniformLevelIn(condition, block) : -1;
    if (level < 0) return UNDECIDED;
    const ifTrue = this.outcome(bdd.restrict(condition, level, true), block, splits + 1);
    const ifFalse =
      ifTrue === UNDECIDED ? UNDECIDED : this.outcome(bdd.restrict(condition, level, false), block, splits + 1);
    return ifFalse === UNDECIDED ? UNDECIDED : bdd.choose(bdd.variable(level), ifTrue, ifFalse);
  }

  private uniformLevelIn(formula: Formula, block: Block): number {
    const { bdd, fn } = this;
    const level = bdd.level(formula);
    if (level < 0) return -1;
    const atom = this.predicates.atom(level);
    if (atom !== NO_VALUE && fn.isUniform(atom) && fn.isAvailableIn(atom, block)) return level;
    return Math.max(this.uniformLevelIn(bdd.low(formula), block), this.uniformLevelIn(bdd.high(formula), block));
  }
}
