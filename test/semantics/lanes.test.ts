import { type Case, range, testCases, UNTOUCHED } from "./cases.js";

const EXEC: readonly number[] = [0xf7df_3efc, 0x7bfe_dfb5];
const PARTIAL = `s_mov_b32 exec_lo, ${EXEC[0]}\ns_mov_b32 exec_hi, ${EXEC[1]}\n`;
const setUp = "v_add_nc_u32 v10, 100, v0";

const active = (lane: number): boolean => ((EXEC[lane >> 5] >> lane) & 1) === 1;

/** A case under a partial EXEC, whose inactive lanes keep their result register. */
function partial(assembly: string, expected: (lane: number) => number): Case {
  return [PARTIAL + assembly, (lane) => (active(lane) ? expected(lane) : UNTOUCHED)];
}

/** By position in the row; a result outside 0 to 15 has no lane. */
const PATTERNS: Record<string, (position: number) => number> = {
  "quad_perm:[2,2,0,1]": (p) => (p & 12) + [2, 2, 0, 1][p & 3],
  "row_shl:3": (p) => p + 3,
  "row_shr:5": (p) => p - 5,
  "row_ror:2": (p) => (p + 14) % 16,
  row_mirror: (p) => 15 - p,
  row_half_mirror: (p) => (p < 8 ? 7 - p : 23 - p),
  "row_share:8": () => 8,
  "row_xmask:6": (p) => p ^ 6,
};

function dpp(pattern: string, options: string): Case {
  return partial(`v_mov_b32_dpp v20, v10 ${pattern} row_mask:0xf bank_mask:0xf ${options}`, (lane) => {
    const position = PATTERNS[pattern](lane % 16);
    const source = lane - (lane % 16) + position;
    if (position >= 0 && position < 16 && (active(source) || options.includes("fi"))) return 100 + source;
    return options.includes("bound_ctrl") ? 0 : UNTOUCHED;
  });
}

const EIGHT: readonly number[] = [7, 0, 0, 3, 6, 1, 2, 4];
const SIXTEEN: readonly number[] = [0, 15, 3, 3, 8, 9, 1, 2, 14, 5, 7, 6, 4, 10, 12, 11];
const nibbles = (from: number): number => range(8).reduce((word, n) => word + SIXTEEN[from + n] * 16 ** n, 0);

function permlane(name: string, cross: number, fetchInactive: number, boundCtrl: number): Case {
  return partial(
    `s_mov_b32 s20, ${nibbles(0)}
     s_mov_b32 s21, ${nibbles(8)}
     ${name} v20, v10, s20, s21 op_sel:[${fetchInactive},${boundCtrl}]`,
    (lane) => {
      const source = ((lane & 48) ^ cross) + SIXTEEN[lane & 15];
      if (fetchInactive || active(source)) return 100 + source;
      return boundCtrl ? 0 : UNTOUCHED;
    },
  );
}

function gathered(assembly: string, position: (own: number) => number): Case {
  return partial(assembly, (lane) => {
    const source = (lane & 32) + position(lane & 31);
    return active(source) ? 100 + source : 0;
  });
}

const reversed = (p: number): number => Number.parseInt([...p.toString(2).padStart(5, "0")].reverse().join(""), 2);

