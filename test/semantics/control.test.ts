import { describe, expect, test } from "vitest";
import { BACKENDS, CODE_ADDRESS, GAME_MODE, runProgram } from "../support/program.js";
import { type Case, range, testCases, UNTOUCHED } from "./cases.js";

let labels = 0;

function branch(setUp: string, name: string, taken: (workgroup: number) => boolean): Case {
  const label = `skip${labels++}`;
  return [
    `s_mov_b32 s20, 1\n${setUp}\n${name} ${label}\ns_mov_b32 s20, 0\n${label}:\ns_mov_b64 exec, -1\nv_mov_b32 v20, s20`,
    (thread) => Number(taken(thread >> 6)),
  ];
}

const first = (workgroup: number): boolean => workgroup === 0;
const later = (workgroup: number): boolean => workgroup !== 0;

testCases("branches and calls", { wave: 64, workgroups: 2 }, [
  branch("s_cmp_eq_u32 s12, 0", "s_cbranch_scc1", first),
  branch("s_cmp_eq_u32 s12, 0", "s_cbranch_scc0", later),
  branch("s_mov_b32 vcc_lo, 0\ns_mov_b32 vcc_hi, s12", "s_cbranch_vccz", first),
  branch("s_mov_b32 vcc_lo, s12\ns_mov_b32 vcc_hi, 0", "s_cbranch_vccnz", later),
  branch("s_mov_b32 exec_lo, s12\ns_mov_b32 exec_hi, 0", "s_cbranch_execz", first),
  branch("s_mov_b32 exec_lo, 0\ns_mov_b32 exec_hi, s12", "s_cbranch_execnz", later),
  branch("s_sethalt 0\ns_setkill 0\ns_sleep 1", "s_branch", () => true),
  branch("", "s_cbranch_cdbgsys", () => false),
  [
    `s_branch caller
     double:
       v_add_nc_u32 v20, v20, v20
       s_setpc_b64 s[30:31]
     caller:
       v_mov_b32 v20, v0
       s_call_b64 s[30:31], double
       s_getpc_b64 s[30:31]
       s_add_u32 s30, s30, -20
       s_addc_u32 s31, s31, -1
       s_swappc_b64 s[30:31], s[30:31]`,
    (thread) => 4 * (thread & 63),
  ],
  ["s_getpc_b64 s[20:21]\nv_mov_b32 v20, s21", () => CODE_ADDRESS / 2 ** 32],
]);

function subvectorLoop(low: number, high: number): Case {
  const label = `pass${labels++}`;
  return [
    `s_mov_b32 exec_lo, ${low}
     s_mov_b32 exec_hi, ${high}
     s_mov_b32 s21, 0
     s_subvector_loop_begin s20, ${label}_end
     ${label}:
       s_add_u32 s21, s21, 1
       v_mov_b32 v20, s21
     s_subvector_loop_end s20, ${label}
     ${label}_end:
     v_mov_b32 v21, s21`,
    (lane) => {
      const passes = Number(low !== 0) + Number(high !== 0);
      if (!(((lane < 32 ? low : high) >> lane) & 1)) return [UNTOUCHED, UNTOUCHED];
      return [lane < 32 ? 1 : passes, passes];
    },
  ];
}

testCases("subvector loops", { wave: 64 }, [
  ...[subvectorLoop(0xf0, 0x3c), subvectorLoop(5, 0), subvectorLoop(0, 9), subvectorLoop(0, 0)],
]);

const MODE = "s_getreg_b32 s20, hwreg(HW_REG_MODE)\nv_mov_b32 v20, s20";

testCases("hardware registers", { float: "exact" }, [
  [MODE, () => GAME_MODE],
  ["v_mov_b32 v5, 1\nv_add_f32 v20, v5, v5\ns_denorm_mode 3\nv_add_f32 v21, v5, v5", () => [0, 2]],
  [`s_round_mode 6\n${MODE}`, () => 0x136],
  [`s_setreg_imm32_b32 hwreg(HW_REG_MODE, 6, 3), 0xfa\n${MODE}`, () => 0xb6],
  [`s_mov_b32 s20, -1\ns_setreg_b32 hwreg(HW_REG_MODE, 9, 1), s20\n${MODE}`, () => 0x2b6],
  ["s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 4)\nv_mov_b32 v20, s20", () => 0xb],
  [
    `wait: s_memtime s[20:21]
     s_cmp_lt_u32 s20, 2500
     s_cbranch_scc1 wait
     s_getreg_b32 s21, hwreg(HW_REG_SHADER_CYCLES)
     v_mov_b32 v20, s20
     v_mov_b32 v21, s21`,
    () => [3000, 4000],
  ],
  ["s_getreg_b32 s20, hwreg(15)\nv_mov_b32 v20, s20", () => 0x8000_7000],
]);

describe.each(BACKENDS)("a workgroup (%s)", (backend) => {
  test("numbers its threads and waves", () => {
    const output = runProgram(
      `s_get_waveid_in_workgroup s20
       v_mad_u32_u24 v3, v2, 3, v1
       v_mad_u32_u24 v3, v3, 5, v0
       v_lshlrev_b32 v3, 2, v3
       v_add_nc_u32 v4, s20, v3
       global_store_dword v3, v4, s[2:3]`,
      { backend, processor: "gfx1013", workgroupSize: [5, 3, 5] },
    );
    expect(output).toEqual(range(75).map((thread) => 4 * thread + (thread >> 5)));
  });

  test("doesn't wait at a barrier for a wave that has ended", () => {
    const output = runProgram(
      `v_readfirstlane_b32 s20, v0
       s_cmp_eq_u32 s20, 32
       s_cbranch_scc0 stay
       s_endpgm
       stay:
       v_lshlrev_b32 v3, 2, v0
       ds_write_b32 v3, v0
       s_barrier
       v_xor_b32 v4, 256, v3
       ds_read_b32 v4, v4
       global_store_dword v3, v4, s[2:3]`,
      { backend, workgroupSize: 96, ldsBytes: 512 },
    );
    expect(output).toEqual(range(96).map((thread) => (thread >> 5 === 1 ? 0 : thread ^ 64)));
  });

  test("fails at a trap", () => {
    expect(() => runProgram("s_nop 0\ns_trap 2", { backend })).toThrow(/0x0004.*trap/);
  });

  test.each([
    ["ds_gws_barrier v0 gds", /scheduler/],
    ["s_setreg_b32 hwreg(16), s0", /trap handler/],
  ])("refuses %s with the reason", (assembly, message) => {
    expect(() => runProgram(assembly, { backend })).toThrow(message);
  });
});
