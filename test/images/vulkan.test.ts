/** Compiled image instructions against the interpreter. A driver is slow to start on a module, so each holds many cases. */
import { expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { type Backend, type ProgramOptions, runProgram } from "../support/program.js";
import {
  bits,
  bytesOf,
  Format,
  floats,
  type Image,
  imageWords,
  LINEAR,
  runImage,
  type Sampler,
  samplerWords,
  TEXELS,
} from "./support.js";

const LANES = 4;
const IMAGE_STRIDE = 0x1000;

interface Case {
  /** With `v[20:23]` for results, `T` for the T# and `S` for the S#. */
  text: string;
  image: Image;
  sampler?: Sampler;
  /** Each lane's v4 and up. */
  lanes: number[][];
}

/** Gives the four results of each case's lanes, and what each image holds afterwards. */
function runCases(cases: Case[], backend: Backend, options: ProgramOptions) {
  const regions = cases.map(({ image }, n) => ({
    name: `image ${n}`,
    address: TEXELS + n * IMAGE_STRIDE,
    bytes: bytesOf(image.texels).slice(),
  }));
  const descriptors = cases.flatMap(({ image, sampler = {} }, n) => [
    ...imageWords(image, regions[n].address),
    0,
    0,
    0,
    ...samplerWords(sampler),
  ]);
  const addresses = cases.flatMap(({ lanes }) =>
    range(LANES).flatMap((lane) => range(8).map((n) => lanes[lane]?.[n] ?? -1)),
  );
  const steps = cases.map(
    ({ text }, n) => `s_load_dwordx8 s[16:23], s[0:1], ${48 * n}
      s_load_dwordx4 s[24:27], s[0:1], ${48 * n + 32}
      v_lshl_add_u32 v1, v0, 5, ${4 * descriptors.length + 32 * LANES * n}
      global_load_dwordx4 v[4:7], v1, s[0:1]
      global_load_dwordx4 v[8:11], v1, s[0:1] offset:16
      ${range(4)
        .map((index) => `v_mov_b32 v${20 + index}, 0`)
        .join("\n")}
      ${text.replaceAll(", T", ", s[16:23]").replaceAll(", S", ", s[24:27]").replaceAll("dim:", "dim:SQ_RSRC_IMG_")}
      v_lshl_add_u32 v1, v0, 4, ${16 * LANES * n}
      global_store_dwordx4 v1, v[20:23], s[2:3]`,
  );
  const input = [...descriptors, ...addresses];
  const output = runProgram(steps.join("\n"), {
    backend,
    workgroupSize: LANES,
    input,
    output: 4 * LANES * cases.length,
    regions,
    ...options,
  });
  return cases.map((_, n) => ({ results: output.slice(4 * LANES * n, 4 * LANES * (n + 1)), texels: regions[n].bytes }));
}

/** Without a tolerance the results are compared as bits. */
function compare(cases: Case[], tolerance?: number, options: ProgramOptions = {}) {
  const [expected, actual] = (["interpreter", "vulkan"] as const).map((backend) => runCases(cases, backend, options));
  for (const [n, { text, image }] of cases.entries()) {
    const name = `case ${n}, format ${image.format}: ${text}`;
    const near = (value: number) =>
      expect.toSatisfy(
        (x: number) => Math.abs(x - value) <= (tolerance ?? 0) * Math.max(1, Math.abs(value)),
        `near ${value}`,
      );
    if (tolerance === undefined) expect.soft(actual[n].results, name).toEqual(expected[n].results);
    else expect.soft(floats(actual[n].results), name).toEqual(floats(expected[n].results).map(near));
    expect.soft(actual[n].texels, name).toEqual(expected[n].texels);
  }
}

const scattered = (count: number) => Float32Array.from(range(count), (n) => ((n * 37) % 101) / 101);
const noise = (count: number) => Uint8Array.from(range(count), (n) => (n * n * 29 + n * 101 + 7) % 59);
const plane: Image = { size: [7, 5], lastLevel: 2, texels: scattered(64) };
const mips: Image = {
  size: [8, 8],
  lastLevel: 3,
  texels: Float32Array.from([64, 16, 4, 1].flatMap((count, level) => new Array(count).fill(level / 4))),
};
const cubes: Image = { type: "CUBE", size: [4, 4, 12], lastLevel: 1, texels: scattered(240) };
const TRILINEAR: Sampler = { ...LINEAR, mip: 2 };
const SPOTS = [
  [0.31, 0.77],
  [-0.12, 0.45],
  [1.21, -0.37],
  [0.97, 1.04],
];

const spots = (before: number[] = [], after: number[] = []) =>
  SPOTS.map((spot) => [...before, ...bits(...spot, ...after)]);
const quad = (step: number, before: number[] = [], after: number[] = []) =>
  range(4).map((n) => bits(...before, ((n & 1) * step) / 8, ((n >> 1) * step) / 8, ...after));
const faces = (...after: number[]) =>
  [
    [1.3, 1.6, 0],
    [1.95, 1.4, 3],
    [1.2, 1.03, 12],
    [1.7, 1.8, 9],
  ].map((lane) => bits(...lane, ...after));

function sampled(name: string, dim: string, image: Image, sampler: Sampler, lanes: number[][], rest = ""): Case {
  const mask = name.startsWith("gather") ? 1 : 15;
  return {
    text: `image_${name} v[20:23], v[4:${3 + lanes[0].length}], T, S dmask:${mask} dim:${dim} ${rest}`,
    image,
    sampler,
    lanes,
  };
}

test("every wrap mode, offsets and unnormalised coordinates", () => {
  const constant = sampled("sample_lz_o", "2D", plane, LINEAR, spots([0]));
  compare(
    [
      ...range(8).map((wrap) =>
        sampled("sample_lz", "2D", { ...plane, swizzle: "x001" }, { ...LINEAR, wrap, border: 2 }, spots()),
      ),
      ...[0, 5, 7].map((wrap) => sampled("gather4_lz", "2D", plane, { wrap }, spots())),
      sampled("sample_l_o", "2D", plane, { wrap: 1, mip: 1 }, spots([0x0b35], [1])),
      { ...constant, text: `v_mov_b32 v4, 0x3e01\n${constant.text}` },
      sampled(
        "sample_lz",
        "2D",
        plane,
        {},
        range(4).map((n) => bits(3 + n, n)),
        "unorm",
      ),
    ],
    0.01,
  );
});

test("levels of detail", () => {
  compare(
    [
      sampled("sample", "2D", mips, TRILINEAR, quad(4)),
      sampled("sample_b", "2D", mips, TRILINEAR, quad(4, [-1])),
      sampled("sample_cl", "2D", mips, { ...TRILINEAR, bias: 0.5 }, quad(1, [], [1.25])),
      sampled("sample_d", "2D", mips, TRILINEAR, quad(1, [0.25, 0, 0, 0.5])),
      sampled("sample_l", "2D", { ...mips, baseLevel: 1, minLod: 1.5 }, TRILINEAR, spots([], [0.25])),
      sampled("sample_l", "2D", mips, { mip: 0 }, spots([], [2])),
      sampled("get_lod", "2D", mips, TRILINEAR, quad(32)),
      sampled("gather4_l", "2D", plane, { mip: 1 }, spots([], [1])),
    ],
    0.02,
  );
});

test.each(["auto", "wave"] as const)("types of image, gathers and compares (%s)", (lanes) => {
  const layers: Image = { type: "2D_ARRAY", size: [4, 4, 3], baseArray: 1, texels: scattered(48) };
  compare(
    [
      sampled("sample_lz", "2D", { type: "1D_ARRAY", size: [8, 1, 3], texels: scattered(24) }, LINEAR, spots()),
      sampled("sample_lz", "2D_ARRAY", layers, LINEAR, spots([], [7])),
      sampled("sample_lz", "3D", { ...layers, type: "3D" }, LINEAR, spots([], [0.4])),
      sampled("sample_l", "CUBE", cubes, TRILINEAR, faces(0)),
      sampled("sample_l", "CUBE", cubes, { ...TRILINEAR, flags: 1 << 28 }, faces(1)),
      sampled("gather4h", "2D", plane, {}, spots()),
      sampled("sample_c_lz", "2D", { ...plane, swizzle: "x01x" }, { ...LINEAR, compare: 1 }, spots(bits(0.5))),
      sampled("gather4_c_lz", "2D", plane, { compare: 4 }, spots(bits(0.5))),
      sampled("sample_c_lz", "2D", { ...plane, format: Format.Rgba8Unorm }, { compare: 7 }, spots(bits(0.5))),
      sampled(
        "sample_lz",
        "2D",
        { ...plane, format: Format.Rgba8Srgb, texels: noise(256) },
        { flags: 1 << 31 },
        spots(),
      ),
    ],
    0.01,
    { lanes },
  );
});

const TEXEL_SPOTS = [
  [0, 0],
  [3, 1],
  [2, 3],
  [4, 0],
];

test("formats that the host has, and those that the runner decodes", () => {
  const formats = [2, 9, 13, 31, 36, 43, 44, 50, 57, 74, 130, 132, 133, 135, 141, 169, 173, 176, 179, 181];
  const text = "image_load v[20:23], v[4:5], T dmask:15 dim:2D";
  compare(
    formats.map((format) => ({
      text,
      image: { size: [4, 4], format, swizzle: "zx1w", texels: noise(256) },
      lanes: TEXEL_SPOTS,
    })),
    0.01,
  );
});

test("integer loads, inside the image and out", () => {
  const numbered = (shape: Omit<Image, "texels">): Image => ({
    format: Format.R32Uint,
    ...shape,
    texels: Uint32Array.from(range(256), (n) => n + 1),
  });
  const lanes = [
    [1, 0, 1, 1],
    [4, 2, 0, 0],
    [0, 0, 2, 0],
    [0, 0, 1, 3],
  ];
  const samples = numbered({ type: "2D_MSAA_ARRAY", size: [2, 2, 2], lastLevel: 3 });
  compare([
    {
      text: "image_load_mip v[20:23], v[4:7], T dmask:15 dim:2D_ARRAY",
      image: numbered({ type: "2D_ARRAY", size: [5, 3, 3], baseArray: 1, lastLevel: 2 }),
      lanes,
    },
    {
      text: "image_load_mip v[20:23], v[4:7], T dmask:15 dim:3D",
      image: numbered({ type: "3D", size: [8, 4, 4], baseLevel: 1, lastLevel: 2 }),
      lanes,
    },
    { text: "image_load v20, v[4:7], T dmask:1 dim:2D_MSAA_ARRAY", image: samples, lanes },
    { text: "image_msaa_load v[20:23], v[4:7], T dmask:15 dim:2D_MSAA_ARRAY", image: samples, lanes },
    {
      text: "image_load_pck_sgn v20, v[4:5], T dmask:1 dim:2D",
      image: { size: [4, 4], format: Format.R16Unorm, texels: new Int16Array(16).fill(-9) },
      lanes,
    },
    sampled(
      "sample_lz",
      "2D",
      numbered({ size: [7, 5], format: Format.Rgba8Sint }),
      { ...LINEAR, wrap: 6, border: 2 },
      spots(),
    ),
  ]);
});

test("stores convert exactly, and a load sees them", () => {
  const text = "image_store v[8:11], v[4:5], T dmask:15 dim:2D\nimage_load v[20:23], v[4:5], T dmask:15 dim:2D";
  const lanes = TEXEL_SPOTS.map((spot, n) => [...spot, 0, 0, ...bits(0.3 * n, -0.7, 1.5, 0.11)]);
  const cases = [1, 13, 36, 50, 57, 61, 71, 74, 77, 132, 133, 140, 141, 142, 143, 144].map((format) => ({
    text,
    image: { size: [4, 4], format, swizzle: "zyxw", texels: noise(256) },
    lanes,
  }));
  const toLevel = "image_store_mip v8, v[4:6], T dmask:1 dim:2D";
  compare([...cases, { text: toLevel, image: mips, lanes: range(4).map((n) => [1, 0, n, 0, 77]) }]);
  compare([{ ...cases[0], image: { ...cases[0].image, format: Format.Rgba8Srgb } }], 1e-5);
});

test("atomics", () => {
  const names = "swap add sub smin umin smax umax and or xor inc dec fmin fmax".split(" ");
  const image: Image = { size: [4, 4], texels: scattered(16) };
  const lanes = TEXEL_SPOTS.map((spot, n) => [...spot, ...bits(0.6 - 0.4 * n)]);
  compare([
    ...names.map((name) => ({
      text: `v_mov_b32 v20, v6\nimage_atomic_${name} v20, v[4:5], T dmask:1 dim:2D glc`,
      image,
      lanes,
    })),
    {
      text: "image_atomic_cmpswap v[6:7], v[4:5], T dmask:3 dim:2D",
      image,
      lanes: TEXEL_SPOTS.map((spot) => [...spot, 5, 0]),
    },
  ]);
});

test.each<[RegExp, Partial<Image>, Sampler?]>([
  [/T#'s FORMAT is 100/, { format: 100 }],
  [/within the job's memory.*64 x 64 x 1/, { size: [64, 64] }],
  [/S#'s MIP_FILTER is 3/, {}, { mip: 3 }],
])("%s, unless no lane is active", (message, fields, sampler) => {
  const text = "image_sample_lz v20, v[4:5], s[16:23], s[24:27] dmask:1 dim:2D";
  const setting = { image: { ...plane, ...fields }, sampler, backend: "vulkan" as const };
  expect(() => runImage(text, setting, [[]])).toThrow(message);
  expect(runImage(`v_cmpx_eq_u32 1, v4\n${text}`, setting, [[]])).toEqual([[]]);
});
