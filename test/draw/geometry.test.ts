import { describe, expect, test } from "vitest";
import { at, draw, EXPORT_VERTEX, fetchVertex, interpolate, wholeScreen } from "./support.js";

const FLAT = { SPI_PS_INPUT_CNTL_0: 0x400 };
const numbered = (...places) => places.map(([x, y], n) => at(x, y, { value: [n] }));
const CORNERS = numbered([0, 0], [0, 4], [4, 0], [4, 4]);

/** Writes 1 for a front face, and 0 for a back face. */
const FACING = { ps: "v_cvt_f32_u32 v0, v0\nexp mrt0 v0, off, off, off done vm", pixel: { SPI_PS_INPUT_ENA: 1 << 12 } };

describe("triangles", () => {
  test.each([
    [
      "top and left edges have their samples",
      [
        [0.5, 0.5],
        [0.5, 3.5],
        [3.5, 0.5],
      ],
      "000. 00.. 0... ....",
    ],
    [
      "whichever way they wind",
      [
        [0.5, 0.5],
        [3.5, 0.5],
        [0.5, 3.5],
      ],
      "000. 00.. 0... ....",
    ],
    [
      "bottom and right edges don't",
      [
        [3.5, 3.5],
        [0.5, 3.5],
        [3.5, 0.5],
      ],
      ".... ..0. .00. ....",
    ],
    [
      "vertices snap to 1/256 of a pixel",
      [
        [0.501, -9],
        [0.501, 9],
        [30, 0],
      ],
      "0000 0000 0000 0000",
    ],
    [
      "and no more coarsely",
      [
        [0.503, -9],
        [0.503, 9],
        [30, 0],
      ],
      ".000 .000 .000 .000",
    ],
    [
      "one without area covers nothing",
      [
        [0.5, 0.5],
        [1.5, 1.5],
        [3.5, 3.5],
      ],
      ".... .... .... ....",
    ],
  ])("%s", (_, places, picture) => {
    expect(draw({ vertices: numbered(...places), pixel: FLAT }).picture).toBe(picture);
  });

  test("counter-clockwise is front", () => {
    const vertices = [0, 1, 2, 1, 2, 3].map((n) => CORNERS[n]);
    expect(draw({ vertices, ...FACING }).picture).toBe("1110 1100 1000 0000");
  });

  test("a strip's triangles face one way, and their first vertices provoke", () => {
    const strip = { vertices: CORNERS, topology: "triangle-strip" };
    expect(draw({ ...strip, ...FACING }).picture).toBe("1111 1111 1111 1111");
    expect(draw({ ...strip, pixel: FLAT }).picture).toBe("0001 0011 0111 1111");
  });

  test("one with a position that is no number is dropped", () => {
    const vertices = wholeScreen();
    vertices[1][0] = "nan";
    expect(draw({ vertices }).picture).toBe(".... .... .... ....");
  });
});

