import { expect, test } from "vitest";
import { compile } from "../../src/compile.js";
import { countPlanned } from "../../src/resources/counts.js";
import { memoryInputs } from "../../src/resources/inputs.js";
import { BACKENDS, buildProgram } from "../support/program.js";
import { runGcn, word3 } from "./support.js";

const LOAD = "buffer_load_format_xy v[20:21], v0, s[16:19], 0 idxen";
const UNORM_8_8 = word3(3, 0);
const SINT_16_16 = word3(5, 5);

/** A V# of the input arrives in s[16:19]. */
function launch(stride: number, records: number, last: number) {
  return { userData: [0, 0, 1 | (stride << 16), records, last], input: [0xfffe_00ff, 0x0003_ff00] };
}

function compiled(options: ReturnType<typeof launch>, planned = true) {
  const text = `${LOAD}\nbuffer_store_dwordx2 v[20:21], v0, s[16:19], 0 idxen`;
  const { shader, dispatch, regions } = buildProgram(text, { ...options, processor: "gfx700", wave: 64 });
  const inputs = planned ? memoryInputs(dispatch, regions) : undefined;
  const { info, spirv } = compile(shader, { inputs });
  return { words: spirv.length, variant: info.resources?.variant, counts: countPlanned(info.resources, inputs) };
}

test("a V# is planned, and the module is made for its format but not for its size", () => {
  const module = compiled(launch(4, 2, UNORM_8_8));
  expect(module.counts).toEqual({ samplers: 0, images: 0, buffers: 1 });
  expect(module.words).toBeLessThan(compiled(launch(4, 2, UNORM_8_8), false).words);
  expect(compiled(launch(8, 1, UNORM_8_8)).variant).toBe(module.variant);
  // These bits are RDNA's OOB_SELECT.
  expect(compiled(launch(4, 2, UNORM_8_8 | (3 << 28))).variant).toBe(module.variant);
  expect(compiled(launch(4, 2, SINT_16_16)).variant).not.toBe(module.variant);
});

test.each(BACKENDS)("a planned V# keeps its format and its ELEMENT_SIZE (%s)", (backend) => {
  const run = (text: string, options: object) => runGcn(text, 2, { ...options, backend, workgroupSize: 2 });
  expect(run(LOAD, launch(4, 2, UNORM_8_8))).toEqual([0x3f80_0000, 0, 0, 0x3f80_0000]);
  expect(run(LOAD, launch(4, 2, SINT_16_16))).toEqual([255, -2 >>> 0, -256 >>> 0, 3]);
  const swizzled = { ...launch(0x8010, 2, word3() | (2 << 19)), input: [10, 11, 12, 13] };
  expect(run("buffer_load_dwordx2 v[20:21], v0, s[16:19], 0 idxen", swizzled)).toEqual([10, 11, 12, 13]);
});
