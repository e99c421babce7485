import { describe, expect, it } from "vitest";
import { compileChecked, lanes, runBoth, STORE_V1 } from "./support.js";

const SUBGROUP_OPERATION = /subgroup/;

describe("thread mode", () => {
  it("turns an if and an else into plain branches, with no masking left", () => {
    const text = `
      v_cmp_gt_u32 vcc_lo, 5, v0
      s_and_saveexec_b32 s20, vcc_lo
      s_xor_b32 s20, exec_lo, s20
      s_cbranch_execz else
      v_mul_lo_u32 v1, v0, 3
    else:
      s_andn2_saveexec_b32 s20, s20
      s_cbranch_execz end
      v_add_nc_u32 v1, 100, v0
    end:
      s_or_b32 exec_lo, exec_lo, s20
      ${STORE_V1}`;
    expect(runBoth(text).output).toEqual(lanes(32, (lane) => (lane < 5 ? 3 * lane : 100 + lane)));
    expect(compileChecked(text).after.get("mapToThreads")).not.toMatch(/select|subgroup/);
  });

  it("covers an else whose test the guest's compiler copied into the end of the then", () => {
    const { output, info } = runBoth(`
      v_cmp_gt_u32 vcc_lo, 5, v0
      s_and_saveexec_b32 s20, vcc_lo
      s_xor_b32 s20, exec_lo, s20
      s_cbranch_execnz then
      s_andn2_saveexec_b32 s20, s20
      s_cbranch_execnz else
    end:
      s_or_b32 exec_lo, exec_lo, s20
      ${STORE_V1}
      s_endpgm
    then:
      v_mul_lo_u32 v1, v0, 3
      s_andn2_saveexec_b32 s20, s20
      s_cbranch_execz end
    else:
      v_add_nc_u32 v1, 100, v0
      s_branch end`);
    expect(output).toEqual(lanes(32, (lane) => (lane < 5 ? 3 * lane : 100 + lane)));
    expect(info.lanes).toBe("thread");
  });

  const searchLoop = `
      v_lshlrev_b32 v2, 2, v0
      s_mov_b32 s20, 0
    next:
      global_load_dword v1, v2, s[0:1]
      v_add_nc_u32 v2, 4, v2
      v_cmp_ne_u32 vcc_lo, 0, v1
      s_or_b32 s20, vcc_lo, s20
      s_andn2_b32 exec_lo, exec_lo, s20
      s_cbranch_execnz next
      s_or_b32 exec_lo, exec_lo, s20
      ${STORE_V1}`;

  it("keeps what a lane loaded on its last trip, while others go on", () => {
    const input = lanes(40, (index) => (index % 5 === 4 ? index : 0));
    const { output, info } = runBoth(searchLoop, { input });
    expect(output).toEqual(lanes(32, (lane) => lane - (lane % 5) + 4));
    expect(info.lanes).toBe("thread");
  });

  it("leaves neither a mask nor a vote in a loop", () => {
    const { after } = compileChecked(searchLoop);
    expect(after.get("lower")).not.toMatch(/bool = phi|select/);
    expect(after.get("lower")).not.toMatch(SUBGROUP_OPERATION);
  });

  it("adds a barrier where LDS passes between lanes and all threads arrive", () => {
    const { output, info, after } = runBoth(
      `v_lshlrev_b32 v2, 2, v0
       ds_write_b32 v2, v0
       v_xor_b32 v2, 128, v2
       ds_read_b32 v1, v2
       ${STORE_V1}`,
      { wave: 64, ldsBytes: 256 },
    );
    expect(output).toEqual(lanes(64, (lane) => lane ^ 32));
    expect([info.lanes, after.get("mapToThreads")?.match(/barrier/g)?.length]).toEqual(["thread", 1]);
  });

  it("orders two runs of one store, but not the pieces of one instruction", () => {
    const barriers = (text: string) =>
      compileChecked(text, { ldsBytes: 512 })
        .after.get("mapToThreads")
        ?.match(/barrier/g)?.length ?? 0;
    const twice = `v_lshlrev_b32 v2, 2, v0\ns_call_b64 s[30:31], put\nv_xor_b32 v2, 4, v2\ns_call_b64 s[30:31], put\ns_endpgm
      put: ds_write_b32 v2, v0\ns_setpc_b64 s[30:31]`;
    expect(barriers(twice)).toBe(1);
    expect(barriers("v_lshlrev_b32 v2, 2, v0\nds_write2_b32 v2, v0, v0 offset1:32")).toBe(0);
  });

  it("sees through a mask that was spilled to a lane, and that register to scratch", () => {
    const { output, info } = runBoth(
      `v_cmp_gt_u32 vcc_lo, 9, v0
       s_and_saveexec_b32 s20, vcc_lo
       v_writelane_b32 v9, s20, 3
       s_or_saveexec_b32 s21, -1
       v_mov_b32 v8, 4
       scratch_store_dword v8, v9, off
       v_mov_b32 v9, 0
       s_mov_b32 exec_lo, s21
       s_cbranch_execz end
       v_mov_b32 v1, 7
     end:
       s_mov_b32 exec_lo, -1
       scratch_load_dword v9, v8, off
       v_readlane_b32 s22, v9, 3
       s_mov_b32 exec_lo, s22
       ${STORE_V1}`,
      { workgroupSize: 20, scratchBytes: 8 },
    );
    expect(output).toEqual(lanes(20, (lane) => (lane < 9 ? 7 : 0)));
    expect(info.lanes).toBe("thread");
  });

  it("names what it assumes about guest memory", () => {
    expect(compileChecked(STORE_V1).info.assumptions).toEqual([expect.stringContaining("guest memory")]);
  });
});

