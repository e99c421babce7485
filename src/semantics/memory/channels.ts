/**
 * Between a channel's bits in memory and its word in a register. `kind` is a `NumberKind` and `width` counts bits.
 * Where they are known only their own case is built, and elsewhere all cases and a choice among them.
 */
import { NumberKind } from "../../guest/texelFormats.js";
import type { Builder } from "../../ir/builder.js";
import { F16_FROM_F32, F32, F32_FROM_F16 } from "../../ir/floatOperations.js";
import { Mode } from "../../ir/floats/mode.js";
import type { Value } from "../../ir/operations.js";
import { isNonzero, isZero, masked, never, plus, shiftedLeft } from "../bits.js";

/** Conversions ignore the shader's MODE. */
export const NEAREST: number = Mode.Denormals32 | Mode.Denormals64;
const TOWARD_ZERO: number = NEAREST | Mode.Round64;
const ONE_F32 = 0x3f80_0000;

/** A select that builds only the arm that a known condition takes. */
function choose(b: Builder, condition: Value, ifTrue: () => Value, ifFalse: () => Value): Value {
  const known = b.constantOf(condition);
  if (known !== undefined) return known ? ifTrue() : ifFalse();
  return b.select(condition, ifTrue(), ifFalse());
}

function isKind(b: Builder, kind: Value, which: NumberKind): Value {
  return b.eq(kind, b.constant(which));
}

function isInteger(b: Builder, kind: Value): Value {
  return isKind(b, masked(b, kind, ~1), NumberKind.Uint);
}

function isNormalised(b: Builder, kind: Value): Value {
  return b.ltU(kind, b.constant(NumberKind.Uscaled));
}

function isSigned(b: Builder, kind: Value): Value {
  return isNonzero(b, masked(b, kind, 1));
}

/** `width` ones, for a width of 1 to 32. */
function ones(b: Builder, width: Value): Value {
  return b.shr(b.constant(-1), b.sub(b.constant(32), width));
}

/** The width without the sign. */
function magnitudeWidth(b: Builder, kind: Value, width: Value): Value {
  return b.sub(width, masked(b, kind, 1));
}

export function oneOf(b: Builder, kind: Value): Value {
  return b.select(isInteger(b, kind), b.constant(1), b.constant(ONE_F32));
}

/**
 * The f32 nearest to x / (2^width - 1), which a product with the reciprocal often misses. The quotient's digits are
 * those of x, repeated for ever: 32 of them and a sticky bit round as all would.
 */
function fraction(b: Builder, x: Value, width: Value): Value {
  const top = b.highestBit(x);
  const first = b.shl(x, b.sub(b.constant(31), top));
  const digits = b.add(first, b.mulHighU(first, b.divU(b.constant(-1), ones(b, width))));
  const rounded = b.apply(F32.fromUnsigned, b.or(digits, b.constant(1)), b.constant(NEAREST));
  return b.select(isZero(b, x), x, b.add(rounded, shiftedLeft(b, b.sub(top, plus(b, width, 31)), 23)));
}

function fromNormalised(b: Builder, kind: Value, width: Value, x: Value): Value {
  if (never(b, isSigned(b, kind))) return fraction(b, x, width);
  const digits = magnitudeWidth(b, kind, width);
  const magnitude = b.minU(b.maxS(x, b.sub(b.constant(0), x)), ones(b, digits));
  return b.or(fraction(b, magnitude, digits), masked(b, x, 1 << 31));
}

/** The floats of 11 and 10 bits are f16s without the sign and the last bits. */
function bitsShortOfHalf(b: Builder, width: Value): Value {
  return b.maxS(b.sub(b.constant(15), width), b.constant(0));
}

export function widenHalf(b: Builder, half: Value): Value {
  return b.apply(F32_FROM_F16, half, b.constant(NEAREST));
}

