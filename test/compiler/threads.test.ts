import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseFn } from "../../src/ir/parse.js";
import { printFn } from "../../src/ir/print.js";
import { verify } from "../../src/ir/verify.js";
import { findFirstAfterImages } from "../../src/passes/analyses/imageOrder.js";
import { mergeParallelPhis } from "../../src/passes/mergeParallelPhis.js";
import { shortenBreaks } from "../../src/passes/shortenBreaks.js";
import { compileChecked, lanes, runBoth, STORE_V1 } from "./support.js";

const masked = (label, compare, body) => `
  ${compare}
  s_and_saveexec_b32 s21, vcc_lo
  s_cbranch_execz ${label}
  ${body}
${label}:
  s_or_b32 exec_lo, exec_lo, s21`;

const barriersIn = ({ after }) => after.get("mapToThreads")?.match(/barrier/g)?.length ?? 0;

describe("LDS inside an if", () => {
  const options = { workgroupSize: 64, ldsBytes: 512 };
  const start = "v_lshlrev_b32 v2, 2, v0\nds_write_b32 v2, v0\ns_barrier";
  const end = `s_barrier\nds_read_b32 v1, v2\n${STORE_V1}`;
  const addFrom = (address) =>
    `${address}\nds_read_b32 v4, v3\nds_read_b32 v5, v2\nv_add_nc_u32 v5, v4, v5\nds_write_b32 v2, v5`;
  const reduction = (barrier, first = 32) => `
    ${start}
    s_mov_b32 s20, ${first}
  halve:
    ${barrier}
    ${masked("skip", "v_cmp_gt_u32 vcc_lo, s20, v0", addFrom("v_lshl_add_u32 v3, s20, 2, v2"))}
    s_lshr_b32 s20, s20, 1
    s_cbranch_scc1 halve
    ${end}`;

  it("needs no wave where no two lanes meet", () => {
    const module = runBoth(reduction("s_barrier"), options);
    expect([module.info.lanes, module.output[0], barriersIn(module)]).toEqual(["thread", 2016, 3]);
  });

  it("gets a barrier before the if where they meet from one trip to the next", () => {
    const module = runBoth(reduction("", 16), options);
    expect([module.info.lanes, module.output[0], barriersIn(module)]).toEqual(["thread", 496, 3]);
  });

  it.each([
    ["a lane reads what another then writes", "v_cmp_gt_u32 vcc_lo, 20, v0", "v_add_nc_u32 v3, 4, v2"],
    ["that happens only in the second wave", "v_cmp_lt_u32 vcc_lo, 40, v0", "v_add_nc_u32 v3, -4, v2"],
    ["they share only a byte", "v_cmp_gt_u32 vcc_lo, 2, v0", "v_add_nc_u32 v3, 1, v2"],
    ["the address comes from the launch", "v_cmp_gt_u32 vcc_lo, 20, v0", "v_add_nc_u32 v3, s15, v2"],
    ["the launch says which lanes take part", "v_cmp_gt_u32 vcc_lo, s15, v0", "v_add_nc_u32 v3, 4, v2"],
  ])("needs a wave where %s", (_, compare, address) => {
    const { info } = runBoth(`${start}${masked("skip", compare, addFrom(address))}\n${end}`, {
      ...options,
      userData: [4],
    });
    expect(info.lanesReason).toContain("lanes may share memory");
  });

  it("is a wave's just where two of its lanes meet", () => {
    const choices = fc.record({ active: fc.integer({ min: 1, max: 32 }), mask: fc.nat(63), step: fc.nat(40) });
    const agrees = ({ active, mask, step }) => {
      const address = `v_xor_b32 v3, ${mask}, v0\nv_add_lshl_u32 v3, v3, ${step}, 2`;
      const text = `${start}${masked("skip", `v_cmp_gt_u32 vcc_lo, ${active}, v0`, addFrom(address))}\n${end}`;
      const meet = lanes(active, (lane) => (lane ^ mask) + step).some((read, lane) => read !== lane && read < active);
      return compileChecked(text, options).info.lanes === (meet ? "wave" : "thread");
    };
    fc.assert(fc.property(choices, agrees), { numRuns: 25, seed: 1 });
  });
});