describe("clipping", () => {
  test("cuts at the near and far planes", () => {
    // In the four columns z is -0.4, 0.2, 0.8 and 1.4.
    const vertices = [at(0, 0, { z: -0.7 }), at(0, 8, { z: -0.7 }), at(8, 0, { z: 4.1 })];
    expect(draw({ vertices }).picture).toBe(".11. .11. .11. .11.");
  });

  test("keeps what lies on the far plane", () => {
    expect(draw({ vertices: wholeScreen({ z: 1, w: 3 }) }).picture).toBe("1111 1111 1111 1111");
  });

  test("draws the front part of a floor that runs behind the eye", () => {
    // The plane y = 1, on which a row at y/w sees w = 1 / (y/w). The parameter is w.
    const corner = (x, w) => [x, 1, 0, w, w, 0, 0, 0];
    const { picture, pixel } = draw({ vertices: [corner(-100, 8), corner(100, 8), corner(0, -8)] });
    expect(picture).toBe(".... .... 4444 1111");
    expect(pixel(1, 3)[0]).toBeCloseTo(4 / 3, 5);
  });

  test("drops a triangle behind the eye", () => {
    expect(draw({ vertices: wholeScreen({ w: -1 }) }).picture).toBe(".... .... .... ....");
  });

  const withDistances = (control, target = "pos1") => ({
    vs: `${fetchVertex()}${EXPORT_VERTEX}\nexp ${target} v15, v16, off, off`,
    vertices: [at(0, 0, { value: [1, 2, -1] }), at(0, 8, { value: [1, 2, -1] }), at(8, 0, { value: [1, -6, -1] })],
    vertex: { PA_CL_VS_OUT_CNTL: control },
  });

  test.each([
    ["a clip distance cuts", 0x40_0001, "pos1", "11.. 11.. 11.. 11.."],
    ["it follows the vector with the point size", 0x60_0001, "pos2", "11.. 11.. 11.. 11.."],
    ["the second vector may come alone", 0x80_0010, "pos1", "11.. 11.. 11.. 11.."],
    ["one that isn't enabled doesn't", 0x40_0000, "pos1", "1111 1111 1111 1111"],
    ["a cull distance spares a triangle that is partly inside", 0x40_0100, "pos1", "1111 1111 1111 1111"],
    ["and drops one that is outside", 0x40_0200, "pos1", ".... .... .... ...."],
  ])("%s", (_, control, target, picture) => {
    expect(draw(withDistances(control, target)).picture).toBe(picture);
  });
});

describe("points and lines", () => {
  test("a point covers the pixel that it lies in", () => {
    const vertices = numbered([0.5, 0.5], [2.9, 1.1], [2, 3]);
    expect(draw({ vertices, topology: "point-list" }).picture).toBe("0... ..1. .2.. ....");
  });

  test("a point has a size, and coordinates", () => {
    const { picture, pixel } = draw({
      topology: "point-list",
      vertices: [at(2, 1, { value: [2] })],
      vs: `${fetchVertex()}${EXPORT_VERTEX}\nexp pos1 v14, off, off, off`,
      vertex: { PA_CL_VS_OUT_CNTL: 0x21_0000 },
      pixel: { SPI_PS_INPUT_CNTL_0: 0x2_0020 },
    });
    expect(picture).toBe(".01. .01. .... ....");
    expect(pixel(2, 0)).toEqual([0.75, 0.25, 0, 1]);
  });

  test("a strip of lines draws each joint once", () => {
    const vertices = numbered([0.5, 0.5], [3.5, 0.5], [3.5, 3.5], [1.5, 1.5]);
    // Vulkan leaves the ends of a line, and its diagonals, to the device.
    const lines = { vertices, pixel: FLAT, onVulkan: false };
    expect(draw({ ...lines, topology: "line-strip" }).picture).toBe("0001 ...1 ..21 ...2");
    expect(draw({ ...lines, topology: "line-list" }).picture).toBe("000. .... ..2. ...2");
  });

  test("a line interpolates, and is clipped", () => {
    const vertices = [at(0, 1.5, { z: -0.25, value: [0] }), at(4, 1.5, { z: 0.75, value: [8] })];
    expect(draw({ vertices, topology: "line-list" }).picture).toBe(".... .357 .... ....");
  });
});

