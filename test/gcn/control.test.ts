import { describe, expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { BACKENDS } from "../support/program.js";
import { runGcn } from "./support.js";

/** The branch stack takes the first SGPRs, where the output's V# is. */
const keepingOutput = (text: string) => `s_mov_b64 s[60:61], s[8:9]
  s_mov_b32 s62, s10
  ${text}
  s_mov_b64 s[8:9], s[60:61]
  s_mov_b32 s10, s62`;

const DEPTH = "hwreg(HW_REG_MODE, 29, 3)";
/** Numbers the visits to the sides in v21. */
const VISIT = "s_add_u32 s44, s44, 1\nv_mov_b32 v21, s44";

describe.each(BACKENDS)("GCN on %s", (backend) => {
  const run = (text: string, count: number, userData = [0]) =>
    runGcn(keepingOutput(text), count, { backend, workgroupSize: 64, userData });

  test.each([
    ["s_cbranch_i_fork vcc, passed", 10],
    ["s_cbranch_i_fork vcc, passed", 32],
    ["s_cbranch_i_fork vcc, passed", 64],
    ["s_cbranch_g_fork vcc, s[42:43]", 50],
    ["s_cbranch_g_fork vcc, s[42:43]", 0],
  ])("%s runs the side with fewer lanes first, where %i pass", (fork, passing) => {
    const text = `v_cmp_gt_u32 vcc, s15, v0
      s_getreg_b32 s40, ${DEPTH}
      s_getpc_b64 s[42:43]
      here:
        s_add_u32 s42, s42, passed - here
        s_addc_u32 s43, s43, 0
        ${fork}
        v_mov_b32 v20, 7
        ${VISIT}
        s_branch rejoin
      passed:
        v_mov_b32 v20, 9
        ${VISIT}
      rejoin:
        s_cbranch_join s40
        s_mov_b64 exec, -1
        v_add_i32 v20, vcc, 16, v20`;
    const passFirst = passing === 64 || (passing > 0 && passing <= 32);
    const expected = range(64).flatMap((lane) => [lane < passing ? 25 : 23, lane < passing === passFirst ? 1 : 2]);
    expect(run(text, 2, [passing])).toEqual(expected);
  });

  test("forks nest, and each lane leaves a loop in its own time", () => {
    const text = `s_getreg_b32 s40, ${DEPTH}
      v_and_b32 v5, 7, v0
      again:
        v_cmp_eq_u32 vcc, 0, v5
        s_cbranch_i_fork vcc, done
        s_getreg_b32 s41, ${DEPTH}
        s_mov_b64 s[42:43], exec
        v_cmp_gt_u32 vcc, 40, v0
        s_cbranch_i_fork vcc, low
        v_add_i32 v20, vcc, 9, v20
      low:
        s_cbranch_join s41
        s_mov_b64 exec, s[42:43]
        v_add_i32 v20, vcc, 1, v20
        v_add_i32 v5, vcc, -1, v5
        s_branch again
      done:
        s_cbranch_join s40
        s_mov_b64 exec, -1`;
    expect(run(text, 1)).toEqual(range(64).map((lane) => (lane & 7) * (lane < 40 ? 1 : 10)));
  });

  test("VSKIP passes over vector instructions, and not over scalar ones", () => {
    const text = `s_mov_b64 vcc, 5
      v_mov_b32 v24, 40
      s_setvskip s15, 3
      v_mov_b32 v20, 1
      v_cmpx_eq_u32 vcc, v0, v0
      v_readfirstlane_b32 s41, v24
      v_writelane_b32 v24, 41, 0
      s_getreg_b32 s40, hwreg(HW_REG_MODE, 28, 1)
      s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0
      v_mov_b32 v21, vcc_lo
      v_mov_b32 v22, s40
      v_mov_b32 v23, s41`;
    expect(run(text, 5, [8]).slice(0, 5)).toEqual([0, 5, 1, 0, 40]);
    expect(run(text, 5, [7]).slice(0, 5)).toEqual([1, 0xffff_ffff, 0, 40, 41]);
  });
});
