import { describe, expect, test } from "vitest";
import { compile, planOf } from "../../src/compile.js";
import { Space } from "../../src/ir/access.js";
import type { Fn } from "../../src/ir/fn.js";
import { DEFAULT_TARGET } from "../../src/ir/target.js";
import { analyseShader } from "../../src/library/analysis.js";
import { imageRequestOf } from "../../src/lift/imageAccess.js";
import { lift } from "../../src/lift/lift.js";
import { foldPhis } from "../../src/passes/foldPhis.js";
import { memoryInputs } from "../../src/resources/inputs.js";
import type { Plan } from "../../src/resources/plan.js";
import { trackResources } from "../../src/resources/track.js";
import { evaluatePlan, keyOfVariant } from "../../src/resources/variant.js";
import type { SampleRequest } from "../../src/semantics/images/request.js";
import { SpvOp } from "../../src/spirv/constants.js";
import { inputsOf, MissError, retryingMisses } from "../../src/vulkan/resources/misses.js";
import { bytesOf, Format, type Image, imageWords, TEXELS } from "../images/support.js";
import { range } from "../semantics/cases.js";
import { buildProgram, type Program, type ProgramOptions, RAW_BUFFER, runProgram } from "../support/program.js";
import { testDevice } from "../support/vulkan.js";
import { STORE_V1 } from "./support.js";

const LOAD_BOTH = "s_load_dwordx8 s[16:23], s[0:1], 0\ns_load_dwordx4 s[24:27], s[0:1], 32";
const SAMPLE = "image_sample_lz v2, v[4:5], s[16:23], s[24:27] dmask:1 dim:SQ_RSRC_IMG_2D\nv_add_nc_u32 v1, v1, v2";
const LOAD = "image_load v1, v[4:5], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D";

const copy = (to: number, from: number) =>
  range(12)
    .map((n) => `s_mov_b32 s${to + n}, s${from + n}`)
    .join("\n");
const inputsFor = ({ dispatch, regions }: Program) => memoryInputs(dispatch, regions);

function tEntry(n: number, fields: Partial<Image> = {}): number[] {
  return [
    ...imageWords({ size: [1, 1], format: Format.R32Uint, texels: new Uint8Array(), ...fields }, TEXELS + 256 * n),
    0,
    0,
    0,
  ];
}

/** Image n starts with 100 + n. */
const numberedTexels = () => [
  { name: "texels", address: TEXELS, bytes: bytesOf(Uint32Array.from(range(512), (n) => 100 + n / 64)) },
];

describe("descriptors that are copied count once", () => {
  /** Each loop copies the T# and the S# out and back, so what its back edge brings is the inner loop's phi. */
  function nest(depth: number, body: string): string {
    if (depth === 0) return body;
    const [saved, counter] = [28 + 12 * (depth % 5), 90 + (depth % 5)];
    return `s_mov_b32 s${counter}, s12
      loop${depth}:
      ${copy(saved, 16)}
      ${SAMPLE}
      ${copy(16, saved)}
      ${nest(depth - 1, body)}
      s_sub_u32 s${counter}, s${counter}, 1
      s_cbranch_scc0 loop${depth}`;
  }

  const MASKED = `s_mov_b32 s100, exec_lo\nv_cmpx_gt_u32 5, v0\nv_add_nc_u32 v1, 1, v1\ns_mov_b32 exec_lo, s100`;
  const BOTH_WAYS = `${copy(28, 16)}
    head:
    s_bitcmp1_b32 s12, 0\ns_cbranch_scc0 out\n${copy(28, 16)}
    out:
    s_bitcmp1_b32 s12, 1\ns_cbranch_scc0 back\n${copy(16, 28)}
    back:
    ${SAMPLE}
    s_sub_u32 s12, s12, 1\ns_cbranch_scc0 head`;

  const programs = [
    ...[1, 2, 3, 5, 12].flatMap((depth) => [
      [`${depth} loops`, nest(depth, "")],
      [`${depth} loops with a masked write`, nest(depth, MASKED)],
    ]),
    ["conditional copies in both directions", BOTH_WAYS],
  ];

  function expectOneOfEach({ images, samplers, sites }: Plan) {
    expect([images.length, samplers.length]).toEqual([1, 1]);
    for (const site of sites)
      expect(site).toMatchObject({ images: [0], samplers: [0], imageIsKnown: true, samplerIsKnown: true });
  }

  test.each(programs)("in %s", (_, text) => {
    const { shader } = buildProgram([LOAD_BOTH, SAMPLE, text, STORE_V1].join("\n"));
    expectOneOfEach(planOf(shader) as Plan);
    // Each of the two guards is enough alone: tracking looks through phis, and one run of folding leaves none.
    const { fn } = lift(shader, 32);
    expectOneOfEach(trackResources(fn, shader)?.plan as Plan);
    const folded = foldPhis(fn) as Fn;
    const accesses = range(folded.size).filter((value) => folded.accesses(value, Space.Image));
    const descriptors = accesses.map((value) => {
      const { image, sampler } = imageRequestOf(folded, value, (word) => word) as SampleRequest;
      return `${image} ${sampler}`;
    });
    expect(new Set(descriptors).size).toBe(1);
  });

  test("through a pointer that has been moved", () => {
    const again = "s_add_u32 s30, s0, 16\ns_addc_u32 s31, s1, 0\ns_load_dwordx4 s[24:27], s[30:31], 16";
    expectOneOfEach(planOf(buildProgram([LOAD_BOTH, SAMPLE, again, SAMPLE, STORE_V1].join("\n")).shader) as Plan);
  });

  test("through a lane spill, and when they are loaded again in other pieces", () => {
    const spill = range(12).map((n) => `v_writelane_b32 v9, s${16 + n}, ${n}\ns_mov_b32 s${16 + n}, 0`);
    const reload = range(12).map((n) => `v_readlane_b32 s${16 + n}, v9, ${n}`);
    const again = "s_load_dwordx16 s[16:31], s[0:1], 0";
    expectOneOfEach(
      planOf(
        buildProgram([LOAD_BOTH, SAMPLE, ...spill, ...reload, SAMPLE, again, SAMPLE, STORE_V1].join("\n")).shader,
      ) as Plan,
    );
  });
});

