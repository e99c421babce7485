import { Space } from "../../ir/access.js";
import { type Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import { type Fn, hasEffect, isMemoryAccess } from "../../ir/fn.js";
import { ENTRY } from "../../ir/graph.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { byteTable, intTable } from "../../ir/sideTables.js";
import type { Equivalents } from "./equivalents.js";
import { MAX_FORMULA_SIZE, type Predicates } from "./predicates.js";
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
  private readonly unusedEdges: Uint8Array;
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
    this.unusedEdges = byteTable(fn.contains(Op.Phi) ? fn.useCount : 0);
    for (let value = 0 as Value; value < fn.size; value++) {
      // `TRUE` or `FALSE`, without a branch.
      this.demands[value] = Number(fn.isConstant(value));
      if (fn.op(value) === Op.Select && fn.type(value) !== Type.Bool) this.masks[fn.operand(value, 0)] |= live[value];
    }
    for (const value of fn.landmarks) {
      const op = fn.op(value);
      if (hasEffect(op)) this.needEverywhere(value);
      if (isMemoryAccess(op) || op === Op.Any || op === Op.LoopMask) this.masks[fn.operand(value, 0)] |= live[value];
    }
    for (let block = ENTRY; block < fn.graph.size; block++) this.needEverywhere(fn.terminator(block));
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

  isUnusedOnEdge(phi: Value, index: number): boolean {
    return this.unusedEdges[this.fn.use(phi, index)] === 1;
  }

  /** The one arm of a select that demanded lanes take, or `NO_VALUE` if they take both. */
  onlyArm(select: Value): Value {
    const { bdd, fn } = this;
    const taking = bdd.and(this.of(select), this.predicates.of(fn.operand(select, 0)));
    if (taking === this.of(select)) return fn.operand(select, 1);
    return taking === FALSE ? fn.operand(select, 2) : NO_VALUE;
  }

  private sweep(): void {
    const { demands, fn, pending } = this;
    const start = this.resumeAt;
    this.resumeAt = NO_VALUE;
    for (let value = start; value > NO_VALUE; value--) {
      if (pending[value] === 0) continue;
      pending[value] = 0;
      this.cursor = value;
      const lanes = demands[value] as Formula;
      const op = fn.op(value);
      const isPlain = op >= Op.FirstDefined || (op > Op.Phi && op < Op.Both);
      if (!isPlain || fn.type(value) === Type.Bool) this.propagate(value, lanes);
      else this.passOn(value, lanes);
    }
  }

  private needEverywhere(effect: Value): void {
    this.demands[effect] = TRUE;
    this.pending[effect] = 1;
  }

  private need(value: Value, lanes: Formula): void {
    const before = this.demands[value];
    if (before === lanes || before === TRUE || lanes === FALSE) return;
    const { bdd } = this;
    const isPlain = before === FALSE && value < this.cursor && bdd.level(lanes) < this.predicates.levelAfter(value);
    if (!isPlain || bdd.size(lanes) > MAX_FORMULA_SIZE) this.widen(value, lanes);
    else {
      this.demands[value] = lanes;
      this.pending[value] = 1;
    }
  }

  private widen(value: Value, lanes: Formula): void {
    const { bdd, demands } = this;
    const before = demands[value] as Formula;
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

  /** As `needOperands`, for a value's own demand. That is of a fit size, and mostly the first that an operand meets. */
  private passOn(value: Value, lanes: Formula): void {
    const { demands, fn, pending, predicates } = this;
    const level = this.bdd.level(lanes);
    for (let index = fn.operandCount(value) - 1; index >= 0; index--) {
      const operand = fn.operand(value, index);
      const before = demands[operand];
      if (before === FALSE && level < predicates.levelAfter(operand)) {
        demands[operand] = lanes;
        pending[operand] = 1;
      } else if (before !== lanes && before !== TRUE) this.widen(operand, lanes);
    }
  }

  private needOperands(value: Value, from: number, lanes: Formula): void {
    const { demands, fn } = this;
    for (let index = fn.operandCount(value) - 1; index >= from; index--) {
      const operand = fn.operand(value, index);
      if (demands[operand] !== lanes && demands[operand] !== TRUE) this.need(operand, lanes);
    }
  }

  private propagate(value: Value, lanes: Formula): void {
    const { bdd, equivalents, fn, predicates } = this;
    const earlier = equivalents?.earlierValue(value) ?? NO_VALUE;
    if (earlier !== NO_VALUE) {
      this.need(earlier, lanes);
      return;
    }
    if (fn.accesses(value, Space.Image)) {
      this.propagateImage(value, lanes);
      return;
    }
    switch (fn.op(value)) {
      case Op.Phi:
        for (let index = 0; index < fn.operandCount(value); index++) {
          const onEdge = this.onEdge(value, index);
          this.unusedEdges[fn.use(value, index)] = onEdge === FALSE ? 1 : 0;
          this.need(fn.operand(value, index), onEdge);
        }
        break;
      case Op.Select:
        this.propagateSelect(value, lanes);
        break;
      case Op.Both:
      case Op.Either: {
        // One operand must be right everywhere, so that it can vouch for the other.
        const guard = this.isMask(fn.operand(value, 1)) && !this.isMask(fn.operand(value, 0)) ? 1 : 0;
        this.need(fn.operand(value, guard), lanes);
        const holds = predicates.of(fn.operand(value, guard));
        this.need(
          fn.operand(value, 1 - guard),
          fn.op(value) === Op.Both ? bdd.and(lanes, holds) : bdd.andNot(lanes, holds),
        );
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
    if (taking === lanes || taking === FALSE) {
      this.need(fn.operand(select, taking === lanes ? 1 : 2), lanes);
      return;
    }
    this.need(fn.operand(select, 0), lanes);
    this.need(fn.operand(select, 1), taking);
    this.need(fn.operand(select, 2), bdd.andNot(lanes, condition));
  }

  private isMask(value: Value): boolean {
    return this.masks[this.fn.op(value) === Op.Invert ? this.fn.operand(value, 0) : value] === 1;
  }
}
