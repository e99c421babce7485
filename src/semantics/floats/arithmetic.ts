import type { Builder } from "../../ir/builder.js";
import { F16, F32, F64, type FloatType } from "../../ir/floatOperations.js";
import { SINGLE } from "../../ir/floats/format.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import type { Value } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";
import { binary, forTypes, ternary, unary } from "./rows.js";

function fract(b: Builder, type: FloatType, x: Value, mode: Value): Value {
  const f = type.format;
  const fraction = b.apply(type.sub, x, b.apply(type.floor, x, mode), mode);
  return b.select(b.apply(type.equal, fraction, f.constant(b, f.one), mode), f.justBelow(b, f.one), fraction);
}

function median(b: Builder, type: FloatType, x: Value, y: Value, z: Value, mode: Value): Value {
  const lesser = b.apply(type.min, x, y, mode);
  const middle = b.apply(type.max, lesser, b.apply(type.min, b.apply(type.max, x, y, mode), z, mode), mode);
  const anyNaN = b.either(b.apply(type.unordered, x, y), b.apply(type.unordered, z, z));
  return b.select(anyNaN, b.apply(type.min, lesser, z, mode), middle);
}

function isZero(b: Builder, x: Value, mode: Value): Value {
  return b.apply(F32.equal, x, b.constant(0), mode);
}

/** Direct3D 9's product: zero times anything is +0. */
function legacyProduct(b: Builder, x: Value, y: Value, mode: Value): Value {
  return b.select(b.either(isZero(b, x, mode), isZero(b, y, mode)), b.constant(0), b.apply(F32.mul, x, y, mode));
}

const legacyFma: Meaning = (b, x, y, z, mode) => {
  const zero = b.either(isZero(b, x, mode), isZero(b, y, mode));
  return b.apply(F32.fma, b.select(zero, b.constant(0), x), b.select(zero, b.constant(0), y), z, mode);
};

const mad: Meaning = (b, x, y, z, mode) => {
  const flushing = overrideMode(b, mode, Mode.Denormals32);
  return b.apply(F32.add, b.apply(F32.mul, x, y, flushing), z, flushing);
};

const legacyMad: Meaning = (b, x, y, z, mode) => {
  const flushing = overrideMode(b, mode, Mode.Denormals32);
  return b.apply(F32.add, legacyProduct(b, x, y, flushing), z, flushing);
};

/** The product of Direct3D's `lit`. */
const lightingProduct: Meaning = (b, x, y, z, mode) => {
  const lowest = b.constant(0xff7f_ffff);
  const usable = b.both(b.apply(F32.less, lowest, y, mode), b.apply(F32.less, b.constant(0), z, mode));
  return b.select(usable, legacyProduct(b, x, y, mode), lowest);
};

export const ARITHMETIC: Table<Meaning> = {
  ...forTypes([F16, F32, F64], (type) => ({
    v_add: binary(type.add),
    v_mul: binary(type.mul),
    v_fma: ternary(type.fma),
    v_min: binary(type.min),
    v_max: binary(type.max),
    v_floor: unary(type.floor),
    v_ceil: unary(type.ceil),
    v_trunc: unary(type.trunc),
    v_rndne: unary(type.roundEven),
    v_fract: (b, x, _y, _z, mode) => fract(b, type, x, mode),
    v_frexp_mant: unary(type.frexpMantissa),
  })),
  ...forTypes([F16, F32], (type) => ({
    v_sub: binary(type.sub),
    v_subrev: (b, x, y, _z, mode) => b.apply(type.sub, y, x, mode),
    v_fmac: ternary(type.fma),
    v_fmaak: ternary(type.fma),
    v_fmamk: ternary(type.fma),
    v_min3: (b, x, y, z, mode) => b.apply(type.min, b.apply(type.min, x, y, mode), z, mode),
    v_max3: (b, x, y, z, mode) => b.apply(type.max, b.apply(type.max, x, y, mode), z, mode),
    v_med3: (b, x, y, z, mode) => median(b, type, x, y, z, mode),
  })),

  v_ldexp_f16: (b, x, y, _z, mode) => b.apply(F16.ldexp, x, b.signedField(y, 0, 16), mode),
  v_ldexp_f32: binary(F32.ldexp),
  v_ldexp_f64: binary(F64.ldexp),
  v_frexp_exp_i16_f16: unary(F16.frexpExponent),
  v_frexp_exp_i32_f32: unary(F32.frexpExponent),
  v_frexp_exp_i32_f64: unary(F64.frexpExponent),

  v_mad_f32: mad,
  v_mac_f32: mad,
  v_madak_f32: mad,
  v_madmk_f32: mad,
  v_mad_legacy_f32: legacyMad,
  v_mac_legacy_f32: legacyMad,
  v_fma_legacy_f32: legacyFma,
  v_fmac_legacy_f32: legacyFma,
  v_mul_legacy_f32: (b, x, y, _z, mode) => legacyProduct(b, x, y, mode),
  v_mullit_f32: lightingProduct,
  v_min_legacy_f32: (b, x, y, _z, mode) => SINGLE.input(b, b.select(b.apply(F32.less, x, y, mode), x, y), mode),
  v_max_legacy_f32: (b, x, y, _z, mode) => SINGLE.input(b, b.select(b.apply(F32.lessEqual, y, x, mode), x, y), mode),
};

export const PACKED: Table<Meaning> = {
  v_pk_add_f16: binary(F16.add),
  v_pk_mul_f16: binary(F16.mul),
  v_pk_fma_f16: ternary(F16.fma),
  v_pk_fmac_f16: ternary(F16.fma),
  v_pk_min_f16: binary(F16.min),
  v_pk_max_f16: binary(F16.max),
};
