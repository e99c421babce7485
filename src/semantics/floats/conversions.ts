import type { Builder } from "../../ir/builder.js";
import { F16, F16_FROM_F32, F32, F32_FROM_F16, F32_FROM_F64, F64, F64_FROM_F32 } from "../../ir/floatOperations.js";
import { HALF } from "../../ir/floats/format.js";
import { Mode, overrideMode } from "../../ir/floats/mode.js";
import { singleBits } from "../../ir/floats/numbers.js";
import type { Value } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";
import { unary } from "./rows.js";

/** Adding this rounds a small number to a whole one, and leaves that in the low bits. */
const ROUNDER = 0xc0_0000;

function float(b: Builder, value: number): Value {
  return b.constant(singleBits(value));
}

function nearest(b: Builder, mode: Value): Value {
  return overrideMode(b, mode, Mode.Round32 | Mode.Ieee);
}

function halves(b: Builder, low: Value, high: Value): Value {
  return b.or(low, b.shl(high, b.constant(16)));
}

/** A NaN gives 0. */
function within(b: Builder, x: Value, lowest: number, highest: number, mode: Value): Value {
  const below = b.select(b.apply(F32.lessEqual, x, float(b, lowest), mode), float(b, lowest), b.constant(0));
  const capped = b.select(b.apply(F32.less, x, float(b, highest), mode), x, float(b, highest));
  return b.select(b.apply(F32.less, float(b, lowest), x, mode), capped, below);
}

function toNormalized(b: Builder, x: Value, signed: boolean, mode: Value): Value {
  const bounded = within(b, x, signed ? -1 : 0, 1, mode);
  const scale = float(b, signed ? 0x7fff : 0xffff);
  return b.field(b.apply(F32.fma, bounded, scale, float(b, ROUNDER), nearest(b, mode)), 0, 16);
}

function halfToNormalized(b: Builder, x: Value, signed: boolean, mode: Value): Value {
  return toNormalized(b, b.apply(F32_FROM_F16, x, mode), signed, mode);
}

/** Converts `x` into byte `y` of `z`. */
const intoByte: Meaning = (b, x, y, z, mode) => {
  const byte = b.field(b.apply(F32.add, within(b, x, 0, 255, mode), float(b, ROUNDER), mode), 0, 8);
  const shift = b.shl(y, b.constant(3));
  return b.or(b.and(z, b.not(b.shl(b.constant(0xff), shift))), b.shl(byte, shift));
};

function fromByte(index: number): Meaning {
  return (b, x, _y, _z, mode) => b.apply(F32.fromUnsigned, b.field(x, 8 * index, 8), nearest(b, mode));
}

/** floor(x + 0.5), without rounding that sum. */
const roundHalfUp: Meaning = (b, x, _y, _z, mode) => {
  const floor = b.apply(F32.floor, x, mode);
  const up = b.apply(F32.lessEqual, float(b, 0.5), b.apply(F32.sub, x, floor, nearest(b, mode)), mode);
  return b.add(b.apply(F32.toSigned, floor), b.toWord(up));
};

export const CONVERSIONS: Table<Meaning> = {
  v_cvt_f16_f32: unary(F16_FROM_F32),
  v_cvt_f32_f16: unary(F32_FROM_F16),
  v_cvt_f32_f64: unary(F32_FROM_F64),
  v_cvt_f64_f32: unary(F64_FROM_F32),
  v_cvt_pkrtz_f16_f32: (b, x, y, _z, mode) => {
    const towardZero = overrideMode(b, mode, 0, Mode.Round64);
    return halves(b, b.apply(F16_FROM_F32, x, towardZero), b.apply(F16_FROM_F32, y, towardZero));
  },
  v_pack_b32_f16: (b, x, y, _z, mode) => halves(b, HALF.input(b, x, mode), HALF.input(b, y, mode)),

  v_cvt_f16_i16: (b, x, _y, _z, mode) => b.apply(F16.fromSigned, b.signedField(x, 0, 16), mode),
  v_cvt_f16_u16: unary(F16.fromUnsigned),
  v_cvt_f32_i32: unary(F32.fromSigned),
  v_cvt_f32_u32: unary(F32.fromUnsigned),
  v_cvt_f64_i32: unary(F64.fromSigned),
  v_cvt_f64_u32: unary(F64.fromUnsigned),
  v_cvt_f32_ubyte0: fromByte(0),
  v_cvt_f32_ubyte1: fromByte(1),
  v_cvt_f32_ubyte2: fromByte(2),
  v_cvt_f32_ubyte3: fromByte(3),
  v_cvt_off_f32_i4: (b, x, _y, _z, mode) =>
    b.apply(F32.mul, b.apply(F32.fromSigned, b.signedField(x, 0, 4), mode), float(b, 1 / 16), mode),

  v_cvt_i16_f16: (b, x) => b.minS(b.maxS(b.apply(F16.toSigned, x), b.constant(-0x8000)), b.constant(0x7fff)),
  v_cvt_u16_f16: (b, x) => b.minU(b.apply(F16.toUnsigned, x), b.constant(0xffff)),
  v_cvt_i32_f32: (b, x) => b.apply(F32.toSigned, x),
  v_cvt_u32_f32: (b, x) => b.apply(F32.toUnsigned, x),
  v_cvt_i32_f64: (b, x) => b.apply(F64.toSigned, x),
  v_cvt_u32_f64: (b, x) => b.apply(F64.toUnsigned, x),
  v_cvt_flr_i32_f32: (b, x, _y, _z, mode) => b.apply(F32.toSigned, b.apply(F32.floor, x, mode)),
  v_cvt_rpi_i32_f32: roundHalfUp,

  v_cvt_pk_u8_f32: intoByte,
  v_cvt_pkaccum_u8_f32: intoByte,
  v_cvt_norm_i16_f16: (b, x, _y, _z, mode) => halfToNormalized(b, x, true, mode),
  v_cvt_norm_u16_f16: (b, x, _y, _z, mode) => halfToNormalized(b, x, false, mode),
  v_cvt_pknorm_i16_f16: (b, x, y, _z, mode) =>
    halves(b, halfToNormalized(b, x, true, mode), halfToNormalized(b, y, true, mode)),
  v_cvt_pknorm_u16_f16: (b, x, y, _z, mode) =>
    halves(b, halfToNormalized(b, x, false, mode), halfToNormalized(b, y, false, mode)),
  v_cvt_pknorm_i16_f32: (b, x, y, _z, mode) =>
    halves(b, toNormalized(b, x, true, mode), toNormalized(b, y, true, mode)),
  v_cvt_pknorm_u16_f32: (b, x, y, _z, mode) =>
    halves(b, toNormalized(b, x, false, mode), toNormalized(b, y, false, mode)),
};
