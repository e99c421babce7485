/** The data registers of a formatted or an image instruction: one component in each, or under `d16` two. */
import { NO_VALUE, type Value } from "../../ir/operations.js";
import { halfOf, joinHalves } from "../bits.js";
import type { Machine } from "../machine.js";
import { readVgpr, writeVgpr } from "../registers.js";
import { writeHalf } from "../vector/operands.js";
import { narrowComponent, widenComponent } from "./channels.js";
import { Part } from "./transfer.js";

/** Where the components lie. `part` is that of the first, and `kind` the format's `NumberKind`, or `NO_VALUE` to leave halves as they are. */
export interface DataRegisters {
  readonly first: number;
  readonly part: Part;
  readonly kind: Value;
}

export function readComponent(m: Machine, { first, part, kind }: DataRegisters, index: number): Value {
  if (part === Part.Whole) return readVgpr(m, first + index);
  const high = part === Part.HighHalf || (index & 1) === 1;
  const half = halfOf(m.b, readVgpr(m, first + (index >> 1)), high);
  return kind === NO_VALUE ? half : widenComponent(m.b, kind, half);
}

/** Gives how many registers it wrote. A half that gets no component stays as it was. */
export function writeComponents(m: Machine, to: DataRegisters, values: readonly Value[], enabled: Value): number {
  const { b } = m;
  const { first, part, kind } = to;
  if (part === Part.Whole) {
    for (let index = 0; index < values.length; index++) writeVgpr(m, first + index, values[index], enabled);
    return values.length;
  }
  const halves = kind === NO_VALUE ? values : values.map((value) => narrowComponent(b, kind, value));
  for (let index = 0; index < values.length; index += 2) {
    const register = first + (index >> 1);
    const half = halves[index];
    if (index + 1 === values.length) writeHalf(m, register, half, part === Part.HighHalf, enabled);
    else writeVgpr(m, register, joinHalves(b, half, halves[index + 1]), enabled);
  }
  return (values.length + 1) >> 1;
}
