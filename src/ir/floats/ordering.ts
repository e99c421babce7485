/** Comparing and classifying floats, in integer operations. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";
import type { Format } from "./format.js";
import { hasAny, Mode } from "./mode.js";

/** The bits of a class mask. */
export const enum FloatClass {
  SignallingNaN = 1 << 0,
  QuietNaN = 1 << 1,
  NegativeInfinity = 1 << 2,
  NegativeNormal = 1 << 3,
  NegativeDenormal = 1 << 4,
  NegativeZero = 1 << 5,
  PositiveZero = 1 << 6,
  PositiveDenormal = 1 << 7,
  PositiveNormal = 1 << 8,
  PositiveInfinity = 1 << 9,
}

/** A signed integer that orders as the float does, with -0 below +0. */
function rank(b: Builder, f: Format, x: Value): Value {
  const top = f.width === 16 ? b.shl(x, b.constant(16)) : f.top(b, x);
  const flip = b.sar(top, b.constant(31));
  const high = b.xor(top, b.shr(flip, b.constant(1)));
  return f.wide ? b.pack(b.xor(b.low(x), flip), high) : high;
}

function precedes(b: Builder, f: Format, x: Value, y: Value): Value {
  return f.wide ? b.ltS64(rank(b, f, x), rank(b, f, y)) : b.ltS(rank(b, f, x), rank(b, f, y));
}

export function unordered(b: Builder, f: Format, x: Value, y: Value): Value {
  return b.ltU(b.constant(f.infinity), b.maxU(f.magnitudeKey(b, x), f.magnitudeKey(b, y)));
}

/** Both count as zero under `mode`. */
function bothZero(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  const limit = b.select(hasAny(b, mode, f.keepInputs), b.constant(1), b.constant(f.minNormal));
  return b.ltU(b.maxU(f.magnitudeKey(b, x), f.magnitudeKey(b, y)), limit);
}

function same(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return b.either(f.wide ? b.eq64(x, y) : b.eq(x, y), bothZero(b, f, x, y, mode));
}

export function equal(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return b.both(same(b, f, x, y, mode), b.invert(unordered(b, f, x, y)));
}

export function lessGreater(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return b.invert(b.either(same(b, f, x, y, mode), unordered(b, f, x, y)));
}

export function less(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return b.both(precedes(b, f, x, y), b.invert(b.either(bothZero(b, f, x, y, mode), unordered(b, f, x, y))));
}

export function lessEqual(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  const inOrder = b.either(b.invert(precedes(b, f, y, x)), bothZero(b, f, x, y, mode));
  return b.both(inOrder, b.invert(unordered(b, f, x, y)));
}

/** A NaN loses, but for a signalling one in IEEE mode. */
function choose(b: Builder, f: Format, x: Value, y: Value, prefersY: Value, mode: Value): Value {
  const takesY = b.either(f.isNaN(b, x), b.both(prefersY, b.invert(f.isNaN(b, y))));
  const signals = b.both(hasAny(b, mode, Mode.Ieee), b.either(f.isSignalling(b, x), f.isSignalling(b, y)));
  const signalled = f.quiet(b, b.select(f.isSignalling(b, x), x, y));
  return b.select(signals, signalled, f.input(b, b.select(takesY, y, x), mode));
}

export function min(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return choose(b, f, x, y, precedes(b, f, y, x), mode);
}

export function max(b: Builder, f: Format, x: Value, y: Value, mode: Value): Value {
  return choose(b, f, x, y, precedes(b, f, x, y), mode);
}

/** To [+0, 1]. */
export function clamp(b: Builder, f: Format, x: Value, mode: Value): Value {
  const zero = f.constant(b, 0);
  const number = b.select(f.isNegative(b, x), zero, b.select(f.isBelow(b, x, f.one), x, f.constant(b, f.one)));
  return b.select(f.isNaN(b, x), b.select(hasAny(b, mode, Mode.Dx10Clamp), zero, x), number);
}

/** The classes of either sign, in the order of their bits. */
const POSITIVE_CLASSES: readonly FloatClass[] = [
  FloatClass.PositiveZero,
  FloatClass.PositiveDenormal,
  FloatClass.PositiveNormal,
  FloatClass.PositiveInfinity,
  FloatClass.SignallingNaN,
  FloatClass.QuietNaN,
];
const NEGATIVE_CLASSES: readonly FloatClass[] = [
  FloatClass.NegativeZero,
  FloatClass.NegativeDenormal,
  FloatClass.NegativeNormal,
  FloatClass.NegativeInfinity,
  FloatClass.SignallingNaN,
  FloatClass.QuietNaN,
];

/** The magnitude key at which the class at `index` of those lists starts, or at which they end. */
function classStart(f: Format, index: number): number {
  if (index < 2) return index;
  if (index === 2) return f.minNormal;
  if (index < 5) return f.infinity + index - 3;
  return index === 5 ? f.infinity | f.quietBit : f.signBit;
}

/** One bit for each of `classes` that is in `mask`. */
function chosenClasses(classes: readonly FloatClass[], mask: number): number {
  let chosen = 0;
  for (let index = 0; index < classes.length; index++) if (mask & classes[index]) chosen |= 1 << index;
  return chosen;
}

/** Tests one range of keys for each run of chosen classes. */
function inClassRuns(b: Builder, f: Format, key: Value, chosen: number, sign: number): Value {
  let holds = b.truth(false);
  for (let first = 0, end = 1; chosen >> first !== 0; first = end, end++) {
    if (!(chosen & (1 << first))) continue;
    while (chosen & (1 << end)) end++;
    const start = classStart(f, first);
    holds = b.either(holds, b.ltU(b.sub(key, b.constant(sign | start)), b.constant(classStart(f, end) - start)));
  }
  return holds;
}

export function inKnownClasses(b: Builder, f: Format, x: Value, mask: number): Value {
  const positive = chosenClasses(POSITIVE_CLASSES, mask);
  const negative = chosenClasses(NEGATIVE_CLASSES, mask);
  if (positive === negative) return inClassRuns(b, f, f.magnitudeKey(b, x), positive, 0);
  const key = f.key(b, x);
  return b.either(inClassRuns(b, f, key, positive, 0), inClassRuns(b, f, key, negative, f.signBit));
}

export function inClasses(b: Builder, f: Format, x: Value, mask: Value): Value {
  const known = b.constantOf(mask);
  if (known !== undefined) return inKnownClasses(b, f, x, known);
  const classAt = (index: number): Value =>
    b.select(f.isNegative(b, x), b.constant(NEGATIVE_CLASSES[index]), b.constant(POSITIVE_CLASSES[index]));
  let found = classAt(0);
  for (let index = 1; index < POSITIVE_CLASSES.length; index++) {
    found = b.select(b.ltU(f.magnitudeKey(b, x), b.constant(classStart(f, index))), found, classAt(index));
  }
  return b.ne(b.and(mask, found), b.constant(0));
}
