/** Values worked out from the manuals, which must hold on the interpreter and at both levels on the device. */
import { describe, expect, test } from "vitest";
import { DOUBLE, HALF, SINGLE } from "../../src/ir/floats/format.js";
import { GAME_MODE, type ProgramOptions } from "../support/program.js";
import { Cases, distance, hex } from "./cases.js";
import { RUNS, runSnippets } from "./lanes.js";
import {
  decode,
  encode,
  infinity,
  isNotANumber,
  type Layout,
  minNormal,
  over,
  plus,
  signBit,
  times,
} from "./rationals.js";

const double = (value: number) => new BigUint64Array(Float64Array.of(value).buffer)[0];
const single = (value: number) => BigInt(new Uint32Array(Float32Array.of(value).buffer)[0]);
const half = (value: number) => encode(HALF, decode(DOUBLE, double(value)));
const halves = (low: number, high: number) => half(low) | (half(high) << 16n);
const fromSingle = (bits: bigint) => new Float32Array(Uint32Array.of(Number(bits)).buffer)[0];

/** A number stands for its f32, and a BigInt for its bits. */
type Operand = number | bigint;
type Row = [instruction: string, sources: Operand[], result: Operand];
const bitsOf = (operand: Operand) => (typeof operand === "number" ? single(operand) : BigInt.asUintN(64, operand));

const [NAN, INF, MAX] = [Number.NaN, Number.POSITIVE_INFINITY, 3.4028234663852886e38];
const compared = (instruction: string) => `${instruction}\nv_cndmask_b32_e64 v4, 0, 1, vcc_lo`;
const each = (instruction: string, ...rows: Operand[][]) =>
  rows.map((row): Row => [instruction, row.slice(0, -1), row[row.length - 1]]);

