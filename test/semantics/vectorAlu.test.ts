import { type Case, range, testCases, UNTOUCHED } from "./cases.js";
import {
  abs,
  fields,
  joined,
  max,
  min,
  operandsAt,
  operandWords,
  positionOf,
  RELATIONS,
  s,
  saturated,
  sorted,
  split,
  sum,
  u,
} from "./integers.js";

const THREADS = 256;
const input = operandWords(THREADS);
const suite = {
  input,
  workgroups: THREADS / 32,
  setUp: `v_mul_u32_u24 v5, 6, v3
          global_load_dwordx4 v[10:13], v5, s[0:1]
          global_load_dwordx2 v[14:15], v5, s[0:1] offset:16`,
};

type Model = (x: bigint, y: bigint, z: bigint) => bigint;

function sources(model: Model): string {
  return ["v10", "v12", "v14"].slice(0, model.length).join(", ");
}

function evaluate(model: Model, thread: number, bits: number = 32, signed: boolean = false): bigint {
  const [x, y, z] = operandsAt(input, thread).map((operand) => (signed ? s : u)(bits, operand));
  return model(x, y, z);
}

function written(assembly: string, model: Model, bits: number = 32, words: number = 1): Case {
  return [assembly, (thread) => split(evaluate(model, thread, bits), words)];
}

/** Sources are read as signed where the mnemonic ends in a signed type. */
function word(name: string, model: Model, clamp: boolean = false): Case {
  const signed = /_i\d+$/.test(name);
  const finish = (value: bigint): bigint => (clamp ? saturated(value, 32, signed) : value);
  return [
    `${name} v20, ${sources(model)}${clamp ? " clamp" : ""}`,
    (thread) => split(finish(evaluate(model, thread, 32, signed)), 1),
  ];
}

function halfResult(name: string, model: Model, clamp: boolean, thread: number, shift: bigint): bigint {
  const signed = name.endsWith("_i16");
  const [x, y, z] = operandsAt(input, thread).map((operand) => (signed ? s : u)(16, operand >> shift));
  return clamp ? saturated(model(x, y, z), 16, signed) : model(x, y, z);
}

function half(name: string, model: Model, clamp: boolean = false): Case {
  return [
    `${name} v20, ${sources(model)}${clamp ? " clamp" : ""}`,
    (thread) => split(joined([halfResult(name, model, clamp, thread, 0n), BigInt(UNTOUCHED)], 16), 1),
  ];
}

function packed(name: string, model: Model, clamp: boolean = false): Case {
  const halves = (thread: number): bigint[] => [0n, 16n].map((shift) => halfResult(name, model, clamp, thread, shift));
  return [
    `${name.replace("v_", "v_pk_").replace("_nc", "")} v20, ${sources(model)}${clamp ? " clamp" : ""}`,
    (thread) => split(joined(halves(thread), 16), 1),
  ];
}

function clampable(make: typeof word, name: string, model: Model): Case[] {
  return [make(name, model), make(name, model, true)];
}

const add: Model = (x, y) => x + y;
const sub: Model = (x, y) => x - y;
const mad: Model = (x, y, z) => x * y + z;
const five = (x: bigint): bigint => u(5, x);

function orderings(make: typeof word, type: string): Case[] {
  return [
    make(`v_min_${type}`, (x, y) => min(x, y)),
    make(`v_max_${type}`, (x, y) => max(x, y)),
    make(`v_min3_${type}`, (x, y, z) => min(x, y, z)),
    make(`v_max3_${type}`, (x, y, z) => max(x, y, z)),
    make(`v_med3_${type}`, (x, y, z) => sorted(x, y, z)[1]),
  ];
}

