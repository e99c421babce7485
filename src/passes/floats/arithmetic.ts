/** Sums, products and fma that round to nearest, from the host's arithmetic in the same or the next wider format. */
import type { Builder } from "../../ir/builder.js";
import { firstNaN, fmaNaN, isNaNProduct } from "../../ir/floats/arithmetic.js";
import { convertNaN } from "../../ir/floats/conversions.js";
import { DOUBLE, type Format, HALF, SINGLE } from "../../ir/floats/format.js";
import { HOST32, HOST64 } from "../../ir/floats/host.js";
import type { Value } from "../../ir/operations.js";
import {
  bothKeepDenormals,
  guestKeepsDenormals,
  hostFuses,
  hostOperations,
  roundsToNearest,
  type Variant,
} from "./context.js";
import { fmaKeepingDenormals, productKeepingDenormals, sumKeepingDenormals } from "./denormals.js";
import { HostFloat } from "./hostFloat.js";
import { emulateFma } from "./splitFma.js";
import { narrow, shortenToOdd, widen, widerThan } from "./widths.js";

/** The host's own conversions between f32 and f64 will do. */
function convertsPlainly(f: Format, { exact, target }: Variant, mode: number): boolean {
  return f === SINGLE && (!exact || bothKeepDenormals(f, mode, target));
}

export function widenFor(b: Builder, f: Format, x: Value, variant: Variant, mode: number): Value {
  return convertsPlainly(f, variant, mode) ? b.apply(HOST64.fromOtherWidth, x) : widen(b, f, x, mode);
}

export function narrowFor(b: Builder, f: Format, x: Value, variant: Variant, mode: number): Value {
  return convertsPlainly(f, variant, mode) ? b.apply(HOST32.fromOtherWidth, x) : narrow(b, f, x, mode);
}

/** A denormal sum is exact, so flushing it afterwards is right. That isn't so for a product. */
function flushedSum(b: Builder, f: Format, kind: "add" | "sub", x: Value, y: Value): Value {
  return f.flush(b, b.apply(new HostFloat(b, f).ops[kind], f.flush(b, x), f.flush(b, y)));
}

function sumOrProduct(
  b: Builder,
  kind: "add" | "sub" | "mul",
  x: Value,
  y: Value,
  variant: Variant,
  mode: number,
): Value | undefined {
  const { guest, target } = variant;
  const f = guest.to;
  const host = hostOperations(f, target);
  if (host && bothKeepDenormals(f, mode, target)) return b.apply(host[kind], x, y);
  if (host && kind !== "mul" && !(mode & (f.keepInputs | f.keepOutputs))) return flushedSum(b, f, kind, x, y);
  if (host && guestKeepsDenormals(f, mode)) {
    if (kind !== "mul") return sumKeepingDenormals(new HostFloat(b, f), kind, x, y);
    if (hostFuses(f, target)) return productKeepingDenormals(new HostFloat(b, f), x, y);
  }

  // With more than twice the bits, rounding twice does no harm.
  const wider = f.wide ? undefined : hostOperations(widerThan(f), target);
  if (wider === undefined) return undefined;
  const result = b.apply(wider[kind], widenFor(b, f, x, variant, mode), widenFor(b, f, y, variant, mode));
  return narrowFor(b, f, result, variant, mode);
}

export function lowerBinary(
  b: Builder,
  kind: "add" | "sub" | "mul",
  x: Value,
  y: Value,
  variant: Variant,
  mode: number,
): Value | undefined {
  const f = variant.guest.to;
  const result = roundsToNearest(f, mode) ? sumOrProduct(b, kind, x, y, variant, mode) : undefined;
  if (result === undefined || !variant.exact) return result;
  const nan = firstNaN(b, f, x, kind === "sub" ? f.neg(b, y) : y, f.defaultNaN(b), b.constant(mode));
  return b.select(f.isNaN(b, result), nan, result);
}

function sameWidthFma(
  host: HostFloat,
  x: Value,
  y: Value,
  z: Value,
  { exact, target }: Variant,
  mode: number,
): Value | undefined {
  const f = host.format;
  const agrees = bothKeepDenormals(f, mode, target);
  if (!hostFuses(f, target))
    return f.wide && (exact ? agrees : target.denormals64) ? emulateFma(host, x, y, z) : undefined;
  if (agrees) return host.mulAdd(x, y, z);
  return guestKeepsDenormals(f, mode) ? fmaKeepingDenormals(host, x, y, z) : undefined;
}

/** The wider format holds the product exactly. */
function widerFma(b: Builder, x: Value, y: Value, z: Value, variant: Variant, mode: number): Value {
  const { from, to } = variant.guest;
  const host = new HostFloat(b, widerThan(from));
  const product = host.mul(widenFor(b, from, x, variant, mode), widenFor(b, from, y, variant, mode));
  const sum = host.sumToOdd(product, widenFor(b, from, z, variant, mode));
  return from === to ? narrowFor(b, to, sum, variant, mode) : narrow(b, HALF, shortenToOdd(b, sum), mode);
}

export function lowerFma(b: Builder, x: Value, y: Value, z: Value, variant: Variant, mode: number): Value | undefined {
  const { guest, target } = variant;
  const { from, to } = guest;
  if (!roundsToNearest(to, mode)) return undefined;
  const sameWidth = from === to && hostOperations(to, target) !== undefined;
  const widens = from !== DOUBLE && hostOperations(widerThan(from), target) !== undefined;
  const result =
    (sameWidth ? sameWidthFma(new HostFloat(b, to), x, y, z, variant, mode) : undefined) ??
    (widens ? widerFma(b, x, y, z, variant, mode) : undefined);
  if (result === undefined || !variant.exact) return result;

  const known = b.constant(mode);
  const nan = fmaNaN(b, from, x, y, z, isNaNProduct(b, from, from.input(b, x, known), from.input(b, y, known)), known);
  return b.select(to.isNaN(b, result), from === to ? nan : convertNaN(b, from, to, nan, known), result);
}