const RDNA2: Row[] = [
  ...each("v_add_f32 v4, v10, 0", [-0, 0]),
  ...each("v_sub_f32 v4, 0, v10", [0, 0], [2, -2]),
  ...each("v_subrev_f32 v4, v10, v12", [1, 4, 3]),
  ...each("v_mul_f32 v4, 0, v10", [-3, -0]),
  ...each("v_fma_f32 v4, v10, v12, 0", [-0, 1, 0]),
  ...each("v_add_f16 v4, 0, v10", [half(-0), 0n]),
  ...each("v_mul_f64 v[4:5], v[10:11], 0", [double(-3), double(-0)]),
  ...each(compared("v_sub_f32 v6, v10, v10\nv_cmp_u_f32 vcc_lo, v6, v6"), [INF, 1n], [1, 0n]),
  ...each(compared("v_cmp_eq_f32 vcc_lo, v10, v10"), [NAN, 0n], [1, 1n]),
  ...each("v_add_f32 v4, v10, v12 clamp", [NAN, 0, 0], [2, 3, 1], [-2, 1, 0], [0.25, 0.25, 0.5], [-0, -0, 0]),
  ...each("v_mul_f32 v4, v10, v12 mul:4", [2, 3, 24], [-0, 1, 0]),
  ...each("v_mul_f32 v4, v10, v12 clamp div:2", [1.5, 1, 0.75]),
  ...each("v_mul_f64 v[4:5], v[10:11], v[12:13] mul:2", [double(2), double(3), double(6)]),
  ...each("v_mul_legacy_f32 v4, v10, v12", [-0, NAN, 0], [INF, 0, 0], [2, -3, -6]),
  ...each("v_fma_legacy_f32 v4, v10, v12, v14", [0, INF, 5, 5], [2, 3, 1, 7]),
  ...each("v_mullit_f32 v4, v10, v12, v14", [2, 3, 1, 6], [2, 3, 0, -MAX], [2, NAN, 1, -MAX], [0, INF, 1, 0]),
  ...each("v_min_f32 v4, v10, v12", [0, -0, -0], [-0, 0, -0], [NAN, 2, 2], [2, NAN, 2]),
  ...each("v_max_f32 v4, v10, v12", [0, -0, 0], [-0, 0, 0], [NAN, -2, -2], [-2, NAN, -2]),
  ...each("v_max_f32 v4, 1.0, v10", [NAN, 1]),
  ...each("v_min_f32 v4, v10, 1.0", [NAN, 1]),
  ...each("v_max_f64 v[4:5], v[10:11], v[12:13]", [double(NAN), double(-2), double(-2)], [double(-0), 0n, 0n]),
  ...each("v_med3_f32 v4, v10, v12, v14", [3, 1, 2, 2], [1, 2, 3, 2], [NAN, 2, 1, 1], [2, 1, NAN, 1]),
  ...each("v_min3_f32 v4, v10, v12, v14", [3, NAN, 2, 2]),
  ...each("v_fract_f32 v4, v10", [-1.25, 0.75], [-1e-20, 0x3f7f_ffffn]),
  ...each("v_fract_f16 v4, v10", [half(-0.0001), 0x3bffn]),
  ...each("v_rndne_f32 v4, v10", [2.5, 2], [-0.5, -0], [3.5, 4]),
  ...each("v_rndne_f64 v[4:5], v[10:11]", [double(2.5), double(2)], [double(-0.5), double(-0)]),
  ...each("v_rndne_f64 v[4:5], v[10:11]", [double(-1.5), double(-2)], [double(2 ** 24 + 1.3), double(2 ** 24 + 1)]),
  ...each("v_trunc_f64 v[4:5], v[10:11]", [double(-(2 ** 33) - 0.3), double(-(2 ** 33))]),
  ...each("v_trunc_f32 v4, v10", [-0.5, -0], [-1e20, -1e20]),
  ...each("v_floor_f32 v4, v10", [-0, -0], [-0.5, -1]),
  ...each("v_floor_f64 v[4:5], v[10:11]", [double(-0), double(-0)], [double(2 ** 40 + 0.5), double(2 ** 40)]),
  ...each("v_ceil_f64 v[4:5], v[10:11]", [double(-0.5), double(-0)]),
  ...each("v_ldexp_f32 v4, v10, v12", [2 ** -100, 200n, 2 ** 100], [1, 0x7fff_ffffn, INF], [-1, 0x8000_0000n, -0]),
  ...each("v_ldexp_f16 v4, v10, v12", [half(3), 0xffffn, half(1.5)]),
  ...each("v_frexp_mant_f32 v4, v10", [-6, -0.75], [INF, INF]),
  ...each("v_frexp_exp_i16_f16 v4, v10", [half(0.125), 0xfffen]),
  ...each("v_rcp_f32 v4, -v10", [0, -INF], [INF, -0], [4, -0.25]),
  ...each("v_rsq_f32 v4, v10", [0, INF], [INF, 0]),
  ...each("v_sqrt_f32 v4, v10", [-0, -0], [INF, INF]),
  ...each("v_exp_f32 v4, v10", [-INF, 0], [INF, INF], [128, INF], [0, 1], [-200, 0]),
  ...each(compared("v_exp_f32 v6, v10\nv_cmp_u_f32 vcc_lo, v6, v6"), [NAN, 1n]),
  ...each("v_log_f32 v4, v10", [1, 0], [0, -INF], [INF, INF], [0.125, -3]),
  ...each("v_cvt_i32_f32 v4, v10", [NAN, 0n], [3e9, 0x7fff_ffffn], [-INF, 0x8000_0000n], [-1.9, 0xffff_ffffn]),
  ...each("v_cvt_u32_f32 v4, v10", [NAN, 0n], [3e9, 3_000_000_000n], [5e9, 0xffff_ffffn], [-1, 0n]),
  ...each("v_cvt_u32_f64 v4, v[10:11]", [double(4294967294.5), 0xffff_fffen], [double(NAN), 0n]),
  ...each("v_cvt_f32_u32 v4, v10", [0x8000_0081n, 2 ** 31 + 256], [0x8000_0080n, 2 ** 31]),
  ...each("v_cvt_i16_f16 v4, v10", [half(-40000), 0x8000n], [half(-2.5), 0xfffen]),
  ...each("v_cvt_f16_i16 v4, v10", [0xfffen, half(-2)]),
  ...each("v_cvt_flr_i32_f32 v4, v10", [-1.1, 0xffff_fffen]),
  ...each("v_cvt_rpi_i32_f32 v4, v10", [0x3eff_ffffn, 0n], [0.5, 1n], [-1.5, 0xffff_ffffn], [INF, 0x7fff_ffffn]),
  ...each("v_cvt_off_f32_i4 v4, v10", [8n, -0.5], [7n, 0.4375]),
  ...each("v_cvt_f32_ubyte2 v4, v10", [0x11fe_3344n, 254]),
  ...each(
    "v_cvt_pk_u8_f32 v4, v10, v12, v14",
    [2.5, 5n, 0x1122_3344n, 0x1122_0244n],
    [300, 3n, 0n, 0xff00_0000n],
    [NAN, 0n, 0xffffn, 0xff00n],
  ),
  ...each("v_cvt_pknorm_i16_f32 v4, v10, v12", [-2, 0.5, 0x4000_8001n], [NAN, 1, 0x7fff_0000n]),
  ...each("v_cvt_pknorm_u16_f32 v4, v10, v12", [-1, 0.25, 0x4000_0000n]),
  ...each(
    "v_cvt_f16_f32 v4, v10",
    [1 + 2 ** -11, 0x3c00n],
    [1 + 3 * 2 ** -11, 0x3c02n],
    [65520, 0x7c00n],
    [3 * 2 ** -25, 2n],
  ),
  ...each("v_cvt_pkrtz_f16_f32 v4, v10, v12", [1 + 3 * 2 ** -11, -1e6, 0xfbff_3c01n], [INF, 3 * 2 ** -25, 0x1_7c00n]),
  ...each("v_cvt_f32_f16 v4, v10", [0x8001n, -(2 ** -24)]),
  ...each("v_pack_b32_f16 v4, -v10, v12", [half(1), half(2), halves(-1, 2)]),
  ...each("v_pk_fma_f16 v4, v10, v12, v14", [halves(2, 3), halves(4, 5), halves(1, -1), halves(9, 14)]),
  ...each("v_dot2_f32_f16 v4, v10, v12, v14", [halves(2, 3), halves(4, 5), 0.5, 23.5]),
  ...each("v_fma_mix_f32 v4, v10, v12, v14 op_sel:[1,0,0] op_sel_hi:[1,0,1]", [halves(9, 3), 0.5, half(1), 2.5]),
  // Rounding to f32 first would land on the tie, and then go down.
  ...each("v_fma_mixlo_f16 v4, v10, v12, v14 op_sel_hi:[0,0,0]", [1 + 2 ** -11, 1, 2 ** -40, 0x3c01n]),
  ...each("v_cubeid_f32 v4, v10, v12, v14", [-3, 1, 2, 1], [2, 2, 1, 2], [1, 1, -1, 5]),
  ...each("v_cubesc_f32 v4, v10, v12, v14", [3, 1, 2, -2], [-3, 1, 2, 2], [1, -3, 2, 1], [1, 2, -3, -1]),
  ...each("v_cubetc_f32 v4, v10, v12, v14", [3, 1, 2, -1], [1, -3, 2, -2], [1, 3, 2, 2], [1, 2, -3, -2]),
  ...each("v_cubema_f32 v4, v10, v12, v14", [1, -3, 2, -6]),
  ...each(
    "v_div_fixup_f32 v4, v10, v12, v14",
    [2, -3, 6, -2],
    [NAN, -0, 1, -INF],
    [NAN, INF, 1, 0],
    [NAN, 0, 0, 0xffc0_0000n],
  ),
  ...each(compared("v_cmp_neq_f32 vcc_lo, v10, v12"), [NAN, NAN, 1n], [0, -0, 0n]),
  ...each(compared("v_cmp_lg_f32 vcc_lo, v10, v12"), [NAN, 1, 0n], [2, 1, 1n]),
  ...each(compared("v_cmp_nlt_f32 vcc_lo, v10, v12"), [NAN, 1, 1n], [0, 1, 0n]),
  ...each(compared("v_cmp_ge_f16 vcc_lo, v10, v12"), [half(-0), half(0), 1n], [half(-2), half(-1), 0n]),
  ...each(compared("v_cmp_class_f32 vcc_lo, v10, 0x90"), [1n, 1n], [0, 0n]),
];

