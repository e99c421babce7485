/** Instructions that take f16 sources into f32 arithmetic. */
import type { Builder } from "../../ir/builder.js";
import { F16, F16_FROM_FMA, F32, F32_FROM_F16 } from "../../ir/floatOperations.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import type { Op, Value } from "../../ir/operations.js";
import type { Meaning, MixedMeaning, Table } from "../meaning.js";

function widenIf(b: Builder, isHalf: number, x: Value, mode: Value): Value {
  return isHalf ? b.apply(F32_FROM_F16, x, mode) : x;
}

function mixedFma(op: Op): MixedMeaning {
  return (b, x, y, z, mode, halves) =>
    b.apply(
      op,
      widenIf(b, halves & 1, x, mode),
      widenIf(b, halves & 2, y, mode),
      widenIf(b, halves & 4, z, mode),
      mode,
    );
}

const widenedFmaToHalf: MixedMeaning = mixedFma(F16_FROM_FMA);

const fmaToHalf: MixedMeaning = (b, x, y, z, mode, halves) =>
  (halves & 7) === 7
    ? b.apply(F16.fma, x, y, z, overrideMode(b, mode, 0, Mode.Ieee))
    : widenedFmaToHalf(b, x, y, z, mode, halves);

export const MIXED: Table<MixedMeaning> = {
  v_fma_mix_f32: mixedFma(F32.fma),
  v_fma_mixlo_f16: fmaToHalf,
  v_fma_mixhi_f16: fmaToHalf,
};

/** An f32 holds the product of two f16s exactly. */
function productOfHalves(b: Builder, x: Value, y: Value, offset: number, mode: Value): Value {
  const first = b.apply(F32_FROM_F16, b.field(x, offset, 16), mode);
  return b.apply(F32.mul, first, b.apply(F32_FROM_F16, b.field(y, offset, 16), mode), mode);
}

const dot: Meaning = (b, x, y, z, fullMode) => {
  const mode = overrideMode(b, fullMode, Mode.Denormals32, Mode.Ieee);
  const partial = b.apply(F32.add, productOfHalves(b, x, y, 0, mode), z, mode);
  return b.apply(F32.add, productOfHalves(b, x, y, 16, mode), partial, mode);
};

export const DOT_PRODUCTS: Table<Meaning> = { v_dot2_f32_f16: dot, v_dot2c_f32_f16: dot };
