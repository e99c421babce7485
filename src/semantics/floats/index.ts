/** The vector instructions that compute on floats or convert them. */
import type { Builder } from "../../ir/builder.js";
import { F16, F32, F64 } from "../../ir/floatOperations.js";
import { hasAny, Mode, overrideMode } from "../../ir/floats/mode.js";
import type { Value } from "../../ir/operations.js";
import type { VectorMeanings } from "../meaning.js";
import { ARITHMETIC, PACKED } from "./arithmetic.js";
import { COMPARES } from "./compares.js";
import { CONVERSIONS } from "./conversions.js";
import { CUBE } from "./cube.js";
import { DIVISION, DIVISION_SCALES, DIVISION_STEPS } from "./division.js";
import { ON_GCN } from "./gcn.js";
import { DOT_PRODUCTS, MIXED } from "./mixed.js";
import { TRANSCENDENTALS } from "./transcendentals.js";

export const FLOAT_MEANINGS: VectorMeanings = {
  plain: { ...ARITHMETIC, ...COMPARES, ...CONVERSIONS, ...CUBE, ...DIVISION, ...DOT_PRODUCTS, ...TRANSCENDENTALS },
  packed: PACKED,
  withMask: DIVISION_SCALES,
  withVcc: DIVISION_STEPS,
  mixed: MIXED,
  onGcn: ON_GCN,
};

/** The power of two for each value of `omod`. */
const OMOD_POWERS: readonly number[] = [0, 1, 2, -1];

/** MODE as an instruction's output modifiers see it: the cube instructions apply `omod` in every denormal mode. */
export function outputMode(b: Builder, mnemonic: string, mode: Value): Value {
  return mnemonic in CUBE ? overrideMode(b, mode, Mode.KeepOutputs32) : mode;
}

/** `omod` acts only outside IEEE mode and where denormal results are flushed. `clamp` comes after it. */
export function applyOutputModifiers(
  b: Builder,
  typeName: "f16" | "f32" | "f64",
  value: Value,
  omod: number,
  clamp: boolean,
  mode: Value,
): Value {
  const type = typeName === "f32" ? F32 : typeName === "f16" ? F16 : F64;
  const f = type.format;
  const blocking = Mode.Ieee | f.keepOutputs;
  let result = value;
  if (omod !== 0 && !((b.constantOf(mode) ?? 0) & blocking)) {
    const scaled = b.apply(type.omod, value, f.constant(b, f.power(OMOD_POWERS[omod])), mode);
    result = b.select(hasAny(b, mode, blocking), value, scaled);
  }
  return clamp ? b.apply(type.clamp, result, mode) : result;
}
