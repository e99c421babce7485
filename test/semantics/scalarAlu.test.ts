import { type Case, range, testCases } from "./cases.js";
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
  split,
  sum,
  u,
} from "./integers.js";

const GROUPS = 96;
const input = operandWords(GROUPS);

/** The result, and SCC if it changes. `old` is the destination's value before. */
type Model = (x: bigint, y: bigint, scc: bigint, old: bigint) => bigint | readonly [bigint, boolean];

const REGISTERS: Record<string, string> = {
  ...{ d: "s30", D: "s[30:31]", x: "s20", X: "s[20:21]", y: "s22", Y: "s[22:23]" },
};

/** A capital in the operands stands for a register pair. */
function scalar(name: string, operands: string, model: Model): Case {
  const text = operands.split(" ").map((operand) => REGISTERS[operand] ?? operand);
  const width = (letter: string): number => (operands.includes(letter) ? 64 : 32);
  const answers = range(GROUPS).map((group) => {
    const [x, y, old] = operandsAt(input, group);
    const scc = (old >> 35n) & 1n;
    const answer = model(u(width("X"), x), u(width("Y"), y), scc, u(width("D"), old));
    const [value, flag] = typeof answer === "bigint" ? [answer, scc] : answer;
    return [split(value, 1)[0], split(width("D") === 64 ? value : old, 2)[1], Number(flag)];
  });
  return [
    `s_mov_b64 s[30:31], s[24:25]
     s_bitcmp1_b32 s25, 3
     ${name} ${text.join(", ")}
     v_mov_b32 v20, s30
     v_mov_b32 v21, s31
     v_mov_b32 v22, src_scc`,
    (thread) => answers[thread >> 5],
  ];
}

const nonzero = (bits: number, value: bigint) => [value, u(bits, value) !== 0n] as const;
const carrying = (value: bigint) => [value, value !== u(32, value)] as const;
const overflowing = (value: bigint) => [value, value !== s(32, value)] as const;

const LOGIC: Record<string, (x: bigint, y: bigint) => bigint> = {
  and: (x, y) => x & y,
  or: (x, y) => x | y,
  xor: (x, y) => x ^ y,
  andn2: (x, y) => x & ~y,
  orn2: (x, y) => x | ~y,
  nand: (x, y) => ~(x & y),
  nor: (x, y) => ~(x | y),
  xnor: (x, y) => ~(x ^ y),
};

function atWidth(bits: 32 | 64): Case[] {
  const [d, x, y] = bits === 32 ? "dxy" : "DXY";
  const amount = (value: bigint): bigint => value % BigInt(bits);
  const each = (value: bigint): bigint[] => fields(value, 1, bits);
  const quads = (value: bigint): bigint[] => fields(value, 4, bits / 4).map((quad) => BigInt(quad !== 0n));
  const fieldWidth = (control: bigint): number => Number(u(7, control >> 16n));
  return [
    ...Object.entries(LOGIC).map(([name, f]) =>
      scalar(`s_${name}_b${bits}`, `${d} ${x} ${y}`, (p, q) => nonzero(bits, f(p, q))),
    ),
    scalar(`s_mov_b${bits}`, `${d} ${x}`, (p) => p),
    scalar(`s_cmov_b${bits}`, `${d} ${x}`, (p, _q, scc, old) => (scc ? p : old)),
    scalar(`s_cselect_b${bits}`, `${d} ${x} ${y}`, (p, q, scc) => (scc ? p : q)),
    scalar(`s_not_b${bits}`, `${d} ${x}`, (p) => nonzero(bits, ~p)),
    scalar(`s_wqm_b${bits}`, `${d} ${x}`, (p) => nonzero(bits, 15n * joined(quads(p), 4))),
    scalar(`s_quadmask_b${bits}`, `${d} ${x}`, (p) => nonzero(bits, joined(quads(p), 1))),
    scalar(`s_brev_b${bits}`, `${d} ${x}`, (p) => joined(each(p).reverse(), 1)),
    scalar(`s_lshl_b${bits}`, `${d} ${x} y`, (p, q) => nonzero(bits, p << amount(q))),
    scalar(`s_lshr_b${bits}`, `${d} ${x} y`, (p, q) => nonzero(bits, p >> amount(q))),
    scalar(`s_ashr_i${bits}`, `${d} ${x} y`, (p, q) => nonzero(bits, s(bits, p) >> amount(q))),
    scalar(`s_bfm_b${bits}`, `${d} x y`, (p, q) => ((1n << amount(p)) - 1n) << amount(q)),
    scalar(`s_bfe_u${bits}`, `${d} ${x} y`, (p, q) => nonzero(bits, u(fieldWidth(q), p >> amount(q)))),
    scalar(`s_bfe_i${bits}`, `${d} ${x} y`, (p, q) => nonzero(bits, s(fieldWidth(q), s(bits, p) >> amount(q)))),
    scalar(`s_bcnt0_i32_b${bits}`, `d ${x}`, (p) => nonzero(32, sum(each(~p)))),
    scalar(`s_bcnt1_i32_b${bits}`, `d ${x}`, (p) => nonzero(32, sum(each(p)))),
    scalar(`s_ff0_i32_b${bits}`, `d ${x}`, (p) => positionOf(0n, each(p))),
    scalar(`s_ff1_i32_b${bits}`, `d ${x}`, (p) => positionOf(1n, each(p))),
    scalar(`s_flbit_i32_b${bits}`, `d ${x}`, (p) => positionOf(1n, each(p).reverse())),
    scalar(bits === 32 ? "s_flbit_i32" : "s_flbit_i32_i64", `d ${x}`, (p) =>
      positionOf(s(bits, p) < 0n ? 0n : 1n, each(p).reverse()),
    ),
    scalar(`s_bitset0_b${bits}`, `${d} x`, (p, _q, _scc, old) => old & ~(1n << amount(p))),
    scalar(`s_bitset1_b${bits}`, `${d} x`, (p, _q, _scc, old) => old | (1n << amount(p))),
    scalar(`s_bitcmp0_b${bits}`, `${x} y`, (p, q, _scc, old) => [old, each(p)[Number(amount(q))] === 0n]),
    scalar(`s_bitcmp1_b${bits}`, `${x} y`, (p, q, _scc, old) => [old, each(p)[Number(amount(q))] === 1n]),
  ];
}