describe("descriptors that are chosen at run time", () => {
  function runBoth(text: string, options: ProgramOptions) {
    const [expected, actual] = (["interpreter", "vulkan"] as const).map((backend) =>
      runProgram(text, { workgroupSize: 1, regions: numberedTexels(), ...options, backend }),
    );
    expect(actual).toEqual(expected);
    return actual;
  }

  function slotsOf(text: string, input: number[]) {
    const program = buildProgram(text, { input });
    return evaluatePlan(planOf(program.shader) as Plan, inputsFor(program)).images;
  }

  const STORE_BY_GROUP = `v_mov_b32 v0, s12\n${STORE_V1}`;

  test("a phi's inputs are the candidates, and garbage on a path that isn't taken is no error", () => {
    const text = `s_load_dwordx8 s[16:23], s[0:1], 0
      s_cmp_eq_u32 s12, 0\ns_cbranch_scc1 chosen
      s_load_dwordx8 s[16:23], s[0:1], 32
      s_cmp_eq_u32 s12, 1\ns_cbranch_scc1 chosen
      s_load_dwordx8 s[16:23], s[0:1], 64
      chosen:\n${LOAD}\n${STORE_BY_GROUP}`;
    const input = [...tEntry(0), ...tEntry(1), ...tEntry(2, { format: 100 })];
    expect(slotsOf(text, input)).toHaveLength(2);
    expect(runBoth(text, { input, workgroups: 2 })).toEqual([100, 101]);
    expect(() => runProgram(text, { input, workgroups: 3, regions: numberedTexels(), backend: "vulkan" })).toThrow(
      /FORMAT is 100/,
    );
  });

  test("a table's range is, and an entry of zeros reads zero", () => {
    const text = `s_and_b32 s20, s12, 3\ns_lshl_b32 s20, s20, 5\ns_load_dwordx8 s[16:23], s[0:1], s20\n${LOAD}\n${STORE_BY_GROUP}`;
    const input = [
      ...tEntry(0),
      ...tEntry(1, { format: Format.Rgba8Sint }),
      ...new Array(8).fill(0),
      ...tEntry(3),
      ...tEntry(4),
    ];
    expect(slotsOf(text, input)).toHaveLength(3);
    expect(runBoth(text, { input, workgroups: 5 })).toEqual([100, 101, 0, 103, 100]);
  });

  test("so are the entries that a loop steps through", () => {
    const text = `next:\ns_load_dwordx8 s[16:23], s[0:1], 0\n${LOAD}\n${STORE_V1}
      s_add_u32 s0, s0, 32\ns_addc_u32 s1, s1, 0\ns_sub_u32 s12, s12, 1\ns_cbranch_scc0 next`;
    expect(slotsOf(text, [...tEntry(0), ...tEntry(1), ...tEntry(2)])).toHaveLength(3);
  });

  test.each([
    ["its end", "head:\n$\ns_add_u32 s30, s30, 1\ns_cmp_lt_u32 s30, 3\ns_cbranch_scc1 head"],
    ["its start", "head:\ns_cmp_ge_i32 s30, 3\ns_cbranch_scc1 done\n$\ns_add_i32 s30, s30, 1\ns_branch head\ndone:"],
  ])("a loop with a constant count at %s bounds its table", (_, loop) => {
    const body = `s_lshl_b32 s31, s30, 5\ns_load_dwordx8 s[16:23], s[0:1], s31\n${LOAD}\n${STORE_V1}`;
    const input = range(8).flatMap((n) => tEntry(n));
    expect(slotsOf(loop.replace("$", body), input)).toHaveLength(3);
  });

  test("a descriptor that the shader changes in memory is read after the change", () => {
    const text = `s_load_dword s30, s[0:1], 0
      v_mov_b32 v2, 0\nv_add_nc_u32 v3, s30, 1\nglobal_store_dword v2, v3, s[0:1]
      s_waitcnt_vscnt null, 0\ns_dcache_inv
      s_load_dwordx8 s[16:23], s[0:1], 0\n${LOAD}\n${STORE_V1}`;
    expect(runBoth(text, { input: tEntry(0), workgroupSize: 32 })).toEqual(new Array(32).fill(101));
  });

  test.each([
    [
      "a V#",
      "s_load_dwordx4 s[24:27], s[0:1], 32\nbuffer_load_ubyte v1, off, s[24:27], 0 offset:1 glc",
      [TEXELS % 2 ** 32, 0x12, 4, RAW_BUFFER],
    ],
    [
      "a T# with other texels",
      `s_load_dwordx8 s[16:23], s[0:1], 32\nv_mov_b32 v4, 1\n${LOAD}`,
      tEntry(0, { size: [4, 1], format: Format.R8Sint }),
    ],
  ])("what is stored to an image can be loaded through %s", (_, load, descriptor) => {
    const store = "v_mov_b32 v1, 0x500\nimage_store v1, v[4:5], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D glc";
    const text = `s_load_dwordx8 s[16:23], s[0:1], 0\n${store}\n${load}\n${STORE_V1}`;
    const options = { input: [...tEntry(0), ...descriptor], workgroupSize: 1, regions: numberedTexels() };
    expect(runProgram(text, { ...options, backend: "vulkan" })).toEqual([5]);
  });

  test("a miss is reported with its words, and the runner adds them", () => {
    const text = `s_mov_b32 s30, 0
      next:
      s_load_dwordx8 s[16:23], s[0:1], s30\n${LOAD}
      global_atomic_add v0, v1, s[2:3]
      s_xor_b32 s30, s30, 32\ns_cbranch_scc1 next`;
    const options = { input: [...tEntry(0), ...tEntry(1)], workgroupSize: 1, regions: numberedTexels() };
    const { shader, dispatch, regions, output } = buildProgram(text, options);
    const device = testDevice();
    const module = compile(shader, { target: device.target, inputs: inputsOf(dispatch, regions) });
    const miss = { image: tEntry(1).map((word) => word >>> 0) };
    expect(() => device.run(module, dispatch, regions)).toThrow(
      expect.toSatisfy((error) => error instanceof MissError && `${error.misses[0].image}` === `${miss.image}`),
    );
    expect([...output]).toEqual([0]);
    expect(runBoth(text, options)).toEqual([201]);
  });

  test("one launch reports many misses", () => {
    const text = `s_lshl_b32 s20, s12, 5\ns_load_dwordx8 s[16:23], s[0:1], s20\n${LOAD}\n${STORE_BY_GROUP}`;
    const input = range(48).flatMap((n) => tEntry(n & 7, { size: [1 + (n >> 3), 1] }));
    const { shader, dispatch, regions, output } = buildProgram(text, {
      input,
      workgroupSize: 1,
      workgroups: 48,
      regions: numberedTexels(),
    });
    const device = testDevice();
    let launches = 0;
    retryingMisses((misses) => {
      launches++;
      const module = compile(shader, { target: device.target, inputs: inputsOf(dispatch, regions, misses) });
      device.run(module, dispatch, regions, misses);
    });
    expect([...output]).toEqual(range(48).map((n) => 100 + (n & 7)));
    expect(launches).toBeLessThanOrEqual(3);
  });

  test("forty S#s that are equal fit a host with 32 samplers", () => {
    const sites = range(40).map((n) => `s_load_dwordx4 s[24:27], s[0:1], ${32 + 16 * n}\n${SAMPLE}`);
    const input = [...tEntry(0), ...new Array(160).fill(0)];
    const text = [LOAD_BOTH, ...sites, STORE_V1].join("\n");
    const program = buildProgram(text, { input });
    expect(evaluatePlan(planOf(program.shader) as Plan, inputsFor(program)).samplers).toHaveLength(1);
    expect(runBoth(text, { input })).toEqual([4000]);
  });

  /** What stands in each loop's continue block, up to its branch. */
  function continueBlocks(spirv: Uint32Array): number[][] {
    const instructions: Uint32Array[] = [];
    for (let at = 5; at < spirv.length; at += spirv[at] >>> 16)
      instructions.push(spirv.subarray(at, at + (spirv[at] >>> 16)));
    const opcodes = instructions.map(([word]) => word & 0xffff);
    return instructions
      .filter((_, n) => opcodes[n] === SpvOp.LoopMerge)
      .map(([, , target]) => {
        const start = instructions.findIndex(([, id], n) => opcodes[n] === SpvOp.Label && id === target) + 1;
        return opcodes.slice(start, opcodes.indexOf(SpvOp.Label, start));
      });
  }

  test.each([32, 64] as const)(
    "a store in the latch of a do-while stays out of the continue construct (wave%i)",
    (wave) => {
      const text = `s_mov_b32 s30, 0
      head:
      s_bitcmp1_b32 s30, 0\ns_cbranch_scc0 latch
      v_xor_b32 v1, 0x700, v1
      latch:
      s_and_b32 s31, s30, 1\ns_lshl_b32 s31, s31, 5\ns_load_dwordx8 s[16:23], s[0:1], s31
      v_mov_b32 v4, v0\nv_mov_b32 v5, s30\nv_add_nc_u32 v1, 1, v1
      image_store v1, v[4:5], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D
      s_add_u32 s30, s30, 1\ns_cmp_lt_u32 s30, s15\ns_cbranch_scc1 head`;
      const texels = new Uint32Array(128).fill(9);
      const regions = [{ name: "texels", address: TEXELS, bytes: bytesOf(texels) }];
      const options = {
        wave,
        workgroupSize: 2,
        userData: [3],
        input: [0, 1].flatMap((n) => tEntry(n, { size: [2, 4] })),
        regions,
      };
      const program = buildProgram(text, options);
      expect(continueBlocks(compile(program.shader, { inputs: inputsFor(program) }).spirv)).toEqual([[SpvOp.Branch]]);
      runProgram(text, { ...options, backend: "vulkan" });
      expect([...texels.subarray(0, 8)]).toEqual([1, 1, 9, 9, 0x703, 0x703, 9, 9]);
      expect([...texels.subarray(64, 72)]).toEqual([9, 9, 0x702, 0x702, 9, 9, 9, 9]);
    },
  );

  test.each([32, 64] as const)("so does an end of the program (wave%i)", (wave) => {
    // Workgroup n ends in trip n. The fourth gets to the store after the loop.
    const text = `s_mov_b32 s30, 0
      head:
      s_bitcmp1_b32 s30, 0\ns_cbranch_scc0 latch
      v_add_nc_u32 v1, 10, v1
      latch:
      v_add_nc_u32 v1, 1, v1\nv_mov_b32 v0, s12\n${STORE_V1}
      s_cmp_lg_u32 s30, s12\ns_cbranch_scc1 onward\ns_endpgm
      onward:
      s_add_u32 s30, s30, 1\ns_cmp_lt_u32 s30, s15\ns_cbranch_scc1 head
      v_mov_b32 v1, 99\nv_mov_b32 v0, s12\n${STORE_V1}`;
    const options = { wave, workgroups: 4, userData: [3] };
    expect(continueBlocks(compile(buildProgram(text, options).shader).spirv)).toEqual([[SpvOp.Branch]]);
    expect(runBoth(text, options)).toEqual([1, 12, 13, 99]);
  });
});

