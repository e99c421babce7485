import { ALWAYS, countPresent, type Fn } from "./fn.js";
import type { IrBuilder } from "./irBuilder.js";
import { NO_VALUE, OP_LIMIT, Op, type Value } from "./operations.js";
import { byteTable, intTable } from "./sideTables.js";

/** Indexed by operation. */
export type OpSet = Uint8Array;

export function opSet(ops: Iterable<Op>): OpSet {
  const set = new Uint8Array(OP_LIMIT);
  for (const op of ops) set[op] = 1;
  return set;
}

export const NO_OPS: OpSet = opSet([]);
export const MEMORY_OPS: OpSet = opSet([Op.Load, Op.Store, Op.Atomic]);
export const ALL_OPS: OpSet = new Uint8Array(OP_LIMIT).fill(1);

/** In a table of live values, marks one that the pass wants to see whatever its operation is. */
export const WANTED = 2;

/** No fold looks inside these, so only their facts matter to a user. */
function isOpaque(op: Op): boolean {
  return op >= Op.FirstDefined || op === Op.Call || op === Op.Element || op === Op.Load || op === Op.Invoke;
}

/**
 * What each value of a function has become in its copy. It is apart from `Copier`, whose subclasses have too many shapes
 * for the JavaScript engine to make its loop quick.
 */
export class ValueMap {
  readonly mapped: Int32Array;
  /** Marks the values whose copies look just like them, so that nothing more can fold in what uses them. */
  private readonly verbatim: Uint8Array;

  constructor(
    private readonly from: Fn,
    private readonly b: IrBuilder,
    private readonly live: Uint8Array,
  ) {
    this.mapped = intTable(from.size);
    this.verbatim = byteTable(from.size);
    for (let value = NO_VALUE; value <= ALWAYS; value++) {
      this.mapped[value] = value;
      this.verbatim[value] = 1;
    }
  }

  /** Gives `NO_VALUE` for what has no copy. */
  get(value: Value): Value {
    const { b, from, mapped } = this;
    if (mapped[value] === NO_VALUE && value !== NO_VALUE && from.isConstant(value)) {
      mapped[value] = b.constant(from.immediate(value));
      this.verbatim[value] = 1;
    }
    return mapped[value] as Value;
  }

  /** The copy of one of a value's operands, or `NO_VALUE` past the last. */
  operand(value: Value, index: number): Value {
    const operand = this.from.operand(value, index);
    return operand === NO_VALUE ? NO_VALUE : ((this.mapped[operand] || this.get(operand)) as Value);
  }

  set(value: Value, copy: Value): void {
    const { fn } = this.b;
    this.mapped[value] = copy;
    if (isOpaque(fn.op(copy)) && fn.hasFactsOf(copy, this.from, value)) this.verbatim[value] = 1;
  }

  markVerbatim(value: Value): void {
    this.verbatim[value] = 1;
  }

  /**
   * Copies the live values from `start` on. It stops at one of `ops`, a `WANTED` one, or one with an operand that has no
   * copy, and gives that value, or else `end`.
   */
  copyUntil(start: Value, end: Value, ops: OpSet): Value {
    const { from, live, mapped } = this;
    for (let value = start; value < end; value++) {
      if (live[value] === 0) continue;
      const op = from.op(value);
      if (op <= Op.Truth) {
        this.get(value);
        continue;
      }
      if (ops[op] === 1 || live[value] === WANTED) return value;
      const x = mapped[from.operand(value, 0)] as Value;
      const y = mapped[from.operand(value, 1)] as Value;
      const z = mapped[from.operand(value, 2)] as Value;
      const w = mapped[from.operand(value, 3)] as Value;
      if (this.isFolded(value, x, y, z)) this.adopt(value, x, y, z, w);
      else if (countPresent(x, y, z, w) < from.operandCount(value)) return value;
      else this.refold(value, x, y, z, w);
    }
    return end;
  }

  /** Copies a value, given the copies of its operands. */
  copy(value: Value, x: Value, y: Value, z: Value, w: Value): Value {
    return this.isFolded(value, x, y, z) ? this.adopt(value, x, y, z, w) : this.refold(value, x, y, z, w);
  }

  private isFolded(value: Value, x: Value, y: Value, z: Value): boolean {
    const { from, verbatim } = this;
    const firstTwo = verbatim[from.operand(value, 0)] & verbatim[from.operand(value, 1)];
    const areVerbatim = (firstTwo & verbatim[from.operand(value, 2)] & verbatim[from.operand(value, 3)]) === 1;
    return areVerbatim && !from.isUnfolded(value) && (y === NO_VALUE || (x !== y && y !== z));
  }

  private adopt(value: Value, x: Value, y: Value, z: Value, w: Value): Value {
    const { b } = this;
    const next = b.fn.size;
    const copy = b.adopt(this.from, value, x, y, z, w);
    if (copy === next) this.verbatim[value] = 1;
    this.mapped[value] = copy;
    return copy;
  }

  private refold(value: Value, x: Value, y: Value, z: Value, w: Value): Value {
    const { b, from } = this;
    b.pc = from.pc(value);
    const copy = b.make(from.op(value), from.type(value), from.immediate(value), x, y, z, w);
    this.set(value, copy);
    return copy;
  }
}
