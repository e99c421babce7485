import { describe, expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { BACKENDS } from "../support/program.js";
import { bits, Format, floats, type Image, runImage, type Setting } from "./support.js";

/** Each texel holds its position in memory, plus one. */
const numbered = (shape: Omit<Image, "texels">): Image => ({
  format: Format.R32Uint,
  ...shape,
  texels: Uint32Array.from(range(256), (n) => n + 1),
});

const LOAD = "image_load v[20:23], v[4:5], s[16:23] dmask:15 dim:2D";
const STORE = "image_store v[8:11], v[4:5], s[16:23] dmask:15 dim:2D";

function load(name: string, dim: string, image: Image, ...lanes: number[][]): number[] {
  return runImage(
    `image_${name} v20, v[4:${3 + lanes[0].length}], s[16:23] dmask:1 dim:${dim}`,
    { image },
    lanes,
  ).flat();
}

describe("loads", () => {
  test("rows come first, then layers, then levels", () => {
    const array = numbered({ type: "2D_ARRAY", size: [5, 3, 3], baseArray: 1, lastLevel: 2 });
    expect(load("load_mip", "2D_ARRAY", array, [4, 2, 0, 0], [1, 0, 1, 1], [0, 0, 1, 2])).toEqual([30, 51, 54]);
    expect(load("load", "2D_ARRAY", { ...array, baseLevel: 1 }, [1, 0, 0])).toEqual([49]);
    const volume = numbered({ type: "3D", size: [4, 2, 4], lastLevel: 2 });
    expect(load("load_mip", "3D", volume, [3, 1, 2, 0], [1, 0, 1, 1], [0, 0, 0, 2])).toEqual([24, 36, 37]);
    expect(load("load", "CUBE", numbered({ type: "CUBE", size: [2, 2, 12] }), [1, 0, 7])).toEqual([30]);
  });

  test("anything outside the image reads zero", () => {
    const image = numbered({ type: "2D_ARRAY", size: [4, 4, 2], lastLevel: 1 });
    const lanes = ["4000", "0400", "0020", "0002", "2001"].map((digits) => [...digits].map(Number));
    expect(load("load_mip", "2D_ARRAY", image, ...lanes, [-1, 0, 0, 0], [0, 0, 0, -1])).toEqual(new Array(7).fill(0));
  });

  test("samples lie side by side", () => {
    const image = numbered({ type: "2D_MSAA_ARRAY", size: [2, 2, 2], lastLevel: 3 });
    expect(load("load", "2D_MSAA_ARRAY", image, [1, 0, 1, 5], [0, 0, 0, 8])).toEqual([46, 0]);
    const text = "image_msaa_load v[20:23], v[4:6], s[16:23] dmask:15 dim:2D_MSAA";
    expect(runImage(text, { image: { ...image, type: "2D_MSAA" } }, [[1, 0, 4]])).toEqual([[13, 14, 15, 16]]);
  });

  const colour: Image = {
    size: [1, 1],
    format: Format.Rgba8Unorm,
    swizzle: "z1xw",
    texels: Uint8Array.of(0, 7, 51, 255),
  };

  test("dmask packs the swizzled components, and tfe follows them", () => {
    const run = (data: string, rest: string) =>
      runImage(`image_load ${data}, v[4:5], s[16:23] dim:2D ${rest}`, { image: colour }, [[]])[0];
    expect(run("v[20:23]", "dmask:15")).toEqual(bits(0.2, 1, 0, 1));
    expect(run("v[20:22]", "dmask:9 tfe")).toEqual(bits(0.2, 1, 0));
    expect(run("v[20:21]", "dmask:11 d16")).toEqual([0x3c00_3266, 0xcdcd_3c00]);
  });

  test("a16 packs integers, and r128 leaves a T# one layer", () => {
    const image = numbered({ type: "2D_ARRAY", size: [4, 4, 2] });
    const text = "image_load v20, v[4:5], s[16:23] dmask:1 dim:2D_ARRAY a16";
    expect(runImage(text, { image }, [[0x2_0003, 0x7777_0001]])).toEqual([[28]]);
    expect(runImage(`${text} r128`, { image }, [[0x2_0003], [0x2_0003, 1]])).toEqual([[12], [0]]);
  });

  test("pck moves a texel's bits", () => {
    const image: Image = { size: [2, 1], format: Format.R16Unorm, texels: Uint16Array.of(1, 0x8001) };
    expect([...load("load_pck", "2D", image, [1, 0]), ...load("load_mip_pck_sgn", "2D", image, [1, 0, 0])]).toEqual([
      0x8001, 0xffff_8001,
    ]);
    runImage("image_store_pck v6, v[4:5], s[16:23] dmask:1 dim:2D", { image }, [[0, 0, 0x1234_5678]]);
    expect(image.texels).toEqual(Uint16Array.of(0x5678, 0x8001));
  });

  test.each([
    ["8_8_8_8_SRGB", 130, 0x33ff_0a80, [0.2158605, 0.0030353, 1, 0.2]],
    ["5_9_9_9_FLOAT", 132, (16 << 27) | (64 << 18) | (384 << 9) | 256, [1, 1.5, 0.25, 1]],
    ["5_6_5_UNORM", 133, (31 << 11) | (21 << 5), [0, 1 / 3, 1, 1]],
    ["1_5_5_5_UNORM", 134, 0x001f, [1, 0, 0, 0]],
    ["5_5_5_1_UNORM", 135, 0xf801, [1, 0, 0, 1]],
    ["4_4_4_4_UNORM", 136, 0xf350, [0, 1 / 3, 0.2, 1]],
    ["4_4_UNORM", 137, 0x3f, [1, 0.2, 0, 1]],
    ["8_24_UNORM", 141, 0x33ff_ffff, [1, 0.2, 0, 1]],
  ])("%s loads, and stores back the same", (_, format, word, expected) => {
    const image: Image = { size: [1, 2], format, texels: Uint32Array.of(word, 0) };
    const [loaded] = runImage(LOAD, { image }, [[]]);
    expect(floats(loaded)).toEqual(expected.map((value) => expect.closeTo(value, 6)));
    const texels = new Uint32Array(1);
    runImage(STORE, { image: { ...image, texels } }, [[0, 0, 0, 0, ...loaded]]);
    expect(texels[0]).toBe(word >>> 0);
  });
});

describe("stores and atomics", () => {
  test("a store undoes the swizzle, saturates, zeroes what dmask leaves out, and stays inside", () => {
    const texels = new Int8Array(16).fill(9);
    const image: Image = { size: [2, 1], lastLevel: 1, format: Format.Rgba8Sint, swizzle: "zyxw", texels };
    const lanes = [0, 1].map((x) => [x, 0, 1, 300, -300, 5]);
    runImage("image_store_mip v[7:9], v[4:6], s[16:23] dmask:11 dim:2D", { image }, lanes);
    expect([...texels.subarray(4)]).toEqual([9, 9, 9, 9, 0, -128, 127, 5, 9, 9, 9, 9]);
  });

  test("d16 stores halves as the format's kind", () => {
    const stored = (format: number, ...halves: number[]) => {
      const texels = new Uint32Array(1);
      const text = "image_store v[6:7], v[4:5], s[16:23] dmask:15 dim:2D d16";
      runImage(text, { image: { size: [1, 1], format, texels } }, [[0, 0, ...halves]]);
      return texels[0];
    };
    expect(stored(Format.Rgba8Unorm, 0x3c00_3400, 0xbc00_4000)).toBe(0x00ff_ff40);
    expect(stored(Format.Rgba8Sint, 0x0002_ffff, 0x7fff_8000)).toBe(0x7f80_02ff);
  });

  test.each([
    ["swap", 5, 3, 3],
    ["add", 5, 3, 8],
    ["sub", 5, 3, 2],
    ["smin", 5, -3, -3],
    ["umin", 5, -3, 5],
    ["smax", 5, -3, 5],
    ["umax", 5, -3, -3],
    ["and", 5, 3, 1],
    ["or", 5, 3, 7],
    ["xor", 5, 3, 6],
    ["inc", 5, 5, 0],
    ["dec", 0, 3, 3],
    ["fmin", ...bits(-1, -2, -2)],
    ["fmax", ...bits(-2, -1, -1)],
  ])("image_atomic_%s acts on the raw dword", (name, old, data, expected) => {
    const texels = Uint32Array.of(0, old);
    const text = `image_atomic_${name} v6, v[4:5], s[16:23] dmask:1 dim:2D glc\nv_mov_b32 v20, v6`;
    const lanes = [1, 2].map((x) => [x, 0, data]);
    expect(runImage(text, { image: { size: [2, 1], format: Format.Rgba8Unorm, texels } }, lanes)).toEqual([[old], [0]]);
    expect(texels).toEqual(Uint32Array.of(0, expected));
  });

  test("compare-and-swap, and 64 bits", () => {
    const texels = Uint32Array.of(-1, 7);
    const wide: Image = { size: [1, 1], format: Format.Rg32Uint, texels };
    runImage("image_atomic_add v[6:7], v[4:5], s[16:23] dmask:3 dim:2D", { image: wide }, [[0, 0, 2, 0]]);
    expect([...texels]).toEqual([1, 8]);
    runImage("image_atomic_cmpswap v[6:9], v[4:5], s[16:23] dmask:15 dim:2D", { image: wide }, [[0, 0, 3, 4, 1, 8]]);
    expect([...texels]).toEqual([3, 4]);
    const lanes = [0, 1].map((x) => [x, 0, 9, 4]);
    runImage(
      "image_atomic_cmpswap v[6:7], v[4:5], s[16:23] dmask:3 dim:2D",
      { image: { size: [2, 1], texels } },
      lanes,
    );
    expect([...texels]).toEqual([3, 9]);
  });
});

test.each(BACKENDS)("image_get_resinfo needs only the T# (%s)", (backend) => {
  const sizes = (shape: Omit<Image, "texels">, ...levels: number[]) => {
    const text = "image_get_resinfo v[20:23], v4, s[16:23] dmask:15 dim:2D";
    const lanes = levels.map((level) => [level]);
    return runImage(text, { image: numbered(shape), backend }, lanes).map((lane) => lane.join(" "));
  };
  const array = {
    type: "2D_ARRAY",
    size: [1001, 6, 7],
    baseArray: 2,
    baseLevel: 1,
    lastLevel: 3,
  } satisfies Partial<Image>;
  expect(sizes(array, 0, 2, 3)).toEqual(["500 3 5 3", "125 1 5 3", "0 0 0 3"]);
  expect(sizes({ type: "3D", size: [8, 4, 16], lastLevel: 1 }, 1)).toEqual(["4 2 8 2"]);
  expect(sizes({ type: "1D_ARRAY", size: [8, 1, 3] }, 0)).toEqual(["8 3 1 1"]);
  expect(sizes({ type: "2D_MSAA", size: [8, 2], lastLevel: 2 }, 0)).toEqual(["8 2 1 1"]);
  expect(sizes({ type: 0, size: [8, 2] }, 0)).toEqual(["0 0 0 0"]);
});

describe("descriptors", () => {
  const SAMPLE = "image_sample_lz v20, v[4:5], s[16:23], s[24:27] dmask:1 dim:2D";
  const ATOMIC = "image_atomic_add v6, v[4:5], s[16:23] dmask:1 dim:2D";

  test.each([{ type: 0 }, { format: 0 }])("a T# with %o reads zeros and stores nothing", (fields) => {
    const image = numbered({ size: [1, 1], swizzle: "1111", ...fields });
    expect(runImage(`${STORE}\n${ATOMIC}\n${LOAD}`, { image }, [[0, 0, 5, 0, 5]])).toEqual([[0, 0, 0, 0]]);
    expect(image.texels).toEqual(numbered(image).texels);
  });

  test.each<[RegExp, string, Partial<Image>, Setting["sampler"]?]>([
    [/T#'s TYPE is 3/, LOAD, { type: 3 }],
    [/T#'s FORMAT is 100/, LOAD, { format: 100 }],
    [/T#'s BASE_LEVEL is 2/, LOAD, { baseLevel: 2 }],
    [/T#'s BASE_ARRAY is 2/, LOAD, { type: "2D_ARRAY", baseArray: 2 }],
    [/T#'s LAST_LEVEL is 5/, LOAD, { type: "2D_MSAA", lastLevel: 5 }],
    [
      /stray address.*"texels".*BASE_ADDRESS is 0x1234567800.*64 x 64 x 1/,
      LOAD,
      { size: [64, 64], baseLevel: 1, lastLevel: 1 },
    ],
    [/T#'s FORMAT is BC1_UNORM/, STORE, { format: Format.Bc1 }],
    [/T#'s FORMAT is 8_SINT/, ATOMIC, { format: Format.R8Sint }],
    [/T#'s TYPE is 14/, SAMPLE, { type: "2D_MSAA" }],
    [/T#'s TYPE is a cube/, SAMPLE, { type: "CUBE" }],
    [/S#'s MIP_FILTER is 3/, SAMPLE, {}, { mip: 3 }],
    [/S#'s BORDER_COLOR_TYPE is 3/, SAMPLE, {}, { mag: 1, wrap: 6, border: 3 }],
  ])("%s, unless no lane is active", (message, text, fields, sampler) => {
    const setting = { image: numbered({ size: [1, 1], format: Format.R32Float, ...fields }), sampler };
    expect(() => runImage(text, setting, [[]])).toThrow(message);
    expect(runImage(`s_mov_b32 exec_lo, 0\n${text}`, setting, [[]])).toEqual([[]]);
  });
});
