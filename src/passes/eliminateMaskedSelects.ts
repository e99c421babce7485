import { FALSE, type Formula, TRUE } from "../ir/bdd.js";
import { Copier } from "../ir/copier.js";
import { ALWAYS, type Fn, NEVER, ZERO } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { replaceDying, replaceValues } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { Demand } from "./analyses/demand.js";
import { Equivalents, UNDECIDED } from "./analyses/equivalents.js";
import { analysesOf } from "./analyses/laneAnalyses.js";
import type { Predicates } from "./analyses/predicates.js";

const VOTES: OpSet = opSet([Op.Any]);

/**
 * Drops `select(exec, new, old)` where no lane outside `exec` is ever read.
 *
 * Compilers leave inactive lanes undefined unless they use them later, so nearly every vector write qualifies.
 * A cross-lane read demands all lanes and keeps its selects. The same analysis shows which masks are equal, such as
 * EXEC before an `if` and after it, and which votes are decided already, so those go too.
 */
export function eliminateMaskedSelects(fn: Fn): Fn | undefined {
  const analyses = analysesOf(fn);
  if (analyses.isUnmasked) return undefined;
  const { predicates } = analyses;
  const live = liveValues(fn);
  const equivalents = new Equivalents(fn, live, predicates);
  if (equivalents.needsNewValues) return new VoteDecider(fn, predicates, equivalents).run();
  const demand = new Demand(fn, live, predicates, equivalents);
  analyses.demand = demand;
  analyses.isUnmasked = true;

  const replacements = intTable(fn.size);
  const replaced: Value[] = [];
  let changesPhis = false;
  let leavesUnused = false;
  for (let value = (ALWAYS + 1) as Value; value < fn.size; value++) {
    if (live[value] === 0) continue;
    if (demand.of(value) === FALSE) {
      replacements[value] = anyValueOf(fn.type(value));
      leavesUnused ||= replacements[value] === NO_VALUE;
    } else if (equivalents.earlierValue(value) !== NO_VALUE) replacements[value] = equivalents.earlierValue(value);
    else if (fn.op(value) === Op.Select) replacements[value] = demand.onlyArm(value);
    else if (fn.op(value) === Op.Phi && fn.type(value) === Type.Word)
      changesPhis = dropUnusedOperands(fn, value, demand) || changesPhis;
    if (replacements[value] !== NO_VALUE) replaced.push(value);
  }
  if (replaced.length === 0 && !changesPhis) return undefined;
  // Whatever is demanded stays live, which spares the next pass finding that out.
  return leavesUnused ? replaceValues(fn, replacements) : replaceDying(fn, replaced, replacements);
}

/** A wide value or a tuple needs none, as all that uses it is undemanded too. */
function anyValueOf(type: Type): Value {
  if (type === Type.Bool) return NEVER;
  return type === Type.Word ? ZERO : NO_VALUE;
}

function dropUnusedOperands(fn: Fn, phi: Value, demand: Demand): boolean {
  let changes = false;
  for (let index = 0; index < fn.operandCount(phi); index++) {
    if (fn.operand(phi, index) === ZERO || !demand.isUnusedOnEdge(phi, index)) continue;
    fn.setOperand(phi, index, ZERO);
    changes = true;
  }
  return changes;
}

/** Builds the formulas over uniform conditions that votes come to. */
class VoteDecider extends Copier {
  protected override rewritten: OpSet = VOTES;

  constructor(
    from: Fn,
    private readonly predicates: Predicates,
    private readonly equivalents: Equivalents,
  ) {
    super(from);
  }

  protected override rewrite(value: Value): Value {
    const decision = this.equivalents.decision(value);
    return decision === UNDECIDED ? this.copy(value) : this.build(decision);
  }

  private build(formula: Formula): Value {
    const { bdd } = this.predicates;
    if (formula === TRUE || formula === FALSE) return this.b.truth(formula === TRUE);
    const condition = this.map(this.predicates.atom(bdd.level(formula)));
    return this.b.select(condition, this.build(bdd.high(formula)), this.build(bdd.low(formula)));
  }
}