const RDNA1: Row[] = [
  ...each("v_mad_f32 v4, v10, v12, v14", [1 + 2 ** -12, 1 + 2 ** -12, -1, 2 ** -11]),
  ...each("v_mad_legacy_f32 v4, v10, v12, v14", [NAN, 0, 3, 3]),
];

const GCN: Row[] = [
  ...each("v_min_legacy_f32 v4, v10, v12", [NAN, 1, 1], [1, NAN, NAN], [1, 2, 1]),
  ...each("v_max_legacy_f32 v4, v10, v12", [NAN, 1, 1], [1, NAN, NAN], [2, 1, 2]),
  ...each("v_rcp_clamp_f32 v4, v10", [-0, -MAX], [2, 0.5]),
  ...each("v_rsq_legacy_f32 v4, v10", [0, 0]),
  ...each("v_log_clamp_f32 v4, v10", [0, -MAX]),
  ...each("v_mov_b32 v4, v14\nv_cvt_pkaccum_u8_f32 v4, v10, v12", [7, 1n, 0x1122_3344n, 0x1122_0744n]),
];

/** Each row gets a lane, and each distinct instruction a snippet. */
function wrongRows(rows: Row[], options: ProgramOptions) {
  const snippets = [...new Set(rows.map(([instruction]) => instruction))];
  const inputs = rows.map(([, sources]) => [0, 1, 2].map((n) => bitsOf(sources[n] ?? 0n)));
  const results = runSnippets(snippets, inputs, options);
  return rows.flatMap(([instruction, , expected], lane) => {
    const actual = results[snippets.indexOf(instruction)][lane];
    return actual === bitsOf(expected)
      ? []
      : `${instruction} on ${hex(inputs[lane])}: ${hex([actual])}, not ${hex([bitsOf(expected)])}`;
  });
}

