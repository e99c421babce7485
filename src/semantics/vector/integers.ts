/** What the vector ALU computes on integers. The comparisons are in `../comparisons.ts`. */
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import {
  addWithCarry,
  borrowWithBorrow,
  carryOf,
  carryWithCarry,
  extendFrom,
  isNegative,
  joinHalves,
  leadingSignBits,
  leadingZeros,
  lowOnes,
  masked,
  shiftedLeft,
  signExtend,
  signOf,
  subtractWithBorrow,
} from "../bits.js";
import type { Meaning, MeaningWithMask, Table, VectorMeanings } from "../meaning.js";
import {
  averageBytes,
  byteDistances,
  distance,
  dot,
  halfDistances,
  maskedByteDistances,
  permuteBytes,
  saturatingDot,
  slidingDistances,
} from "./bytes.js";
import {
  addSaturatingS,
  addSaturatingU,
  between,
  limitToward,
  narrowS,
  narrowU,
  saturateI16,
  saturateU16,
  subtractSaturatingS,
  subtractSaturatingU,
} from "./saturation.js";

const u24 = (b: Builder, x: Value): Value => masked(b, x, 0xff_ffff);
const i24 = (b: Builder, x: Value): Value => b.signedField(x, 0, 24);
const i16 = (b: Builder, x: Value): Value => b.signedField(x, 0, 16);

function productU(b: Builder, x: Value, y: Value): Value {
  return b.mul64(b.zeroExtend(x), b.zeroExtend(y));
}

function productS(b: Builder, x: Value, y: Value): Value {
  return b.mul64(signExtend(b, x), signExtend(b, y));
}

function medianU(b: Builder, x: Value, y: Value, z: Value): Value {
  return b.maxU(b.minU(x, y), b.minU(b.maxU(x, y), z));
}

function medianS(b: Builder, x: Value, y: Value, z: Value): Value {
  return b.maxS(b.minS(x, y), b.minS(b.maxS(x, y), z));
}

/** 32 bits of the pair, from bit `amount` modulo 32. The two steps keep a shift by 32 from wrapping. */
function funnelShift(b: Builder, high: Value, low: Value, amount: Value): Value {
  const known = b.constantOf(amount);
  if (known === undefined) return b.or(b.shr(low, amount), b.shl(shiftedLeft(b, high, 1), b.not(amount)));
  return (known & 31) === 0 ? low : b.or(b.shr(low, amount), shiftedLeft(b, high, 32 - (known & 31)));
}

function multiplyAddU64(b: Builder, x: Value, y: Value, z: Value): Value {
  return b.add64(productU(b, x, y), z);
}

function multiplyAddI64(b: Builder, x: Value, y: Value, z: Value): Value {
  return b.add64(productS(b, x, y), z);
}

function multiplyAddCarries(b: Builder, x: Value, y: Value, z: Value): Value {
  return b.ltU64(multiplyAddU64(b, x, y, z), z);
}

/** Bit 64 of the signed sum, which is its true sign. */
function multiplyAddIsNegative(b: Builder, x: Value, y: Value, z: Value): Value {
  const signsDiffer = isNegative(b, b.xor(b.high(productS(b, x, y)), b.high(z)));
  return b.differ(signsDiffer, b.ltU64(multiplyAddI64(b, x, y, z), z));
}

function multiplyAddSaturatingI64(b: Builder, x: Value, y: Value, z: Value): Value {
  const sum = multiplyAddI64(b, x, y, z);
  const overflows = b.differ(multiplyAddIsNegative(b, x, y, z), isNegative(b, b.high(sum)));
  return b.select(overflows, b.pack(b.not(signOf(b, b.high(z))), limitToward(b, b.high(z))), sum);
}

