import type { Builder } from "../../ir/builder.js";
import { F32 } from "../../ir/floatOperations.js";
import type { Op, Value } from "../../ir/operations.js";

const single = new Float32Array(1);
const bits = new Int32Array(single.buffer);

/** The f32 arithmetic of the texture unit, which ignores MODE: it rounds to nearest and flushes denormals. */
export class Floats {
  constructor(private readonly b: Builder) {}

  of(number: number): Value {
    single[0] = number;
    return this.b.constant(bits[0]);
  }

  add(x: Value, y: Value): Value {
    return this.binary(F32.add, x, y);
  }

  sub(x: Value, y: Value): Value {
    return this.binary(F32.sub, x, y);
  }

  mul(x: Value, y: Value): Value {
    return this.binary(F32.mul, x, y);
  }

  div(x: Value, y: Value): Value {
    return this.mul(x, this.unary(F32.rcp, y));
  }

  min(x: Value, y: Value): Value {
    return this.binary(F32.min, x, y);
  }

  max(x: Value, y: Value): Value {
    return this.binary(F32.max, x, y);
  }

  /** To 0 up to `most`. A NaN gives 0. */
  clamp(x: Value, most: number): Value {
    const { b } = this;
    return b.select(b.leU(x, this.of(Infinity)), b.minU(x, this.of(most)), this.of(0));
  }

  equal(x: Value, y: Value): Value {
    return this.binary(F32.equal, x, y);
  }

  less(x: Value, y: Value): Value {
    return this.binary(F32.less, x, y);
  }

  negate(x: Value): Value {
    return this.b.xor(x, this.b.constant(1 << 31));
  }

  floor(x: Value): Value {
    return this.unary(F32.floor, x);
  }

  log2(x: Value): Value {
    return this.unary(F32.log2, x);
  }

  exp2(x: Value): Value {
    return this.unary(F32.exp2, x);
  }

  fromInteger(x: Value): Value {
    return this.unary(F32.fromSigned, x);
  }

  /** Of a field with eight bits of fraction. */
  fromFixed(x: Value): Value {
    return this.mul(this.fromInteger(x), this.of(1 / 256));
  }

  /** The nearest integer that isn't negative. */
  toIndex(x: Value): Value {
    return this.b.apply(F32.toUnsigned, this.unary(F32.roundEven, x));
  }

  private unary(op: Op, x: Value): Value {
    return this.b.apply(op, x, this.b.constant(0));
  }

  private binary(op: Op, x: Value, y: Value): Value {
    return this.b.apply(op, x, y, this.b.constant(0));
  }
}
