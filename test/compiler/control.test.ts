import { describe, expect, it } from "vitest";
import { compile } from "../../src/compile.js";
import { buildProgram, runProgram } from "../support/program.js";
import { compileChecked, lanes, runBoth, STORE_V1 } from "./support.js";

const addressOf = (label: string, pair: number) => `
  s_getpc_b64 s[${pair}:${pair + 1}]
after_${label}_${pair}:
  s_add_u32 s${pair}, s${pair}, ${label} - after_${label}_${pair}
  s_addc_u32 s${pair + 1}, s${pair + 1}, 0`;

describe("calls", () => {
  it("are inlined, nested ones too, so that no return is left to check", () => {
    const { output, after } = runBoth(`
      v_mov_b32 v1, v0
      s_call_b64 s[30:31], twice
      s_call_b64 s[30:31], twice
      ${STORE_V1}
      s_endpgm
    twice:
      s_call_b64 s[32:33], triple
      s_call_b64 s[32:33], triple
      s_setpc_b64 s[30:31]
    triple:
      v_mul_lo_u32 v1, v1, 3
      s_setpc_b64 s[32:33]`);
    expect(output).toEqual(lanes(32, (lane) => 81 * lane));
    expect(after.get("mapToThreads")).not.toMatch(/branch|trap/);
  });

  it("may recurse, with the stack in scratch", () => {
    const { output } = runBoth(
      `s_mov_b32 s20, 5
       v_mov_b32 v1, 1
       s_call_b64 s[30:31], factorial
       ${STORE_V1}
       s_endpgm
     factorial:
       s_cmp_eq_u32 s20, 0
       s_cbranch_scc1 done
       v_mov_b32 v2, s30
       v_mov_b32 v3, s31
       s_lshl_b32 s21, s20, 3
       scratch_store_dwordx2 off, v[2:3], s21
       s_sub_u32 s20, s20, 1
       s_call_b64 s[30:31], factorial
       s_add_u32 s20, s20, 1
       v_mul_lo_u32 v1, v1, s20
       s_lshl_b32 s21, s20, 3
       scratch_load_dwordx2 v[2:3], off, s21
       v_readfirstlane_b32 s30, v2
       v_readfirstlane_b32 s31, v3
     done:
       s_setpc_b64 s[30:31]`,
      { scratchBytes: 64 },
    );
    expect(output).toEqual(lanes(32, () => 120));
  });

  it("share a callee once inlining would grow too much", () => {
    const body = lanes(2500, () => "s_nop 0").join("\n");
    const calls = lanes(8, (call) => `s_call_b64 s[30:31], long\nv_add_nc_u32 v1, ${call}, v1`).join("\n");
    const { output, after } = runBoth(
      `${calls}\n${STORE_V1}\ns_endpgm\nlong:\n${body}\nv_lshlrev_b32 v1, 1, v1\ns_setpc_b64 s[30:31]`,
    );
    expect(output[0]).toBe(lanes(8, (call) => call).reduce((sum, call) => 2 * sum + call));
    expect(after.get("lift")).toContain("phi");
  });

  it("go through a pointer that is chosen at run time", () => {
    const { output } = runBoth(
      `${addressOf("seven", 20)}\n${addressOf("nine", 22)}
       s_bitcmp1_b32 s12, 0
       s_cselect_b64 s[20:21], s[20:21], s[22:23]
       s_swappc_b64 s[30:31], s[20:21]
       v_mov_b32 v0, s12
       ${STORE_V1}
       s_endpgm
     seven:
       v_mov_b32 v1, 7
       s_setpc_b64 s[30:31]
     nine:
       v_mov_b32 v1, 9
       s_setpc_b64 s[30:31]`,
      { workgroups: 3, workgroupSize: 1 },
    );
    expect(output).toEqual([9, 7, 9]);
  });

  it("report a return to somewhere else", () => {
    const text = `s_call_b64 s[30:31], callee\ns_nop 0\ns_endpgm
      callee: v_mov_b32 v1, s30\nv_add_nc_u32 v1, s15, v1\nv_readfirstlane_b32 s30, v1\ns_setpc_b64 s[30:31]`;
    expect(() => runProgram(text, { backend: "vulkan", userData: [4] })).toThrow(/0x0018.*0x0008/s);
  });
});

