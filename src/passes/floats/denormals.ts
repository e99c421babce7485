/**
 * Arithmetic that keeps denormals, on a host that flushes them. Small operands are *lifted* by 2^precision, which makes
 * every denormal normal, and the result is brought down again. Both steps work on the bits.
 */
import type { Value } from "../../ir/operations.js";
import type { HostFloat } from "./hostFloat.js";

function precision({ format }: HostFloat): number {
  return format.fractionBits + 1;
}

/** The smallest normal number, lifted. From there to its double, floats lie as far apart as lifted denormals do. */
function liftedMinNormal(host: HostFloat): number {
  return 2 ** (1 - host.format.bias + precision(host));
}

/** Adding to a denormal's exponent field also sets its implicit bit, which the second term takes out again. */
function liftMagnitude(host: HostFloat, magnitude: Value): Value {
  const raised = host.addBits(magnitude, host.constant(liftedMinNormal(host) / 2));
  return host.b.apply(
    host.ops.min,
    raised,
    host.mulAdd(raised, host.constant(2), host.constant(-liftedMinNormal(host))),
  );
}

/** Gives nonsense where the result would overflow. */
function lift(host: HostFloat, x: Value): Value {
  return host.or(liftMagnitude(host, host.abs(x)), host.sign(x));
}

/** `aligned` is the magnitude's sum with the lifted smallest normal number, so its fraction is the denormal's. */
function lowerMagnitude(host: HostFloat, magnitude: Value, aligned: Value): Value {
  const minNormal = host.constant(liftedMinNormal(host));
  const normal = host.mul(magnitude, host.constant(2 ** -precision(host)));
  return host.b.select(host.less(magnitude, minNormal), host.subBits(aligned, minNormal), normal);
}

/** For a magnitude that needs no more rounding. */
function lowerExact(host: HostFloat, magnitude: Value): Value {
  return lowerMagnitude(host, magnitude, host.add(magnitude, host.constant(liftedMinNormal(host))));
}

/** Beside a term that isn't small, a denormal is less than a quarter of a place. */
export function sumKeepingDenormals(host: HostFloat, kind: "add" | "sub", x: Value, y: Value): Value {
  const { b } = host;
  const limit = 4 * liftedMinNormal(host);
  const small = b.both(host.isBelow(x, limit), host.isBelow(y, limit));
  const lifted = b.apply(host.ops[kind], lift(host, x), lift(host, y));
  return b.select(small, host.or(lowerExact(host, host.abs(lifted)), host.sign(lifted)), b.apply(host.ops[kind], x, y));
}

/** Needs a fused `Fma`. */
export function productKeepingDenormals(host: HostFloat, x: Value, y: Value): Value {
  const [lesser, greater] = host.byMagnitude(x, y);
  const [factor, other] = [liftMagnitude(host, host.abs(lesser)), host.abs(greater)];
  const aligned = host.mulAdd(factor, other, host.constant(liftedMinNormal(host)));
  const lowered = host.or(lowerMagnitude(host, host.mul(factor, other), aligned), host.sign(host.xor(x, y)));
  return host.b.select(host.isBelow(lesser, 2 ** -(host.format.bias >> 1)), lowered, host.mul(x, y));
}

/**
 * Needs a fused `Fma`. Unless a factor is small and the addend isn't huge, the result is no denormal, and a denormal
 * operand matters only by its sign and by not being zero: there its lifted value can stand in for it.
 */
export function fmaKeepingDenormals(host: HostFloat, x: Value, y: Value, z: Value): Value {
  const { b, format: f } = host;
  const minNormal = liftedMinNormal(host);
  const [lesser, greater] = host.byMagnitude(x, y);
  const small = b.both(host.isBelow(lesser, 2 ** -(precision(host) + 1)), host.isBelow(z, 2 ** (f.bias >> 1)));
  const isTiny = (value: Value): Value => host.isBelow(value, 2 ** (1 - f.bias));
  const liftIf = (condition: Value, value: Value): Value => b.select(condition, lift(host, value), value);
  const factor = liftIf(b.either(small, isTiny(lesser)), lesser);
  const other = liftIf(isTiny(greater), greater);
  const addend = liftIf(b.either(small, isTiny(z)), z);
  const result = host.mulAdd(factor, other, addend);

  // An offset moves a denormal result to where the host rounds it to a denormal's places. Being opposite to the addend,
  // it adds to that exactly, unless the addend is so large that a result this small has no bits to round off.
  const agrees = host.isPositive(host.xor(result, addend));
  const offset = host.xor(b.select(agrees, host.constant(-2 * minNormal), host.constant(minNormal)), host.sign(result));
  const rounded = host.sub(host.mulAdd(factor, other, host.add(addend, offset)), offset);
  const isExact = host.less(host.constant(minNormal * 2 ** precision(host)), host.abs(addend));
  const aligned = host.add(host.abs(b.select(isExact, result, rounded)), host.constant(minNormal));
  return b.select(small, host.or(lowerMagnitude(host, host.abs(result), aligned), host.sign(result)), result);
}
