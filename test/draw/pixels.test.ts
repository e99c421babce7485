import { describe, expect, test } from "vitest";
import { at, draw, UNTOUCHED, wholeScreen } from "./support.js";

const POSITION = { SPI_PS_INPUT_ENA: 0x300 };
const set = (...words) => words.map((word, n) => `v_mov_b32 v${n}, ${word}\n`).join("");
const SHOW_ONE = "v_mov_b32 v9, 1.0\nexp mrt0 v9, off, off, off done vm";

describe.each([32, 64])("quads in waves of %i", (wave) => {
  const [bits, exec, saved, vcc] = wave === 32 ? ["b32", "exec_lo", "s4", "vcc_lo"] : ["b64", "exec", "s[4:5]", "vcc"];

  test("helpers give derivatives, and are not written even from whole-quad mode", () => {
    // x·y changes by 2.5 along the top of the quad at 0, 2, and by 0.5 down its left side.
    const ps = `
      s_wqm_${bits} ${exec}, ${exec}
      v_mul_f32 v2, v0, v1
      v_mov_b32_dpp v3, v2 quad_perm:[0,0,0,0]
      v_sub_f32_dpp v4, v2, v3 quad_perm:[1,1,1,1]
      v_sub_f32_dpp v5, v2, v3 quad_perm:[2,2,2,2]
      exp mrt0 v4, v5, off, off done vm`;
    const { picture, pixel } = draw({ wave, ps, pixel: POSITION, topology: "point-list", vertices: [at(1.5, 3.5)] });
    expect(picture).toBe(".... .... .... .3..");
    expect(pixel(1, 3)).toEqual([2.5, 0.5, 0, 1]);
  });

  test("helpers start outside EXEC", () => {
    const ps = "v_mov_b32 v0, 0\nv_mov_b32 v1, 1\nglobal_atomic_add v0, v1, s[0:1]";
    const memory = [{ name: "count", size: 4 }];
    const { read, picture } = draw({ wave, ps, memory, vertices: [at(0, 0), at(0, 4), at(4, 0)] });
    expect(read("count", Uint32Array)).toEqual([6]);
    expect(picture).toBe(".... .... .... ....");
  });

  test("EXEC at the last export with vm decides who is killed", () => {
    const ps = `
      s_mov_${bits} ${saved}, ${exec}
      s_mov_${bits} ${exec}, 0
      exp null off, off, off, off vm
      s_mov_${bits} ${exec}, ${saved}
      v_mov_b32 v9, 1.0
      exp mrt0 v9, off, off, off
      v_cmp_lt_f32 ${vcc}, v0, v1
      s_and_${bits} ${exec}, ${exec}, ${vcc}
      exp null off, off, off, off done vm`;
    expect(draw({ wave, ps, pixel: POSITION }).picture).toBe(".... 1... 11.. 111.");
  });
});

describe("colour exports", () => {
  const WORDS = `${set("2.0", "4.0", "0.5", "-1.0")}exp mrt0 v0, v1, v2, v3 done vm`;
  const halves = (low, high) => `${set(low, high)}exp mrt0 v0, v0, v1, v1 done compr vm`;

  test.each([
    ["zero", 0, WORDS, new Array(4).fill(UNTOUCHED)],
    ["32_R", 1, WORDS, [2, 0, 0, 1]],
    ["32_GR", 2, WORDS, [2, 4, 0, 1]],
    ["32_AR", 3, WORDS, [2, 0, 0, 4]],
    ["32_ABGR", 9, WORDS, [2, 4, 0.5, -1]],
    ["FP16", 4, halves("0xc0003c00", "0x7c000001"), [1, -2, 2 ** -24, Infinity]],
    ["UNORM16", 5, halves("0xffff0000", "0x00013333"), [0, 1, 0.2, 1 / 65535]],
    ["SNORM16", 6, halves("0x80007fff", "0xffff8001"), [1, -1, -1, -1 / 32767]],
  ])("%s", (_, format, ps, values) => {
    expect(draw({ ps, pixel: { SPI_SHADER_COL_FORMAT: format } }).pixel(0, 0)).toEqual(values.map(Math.fround));
  });

  test.each([
    ["UINT16", 7, "rgba32uint", [5, 0xffff, 0x8000, 7]],
    ["SINT16", 8, "rgba32sint", [5, -1, -0x8000, 7]],
  ])("%s", (_, field, format, values) => {
    const { read } = draw({ ps: halves("0xffff0005", "0x00078000"), format, pixel: { SPI_SHADER_COL_FORMAT: field } });
    expect(read("color", Int32Array).slice(0, 4)).toEqual(values);
  });

  test.each([
    ["rgba8unorm", [0xff_00_40_ff]],
    ["bgra8unorm", [0xff_ff_40_00]],
    ["rgba8unorm-srgb", [0xff_00_89_ff]],
    ["rgba8snorm", [0x7f_81_20_7f]],
    ["rgb10a2unorm", [0xc004_03ff]],
    ["rg11b10ufloat", [0x001a_0400]],
    ["rg16float", [0x3400_4000]],
    ["rgba16float", [0x3400_4000, 0x3c00_bc00]],
    ["r8unorm", [0xffff_ffff]],
  ])("2, 0.25, -1 and 1 as %s", (format, words) => {
    const { read } = draw({ ps: `${set("2.0", "0.25", "-1.0", "1.0")}exp mrt0 v0, v1, v2, v3 done vm`, format });
    expect(read("color", Uint32Array).slice(0, words.length)).toEqual(words);
  });

  test("each target takes its own export, and one that gets none is left", () => {
    const { read, picture } = draw({
      ps: `${set("2.0", "7")}exp mrt2 v1, off, off, off\nexp mrt5 v1, off, off, off\nexp mrt0 v0, off, off, off done vm`,
      memory: [
        { name: "skipped", size: 16, fill: 0x0909_0909 },
        { name: "wide", size: 20 },
      ],
      targets: [
        { memory: "color", format: "rgba32float", width: 4, height: 4 },
        { memory: "skipped", format: "r8uint", width: 4, height: 4 },
        { memory: "wide", format: "r8uint", width: 5, height: 4 },
      ],
    });
    expect(picture).toBe("2222 2222 2222 2222");
    expect(read("skipped", Uint8Array).join("")).toBe("9".repeat(16));
    expect(read("wide", Uint8Array).join("")).toBe("77770".repeat(4));
  });
});

