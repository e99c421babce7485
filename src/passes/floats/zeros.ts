/** Drivers simplify x + 0 to x and x × 0 to 0 even under `NoContraction`, which is wrong for -0, ∞ and NaN. */

import type { Builder } from "../../ir/builder.js";
import type { FloatKind } from "../../ir/floatOperations.js";
import { type Format, SINGLE } from "../../ir/floats/format.js";
import type { Value } from "../../ir/operations.js";
import { roundsToNearest } from "./context.js";

/** How many of an operation's first operands a driver would simplify it for. */
export function termCount(kind: FloatKind): number {
  if (kind === "add" || kind === "sub" || kind === "mul") return 2;
  return kind === "fma" || kind === "scaledFma" || kind === "narrowingFma" ? 3 : 0;
}

/** Compilers write a product of mixed widths as an `fma` with -0, which changes no sum unless that is rounded down. */
export function addsNothing(b: Builder, term: Value, mode: number | undefined): boolean {
  return b.constantOf(term) === SINGLE.signBit && mode !== undefined && roundsToNearest(SINGLE, mode);
}

/** Makes `x`, if it is a constant that may count as zero, seem to depend on `hidden`, or else on one of the others. */
export function hideZero(b: Builder, f: Format, x: Value, other: Value, another: Value, hidden?: Value): Value {
  const top = b.constantOf(f.top(b, x));
  if (top === undefined || (top & f.infinity) !== 0) return x;
  if (hidden !== undefined) return f.or(b, x, hidden);
  const variable = f.top(b, b.constantOf(f.top(b, other)) === undefined ? other : another);
  // Of two neighbouring numbers one is even, so their product is.
  const zero = b.and(b.mul(variable, b.add(variable, b.constant(1))), b.constant(1));
  return f.or(b, x, zero);
}
