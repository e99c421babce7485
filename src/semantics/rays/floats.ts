/** The arithmetic of the ray unit, which MODE doesn't reach. */
import type { Builder } from "../../ir/builder.js";
import { F32 } from "../../ir/floatOperations.js";
import { Mode } from "../../ir/floats/mode.js";
import { singleBits } from "../../ir/floats/numbers.js";
import type { Op, Value } from "../../ir/operations.js";

/** Rounds to nearest, and flushes f32 denormals. */
const RAY_MODE: number = Mode.Denormals64;

/** x, y and z. */
export type Vector = readonly Value[];

export interface Ray {
  readonly extent: Value;
  readonly origin: Vector;
  readonly direction: Vector;
  readonly inverseDirection: Vector;
}

type Binary = (b: Builder, x: Value, y: Value) => Value;

function binary(op: Op): Binary {
  return (b, x, y) => b.apply(op, x, y, b.constant(RAY_MODE));
}

export const add: Binary = binary(F32.add);
export const sub: Binary = binary(F32.sub);
export const mul: Binary = binary(F32.mul);
export const min: Binary = binary(F32.min);
export const max: Binary = binary(F32.max);
export const less: Binary = binary(F32.less);
export const lessEqual: Binary = binary(F32.lessEqual);

export function float(b: Builder, value: number): Value {
  return b.constant(singleBits(value));
}

export function byAxis(b: Builder, operation: Binary, p: Vector, q: Vector): Vector {
  return p.map((x, axis) => operation(b, x, q[axis]));
}

export function dot(b: Builder, p: Vector, q: Vector): Value {
  return byAxis(b, mul, p, q).reduce((sum, term) => add(b, sum, term));
}

export function cross(b: Builder, p: Vector, q: Vector): Vector {
  return p.map((_, axis) => {
    const [next, last] = [(axis + 1) % 3, (axis + 2) % 3];
    return sub(b, mul(b, p[next], q[last]), mul(b, p[last], q[next]));
  });
}