describe("the structurizer", () => {
  it("needs no variable for code that is structured already", () => {
    const { after } = compileChecked(`
    outer:
      s_bitcmp1_b32 s20, 0
      s_cbranch_scc1 odd
      v_add_nc_u32 v1, 3, v1
      s_branch join
    odd:
      v_mul_lo_u32 v1, v1, v0
    join:
      s_add_u32 s20, s20, 1
      s_cmp_lt_u32 s20, s12
      s_cbranch_scc1 outer
      ${STORE_V1}`);
    expect(after.get("structurize")).toMatch(/loop until/);
    expect(after.get("structurize")).not.toMatch(/Variable/);
  });

  it("grows linearly with more early exits than SPIR-V can nest", () => {
    const exits = lanes(1100, (step) => `s_cmp_eq_u32 s12, ${step}\ns_cbranch_scc1 out\ns_add_u32 s20, s20, s12`);
    const { shader } = buildProgram(`${exits.join("\n")}\nout: v_mov_b32 v1, s20\n${STORE_V1}`);
    expect(compile(shader).spirv.length).toBeLessThan(1100 * 80);
  });

  it("runs a loop with very many breaks", () => {
    const breaks = lanes(100, (step) => `s_cmp_eq_u32 s21, ${step}\ns_cbranch_scc1 out\ns_add_u32 s20, s20, 2`);
    const text = `s_mul_i32 s21, s12, 95\nagain: ${breaks.join("\n")}\ns_sub_u32 s21, s21, 100\ns_branch again
      out: v_mov_b32 v1, s20\nv_mov_b32 v0, s12\n${STORE_V1}`;
    expect(runBoth(text, { workgroups: 3, workgroupSize: 1 }).output).toEqual([0, 190, 380]);
  });

  it("runs exits that lie too deep to nest", () => {
    const exits = lanes(140, (step) => `s_cmp_eq_u32 s21, ${step}\ns_cbranch_scc1 out\ns_add_u32 s20, s20, 2`);
    const { output } = runBoth(
      `s_mul_i32 s21, s12, 67\n${exits.join("\n")}\nout: v_mov_b32 v1, s20\nv_mov_b32 v0, s12\n${STORE_V1}`,
      {
        workgroups: 4,
        workgroupSize: 1,
      },
    );
    expect(output).toEqual([0, 134, 268, 280]);
  });

  it("merges loops that lie too deep to nest", () => {
    const heads = lanes(36, (depth) => `head${depth}: s_add_u32 s20, s20, 1`);
    const latches = lanes(
      36,
      (depth) => `s_sub_u32 s21, s21, 1\ns_bitcmp1_b32 s21, 30\ns_cbranch_scc1 past${depth}
      s_bitcmp1_b32 s21, 0\ns_cbranch_scc1 head${35 - depth}\npast${depth}:`,
    );
    const { output, after } = runBoth(
      `s_mov_b32 s21, s15\n${heads.join("\n")}\n${latches.join("\n")}\nv_mov_b32 v1, s20\n${STORE_V1}`,
      {
        userData: [6],
      },
    );
    expect(output[0]).toBe(36 + 1 + 2 + 2);
    expect(after.get("structurize")?.match(/loop until/g)).toHaveLength(24);
  });

  it("takes a program that never ends", () => {
    expect(compileChecked(`again: ${STORE_V1}\ns_branch again`).after.get("structurize")).toContain("loop until none");
  });
});

it("lists everything that it can't compile at once", () => {
  const { shader } = buildProgram(
    "ds_gws_barrier v0 gds\ns_cbranch_scc1 bad\nds_gws_sema_p gds\nbad: .long 0xffffffff",
  );
  expect(() => compile(shader)).toThrow(
    /^0x0000: ds_gws_barrier v0 gds: .+\n0x000c: ds_gws_sema_p gds: .+\n0x0014: .+$/,
  );
});