testCases("32-bit vector arithmetic", suite, [
  ...["u32", "i32"].flatMap((type) => [
    ...clampable(word, `v_add_nc_${type}`, add),
    ...clampable(word, `v_sub_nc_${type}`, sub),
    ...orderings(word, type),
    word(`v_mul_hi_${type}`, (x, y) => (x * y) >> 32n),
  ]),
  ...clampable(word, "v_subrev_nc_u32", (x, y) => y - x),
  ...clampable(word, "v_mul_u32_u24", (x, y) => u(24, x) * u(24, y)),
  ...clampable(word, "v_mul_i32_i24", (x, y) => s(24, x) * s(24, y)),
  ...clampable(word, "v_mad_u32_u24", (x, y, z) => u(24, x) * u(24, y) + z),
  ...clampable(word, "v_mad_i32_i24", (x, y, z) => s(24, x) * s(24, y) + z),
  ...clampable(word, "v_mad_u32_u16", (x, y, z) => u(16, x) * u(16, y) + z),
  ...clampable(word, "v_mad_i32_i16", (x, y, z) => s(16, x) * s(16, y) + z),
  word("v_mul_lo_u32", (x, y) => x * y),
  word("v_mul_hi_u32_u24", (x, y) => (u(24, x) * u(24, y)) >> 32n),
  word("v_mul_hi_i32_i24", (x, y) => (s(24, x) * s(24, y)) >> 32n),
  word("v_add3_u32", (x, y, z) => x + y + z),
  word("v_xad_u32", (x, y, z) => (x ^ y) + z),
  word("v_lshl_add_u32", (x, y, z) => (x << five(y)) + z),
  word("v_add_lshl_u32", (x, y, z) => (x + y) << five(z)),
]);

const permute: Model = (x, y, z) => {
  const bytes = fields((x << 32n) | y, 8, 8);
  const choices = [...bytes, ...[1, 3, 5, 7].map((n) => (bytes[n] >> 7n) * 255n), 0n];
  return joined(
    fields(z, 8, 4).map((selector) => choices[Number(selector)] ?? 255n),
    8,
  );
};

testCases("vector bit operations", suite, [
  word("v_not_b32", (x) => ~x),
  word("v_and_b32", (x, y) => x & y),
  word("v_or_b32", (x, y) => x | y),
  word("v_xor_b32", (x, y) => x ^ y),
  word("v_xnor_b32", (x, y) => ~(x ^ y)),
  word("v_or3_b32", (x, y, z) => x | y | z),
  word("v_xor3_b32", (x, y, z) => x ^ y ^ z),
  word("v_and_or_b32", (x, y, z) => (x & y) | z),
  word("v_lshl_or_b32", (x, y, z) => (x << five(y)) | z),
  word("v_lshlrev_b32", (x, y) => y << five(x)),
  word("v_lshrrev_b32", (x, y) => y >> five(x)),
  word("v_ashrrev_i32", (x, y) => y >> five(x)),
  word("v_alignbit_b32", (x, y, z) => ((x << 32n) | y) >> five(z)),
  word("v_alignbyte_b32", (x, y, z) => ((x << 32n) | y) >> (8n * u(2, z))),
  ...[0n, 7n, 32n].map((n) => written(`v_alignbit_b32 v20, v10, v12, ${n}`, (x, y) => ((x << 32n) | y) >> five(n))),
  word("v_bfe_u32", (x, y, z) => u(Number(five(z)), x >> five(y))),
  word("v_bfe_i32", (x, y, z) => s(Number(five(z)), x >> five(y))),
  word("v_bfi_b32", (x, y, z) => z ^ ((y ^ z) & x)),
  word("v_bfm_b32", (x, y) => ((1n << five(x)) - 1n) << five(y)),
  word("v_bfrev_b32", (x) => joined(fields(x, 1, 32).reverse(), 1)),
  word("v_bcnt_u32_b32", (x, y) => sum(fields(x, 1, 32)) + y),
  word("v_ffbl_b32", (x) => positionOf(1n, fields(x, 1, 32))),
  word("v_ffbh_u32", (x) => positionOf(1n, fields(x, 1, 32).reverse())),
  word("v_ffbh_i32", (x) => positionOf(x < 0n ? 0n : 1n, fields(x, 1, 32).reverse())),
  word("v_perm_b32", permute),
  ...[0x0504_0100n, 0x0c0d_0b08n].map((z) => written(`v_perm_b32 v20, v10, v12, ${z}`, (x, y) => permute(x, y, z))),
  word("v_cvt_pk_u16_u32", (x, y) => joined([saturated(x, 16, false), saturated(y, 16, false)], 16)),
  word("v_cvt_pk_i16_i32", (x, y) => joined([saturated(x, 16, true), saturated(y, 16, true)], 16)),
  word("v_sat_pk_u8_i16", (x) =>
    joined([saturated(s(16, x), 8, false), saturated(x >> 16n, 8, false), 0xcdn, 0xcdn], 8),
  ),
  written("v_lshlrev_b64 v[20:21], v10, v[12:13]", (x, y) => y << u(6, x), 64, 2),
  written("v_lshrrev_b64 v[20:21], v10, v[12:13]", (x, y) => y >> u(6, x), 64, 2),
  written("v_ashrrev_i64 v[20:21], v10, v[12:13]", (x, y) => s(64, y) >> u(6, x), 64, 2),
  written("v_mov_b32 v20, v10\nv_mov_b32 v21, v12\nv_swap_b32 v20, v21", (x, y) => joined([y, x], 32), 32, 2),
]);