describe("variants", () => {
  function moduleFor(text: string) {
    const analysis = analyseShader(buildProgram(text).shader, { target: DEFAULT_TARGET });
    return (input: number[]) => analysis.prepare(inputsFor(buildProgram(text, { input }))).module;
  }

  test("an image's type and kind of number count, and its address, size, format and swizzle don't", () => {
    const module = moduleFor(`${LOAD_BOTH}\n${SAMPLE}\n${STORE_V1}`);
    const withImage = (n: number, fields: Partial<Image>, sampler = 0) =>
      module([...tEntry(n, { format: Format.R32Float, ...fields }), sampler, 0, 0, 0]);
    const first = withImage(0, {});
    expect(withImage(5, { size: [64, 9], lastLevel: 2, format: Format.Bc1, swizzle: "wzyx" }, 0o111)).toBe(first);
    for (const fields of [{ type: "3D" }, { format: Format.R32Uint }] as const)
      expect(withImage(0, fields).spirv).not.toEqual(first.spirv);
  });

  test("a buffer's format counts only where it is converted", () => {
    const vEntry = (address: number, format: number) => [
      address,
      4 << 16,
      address,
      (RAW_BUFFER & ~0x7f000) | (format << 12),
    ];
    const [plain, formatted] = ["dword", "format_x"].map((name) =>
      moduleFor(`s_load_dwordx4 s[16:19], s[0:1], 0\nbuffer_load_${name} v1, v0, s[16:19], 0 idxen\n${STORE_V1}`),
    );
    expect(plain(vEntry(0x100, 56))).toBe(plain(vEntry(0x2000, 22)));
    expect(formatted(vEntry(0x100, 56))).toBe(formatted(vEntry(0x2000, 56)));
    expect(formatted(vEntry(0x100, 56)).spirv).not.toEqual(formatted(vEntry(0x100, 22)).spirv);
  });

  test("a plan survives JSON, and follows nested tables", () => {
    const text = `s_load_dwordx2 s[30:31], s[0:1], 0\ns_load_dwordx8 s[16:23], s[30:31], 4\n${LOAD}\n${STORE_V1}`;
    const program = buildProgram(text, { input: [8, 1, 0, ...tEntry(2)] });
    const plan = JSON.parse(JSON.stringify(planOf(program.shader)));
    expect(evaluatePlan(plan, inputsFor(program)).images).toEqual([tEntry(2).map((word) => word >>> 0)]);
    expect(() => evaluatePlan({ ...plan, version: 0 }, inputsFor(program))).toThrow(/version is 0/);
    expect(() => compile(program.shader)).toThrow(/uses images.*none was given/);
  });
});

