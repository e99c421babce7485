import { describe, expect, test } from "vitest";
import { assemble } from "../../src/isa/assemble.js";
import { type Code, codeFromBytes, wordsFromBytes } from "../../src/isa/code.js";
import { findControlFlow } from "../../src/isa/controlFlow.js";
import { type Architecture, processorNamed } from "../../src/isa/processor.js";
import { Random } from "./samples.js";

const ARCH: Architecture = { processor: processorNamed("gfx1013"), wave: 32 };
const EXITS = ["fall", "jump", "branch", "call", "return", "indirect", "end"];

/** The blocks by their labels, each as `exit targets > next`. Statements may be parted by `!`. */
function analyse(source: string, more: (pcOf: (label: string) => number) => Partial<Code> = () => ({})) {
  const text = `start: ${source.replaceAll("!", "\n")}`;
  const labels = Array.from(text.matchAll(/^\s*(\w+):/gm), (match) => match[1]);
  const pcs = [...wordsFromBytes(assemble(`${text}\n.long ${labels}`, ARCH)).slice(-labels.length)];
  const code = { ...codeFromBytes(assemble(text, ARCH)), ...more((label) => pcs[labels.indexOf(label)]) };
  const flow = findControlFlow(code, ARCH);
  const nameOf = (index: number) => labels[pcs.indexOf(flow.blocks[index].start)] ?? `@${flow.blocks[index].start}`;
  const blocks = Object.fromEntries(
    flow.blocks.map(({ exit, targets, next }, index) => [
      nameOf(index),
      [EXITS[exit], ...targets.map(nameOf), ...(next < 0 ? [] : [">", nameOf(next)])].join(" "),
    ]),
  );
  return { ...flow, blocks, problems: flow.problems.map(({ pc, text, cause }) => `${pc}: ${text}: ${cause}`) };
}

function blocksOf(...args: Parameters<typeof analyse>) {
  const { blocks, problems } = analyse(...args);
  expect(problems).toEqual([]);
  return blocks;
}

/** Puts the address of a label in a pair of registers. */
function address(register: number, label: string) {
  const [low, high] = [`s${register}`, `s${register + 1}`];
  return `s_getpc_b64 s[${register}:${register + 1}] ! s_add_u32 ${low}, ${low}, ${label} - . ! s_addc_u32 ${high}, ${high}, 0`;
}

describe("direct branches", () => {
  test("cut blocks at their targets and skip the data between", () => {
    const flow = analyse(`
      s_mov_b32 s0, 1000
      loop: s_sub_u32 s0, s0, 1 ! s_cbranch_scc0 loop
      after: s_branch end
      .long 0xffffffff
      end: s_endpgm
      .long 0xffffffff`);
    expect(flow).toEqual({
      blocks: { start: "fall > loop", loop: "branch loop > after", after: "jump end", end: "end" },
      entry: 0,
      instructions: 5,
      problems: [],
    });
  });

  test("may lead into a literal", () => {
    const flow = analyse("s_cbranch_scc0 1 ! outer: s_mov_b32 s0, 0xbf800001 ! end: s_endpgm");
    expect(flow.blocks).toEqual({ start: "branch @8 > outer", outer: "fall > end", "@8": "fall > end", end: "end" });
  });

  test("start at the entry", () => {
    const flow = analyse("s_endpgm ! main: s_branch start", (pcOf) => ({ entry: pcOf("main") }));
    expect(flow).toMatchObject({ entry: 1, blocks: { start: "end", main: "jump start" } });
  });

  test.each(["s_trap 2", "s_setkill 1", "s_sethalt 1", "s_sendmsghalt 1", "v_illegal", "s_code_end"])(
    "end at %s",
    (stop) => {
      expect(analyse(`s_sethalt 0 ! s_setkill 0 ! ${stop} ! .long -1`)).toMatchObject({
        instructions: 3,
        problems: [],
      });
    },
  );

  test("have every problem listed", () => {
    const { problems } = analyse(
      "s_cbranch_scc0 100 ! s_cbranch_scc0 -4 ! s_cbranch_vccz last ! .long -1 ! last: s_nop 0",
    );
    expect(problems).toEqual([
      "0: s_cbranch_scc0 100: the target 0x0194 lies past the end of the code",
      "4: s_cbranch_scc0 65532: the target lies 8 bytes before the code",
      "12: .long 0xffffffff: this is not an instruction of gfx1013, or it is cut off",
      "16: s_nop 0: the code ends here without an s_endpgm; it may have been cut short",
    ]);
  });
});

