import type { Builder } from "../../ir/builder.js";
import type { Format } from "../../ir/floats/format.js";
import { HOST32, HOST64, type HostOperations } from "../../ir/floats/host.js";
import { doubleBits, singleBits } from "../../ir/floats/numbers.js";
import { AND_64, OR_64, XOR_64 } from "../../ir/floats/wide.js";
import { Op, type Value, wideResult } from "../../ir/operations.js";

/** The host's f32 or f64 arithmetic, for writing routines. */
export class HostFloat {
  readonly ops: HostOperations;

  constructor(
    readonly b: Builder,
    readonly format: Format,
  ) {
    this.ops = format.wide ? HOST64 : HOST32;
  }

  constant(value: number): Value {
    if (!this.format.wide) return this.b.constant(singleBits(value));
    const low = doubleBits(value);
    return this.b.constant64(low, wideResult.high);
  }

  add(x: Value, y: Value): Value {
    return this.b.apply(this.ops.add, x, y);
  }

  sub(x: Value, y: Value): Value {
    return this.b.apply(this.ops.sub, x, y);
  }

  mul(x: Value, y: Value): Value {
    return this.b.apply(this.ops.mul, x, y);
  }

  div(x: Value, y: Value): Value {
    return this.b.apply(this.ops.div, x, y);
  }

  /** Rounds once or twice, as the host likes. */
  mulAdd(x: Value, y: Value, z: Value): Value {
    return this.b.apply(this.ops.fma, x, y, z);
  }

  less(x: Value, y: Value): Value {
    return this.b.apply(this.ops.less, x, y);
  }

  /** `coefficient(n)` goes with x^n. */
  polynomial(x: Value, terms: number, coefficient: (n: number) => number): Value {
    let value = this.constant(coefficient(terms - 1));
    for (let n = terms - 2; n >= 0; n--) value = this.mulAdd(value, x, this.constant(coefficient(n)));
    return value;
  }

  /** What rounding took from `sum`. */
  sumError(x: Value, y: Value, sum: Value): Value {
    const partOfY = this.sub(sum, x);
    return this.add(this.sub(x, this.sub(sum, partOfY)), this.sub(y, partOfY));
  }

  /** An inexact sum goes to its odd neighbour. A later rounding to fewer bits then acts as on the exact sum. */
  sumToOdd(x: Value, y: Value): Value {
    const { b, format: f } = this;
    const sum = this.add(x, y);
    const error = this.sumError(x, y, sum);
    const overshot = b.apply(f.wide ? Op.Shr64 : Op.Shr, this.xor(sum, error), b.constant(f.width - 1));
    const odd = this.or(this.subBits(sum, overshot), f.wide ? b.constant64(1, 0) : b.constant(1));
    return b.select(b.apply(this.ops.lessGreater, error, this.constant(0)), odd, sum);
  }

  // The rest work on the bits, so the host can't flush them. They keep an f64 whole, which CPU drivers compile sooner.

  and(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? AND_64 : Op.And, x, y);
  }

  or(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? OR_64 : Op.Or, x, y);
  }

  xor(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? XOR_64 : Op.Xor, x, y);
  }

  addBits(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? Op.Add64 : Op.Add, x, y);
  }

  subBits(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? Op.Sub64 : Op.Sub, x, y);
  }

  abs(x: Value): Value {
    return this.and(x, this.format.justBelow(this.b, this.format.signBit));
  }

  /** A zero with the sign of `x`. */
  sign(x: Value): Value {
    return this.and(x, this.constant(-0));
  }

  isPositive(x: Value): Value {
    return this.b.invert(this.lessBits(x, this.constant(0)));
  }

  /** In magnitude. */
  isBelow(x: Value, limit: number): Value {
    return this.lessBits(this.abs(x), this.constant(limit));
  }

  /** The lesser first. A NaN is the greatest. */
  byMagnitude(x: Value, y: Value): [Value, Value] {
    const inOrder = this.lessBits(this.abs(x), this.abs(y));
    return [this.b.select(inOrder, x, y), this.b.select(inOrder, y, x)];
  }

  private lessBits(x: Value, y: Value): Value {
    return this.b.apply(this.format.wide ? Op.LtS64 : Op.LtS, x, y);
  }
}
