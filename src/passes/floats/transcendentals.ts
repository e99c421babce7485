/**
 * Hosts promise little for these functions, while guest libraries count on the hardware's last place. So they are
 * series here: in f64 at the exact level, which then nearly always rounds as the interpreter does, and else in f32.
 */
import type { Builder } from "../../ir/builder.js";
import { F16_FROM_F32, F32, F32_FROM_F16, F32_FROM_F64, F64, F64_FROM_F32 } from "../../ir/floatOperations.js";
import { DOUBLE, type Format, HALF, SINGLE } from "../../ir/floats/format.js";
import { HOST32, HOST64 } from "../../ir/floats/host.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import { singleBits } from "../../ir/floats/numbers.js";
import { saturatesOverflow } from "../../ir/floats/rounding.js";
import { ignoredModeBits, SINE_LINE_POWER, SINE_SLOPE, type Transcendental } from "../../ir/floats/transcendentals.js";
import type { Value } from "../../ir/operations.js";
import { bothKeepDenormals, type Variant } from "./context.js";
import { HostFloat } from "./hostFloat.js";

function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

function fromSingle(host: HostFloat, x: Value): Value {
  return host.format.wide ? host.b.apply(HOST64.fromOtherWidth, x) : x;
}

function toSingle(host: HostFloat, x: Value): Value {
  return host.format.wide ? host.b.apply(HOST32.fromOtherWidth, x) : x;
}

function root(host: HostFloat, name: Transcendental, x: Value): Value {
  const divisor = name === "rcp" ? x : host.b.apply(host.ops.sqrt, x);
  return name === "sqrt" ? divisor : host.div(host.constant(1), divisor);
}

function exp2(host: HostFloat, x: Value): Value {
  const { b } = host;
  const single = new HostFloat(b, SINGLE);
  const whole = b.apply(HOST32.roundEven, x);
  const fraction = fromSingle(host, single.sub(x, whole));
  const series = host.polynomial(fraction, host.format.wide ? 12 : 8, (n) => Math.LN2 ** n / factorial(n));
  const scaled = b.add(
    toSingle(host, series),
    b.shl(b.apply(HOST32.toSigned, whole), b.constant(SINGLE.exponentShift)),
  );
  const infinityOrNaN = b.maxU(SINGLE.abs(b, x), b.constant(SINGLE.infinity));
  const capped = b.select(single.less(x, single.constant(128)), scaled, infinityOrNaN);
  return b.select(single.less(x, single.constant(-126)), b.constant(0), capped);
}

/**
 * With x = 2^k × (1 + u) and s = u / (2 + u), ln(1 + u) = u - s × (u - 2s²/3 - 2s⁴/5 - ...).
 * Keeping the exact term u apart until the end holds the error near one place.
 */
function log2(host: HostFloat, x: Value): Value {
  const { b } = host;
  const shift = b.constant(SINGLE.exponentShift);
  const k = b.sar(b.sub(x, b.constant(singleBits(Math.SQRT1_2))), shift);
  const u = host.sub(fromSingle(host, b.sub(x, b.shl(k, shift))), host.constant(1));
  const s = host.div(u, host.add(u, host.constant(2)));
  const square = host.mul(s, s);
  const series = host.polynomial(square, host.format.wide ? 8 : 4, (n) => -2 / (2 * n + 3));
  const tail = host.mul(host.mul(s, host.constant(-Math.LOG2E)), host.mulAdd(series, square, u));
  const fraction = host.add(u, host.mulAdd(u, host.constant(Math.LOG2E - 1), tail));
  const result = toSingle(host, host.add(b.apply(host.ops.fromSigned, k), fraction));
  const special = b.select(SINGLE.isNegative(b, x), SINGLE.defaultNaN(b), x);
  const ordinary = b.select(b.ltU(x, b.constant(SINGLE.infinity)), result, special);
  return b.select(SINGLE.isTiny(b, x), b.constant(SINGLE.signBit | SINGLE.infinity), ordinary);
}

/** From -0.5 to 0.5. */
function partOfTurn(b: Builder, x: Value): Value {
  return b.apply(HOST32.sub, x, b.apply(HOST32.roundEven, x));
}

/** Of at most a quarter turn. */
function sineSeries(host: HostFloat, turns: Value): Value {
  const coefficient = (n: number): number => ((-1) ** n * (2 * Math.PI) ** (2 * n + 1)) / factorial(2 * n + 1);
  return toSingle(
    host,
    host.mul(turns, host.polynomial(host.mul(turns, turns), host.format.wide ? 10 : 7, coefficient)),
  );
}