describe("a jump through a register", () => {
  test("is traced through gaps, copies, selects and lanes", () => {
    const blocks = blocksOf(`
      s_getpc_b64 s[0:1]
      base: v_mov_b32 v0, 0 ! s_mov_b64 s[2:3], s[0:1] ! s_mov_b32 s4, b - base ! s_cselect_b32 s4, s4, a - base
      s_add_u32 s2, s2, s4 ! v_writelane_b32 v1, s2, 7 ! s_mov_b32 s2, 0 ! s_branch on
      on: v_mov_b32 v2, v1 ! v_readlane_b32 s2, v2, 7 ! s_setpc_b64 s[2:3]
      a: s_endpgm ! unused: s_endpgm ! b: s_endpgm`);
    expect(blocks).toEqual({ start: "jump on", on: "indirect a b", a: "end", b: "end" });
  });

  test("follows a long jump that carries SCC in the address", () => {
    const blocks = blocksOf(`
      s_getpc_b64 s[6:7]
      s_addc_u32 s6, s6, far - . ! s_bitcmp1_b32 s6, 0 ! s_bitset0_b32 s6, 0 ! s_setpc_b64 s[6:7]
      unused: s_endpgm ! far: s_endpgm`);
    expect(blocks).toEqual({ start: "indirect far", far: "end" });
  });

  test("takes the addresses of all paths, also round a loop", () => {
    const blocks = blocksOf(`
      ${address(0, "a")}
      dispatch: s_swappc_b64 null, s[0:1]
      a: ${address(0, "b")} ! s_branch dispatch
      b: ${address(0, "c")} ! s_branch dispatch
      c: s_endpgm`);
    expect(blocks.dispatch).toBe("indirect a b c");
  });

  test("into the middle of a known block brings both states together", () => {
    const blocks = blocksOf(`
      ${address(0, "a")}
      middle: s_nop 0 ! s_setpc_b64 s[0:1]
      a: ${address(0, "b")} ! ${address(2, "middle")} ! s_setpc_b64 s[2:3]
      b: s_endpgm`);
    expect(blocks).toEqual({ start: "fall > middle", middle: "indirect a b", a: "indirect middle", b: "end" });
  });

  const table = (bound: string) => `
    s_load_dword s4, s[8:9], 0 ! ${bound}
    look: ${address(0, "table")} ! s_lshl_b32 s4, s4, 2 ! s_load_dword s5, s[0:1], s4
    s_add_u32 s0, s0, s5 ! s_addc_u32 s1, s1, 0 ! s_setpc_b64 s[0:1]
    table: .long a - table, b - table, c - table, d - table
    a: s_endpgm ! b: s_endpgm ! c: s_endpgm ! d: s_endpgm ! out: s_endpgm`;

  test.each([
    ["s_min_u32 s4, s4, 2", "a b c"],
    ["s_and_b32 s4, 2, s4", "a c"],
    ["s_bfe_u32 s4, s4, 0x10008", "a b"],
    ["s_lshr_b32 s4, s4, 31", "a b"],
    ["s_cmp_lt_u32 s4, 3 ! s_cbranch_scc0 out", "a b c"],
    ["s_cmp_gt_u32 s4, 1 ! s_cbranch_scc1 out", "a b"],
    ["s_cmp_gt_u32 3, s4 ! s_cbranch_scc0 out", "a b c"],
    ["s_cmpk_ge_u32 s4, 2 ! s_cbranch_scc1 out", "a b"],
    ["s_cmp_le_u32 s4, 1 ! s_cselect_b32 s4, s4, 3", "a b d"],
    ["s_cmp_lt_u32 s4, 2 ! s_add_u32 s6, s6, 1 ! s_cbranch_scc0 out", "a b c d"],
    ["s_and_b32 s4, s4, 15", "a b c d"],
    ["v_readfirstlane_b32 s4, v0", "a b c d"],
  ])("reads a table of offsets after %s", (bound, targets) => {
    const blocks = blocksOf(table(bound));
    expect(blocks.look ?? blocks.start).toBe(`indirect ${targets}`);
  });

  test("indexes a row of branches", () => {
    const blocks = blocksOf(`
      s_and_b32 s4, s8, 1 ! ${address(0, "a")} ! s_lshl2_add_u32 s0, s4, s0 ! s_setpc_b64 s[0:1]
      a: s_branch b ! b: s_endpgm ! s_endpgm`);
    expect(blocks.start).toBe("indirect a b");
  });

  test.each([
    ["s_add_u32 s4, s2, 8", "the target depends on user data s[2:3]"],
    ["s_load_dwordx2 s[4:5], s[0:1], 0", "the target is loaded through user data s[0:1]"],
    ["v_readfirstlane_b32 s4, v0", "the target can't be traced"],
    ["s_getpc_b64 s[4:5] ! s_add_u32 s4, s4, s0", "an index that has no known bound"],
    ["s_getpc_b64 s[4:5] ! s_add_u32 s4, s4, 2", "is not on a word boundary"],
  ])("after %s is a problem", (text, cause) => {
    expect(analyse(`${text} ! s_setpc_b64 s[4:5]`).problems).toEqual([expect.stringContaining(cause)]);
  });
});

