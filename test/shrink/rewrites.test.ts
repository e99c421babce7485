import { describe, expect, it } from "vitest";
import { shrinkText } from "../../src/shrink/text.js";
import { llvmAssemble } from "../isa/llvm.js";
import { END, GCN, linesOf, RDNA1, RDNA2, shrunk, WAVE64 } from "./support.js";

const IMAGE = "s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D";

describe("one instruction, with every register live", () => {
  const cases = [
    [RDNA2, "v_add_f32_e64 v0, v1, s2", "v_add_f32_e32 v0, s2, v1"],
    [RDNA2, "v_sub_f32_e64 v0, v1, 0x40490fdb", "v_subrev_f32_e32 v0, 0x40490fdb, v1"],
    [RDNA2, "v_add_f32 v0, -v1, v2", "v_sub_f32_e32 v0, v2, v1"],
    [RDNA2, "v_mul_f32_e64 v0, neg(2.0), v1", "v_mul_f32_e32 v0, -2.0, v1"],
    [RDNA2, "v_cmp_nlt_f64_e64 vcc_lo, v[0:1], 1.0", "v_cmp_ngt_f64_e32 vcc_lo, 1.0, v[0:1]"],
    [RDNA2, "v_fma_f32 v0, v1, s2, v0", "v_fmac_f32_e32 v0, s2, v1"],
    [RDNA2, "v_fma_f32 v0, v1, v2, 0x40490fdb", "v_fmaak_f32 v0, v1, v2, 0x40490fdb"],
    [RDNA2, "v_fma_f32 v0, 0x40490fdb, v1, v2", "v_fmamk_f32 v0, v1, 0x40490fdb, v2"],
    [RDNA2, "v_fmamk_f16 v0, v1, 0x4000, v0", "v_fmac_f16_e32 v0, 2.0, v1"],
    [RDNA1, "v_mad_f32 v0, v1, v2, v0", "v_mac_f32_e32 v0, v1, v2"],
    [RDNA2, "v_dot4_i32_i8 v0, v1, v2, v0", "v_dot4c_i32_i8 v0, v1, v2"],
    [RDNA2, "v_add_co_u32 v0, null, v1, v2", "v_add_nc_u32_e32 v0, v1, v2"],
    [RDNA2, "v_add_nc_u32 v0, -40, v1", "v_subrev_nc_u32_e32 v0, 40, v1"],
    [RDNA2, "v_add_f16 v0, lit(0x3c00), v1", "v_add_f16_e32 v0, 1.0, v1"],
    [RDNA2, "v_add_f64 v[0:1], v[0:1], lit(0x40000000)", "v_add_f64 v[0:1], v[0:1], 2.0"],
    [RDNA2, "v_max3_f32 v0, v1, v2, 0x80000000", "v_max3_f32 v0, v1, v2, neg(0)"],
    [RDNA2, "v_mul_lo_u32 v0, v1, 0x1000", "v_lshlrev_b32_e32 v0, 12, v1"],
    [RDNA2, "v_mov_b32 v0, 0x80000000", "v_bfrev_b32_e32 v0, 1"],
    [RDNA2, "v_mov_b32 v0, -40", "v_not_b32_e32 v0, 39"],
    [RDNA2, "v_mov_b32 v0, 10.0", "v_cvt_f32_i32_e32 v0, 10"],
    [RDNA2, "s_mov_b32 s0, -0x8000", "s_movk_i32 s0, 0x8000"],
    [RDNA2, "s_mov_b32 s0, 0xffff", "s_bfm_b32 s0, 16, 0"],
    [RDNA2, "s_add_i32 s0, 1000, s0", "s_addk_i32 s0, 1000"],
    [RDNA2, "s_cmp_lt_u32 0xfff0, s0", "s_cmpk_gt_u32 s0, 0xfff0"],
    [RDNA2, "s_cmp_eq_u32 s0, -100", "s_cmpk_eq_i32 s0, 0xff9c"],
    [RDNA2, "s_and_b32 s0, s1, -64", "s_andn2_b32 s0, s1, 63"],
    [RDNA2, `image_load v0, [v4, v5], ${IMAGE}`, `image_load v0, v[4:5], ${IMAGE}`],
    [GCN, "v_lshl_b32_e64 v0, v1, 2", "v_lshlrev_b32_e32 v0, 2, v1"],
    [GCN, "v_bcnt_u32_b32_e64 v0, s1, v2", "v_bcnt_u32_b32_e32 v0, s1, v2"],
  ] as const;

  it.each(cases.map(([arch, from, to]) => ({ arch, from, to })))("$from", ({ arch, from, to }) => {
    expect(shrunk(from, arch)).toBe(to);
  });

  it("becomes what llvm-mc takes", () => {
    for (const arch of [GCN, RDNA1, RDNA2]) {
      const lines = cases.filter(([own]) => own === arch).map(([, , to]) => to);
      expect(llvmAssemble(lines, arch)).not.toContain(undefined);
    }
  });

  it.each(
    [
      [RDNA2, "v_add_f32 v0, v1, v2 clamp", "no modifiers"],
      [RDNA2, "v_lshlrev_b32_e64 v0, v1, 2", "needs a VGPR"],
      [RDNA2, "v_cmp_class_f32_e64 vcc_lo, v1, 3", "needs a VGPR"],
      [RDNA2, "v_cmp_lt_f32_e64 s0, v1, v2", "vcc"],
      [RDNA2, "v_fma_f32 v0, v1, v2, v3", "addend"],
      [RDNA2, "v_add_co_u32 v0, s0, v1, v2", "no short form"],
      [RDNA2, "v_add_f16_sdwa v0, v1, v2 dst_sel:DWORD", "SDWA"],
      [RDNA2, "v_add_f16 v0, 0x4001, v1", "literal"],
      [RDNA2, "s_add_u32 s0, s0, 1000", "literal"],
      [RDNA2, "s_cmp_lt_i32 s0, 0x8000", "literal"],
      [RDNA2, "s_mov_b32 s0, 0xc07fffff", "literal"],
      [RDNA2, `image_load v0, [v5, v4], ${IMAGE}`, "adjacent"],
      [GCN, "v_mul_f32 v0, 0x3e22f983, v1", "literal"],
      [GCN, "v_min_legacy_f32_e64 v0, v1, s2", "needs a VGPR"],
    ].map(([arch, text, why]) => ({ arch, text, why })),
  )("$text stays", ({ arch, text, why }) => {
    const { output, explanation } = shrinkText(text, arch, { explain: true });
    expect(output).toBe(text);
    expect(explanation).toMatchObject([{ line: 1, reason: expect.stringContaining(why) }]);
  });

  it("keeps the order of two possible NaNs if asked", () => {
    const text = "v_mul_f32_e64 v0, v1, s2 | v_mul_f32_e64 v3, v1, 2.0";
    expect(shrunk(text, RDNA2, { keepNans: true })).toBe("v_mul_f32_e64 v0, v1, s2 | v_mul_f32_e32 v3, 2.0, v1");
  });
});