testCases("16-bit and packed integers", suite, [
  ...[half, packed].flatMap((make) => [
    ...["u16", "i16"].flatMap((type) => [
      ...clampable(make, `v_add_nc_${type}`, add),
      ...clampable(make, `v_sub_nc_${type}`, sub),
      ...clampable(make, `v_mad_${type}`, mad),
      ...orderings(make, type).slice(0, make === half ? 5 : 2),
    ]),
    make("v_mul_lo_u16", (x, y) => x * y),
    make("v_lshlrev_b16", (x, y) => y << u(4, x)),
    make("v_lshrrev_b16", (x, y) => y >> u(4, x)),
    make("v_ashrrev_i16", (x, y) => y >> u(4, x)),
  ]),
]);

function pairs(x: bigint, y: bigint, width: number, f: (p: bigint, q: bigint, n: number) => bigint): bigint[] {
  return fields(x, width, 32 / width).map((p, n) => f(p, fields(y, width, 32 / width)[n], n));
}

const sad = (x: bigint, y: bigint, width: number = 8): bigint => sum(pairs(x, y, width, (p, q) => abs(p - q)));
const maskedSad = (x: bigint, y: bigint): bigint => sum(pairs(x, y, 8, (p, q) => (q ? abs(p - q) : 0n)));

function sliding(f: typeof maskedSad, width: number): Model {
  const totals = (x: bigint, y: bigint, z: bigint): bigint[] =>
    fields(z, width, 4).map((total, n) => total + f(x >> BigInt(8 * n), y));
  return (x, y, z) => joined(totals(x, y, width === 16 ? z : (z << 64n) | y), width);
}

function dot(width: number, extend: typeof u): Model {
  return (x, y, z) => sum(pairs(x, y, width, (p, q) => extend(width, p) * extend(width, q))) + z;
}

