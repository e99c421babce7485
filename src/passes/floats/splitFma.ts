/** An f64 fma that rounds once, on a host that keeps denormals but splits its own: Boldo and Melquiond's emulation. */
import type { Value } from "../../ir/operations.js";
import type { HostFloat } from "./hostFloat.js";

/** The lower half of a significand. */
const LOWER_BITS = 27;
/** Each factor is scaled by one of these where the steps would leave the range, and the addend by its square. */
const UP: number = 2 ** 600;
const DOWN: number = 2 ** -32;

/** Dekker's. One factor must be split by rounding, and the lesser can't overflow by that. */
function productError(host: HostFloat, lesser: Value, greater: Value, product: Value): Value {
  const { b } = host;
  const upperBits = b.constant64(-1 << LOWER_BITS, -1);
  const xUpper = host.and(greater, upperBits);
  const yUpper = host.and(host.addBits(lesser, b.constant64(1 << (LOWER_BITS - 1), 0)), upperBits);
  const [xLower, yLower] = [host.sub(greater, xUpper), host.sub(lesser, yUpper)];
  const first = host.add(host.sub(host.mul(xUpper, yUpper), product), host.mul(xLower, yUpper));
  return host.add(host.add(first, host.mul(xUpper, yLower)), host.mul(xLower, yLower));
}

/** Scaling down to a denormal rounds again. If that is a tie, the first rounding's error decides it. */
function scaleBack(host: HostFloat, result: Value, error: Value, scale: Value, inverse: Value): Value {
  const { b } = host;
  const back = (x: Value): Value => host.mul(host.mul(x, inverse), inverse);
  const nearest = back(result);
  const lost = host.sub(result, host.mul(host.mul(nearest, scale), scale));
  const isTie = b.apply(host.ops.equal, host.abs(lost), host.constant((Number.MIN_VALUE * UP * UP) / 2));
  const beyond = b.both(isTie, host.less(host.constant(0), host.xor(error, host.sign(lost))));
  return b.select(beyond, back(host.add(result, lost)), nearest);
}

export function emulateFma(host: HostFloat, x: Value, y: Value, z: Value): Value {
  const { b } = host;
  const [lesser, greater] = host.byMagnitude(x, y);
  const estimate = host.mul(x, y);
  const tinyAddend = host.isBelow(z, 2 ** -800);
  const small = b.both(b.both(host.isBelow(estimate, 2 ** -900), host.isBelow(greater, 2 ** 200)), tinyAddend);
  const finiteFactors = host.isBelow(greater, Number.POSITIVE_INFINITY);
  // Below half a place of the largest number, a product can't make a sum overflow.
  const moderate = b.either(host.isBelow(estimate, 2 ** 968), b.invert(finiteFactors));
  const choose = (ifSmall: number, ifHuge: number): Value =>
    b.select(small, host.constant(ifSmall), b.select(moderate, host.constant(1), host.constant(ifHuge)));
  const scale = choose(UP, DOWN);
  const [p, q] = [host.mul(lesser, scale), host.mul(greater, scale)];
  // Beside a huge product a tiny addend only breaks ties, and must not vanish.
  const addend = b.select(b.both(tinyAddend, b.invert(moderate)), z, host.mul(host.mul(z, scale), scale));

  const product = host.mul(p, q);
  const sum = host.add(product, addend);
  const rest = host.sumToOdd(host.sumError(product, addend, sum), productError(host, p, q, product));
  // The rest is NaN where the sum isn't finite, and adding a zero could change the sign of a zero.
  const result = b.select(b.apply(host.ops.lessGreater, rest, host.constant(0)), host.add(sum, rest), sum);
  const scaled = scaleBack(host, result, host.add(host.sub(sum, result), rest), scale, choose(1 / UP, 1 / DOWN));
  return b.select(b.both(finiteFactors, b.invert(host.isBelow(z, Number.POSITIVE_INFINITY))), z, scaled);
}