describe("masks", () => {
  const select = (mask: string) => `v_cndmask_b32_e64 v0, v1, v2, ${mask}`;

  it("reverses four subtractions with dead carries, and leaves their constant in its register", () => {
    const four = (line: (n: number) => string) => [0, 1, 2, 3].map(line).join(" | ");
    const store = "buffer_store_dwordx4 v[4:7], off, s[0:3], 0 | s_endpgm";
    expect(
      shrunk(`s_mov_b32 s4, 0x1000 | ${four((n) => `v_sub_i32_e64 v${4 + n}, s[8:9], v${n}, s4`)} | ${store}`, GCN),
    ).toBe(`s_movk_i32 s4, 0x1000 | ${four((n) => `v_subrev_i32_e32 v${4 + n}, vcc, s4, v${n}`)} | ${store}`);
  });

  it("renames a carry in and a dead carry out together", () => {
    expect(shrunk(`v_add_co_u32 v1, s[0:1], v1, v2 | v_add_co_ci_u32 v0, s[2:3], v3, 0, s[0:1] | ${END}`, WAVE64)).toBe(
      `v_add_co_u32 v1, vcc, v1, v2 | v_add_co_ci_u32_e32 v0, vcc, 0, v3, vcc | ${END}`,
    );
  });

  it("renames every write that reaches a read", () => {
    const around = (a: string, b: string, use: string) => `${a} | s_cbranch_scc0 join | ${b} | join: ${use} | ${END}`;
    expect(shrunk(around("v_cmp_lt_u32 s0, v1, v2", "s_not_b32 s0, s5", select("s0")))).toBe(
      around("v_cmp_lt_u32_e32 vcc_lo, v1, v2", "s_not_b32 vcc_lo, s5", "v_cndmask_b32_e32 v0, v1, v2, vcc_lo"),
    );
  });

  it.each([
    ["vcc is read later", RDNA2, `v_cmp_lt_u32 s0, v1, v2 | ${select("s0")} | s_cbranch_vccz out | out: ${END}`],
    [
      "v_div_fmas reads vcc",
      RDNA2,
      `v_cmp_lt_u32 s0, v1, v2 | ${select("s0")} | v_div_fmas_f32 v0, v0, v0, v0 | ${END}`,
    ],
    [
      "vcc's high half is live",
      WAVE64,
      `v_cmp_lt_u32 s[0:1], v1, v2 | ${select("s[0:1]")} | v_or_b32 v0, vcc_hi, v0 | ${END}`,
    ],
    [
      "vcc is written between",
      RDNA2,
      `v_cmp_lt_u32 s0, v1, v2 | v_cmp_eq_u32 vcc_lo, v1, v2 | ${select("s0")} | ${END}`,
    ],
    ["the mask is an argument", RDNA2, `${select("s0")} | ${END}`],
    [
      "the mask is part of a descriptor",
      RDNA2,
      `v_cmp_lt_u32 s0, v1, v2 | buffer_load_dword v0, off, s[0:3], 0 | ${END}`,
    ],
    ["M0 may pick the mask", RDNA2, `v_cmp_lt_u32 s1, v1, v2 | s_movrels_b32 s5, s0 | ${END}`],
    ["a load into vcc is under way", RDNA2, `s_load_dword vcc_lo, s[2:3], 0 | v_cmp_lt_u32 s0, v1, v2 | ${END}`],
    [
      "unknown code is called",
      RDNA2,
      `v_cmp_lt_u32 s4, v1, v2 | s_mov_b32 s4, 0 | s_swappc_b64 s[0:1], s[0:1] | ${END}`,
    ],
    [
      "the caller keeps a value in vcc",
      RDNA2,
      `s_call_b64 s[30:31], f | v_mov_b32 v0, vcc_lo | ${END} | f: v_cmp_lt_u32 s4, v1, v2 | s_mov_b32 s4, 0 | s_setpc_b64 s[30:31]`,
    ],
  ])("leaves a mask where %s", (_why, arch, text) => {
    expect(shrunk(text, arch)).toBe(text);
  });

  it("says when GCN code starts to use vcc", () => {
    const { warnings } = shrinkText(linesOf(`v_add_i32_e64 v0, s[0:1], v1, v2 | ${END}`), GCN, {});
    expect(warnings).toEqual([expect.stringContaining("RSRC1")]);
  });
});

