import { describe, expect, test } from "vitest";
import { CodeError } from "../../src/isa/errors.js";
import { runProgram } from "../support/program.js";

const STORE_V4 = "v_lshlrev_b32 v3, 2, v0\nglobal_store_dword v3, v4, s[2:3]";

describe("scheduling", () => {
  test("a wave that spins on a later wave's write makes progress", () => {
    const output = runProgram(
      `v_mov_b32 v5, 0
       v_readfirstlane_b32 s20, v0
       s_cmp_eq_u32 s20, 0
       s_cbranch_scc1 spin
       v_mov_b32 v4, 7
       ds_write_b32 v5, v4
       spin:
       ds_read_b32 v4, v5
       v_cmp_eq_u32 vcc_lo, 0, v4
       s_cbranch_vccnz spin
       ${STORE_V4}`,
      { workgroupSize: 64, ldsBytes: 4, budget: 1e6 },
    );
    expect(output).toEqual(Array(64).fill(7));
  });

  test("nothing of one workgroup's registers, LDS or scratch reaches the next", () => {
    const output = runProgram(
      `ds_read_b32 v4, v0
       scratch_load_dword v5, v0, off
       v_add3_u32 v4, v4, v5, v9
       v_add3_u32 v9, v4, s40, 1
       s_mov_b32 s40, 1
       ds_write_b32 v0, v9
       scratch_store_dword v0, v9, off
       v_lshlrev_b32 v3, 2, s12
       global_store_dword v3, v9, s[2:3]`,
      { workgroupSize: 1, workgroups: 3, ldsBytes: 4, scratchBytes: 4 },
    );
    expect(output).toEqual([1, 1, 1]);
  });
});

describe("the budget", () => {
  test("stops an endless loop, and says how to raise it", () => {
    expect(() => runProgram("s_nop 0\nagain: s_branch again", { budget: 5000 })).toThrow(
      /^0x0004: s_branch .*budget of 5000 steps.*--budget/,
    );
  });

  test("stops a loop around a barrier", () => {
    expect(() => runProgram("again: s_barrier\ns_branch again", { budget: 5000, workgroupSize: 64 })).toThrow(/budget/);
  });

  test("holds for each workgroup, not for the dispatch", () => {
    expect(runProgram(`v_mov_b32 v4, s12\n${STORE_V4}`, { budget: 2000, workgroups: 100, output: 32 })[0]).toBe(99);
  });

  test("charges for the work that an instruction takes", () => {
    const program = `v_cvt_f64_u32 v[4:5], v0\nv_fma_f64 v[4:5], v[4:5], v[4:5], 0.5\n${STORE_V4}`;
    expect(() => runProgram(`s_round_mode 4\n${program}`, { budget: 3000 })).toThrow(/budget/);
    expect(runProgram(program.replace(/v_cvt.*\nv_fma.*/, "v_mov_b32 v4, 1"), { budget: 3000 })[0]).toBe(1);
  });
});

describe("guest memory", () => {
  const odd = () => [{ name: "odd", address: 0x1000, bytes: Uint8Array.of(1, 2, 3, 4, 5, 6) }];
  const at = (address: number): string => `v_mov_b32 v6, ${address}\nv_mov_b32 v7, 0xffff0000\n`;

  test("a stray address is reported with its instruction, lane and nearest region", () => {
    const run = () => runProgram(STORE_V4, { output: 20 });
    expect(run).toThrow(CodeError);
    expect(run).toThrow(
      "0x0004: global_store_dword v3, v4, s[2:3]: stray address: lane 20 writes 4 bytes at 0x200000050, past the end " +
        'of the nearest region, "output" (0x200000000 to 0x200000050) (wave 0 of workgroup 0, 0, 0)',
    );
    expect(() => runProgram("s_load_dword s20, s[0:1], -4")).toThrow(/0xfffffffc, before the start.*"input"/);
  });

  test("an inactive lane's address doesn't count", () => {
    expect(runProgram(`v_cmpx_gt_u32 2, v0\nv_mov_b32 v4, 3\n${STORE_V4}`, { output: 2 })).toEqual([3, 3]);
  });

  test("only a load may overhang a region, and only within its last dword", () => {
    const load = (address: number) =>
      runProgram(`${at(address)}global_load_dword v4, v[6:7], off\n${STORE_V4}`, { regions: odd() });
    expect(load(0x1004)[0]).toBe(0x0605);
    expect(() => load(0x1005)).toThrow(/stray address/);
    expect(() => runProgram(`${at(0x1004)}global_store_dword v[6:7], v0, off`, { regions: odd() })).toThrow(/stray/);
  });

  test("an access may span regions that touch", () => {
    const regions = [...odd(), { name: "next", address: 0x1006, bytes: Uint8Array.of(7, 8) }];
    expect(runProgram(`${at(0x1004)}global_load_dword v4, v[6:7], off\n${STORE_V4}`, { regions })[0]).toBe(0x0807_0605);
  });

  test("an unaligned atomic is an error", () => {
    expect(() => runProgram("global_atomic_add v0, v0, s[2:3]")).toThrow(/lane 1's atomic, 0x200000001/);
  });
});

test.each([
  [".long 0xffffffff", /^0x0000: .*no instruction of gfx1030/],
  ["s_setpc_b64 s[0:1]", /^0x0000: s_setpc_b64 s\[0:1\]: the target, address 0x100000000, is no instruction/],
  ["s_branch 9", /^0x0000: s_branch.*no instruction of this code/],
  [".long 0xbe8003ff", /ran off the end/],
])("bad code is an error with its place: %s", (assembly, message) => {
  expect(() => runProgram(assembly)).toThrow(message);
});

test.each([
  [0x8000_0001, 0x8000_0001],
  [0xffff_fffe, 0x7fff_ffff],
  [0xaaaa_5555, 0],
  [0, 0xff00_0ff0],
  [0xffff_ffff, 0xffff_ffff],
])("a float operation reaches just the lanes of EXEC %d, %d", (low, high) => {
  const output = runProgram(
    `v_mov_b32 v4, 0
     s_mov_b32 exec_lo, ${low}
     s_mov_b32 exec_hi, ${high}
     v_cvt_f32_u32 v5, v0
     v_add_f32 v5, 2.0, v5
     v_cvt_u32_f32 v4, v5
     s_mov_b64 exec, -1
     ${STORE_V4}`,
    { wave: 64 },
  );
  expect(output).toEqual(
    Array.from({ length: 64 }, (_, lane) => (((lane < 32 ? low : high) >> lane) & 1) * (lane + 2)),
  );
});
