/** The steps around the Newton iterations of a correctly rounded division, and trigonometric range reduction. */
import { type DividingFloatType, F16, F32, F64, TWO_OVER_PI_SEGMENT } from "../../ir/floatOperations.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import type { Meaning, MeaningWithMask, MeaningWithVcc, Table } from "../meaning.js";
import { binary, forTypes, ternary } from "./rows.js";

/** The first source repeats either the denominator or the numerator, and is the one that is scaled. */
function scale(type: DividingFloatType): MeaningWithMask {
  const f = type.format;
  return {
    result: (b, x, denominator, numerator, mode) => {
      const factors = b.apply(type.divisionFactors, denominator, numerator);
      const isDenominator = f.wide ? b.eq64(x, denominator) : b.eq(x, denominator);
      const top = b.select(isDenominator, b.shl(factors, b.constant(16)), b.and(factors, b.constant(0xffff_0000)));
      const untouched = overrideMode(b, mode, Mode.Ieee, f.keepInputs | f.keepOutputs);
      return b.apply(type.mul, x, f.fromTop(b, top), untouched);
    },
    mask: (b, _x, denominator, numerator) => {
      const factors = b.apply(type.divisionFactors, denominator, numerator);
      return b.ne(b.field(factors, 0, 16), b.field(factors, 16, 16));
    },
  };
}

function lastStep(type: DividingFloatType): MeaningWithVcc {
  return (b, x, y, z, mode, vcc) => {
    const keeping = overrideMode(b, mode, 0, type.format.keepInputs);
    return b.select(vcc, b.apply(type.scaledFma, x, y, z, keeping), b.apply(type.fma, x, y, z, keeping));
  };
}

export const DIVISION_SCALES: Table<MeaningWithMask> = { v_div_scale_f32: scale(F32), v_div_scale_f64: scale(F64) };

export const DIVISION_STEPS: Table<MeaningWithVcc> = { v_div_fmas_f32: lastStep(F32), v_div_fmas_f64: lastStep(F64) };

export const DIVISION: Table<Meaning> = {
  ...forTypes([F16, F32, F64], (type) => ({ v_div_fixup: ternary(type.fixQuotient) })),
  v_trig_preop_f64: binary(TWO_OVER_PI_SEGMENT),
};