for (const wave of [32, 64] as const) {
  const vcc = wave === 32 ? "vcc_lo" : "vcc";

  testCases(`DPP in wave${wave}`, { wave, setUp }, [
    ...Object.keys(PATTERNS).flatMap((pattern) => ["", "bound_ctrl:1"].map((options) => dpp(pattern, options))),
    dpp("row_shl:3", "fi:1"),
    dpp("row_shr:5", "bound_ctrl:1 fi:1"),
    partial("v_sub_nc_u32_dpp v20, v10, v0 row_xmask:1 row_mask:0x6 bank_mask:0xb fi:1", (lane) =>
      [1, 2].includes(lane >> 4) && (lane & 12) !== 8 ? 100 + (lane ^ 1) - lane : UNTOUCHED,
    ),
    ...[0, 1].map((fi) =>
      partial(`v_mov_b32_dpp v20, v10 dpp8:[${EIGHT}] fi:${fi}`, (lane) => {
        const source = (lane & 56) + EIGHT[lane & 7];
        return fi || active(source) ? 100 + source : 0;
      }),
    ),
  ]);

  testCases(`permutes and swizzles in wave${wave}`, { wave, setUp }, [
    ...[permlane("v_permlane16_b32", 0, 0, 0), permlane("v_permlane16_b32", 0, 1, 0)],
    ...[permlane("v_permlanex16_b32", 16, 0, 1), permlane("v_permlanex16_b32", 16, 1, 0)],
    gathered("ds_swizzle_b32 v20, v10 offset:0x801b", (p) => p ^ 3),
    gathered(`ds_swizzle_b32 v20, v10 offset:${0x1d | (4 << 5) | (17 << 10)}`, (p) => ((p & 0x1d) | 4) ^ 17),
    gathered("ds_swizzle_b32 v20, v10 offset:0xc060", (p) => (p + 3) % 32),
    gathered("ds_swizzle_b32 v20, v10 offset:0xc438", (p) => (p & 24) + ((p + 7) % 8)),
    gathered("ds_swizzle_b32 v20, v10 offset:0xe000", reversed),
    gathered("ds_swizzle_b32 v20, v10 offset:0xe010", (p) => (p & 16) | (reversed(p) >> 1)),
    gathered("v_mul_u32_u24 v5, 28, v0\nds_bpermute_b32 v20, v5, v10 offset:8", (p) => (7 * p + 2) % 32),
    partial("v_mul_u32_u24 v5, 24, v0\nds_permute_b32 v20, v5, v10 offset:8", (lane) => {
      const half = range(32).map((p) => (lane & 32) + p);
      const sender = half.findLast((from) => active(from) && (6 * from + 2) % 32 === lane % 32);
      return sender === undefined ? 0 : 100 + sender;
    }),
  ]);

  testCases(`lane numbers and masks in wave${wave}`, { wave, setUp }, [
    partial(
      `v_mbcnt_lo_u32_b32 v20, exec_lo, 5\nv_mbcnt_hi_u32_b32 v20, exec_hi, v20`,
      (lane) => 5 + range(lane).filter(active).length,
    ),
    partial("v_readfirstlane_b32 s20, v10\nv_mov_b32 v20, s20", () => 102),
    ["s_mov_b64 exec, 0\nv_readfirstlane_b32 s20, v10\ns_mov_b64 exec, -1\nv_mov_b32 v20, s20", () => 100],
    partial("v_readlane_b32 s20, v10, 1\nv_mov_b32 v20, s20", () => 101),
    partial("s_add_u32 s21, s12, 127\nv_readlane_b32 s20, v10, s21\nv_mov_b32 v20, s20", () => 99 + wave),
    [`${PARTIAL}v_writelane_b32 v20, 9, 33`, (lane) => (lane === 33 % wave ? 9 : UNTOUCHED)],
    [
      `${PARTIAL}v_cmp_lt_u32 ${vcc}, 4, v0\ns_mov_b64 exec, -1\nv_cndmask_b32 v20, 0, 1, ${vcc}`,
      (lane) => Number(lane > 4 && active(lane)),
    ],
    [
      `${PARTIAL}v_add_co_u32 v5, ${vcc}, -9, v0\ns_mov_b64 exec, -1\nv_cndmask_b32 v20, 0, 1, ${vcc}`,
      (lane) => Number(lane >= 9 && active(lane)),
    ],
    [
      `s_mov_b32 vcc_hi, 7\nv_cmp_f_u32 ${vcc}, v0, v0\nv_mov_b32 v20, vcc_hi\nv_mov_b32 v21, src_vccz`,
      () => [wave === 32 ? 7 : 0, 1],
    ],
  ]);
}

testCases("shared VGPRs", { wave: 64, vgprs: 32, sharedVgprs: 8, setUp }, [
  ["s_mov_b32 exec_hi, 0\nv_mov_b32 v32, v10\ns_mov_b64 exec, -1\nv_mov_b32 v20, v32", (lane) => 100 + (lane & 31)],
  ["v_mov_b32 v33, v10\nv_mov_b32 v20, v33", (lane) => 100 + (lane | 32)],
  [
    `v_mov_b32 v39, 0\n${PARTIAL}v_mov_b32 v39, v10\ns_mov_b64 exec, -1\nv_mov_b32 v20, v39`,
    (lane) => 100 + ([lane | 32, lane & 31].find(active) ?? -100),
  ],
]);