const WORDS: Table<Meaning> = {
  v_mov_b32: (_b, x) => x,
  v_cndmask_b32: (b, x, y, chosen) => b.select(chosen, y, x),

  v_add_nc_u32: (b, x, y) => b.add(x, y),
  v_add_nc_i32: (b, x, y) => b.add(x, y),
  v_sub_nc_u32: (b, x, y) => b.sub(x, y),
  v_sub_nc_i32: (b, x, y) => b.sub(x, y),
  v_subrev_nc_u32: (b, x, y) => b.sub(y, x),
  v_add3_u32: (b, x, y, z) => b.add(b.add(x, y), z),
  v_xad_u32: (b, x, y, z) => b.add(b.xor(x, y), z),
  v_lshl_add_u32: (b, x, y, z) => b.add(b.shl(x, y), z),
  v_add_lshl_u32: (b, x, y, z) => b.shl(b.add(x, y), z),

  v_mul_lo_u32: (b, x, y) => b.mul(x, y),
  v_mul_lo_i32: (b, x, y) => b.mul(x, y),
  v_mul_hi_u32: (b, x, y) => b.mulHighU(x, y),
  v_mul_hi_i32: (b, x, y) => b.mulHighS(x, y),
  v_mul_u32_u24: (b, x, y) => b.mul(u24(b, x), u24(b, y)),
  v_mul_i32_i24: (b, x, y) => b.mul(i24(b, x), i24(b, y)),
  v_mul_hi_u32_u24: (b, x, y) => b.mulHighU(u24(b, x), u24(b, y)),
  v_mul_hi_i32_i24: (b, x, y) => b.mulHighS(i24(b, x), i24(b, y)),
  v_mad_u32_u24: (b, x, y, z) => b.add(b.mul(u24(b, x), u24(b, y)), z),
  v_mad_i32_i24: (b, x, y, z) => b.add(b.mul(i24(b, x), i24(b, y)), z),
  v_mad_u32_u16: (b, x, y, z) => b.add(b.mul(x, y), z),
  v_mad_i32_i16: (b, x, y, z) => b.add(b.mul(i16(b, x), i16(b, y)), z),

  v_min_u32: (b, x, y) => b.minU(x, y),
  v_min_i32: (b, x, y) => b.minS(x, y),
  v_max_u32: (b, x, y) => b.maxU(x, y),
  v_max_i32: (b, x, y) => b.maxS(x, y),
  v_min3_u32: (b, x, y, z) => b.minU(b.minU(x, y), z),
  v_min3_i32: (b, x, y, z) => b.minS(b.minS(x, y), z),
  v_max3_u32: (b, x, y, z) => b.maxU(b.maxU(x, y), z),
  v_max3_i32: (b, x, y, z) => b.maxS(b.maxS(x, y), z),
  v_med3_u32: medianU,
  v_med3_i32: medianS,

  v_not_b32: (b, x) => b.not(x),
  v_and_b32: (b, x, y) => b.and(x, y),
  v_or_b32: (b, x, y) => b.or(x, y),
  v_xor_b32: (b, x, y) => b.xor(x, y),
  v_xnor_b32: (b, x, y) => b.not(b.xor(x, y)),
  v_or3_b32: (b, x, y, z) => b.or(b.or(x, y), z),
  v_xor3_b32: (b, x, y, z) => b.xor(b.xor(x, y), z),
  v_and_or_b32: (b, x, y, z) => b.or(b.and(x, y), z),
  v_lshl_or_b32: (b, x, y, z) => b.or(b.shl(x, y), z),

  v_lshlrev_b32: (b, amount, x) => b.shl(x, amount),
  v_lshrrev_b32: (b, amount, x) => b.shr(x, amount),
  v_ashrrev_i32: (b, amount, x) => b.sar(x, amount),
  v_lshlrev_b64: (b, amount, x) => b.shl64(x, amount),
  v_lshrrev_b64: (b, amount, x) => b.shr64(x, amount),
  v_ashrrev_i64: (b, amount, x) => b.sar64(x, amount),
  v_lshl_b32: (b, x, amount) => b.shl(x, amount),
  v_lshr_b32: (b, x, amount) => b.shr(x, amount),
  v_ashr_i32: (b, x, amount) => b.sar(x, amount),
  v_lshl_b64: (b, x, amount) => b.shl64(x, amount),
  v_lshr_b64: (b, x, amount) => b.shr64(x, amount),
  v_ashr_i64: (b, x, amount) => b.sar64(x, amount),
  v_alignbit_b32: funnelShift,
  v_alignbyte_b32: (b, high, low, bytes) => funnelShift(b, high, low, shiftedLeft(b, bytes, 3)),

  v_bfe_u32: (b, x, offset, width) => b.and(b.shr(x, offset), lowOnes(b, width)),
  v_bfe_i32: (b, x, offset, width) => extendFrom(b, b.sar(x, offset), masked(b, width, 31)),
  v_bfi_b32: (b, mask, x, y) => b.or(b.and(mask, x), b.and(b.not(mask), y)),
  v_bfm_b32: (b, width, offset) => b.shl(lowOnes(b, width), offset),
  v_bfrev_b32: (b, x) => b.bitReverse(x),
  v_bcnt_u32_b32: (b, x, y) => b.add(b.bitCount(x), y),
  v_ffbl_b32: (b, x) => b.lowestBit(x),
  v_ffbh_u32: leadingZeros,
  v_ffbh_i32: leadingSignBits,

  v_perm_b32: permuteBytes,
  v_lerp_u8: averageBytes,
  v_cvt_pk_u16_u32: (b, x, y) => joinHalves(b, saturateU16(b, x), saturateU16(b, y)),
  v_cvt_pk_i16_i32: (b, x, y) => joinHalves(b, saturateI16(b, x), saturateI16(b, y)),
  v_sat_pk_u8_i16: (b, x) =>
    b.or(between(b, i16(b, x), 0, 0xff), shiftedLeft(b, between(b, b.signedField(x, 16, 16), 0, 0xff), 8)),

  v_sad_u8: (b, x, y, z) => b.add(byteDistances(b, x, y), z),
  v_sad_hi_u8: (b, x, y, z) => b.add(shiftedLeft(b, byteDistances(b, x, y), 16), z),
  v_sad_u16: (b, x, y, z) => b.add(halfDistances(b, x, y), z),
  v_sad_u32: (b, x, y, z) => b.add(distance(b, x, y), z),
  v_msad_u8: (b, x, y, z) => b.add(maskedByteDistances(b, x, y), z),
  v_qsad_pk_u16_u8: slidingDistances(byteDistances, false),
  v_mqsad_pk_u16_u8: slidingDistances(maskedByteDistances, false),

  v_dot2_u32_u16: dot(16, false),
  v_dot2_i32_i16: dot(16, true),
  v_dot4_u32_u8: dot(8, false),
  v_dot4_i32_i8: dot(8, true),
  v_dot4c_i32_i8: dot(8, true),
  v_dot8_u32_u4: dot(4, false),
  v_dot8_i32_i4: dot(4, true),
};

