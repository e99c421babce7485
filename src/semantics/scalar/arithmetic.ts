/** What the scalar ALU computes, grouped by what becomes of SCC. */
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import {
  additionOverflows,
  addWithCarry,
  bitAt,
  borrowWithBorrow,
  carryOf,
  carryWithCarry,
  extendFrom,
  halfOf,
  isNonzero,
  isZero,
  joinHalves,
  leadingSignBits,
  leadingZeros,
  lowOnes,
  masked,
  shiftedLeft,
  shiftedRight,
  signOf,
  subtractionOverflows,
  subtractWithBorrow,
} from "../bits.js";
import type { Table } from "../meaning.js";

/** 64-bit operands are wide values. `y` is also SOPK's constant, or the register that `s_bitset` changes. */
export type ScalarMeaning = (b: Builder, x: Value, y: Value, scc: Value) => Value;

interface WithScc {
  readonly result: ScalarMeaning;
  readonly scc: ScalarMeaning;
}

function magnitude(b: Builder, x: Value): Value {
  return b.maxS(x, b.sub(b.constant(0), x));
}

/** A search that starts in one word and goes on in the other. Each gives -1 if it finds nothing. */
function firstFound(b: Builder, first: Value, second: Value): Value {
  return b.minU(first, b.or(second, b.constant(32)));
}

function lowestBit64(b: Builder, low: Value, high: Value): Value {
  return firstFound(b, b.lowestBit(low), b.lowestBit(high));
}

function leadingZeros64(b: Builder, low: Value, high: Value): Value {
  return firstFound(b, leadingZeros(b, high), leadingZeros(b, low));
}

function bitCount64(b: Builder, x: Value): Value {
  return b.add(b.bitCount(b.low(x)), b.bitCount(b.high(x)));
}

function singleBit(b: Builder, position: Value): Value {
  return b.shl(b.constant(1), position);
}

function singleBit64(b: Builder, position: Value): Value {
  return b.shl64(b.constant64(1, 0), position);
}

function or64(b: Builder, x: Value, y: Value): Value {
  return b.pack(b.or(b.low(x), b.low(y)), b.or(b.high(x), b.high(y)));
}

function andNot64(b: Builder, x: Value, y: Value): Value {
  return b.pack(b.and(b.low(x), b.not(b.low(y))), b.and(b.high(x), b.not(b.high(y))));
}

/** Each of the low 16 bits, twice. */
function doubleBits(b: Builder, half: Value): Value {
  const bytes = masked(b, b.or(half, shiftedLeft(b, half, 8)), 0x00ff_00ff);
  const nibbles = masked(b, b.or(bytes, shiftedLeft(b, bytes, 4)), 0x0f0f_0f0f);
  const pairs = masked(b, b.or(nibbles, shiftedLeft(b, nibbles, 2)), 0x3333_3333);
  return b.mul(masked(b, b.or(pairs, shiftedLeft(b, pairs, 1)), 0x5555_5555), b.constant(3));
}

/** A bit for each group of four, set if the group has any. */
function quadMask(b: Builder, x: Value): Value {
  let mask = b.constant(0);
  for (let quad = 0; quad < 8; quad++) {
    mask = b.or(mask, shiftedLeft(b, b.minU(b.field(x, 4 * quad, 4), b.constant(1)), quad));
  }
  return mask;
}

/** The width that `s_bfe` asks for, which may exceed the operand's. */
function fieldWidth(b: Builder, control: Value, limit: number): Value {
  return b.minU(b.field(control, 16, 7), b.constant(limit));
}

function extract(b: Builder, x: Value, control: Value): Value {
  const width = fieldWidth(b, control, 32);
  return b.and(b.shr(x, control), b.select(b.eq(width, b.constant(32)), b.constant(-1), lowOnes(b, width)));
}

function extract64(shiftRight: ScalarMeaning): ScalarMeaning {
  return (b, x, control, scc) => {
    const width = fieldWidth(b, control, 64);
    const spare = b.sub(b.constant(64), width);
    const field = shiftRight(b, b.shl64(shiftRight(b, x, control, scc), spare), spare, scc);
    return b.select(isZero(b, width), b.constant64(0, 0), field);
  };
}

function shiftAndAdd(amount: number): WithScc {
  return {
    result: (b, x, y) => b.add(shiftedLeft(b, x, amount), y),
    scc: (b, x, y) => b.either(isNonzero(b, shiftedRight(b, x, 32 - amount)), carryOf(b, shiftedLeft(b, x, amount), y)),
  };
}