describe("depth", () => {
  const ROW = [0.25, 0.5, 0.75, 1];
  const withDepth = ({ depth, ...options }) => {
    const { picture, read } = draw({
      vertices: wholeScreen({ z: 0.5 }),
      memory: [{ name: "depth", f32: [...ROW, ...ROW, ...ROW, ...ROW] }],
      depth: { memory: "depth", ...depth },
      ...options,
    });
    return [picture.slice(0, 4), read("depth").slice(0, 4)];
  };

  test.each([
    ["never", "...."],
    ["less", "..11"],
    ["equal", ".1.."],
    ["less-equal", ".111"],
    ["greater", "1..."],
    ["not-equal", "1.11"],
    ["greater-equal", "11.."],
    ["always", "1111"],
  ])("%s", (compare, row) => {
    expect(withDepth({ depth: { compare } })).toEqual([row, ROW.map((old, x) => (row[x] === "1" ? 0.5 : old))]);
  });

  test("it can be tested without being written", () => {
    expect(withDepth({ depth: { write: false } })).toEqual(["..11", ROW]);
  });

  test("a draw may have no other target", () => {
    expect(withDepth({ depth: { width: 4, height: 4 }, targets: [] })).toEqual(["....", [0.25, 0.5, 0.5, 0.5]]);
  });

  test("an exported depth is clamped, and counts where it is enabled", () => {
    const ps = `${set("-2.0")}exp mrtz v0, off, off, off\n${SHOW_ONE}`;
    expect(withDepth({ ps, pixel: { DB_SHADER_CONTROL: 1, SPI_SHADER_Z_FORMAT: 1 } })).toEqual(["1111", [0, 0, 0, 0]]);
    expect(withDepth({ ps, pixel: { DB_SHADER_CONTROL: 0 } })).toEqual(["..11", [0.25, 0.5, 0.5, 0.5]]);
  });

  test("a killed pixel writes its depth only if the test comes first", () => {
    const ps = `s_mov_b32 exec_lo, 0\n${SHOW_ONE}`;
    expect(withDepth({ ps })).toEqual(["....", ROW]);
    expect(withDepth({ ps, pixel: { DB_SHADER_CONTROL: 0x1040 } })).toEqual(["....", [0.25, 0.5, 0.5, 0.5]]);
  });

  test.each([
    [9, "exp mrtz off, off, v0, off"],
    [7, "exp mrtz off, off, v0, v0 compr"],
  ])("a sample mask without bit 0 kills (format %i)", (format, exported) => {
    const ps = `v_cvt_u32_f32 v0, v0\n${exported}\n${SHOW_ONE}`;
    const pixel = { ...POSITION, DB_SHADER_CONTROL: 0x100, SPI_SHADER_Z_FORMAT: format };
    expect(withDepth({ ps, pixel })).toEqual(["...1", [0.25, 0.5, 0.75, 0.5]]);
  });
});
