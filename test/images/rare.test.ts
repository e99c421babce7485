/** Forms that Vulkan lacks, so that the module or the runner makes up for them. */
import { describe, expect, test } from "vitest";
import { range } from "../semantics/cases.js";
import { BACKENDS, runProgram } from "../support/program.js";
import { bits, bytesOf, Format, floats, type Image, imageWords, LINEAR, runImage, TEXELS } from "./support.js";

const T = "s[16:23]";
const TS = "s[16:23], s[24:27]";

describe.each(BACKENDS)("on %s", (backend) => {
  test("64-bit atomics meet stores and loads, in a later level and layer", () => {
    // Level 1 is 2 × 2 and starts at texel 48, so (1, 1) of the second visible layer is texel 59.
    const texels = new BigUint64Array(60);
    const image: Image = {
      type: "2D_ARRAY",
      format: Format.Rg32Uint,
      size: [4, 4, 3],
      baseArray: 1,
      baseLevel: 1,
      lastLevel: 1,
      texels,
    };
    const text = `image_store v[8:9], v[4:6], ${T} dmask:3 dim:2D_ARRAY
      v_mov_b32 v20, -1
      v_mov_b32 v21, 1
      image_atomic_add v[20:21], v[4:6], ${T} dmask:3 dim:2D_ARRAY glc
      image_load v[22:23], v[4:6], ${T} dmask:3 dim:2D_ARRAY glc`;
    const lanes = [
      [1, 1, 1, 0, 5, 7],
      [2, 0, 0, 0, 5, 7],
    ];
    expect(runImage(text, { image, backend }, lanes)).toEqual([
      [5, 7, 4, 9],
      [0, 0, 0, 0],
    ]);
    expect([...texels]).toEqual([...new Array(59).fill(0n), 0x9_0000_0004n]);
  });

  test.each([
    [132, [1, 0.5, 0.999], 0x8000_0000 | (256 << 18) | (128 << 9) | 256],
    [132, [1023.5, 6, -1], 0xd000_0000 | (2 << 9) | 256],
    [132, [1e9, Number.NaN, 2 ** -24], 0xf800_0000 | 511],
    [140, [1.5], bits(1)[0]],
    [141, [0.25, 1], 0xff40_0000],
  ])("format %i stores %j", (format, channels, word) => {
    const texels = new Uint32Array(1);
    const text = `image_store v[6:9], v[4:5], ${T} dmask:15 dim:2D`;
    runImage(text, { image: { format, size: [1, 1], texels }, backend }, [[0, 0, ...bits(...channels)]]);
    expect(texels[0]).toBe(word >>> 0);
  });

  test("a depth compare on a volume blends texels and levels", () => {
    const texels = Float32Array.of(0.1, 0.9, 0.9, 0.9, 0.9, 0.9, 0.1, 0.9, 0.1);
    const image: Image = { type: "3D", size: [2, 2, 2], lastLevel: 1, swizzle: "xxxx", texels };
    const text = `image_sample_c_l v20, v[4:8], ${TS} dmask:1 dim:3D`;
    const lanes = [bits(0.5, 0.5, 0.5, 0.5, 0), bits(0.5, 0.375, 0.25, 0.25, 0), bits(0.5, 0.5, 0.5, 0.5, 0.5)];
    const results = runImage(text, { image, sampler: { ...LINEAR, mip: 2, compare: 1 }, backend }, lanes);
    expect(floats(results.flat())).toEqual([0.75, 0.25, 0.375]);
  });

  test("a custom border colour comes from its table", () => {
    const image: Image = { format: Format.Rgba32Float, size: [1, 1], texels: new Float32Array(4) };
    const regions = [
      { name: "borderColors", address: 0x5000, bytes: bytesOf(Float32Array.from(range(8), (n) => n / 8)) },
    ];
    const sample = (borderIndex: number) =>
      runImage(
        `image_sample_lz v[20:23], v[4:5], ${TS} dmask:15 dim:2D`,
        { image, sampler: { wrap: 6, border: 3, borderIndex }, regions, backend },
        [bits(2, 2)],
      );
    expect(floats(sample(1)[0])).toEqual([0.5, 0.625, 0.75, 0.875]);
    expect(() => sample(2)).toThrow(/BORDER_COLOR_PTR is 2, and "borderColors" holds 2/);
  });

  test("an FMASK gives each sample its own place", () => {
    const image: Image = { format: 161, size: [2, 2], texels: new Uint8Array(4) };
    expect(runImage(`image_load v20, v[4:5], ${T} dmask:1 dim:2D`, { image, backend }, [[1, 1]])).toEqual([
      [0x7654_3210],
    ]);
  });

  describe("the PS5's rows", () => {
    const texels = Uint8Array.from(range(64), (n) => n + 1);
    const [R8_UINT, RG8_UINT] = [5, 18];

    test.each([
      ["load_by2 v[20:23], v[4:5]", 15, RG8_UINT, [1, 1], [15, 16, 17, 18]],
      ["load_by4 v[20:23], v[4:5]", 15, R8_UINT, [3, 1], [10, 11, 12, 0]],
      ["load_mip_by2 v[20:21], v[4:6]", 5, R8_UINT, [1, 0, 1], [14, 15]],
      ["load_pck2 v20, v[4:5]", 1, Format.R8Unorm, [1, 0], [0x0302]],
      ["load_pck4 v[20:21], v[4:5]", 3, Format.R16Unorm, [1, 0], [0x0605_0403, 0x0a09_0807]],
      ["load_mip_pck4 v20, v[4:6]", 1, Format.R8Sint, [0, 0, 1], [0x000f_0e0d]],
    ])("%s", (operation, mask, format, lane, expected) => {
      const image: Image = { format, size: [6, 2], lastLevel: 1, texels };
      expect(runImage(`image_${operation}, ${T} dmask:${mask} dim:2D`, { image, backend }, [lane])).toEqual([expected]);
    });

    test("gather4h_pck wraps, and converts nothing", () => {
      const image: Image = { format: Format.R16Unorm, size: [4, 2], swizzle: "0001", texels };
      const text = `image_gather4h_pck v[20:23], v[4:5], ${TS} dmask:1 dim:2D`;
      const [row] = runImage(text, { image, sampler: { wrap: 0 }, backend }, [bits(0.25, 0.25)]);
      expect(row).toEqual([0x0201_0807, 0x0605_0403, 0, 0]);
    });
  });

  test("v_interp in a compute shader reads its terms from LDS", () => {
    // Dword n holds n. The second quad starts a primitive, so attribute 1 begins at dwords 4 + 24 and 4 + 36.
    const text = `v_cvt_f32_u32 v1, v0
      v_lshlrev_b32 v2, 2, v0
      ds_write_b32 v2, v1
      s_mov_b32 m0, 0x10010
      v_mov_b32 v3, 0.5
      v_mov_b32 v4, 2.0
      v_interp_p1_f32 v5, v3, attr1.y
      v_interp_p2_f32 v5, v4, attr1.y
      global_store_dword v2, v5, s[2:3]`;
    const results = floats(runProgram(text, { backend, wave: 64, ldsBytes: 256 }));
    expect(results.slice(3, 5)).toEqual([30 + 31 / 2 + 2 * 37, 42 + 43 / 2 + 2 * 49]);
  });
});