function sin(host: HostFloat, x: Value, mode: Value, { lower }: Variant): Value {
  const { b } = host;
  const part = partOfTurn(b, x);
  const size = fromSingle(host, SINGLE.abs(b, part));
  const folded = b.apply(host.ops.min, size, host.sub(host.constant(0.5), size));
  const curve = sineSeries(host, folded);
  const signed = b.select(b.eq(curve, b.constant(0)), curve, b.or(curve, SINGLE.sign(b, part)));
  const line = lower(F32.mul, x, b.constant(singleBits(SINE_SLOPE)), mode);
  return b.select(SINGLE.isBelow(b, x, SINGLE.power(SINE_LINE_POWER)), line, signed);
}

function cos(host: HostFloat, x: Value): Value {
  return sineSeries(host, host.sub(host.constant(0.25), fromSingle(host, SINGLE.abs(host.b, partOfTurn(host.b, x)))));
}

function ofSingle(b: Builder, name: Transcendental, x: Value, mode: Value, variant: Variant): Value {
  const host = new HostFloat(b, variant.exact && variant.target.float64 ? DOUBLE : SINGLE);
  switch (name) {
    case "exp2":
      return exp2(host, x);
    case "log2":
      return log2(host, x);
    case "sin":
    case "cos":
      if (!variant.exact) return b.apply(HOST32[name], host.mul(partOfTurn(b, x), host.constant(2 * Math.PI)));
      return name === "sin" ? sin(host, x, mode, variant) : cos(host, x);
    default:
      return SINGLE.flush(b, toSingle(host, root(host, name, fromSingle(host, x))));
  }
}

function ofHalf(b: Builder, name: Transcendental, x: Value, mode: Value, { lower }: Variant): Value {
  const inner = overrideMode(b, mode, Mode.Round32 | Mode.Denormals32);
  const result = lower(F16_FROM_F32, lower(F32[name], lower(F32_FROM_F16, x, mode), inner), mode);
  const pole = b.both(HALF.isInfinite(b, result), HALF.isFinite(b, x));
  return b.select(b.both(saturatesOverflow(b, HALF, mode), pole), b.sub(result, b.constant(1)), result);
}

/** Takes the exponent out, so that the host meets no denormal and, if it must, can do with f32. */
function ofDouble(b: Builder, name: Transcendental, x: Value, mode: Value, variant: Variant): Value {
  const { lower, target } = variant;
  const host = new HostFloat(b, target.float64 ? DOUBLE : SINGLE);
  if (target.float64 && variant.mode !== undefined && bothKeepDenormals(DOUBLE, variant.mode, target)) {
    return root(host, name, x);
  }
  const exponent = lower(F64.frexpExponent, x, mode);
  const odd = b.and(exponent, b.constant(name === "rcp" ? 0 : 1));
  const mantissa = lower(F64.frexpMantissa, x, mode);
  const reduced = DOUBLE.withTop(b, mantissa, b.add(b.high(mantissa), b.shl(odd, b.constant(DOUBLE.exponentShift))));
  const result = target.float64
    ? root(host, name, reduced)
    : lower(F64_FROM_F32, root(host, name, lower(F32_FROM_F64, reduced, b.constant(0))), b.constant(0));
  const power = name === "rcp" ? exponent : b.sar(exponent, b.constant(1));
  return lower(F64.ldexp, result, name === "sqrt" ? power : b.sub(b.constant(0), power), mode);
}

function isOutsideDomain(b: Builder, f: Format, name: Transcendental, x: Value): Value {
  if (name === "sin" || name === "cos") return f.isInfinite(b, x);
  if (name === "rcp" || name === "exp2") return b.truth(false);
  return b.both(f.isNegative(b, x), b.invert(f.isZero(b, x)));
}

export function lowerTranscendental(b: Builder, source: Value, fullMode: Value, variant: Variant): Value {
  const f = variant.guest.to;
  const name = variant.guest.kind as Transcendental;
  const mode = overrideMode(b, fullMode, ignoredModeBits(f, name));
  const compute = f.wide ? ofDouble : f === SINGLE ? ofSingle : ofHalf;
  if (!variant.exact) return compute(b, name, source, mode, variant);

  const x = f.input(b, source, mode);
  const number = b.select(isOutsideDomain(b, f, name, x), f.defaultNaN(b), compute(b, name, x, mode, variant));
  return b.select(f.isNaN(b, x), f.quietUnderIeee(b, x, mode), number);
}