export const KEEPING_SCC: Table<ScalarMeaning> = {
  s_movk_i32: (_b, _x, constant) => constant,
  s_cmovk_i32: (b, old, constant, scc) => b.select(scc, constant, old),
  s_mul_i32: (b, x, y) => b.mul(x, y),
  s_mulk_i32: (b, x, y) => b.mul(x, y),
  s_mul_hi_u32: (b, x, y) => b.mulHighU(x, y),
  s_mul_hi_i32: (b, x, y) => b.mulHighS(x, y),
  s_bfm_b32: (b, width, offset) => b.shl(lowOnes(b, width), offset),
  s_bfm_b64: (b, width, offset) => b.shl64(b.sub64(singleBit64(b, width), b.constant64(1, 0)), offset),
  s_pack_ll_b32_b16: (b, x, y) => joinHalves(b, x, y),
  s_pack_lh_b32_b16: (b, x, y) => joinHalves(b, x, halfOf(b, y, true)),
  s_pack_hh_b32_b16: (b, x, y) => joinHalves(b, halfOf(b, x, true), halfOf(b, y, true)),
  s_brev_b32: (b, x) => b.bitReverse(x),
  s_brev_b64: (b, x) => b.pack(b.bitReverse(b.high(x)), b.bitReverse(b.low(x))),
  s_ff0_i32_b32: (b, x) => b.lowestBit(b.not(x)),
  s_ff0_i32_b64: (b, x) => lowestBit64(b, b.not(b.low(x)), b.not(b.high(x))),
  s_ff1_i32_b32: (b, x) => b.lowestBit(x),
  s_ff1_i32_b64: (b, x) => lowestBit64(b, b.low(x), b.high(x)),
  s_flbit_i32_b32: leadingZeros,
  s_flbit_i32_b64: (b, x) => leadingZeros64(b, b.low(x), b.high(x)),
  s_flbit_i32: leadingSignBits,
  s_flbit_i32_i64: (b, x) => {
    const sign = signOf(b, b.high(x));
    return leadingZeros64(b, b.xor(b.low(x), sign), b.xor(b.high(x), sign));
  },
  s_sext_i32_i8: (b, x) => b.signedField(x, 0, 8),
  s_sext_i32_i16: (b, x) => b.signedField(x, 0, 16),
  s_bitset0_b32: (b, position, old) => b.and(old, b.not(singleBit(b, position))),
  s_bitset1_b32: (b, position, old) => b.or(old, singleBit(b, position)),
  s_bitset0_b64: (b, position, old) => andNot64(b, old, singleBit64(b, position)),
  s_bitset1_b64: (b, position, old) => or64(b, old, singleBit64(b, position)),
  s_bitreplicate_b64_b32: (b, x) => b.pack(doubleBits(b, halfOf(b, x, false)), doubleBits(b, halfOf(b, x, true))),
};

/** SCC becomes whether the result is nonzero. */
export const TESTING_RESULT: Table<ScalarMeaning> = {
  s_lshl_b32: (b, x, y) => b.shl(x, y),
  s_lshr_b32: (b, x, y) => b.shr(x, y),
  s_ashr_i32: (b, x, y) => b.sar(x, y),
  s_lshl_b64: (b, x, y) => b.shl64(x, y),
  s_lshr_b64: (b, x, y) => b.shr64(x, y),
  s_ashr_i64: (b, x, y) => b.sar64(x, y),
  s_bfe_u32: extract,
  s_bfe_i32: (b, x, control) => extendFrom(b, b.sar(x, control), fieldWidth(b, control, 32)),
  s_bfe_u64: extract64((b, x, y) => b.shr64(x, y)),
  s_bfe_i64: extract64((b, x, y) => b.sar64(x, y)),
  s_abs_i32: magnitude,
  s_absdiff_i32: (b, x, y) => magnitude(b, b.sub(x, y)),
  s_bcnt0_i32_b32: (b, x) => b.bitCount(b.not(x)),
  s_bcnt0_i32_b64: (b, x) => b.sub(b.constant(64), bitCount64(b, x)),
  s_bcnt1_i32_b32: (b, x) => b.bitCount(x),
  s_bcnt1_i32_b64: bitCount64,
  s_quadmask_b32: quadMask,
  s_quadmask_b64: (b, x) => b.zeroExtend(b.or(quadMask(b, b.low(x)), shiftedLeft(b, quadMask(b, b.high(x)), 8))),
};

export const SETTING_SCC: Table<WithScc> = {
  s_add_u32: { result: (b, x, y) => b.add(x, y), scc: carryOf },
  s_sub_u32: { result: (b, x, y) => b.sub(x, y), scc: (b, x, y) => b.ltU(x, y) },
  s_add_i32: { result: (b, x, y) => b.add(x, y), scc: additionOverflows },
  s_addk_i32: { result: (b, x, y) => b.add(x, y), scc: additionOverflows },
  s_sub_i32: { result: (b, x, y) => b.sub(x, y), scc: subtractionOverflows },
  s_addc_u32: { result: addWithCarry, scc: carryWithCarry },
  s_subb_u32: { result: subtractWithBorrow, scc: borrowWithBorrow },
  s_min_i32: { result: (b, x, y) => b.minS(x, y), scc: (b, x, y) => b.ltS(x, y) },
  s_min_u32: { result: (b, x, y) => b.minU(x, y), scc: (b, x, y) => b.ltU(x, y) },
  s_max_i32: { result: (b, x, y) => b.maxS(x, y), scc: (b, x, y) => b.ltS(y, x) },
  s_max_u32: { result: (b, x, y) => b.maxU(x, y), scc: (b, x, y) => b.ltU(y, x) },
  s_lshl1_add_u32: shiftAndAdd(1),
  s_lshl2_add_u32: shiftAndAdd(2),
  s_lshl3_add_u32: shiftAndAdd(3),
  s_lshl4_add_u32: shiftAndAdd(4),
};

function bitAt64(b: Builder, x: Value, position: Value): Value {
  return isNonzero(b, masked(b, b.low(b.shr64(x, position)), 1));
}

/** These give SCC and nothing else, like the comparisons. */
export const BIT_TESTS: Table<ScalarMeaning> = {
  s_bitcmp0_b32: (b, x, position) => b.invert(bitAt(b, x, position)),
  s_bitcmp1_b32: bitAt,
  s_bitcmp0_b64: (b, x, position) => b.invert(bitAt64(b, x, position)),
  s_bitcmp1_b64: bitAt64,
};
