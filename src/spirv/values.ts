import type { Fn } from "../ir/fn.js";
import { type Block, ENTRY } from "../ir/graph.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { SpvOp } from "./constants.js";
import { isFloat, Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

/** A value has at most three forms: integer, float, and for a wide one a pair of words. */
const FORMS = 3;

function formOf(kind: Kind): number {
  if (isFloat(kind)) return 1;
  return kind === Kind.U32x2 ? 2 : 0;
}

/** The ids of a function's values. It casts one where a use needs another type, and reuses the cast where it can. */
export class Values {
  block: Block = ENTRY;
  /** In the kind that each value has. */
  private readonly ids: Int32Array;
  /** By value and form: the latest cast, and the block that it was made in. */
  private readonly casts: Int32Array;
  private readonly castIn: Int32Array;

  constructor(
    private readonly m: Module,
    private readonly fn: Fn,
    private readonly kinds: Uint8Array,
    readonly shiftsToPack: boolean,
  ) {
    this.ids = intTable(fn.size);
    this.casts = intTable(FORMS * fn.size);
    this.castIn = intTable(FORMS * fn.size);
  }

  kind(value: Value): Kind {
    return this.kinds[value];
  }

  define(value: Value, id: Id): void {
    this.ids[value] = id;
  }

  /** Constants are declared when they are used, in the type that the use has. */
  isLiteral(value: Value): boolean {
    const { fn } = this;
    return (
      fn.isConstant(value) ||
      (fn.op(value) === Op.Pack && fn.isConstant(fn.operand(value, 0)) && fn.isConstant(fn.operand(value, 1)))
    );
  }

  as(value: Value, kind: Kind): Id {
    return this.ids[value] !== 0 && kind === this.kinds[value] ? this.ids[value] : this.convert(value, kind);
  }

  private convert(value: Value, kind: Kind): Id {
    const { casts, fn, m } = this;
    if (fn.isConstant(value)) {
      const id = m.constant(fn.immediate(value), kind);
      if (kind === this.kinds[value]) this.ids[value] = id;
      return id;
    }
    const slot = FORMS * value + formOf(kind);
    if (casts[slot] !== 0 && fn.graph.dominates(this.castIn[slot] as Block, this.block)) return casts[slot];
    if (this.isLiteral(value))
      casts[slot] = m.wideConstant(fn.immediate(fn.operand(value, 0)), fn.immediate(fn.operand(value, 1)), kind);
    else {
      casts[slot] = this.cast(value, kind);
      this.castIn[slot] = this.block;
    }
    return casts[slot];
  }

  private cast(value: Value, kind: Kind): Id {
    const { m } = this;
    const own = this.kind(value);
    if (own !== Kind.U32x2 || this.fn.type(value) === Type.Tuple || !this.shiftsToPack)
      return m.unary(SpvOp.Bitcast, m.type(kind), this.as(value, own));
    if (kind === Kind.F64) return m.op(SpvOp.Bitcast, m.type(kind), this.as(value, Kind.U64));
    return this.shiftTogether([this.operand(value, 0, Kind.U32), this.operand(value, 1, Kind.U32)]);
  }

  /** A 64-bit integer of two words, the low one first. */
  shiftTogether(words: Id[]): Id {
    const { m } = this;
    const wide = m.type(Kind.U64);
    const [low, high] = words.map((word) => m.op(SpvOp.UConvert, wide, word));
    // A sum, because the driver turns an OR with a constant half back into the pack.
    return m.op(SpvOp.IAdd, wide, low, m.op(SpvOp.ShiftLeftLogical, wide, high, m.constant(32)));
  }

  operand(value: Value, index: number, kind: Kind): Id {
    return this.as(this.fn.operand(value, index), kind);
  }
}
