/** The operations that are short enough to stand in place of a call: mostly one host instruction. */
import type { Builder } from "../../ir/builder.js";
import type { GuestFloat } from "../../ir/floatOperations.js";
import type { Format } from "../../ir/floats/format.js";
import type { HostOperations } from "../../ir/floats/host.js";
import { Mode } from "../../ir/floats/mode.js";
import { inKnownClasses, unordered } from "../../ir/floats/ordering.js";
import type { Value } from "../../ir/operations.js";
import {
  bothKeepDenormals,
  emulatesRounding,
  type FloatContext,
  hostFuses,
  hostOperations,
  roundsToNearest,
} from "./context.js";

/** Against such a value, neither the sign of a zero nor the flushing of a denormal can matter. */
function isNormalConstant(b: Builder, f: Format, x: Value): boolean {
  return ((b.constantOf(f.top(b, x)) ?? 0) & f.infinity) !== 0;
}

function isEitherNormalConstant(b: Builder, f: Format, x: Value, y: Value): boolean {
  return isNormalConstant(b, f, x) || isNormalConstant(b, f, y);
}

function lowerFast(
  b: Builder,
  { kind, from, to: f }: GuestFloat,
  host: HostOperations,
  x: Value,
  y: Value,
  z: Value,
  mode: number,
  { target }: FloatContext,
): Value | undefined {
  const nearest = roundsToNearest(f, mode);
  switch (kind) {
    case "add":
    case "sub":
    case "mul":
      return nearest ? b.apply(host[kind], x, y) : undefined;
    case "fma":
      return nearest && hostFuses(f, target) ? b.apply(host.fma, x, y, z) : undefined;
    case "omod": {
      const zero = f.constant(b, 0);
      return nearest ? b.select(b.apply(host.equal, x, zero), zero, b.apply(host.mul, x, y)) : undefined;
    }
    case "ldexp": {
      const power = b.constantOf(y) ?? f.bias;
      return nearest && Math.abs(power) < f.bias ? b.apply(host.mul, x, f.constant(b, f.power(power))) : undefined;
    }
    case "convert":
      return (nearest || f.wide) && hostOperations(from, target) ? b.apply(host.fromOtherWidth, x) : undefined;
    case "min":
    case "max":
      return isEitherNormalConstant(b, f, x, y) ? b.apply(host[kind], x, y) : undefined;
    case "clamp":
      return mode & Mode.Dx10Clamp ? b.apply(host.clamp, x, f.constant(b, 0), f.constant(b, f.one)) : undefined;
    case "rcp":
      return b.apply(host.div, f.constant(b, f.one), x);
    case "floor":
    case "ceil":
    case "trunc":
      return emulatesRounding(f, target) ? undefined : b.apply(host[kind], x);
    case "roundEven": {
      if (emulatesRounding(f, target)) return undefined;
      const rounded = b.apply(host.roundEven, x);
      // Drivers that round a double by adding 2^52 lose the sign of a zero.
      return f.wide ? b.pack(b.low(rounded), b.or(b.high(rounded), f.sign(b, x))) : rounded;
    }
    case "sqrt":
    case "rsq":
      return b.apply(host[kind], x);
    default:
      return undefined;
  }
}

export function lowerDirectly(
  b: Builder,
  guest: GuestFloat,
  x: Value,
  y: Value,
  z: Value,
  mode: number | undefined,
  context: FloatContext,
): Value | undefined {
  const { kind, to: f } = guest;
  if (kind === "unordered") return unordered(b, f, x, y);
  if (kind === "inClasses") {
    const mask = b.constantOf(y);
    return mask === undefined ? undefined : inKnownClasses(b, f, x, mask);
  }

  const host = hostOperations(f, context.target);
  if (host === undefined || mode === undefined) return undefined;
  const fast = context.level === "fast";
  switch (kind) {
    case "less":
    case "lessEqual":
    case "equal":
    case "lessGreater": {
      const agrees = fast || bothKeepDenormals(f, mode, context.target) || isEitherNormalConstant(b, f, x, y);
      return agrees ? b.apply(host[kind], x, y) : undefined;
    }
    case "fromSigned":
    case "fromUnsigned":
      return f.wide || roundsToNearest(f, mode) ? b.apply(host[kind], x) : undefined;
    default:
      return fast ? lowerFast(b, guest, host, x, y, z, mode, context) : undefined;
  }
}
