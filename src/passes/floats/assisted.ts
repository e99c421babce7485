/** Bodies of routines that use the host's arithmetic, where that is right and shorter than the definition. */
import type { Builder } from "../../ir/builder.js";
import { F16_FROM_F32, F32, F64 } from "../../ir/floatOperations.js";
import { divisionStep } from "../../ir/floats/arithmetic.js";
import { convertNaN } from "../../ir/floats/conversions.js";
import { divisionFactors } from "../../ir/floats/division.js";
import { type Format, HALF, SINGLE } from "../../ir/floats/format.js";
import { HOST32 } from "../../ir/floats/host.js";
import type { Value } from "../../ir/operations.js";
import { lowerBinary, lowerFma, narrowFor, widenFor } from "./arithmetic.js";
import { bothKeepDenormals, hostOperations, roundsToNearest, type Variant } from "./context.js";
import { HostFloat } from "./hostFloat.js";
import { truncateToHalf, widen } from "./widths.js";

function convert(b: Builder, x: Value, variant: Variant, mode: number): Value | undefined {
  const { from, to } = variant.guest;
  if ((from.wide || to.wide) && !variant.target.float64) return undefined;
  if (to === HALF && (mode & to.roundField) === to.roundField) return truncateToHalf(b, x, mode);
  const widens = to.width > from.width;
  if (!widens && !roundsToNearest(to, mode)) return undefined;
  const result = widens ? widenFor(b, from, x, variant, mode) : narrowFor(b, to, x, variant, mode);
  if (!variant.exact || to === HALF) return result;
  return b.select(from.isNaN(b, x), convertNaN(b, from, to, x, b.constant(mode)), result);
}

/** The host's conversion is undefined for a NaN and outside the integer's range. */
function toInteger(host: HostFloat, x: Value, signed: boolean): Value {
  const { b, ops } = host;
  const zero = b.constant(0);
  const lowest = host.constant(signed ? -(2 ** 31) : 0);
  const below = signed ? b.select(b.apply(ops.lessEqual, x, lowest), b.constant(0x8000_0000), zero) : zero;
  const inRange = b.apply(signed ? ops.toSigned : ops.toUnsigned, x);
  const above = b.constant(signed ? 0x7fff_ffff : -1);
  const capped = b.select(host.less(x, host.constant(signed ? 2 ** 31 : 2 ** 32)), inRange, above);
  return b.select(host.less(lowest, x), capped, below);
}

/** Hosts may give either of two zeros. As integers, -0 is the lesser. */
function orderingZeros(host: HostFloat, kind: "min" | "max", x: Value, y: Value): Value {
  const { b, ops, format: f } = host;
  const top = kind === "min" ? b.minS(f.top(b, x), f.top(b, y)) : b.maxS(f.top(b, x), f.top(b, y));
  return b.select(b.apply(ops.equal, x, y), f.withTop(b, x, top), b.apply(ops[kind], x, y));
}

/** Three factors span the range. The last is the largest, so only it can round to a denormal that matters. */
function scaleInSteps(host: HostFloat, x: Value, power: Value): Value {
  const { b, format: f } = host;
  const step = (rest: Value): Value => b.minS(b.maxS(rest, b.constant(1 - f.bias)), b.constant(f.bias));
  const last = step(power);
  const middle = step(b.sub(power, last));
  const first = step(b.sub(b.sub(power, last), middle));
  const factor = (part: Value): Value =>
    f.fromTop(b, b.shl(b.add(part, b.constant(f.bias)), b.constant(f.exponentShift)));
  return host.mul(host.mul(host.mul(x, factor(first)), factor(middle)), factor(last));
}

/** Would round a denormal quotient twice. */
function fmaThenScale(host: HostFloat, x: Value, y: Value, z: Value, { lower }: Variant, mode: number): Value {
  const { b, format: f } = host;
  const step = divisionStep(f);
  const factor = b.select(f.isBelow(b, z, f.one), host.constant(2 ** -step), host.constant(2 ** step));
  return host.mul(lower((f.wide ? F64 : F32).fma, x, y, z, b.constant(mode)), factor);
}

/** A host may flush the remainders of a division, so this scales every numerator whose remainders could be denormal. */
function roomyDivisionFactors(b: Builder, f: Format, denominator: Value, numerator: Value): Value {
  return divisionFactors(b, f, denominator, numerator, 2 * (f.fractionBits + 2));
}

function lowerFast(b: Builder, x: Value, y: Value, z: Value, variant: Variant, mode: number): Value | undefined {
  const { kind, to: f } = variant.guest;
  if (!hostOperations(f, variant.target)) return undefined;
  const host = new HostFloat(b, f);
  const nearest = roundsToNearest(f, mode);
  switch (kind) {
    case "min":
    case "max":
      return orderingZeros(host, kind, x, y);
    case "ldexp":
      return nearest ? scaleInSteps(host, x, y) : undefined;
    case "scaledFma":
      return nearest && !bothKeepDenormals(f, mode, variant.target)
        ? fmaThenScale(host, x, y, z, variant, mode)
        : undefined;
    case "divisionFactors":
      return (f.wide ? variant.target.denormals64 : variant.target.denormals32)
        ? undefined
        : roomyDivisionFactors(b, f, x, y);
    default:
      return undefined;
  }
}

export function lowerAssisted(b: Builder, x: Value, y: Value, z: Value, variant: Variant): Value | undefined {
  const { guest, mode, target } = variant;
  if (mode === undefined) return undefined;
  const { kind, to: f } = guest;
  switch (kind) {
    case "add":
    case "sub":
    case "mul":
      return lowerBinary(b, kind, x, y, variant, mode);
    case "fma":
    case "narrowingFma":
      return lowerFma(b, x, y, z, variant, mode);
    case "convert":
      return convert(b, x, variant, mode);
    case "toSigned":
    case "toUnsigned":
      if (f === HALF) return toInteger(new HostFloat(b, SINGLE), widen(b, f, x, 0), kind === "toSigned");
      return hostOperations(f, target) && toInteger(new HostFloat(b, f), x, kind === "toSigned");
    case "fromSigned":
    case "fromUnsigned":
      // An integer that f32 has to round overflows f16 anyway.
      return f === HALF && roundsToNearest(f, mode)
        ? variant.lower(F16_FROM_F32, b.apply(HOST32[kind], x), b.constant(mode))
        : undefined;
    default:
      return variant.exact ? undefined : lowerFast(b, x, y, z, variant, mode);
  }
}
