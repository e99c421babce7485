import { describe, expect, it } from "vitest";
import { assemble } from "../../src/isa/assemble.js";
import { shrinkRawCode } from "../../src/shrink/rawCode.js";
import { shrinkText } from "../../src/shrink/text.js";
import { hex, llvmAssembleProgram } from "../isa/llvm.js";
import { END, GCN, linesOf, RDNA1, RDNA2, shrunk } from "./support.js";

const [LONG, SHORT] = ["v_not_b32_e64 v0, v0", "v_not_b32_e32 v0, v0"];
const address = (label: string) => `s_getpc_b64 s[0:1] | here: s_add_u32 s0, s0, ${label}-here | s_addc_u32 s1, s1, 0`;
const TABLE_JUMP = "s_lshl_b32 s4, s4, 2 | s_load_dword s4, s[0:1], s4 | s_add_u32 s0, s0, s4 | s_setpc_b64 s[0:1]";

/** `@` stands for an instruction that shrinks. */
const bytesOf = (text: string, filler: string, arch = RDNA2) => assemble(linesOf(text.replaceAll("@", filler)), arch);

describe("raw code comes out as if it had been assembled short", () => {
  it.each([
    ["branches", "top: @ | s_cbranch_scc0 out | @ | s_branch top | .long 0xd5030002, 7 | out: s_endpgm"],
    ["data", `${address("data")} | @ | s_buffer_load_dword s4, s[0:3], 4 | s_endpgm | data: .long 0xd5b70000, 0x100`],
    [
      "a load's own offset",
      "s_getpc_b64 s[0:1] | here: s_load_dword s4, s[0:1], data-here | @ | s_endpgm | data: .long 5",
    ],
    [
      "a long jump back",
      "top: @ | s_cbranch_scc0 out | s_getpc_b64 s[0:1] | here: s_sub_u32 s0, s0, here-top | s_setpc_b64 s[0:1] | out: s_endpgm",
    ],
    [
      "calls",
      `${address("f")} | @ | s_swappc_b64 s[30:31], s[0:1] | s_call_b64 s[30:31], f | @ | s_endpgm | f: @ | s_setpc_b64 s[30:31]`,
    ],
    ["a call of unknown code", "@ | s_swappc_b64 s[0:1], s[0:1] | s_cbranch_scc0 out | @ | out: s_endpgm"],
    [
      "a jump table before its cases",
      `s_and_b32 s4, s4, 1 | ${address("t")} | @ | ${TABLE_JUMP} | t: .long b-t, a-t | a: @ | b: @ | s_endpgm`,
    ],
    [
      "a jump table after them, and data after that",
      `s_min_u32 s4, s4, 2 | ${address("t")} | ${TABLE_JUMP} | a: @ | b: @ | s_endpgm | t: .long a-t, b-t, a-t, 0x3f800000`,
    ],
  ])("with %s", (_what, text) => {
    const { output, warnings } = shrinkRawCode(bytesOf(text, LONG), RDNA2, {});
    expect(warnings).toEqual([]);
    expect(hex(output)).toBe(hex(bytesOf(text, SHORT)));
  });
});

describe("nothing changes where", () => {
  it.each([
    [
      "a jump's target is computed",
      `${address("a")} | s_add_u32 s0, s0, s4 | s_setpc_b64 s[0:1] | a: @ | s_endpgm`,
      "computed",
    ],
    ["the pc is stored", "@ | s_getpc_b64 s[0:1] | v_mov_b32 v1, s0 | ds_write_b32 v2, v1 | s_endpgm", "address"],
    ["the code reads itself", `${address("a")} | s_load_dword s4, s[0:1], 0 | a: @ | s_endpgm`, "data"],
    [
      "a function skips words after its call",
      "@ | s_call_b64 s[30:31], f | s_nop 0 | s_endpgm | f: s_add_u32 s30, s30, 4 | s_setpc_b64 s[30:31]",
      "computed",
    ],
    [
      "a function gets the pc plus an index",
      "s_getpc_b64 s[0:1] | s_add_u32 s0, s0, s4 | s_call_b64 s[8:9], f | @ | s_endpgm | f: s_load_dword s4, s[0:1], 32 | s_setpc_b64 s[8:9] | .long 1, 2",
      "unknown distance",
    ],
    ["an address is rounded", `@ | ${address("d")} | s_andn2_b32 s0, s0, 15 | s_endpgm | d: .long 1`, "isn't traced"],
    ["a branch leads into an instruction", "s_cbranch_scc0 1 | s_mov_b32 s0, 0xbf800001 | @ | s_endpgm", "inside"],
    ["a branch leaves the code", "@ | s_cbranch_scc0 100 | s_endpgm", "out of the code"],
    ["a reachable word is unknown", "@ | s_cbranch_scc0 out | .long 0xffffffff | out: s_endpgm", "not an instruction"],
    [
      "what follows a table could be one more entry",
      `s_and_b32 s4, s4, 1 | ${address("t")} | ${TABLE_JUMP} | a: @ | b: @ | c: s_endpgm | t: .long a-t, b-t, c-t`,
      "extent",
    ],
  ])("%s", (_what, text, cause) => {
    const code = bytesOf(text, LONG);
    const { output, warnings } = shrinkRawCode(code, RDNA2, {});
    expect(hex(output)).toBe(hex(code));
    expect(warnings).toEqual([expect.stringMatching(new RegExp(`^left as it is: 0x\\w{4}: .*${cause}`))]);
  });
});