describe("moves", () => {
  it.each(
    [
      [RDNA2, "s_mov_b32 s4, 0x12345 | v_add_nc_u32 v0, s4, v1", "v_add_nc_u32_e32 v0, 0x12345, v1"],
      [RDNA2, "v_mov_b32 v2, 4.0 | v_mul_f32 v0, v1, v2", "v_mul_f32_e32 v0, 4.0, v1"],
      [RDNA2, "v_mov_b32 v2, v3 | v_mov_b32 v4, v2 | v_xor_b32 v0, v1, v4", "v_xor_b32_e32 v0, v1, v3"],
      [RDNA2, "v_mov_b32 v0, v3 | v_fmac_f32 v0, v1, v2", "v_fma_f32 v0, v1, v2, v3"],
      [RDNA2, "s_mov_b64 s[4:5], s[0:1] | global_load_dword v0, v1, s[4:5]", "global_load_dword v0, v1, s[0:1]"],
      [
        RDNA2,
        "v_mov_b32 v2, 7 | v_cmpx_lt_u32 v1, v3 | v_or_b32 v0, v2, v1",
        "v_cmpx_lt_u32 v1, v3 | v_or_b32_e32 v0, 7, v1",
      ],
      [RDNA2, "v_mov_b32 v2, s1 | v_bfi_b32 v0, s0, v2, v1", "v_bfi_b32 v0, s0, s1, v1"],
      [GCN, "v_mov_b32 v2, 0x12345 | v_mad_f32 v0, v1, v3, v2", "v_madak_f32 v0, v1, v3, 0x12345"],
    ].map(([arch, from, to]) => ({ arch, from, to })),
  )("folds $from", ({ arch, from, to }) => {
    expect(shrunk(`${from} | ${END}`, arch)).toBe(`${to} | ${END}`);
  });

  it.each([
    ["it would grow", RDNA2, "s_movk_i32 s4, 999 | v_or_b32 v0, s4, v1 | v_xor_b32 v0, s4, v0"],
    ["the source changes", RDNA2, "v_mov_b32 v2, v3 | v_not_b32 v3, v3 | v_or_b32 v0, v2, v3"],
    [
      "another write reaches the read",
      RDNA2,
      "s_mov_b32 s4, 1 | top: v_add_nc_u32 v0, s4, v0 | s_not_b32 s4, s5 | s_cbranch_scc1 top",
    ],
    ["EXEC widens", RDNA2, "v_mov_b32 v0, 1 | s_mov_b32 exec_lo, -1 | v_not_b32 v0, v0"],
    [
      "only some lanes are overwritten",
      RDNA2,
      "v_mov_b32 v0, 1 | v_cmpx_lt_u32 v1, v2 | v_not_b32 v0, v1 | s_mov_b32 exec_lo, s0",
    ],
    ["only a half is overwritten", RDNA2, "v_mov_b32 v0, 1 | v_add_f16 v0, v1, v2"],
    ["other lanes are read", RDNA2, "v_mov_b32 v2, v3 | v_mov_b32 v0, v2 row_shr:1"],
    ["M0 may pick it", RDNA2, "v_mov_b32 v5, 1 | v_movrels_b32 v0, v2"],
    ["M0 may overwrite it", RDNA2, "v_mov_b32 v5, 1 | v_movreld_b32 v2, v1 | v_not_b32 v0, v5"],
    ["it is in a clause", RDNA2, "s_clause 1 | v_mov_b32 v2, v3 | v_not_b32 v0, v2"],
    ["an export reads it late", RDNA2, "v_mov_b32 v2, v3 | exp mrt0 v2, off, off, off"],
    ["GCN's bus carries one", GCN, "v_mov_b32 v2, s1 | v_bfi_b32 v0, s0, v2, v1"],
    ["a 64-bit shift's bus carries one", RDNA2, "v_mov_b32 v2, s2 | v_lshlrev_b64 v[0:1], v2, s[0:1]"],
    [
      "a call reads it",
      RDNA2,
      "s_call_b64 s[2:3], f | s_branch on | f: s_mov_b64 vcc, s[2:3] | s_setpc_b64 vcc | on: s_nop 0",
    ],
    ["it refreshes vccz", GCN, "s_mov_b64 vcc, vcc | s_cbranch_vccz out | out: s_nop 0"],
  ])("keeps a move where %s", (_why, arch, text) => {
    expect(shrunk(`${text} | ${END}`, arch)).toBe(`${text} | ${END}`);
  });

  it("takes a literal from a register that holds it on every path", () => {
    const program = (other: string, use: string) => `s_movk_i32 s4, 999 | s_cbranch_scc0 on | ${other} | on: ${use}`;
    const literal = "v_or_b32 v0, 999, v1";
    expect(shrunk(program("s_nop 0", literal))).toBe(program("s_nop 0", "v_or_b32_e32 v0, s4, v1"));
    expect(shrunk(program("s_not_b32 s4, s4", literal))).toBe(program("s_not_b32 s4, s4", literal));
  });

  it("joins the halves of a pair", () => {
    expect(shrunk("s_mov_b32 s2, 0 | s_mov_b32 s3, 0x3ff00000")).toBe("s_mov_b64 s[2:3], 1.0");
  });
});