const HALVES: Table<Meaning> = {
  v_add_nc_u16: WORDS.v_add_nc_u32,
  v_add_nc_i16: WORDS.v_add_nc_u32,
  v_sub_nc_u16: WORDS.v_sub_nc_u32,
  v_sub_nc_i16: WORDS.v_sub_nc_u32,
  v_mul_lo_u16: WORDS.v_mul_lo_u32,
  v_mad_u16: WORDS.v_mad_u32_u16,
  v_mad_i16: WORDS.v_mad_u32_u16,
  v_lshlrev_b16: (b, amount, x) => b.shl(x, masked(b, amount, 15)),
  v_lshrrev_b16: (b, amount, x) => b.shr(x, masked(b, amount, 15)),
  v_ashrrev_i16: (b, amount, x) => b.sar(i16(b, x), masked(b, amount, 15)),
  v_min_u16: WORDS.v_min_u32,
  v_max_u16: WORDS.v_max_u32,
  v_min3_u16: WORDS.v_min3_u32,
  v_max3_u16: WORDS.v_max3_u32,
  v_med3_u16: medianU,
  v_min_i16: (b, x, y) => b.minS(i16(b, x), i16(b, y)),
  v_max_i16: (b, x, y) => b.maxS(i16(b, x), i16(b, y)),
  v_min3_i16: (b, x, y, z) => b.minS(b.minS(i16(b, x), i16(b, y)), i16(b, z)),
  v_max3_i16: (b, x, y, z) => b.maxS(b.maxS(i16(b, x), i16(b, y)), i16(b, z)),
  v_med3_i16: (b, x, y, z) => medianS(b, i16(b, x), i16(b, y), i16(b, z)),
};

const WITH_CARRY: Table<MeaningWithMask> = {
  v_add_co_u32: { result: WORDS.v_add_nc_u32, mask: carryOf },
  v_sub_co_u32: { result: WORDS.v_sub_nc_u32, mask: (b, x, y) => b.ltU(x, y) },
  v_subrev_co_u32: { result: WORDS.v_subrev_nc_u32, mask: (b, x, y) => b.ltU(y, x) },
  v_add_co_ci_u32: { result: addWithCarry, mask: carryWithCarry },
  v_sub_co_ci_u32: { result: subtractWithBorrow, mask: borrowWithBorrow },
  v_subrev_co_ci_u32: {
    result: (b, x, y, borrow) => subtractWithBorrow(b, y, x, borrow),
    mask: (b, x, y, borrow) => borrowWithBorrow(b, y, x, borrow),
  },
  v_mad_u64_u32: { result: multiplyAddU64, mask: multiplyAddCarries },
  v_mad_i64_i32: { result: multiplyAddI64, mask: multiplyAddIsNegative },
};