it("keeps RDNA 1's branches from an offset of 0x3f", () => {
  const text = (filler: string, spacer = "") =>
    `s_cbranch_execz out${spacer} | ${filler} | ${filler} | .fill 61, 4, 0xbf8c0000 | out: ${END}`;
  expect(shrunk(text(LONG), RDNA1)).toBe(text(SHORT, " | s_nop 0"));
  expect(shrunk(text(LONG), RDNA2)).toBe(text(SHORT));
  expect(hex(shrinkRawCode(bytesOf(text("@"), LONG), RDNA1, {}).output)).toBe(
    hex(bytesOf(text("@", " | s_nop 0"), SHORT)),
  );
});

it("leaves a console's footer where its marker says", () => {
  const text = "s_mov_b32 vcc_hi, lit(2) | @ | s_endpgm | .p2align 3 | .long 0x5362724f";
  const { output } = shrinkRawCode(bytesOf(text, LONG, GCN), GCN, {}, true);
  expect(hex(output)).toBe(hex(bytesOf(text.replace("s_endpgm", "s_endpgm | s_nop 0"), SHORT, GCN)));
});

describe("text", () => {
  it("keeps comments, labels, symbols and directives, and corrects plain offsets", () => {
    const text = `; A title.
    .set scale, 4
start:  v_mov_b32 v1, 2          // folded away
    v_mov_b32 v3, v2
    s_cbranch_scc0 2
    v_lshlrev_b32_e64 v0, scale, v3 /* shorter */
    v_or_b32 v0, v1, v0
    .p2align 4
end: ds_write_b32 v9, v0
    s_endpgm
`;
    const { output, bytesAfter, explanation } = shrinkText(text, RDNA2, { explain: true });
    expect(output).toBe(`; A title.
    .set scale, 4
start:  // folded away
    s_cbranch_scc0 1
    v_lshlrev_b32_e32 v0, scale, v2 /* shorter */
    v_or_b32_e32 v0, 2, v0
    .p2align 4
end: ds_write_b32 v9, v0
    s_endpgm
`);
    expect(llvmAssembleProgram(output, RDNA2)).toHaveLength(2 * bytesAfter);
    expect(explanation.map(({ line, after }) => [line, after])).toEqual([
      [3, ""],
      [4, ""],
      [6, "v_lshlrev_b32_e32 v0, 4, v2"],
      [7, "v_or_b32_e32 v0, 2, v0"],
      [9, undefined],
    ]);
  });

  it("shrinks code that nothing in it reaches, and words that were written as data", () => {
    expect(shrunk(`.long 0xd5b70000, 0x100 | ${END} | other: ${LONG} | ${END}`)).toBe(
      `${SHORT} | ${END} | other: ${SHORT} | ${END}`,
    );
  });

  it("leaves data that a disassembler has shown as instructions", () => {
    const text = (first: string) =>
      `${address("d")} | ${first} | s_load_dword s4, s[0:1], s5 | s_endpgm | d: .long -1 | e: ${LONG}`;
    expect(shrunk(text(LONG))).toBe(text(SHORT));
  });

  it("counts from s_getpc_b64, and not from padding that grows after it", () => {
    const load = "s_add_u32 s0, s0, d-here | s_load_dword s4, s[0:1], 0 | s_endpgm | d: .long 11";
    const text = (first: string) => `${first} | s_nop 0 | s_getpc_b64 s[0:1] | here: | .p2align 4 | ${load}`;
    expect(shrunk(text(LONG))).toBe(text(SHORT));
  });

  it("grows no padding that would be run as something other than s_nop", () => {
    const text = (first: string, last: string) => `${first} | ${last} | .p2align 4, 0xff | next: ${END}`;
    expect(shrunk(text(LONG, "ds_write_b32 v9, v0"))).toBe(text(LONG, "ds_write_b32 v9, v0"));
    expect(shrunk(text(LONG, "s_nop 0 | s_endpgm"))).toBe(text(SHORT, "s_nop 0 | s_endpgm"));
  });

  it.each([".globl first, second", ".weak second", ".type second,@function"])(
    "folds nothing into code that others may enter, by %s",
    (directive) => {
      const code = `first: v_mov_b32 v1, 4.0 | second: v_mul_f32 v0, v1, v0 | ${END}`;
      expect(shrunk(code)).not.toContain("v_mov_b32");
      expect(shrunk(`${directive} | ${code}`)).toBe(`${directive} | ${code}`);
    },
  );

  it.each([
    ["8", 0, false],
    ["4 + 5", 0, true],
    ["8", 1, true],
    ["max(k.numbered_sgpr, 1)", 0, false],
  ])("gives a GCN kernel of %s SGPRs, with reserve_vcc %i, vcc: %s", (sgprs, reserves, getsVcc) => {
    const settings = `.amdhsa_next_free_sgpr ${sgprs} | .amdhsa_reserve_vcc ${reserves} | .amdhsa_reserve_flat_scratch 0`;
    const text = `k: v_add_i32_e64 v0, s[6:7], v1, v2 | ${END} | .amdhsa_kernel k | ${settings} | .end_amdhsa_kernel`;
    expect(shrunk(text, GCN).includes("v0, vcc")).toBe(getsVcc);
  });

  it("stays as it is if it measures its own code", () => {
    const text = `a: ${LONG} | b: s_mov_b32 s0, b-a`;
    expect(shrunk(text)).toBe(text);
    const data = (first: string) => `${first} | s_mov_b32 s0, b-a | s_setpc_b64 s[2:3] | a: .long 1, 2 | b:`;
    expect(shrunk(data(LONG))).toBe(data(SHORT));
  });
});