describe("a call", () => {
  test("returns through whichever register holds its link", () => {
    const blocks = blocksOf(`
      ${address(4, "f")} ! s_swappc_b64 s[30:31], s[4:5]
      again: s_call_b64 s[30:31], f
      end: s_endpgm
      f: s_mov_b64 s[10:11], s[30:31] ! s_call_b64 s[30:31], g
      back: s_setpc_b64 s[10:11]
      g: s_setpc_b64 s[30:31]`);
    expect(blocks).toEqual({
      start: "call f > again",
      again: "call f > end",
      end: "end",
      f: "call g > back",
      back: "return",
      g: "return",
    });
  });

  test("that never returns has nothing decoded after it", () => {
    expect(blocksOf("s_call_b64 s[0:1], f ! .long -1 ! f: s_endpgm")).toEqual({ start: "call f", f: "end" });
  });

  test("may be recursive", () => {
    const blocks = blocksOf(`
      s_call_b64 s[30:31], f ! end: s_endpgm
      f: s_cbranch_scc0 leave
      deeper: v_writelane_b32 v40, s30, 0 ! s_call_b64 s[30:31], f
      back: v_readlane_b32 s30, v40, 0
      leave: s_setpc_b64 s[30:31]`);
    expect(blocks).toMatchObject({ start: "call f > end", deeper: "call f > back", leave: "return" });
  });

  test("keeps what the callee restores, and sees what it sets", () => {
    const blocks = blocksOf(`
      ${address(34, "g")} ! s_call_b64 s[30:31], f
      kept: s_swappc_b64 s[30:31], s[34:35]
      set: s_swappc_b64 s[30:31], s[36:37]
      end: s_endpgm
      f: v_writelane_b32 v40, s34, 2 ! s_mov_b32 s34, 0 ! ${address(36, "h")} ! v_readlane_b32 s34, v40, 2
      s_setpc_b64 s[30:31]
      g: s_setpc_b64 s[30:31] ! h: s_setpc_b64 s[30:31]`);
    expect(blocks).toMatchObject({ kept: "call g > set", set: "call h > end" });
  });

  test("comes back through a tail call", () => {
    const blocks = blocksOf(`
      s_call_b64 s[30:31], f ! end: s_endpgm
      f: ${address(4, "g")} ! s_setpc_b64 s[4:5]
      g: s_setpc_b64 s[30:31]`);
    expect(blocks).toEqual({ start: "call f > end", end: "end", f: "indirect g", g: "return" });
  });

  test("is traced through a spill register's trip to the stack", () => {
    const blocks = blocksOf(`
      ${address(4, "f")} ! v_writelane_b32 v3, s4, 0 ! ${address(4, "g")} ! v_writelane_b32 v3, s4, 1
      buffer_store_dword v3, off, s[0:3], s33 offset:8 ! v_mov_b32 v3, 0
      buffer_load_dword v4, off, s[0:3], s33 offset:8 ! v_readlane_b32 s4, v4, 0 ! s_swappc_b64 s[30:31], s[4:5]
      end: s_endpgm
      f: s_setpc_b64 s[30:31] ! g: s_setpc_b64 s[30:31]`);
    expect(blocks.start).toBe("call f > end");
  });

  test("is traced through a constant pointer", () => {
    const text = `${address(4, "got")} ! s_load_dwordx2 s[4:5], s[4:5], 0 ! s_swappc_b64 s[30:31], s[4:5]
      end: s_endpgm ! f: s_setpc_b64 s[30:31] ! g: s_setpc_b64 s[30:31] ! got: .quad 0`;
    const addressTaken = (pcOf: (label: string) => number) => ({ addressTaken: [pcOf("f"), pcOf("g")] });
    expect(blocksOf(text, addressTaken).start).toBe("call f g > end");
    const constant = blocksOf(text, (pcOf) => ({
      ...addressTaken(pcOf),
      pointers: new Map([[pcOf("got"), pcOf("g")]]),
    }));
    expect(constant.start).toBe("call g > end");
  });

  test("that can't be traced may reach each function whose address escapes, and no other", () => {
    const blocks = blocksOf(`
      ${address(4, "direct")} ! s_swappc_b64 s[30:31], s[4:5]
      pointer: ${address(4, "f")} ! v_mov_b32 v0, s4
      ${address(4, "data")} ! v_mov_b32 v1, s4 ! s_load_dword s6, s[4:5], 0
      v_readfirstlane_b32 s4, v0 ! s_swappc_b64 s[30:31], s[4:5]
      end: s_endpgm
      direct: s_setpc_b64 s[30:31]
      f: ${address(4, "late")} ! v_mov_b32 v0, s4 ! s_setpc_b64 s[30:31]
      late: s_setpc_b64 s[30:31]
      data: s_endpgm`);
    expect(blocks.pointer).toBe("call f late > end");
  });

  test("keeps a traced callee that merges with an untraced one", () => {
    const blocks = blocksOf(`
      s_cbranch_scc0 known
      v_readfirstlane_b32 s4, v0 ! s_branch merge
      known: ${address(4, "f")}
      merge: s_swappc_b64 s[30:31], s[4:5]
      end: s_endpgm ! f: s_setpc_b64 s[30:31]`);
    expect(blocks.merge).toBe("call f > end");
  });

  test("takes an untraced jump for a return in the link or a spill, and for a tail call elsewhere", () => {
    const leave = (how: string) =>
      blocksOf(`s_call_b64 s[30:31], f ! s_endpgm ! f: ${how} ! g: s_setpc_b64 s[30:31]`, (pcOf) => ({
        addressTaken: [pcOf("g")],
      })).f;
    expect(leave("v_readfirstlane_b32 s30, v0 ! s_setpc_b64 s[30:31]")).toBe("return");
    expect(leave("v_readlane_b32 s4, v40, 0 ! s_setpc_b64 s[4:5]")).toBe("return");
    expect(leave("v_readfirstlane_b32 s4, v0 ! s_setpc_b64 s[4:5]")).toBe("indirect g");
  });
});