testCases("sums of differences and dot products", suite, [
  ...clampable(word, "v_sad_u8", (x, y, z) => sad(x, y) + z),
  ...clampable(word, "v_sad_hi_u8", (x, y, z) => (sad(x, y) << 16n) + z),
  ...clampable(word, "v_sad_u16", (x, y, z) => sad(x, y, 16) + z),
  ...clampable(word, "v_sad_u32", (x, y, z) => abs(x - y) + z),
  ...clampable(word, "v_msad_u8", (x, y, z) => maskedSad(x, y) + z),
  written("v_qsad_pk_u16_u8 v[20:21], v[10:11], v12, v[14:15]", sliding(sad, 16), 64, 2),
  written("v_mqsad_pk_u16_u8 v[20:21], v[10:11], v12, v[14:15]", sliding(maskedSad, 16), 64, 2),
  written("v_mqsad_u32_u8 v[20:23], v[10:11], v12, v[12:15]", sliding(maskedSad, 32), 64, 4),
  word("v_lerp_u8", (x, y, z) =>
    joined(
      pairs(x, y, 8, (p, q, n) => (p + q + (fields(z, 8, 4)[n] & 1n)) / 2n),
      8,
    ),
  ),
  ...[16, 8, 4].flatMap((width) => [
    ...clampable(word, `v_dot${32 / width}_u32_u${width}`, dot(width, u)),
    ...clampable(word, `v_dot${32 / width}_i32_i${width}`, dot(width, s)),
  ]),
  written("v_mov_b32 v20, v14\nv_dot4c_i32_i8 v20, v10, v12", dot(8, s)),
]);

/** The carry in is whether z is odd, and the carry out lands in the word after the result. */
function carrying(assembly: string, words: number, signed: boolean, model: Model): Case[] {
  const bits = 32 * words;
  return [false, true].map((clamp) =>
    written(
      `v_and_b32 v5, 1, v14
       v_cmp_eq_u32 vcc_lo, 1, v5
       ${assembly}${clamp ? " clamp" : ""}
       v_cndmask_b32 v${20 + words}, 0, 1, vcc_lo`,
      (x, y, z) => {
        const exact = model(u(32, x), u(32, y), z);
        return joined([clamp ? saturated(exact, bits, signed) : exact, (exact >> BigInt(bits)) & 1n], bits);
      },
      64,
      words + 1,
    ),
  );
}

testCases("carries", suite, [
  ...carrying("v_add_co_u32 v20, vcc_lo, v10, v12", 1, false, add),
  ...carrying("v_sub_co_u32 v20, vcc_lo, v10, v12", 1, false, sub),
  ...carrying("v_subrev_co_u32 v20, vcc_lo, v10, v12", 1, false, (x, y) => y - x),
  ...carrying("v_add_co_ci_u32 v20, vcc_lo, v10, v12, vcc_lo", 1, false, (x, y, z) => x + y + (z & 1n)),
  ...carrying("v_sub_co_ci_u32 v20, vcc_lo, v10, v12, vcc_lo", 1, false, (x, y, z) => x - y - (z & 1n)),
  ...carrying("v_subrev_co_ci_u32 v20, vcc_lo, v10, v12, vcc_lo", 1, false, (x, y, z) => y - x - (z & 1n)),
  ...carrying("v_mad_u64_u32 v[20:21], vcc_lo, v10, v12, v[14:15]", 2, false, mad),
  ...carrying("v_mad_i64_i32 v[20:21], vcc_lo, v10, v12, v[14:15]", 2, true, (x, y, z) =>
    mad(s(32, x), s(32, y), s(64, z)),
  ),
]);

testCases(
  "integer compares",
  suite,
  ["u16", "i16", "u32", "i32", "u64", "i64"].flatMap((type) => {
    const bits = Number(type.slice(1));
    const operands = bits === 64 ? "v[10:11], v[12:13]" : "v10, v12";
    const relations = Object.entries({ ...RELATIONS, ...(bits > 16 && { f: () => false, t: () => true }) });
    return relations.map(
      ([name, holds]): Case => [
        `v_cmp_${name}_${type} s20, ${operands}
         v_cndmask_b32 v20, 0, 1, s20
         v_cmpx_${name}_${type} ${operands}
         v_or_b32 v20, 2, v20`,
        (thread) => Number(evaluate((x, y) => (holds(x, y) ? 3n : 0n), thread, bits, type[0] === "i")),
      ],
    );
  }),
);

