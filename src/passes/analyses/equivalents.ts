import { type Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import { ALWAYS, type Fn, NEVER } from "../../ir/fn.js";
import type { Block } from "../../ir/graph.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { intTable } from "../../ir/sideTables.js";
import type { Predicates } from "./predicates.js";

export const UNDECIDED = -1 as Formula;

/** How many uniform conditions a vote may be split on. */
const MAX_SPLITS = 3;

/** Booleans that needn't be computed, because something simpler always equals them. */
export class Equivalents {
  /** Whether some vote has a `decision` that no value holds yet. */
  needsNewValues = false;
  private readonly earlier: Int32Array;
  private readonly decided: Map<Value, Formula> = new Map();
  private readonly bdd: Bdd;

  constructor(
    private readonly fn: Fn,
    live: Uint8Array,
    private readonly predicates: Predicates,
  ) {
    this.bdd = predicates.bdd;
    this.earlier = intTable(fn.size);
    const latest = intTable(this.bdd.nodeCount);
    latest[FALSE] = NEVER;
    latest[TRUE] = ALWAYS;
    for (const value of predicates.booleans) {
      if (!live[value]) continue;
      const block = fn.block(value);
      let formula = predicates.of(value);
      if (fn.op(value) === Op.Any) formula = this.decide(value) ?? formula;
      const known = (formula < latest.length ? latest[formula] : NO_VALUE) as Value;
      if (known !== NO_VALUE && fn.isAvailableIn(known, block)) this.earlier[value] = known;
      else if (formula === predicates.of(value)) latest[formula] = value;
      else this.needsNewValues = true;
    }
  }

  /** An equal value that is available wherever this one is, or `NO_VALUE`. */
  earlierValue(value: Value): Value {
    return this.earlier[value] as Value;
  }

  /** A formula over uniform values that equals this vote, or `UNDECIDED`. */
  decision(vote: Value): Formula {
    return this.decided.get(vote) ?? UNDECIDED;
  }

  private decide(vote: Value): Formula | undefined {
    const { fn } = this;
    const outcome = this.outcome(this.predicates.of(fn.operand(vote, 0)), fn.block(vote), 0);
    if (outcome === UNDECIDED) return undefined;
    this.decided.set(vote, outcome);
    return outcome;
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