describe("a skipped store to all lanes' scratch", () => {
  const program = (afterwards) => `
    v_mov_b32 v8, 4
    v_and_b32 v9, 4, v0
    scratch_store_dword v8, v0, off
    v_mov_b32 v7, 0
    scratch_store_dword v7, v0, off
    ${masked("skip", "v_cmp_gt_u32 vcc_lo, 9, v0", "s_or_saveexec_b32 s22, -1\nscratch_store_dword v8, v8, off\ns_mov_b32 exec_lo, s22")}
    ${afterwards}
    scratch_load_dword v1, v9, off
    ${STORE_V1}`;

  it.each([
    ["thread", "scratch_store_dword v8, v7, off"],
    ["wave", "scratch_store_dword v7, v7, off"],
    ["wave", masked("again", "v_cmp_gt_u32 vcc_lo, 20, v0", "scratch_store_dword v8, v7, off")],
  ])("allows %s mode before %s", (mode, afterwards) => {
    expect(runBoth(program(afterwards), { scratchBytes: 8 }).info.lanes).toBe(mode);
  });
});

function after(pass, text) {
  const fn = pass(parseFn(text));
  if (fn) expect(verify(fn)).toEqual([]);
  return fn && printFn(fn);
}

describe("phis that run side by side", () => {
  const loop = (second) => `
    entry:
      %x: word = input
      jump -> loop
    loop:
      %p: word = phi 0, %r
      %q: word = phi ${second}, %s
      %c: bool = ltU %q, %x
      branch %c -> step, latch
    step:
      %n: word = add %q, 1
      jump -> latch
    latch:
      %r: word = phi %p, %n
      %s: word = phi %q, %n
      branch %c -> loop, exit
    exit:
      return %r`;

  it("become one", () => expect(after(mergeParallelPhis, loop(0)).match(/phi/g)).toHaveLength(2));
  it("stay apart if they start apart", () => expect(after(mergeParallelPhis, loop(1))).toBeUndefined());
});

describe("a break through a flag", () => {
  const loop = (flag, rest = "") => `
    entry:
      %x: word = input
      jump -> loop
    loop:
      %i: word = phi 0, %j
      %c: bool = eq %i, %x
      branch %c -> join, body
    body:
      %n: word = add %i, 1
      %d: bool = eq %n, 9
      jump -> join
    join:
      %j: word = phi %i, %n
      %f: bool = phi ${flag}, %d
      ${rest}
      branch %f -> exit, loop
    exit:
      return %j`;

  it("leaves the loop at once", () => {
    const text = after(shortenBreaks, loop("true"));
    expect(text).toContain("b1: ; from b0, b2");
    expect(text).not.toContain("bool = phi");
  });

  it("stays if the lanes that skip go round again, or if the join has work to do", () => {
    expect(after(shortenBreaks, loop("false"))).toBeUndefined();
    expect(after(shortenBreaks, loop("true", "barrier"))).toBeUndefined();
  });
});

it("a barrier orders images only if it can follow an access to one", () => {
  const STORAGE_TEXEL = 0x187;
  const barriersBefore = (target) => {
    const fn = parseFn(`
      entry:
        %x: word = input
        %c: bool = eq %x, 5
        barrier
        jump -> first
      first:
        barrier
        jump -> second
      second:
        store.${STORAGE_TEXEL} true, %x, %x
        branch %c -> ${target}, exit
      exit:
        return`);
    return [1, 2].filter((block) => fn.terminator(block - 1) - 1 < findFirstAfterImages(fn)).length;
  };
  expect([barriersBefore("second"), barriersBefore("first")]).toEqual([2, 1]);
});

it("makes every trip of a loop whose counter starts below zero", () => {
  const { output } = runBoth(`
    v_and_b32 v2, 3, v0
    v_add_nc_u32 v2, -3, v2
    s_mov_b32 s20, exec_lo
  next:
    v_mad_u32_u24 v1, v1, 2, 1
    v_add_nc_u32 v2, 3, v2
    v_cmpx_ge_u32 16, v2
    s_cbranch_execnz next
    s_mov_b32 exec_lo, s20
    ${STORE_V1}`);
  expect(output.slice(0, 4)).toEqual([127, 127, 63, 63]);
});
