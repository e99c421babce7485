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
  private readonly ids: Int32Array;
  private readonly castIn: Int32Array;

  constructor(
    private readonly m: Module,
    private readonly fn: Fn,
    private readonly kinds: Uint8Array,
    readonly shiftsToPack: boolean,
  ) {
    this.ids = intTable(FORMS * fn.size);
    this.castIn = intTable(FORMS * fn.size);
  }

  kind(value: Value): Kind {
    return this.kinds[value];
  }

  define(value: Value, id: Id): void {
    this.ids[FORMS * value + formOf(this.kinds[value])] = id;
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
    const id = this.ids[FORMS * value + formOf(kind)];
    return id !== 0 && kind === this.kinds[value] ? id : this.convert(value, kind);
  }

  private convert(value: Value, kind: Kind): Id {
    const { fn, ids, m } = this;
    const slot = FORMS * value + formOf(kind);
    if (ids[slot] !== 0 && fn.graph.dominates(this.castIn[slot] as Block, this.block)) return ids[slot];
    if (fn.isConstant(value)) ids[slot] = m.constant(fn.immediate(value), kind);
    else if (this.isLiteral(value))
      ids[slot] = m.wideConstant(fn.immediate(fn.operand(value, 0)), fn.immediate(fn.operand(value, 1)), kind);
    else {
      ids[slot] = this.cast(value, kind);
      this.castIn[slot] = this.block;
    }
    return ids[slot];
  }

  private cast(value: Value, kind: Kind): Id {
    const { m } = this;
    const own = this.kind(value);
    if (own !== Kind.U32x2 || this.fn.type(value) === Type.Tuple || !this.shiftsToPack)
      return m.unary(SpvOp.Bitcast, m.type(kind), this.as(value, own));
    if (kind === Kind.F64) return m.op(SpvOp.Bitcast, m.type(kind), this.as(value, Kind.U64));
    return this.shiftTogether([0, 1].map((half) => this.operand(value, half, Kind.U32)));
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
