import fc from "fast-check";
import { expect, test } from "vitest";
import { planOf } from "../../src/compile.js";
import { memoryInputs } from "../../src/resources/inputs.js";
import { PlanRun } from "../../src/resources/plan.js";
import { evaluatePlan, keyOfVariant } from "../../src/resources/variant.js";
import { VariantCache } from "../../src/resources/variantCache.js";
import { Format, imageWords, samplerWords, TEXELS } from "../images/support.js";
import { buildProgram, RAW_BUFFER } from "../support/program.js";

const FIXED = `
  s_load_dwordx8 s[16:23], s[0:1], 0
  s_load_dwordx8 s[24:31], s[0:1], 32
  s_load_dwordx8 s[32:39], s[0:1], 64
  s_load_dwordx8 s[40:47], s[0:1], 96`;
const FROM_TABLE = `${FIXED}\ns_and_b32 s50, s12, 1\ns_lshl_b32 s50, s50, 5\ns_load_dwordx8 s[16:23], s[0:1], s50`;
const USES = `
  image_sample_lz v2, v[4:5], s[16:23], s[40:43] dmask:1 dim:SQ_RSRC_IMG_2D
  image_load v3, v[4:5], s[24:31] dmask:1 dim:SQ_RSRC_IMG_2D
  v_add_nc_u32 v2, v2, v3
  image_store v2, v[4:5], s[32:39] dmask:1 dim:SQ_RSRC_IMG_2D
  buffer_store_dword v2, v0, s[44:47], 0 offen`;

/** Few of each, so that launches often agree in all but one thing, and images overlap. */
const address = fc.constantFrom(0, 256, 4096).map((offset) => TEXELS + offset);
const image = fc
  .tuple(fc.constantFrom(Format.R32Uint, Format.R32Uint, 0), fc.constantFrom(1, 100), address)
  .map(([format, width, at]) => [...imageWords({ size: [width, 1], format, texels: new Uint8Array() }, at), 0, 0, 0]);
/** Plain, unnormalised, forced to sRGB, and clamped to half a border. */
const sampler = fc.constantFrom(0, 1 << 15, 1 << 20, 4).map((word) => samplerWords({}).with(0, word));
const buffer = fc
  .tuple(address, fc.constantFrom(RAW_BUFFER, 0))
  .map(([at, flags]) => [at % 2 ** 32, Math.floor(at / 2 ** 32), 64, flags]);

test.each([
  ["single descriptors", FIXED],
  ["a table", FROM_TABLE],
])("the cache gives what working out the variant afresh gives, for %s", (_, loads) => {
  const plan = planOf(buildProgram(loads + USES).shader);
  const cache = new VariantCache(plan);
  const { dispatch, regions } = buildProgram("", { input: new Array(32).fill(0) });
  const keys = new Set();
  for (const descriptors of fc.sample(fc.tuple(image, image, image, sampler, buffer), { numRuns: 2000, seed: 1 })) {
    new Uint32Array(regions[0].bytes.buffer).set(descriptors.flat());
    const inputs = memoryInputs(dispatch, regions);
    const { variant, ...words } = evaluatePlan(plan, inputs);
    expect(cache.evaluate(inputs)).toEqual({ key: JSON.stringify(variant), ...words });
    keys.add(keyOfVariant(variant));
  }
  expect(keys.size).toBeGreaterThan(20);
});

test.each([-8, 0, 2 ** 31, 2 ** 32 + 4])("a plan's load reads %d bytes on from its pointer", (offset) => {
  const steps = [
    ["constant", 1],
    ["userData", 0],
    ["userData", 1],
    ["pack", 1, 2],
    ["load", 0, 3, offset],
  ];
  const pointer = 5 * 2 ** 32 + 0xf000_0000;
  const read = (at) => (at === pointer + offset ? 7 : undefined);
  const run = new PlanRun({ version: 1, steps }, { userData: [0xf000_0000, 5], codeAddress: 0, read });
  expect(run.descriptors({ words: [4], count: 1 })).toEqual([[7]]);
});

/** Steps 0 and 1 are false and true, and 2 and 3 are pointers to 0x100 and 0x200. A dword holds its own address. */
test.each([
  ["in a row", ["1 2 0", "1 2 4", "1 2 8"], [0, 1, 2], [0x100, 0x104, 0x108]],
  ["from the middle of a row", ["1 2 0", "1 2 4", "1 2 8"], [1, 2], [0x104, 0x108]],
  ["out of order", ["1 2 0", "1 2 4", "1 2 8"], [1, 0, 2], [0x104, 0x100, 0x108]],
  ["with a gap", ["1 2 0", "1 2 8", "1 2 12"], [0, 1, 2], [0x100, 0x108, 0x10c]],
  ["through two pointers", ["1 2 0", "1 3 4"], [0, 1], [0x100, 0x204]],
  ["with one load off", ["1 2 0", "0 2 4"], [0, 1], [0x100, 0]],
  ["with all loads off", ["0 2 0", "0 2 4"], [0, 1], [0, 0]],
  ["across the end of memory", ["1 3 8", "1 3 12"], [0, 1], undefined],
])("a descriptor may be loaded %s", (_, loads, order, expected) => {
  const steps = [
    ...[0, 1, 0x100, 0x200].map((bits) => ["constant", bits]),
    ...loads.map((operands) => ["load", ...operands.split(" ").map(Number)]),
  ];
  const read = (at) => (at < 0x20c ? at : undefined);
  const run = new PlanRun({ version: 1, steps }, { userData: [], codeAddress: 0, read });
  expect(run.descriptors({ words: order.map((n) => 4 + n), count: 1 })[0]).toEqual(expected);
});
