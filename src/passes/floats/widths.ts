/**
 * Between f16 and f32, and between f32 and f64, without trusting the host with denormals or with f16.
 * In the wider format every number of the narrower is normal. NaNs stay NaNs.
 */
import type { Builder } from "../../ir/builder.js";
import { DOUBLE, type Format, HALF, SINGLE } from "../../ir/floats/format.js";
import { HOST32, HOST64 } from "../../ir/floats/host.js";
import type { Value } from "../../ir/operations.js";
import { HostFloat } from "./hostFloat.js";

/** The bits by which an f32's fraction is longer than an f16's. */
const EXTRA_BITS = 13;
const REBIAS: number = (SINGLE.bias - HALF.bias) << SINGLE.exponentShift;

export function widerThan(f: Format): Format {
  return f === HALF ? SINGLE : DOUBLE;
}

function smallestDenormal(f: Format): number {
  return 2 ** (1 - f.bias - f.fractionBits);
}

export function widen(b: Builder, f: Format, x: Value, mode: number): Value {
  const wider = widerThan(f);
  const host = new HostFloat(b, wider);
  const magnitude = f.abs(b, x);
  const tiny =
    mode & f.keepInputs
      ? host.mul(b.apply(host.ops.fromSigned, magnitude), host.constant(smallestDenormal(f)))
      : host.constant(0);
  if (f === SINGLE) return b.select(f.isTiny(b, x), wider.or(b, tiny, f.sign(b, x)), b.apply(HOST64.fromOtherWidth, x));

  const rebias = b.select(f.isFinite(b, x), b.constant(REBIAS), b.constant(2 * REBIAS));
  const normal = b.add(b.shl(magnitude, b.constant(EXTRA_BITS)), rebias);
  return b.or(b.select(f.isTiny(b, x), tiny, normal), b.shl(f.sign(b, x), b.constant(16)));
}

/** The nearest magnitude in `f` to one below its normal range. */
function narrowTiny(b: Builder, f: Format, magnitude: Value, mode: number): Value {
  const wider = widerThan(f);
  const host = new HostFloat(b, wider);
  if (mode & f.keepOutputs) {
    // In a sum with this, the last place is that of a denormal.
    const aligned = host.add(magnitude, host.constant(smallestDenormal(f) * 2 ** wider.fractionBits));
    return wider.wide ? b.low(aligned) : b.field(aligned, 0, 16);
  }
  const roundsUpFrom = host.constant(2 ** (1 - f.bias) - smallestDenormal(f) / 4);
  return b.select(host.less(magnitude, roundsUpFrom), b.constant(0), b.constant(f.minNormal));
}

function halfOf(b: Builder, x: Value, tiny: Value, normal: Value): Value {
  const nan = b.or(b.field(x, EXTRA_BITS, 9), b.constant(HALF.infinity | HALF.quietBit));
  const number = b.select(SINGLE.isBelow(b, x, SINGLE.power(1 - HALF.bias)), tiny, normal);
  return b.or(b.select(SINGLE.isNaN(b, x), nan, number), b.shr(SINGLE.sign(b, x), b.constant(16)));
}

/** From the next wider format to `f`, rounding to nearest. */
export function narrow(b: Builder, f: Format, x: Value, mode: number): Value {
  const wider = widerThan(f);
  const magnitude = wider.abs(b, x);
  const tiny = narrowTiny(b, f, magnitude, mode);
  if (f === SINGLE) {
    const isTiny = wider.isBelow(b, x, wider.power(1 - f.bias));
    return b.select(isTiny, b.or(tiny, wider.sign(b, x)), b.apply(HOST32.fromOtherWidth, x));
  }
  const increment = b.add(b.field(x, EXTRA_BITS, 1), b.constant((1 << (EXTRA_BITS - 1)) - 1 - REBIAS));
  const rounded = b.shr(b.add(magnitude, increment), b.constant(EXTRA_BITS));
  return halfOf(b, x, tiny, b.minU(rounded, b.constant(HALF.infinity)));
}

/** From f32 to f16, rounding toward zero, as pixel shaders do for every export. */
export function truncateToHalf(b: Builder, x: Value, mode: number): Value {
  const host = new HostFloat(b, SINGLE);
  const magnitude = SINGLE.abs(b, x);
  const steps = host.mul(magnitude, host.constant(1 / smallestDenormal(HALF)));
  const tiny = mode & HALF.keepOutputs ? b.apply(HOST32.toSigned, steps) : b.constant(0);
  const truncated = b.shr(b.sub(magnitude, b.constant(REBIAS)), b.constant(EXTRA_BITS));
  const largest = b.select(SINGLE.isFinite(b, x), HALF.justBelow(b, HALF.infinity), b.constant(HALF.infinity));
  return halfOf(b, x, tiny, b.minU(truncated, largest));
}

/** From f64 to f32 with fewer bits than either has, rounding to odd, on the way to f16. */
export function shortenToOdd(b: Builder, x: Value): Value {
  return b.apply(HOST32.fromOtherWidth, DOUBLE.fromTop(b, DOUBLE.key(b, x)));
}
