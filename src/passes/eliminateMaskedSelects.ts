import { FALSE, type Formula, TRUE } from "../ir/bdd.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { findLiveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { NO_OPS, type OpSet, WANTED } from "../ir/valueMap.js";
import { Demand } from "./analyses/demand.js";
import { Equivalents, UNDECIDED } from "./analyses/equivalents.js";
import { Predicates } from "./analyses/predicates.js";

/**
 * Drops `select(exec, new, old)` where no lane outside `exec` is ever read.
 *
 * Compilers leave inactive lanes undefined unless they use them later, so nearly every vector write qualifies.
 * A cross-lane read demands all lanes and keeps its selects. The same analysis shows which masks are equal, such as
 * EXEC before an `if` and after it, and which votes are decided already, so those go too.
 */
export function eliminateMaskedSelects(fn: Fn): Fn | undefined {
  const live = findLiveValues(fn);
  const predicates = new Predicates(fn, live);
  const equivalents = new Equivalents(fn, live, predicates);
  const demand = new Demand(fn, live, predicates, equivalents);

  let changes = equivalents.count > 0;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (live[value] === 0 || fn.isConstant(value)) continue;
    if (demand.of(value) === FALSE) {
      live[value] = 0;
      // A dead pair of constants is all that a dead wide operand leaves behind.
      changes ||= fn.op(value) !== Op.Pack;
    } else if (equivalents.isReplaced(value) || (fn.op(value) === Op.Select && demand.onlyArm(value) !== NO_VALUE)) {
      live[value] = WANTED;
      changes = true;
    }
  }
  return changes ? new Unmasker(fn, live, predicates, equivalents, demand).run() : undefined;
}

class Unmasker extends Copier {
  protected override rewritten: OpSet = NO_OPS;

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly predicates: Predicates,
    private readonly equivalents: Equivalents,
    private readonly demand: Demand,
  ) {
    super(from, from.wave, live);
  }

  protected override declarePhis(block: Block): void {
    const { from } = this;
    for (let phi = from.first(block); from.op(phi) === Op.Phi; phi++) {
      if (this.live[phi] && !this.equivalents.isReplaced(phi)) this.declarePhi(phi, from.type(phi));
    }
  }

  protected override phiOperand(phi: Value, index: number): Value {
    const { from } = this;
    const isUnused = from.type(phi) === Type.Word && this.demand.onEdge(phi, index) === FALSE;
    return isUnused ? this.b.constant(0) : this.map(from.operand(phi, index));
  }

  protected override rewrite(value: Value): Value {
    if (this.equivalents.isReplaced(value)) return this.replacement(value);
    const arm = this.from.op(value) === Op.Select ? this.demand.onlyArm(value) : NO_VALUE;
    return arm === NO_VALUE ? this.copy(value) : this.map(arm);
  }

  protected override map(value: Value): Value {
    const mapped = super.map(value);
    if (mapped !== NO_VALUE) return mapped;
    return this.live[value] ? this.replacement(value) : this.b.zero(this.from.type(value));
  }

  private replacement(value: Value): Value {
    const decision = this.equivalents.decision(value);
    return decision === UNDECIDED ? this.map(this.equivalents.earlierValue(value)) : this.build(decision);
  }

  private build(formula: Formula): Value {
    const { bdd } = this.predicates;
    if (formula === TRUE || formula === FALSE) return this.b.truth(formula === TRUE);
    const condition = this.map(this.predicates.atom(bdd.level(formula)));
    return this.b.select(condition, this.build(bdd.high(formula)), this.build(bdd.low(formula)));
  }
}