function fromFloat(b: Builder, width: Value, x: Value): Value {
  const widened = (): Value => widenHalf(b, masked(b, b.shl(x, bitsShortOfHalf(b, width)), 0xffff));
  return choose(b, b.ltU(width, b.constant(32)), widened, () => x);
}

/** Converts the channel that starts at bit `offset` of a word. Only five bits of the offset count. */
export function unpackChannel(b: Builder, kind: Value, width: Value, word: Value, offset: Value): Value {
  const spare = b.sub(b.constant(32), width);
  const atTop = b.shl(word, b.sub(spare, offset));
  const x = b.select(isSigned(b, kind), b.sar(atTop, spare), b.shr(atTop, spare));
  const normalised = (): Value => fromNormalised(b, kind, width, x);
  const scaled = (): Value => b.apply(F32.fromSigned, x, b.constant(NEAREST));
  const fixed = (): Value => choose(b, isNormalised(b, kind), normalised, scaled);
  const float = (): Value => fromFloat(b, width, x);
  const real = (): Value => choose(b, isKind(b, kind, NumberKind.Float), float, fixed);
  return choose(b, isInteger(b, kind), () => x, real);
}

function toUnsignedFloat(b: Builder, width: Value, x: Value): Value {
  const half = b.apply(F16_FROM_F32, x, b.constant(TOWARD_ZERO));
  const isNegativeNumber = b.leU(b.sub(half, b.constant(0x8000)), b.constant(0x7c00));
  return b.select(isNegativeNumber, b.constant(0), b.shr(half, bitsShortOfHalf(b, width)));
}

function toFloat(b: Builder, width: Value, x: Value): Value {
  const half = (): Value => b.apply(F16_FROM_F32, x, b.constant(NEAREST));
  const narrow = (): Value => choose(b, b.ltU(width, b.constant(16)), () => toUnsignedFloat(b, width, x), half);
  return choose(b, b.ltU(width, b.constant(32)), narrow, () => x);
}

/** Rounds to even and saturates. A NaN gives 0. */
function toFixed(b: Builder, kind: Value, width: Value, x: Value): Value {
  const mode = b.constant(NEAREST);
  const highest = ones(b, magnitudeWidth(b, kind, width));
  const normalised = isNormalised(b, kind);
  const rounded = (): Value => {
    const scale = b.select(normalised, b.apply(F32.fromUnsigned, highest, mode), b.constant(ONE_F32));
    return b.apply(F32.toSigned, b.apply(F32.roundEven, b.apply(F32.mul, x, scale, mode), mode));
  };
  const whole = choose(b, isInteger(b, kind), () => x, rounded);
  const lowest = b.select(isSigned(b, kind), b.add(b.not(highest), b.toWord(normalised)), b.constant(0));
  return b.select(isKind(b, kind, NumberKind.Uint), b.minU(whole, highest), b.minS(b.maxS(whole, lowest), highest));
}

/** Gives the channel's bits, with zeros above them. */
export function packChannel(b: Builder, kind: Value, width: Value, x: Value): Value {
  const float = (): Value => toFloat(b, width, x);
  const bits = choose(b, isKind(b, kind, NumberKind.Float), float, () => toFixed(b, kind, width, x));
  return b.and(bits, ones(b, width));
}

/** What `d16` makes of a loaded component: an integer's low bits, or the nearest f16. */
export function narrowComponent(b: Builder, kind: Value, x: Value): Value {
  const half = (): Value => b.apply(F16_FROM_F32, x, b.constant(NEAREST));
  return choose(b, isInteger(b, kind), () => masked(b, x, 0xffff), half);
}

/** What `d16` makes of the 16 bits that it is to store. */
export function widenComponent(b: Builder, kind: Value, half: Value): Value {
  const integer = (): Value => b.select(isSigned(b, kind), b.signedField(half, 0, 16), half);
  return choose(b, isInteger(b, kind), integer, () => widenHalf(b, half));
}