describe("assembly", () => {
  test.each([
    ["uint16", "u16", 0xffff],
    ["uint32", "u32", 0xffff_ffff],
  ])("%s indices restart a strip", (format, key, restart) => {
    const indexed = {
      vertices: CORNERS,
      topology: "triangle-strip",
      memory: [{ name: "indices", [key]: [9, 0, 1, 2, restart, 3, 2, 1] }],
      indices: { memory: "indices", format, offset: format === "uint16" ? 2 : 4 },
      vertexCount: 7,
    };
    expect(draw({ ...indexed, pixel: FLAT }).picture).toBe("0003 0033 0333 3333");
    expect(draw({ ...indexed, ...FACING }).picture).toBe("1111 1111 1111 1111");
  });

  const ngg = (primitive = "", count = "s_bfe_u32 s0, s2, 0x90016") => ({
    vertex: { VGT_SHADER_STAGES_EN: 0x201_2010 },
    vs: `
      ${count}
      s_bfe_u32 s1, s2, 0x9000c
      s_lshl_b32 s0, s0, 12
      s_or_b32 m0, s0, s1
      s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
      s_bfe_u32 s0, s3, 0x80008
      s_bfm_b64 exec, s0, 0
      ${primitive}
      exp prim v0, off, off, off done
      s_and_b32 s0, s3, 0xff
      s_bfm_b64 exec, s0, 0
      ${fetchVertex("v5", "s[8:9]")}${EXPORT_VERTEX}`,
  });

  test.each([
    ["legacy", 32, {}],
    ["legacy", 64, {}],
    ["NGG", 32, ngg()],
    ["NGG", 64, ngg()],
  ])("%s waves of %i keep the order of many primitives", (_, wave, stage) => {
    const cell = (n) => {
      const [x, y, value] = [n % 4, (n >> 2) % 4, [n % 7]];
      return [at(x, y, { value }), at(x, y + 1.5, { value }), at(x + 1.5, y, { value })];
    };
    const vertices = Array.from({ length: 48 }, (_, n) => cell(n)).flat();
    expect(draw({ vertices, wave, ...stage }).picture).toBe("4560 1234 5601 2345");
  });

  test("an NGG shader decides which primitives there are", () => {
    const strip = { vertices: CORNERS, topology: "triangle-strip", pixel: FLAT, onVulkan: false };
    const dropFirst = "v_and_b32 v1, 1, v0\nv_xor_b32 v1, 1, v1\nv_lshl_or_b32 v0, v1, 31, v0";
    expect(draw({ ...strip, ...ngg(dropFirst) }).picture).toBe("...1 ..11 .111 1111");
    expect(draw({ ...strip, ...ngg("", "s_mov_b32 s0, 1") }).picture).toBe("000. 00.. 0... ....");
    expect(() => draw({ ...strip, ...ngg("v_mov_b32 v0, 99") })).toThrow(
      "vs.s: lane 0 exports a primitive with vertex 99",
    );
  });

  test.each([
    ["legacy", fetchVertex(), "v3", {}],
    ["NGG", `s_mov_b32 exec_lo, 1\n${fetchVertex("v5", "s[8:9]")}`, "v8", { SPI_SHADER_PGM_RSRC2_GS: 4 }],
  ])("%s instances know their index", (_, fetch, instance, vertex) => {
    const vs = `${fetch}\nv_cvt_f32_u32 v14, ${instance}\nv_fma_f32 v10, v14, 0.5, v10${EXPORT_VERTEX}`;
    const points = { vertices: [at(0.5, 0.5)], topology: "point-list", instanceCount: 3 };
    expect(draw({ ...points, vs, vertex }).picture).toBe("012. .... .... ....");
  });
});