test("a long chain of calls needs no deep stack", () => {
  const depth = 5000;
  const functions = Array.from(
    { length: depth },
    (_, i) => `f${i}: s_call_b64 s[30:31], f${i + 1}\ns_setpc_b64 s[30:31]`,
  );
  const text = ["s_call_b64 s[30:31], f0", "s_endpgm", ...functions, `f${depth}: s_setpc_b64 s[30:31]`].join("\n");
  const flow = findControlFlow(codeFromBytes(assemble(text, ARCH)), ARCH);
  expect([flow.instructions, flow.problems]).toEqual([2 * depth + 3, []]);
});

test("any tangle of jumps and arithmetic settles, with blocks that fit together", () => {
  const random = new Random(6);
  for (let round = 0; round < 300; round++) {
    const label = () => `l${random.below(30)}`;
    const even = () => 2 * random.below(3);
    const pair = (low = even()) => `s[${low}:${low + 1}]`;
    const statements = [
      () => address(even(), label()),
      () => address(even(), label()),
      () => `s_add_u32 s${even()}, s${even()}, ${random.pick([4, -4, "s2"])}`,
      () => `s_and_b32 s${even()}, s${even()}, 12`,
      () => `s_load_dword s${even()}, ${pair()}, s${even()}`,
      () => `v_writelane_b32 v0, s${even()}, 0`,
      () => `v_readlane_b32 s${even()}, v0, 0`,
      () => `s_cbranch_scc0 ${label()}`,
      () => `s_cbranch_scc1 ${label()}`,
      () => `s_call_b64 ${pair()}, ${label()}`,
      () => `s_swappc_b64 ${pair()}, ${pair()}`,
      () => `s_setpc_b64 ${pair()}`,
    ];
    const text = Array.from({ length: 30 }, (_, i) => `l${i}: ${random.pick(statements)()}`).join("\n");
    const { blocks } = findControlFlow(codeFromBytes(assemble(`${text.replaceAll("!", "\n")}\ns_endpgm`, ARCH)), ARCH);
    for (const { end, next, targets } of blocks) {
      if (next >= 0) expect(blocks[next].start).toBe(end);
      expect(targets.filter((target) => !blocks[target])).toEqual([]);
    }
  }
});