test("a V# is known although an expression that is too long for a plan shares its user data", () => {
  const load = (base: number) => `buffer_load_dword v${base}, off, s[${base}:${base + 3}], 0`;
  const words = (base: number) => range(4).map((n) => `s_mov_b32 s${base + n}, s${n}`);
  for (let steps = 190; steps < 210; steps++) {
    const chain = range(steps).map((n) => (n % 2 ? "s_not_b32 s20, s20" : "s_brev_b32 s20, s20"));
    const text = [...words(20), ...chain, load(20), ...words(24), load(24), "v_add_nc_u32 v1, v20, v24", STORE_V1];
    const plan = planOf(buildProgram(text.join("\n")).shader) as Plan;
    const starts = plan.buffers.map(({ words }) => plan.steps[words[0]][0]);
    expect(starts.slice(-1), `${steps} steps`).toEqual(["userData"]);
  }
});

test("instructions share their shapes only if they use the same descriptors in the same way", () => {
  const sample = (sampler: number) =>
    `image_sample_lz v2, v[4:5], s[16:23], s[${sampler}:${sampler + 3}] dmask:1 dim:SQ_RSRC_IMG_2D\nv_add_nc_u32 v1, v1, v2`;
  const store = "image_store v1, v[4:5], s[16:23] dmask:1 dim:SQ_RSRC_IMG_2D";
  const text = [LOAD_BOTH, "s_load_dwordx4 s[28:31], s[0:1], 48", LOAD, sample(24), sample(24), sample(28), store];
  const program = buildProgram(text.join("\n"), { input: [...tEntry(0), ...new Array(8).fill(0)] });
  const { variant } = evaluatePlan(planOf(program.shader) as Plan, inputsFor(program));
  const summary = variant.sites.map(({ images, samplers }) => [images[0].storage !== undefined, samplers[0]?.slot]);
  expect(summary).toEqual([
    [true, undefined],
    [false, 0],
    [false, 0],
    [false, 1],
    [true, undefined],
  ]);
  expect(keyOfVariant(variant)).toBe(JSON.stringify(variant));
});