const CLAMPED: Table<Meaning> = {
  v_add_nc_u32: addSaturatingU,
  v_add_co_u32: addSaturatingU,
  v_sub_nc_u32: subtractSaturatingU,
  v_sub_co_u32: subtractSaturatingU,
  v_subrev_nc_u32: (b, x, y) => subtractSaturatingU(b, y, x),
  v_subrev_co_u32: (b, x, y) => subtractSaturatingU(b, y, x),
  v_add_co_ci_u32: (b, x, y, carry) => addSaturatingU(b, addSaturatingU(b, x, y), b.toWord(carry)),
  v_sub_co_ci_u32: (b, x, y, borrow) => subtractSaturatingU(b, subtractSaturatingU(b, x, y), b.toWord(borrow)),
  v_subrev_co_ci_u32: (b, x, y, borrow) => subtractSaturatingU(b, subtractSaturatingU(b, y, x), b.toWord(borrow)),
  v_add_nc_i32: addSaturatingS,
  v_sub_nc_i32: subtractSaturatingS,

  v_mul_u32_u24: (b, x, y) => narrowU(b, productU(b, u24(b, x), u24(b, y))),
  v_mul_i32_i24: (b, x, y) => narrowS(b, productS(b, i24(b, x), i24(b, y))),
  v_mad_u32_u24: (b, x, y, z) => narrowU(b, multiplyAddU64(b, u24(b, x), u24(b, y), b.zeroExtend(z))),
  v_mad_i32_i24: (b, x, y, z) => narrowS(b, multiplyAddI64(b, i24(b, x), i24(b, y), signExtend(b, z))),
  v_mad_u32_u16: (b, x, y, z) => addSaturatingU(b, b.mul(x, y), z),
  v_mad_i32_i16: (b, x, y, z) => addSaturatingS(b, b.mul(i16(b, x), i16(b, y)), z),
  v_mad_u64_u32: (b, x, y, z) =>
    b.select(multiplyAddCarries(b, x, y, z), b.constant64(-1, -1), multiplyAddU64(b, x, y, z)),
  v_mad_i64_i32: multiplyAddSaturatingI64,

  v_add_nc_u16: (b, x, y) => saturateU16(b, b.add(x, y)),
  v_sub_nc_u16: subtractSaturatingU,
  v_add_nc_i16: (b, x, y) => saturateI16(b, b.add(i16(b, x), i16(b, y))),
  v_sub_nc_i16: (b, x, y) => saturateI16(b, b.sub(i16(b, x), i16(b, y))),
  v_mad_u16: (b, x, y, z) => saturateU16(b, b.add(b.mul(x, y), z)),
  v_mad_i16: (b, x, y, z) => saturateI16(b, b.add(b.mul(i16(b, x), i16(b, y)), i16(b, z))),

  v_sad_u8: (b, x, y, z) => addSaturatingU(b, byteDistances(b, x, y), z),
  v_sad_hi_u8: (b, x, y, z) => addSaturatingU(b, shiftedLeft(b, byteDistances(b, x, y), 16), z),
  v_sad_u16: (b, x, y, z) => addSaturatingU(b, halfDistances(b, x, y), z),
  v_sad_u32: (b, x, y, z) => addSaturatingU(b, distance(b, x, y), z),
  v_msad_u8: (b, x, y, z) => addSaturatingU(b, maskedByteDistances(b, x, y), z),
  v_qsad_pk_u16_u8: slidingDistances(byteDistances, true),
  v_mqsad_pk_u16_u8: slidingDistances(maskedByteDistances, true),

  v_dot2_u32_u16: saturatingDot(16, false),
  v_dot2_i32_i16: saturatingDot(16, true),
  v_dot4_u32_u8: saturatingDot(8, false),
  v_dot4_i32_i8: saturatingDot(8, true),
  v_dot8_u32_u4: saturatingDot(4, false),
  v_dot8_i32_i4: saturatingDot(4, true),
};

/** The packed twin of each 16-bit instruction in a table: `v_add_nc_u16` gives `v_pk_add_u16`. */
function packedTwins(table: Table<Meaning>): Table<Meaning> {
  const halves = Object.keys(table).filter((name) => name in HALVES);
  return Object.fromEntries(halves.map((name) => [name.replace("v_", "v_pk_").replace("_nc", ""), table[name]]));
}

export const INTEGER_MEANINGS: VectorMeanings = {
  plain: { ...WORDS, ...HALVES },
  packed: packedTwins(HALVES),
  withMask: WITH_CARRY,
  clamped: { ...CLAMPED, ...packedTwins(CLAMPED) },
};
