import { describe, expect, it } from "vitest";
import { parseFn } from "../../src/ir/parse.js";
import { printFn } from "../../src/ir/print.js";
import { verify } from "../../src/ir/verify.js";
import { foldPhis } from "../../src/passes/foldPhis.js";
import { compileChecked, lanes, runBoth, STORE_V1 } from "./support.js";

/** The IR that the simplifying passes leave, before lanes are mapped. */
function simplified(text: string): string {
  const steps = compileChecked(text, { lanes: "wave" }).steps;
  return steps[steps.findIndex(([name]) => name === "lowerFloats" || name === "mapToSubgroups") - 1][1];
}

function foldOnce(text: string): string {
  const fn = foldPhis(parseFn(text)) ?? expect.fail("nothing was folded");
  expect(verify(fn)).toEqual([]);
  return printFn(fn);
}

describe("phi folding, in one run,", () => {
  it.each([1, 3, 40])("sees through copies in %i nested loops", (depth) => {
    const heads = lanes(
      depth,
      (n) =>
        `head${n}:\n%p${n}: word = phi %${n ? `p${n - 1}` : "x"}, %p${depth - 1}\njump -> ${n + 1 < depth ? `head${n + 1}` : `latch${n}`}`,
    );
    const latches = lanes(depth, (n) => `latch${n}:\nbranch %c -> head${n}, ${n ? `latch${n - 1}` : "exit"}`).reverse();
    const folded = foldOnce(
      `entry:\n%x: word = input\n%c: bool = eq %x, 5\njump -> head0\n${heads.join("\n")}\n${latches.join("\n")}\nexit:\nreturn %p0`,
    );
    expect(folded).not.toContain("phi");
    expect(folded).toContain("return %5");
  });

  const swapping = (second: string) => `
    entry:
      %x: word = input
      %c: bool = eq %x, 5
      jump -> loop
    loop:
      %a: word = phi %x, %b
      %b: word = phi ${second}, %a
      branch %c -> loop, exit
    exit:
      return %a`;

  it("sees through a cycle of two phis", () => {
    expect(foldOnce(swapping("%x"))).toContain("return %5");
  });

  it("keeps a cycle that carries two values", () => {
    expect(foldPhis(parseFn(swapping("7")))).toBeUndefined();
  });
});

describe("simplifying", () => {
  it("folds constants through branches, and drops what is dead", () => {
    const ir =
      simplified(`s_mov_b32 s20, 6\ns_cmp_eq_u32 s20, 7\ns_cbranch_scc1 other\ns_mul_i32 s20, s20, 7\ns_branch end
      other: s_mov_b32 s20, s12\nend: v_mov_b32 v1, s20\nv_sqrt_f32 v2, v0\n${STORE_V1}`);
    expect(ir).toMatch(/store\.\d+ true, %\d+, 42/);
    expect(ir).not.toMatch(/phi|branch|sqrt/);
  });

  it("reads a spilled scalar back across a loop that spills it again", () => {
    const text = `v_writelane_b32 v9, s12, 2
      again: v_readlane_b32 s21, v9, 2\ns_add_u32 s21, s21, 3\nv_writelane_b32 v9, s21, 2\nv_writelane_b32 v9, s13, 5
      s_cmp_lt_u32 s21, 10\ns_cbranch_scc1 again\nv_readlane_b32 s22, v9, 2\nv_mov_b32 v1, s22\n${STORE_V1}`;
    const { output, info } = runBoth(text);
    expect([output[0], info.lanes]).toEqual([12, "thread"]);
  });

  it("keeps a spill's read where a masked write may have hit the lane", () => {
    const text = `v_writelane_b32 v9, 50, 2\nv_cmpx_gt_u32 s15, v0\nv_mov_b32 v9, 60\ns_mov_b32 exec_lo, -1
      v_readlane_b32 s22, v9, 2\nv_mov_b32 v1, s22\n${STORE_V1}`;
    expect([2, 3].map((limit) => runBoth(text, { userData: [limit] }).output[0])).toEqual([50, 60]);
  });

  const maskedWrite =
    "v_mov_b32 v1, 1\nv_cmpx_gt_u32 4, v0\nv_mul_lo_u32 v1, v0, v0\ns_cbranch_execz end\nv_cmpx_ne_u32 2, v0";

  it("drops the masking of a write that only active lanes read", () => {
    expect(simplified(`${maskedWrite}\n${STORE_V1}\nend:`)).not.toContain("select");
  });

  it("keeps it for a read across lanes", () => {
    const text = `${maskedWrite}\nv_readlane_b32 s20, v1, 9\nv_mov_b32 v1, s20\n${STORE_V1}\nend:`;
    expect(runBoth(text).output.slice(0, 5)).toEqual([1, 1, 0, 1, 0]);
  });
});

describe("the text form", () => {
  it("reads back what it prints", () => {
    const renumbered = (text: string) => printFn(parseFn(text));
    const text = renumbered(
      simplified(
        `again: v_add_f32 v1, 1.5, v1\nv_cmpx_gt_f32 v1, v0\ns_cbranch_execnz again\ns_mov_b32 exec_lo, -1\n${STORE_V1}`,
      ),
    );
    expect(text).toMatch(/bool = phi true/);
    expect(renumbered(text)).toBe(text);
  });

  it("names the line of a mistake", () => {
    expect(() => parseFn("b0:\n%x: word = add %y, 1\nreturn")).toThrow("line 2: there is no value %y");
  });
});

describe("the verifier", () => {
  const diamond = (left: string, join: string) =>
    `b0:\n%x: word = input\n%c: bool = eq %x, 0\nbranch %c -> b1, b2\nb1:\n${left}\nb2:\n${join}`;
  const LEFT = "%y: word = add %x, 1\njump -> b2";

  it("accepts a sound function", () => {
    expect(verify(parseFn(diamond(LEFT, "%p: word = phi %x, %y\nreturn")))).toEqual([]);
  });

  it.each([
    ["doesn't dominate", LEFT, "%z: word = add %y, 1\nreturn"],
    ["doesn't dominate", LEFT, "%p: word = phi %y, %x\nreturn"],
    ["one operand for each predecessor", LEFT, "%p: word = phi %x\nreturn"],
    ["a phi stands after", LEFT, "%z: word = not %x\n%p: word = phi %x, %y\nreturn"],
    ["operand 1 has the wrong type", LEFT, "%z: word = add %x, %c\nreturn"],
    ["the result has the wrong type", LEFT, "%z: bool = add %x, %x\nreturn"],
    ["it takes 2 operands", LEFT, "%z: word = add %x\nreturn"],
    ["doesn't match its successors", "branch %c -> b2", "return"],
    ["a terminator stands inside", LEFT, "return\nreturn"],
    ["a second block returns", "return", "return"],
  ])("reports: %s", (fault, left, join) => {
    expect(verify(parseFn(diamond(left, join)))).toEqual([expect.stringContaining(fault)]);
  });

  it("reports a continue block that holds code", () => {
    const fn = parseFn("b0:\njump -> b1\nb1:\nbranch true -> b2, b3\nb2:\nbarrier\njump -> b1\nb3:\nreturn");
    const only = (block: number) => Int32Array.of(-1, block, -1, -1);
    fn.structure = { selectionMerge: only(-1), loopMerge: only(3), loopContinue: only(2) };
    expect(verify(fn)).toEqual(["b2: a continue block holds more than the back edge"]);
  });
});
