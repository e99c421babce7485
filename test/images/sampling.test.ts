import { describe, expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { bits, Format, floats, type Image, LINEAR, runImage, type Sampler } from "./support.js";

/** Samples x alone. The addresses are floats, and so are the results. */
function sample(name: string, dim: string, image: Image, sampler: Sampler, lanes: number[][], rest = ""): number[] {
  const data = name.startsWith("gather") ? "v[20:23]" : "v20";
  const text = `image_${name} ${data}, v[4:${3 + lanes[0].length}], s[16:23], s[24:27] dmask:1 dim:${dim} ${rest}`;
  const words = lanes.map((lane) => bits(...lane));
  return floats(runImage(text, { image, sampler }, words).flat());
}

const each = (...values: number[]) => values.map((value) => [value]);
const line: Image = { type: "1D", size: [4], texels: Float32Array.of(10, 20, 30, 40) };
/** Texel (x, y) is 10y + x. */
const grid: Image = { size: [4, 4], texels: Float32Array.from(range(16), (n) => 10 * (n >> 2) + (n & 3)) };
/** Level n holds 100n throughout. */
const mips: Image = {
  size: [8, 8],
  lastLevel: 3,
  texels: Float32Array.from([64, 16, 4, 1].flatMap((count, level) => new Array(count).fill(100 * level))),
};
const TRILINEAR: Sampler = { ...LINEAR, mip: 2 };
/** A quad whose pixels lie `step` texels of `mips` apart. */
const quad = (step: number, before: number[] = [], after: number[] = []) =>
  range(4).map((n) => [...before, ((n & 1) * step) / 8, ((n >> 1) * step) / 8, ...after]);

describe("filters", () => {
  test("bilinear weights have eight bits", () => {
    const lanes = [
      [0.375, 0.125],
      [0.5, 0.5],
      [0.1875, 0.5625],
      [(0.5 + 1 / 3) / 4, 0.125],
    ];
    expect(sample("sample_lz", "2D", grid, LINEAR, lanes)).toEqual([1, 16.5, 17.75, 85 / 256]);
  });

  test.each([
    [0, [30, 40, 10, 20]],
    [1, [20, 10, 40, 30]],
    [2, [10, 10, 40, 40]],
    [3, [20, 10, 40, 40]],
    [4, [10, 10, 40, 40]],
    [6, [1, 1, 1, 1]],
    [7, [20, 10, 1, 1]],
  ])("wrap mode %i", (wrap, expected) => {
    expect(sample("sample_lz", "1D", line, { wrap, border: 2 }, each(-0.375, -0.125, 1.125, 1.375))).toEqual(expected);
  });

  test("a half border weighs at most half", () => {
    expect(sample("sample_lz", "1D", line, { ...LINEAR, wrap: 4 }, each(-3, 3))).toEqual([5, 20]);
    expect(sample("sample_lz", "1D", line, { ...LINEAR, wrap: 5 }, each(0, -3))).toEqual([10, 20]);
  });

  test("coordinates that aren't finite stay inside the image", () => {
    expect(sample("sample_lz", "1D", line, LINEAR, each(Number.NaN, 1 / 0, -1 / 0))).toEqual([10, 40, 10]);
  });

  test("an opaque black border keeps its alpha through the swizzles", () => {
    const text = "image_sample_lz v[20:23], v4, s[16:23], s[24:27] dmask:15 dim:1D";
    const image = { ...line, swizzle: "wzyx", borderSwizzle: 2 };
    expect(runImage(text, { image, sampler: { wrap: 6, border: 1 } }, [bits(2)])).toEqual([bits(0, 0, 0, 1)]);
  });

  test("the instruction or the sampler makes coordinates count texels", () => {
    expect(sample("sample_lz", "2D", grid, LINEAR, [[2, 3.5]], "unorm")).toEqual([31.5]);
    expect(sample("sample_lz", "2D", grid, { ...LINEAR, flags: 1 << 15 }, [[2, 3.5]])).toEqual([31.5]);
  });

  test("a filter may take the least or the greatest texel that has a weight", () => {
    expect(sample("sample_lz", "2D", grid, { ...LINEAR, flags: 1 << 29 }, [[0.5, 0.375]])).toEqual([11]);
    expect(sample("sample_lz", "2D", grid, { ...LINEAR, flags: 2 << 29 }, [[0.5, 0.375]])).toEqual([12]);
  });

  test("sRGB is undone before blending, and integers aren't blended", () => {
    const texels = Uint32Array.of(0, 0x80);
    const [value] = sample("sample_lz", "1D", { ...line, size: [2], format: Format.Rgba8Srgb, texels }, LINEAR, [
      [0.5],
    ]);
    expect(value).toBeCloseTo(0.2158605 / 2, 6);
    const integers = { ...line, size: [2], format: Format.R32Uint, texels };
    expect(bits(...sample("sample_lz", "1D", integers, LINEAR, [[0.55]]))).toEqual([0x80]);
  });

  test("offsets have six signed bits, and come before the wrap", () => {
    const text = "image_sample_lz_o v20, v[4:6], s[16:23], s[24:27] dmask:1 dim:2D";
    const lanes = [0x0201, 0x3f3e, 0xc0c1].map((offsets) => [offsets, ...bits(0.125, 0.125)]);
    expect(floats(runImage(text, { image: grid, sampler: { wrap: 0 } }, lanes).flat())).toEqual([21, 32, 1]);
  });
});

describe("levels", () => {
  const at = (image: Image, sampler: Sampler, ...lods: number[]) => {
    const lanes = lods.map((lod) => [0.5, 0.5, lod]);
    return sample("sample_l", "2D", image, sampler, lanes);
  };

  test("a given level is filtered, biased and limited", () => {
    expect(at(mips, TRILINEAR, -1, 0.25, 2.5, 9)).toEqual([0, 25, 250, 300]);
    expect(at(mips, { mip: 1 }, 0.4, 1.6)).toEqual([0, 200]);
    expect(at(mips, { mip: 0 }, 2)).toEqual([0]);
    expect(at(mips, { ...TRILINEAR, bias: -0.5, minLod: 0.25, maxLod: 2 }, 0, 2, 3)).toEqual([25, 150, 200]);
    expect(at({ ...mips, baseLevel: 1, lastLevel: 2, minLod: 1.5 }, TRILINEAR, 0, 0.75, 3)).toEqual([150, 175, 200]);
  });

  test("the level of detail chooses between the two filters", () => {
    expect(at(grid, { mag: 1, min: 0 }, 0, 0.5)).toEqual([16.5, 22]);
  });

  test.each([
    ["sample", quad(4), 200],
    ["sample_a", quad(4), 200],
    ["sample_b", quad(4, [-0.5]), 150],
    ["sample_cl", quad(1, [], [1.25]), 125],
    ["sample_b_cl_a", quad(2, [1.5], [1]), 250],
    ["sample_lz", quad(4), 0],
    ["sample_d", quad(1, [0.25, 0, 0, 0.5]), 200],
    ["sample_cd_cl", quad(1, [0.25, 0, 0, 0], [1.5]), 150],
  ])("%s", (name, lanes, expected) => {
    expect(sample(name, "2D", mips, TRILINEAR, lanes)).toEqual(new Array(4).fill(expected));
  });

  test.each([
    ["v[4:5]", "", quad(4).map((lane) => bits(...lane))],
    ["v4", "a16", each(0, 0x3800, 0x3800_0000, 0x3800_3800)],
  ])("a quad's lanes count outside EXEC, with %s %s", (address, a16, lanes) => {
    const text = `s_mov_b32 exec_lo, 8\nimage_sample v20, ${address}, s[16:23], s[24:27] dmask:1 dim:2D ${a16}`;
    expect(runImage(text, { image: mips, sampler: TRILINEAR }, lanes)).toEqual([[], [], [], bits(200)]);
  });

  test("16-bit derivatives, biases, coordinates and levels", () => {
    const run = (name: string, address: string, rest: string, ...lanes: number[][]) => {
      const text = `image_${name} v20, ${address}, s[16:23], s[24:27] dmask:1 dim:2D ${rest}`;
      return floats(runImage(text, { image: mips, sampler: TRILINEAR }, lanes)[0]);
    };
    expect(run("sample_d_g16", "v[4:7]", "", [0x3400, 0x3800_0000, ...bits(0.5, 0.5)])).toEqual([200]);
    expect(run("sample_l", "v[4:5]", "a16", [0x3800_3800, 0x7777_3e00])).toEqual([150]);
    expect(run("sample_b", "v[4:5]", "a16", [0x3800, 0], [0x3800, 0x3400], [0x3800, 0x3400_0000])).toEqual([150]);
  });

  test("an anisotropic filter keeps the level of the short axis, up to its ratio", () => {
    const lanes = [[1, 0, 0, 0.125, 0.5, 0.5]];
    const byRatio = (log: number) => sample("sample_d", "2D", mips, { min: 3, mip: 2, flags: log << 9 }, lanes)[0];
    expect([0, 1, 3, 4].map(byRatio)).toEqual([300, 200, 0, 0]);
  });

  test("image_get_lod gives the level with and without its limits", () => {
    const text = "image_get_lod v[20:21], v[4:5], s[16:23], s[24:27] dmask:3 dim:2D";
    const lanes = [...quad(32), ...quad(0.5)].map((lane) => bits(...lane));
    const results = runImage(text, { image: mips, sampler: TRILINEAR }, lanes);
    expect([results[0], results[7]]).toEqual([bits(3, 5), bits(0, -1)]);
  });
});

describe("shapes", () => {
  test("a volume blends slices unless Z_FILTER says otherwise, and halves its depth", () => {
    const image: Image = { type: "3D", size: [1, 1, 4], lastLevel: 1, texels: Float32Array.of(1, 2, 3, 4, 50, 60) };
    const lanes = [0, 1].map((lod) => [0, 0, 0.5, lod]);
    expect(sample("sample_l", "3D", image, TRILINEAR, lanes)).toEqual([2.5, 55]);
    expect(sample("sample_l", "3D", image, { ...TRILINEAR, z: 1 }, lanes)).toEqual([3, 60]);
  });

  test("layers round half to even, count from the base, and are clamped", () => {
    const image: Image = { type: "1D_ARRAY", size: [1, 1, 5], baseArray: 1, texels: Float32Array.of(0, 1, 2, 3, 4) };
    const lanes = [-2, 0.5, 1.5, 2.5, 9].map((layer) => [0.5, layer]);
    expect(sample("sample_lz", "1D_ARRAY", image, LINEAR, lanes)).toEqual([1, 1, 3, 3, 4]);
  });

  test("the T#, not the instruction, decides what the coordinates are", () => {
    expect(sample("sample_lz", "2D", line, { wrap: 6 }, [[0.3, 7]])).toEqual([20]);
    expect(sample("sample_lz", "1D", grid, {}, [[0.8]])).toEqual([3]);
  });

  /** Two cubes of 2 by 2 faces, in which texel (x, y) of layer n is 100n + 10y + x. */
  const cubes: Image = {
    type: "CUBE",
    size: [2, 2, 12],
    texels: Float32Array.from(range(48), (n) => 100 * (n >> 2) + 10 * ((n >> 1) & 1) + (n & 1)),
  };

  test("a cube's filter goes over its edges and corners", () => {
    const lanes = [
      [1.25, 1.75, 3],
      [1.25, 1.75, 8 + 3],
      // +z's right edge meets +x's left; +x's top meets +y's right, back to front; -z's bottom meets -y's, mirrored.
      [2, 1.25, 4],
      [1.25, 1, 0],
      [1.25, 2, 5],
      // +z's upper right corner meets +x's upper left and +y's lower right.
      [2, 1, 4],
    ];
    const expected = [310, 910, (401 + 0) / 2, (0 + 211) / 2, (510 + 311) / 2, (401 + 0 + 211) / 3];
    expect(sample("sample_lz", "CUBE", cubes, LINEAR, lanes)).toEqual(expected);
    expect(sample("sample_lz", "CUBE", cubes, { ...LINEAR, flags: 1 << 28 }, [lanes[2]])).toEqual([401]);
  });

  test("a quad that straddles two faces has the derivatives of its directions", () => {
    const text = "image_get_lod v20, v[4:6], s[16:23], s[24:27] dmask:2 dim:CUBE";
    // On +z, the right two lanes would be at s = 2.125.
    const lanes = range(4).map((n) => (n & 1 ? bits(1.1, 1.5, 0) : bits(1.875, 1.5, 4)));
    expect(floats(runImage(text, { image: cubes }, lanes)[0])[0]).toBeCloseTo(-1, 4);
  });
});

describe("gathers and compares", () => {
  test("a gather goes counter-clockwise from the lower left, whatever the filter", () => {
    expect(sample("gather4_lz", "2D", grid, {}, [[0.5, 0.25]])).toEqual([11, 12, 2, 1]);
    expect(sample("gather4_lz", "2D", grid, { wrap: 0 }, [[0, 0]])).toEqual([3, 0, 30, 33]);
    expect(sample("gather4_l", "2D", mips, TRILINEAR, [[0.5, 0.5, 2]])).toEqual([200, 200, 200, 200]);
    expect(sample("gather4h", "2D", grid, {}, [[0.5, 0.375]])).toEqual([10, 11, 12, 13]);
  });

  test("a gather takes the component of its dmask, after the swizzle, and packs under d16", () => {
    const image: Image = {
      size: [2, 2],
      format: Format.Rgba8Sint,
      swizzle: "wzyx",
      texels: Int8Array.from(range(16), (n) => -n),
    };
    const text = "image_gather4_lz v[20:21], v[4:5], s[16:23], s[24:27] dmask:2 dim:2D d16";
    expect(runImage(text, { image }, [bits(0.5, 0.5)])).toEqual([[0xfff2_fff6, 0xfffe_fffa]]);
  });

  test.each([
    [0, [0, 0, 0]],
    [1, [1, 0, 0]],
    [2, [0, 1, 0]],
    [3, [1, 1, 0]],
    [4, [0, 0, 1]],
    [5, [1, 0, 1]],
    [6, [0, 1, 1]],
    [7, [1, 1, 1]],
  ])("compare function %i", (compare, expected) => {
    const lanes = [19, 20, 21].map((reference) => [reference, 0.375]);
    expect(sample("sample_c_lz", "1D", line, { compare }, lanes)).toEqual(expected);
  });

  test("each texel is compared before the filter", () => {
    expect(sample("sample_c_lz", "2D", grid, { ...LINEAR, compare: 1 }, [[11.5, 0.5, 0.5]])).toEqual([0.75]);
    expect(sample("gather4_c_lz", "2D", grid, { compare: 1 }, [[11.5, 0.5, 0.5]])).toEqual([1, 1, 1, 0]);
  });

  test("a normalised depth clamps the reference, and a colour format gives 0", () => {
    const image: Image = { type: "1D", size: [1], format: Format.R16Unorm, texels: Uint16Array.of(0xffff) };
    expect(sample("sample_c_lz", "1D", image, { compare: 2 }, [[5, 0]])).toEqual([1]);
    expect(sample("sample_c_lz", "1D", { ...image, format: Format.R8Unorm }, { compare: 7 }, [[0, 0]])).toEqual([0]);
  });

  test("every part of an address, in scattered registers", () => {
    const text = "image_sample_c_d_cl_o v20, [v10, v9, v8, v7, v6, v5], s[16:23], s[24:27] dmask:1 dim:1D";
    const lanes = [30, 10].map((reference) => [0, ...bits(0, 0.125, 0, 0, reference), 2]);
    expect(runImage(text, { image: line, sampler: { compare: 2 }, wave: 64 }, lanes)).toEqual([bits(1), bits(0)]);
  });
});