test("in wave mode, each of an invocation's lanes has its own coordinates", () => {
  const image: Image = { format: Format.R32Uint, size: [32, 1], texels: new Uint32Array(32) };
  const lanes = range(32).map((lane) => [31 - lane, 0, lane]);
  runImage(`image_store v6, v[4:5], ${T} dmask:1 dim:2D`, { image, backend: "vulkan", lanes: "wave" }, lanes);
  expect(image.texels).toEqual(Uint32Array.from(range(32)).reverse());
});

test.each([
  "buffer_gl0_inv",
  "buffer_load_dword v2, off, s[4:7], s30 glc",
  `image_store v0, v[4:5], ${T} dmask:1 dim:SQ_RSRC_IMG_2D`,
])("a wave that repeats %s more often than another still gets to its end", (access) => {
  const text = `s_load_dwordx8 ${T}, s[0:1], 0
    v_readfirstlane_b32 s30, v0
    again:
    ${access}
    v_add_nc_u32 v1, 1, v1
    v_and_or_b32 v1, v2, s12, v1
    s_sub_u32 s30, s30, 4
    s_cbranch_scc0 again
    v_lshlrev_b32 v0, 2, v0
    global_store_dword v0, v1, s[2:3]`;
  const texels = new Uint8Array(4);
  const input = [...imageWords({ size: [1], texels }), 0, 0, 0];
  const regions = [{ name: "texels", address: TEXELS, bytes: texels }];
  const results = runProgram(text, { backend: "vulkan", workgroupSize: 64, input, regions });
  expect([results[0], results[63]]).toEqual([1, 9]);
});
