/** From a direction to a cube map's face and the coordinates on it. */
import type { Builder } from "../../ir/builder.js";
import { F32 } from "../../ir/floatOperations.js";
import { SINGLE } from "../../ir/floats/format.js";
import { singleBits } from "../../ir/floats/numbers.js";
import type { Value } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";

/** Takes the value for the longest axis. z wins a tie, and then y. */
function byMajorAxis(b: Builder, x: Value, y: Value, z: Value, mode: Value, ifX: Value, ifY: Value, ifZ: Value): Value {
  const zLeads = b.both(reaches(b, z, x, mode), reaches(b, z, y, mode));
  return b.select(zLeads, ifZ, b.select(reaches(b, y, x, mode), ifY, ifX));
}

function reaches(b: Builder, axis: Value, other: Value, mode: Value): Value {
  return b.apply(F32.lessEqual, SINGLE.abs(b, other), SINGLE.abs(b, axis), mode);
}

function isNegative(b: Builder, axis: Value, mode: Value): Value {
  return b.apply(F32.less, axis, b.constant(0), mode);
}

function face(b: Builder, axis: Value, positive: number, mode: Value): Value {
  return b.select(isNegative(b, axis, mode), b.constant(singleBits(positive + 1)), b.constant(singleBits(positive)));
}

function mirrored(b: Builder, value: Value, axis: Value, mode: Value): Value {
  return b.select(isNegative(b, axis, mode), SINGLE.neg(b, value), value);
}

export const CUBE: Table<Meaning> = {
  v_cubeid_f32: (b, x, y, z, mode) =>
    byMajorAxis(b, x, y, z, mode, face(b, x, 0, mode), face(b, y, 2, mode), face(b, z, 4, mode)),
  v_cubesc_f32: (b, x, y, z, mode) =>
    byMajorAxis(b, x, y, z, mode, mirrored(b, SINGLE.neg(b, z), x, mode), x, mirrored(b, x, z, mode)),
  v_cubetc_f32: (b, x, y, z, mode) =>
    byMajorAxis(b, x, y, z, mode, SINGLE.neg(b, y), mirrored(b, z, y, mode), SINGLE.neg(b, y)),
  v_cubema_f32: (b, x, y, z, mode) => {
    const major = byMajorAxis(b, x, y, z, mode, x, y, z);
    return b.apply(F32.add, major, major, mode);
  },
};