/** LLVM's correctly rounded division of `v[10:11]` by `v[12:13]`. */
function division(f: Layout) {
  const [result, n, d, sd, sn, r, e, q] = [4, 10, 12, 20, 22, 24, 26, 28].map((at) =>
    f.width === 64 ? `v[${at}:${at + 1}]` : `v${at}`,
  );
  const refine = [`v_fma# ${e}, -${sd}, ${r}, 1.0`, `v_fma# ${r}, ${e}, ${r}, ${r}`];
  const remainder = `v_fma# ${e}, -${sd}, ${q}, ${sn}`;
  return [
    `v_div_scale# ${sd}, null, ${d}, ${d}, ${n}`,
    `v_div_scale# ${sn}, vcc_lo, ${n}, ${d}, ${n}`,
    `v_rcp# ${r}, ${sd}`,
    ...refine,
    ...(f.width === 64 ? refine : []),
    `v_mul# ${q}, ${sn}, ${r}`,
    remainder,
    ...(f.width === 64 ? [] : [`v_fma# ${q}, ${e}, ${r}, ${q}`, remainder]),
    `v_div_fmas# ${q}, ${e}, ${r}, ${q}`,
    `v_div_fixup# ${result}, ${q}, ${d}, ${n}`,
  ]
    .join("\n")
    .replaceAll("#", `_f${f.width}`);
}

const isDenormal = (f: Layout, bits: bigint) =>
  f.width > 16 && bits % signBit(f) !== 0n && bits % signBit(f) <= minNormal(f);