describe("wave mode is chosen, with the reason", () => {
  it.each([
    {
      name: "a scalar that changes in skipped code",
      text: "v_cmpx_eq_u32 3, v0\ns_cbranch_execz end\ns_mov_b32 s20, 9\nend: s_mov_b32 exec_lo, -1\nv_mov_b32 v1, s20",
      reason: /^0x0004: s_cbranch_execz.*a branch on other lanes/,
      value: () => 9,
    },
    {
      name: "a trip count that is read after the loop",
      text: "next: s_add_u32 s20, s20, 1\nv_cmpx_le_u32 s20, v0\ns_cbranch_execnz next\ns_mov_b32 exec_lo, -1\nv_mov_b32 v1, s20",
      reason: /a branch on other lanes/,
      value: () => 32,
    },
    {
      name: "a vote that all lanes follow",
      text: "v_cmp_eq_u32 vcc_lo, 31, v0\ns_cbranch_vccz end\nv_mov_b32 v1, 4\nend:",
      reason: /a branch on other lanes/,
      value: () => 4,
    },
    {
      name: "a vote kept as a value",
      text: "v_cmp_eq_u32 vcc_lo, 31, v0\ns_cmp_lg_u32 vcc_lo, 0\ns_cselect_b32 s20, 5, 6\nv_mov_b32 v1, s20",
      reason: /a vote of the lanes is used as a value/,
      value: () => 5,
    },
    {
      name: "a counted mask",
      text: "v_cmp_gt_u32 vcc_lo, 11, v0\ns_bcnt1_i32_b32 s20, vcc_lo\nv_mov_b32 v1, s20",
      reason: /a lane mask is used as a number/,
      value: () => 11,
    },
    {
      name: "LDS shared inside an if",
      text: `v_lshlrev_b32 v2, 2, v0\nv_cmpx_gt_u32 16, v0\ns_cbranch_execz end
        ds_write_b32 v2, v0\nv_xor_b32 v2, 32, v2\nds_read_b32 v1, v2\nend: s_mov_b32 exec_lo, -1`,
      reason: /ds_read_b32.*lanes may share memory/,
      value: (lane: number) => (lane < 16 ? lane ^ 8 : 0),
    },
  ])("for $name", ({ text, reason, value }) => {
    const { output, info } = runBoth(`${text}\n${STORE_V1}`, { ldsBytes: 128 });
    expect(output).toEqual(lanes(32, value));
    expect(info.lanesReason).toMatch(reason);
  });

  it("for a store by lanes that hold no thread", () => {
    const { output, info } = runBoth(
      `s_mov_b32 exec_lo, -1\nv_mbcnt_lo_u32_b32 v0, -1, 0\nv_mov_b32 v1, 8\n${STORE_V1}`,
      {
        workgroupSize: 5,
        output: 32,
      },
    );
    expect(output).toEqual(lanes(32, () => 8));
    expect(info.lanesReason).toMatch(/a lane that holds no thread/);
  });
});