const comparisons = Object.entries(RELATIONS).flatMap(([relation, holds]) => {
  const name = relation === "ne" ? "lg" : relation;
  return [
    scalar(`s_cmp_${name}_u32`, "x y", (x, y, _scc, old) => [old, holds(x, y)]),
    scalar(`s_cmp_${name}_i32`, "x y", (x, y, _scc, old) => [old, holds(s(32, x), s(32, y))]),
    scalar(`s_cmpk_${name}_u32`, "x 0xffff", (x, _y, _scc, old) => [old, holds(x, 0xffffn)]),
    scalar(`s_cmpk_${name}_i32`, "x 0xffff", (x, _y, _scc, old) => [old, holds(s(32, x), -1n)]),
  ];
});

const suite = {
  input,
  workgroups: GROUPS,
  setUp: "s_mul_i32 s20, s12, 24\ns_load_dwordx2 s[24:25], s[0:1], s20 offset:16\ns_load_dwordx4 s[20:23], s[0:1], s20",
};

testCases("32-bit scalar bit operations", suite, atWidth(32));
testCases("64-bit scalar bit operations", suite, atWidth(64));

testCases("scalar comparisons", suite, [
  ...comparisons,
  scalar("s_cmp_eq_u64", "X Y", (x, y, _scc, old) => [old, x === y]),
  scalar("s_cmp_lg_u64", "X Y", (x, y, _scc, old) => [old, x !== y]),
]);

