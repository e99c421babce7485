import { Op, type Value } from "./operations.js";

/**
 * Arithmetic on values, without saying when it happens: one subclass emits IR, and the interpreter's computes at once.
 * `operations.ts` defines what each operation means.
 */
export abstract class Builder {
  /** A word. Only the low 32 bits count, so signed and unsigned spellings are the same constant. */
  abstract constant(bits: number): Value;
  abstract truth(holds: boolean): Value;
  /** Any operation that has an evaluator. */
  abstract apply(op: Op, x: Value, y?: Value, z?: Value, w?: Value): Value;
  /** A word's bits as a signed integer, or a boolean as 0 or 1, if known now and the same in every lane. */
  abstract constantOf(value: Value): number | undefined;
  /** A number that the word, read as unsigned, doesn't exceed. */
  abstract upperBound(value: Value): number;

  constant64(low: number, high: number): Value {
    return this.pack(this.constant(low), this.constant(high));
  }

  add(x: Value, y: Value): Value {
    return this.apply(Op.Add, x, y);
  }

  sub(x: Value, y: Value): Value {
    return this.apply(Op.Sub, x, y);
  }

  mul(x: Value, y: Value): Value {
    return this.apply(Op.Mul, x, y);
  }

  mulHighU(x: Value, y: Value): Value {
    return this.apply(Op.MulHighU, x, y);
  }

  mulHighS(x: Value, y: Value): Value {
    return this.apply(Op.MulHighS, x, y);
  }

  divU(x: Value, y: Value): Value {
    return this.apply(Op.DivU, x, y);
  }

  and(x: Value, y: Value): Value {
    return this.apply(Op.And, x, y);
  }

  or(x: Value, y: Value): Value {
    return this.apply(Op.Or, x, y);
  }

  xor(x: Value, y: Value): Value {
    return this.apply(Op.Xor, x, y);
  }

  not(x: Value): Value {
    return this.apply(Op.Not, x);
  }

  shl(x: Value, amount: Value): Value {
    return this.apply(Op.Shl, x, amount);
  }

  shr(x: Value, amount: Value): Value {
    return this.apply(Op.Shr, x, amount);
  }

  sar(x: Value, amount: Value): Value {
    return this.apply(Op.Sar, x, amount);
  }

  minU(x: Value, y: Value): Value {
    return this.apply(Op.MinU, x, y);
  }

  minS(x: Value, y: Value): Value {
    return this.apply(Op.MinS, x, y);
  }

  maxU(x: Value, y: Value): Value {
    return this.apply(Op.MaxU, x, y);
  }

  maxS(x: Value, y: Value): Value {
    return this.apply(Op.MaxS, x, y);
  }

  bitCount(x: Value): Value {
    return this.apply(Op.BitCount, x);
  }

  bitReverse(x: Value): Value {
    return this.apply(Op.BitReverse, x);
  }

  lowestBit(x: Value): Value {
    return this.apply(Op.LowestBit, x);
  }

  highestBit(x: Value): Value {
    return this.apply(Op.HighestBit, x);
  }

  /** Bits `offset` to `offset + width - 1`, zero-extended. */
  field(x: Value, offset: number, width: number): Value {
    return this.and(this.shr(x, this.constant(offset)), this.constant((-1 >>> (32 - width)) | 0));
  }

  signedField(x: Value, offset: number, width: number): Value {
    return this.sar(this.shl(x, this.constant(32 - offset - width)), this.constant(32 - width));
  }

  eq(x: Value, y: Value): Value {
    return this.apply(Op.Eq, x, y);
  }

  ne(x: Value, y: Value): Value {
    return this.invert(this.eq(x, y));
  }

  ltU(x: Value, y: Value): Value {
    return this.apply(Op.LtU, x, y);
  }

  leU(x: Value, y: Value): Value {
    return this.invert(this.ltU(y, x));
  }

  ltS(x: Value, y: Value): Value {
    return this.apply(Op.LtS, x, y);
  }

  leS(x: Value, y: Value): Value {
    return this.invert(this.ltS(y, x));
  }

  pack(low: Value, high: Value): Value {
    return this.apply(Op.Pack, low, high);
  }

  low(x: Value): Value {
    return this.apply(Op.Low, x);
  }

  high(x: Value): Value {
    return this.apply(Op.High, x);
  }

  zeroExtend(x: Value): Value {
    return this.pack(x, this.constant(0));
  }

  add64(x: Value, y: Value): Value {
    return this.apply(Op.Add64, x, y);
  }

  sub64(x: Value, y: Value): Value {
    return this.apply(Op.Sub64, x, y);
  }

  mul64(x: Value, y: Value): Value {
    return this.apply(Op.Mul64, x, y);
  }

  shl64(x: Value, amount: Value): Value {
    return this.apply(Op.Shl64, x, amount);
  }

  shr64(x: Value, amount: Value): Value {
    return this.apply(Op.Shr64, x, amount);
  }

  sar64(x: Value, amount: Value): Value {
    return this.apply(Op.Sar64, x, amount);
  }

  eq64(x: Value, y: Value): Value {
    return this.apply(Op.Eq64, x, y);
  }

  ltU64(x: Value, y: Value): Value {
    return this.apply(Op.LtU64, x, y);
  }

  ltS64(x: Value, y: Value): Value {
    return this.apply(Op.LtS64, x, y);
  }

  both(x: Value, y: Value): Value {
    return this.apply(Op.Both, x, y);
  }

  either(x: Value, y: Value): Value {
    return this.apply(Op.Either, x, y);
  }

  differ(x: Value, y: Value): Value {
    return this.apply(Op.Differ, x, y);
  }

  invert(x: Value): Value {
    return this.apply(Op.Invert, x);
  }

  select(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    return this.apply(Op.Select, condition, ifTrue, ifFalse);
  }

  /** 1 or 0. */
  toWord(condition: Value): Value {
    return this.select(condition, this.constant(1), this.constant(0));
  }
}