describe("hazards", () => {
  const [VALU, SALU] = ["v_mov_b32 v7, v8", "s_mov_b32 s20, s21"];

  it.each(
    [
      [GCN, VALU, "v_readfirstlane_b32 s4, v1 | s_nop 3", "buffer_load_dword v0, off, s[0:3], s4"],
      [GCN, SALU, "v_readfirstlane_b32 s4, v1 | s_nop 2", "v_readlane_b32 s5, v1, s4"],
      [GCN, SALU, "v_cmp_lt_f32 vcc, v1, v2 | s_nop 2", "v_div_fmas_f32 v0, v1, v2, v3"],
      [GCN, VALU, "s_mov_b32 m0, s0", "s_sendmsg 1"],
      [GCN, SALU, "buffer_store_dwordx4 v[0:3], off, s[0:3], 0", "v_not_b32 v0, v5"],
      [RDNA1, VALU, "v_cmpx_lt_u32 v1, v2", "v_permlane16_b32 v0, v1, s0, s1"],
      [RDNA1, VALU, "buffer_load_dword v0, off, s[0:3], 0", "s_not_b32 s0, s0"],
      [RDNA1, SALU, "s_load_dword s2, s[0:1], 0", "v_readfirstlane_b32 s0, v1"],
      [RDNA1, SALU, `image_load v0, [v5, v4], ${IMAGE}`, "buffer_load_dword v1, off, s[8:11], 0 offset:2"],
      [RDNA2, VALU, "s_setreg_b32 hwreg(HW_REG_MODE), s0 | s_nop 0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)"],
    ].map(([arch, move, first, second]) => ({ arch, move, first, second })),
  )("keeps a dead move between $first and $second", ({ arch, move, first, second }) => {
    const text = `${first} | ${move} | ${second} | ${END}`;
    expect(shrunk(text, arch)).toBe(text);
    // One that isn't needed there goes.
    const spare = `${first} | ${move} | ${move} | ${second} | ${END}`;
    expect(shrunk(spare, arch)).toBe(text);
  });

  it("doesn't fold a copy that keeps a vector instruction's SGPR from a load", () => {
    const text = `v_readfirstlane_b32 s4, v1 | s_mov_b32 s5, s4 | buffer_load_dword v0, off, s[0:3], s5 | ${END}`;
    expect(shrunk(text, GCN)).toBe(text);
    expect(shrunk(text, RDNA2)).not.toContain("s_mov_b32");
  });

  it("keeps a dead carry that closes a hazard on RDNA 1", () => {
    const text = `s_not_b32 s4, exec_lo | v_add_co_u32 v0, s0, v1, v2 | v_cmpx_lt_u32 v1, v2 | ${END}`;
    expect(shrunk(text, RDNA1)).toBe(text);
    expect(shrunk(text, RDNA2)).toContain("v_add_nc_u32");
  });
});