describe("interpolation", () => {
  // At the centre of pixel 1, 0 the linear weights are 12/16, 1/16 and 3/16. Divided by w they are 48, 2 and 3 of 64.
  const vertices = [
    at(0, 0, { z: 0.25, value: [1] }),
    at(0, 8, { z: 0.5, w: 2, value: [3] }),
    at(8, 0, { z: 1, w: 4, value: [9] }),
  ];
  const shade = (ps, pixel) => draw({ vertices, ps: `${ps}\nexp mrt0 v0, v1, v2, v3 done vm`, pixel }).pixel(1, 0);
  const floats = (...values) => values.map(Math.fround);

  test.each([
    ["perspective sample and centroid", 0b101, floats(2 / 53, 3 / 53, 2 / 53, 3 / 53)],
    ["perspective and linear centres", 0b10_0010, floats(2 / 53, 3 / 53, 1 / 16, 3 / 16)],
    ["linear sample and centroid", 0b101_0000, [1 / 16, 3 / 16, 1 / 16, 3 / 16]],
    ["pull model and line stipple", 0b1000_1000, [2 / 64, 3 / 64, 53 / 64, 0]],
    ["position", 0xf00, floats(1.5, 0.5, 6.5 / 16, 64 / 53)],
  ])("inputs: %s", (_, bits, values) => {
    expect(shade("", { SPI_PS_INPUT_ENA: bits })).toEqual(values);
  });

  test("inputs: integers", () => {
    const toFloats = [0, 1, 2, 3].map((n) => `v_cvt_f32_u32 v${n}, v${n}`).join("\n");
    const ps = `${toFloats}\nexp mrt0 v0, v1, v2, v3 done vm`;
    expect(draw({ ps, pixel: { SPI_PS_INPUT_ENA: 0xf000 } }).pixel(3, 2)).toEqual([1, 2, 1, 0x2_0003]);
  });

  test("an input that has a place but isn't enabled leaves a gap", () => {
    const pixel = { SPI_PS_INPUT_ADDR: 0x1102, SPI_PS_INPUT_ENA: 0x1100, SPI_BARYC_CNTL: 1 << 20 };
    expect(shade("", pixel)).toEqual([0, 0, 1, 1]);
  });

  test("attributes are perspective-correct", () => {
    expect(draw({ vertices }).pixel(1, 0)[0]).toBeCloseTo((48 + 2 * 3 + 3 * 9) / 53, 6);
  });

  test.each([
    ["smooth", 0, [1, 2, 8]],
    ["flat", 0x400, [1, 0, 0]],
    ["per vertex", 0x420, [1, 3, 9]],
  ])("v_interp_mov_f32 reads the terms of a %s attribute", (_, control, terms) => {
    const ps = ["p0", "p10", "p20"].map((term, n) => `v_interp_mov_f32 v${n}, ${term}, attr5.x`).join("\n");
    expect(shade(ps, { SPI_PS_INPUT_CNTL_5: control })).toEqual([...terms, 0]);
  });

  test.each([
    [0x020, [0, 0, 0, 0]],
    [0x120, [0, 0, 0, 1]],
    [0x220, [1, 1, 1, 0]],
    [0x320, [1, 1, 1, 1]],
  ])("an attribute without a parameter is a constant (%i)", (control, values) => {
    expect(draw({ pixel: { SPI_PS_INPUT_CNTL_0: control } }).pixel(2, 2)).toEqual(values);
  });

  test("the long forms take modifiers", () => {
    const ps = `
      v_interp_p1_f32_e64 v2, -v0, attr0.x mul:2
      ${interpolate("v3", "attr0.x")}
      v_interp_p1_f32_e64 v1, v0, attr0.x clamp`;
    expect(shade(ps, { SPI_PS_INPUT_ENA: 0x20 })).toEqual([1 / 16, 1, 2 * (1 - 2 / 16), 1 + 2 / 16 + 24 / 16]);
  });

  test("f16 attributes lie in both halves of a parameter", () => {
    // The low halves are 1, 3 and 9, and the high ones -2, -6 and -18.
    const vs = `${fetchVertex()}\nv_mul_f32 v15, -2.0, v14\nv_cvt_pkrtz_f16_f32 v14, v14, v15${EXPORT_VERTEX}`;
    const ps = `
      v_interp_p1ll_f16 v2, v0, attr0.x
      v_interp_p2_f16 v4, v1, attr0.x, v2
      v_interp_p1ll_f16 v3, v0, attr0.x high
      v_interp_p2_f16 v5, v1, attr0.x, v3 high
      v_mov_b32 v6, 0x45003c00
      v_interp_p1lv_f16 v3, v0, attr0.x, -v6 high
      v_cvt_f32_f16 v4, v4
      v_cvt_f32_f16 v5, v5
      exp mrt0 v2, v3, v4, v5 done vm`;
    const pixel = { SPI_PS_INPUT_ENA: 0x20, SPI_PS_INPUT_CNTL_0: 0x308_0000 };
    expect(draw({ vertices, vs, ps, pixel }).pixel(1, 0)).toEqual([1.125, -5.25, 2.625, -5.25]);
  });
});
