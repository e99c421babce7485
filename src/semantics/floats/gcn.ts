/** The float instructions that mean something else on GCN. */
import { F32 } from "../../ir/floatOperations.js";
import { SINGLE } from "../../ir/floats/format.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import { singleBits } from "../../ir/floats/numbers.js";
import type { Op } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";
import { ARITHMETIC } from "./arithmetic.js";

const MAX_TURNS = 256;
const ORDERING = /^v_(min|max|min3|max3|med3)_f(32|64)$/;

function keepingDenormals(meaning: Meaning): Meaning {
  return (b, x, y, z, mode) => meaning(b, x, y, z, overrideMode(b, mode, 0, Mode.Denormals32 | Mode.Denormals64));
}

/** A finite angle beyond the range counts as 0. */
function withinRange(op: Op): Meaning {
  return (b, x, _y, _z, mode) => {
    const isBeyond = b.both(SINGLE.isFinite(b, x), b.ltU(b.constant(singleBits(MAX_TURNS)), SINGLE.abs(b, x)));
    return b.apply(op, b.select(isBeyond, b.constant(0), x), mode);
  };
}

export const ON_GCN: Table<Meaning> = {
  ...Object.fromEntries(
    Object.keys(ARITHMETIC)
      .filter((name) => ORDERING.test(name))
      .map((name) => [name, keepingDenormals(ARITHMETIC[name])]),
  ),
  v_sin_f32: withinRange(F32.sin),
  v_cos_f32: withinRange(F32.cos),
};
