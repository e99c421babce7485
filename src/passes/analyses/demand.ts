import { Space, spaceOf } from "../../ir/access.js";
import { type Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import { type Fn, hasEffect, isMemoryAccess } from "../../ir/fn.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { byteTable, intTable } from "../../ir/sideTables.js";
import { type Equivalents, UNDECIDED } from "./equivalents.js";
import type { Predicates } from "./predicates.js";
import { readsQuad } from "./quads.js";

/** After this many sweeps, a value that a back edge still asks more of is demanded everywhere. */
const MAX_EXACT_SWEEPS = 10;

/**
 * For each value, the lanes in which it can reach an effect. In all other lanes it may be anything.
 * A value's demand mentions only conditions that are known by the time it is made.
 */
export class Demand {
  private readonly demands: Int32Array;
  private readonly pending: Uint8Array;
  /** Booleans that serve as EXEC somewhere. */
  private readonly masks: Uint8Array;
  private readonly bdd: Bdd;
  private cursor: Value = NO_VALUE;
  private resumeAt: Value = NO_VALUE;
  private sweeps = 0;

  constructor(
    private readonly fn: Fn,
    live: Uint8Array,
    private readonly predicates: Predicates,
    private readonly equivalents?: Equivalents,
  ) {
    this.bdd = predicates.bdd;
    this.demands = intTable(fn.size);
    this.pending = byteTable(fn.size);
    this.masks = byteTable(fn.size);
    for (let value = 0 as Value; value < fn.size; value++) {
      const op = fn.op(value);
      if (hasEffect(op)) {
        this.demands[value] = TRUE;
        this.pending[value] = 1;
      }
      const isMasked =
        op === Op.Select ? fn.type(value) !== Type.Bool : isMemoryAccess(op) || op === Op.Any || op === Op.LoopMask;
      if (isMasked && live[value]) this.masks[fn.operand(value, 0)] = 1;
    }
    this.resumeAt = (fn.size - 1) as Value;
    for (; this.resumeAt !== NO_VALUE; this.sweeps++) this.sweep();
  }

  of(value: Value): Formula {
    return this.demands[value] as Formula;
  }

  /** The lanes that need operand `index` of a phi. */
  onEdge(phi: Value, index: number): Formula {
    const { fn, predicates } = this;
    const block = fn.block(phi);
    const unmet = predicates.unmetOnEdge(fn.graph.predecessor(block, index), block);
    return this.bdd.andNot(predicates.beforePhis(this.of(phi), block, index), unmet);
  }

  /** The one arm of a select that demanded lanes take, or `NO_VALUE` if they take both. */
  onlyArm(select: Value): Value {
    const { bdd, fn } = this;
    const condition = this.predicates.of(fn.operand(select, 0));
    if (bdd.implies(this.of(select), condition)) return fn.operand(select, 1);
    return bdd.and(this.of(select), condition) === FALSE ? fn.operand(select, 2) : NO_VALUE;
  }

  private sweep(): void {
    const { pending } = this;
    this.cursor = this.resumeAt;
    this.resumeAt = NO_VALUE;
    for (; this.cursor >= 0; this.cursor--) {
      if (pending[this.cursor] === 0) continue;
      pending[this.cursor] = 0;
      this.propagate(this.cursor, this.of(this.cursor));
    }
  }

  private need(value: Value, lanes: Formula): void {
    const { bdd, demands } = this;
    const before = demands[value] as Formula;
    if (lanes === before || lanes === FALSE || before === TRUE) return;
    const isBehind = value >= this.cursor;
    let after = TRUE;
    if (!isBehind || this.sweeps < MAX_EXACT_SWEEPS) {
      after = this.predicates.weakened(bdd.or(before, bdd.forget(lanes, this.predicates.levelAfter(value))));
    }
    if (after === before) return;
    demands[value] = after;
    this.pending[value] = 1;
    if (isBehind && value > this.resumeAt) this.resumeAt = value;
  }

  private needOperands(value: Value, from: number, lanes: Formula): void {
    for (let index = this.fn.operandCount(value) - 1; index >= from; index--)
      this.need(this.fn.operand(value, index), lanes);
  }

  private needAtoms(formula: Formula): void {
    const { bdd } = this;
    if (bdd.level(formula) < 0) return;
    this.need(this.predicates.atom(bdd.level(formula)), TRUE);
    this.needAtoms(bdd.low(formula));
    this.needAtoms(bdd.high(formula));
  }

  private propagate(value: Value, lanes: Formula): void {
    const { bdd, equivalents, fn, predicates } = this;
    if (equivalents?.isReplaced(value)) {
      if (equivalents.decision(value) === UNDECIDED) this.need(equivalents.earlierValue(value), lanes);
      else this.needAtoms(equivalents.decision(value));
      return;
    }
    if (isMemoryAccess(fn.op(value)) && spaceOf(fn.access(value)) === Space.Image) {
      this.propagateImage(value, lanes);
      return;
    }
    switch (fn.op(value)) {
      case Op.Phi:
        for (let index = 0; index < fn.operandCount(value); index++) {
          this.need(fn.operand(value, index), this.onEdge(value, index));
        }
        break;
      case Op.Select:
        this.propagateSelect(value, lanes);
        break;
      case Op.Both: {
        // One operand must be right everywhere, so that it can vouch for the other.
        const guard = this.isMask(fn.operand(value, 1)) && !this.isMask(fn.operand(value, 0)) ? 1 : 0;
        this.need(fn.operand(value, guard), lanes);
        this.need(fn.operand(value, 1 - guard), bdd.and(lanes, predicates.of(fn.operand(value, guard))));
        break;
      }
      case Op.Export:
      case Op.Load:
      case Op.Store:
      case Op.Atomic:
        this.need(fn.operand(value, 0), TRUE);
        this.needOperands(value, 1, predicates.of(fn.operand(value, 0)));
        break;
      case Op.ReadFirstLane: {
        // With no lane enabled it reads lane 0.
        const enabled = predicates.of(fn.operand(value, 1));
        this.need(fn.operand(value, 0), bdd.implies(predicates.metIn(fn.block(value)), enabled) ? enabled : TRUE);
        this.need(fn.operand(value, 1), TRUE);
        break;
      }
      case Op.QuadAny:
      case Op.Ballot:
      case Op.Any:
      case Op.ReadLane:
      case Op.Shuffle:
        this.need(fn.operand(value, 0), readsQuad(fn, value) ? predicates.wholeQuads(lanes) : TRUE);
        this.needOperands(value, 1, lanes);
        break;
      default:
        this.needOperands(value, 0, lanes);
    }
  }

  private propagateImage(value: Value, lanes: Formula): void {
    const { fn, predicates } = this;
    const mask = fn.operand(value, 0);
    // The host samples in all lanes, but only those that use the result need to be right.
    const enabled = fn.op(value) === Op.Load && fn.isUniform(mask) ? lanes : predicates.of(mask);
    const reading = readsQuad(fn, value) ? predicates.wholeQuads(enabled) : enabled;
    this.need(mask, TRUE);
    // A bundle says what the access is, so it must outlast it.
    this.needOperands(value, 1, reading === FALSE ? TRUE : reading);
  }

  private propagateSelect(select: Value, lanes: Formula): void {
    const { bdd, fn } = this;
    const condition = this.predicates.of(fn.operand(select, 0));
    const taking = bdd.and(lanes, condition);
    if (taking !== FALSE && taking !== lanes) this.need(fn.operand(select, 0), lanes);
    this.need(fn.operand(select, 1), taking);
    if (taking !== lanes) this.need(fn.operand(select, 2), bdd.andNot(lanes, condition));
  }

  private isMask(value: Value): boolean {
    return this.masks[this.fn.op(value) === Op.Invert ? this.fn.operand(value, 0) : value] === 1;
  }
}
