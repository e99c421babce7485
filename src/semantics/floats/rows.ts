/** Shorthands for the rows of the float tables. */
import type { FloatType } from "../../ir/floatOperations.js";
import type { Op } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";

export function unary(op: Op): Meaning {
  return (b, x, _y, _z, mode) => b.apply(op, x, mode);
}

export function binary(op: Op): Meaning {
  return (b, x, y, _z, mode) => b.apply(op, x, y, mode);
}

export function ternary(op: Op): Meaning {
  return (b, x, y, z, mode) => b.apply(op, x, y, z, mode);
}

/** The same rows for several widths, each name with its width's suffix. */
export function forTypes<T extends FloatType>(
  types: readonly T[],
  rowsOf: (type: T) => Table<Meaning>,
): Table<Meaning> {
  const table: Record<string, Meaning> = {};
  for (const type of types) {
    for (const [stem, meaning] of Object.entries(rowsOf(type))) table[`${stem}_${type.format.name}`] = meaning;
  }
  return table;
}
