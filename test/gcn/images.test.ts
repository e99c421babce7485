import { describe, expect, test } from "vitest";
import { bits } from "../images/support.js";
import { INPUT_ADDRESS } from "../support/program.js";
import { runGcn, setSgprs } from "./support.js";

const TYPES = { "1D": 8, "2D": 9, "3D": 10, CUBE: 11, "1D_ARRAY": 12, "2D_ARRAY": 13, MSAA: 14, MSAA_ARRAY: 15 };
/** Texel n holds n, as an f32. */
const NUMBERED = bits(...new Array(256).keys());
/** Nearest texels, from the nearest of up to 15 levels. */
const SAMPLER = [0, 0xf0_0000, 1 << 26, 0];

function descriptor({
  type,
  width = 4,
  height = 4,
  depth = 1,
  layers = 1,
  baseArray = 0,
  lastLevel = 0,
  format = [4, 7],
}) {
  const memoryType = 0xc0;
  return [
    INPUT_ADDRESS / 256,
    memoryType | (format[0] << 20) | (format[1] << 26),
    (width - 1) | ((height - 1) << 14) | (4 << 28),
    0xfac | (lastLevel << 16) | (8 << 20) | (1 << 25) | (TYPES[type] << 28),
    (depth - 1) | ((width - 1) << 13),
    baseArray | ((layers - 1) << 13),
    0,
    0,
  ];
}

/** The address lies in v4 and up, and junk follows it. */
function run(text, image, address, { count = 1, input = NUMBERED, sampler = SAMPLER } = {}) {
  const moves = [...address, 77, 77].map((word, n) => `v_mov_b32 v${4 + n}, ${word}`).join("\n");
  return runGcn(`${setSgprs(16, [...descriptor(image), ...sampler])}\n${moves}\n${text}`, count, { input });
}

describe("GCN's images", () => {
  test.each([
    [{ type: "1D", lastLevel: 1 }, "", [1, 1], 4 + 1],
    [{ type: "1D_ARRAY", layers: 3, lastLevel: 1 }, "da", [1, 2, 1], 12 + 4 + 1],
    [{ type: "2D", lastLevel: 1 }, "", [0, 1, 1], 16 + 2],
    [{ type: "2D", lastLevel: 1 }, "da", [0, 1, 0, 1], 16 + 2],
    [{ type: "2D_ARRAY", layers: 3, baseArray: 1, lastLevel: 1 }, "da", [1, 0, 1, 1], 48 + 8 + 1],
    [{ type: "2D_ARRAY", layers: 3, lastLevel: 1 }, "", [1, 0, 1], 48 + 1],
    [{ type: "3D", depth: 4, lastLevel: 1 }, "", [1, 1, 1, 1], 64 + 7],
    [{ type: "CUBE", layers: 6, lastLevel: 1 }, "da", [0, 0, 5, 1], 96 + 20],
  ])("the level follows the coordinates of %j %s", (image, da, address, texel) => {
    expect(run(`image_load_mip v20, v[4:7], s[16:23] dmask:1 ${da}`, image, address)).toEqual(bits(texel));
  });

  test.each([
    [{ type: "MSAA", lastLevel: 1 }, "", [2, 1, 1], 2 * 6 + 1],
    [{ type: "MSAA_ARRAY", layers: 2, lastLevel: 1 }, "da", [2, 1, 1, 1], 2 * 22 + 1],
  ])("the sample follows the coordinates of %j", (image, da, address, texel) => {
    expect(run(`image_load v20, v[4:7], s[16:23] dmask:1 ${da}`, image, address)).toEqual(bits(texel));
  });

  test.each([
    [{ type: "1D", lastLevel: 2 }, [0.5, 0, 0.75], 4 + 1],
    [{ type: "2D", lastLevel: 2 }, [0, 0, 0, 0.5, 0.25, 0.75], 16 + 2],
    [{ type: "3D", depth: 4, lastLevel: 2 }, [0, 0, 0, 0, 0, 0.5, 0.25, 0.25, 0.75], 64 + 4],
  ])("%j has a derivative for each axis", (image, address, texel) => {
    expect(run("image_sample_d v20, v[4:7], s[16:23], s[24:27] dmask:1", image, bits(...address))).toEqual(bits(texel));
  });

  test("sizes count the layers up to LAST_ARRAY", () => {
    const image = { type: "2D_ARRAY", width: 1001, height: 6, depth: 9, layers: 5, baseArray: 2, lastLevel: 2 };
    expect(run("image_get_resinfo v[20:23], v4, s[16:23] dmask:15", image, [1], { count: 4 })).toEqual([500, 3, 3, 3]);
  });

  test.each([
    ["5_6_5 UNORM", [16, 0], [0xf81f], bits(1, 0, 1, 1)],
    ["8_24 UINT", [20, 4], [0x1234_5678], [0x34_5678, 0x12, 0, 1]],
    ["BC1 UNORM", [35, 0], [0x07e0, 0], bits(0, 1, 0, 1)],
  ])("loads %s", (_name, format, input, expected) => {
    const text = "image_load v[20:23], v[4:5], s[16:23] dmask:15";
    expect(run(text, { type: "2D", format }, [0, 0], { count: 4, input })).toEqual(expected);
  });

  test("sRGB is decoded whatever RDNA's SKIP_DEGAMMA would say", () => {
    const text = "image_sample_lz v20, v[4:5], s[16:23], s[24:27] dmask:1";
    const [red] = run(text, { type: "2D", format: [10, 9] }, [0, 0], { input: [10], sampler: [1 << 31, 0, 0, 0] });
    expect(new Float32Array(Uint32Array.of(red).buffer)[0]).toBeCloseTo(10 / 255 / 12.92, 6);
  });

  test("an unknown format is named as the T# has it", () => {
    const text = "image_load v20, v[4:5], s[16:23] dmask:1";
    expect(() => run(text, { type: "2D", format: [44, 4] }, [0, 0])).toThrow(/DATA_FORMAT 44 with NUM_FORMAT 4/);
  });
});