const SELECTS: readonly (readonly [name: string, offset: bigint, width: number])[] = [
  ...range(4).map((n) => [`BYTE_${n}`, BigInt(8 * n), 8] as const),
  ...range(2).map((n) => [`WORD_${n}`, BigInt(16 * n), 16] as const),
  ["DWORD", 0n, 32],
];
const OLD = BigInt(UNTOUCHED);
const high = (x: bigint): bigint => x >> 16n;

testCases("operand and result modifiers", suite, [
  ...SELECTS.flatMap(([name, offset, width]) => [
    written(
      `v_add_nc_u32_sdwa v20, v10, sext(v12) dst_sel:DWORD src0_sel:${name} src1_sel:${name}`,
      (x, y) => u(width, x >> offset) + s(width, y >> offset),
    ),
    written(`v_mov_b32_sdwa v20, v10 dst_sel:${name} dst_unused:UNUSED_PAD`, (x) => u(width, x) << offset),
    written(`v_mov_b32_sdwa v20, v10 dst_sel:${name} dst_unused:UNUSED_SEXT`, (x) => s(width, x) << offset),
    written(
      `v_mov_b32_sdwa v20, v10 dst_sel:${name} dst_unused:UNUSED_PRESERVE`,
      (x) => OLD ^ (u(width, x ^ OLD) << offset),
    ),
  ]),
  written("v_mad_u16 v20, v10, v12, v14 op_sel:[1,0,1,1]", (x, y, z) => joined([OLD, high(x) * y + high(z)], 16)),
  written("v_mad_u32_u16 v20, v10, v12, v14 op_sel:[0,1,0,0]", (x, y, z) => u(16, x) * high(y) + z),
  written("v_pk_add_u16 v20, v10, v12 op_sel:[1,0] op_sel_hi:[0,0]", (x, y) => joined([high(x) + y, x + y], 16)),
  written("v_pk_add_u16 v20, v10, 3", (x) => joined([x + 3n, high(x)], 16)),
  written("v_pk_add_u16 v20, v10, -3", (x) => joined([x - 3n, high(x) - 1n], 16)),
  written("v_pk_add_u16 v20, v10, 0x12345678", (x) => joined([x + 0x5678n, high(x) + 0x1234n], 16)),
  written("v_cndmask_b32_e64 v20, -v10, v12, null", (x) => x ^ (1n << 31n)),
  written("s_mov_b32 s20, -1\nv_cndmask_b32_e64 v20, v10, -|v12|, s20", (_x, y) => y | (1n << 31n)),

  ["v_add_f16 v20, 1.0, 0.5", () => 0xcdcd_3e00],
  ["v_add_f16_sdwa v20, -|2.0|, 0.5 dst_sel:DWORD dst_unused:UNUSED_PAD", () => 0xbe00],
  ["v_add_f32 v20, 1.0, 0.5 mul:4", () => 0x40c0_0000],
  ["v_add_f32 v20, 1.0, 0.5 clamp", () => 0x3f80_0000],
  ["v_add_f64 v[20:21], -|4.0|, 0x40080000", () => [0, 0xbff0_0000]],
  ["v_mov_b32 v5, 0x40003c00\nv_pk_add_f16 v20, v5, 4.0 op_sel_hi:[1,0] neg_hi:[1,0]", () => 0x4000_4500],
  ["v_mov_b32 v5, 0x40003c00\nv_mov_b32 v20, v5\nv_pk_fmac_f16 v20, v5, v5", () => 0x4600_4000],
  ["v_mov_b32 v5, 0xc0003c00\nv_fma_mix_f32 v20, |v5|, 4.0, -v5 op_sel:[1,0,0] op_sel_hi:[1,0,1]", () => 0x40e0_0000],
  ["v_fma_mixhi_f16 v20, 2.0, 4.0, 1.0 op_sel_hi:[1,0,0]", () => 0x4880_cdcd],
  ["v_mov_b32 v5, 0x40003c00\nv_dot2_f32_f16 v20, v5, v5, 1.0 neg_hi:[1,0,0]", () => 0xc000_0000],
]);