/** The fast level owes nothing where a source or the answer is an f32 or f64 denormal. */
function wrongLanes(f: Layout, snippet: string, inputs: bigint[][], answers: bigint[], options: ProgramOptions) {
  const [results] = runSnippets([snippet], inputs, { ...options, mode: 0x3f0 });
  return inputs.flatMap((sources, lane) => {
    const [actual, expected] = [results[lane], answers[lane]];
    if (actual === expected || (isNotANumber(decode(f, expected)) && actual % signBit(f) > infinity(f))) return [];
    if (options.float === "fast" && [...sources, expected].some((bits) => isDenormal(f, bits))) return [];
    return `${hex(sources)}: ${hex([actual])}, not ${hex([expected])}`;
  });
}

describe.each(RUNS)("on %s", (_, options) => {
  test("RDNA 2's instructions", () => expect(wrongRows(RDNA2, options)).toEqual([]));
  test("RDNA 1's", () => expect(wrongRows(RDNA1, { ...options, processor: "gfx1013" })).toEqual([]));
  test("GCN's", () =>
    expect(wrongRows(GCN, { ...options, processor: "gfx700", wave: 64, workgroupSize: 32 })).toEqual([]));

  test("IEEE mode turns omod off, and so does keeping denormals for all but the cube instructions", () => {
    const rows = (sum: number, cube: number) => [
      ...each("v_add_f32 v4, v10, v10 mul:2", [1, sum]),
      ...each("v_cubema_f32 v4, v10, v10, v10 mul:2", [1, cube]),
    ];
    expect(wrongRows(rows(2, 2), { ...options, mode: GAME_MODE | 0x200 })).toEqual([]);
    expect(wrongRows(rows(2, 4), { ...options, mode: GAME_MODE | 0x30 })).toEqual([]);
  });

  test.each([SINGLE, DOUBLE])("LLVM's $name division is correctly rounded", (f) => {
    const cases = new Cases(4);
    const inputs = Array.from({ length: 4096 }, () => [cases.float(f), cases.float(f)]);
    const answers = inputs.map(([x, y]) => encode(f, over(decode(f, x), decode(f, y))));
    expect(wrongLanes(f, division(f), inputs, answers, options).slice(0, 5)).toEqual([]);
  });

  test.each([HALF, SINGLE, DOUBLE])("$name fma rounds once", (f) => {
    const cases = new Cases(5);
    const inputs = Array.from({ length: 2048 }, () => cases.floats(f));
    const answers = inputs.map(([x, y, z]) => encode(f, plus(times(decode(f, x), decode(f, y)), decode(f, z))));
    const snippet = f.wide ? "v_fma_f64 v[4:5], v[10:11], v[12:13], v[14:15]" : `v_fma_${f.name} v4, v10, v12, v14`;
    expect(wrongLanes(f, snippet, inputs, answers, options).slice(0, 5)).toEqual([]);
  });

  test("exp2 and log2 keep their precision, also near 1, and sine and cosine theirs after many turns", () => {
    const cases = new Cases(6);
    const inputs = Array.from({ length: 1024 }, (_, n) => [
      single(1) + BigInt(((n - 512) ** 3) >> 4),
      cases.moderate(SINGLE, 12),
    ]);
    const [logs, powers, sines, cosines] = runSnippets(
      ["v_log_f32 v4, v10", "v_exp_f32 v4, v10", "v_sin_f32 v4, v12", "v_cos_f32 v4, v12"],
      inputs,
      options,
    );
    inputs.forEach(([x, turns], lane) => {
      const angle = 2 * Math.PI * (fromSingle(turns) % 1);
      expect(distance(SINGLE, logs[lane], single(Math.log2(fromSingle(x))))).toBeLessThanOrEqual(2);
      expect(distance(SINGLE, powers[lane], single(2 ** fromSingle(x)))).toBeLessThanOrEqual(1);
      expect(fromSingle(sines[lane])).toBeCloseTo(Math.sin(angle), 5);
      expect(fromSingle(cosines[lane])).toBeCloseTo(Math.cos(angle), 5);
    });
  });
});