testCases("scalar arithmetic and constants", suite, [
  scalar("s_add_u32", "d x y", (x, y) => carrying(x + y)),
  scalar("s_sub_u32", "d x y", (x, y) => carrying(x - y)),
  scalar("s_addc_u32", "d x y", (x, y, scc) => carrying(x + y + scc)),
  scalar("s_subb_u32", "d x y", (x, y, scc) => carrying(x - y - scc)),
  scalar("s_add_i32", "d x y", (x, y) => overflowing(s(32, x) + s(32, y))),
  scalar("s_sub_i32", "d x y", (x, y) => overflowing(s(32, x) - s(32, y))),
  ...[1n, 2n, 3n, 4n].map((n) => scalar(`s_lshl${n}_add_u32`, "d x y", (x, y) => carrying((x << n) + y))),
  scalar("s_min_u32", "d x y", (x, y) => [min(x, y), x < y]),
  scalar("s_max_u32", "d x y", (x, y) => [max(x, y), x > y]),
  scalar("s_min_i32", "d x y", (x, y) => [min(s(32, x), s(32, y)), s(32, x) < s(32, y)]),
  scalar("s_max_i32", "d x y", (x, y) => [max(s(32, x), s(32, y)), s(32, x) > s(32, y)]),
  scalar("s_mul_i32", "d x y", (x, y) => x * y),
  scalar("s_mul_hi_u32", "d x y", (x, y) => (x * y) >> 32n),
  scalar("s_mul_hi_i32", "d x y", (x, y) => (s(32, x) * s(32, y)) >> 32n),
  scalar("s_abs_i32", "d x", (x) => nonzero(32, abs(s(32, x)))),
  scalar("s_absdiff_i32", "d x y", (x, y) => nonzero(32, abs(s(32, x - y)))),
  scalar("s_sext_i32_i8", "d x", (x) => s(8, x)),
  scalar("s_sext_i32_i16", "d x", (x) => s(16, x)),
  scalar("s_pack_ll_b32_b16", "d x y", (x, y) => joined([x, y], 16)),
  scalar("s_pack_lh_b32_b16", "d x y", (x, y) => joined([x, y >> 16n], 16)),
  scalar("s_pack_hh_b32_b16", "d x y", (x, y) => joined([x >> 16n, y >> 16n], 16)),
  scalar("s_bitreplicate_b64_b32", "D x", (x) => 3n * joined(fields(x, 1, 32), 2)),
  scalar("s_movk_i32", "d 0x8001", () => -0x7fffn),
  scalar("s_cmovk_i32", "d 0x8001", (_x, _y, scc, old) => (scc ? -0x7fffn : old)),
  scalar("s_addk_i32", "d 0x8001", (_x, _y, _scc, old) => overflowing(s(32, old) - 0x7fffn)),
  scalar("s_mulk_i32", "d 0x8001", (_x, _y, _scc, old) => old * -0x7fffn),

  scalar("s_mov_b64", "D -16", () => -16n),
  scalar("s_mov_b64", "D 0x80000000", () => 0x8000_0000n),
  scalar("s_ashr_i64", "D 0x80000000 4", () => [-0x800_0000n, true]),
  scalar("s_mov_b64", "D 0.5", () => 0x3fe0_0000_0000_0000n),
  scalar("s_mov_b32", "d -4.0", () => 0xc080_0000n),
  scalar("s_mov_b64", "D null", () => 0n),
  scalar("s_mov_b64", "D src_shared_base", () => 0x8000_0000_0000_0000n),
  scalar("s_mov_b64", "D src_private_limit", () => 0x7000_0000_ffff_ffffn),
  scalar("s_and_b64", "null X Y", (x, y, _scc, old) => [old, (x & y) !== 0n]),
]);

for (const wave of [32, 64] as const) {
  const [saved, source, exec] = wave === 32 ? ["s30", "s20", "exec_lo"] : ["s[30:31]", "s[20:21]", "exec"];
  const update = (name: string, f: (x: bigint, y: bigint) => bigint, savesOld: boolean): Case => [
    `s_mov_b${wave} ${exec}, ${wave === 32 ? "s22" : "s[22:23]"}
     s_${name}_b${wave} ${saved}, ${source}
     s_mov_b64 s[32:33], exec
     s_mov_b64 exec, -1
     v_mov_b32 v20, src_scc
     v_cndmask_b32 v21, 0, 1, ${saved}
     v_cndmask_b32 v22, 0, 1, ${wave === 32 ? "s32" : "s[32:33]"}`,
    (thread) => {
      const [x, old] = operandsAt(input, Math.floor(thread / wave));
      const bit = (mask: bigint): number => Number((mask >> BigInt(thread % wave)) & 1n);
      return [Number(u(wave, f(x, old)) !== 0n), bit(savesOld ? old : f(x, old)), bit(f(x, old))];
    },
  ];
  testCases(`EXEC updates in wave${wave}`, { ...suite, wave, workgroups: 16 }, [
    ...Object.entries(LOGIC).map(([name, f]) => update(`${name}_saveexec`, f, true)),
    update("andn1_saveexec", (x, y) => ~x & y, true),
    update("orn1_saveexec", (x, y) => ~x | y, true),
    update("andn1_wrexec", (x, y) => ~x & y, false),
    update("andn2_wrexec", (x, y) => x & ~y, false),
  ]);
}