describe("wave mode", () => {
  const scan = `
    v_mov_b32 v1, v0
    v_add_nc_u32_dpp v1, v1, v1 row_shr:1 bound_ctrl:1
    v_readlane_b32 s20, v1, 31
    v_cmp_gt_u32 vcc_lo, 7, v0
    s_bcnt1_i32_b32 s21, vcc_lo
    v_add3_u32 v1, v1, s20, s21
    v_mov_b32 v2, 0
    global_atomic_add v2, v0, s[2:3] offset:256
    ${STORE_V1}`;

  it("lets spare invocations idle, as wave32 needs on subgroups of 64", () => {
    const { output } = runBoth(scan, { workgroupSize: 64, output: 65, maxCarriers: 2 });
    const pair = (thread: number) => (thread % 16 === 0 ? thread : 2 * thread - 1);
    expect(output).toEqual([...lanes(64, (thread) => pair(thread) + pair(thread | 31) + (thread < 32 ? 7 : 0)), 2016]);
  });

  it.each([4, 8, 16, 32, 64])("gives valid modules for subgroups of %i", (subgroupSize) => {
    for (const wave of [32, 64] as const) {
      const text = wave === 64 ? scan.replace("vcc_lo, 7", "vcc, 7") : scan;
      const { info } = compileChecked(text, { wave, workgroupSize: 128, target: { subgroupSize } });
      expect(info.localSize).toEqual([(128 / wave) * subgroupSize, 1, 1]);
    }
  });

  it("loops over an invocation's lanes in long code, scratch and all", () => {
    const mix = lanes(150, (step) => `v_mad_u32_u24 v1, v1, 3, ${step % 60}\nv_xor_b32 v1, v1, v0`).join("\n");
    const { after } = runBoth(
      `v_and_b32 v3, 12, v0\nv_mov_b32 v4, 0\nscratch_store_dwordx4 v4, v[0:3], off\nv_readlane_b32 s20, v0, 63
       ${mix}\nscratch_load_dword v2, v3, off\nv_add3_u32 v1, v1, v2, s20\n${STORE_V1}`,
      { wave: 64, scratchBytes: 16, maxCarriers: 4 },
    );
    expect(after.get("mapToSubgroups")).toContain("repeat.16");
  });

  it("lets waves meet at different barriers, and go on when one has ended", () => {
    const { output, after } = runBoth(
      `v_lshlrev_b32 v2, 2, v0
       v_readfirstlane_b32 s20, v0
       ds_write_b32 v2, v0
       s_cmp_eq_u32 s20, 64
       s_cbranch_scc1 end
       s_cmp_eq_u32 s20, 0
       s_cbranch_scc1 first
       s_barrier
       ds_read_b32 v1, v2 offset:128
       s_branch store
     first:
       s_barrier
       ds_read_b32 v1, v2 offset:128
       s_barrier
     store:
       ${STORE_V1}
     end:`,
      { workgroupSize: 96, ldsBytes: 384 },
    );
    expect(output).toEqual(lanes(96, (thread) => (thread < 64 ? thread + 32 : 0)));
    expect(after.get("cutAtBarriers")?.match(/barrier|rendezvous/g)).toEqual(["rendezvous"]);
  });
});
