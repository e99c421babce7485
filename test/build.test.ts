/** Users run the bundle, and most other tests the source. */
import { describe, expect, it } from "vitest";
import { compile as compileBundled } from "../dist/lib/internals.js";
import { encloseChunk } from "../scripts/enclose-chunk.mjs";
import { inlineAccessors } from "../scripts/inline-accessors.mjs";
import { packedTables } from "../scripts/packed-tables.mjs";
import { compile } from "../src/compile.js";
import * as tables from "../src/isa/tables/index.js";
import { type Feature, RandomProgram } from "./compiler/randomProgram.js";
import { buildProgram } from "./support/program.js";

const FN = `class Fn {
  words = [5, 6, 7];
  word(index) { return this.words[index]; }
  sum(index) { return this.word(index) + this.word(index + 1); }
}
const fn = new Fn();`;
const TWICE = "function twice(x) { return x + x; }";

/** The result of the code's last statement, before and after, and what became of that statement. */
function inlined(prelude: string, expression: string, exported: string[] = []) {
  const code = `${prelude}\nconst result = ${expression};`;
  const after = inlineAccessors(code, exported);
  const run = (text: string) => new Function(`${text}\nreturn result;`)();
  expect(run(after)).toEqual(run(code));
  return after.slice(after.lastIndexOf("const result"));
}

describe("an accessor", () => {
  it.each([
    ["of a class", FN, "2 * fn.word(0 + 1)", "word("],
    ["that calls another", FN, "fn.sum(1)", "sum("],
    ["that reads a constant", "const LIMIT = 4; function isLow(x) { return x < LIMIT; }", "isLow(3)", "isLow("],
    ["whose parameter has a property's name", "function size(length) { return length.length; }", "size('ab')", "size("],
  ])("%s is inlined", (_, prelude, expression, call) => {
    expect(inlined(prelude, expression)).not.toContain(call);
  });

  it.each([
    ["its argument has an effect", `${TWICE} let n = 1;`, "[twice(n++), n]", "twice("],
    ["its argument would be computed twice", `${TWICE} const n = 1;`, "twice(n * 3)", "twice("],
    ["an argument is missing", "function first(x, y) { return y ?? x; }", "first(1)", "first("],
    ["a local has its name", TWICE, "((twice) => twice(4))(Math.sqrt)", "twice("],
    ["a local hides what it reads", "const K = 1; function up(x) { return x + K; }", "((K) => up(K))(5)", "up("],
    ["a subclass may override it", `${FN} class Other extends Fn {}`, "fn.word(1)", "word("],
    ["its receiver has no known name", `${FN} const other = fn;`, "other.word(1)", "word("],
  ])("stays a call where %s", (_, prelude, expression, call) => {
    expect(inlined(prelude, expression)).toContain(call);
  });

  it("stays a call where its class is exported", () => {
    expect(inlined(FN, "fn.word(1)", ["Fn"])).toContain("word(");
  });

  it("stays a call on another object's `this` within its class", () => {
    const nested =
      "class A { n = 1; get() { return this.n; } run() { return { n: 2, get: () => 3, f() { return this.get(); } }.f(); } }";
    expect(inlined(nested, "new A().run()")).toContain("run(");
  });
});

const moduleOf = (code: string) => import(`data:text/javascript,${encodeURIComponent(code)}`);

it("an enclosed chunk exports what it did, under the same names", async () => {
  const code = `import { sep, join as joined } from "node:path";
    function twice(x) { return joined(x, x); }
    var limit = twice("a");
    export { twice as double, limit, sep };`;
  const { double, ...values } = await moduleOf(encloseChunk(code));
  const { double: expected, ...others } = await moduleOf(code);
  expect([double("b"), values]).toEqual([expected("b"), others]);
  expect(Object.keys(values)).toEqual(["limit", "sep"]);
});

it("the packed tables hold every row of the source's", async () => {
  const contents = ({ SLOTS, rowWithId }: typeof tables) => [SLOTS, SLOTS.gcn.map((_, id) => rowWithId(id))];
  expect(contents(await moduleOf(packedTables(tables)))).toEqual(contents(tables));
});

it.each([[[]], [["leaks", "votes"]], [["spills"]], [["crossLane", "barriers"]]] as Feature[][][])(
  "the bundle gives the source's modules for random programs with %j",
  (features) => {
    for (let seed = 0; seed < 20; seed++) {
      const wave = seed % 2 ? 64 : 32;
      const generator = new RandomProgram(seed, wave, features);
      const text = seed & 2 ? generator.graph(2 + (seed % 7)) : generator.structured();
      const { shader } = buildProgram(text, { wave, workgroupSize: 2 * wave, ldsBytes: 512, scratchBytes: 16 });
      expect(compileBundled(shader).spirv).toEqual(compile(shader).spirv);
    }
  },
);
