import type { Builder } from "../builder.js";
import { Type, type Value } from "../operations.js";
import { hasAny, Mode } from "./mode.js";
import { AND_64, highestBit64, OR_64 } from "./wide.js";

/**
 * The layout of a float, and what can be read off its bits.
 *
 * Its *top* is the word that holds the sign and the exponent: an f64's high word, or all of a narrower float.
 * The constants here are tops, which lets one piece of code serve the three widths.
 */
export class Format {
  readonly name: string;
  readonly wide: boolean;
  readonly type: Type;
  readonly bias: number;
  /** The exponent field of infinities and NaNs. */
  readonly specialExponent: number;
  /** The position of the exponent field in the top. */
  readonly exponentShift: number;
  readonly signBit: number;
  readonly quietBit: number;
  readonly minNormal: number;
  readonly one: number;
  readonly infinity: number;
  /** This format's fields of MODE. */
  readonly roundField: number;
  readonly keepInputs: number;
  readonly keepOutputs: number;

  constructor(
    readonly width: 16 | 32 | 64,
    readonly fractionBits: number,
  ) {
    this.name = `f${width}`;
    this.wide = width === 64;
    this.type = this.wide ? Type.Wide : Type.Word;
    this.specialExponent = (1 << (width - 1 - fractionBits)) - 1;
    this.bias = this.specialExponent >> 1;
    this.exponentShift = fractionBits % 32;
    this.signBit = 1 << ((width - 1) % 32);
    this.minNormal = 1 << this.exponentShift;
    this.quietBit = this.minNormal >> 1;
    this.one = this.bias << this.exponentShift;
    this.infinity = this.specialExponent << this.exponentShift;
    this.roundField = width === 32 ? Mode.Round32 : Mode.Round64;
    this.keepInputs = width === 32 ? Mode.KeepInputs32 : Mode.KeepInputs64;
    this.keepOutputs = width === 32 ? Mode.KeepOutputs32 : Mode.KeepOutputs64;
  }

  top(b: Builder, x: Value): Value {
    return this.wide ? b.high(x) : x;
  }

  withTop(b: Builder, x: Value, top: Value): Value {
    return this.wide ? b.pack(b.low(x), top) : top;
  }

  fromTop(b: Builder, top: Value): Value {
    return this.wide ? b.pack(b.constant(0), top) : top;
  }

  constant(b: Builder, top: number): Value {
    return this.fromTop(b, b.constant(top));
  }

  /** The float just below the one that `top` stands for. */
  justBelow(b: Builder, top: number): Value {
    return this.wide ? b.constant64(-1, top - 1) : b.constant(top - 1);
  }

  /** The top of 2^power. */
  power(power: number): number {
    return (power + this.bias) << this.exponentShift;
  }

  toWide(b: Builder, x: Value): Value {
    return this.wide ? x : b.zeroExtend(x);
  }

  fromWide(b: Builder, x: Value): Value {
    return this.wide ? x : b.low(x);
  }

  /** The top with all but the sign bit cleared. */
  sign(b: Builder, x: Value): Value {
    return b.and(this.top(b, x), b.constant(this.signBit));
  }

  /** Sets bits of the top. */
  or(b: Builder, x: Value, bits: Value): Value {
    return this.withTop(b, x, b.or(this.top(b, x), bits));
  }

  neg(b: Builder, x: Value): Value {
    return this.withTop(b, x, b.xor(this.top(b, x), b.constant(this.signBit)));
  }

  abs(b: Builder, x: Value): Value {
    return this.withTop(b, x, b.and(this.top(b, x), b.constant(this.signBit - 1)));
  }

  exponent(b: Builder, x: Value): Value {
    return b.shr(this.top(b, this.abs(b, x)), b.constant(this.exponentShift));
  }

  highestBit(b: Builder, x: Value): Value {
    return this.wide ? highestBit64(b, x) : b.highestBit(x);
  }

  /** A word that compares with the constants here as the whole float would. */
  key(b: Builder, x: Value): Value {
    return this.wide ? b.or(b.high(x), b.minU(b.low(x), b.constant(1))) : x;
  }

  magnitudeKey(b: Builder, x: Value): Value {
    return this.key(b, this.abs(b, x));
  }

  isNegative(b: Builder, x: Value): Value {
    return hasAny(b, this.top(b, x), this.signBit);
  }

  isZero(b: Builder, x: Value): Value {
    return b.eq(this.magnitudeKey(b, x), b.constant(0));
  }

  /** Zero or denormal. */
  isTiny(b: Builder, x: Value): Value {
    return this.isBelow(b, x, this.minNormal);
  }

  isFinite(b: Builder, x: Value): Value {
    return this.isBelow(b, x, this.infinity);
  }

  /** In magnitude. */
  isBelow(b: Builder, x: Value, top: number): Value {
    return b.ltU(this.top(b, this.abs(b, x)), b.constant(top));
  }

  isInfinite(b: Builder, x: Value): Value {
    return b.eq(this.magnitudeKey(b, x), b.constant(this.infinity));
  }

  isNaN(b: Builder, x: Value): Value {
    if (!this.wide) return b.ltS(b.constant(this.infinity), this.abs(b, x));
    return b.ltS64(this.constant(b, this.infinity), b.apply(AND_64, x, this.justBelow(b, this.signBit)));
  }

  isSignalling(b: Builder, x: Value): Value {
    return b.both(this.isNaN(b, x), this.isBelow(b, x, this.infinity | this.quietBit));
  }

  /** What an invalid operation gives. */
  defaultNaN(b: Builder): Value {
    return this.constant(b, this.signBit | this.infinity | this.quietBit);
  }

  quiet(b: Builder, nan: Value): Value {
    const bit = this.constant(b, this.quietBit);
    return this.wide ? b.apply(OR_64, nan, bit) : b.or(nan, bit);
  }

  quietUnderIeee(b: Builder, nan: Value, mode: Value): Value {
    return b.select(hasAny(b, mode, Mode.Ieee), this.quiet(b, nan), nan);
  }

  flush(b: Builder, x: Value): Value {
    return b.select(this.isTiny(b, x), this.fromTop(b, this.sign(b, x)), x);
  }

  /** A source as an operation sees it under `mode`. */
  input(b: Builder, x: Value, mode: Value): Value {
    return b.select(hasAny(b, mode, this.keepInputs), x, this.flush(b, x));
  }

  /** A `Rounding`. */
  rounding(b: Builder, mode: Value): Value {
    return b.field(mode, this.width === 32 ? 0 : 2, 2);
  }
}

export const HALF: Format = new Format(16, 10);
export const SINGLE: Format = new Format(32, 23);
export const DOUBLE: Format = new Format(64, 52);
