import type { Builder } from "../../ir/builder.js";
import type { Format } from "../../ir/floats/format.js";
import { HOST32, HOST64, type HostOperations } from "../../ir/floats/host.js";
import { doubleBits, singleBits } from "../../ir/floats/numbers.js";
import { type Value, wideResult } from "../../ir/operations.js";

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

  /** An inexact sum goes to its odd neighbour. A later rounding to fewer bits then acts as on the exact sum. */
  sumToOdd(x: Value, y: Value): Value {
    const { b, format: f } = this;
    const sum = this.add(x, y);
    const partOfY = this.sub(sum, x);
    const error = this.add(this.sub(x, this.sub(sum, partOfY)), this.sub(y, partOfY));
    const overshot = b.shr(b.xor(f.top(b, sum), f.top(b, error)), b.constant(31));
    const truncated = f.wide ? b.sub64(sum, b.zeroExtend(overshot)) : b.sub(sum, overshot);
    const odd = f.wide
      ? b.pack(b.or(b.low(truncated), b.constant(1)), b.high(truncated))
      : b.or(truncated, b.constant(1));
    return b.select(b.apply(this.ops.lessGreater, error, this.constant(0)), odd, sum);
  }
}
