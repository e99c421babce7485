/** Every buffer format through every way to it, against a model in plain numbers. */
import { describe, expect, test } from "vitest";
import { range, testCases, UNTOUCHED } from "../semantics/cases.js";
import { BACKENDS, type Backend, runProgram } from "../support/program.js";
import { bits, bytesOf, type Image, runImage, selectors } from "./support.js";

const KINDS = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"];
const LAYOUTS = `8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 8_8_8_8 32_32 16_16_16_16 32_32_32 32_32_32_32`;

const FORMATS = LAYOUTS.split(" ")
  .flatMap((layout) => {
    const widths = layout.split("_").map(Number).reverse();
    const kinds = KINDS.slice(widths[0] === 32 ? 4 : 0, Math.min(...widths) < 10 ? 6 : 7);
    return kinds.map((kind) => ({
      name: `${layout}_${kind}`,
      kind,
      widths,
      bytes: widths.reduce((x, y) => x + y) / 8,
    }));
  })
  .map((format, index) => ({ ...format, id: index + 1 }));

type BufferFormat = (typeof FORMATS)[number];

function smallFloat(x: number, width: number): number {
  const fractionBits = width === 16 ? 10 : width - 5;
  const [exponent, fraction] = [(x >> fractionBits) & 31, (x % 2 ** fractionBits) / 2 ** fractionBits];
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return (x >> 15 ? -1 : 1) * (exponent < 31 ? magnitude : fraction ? Number.NaN : 1 / 0);
}

function decode(kind: string, width: number, x: number): number {
  const value = kind.startsWith("S") && x >= 2 ** (width - 1) ? x - 2 ** width : x;
  if (kind.endsWith("INT") || width === 32) return value >>> 0;
  if (kind === "FLOAT") return bits(smallFloat(x, width))[0];
  if (kind.endsWith("SCALED")) return bits(value)[0];
  return bits(Math.max(value / (2 ** (kind === "SNORM" ? width - 1 : width) - 1), -1))[0];
}

/** The bits of each channel of 16 texels, with the extremes but without what a store wouldn't give back. */
function channelsOf({ kind, widths }: BufferFormat): number[][] {
  return range(16).map((texel) =>
    widths.map((width, channel) => {
      const edges = [0, 1, 2 ** (width - 1) - 1, 2 ** (width - 1), 2 ** width - 1];
      const x = edges[texel - channel] ?? (Math.imul(4 * texel + channel + 1, 0x9e37_79b9) >>> 0) % 2 ** width;
      const isNan = kind === "FLOAT" && width < 32 && Number.isNaN(smallFloat(x, width));
      return isNan ? x >> 2 : kind === "SNORM" && x === 2 ** (width - 1) ? x + 1 : x;
    }),
  );
}

/** Tightly packed, in 256 bytes. */
function memoryOf(format: BufferFormat): number[] {
  const fields = channelsOf(format).flatMap((texel) => texel.map((x, channel) => [x, format.widths[channel]]));
  const all = fields.reduceRight((high, [x, width]) => (high << BigInt(width)) | BigInt(x), 0n);
  return range(64).map((n) => Number((all >> BigInt(32 * n)) & 0xffff_ffffn));
}

function componentsOf(format: BufferFormat, missingAlpha: number): number[][] {
  const { kind, widths } = format;
  const absent = [0, 0, 0, kind.endsWith("INT") ? missingAlpha : bits(missingAlpha)[0]];
  return channelsOf(format).map((texel) =>
    absent.map((other, n) => (n < texel.length ? decode(kind, widths[n], texel[n]) : other)),
  );
}

const word3 = (format: number, swizzle = "xyzw", mode = 1) => selectors(swizzle) | (format << 12) | (mode << 28);

/**
 * A workgroup for each format loads 16 texels and stores them again. It finds 256 bytes of texels and the V#'s last
 * word in 512 of input, and leaves 256 of components and 256 of texels.
 */
function roundTrip(backend: Backend, formats: BufferFormat[], typed: string) {
  const [prefix, format] = typed ? ["t", `format:[BUF_FMT_${typed}]`] : ["", ""];
  const program = `
    s_lshl_b32 s20, s12, 9
    s_load_dwordx2 s[22:23], s[0:1], s20 offset:256
    s_mov_b32 s7, s22
    s_mov_b32 s11, s22
    v_mul_lo_u32 v1, v0, s23
    ${prefix}buffer_load_format_xyzw v[4:7], v1, s[4:7], s20 ${format} offen
    ${prefix}buffer_store_format_xyzw v[4:7], v1, s[8:11], s20 ${format} offen offset:256
    v_lshl_add_u32 v2, v0, 4, s20
    global_store_dwordx4 v2, v[4:7], s[2:3]`;
  const input = formats.flatMap((one) => {
    const last = typed ? word3(20, "0000") : word3(one.id);
    return [...memoryOf(one), last, one.bytes, ...new Array(62).fill(0)];
  });
  const output = runProgram(program, {
    backend,
    input,
    output: input.length,
    workgroupSize: 16,
    workgroups: formats.length,
  });
  formats.forEach((one, n) => {
    const expected = [...componentsOf(one, typed ? 0 : 1).flat(), ...memoryOf(one)];
    expect(output.slice(128 * n, 128 * n + 128), one.name).toEqual(expected);
  });
}

describe("every format loads, and stores back the same", () => {
  test.each(BACKENDS)("from a V# that is read at run time (%s)", (backend) => roundTrip(backend, FORMATS, ""));

  test("from a tbuffer instruction", () => {
    for (const format of FORMATS) roundTrip("interpreter", [format], format.name);
  });

  const some = FORMATS.filter(({ name }) => /^(8_SNORM|10_11_11_FLOAT|2_10_10_10_UNORM|32_32_32_SINT)$/.test(name));
  test.each(some)("from a tbuffer instruction on Vulkan: $name", (format) =>
    roundTrip("vulkan", [format], format.name),
  );

  test("from an image", () => {
    const text = `image_load v[20:23], v0, s[16:23] dmask:15 dim:1D
      v_add_nc_u32 v4, 16, v0
      image_store v[20:23], v4, s[16:23] dmask:15 dim:1D`;
    for (const format of FORMATS) {
      const half = bytesOf(Uint32Array.from(memoryOf(format))).subarray(0, 16 * format.bytes);
      const texels = Uint8Array.from([...half, ...half.map(() => 0)]);
      const image: Image = { type: "1D", size: [32], format: format.id, texels };
      const loaded = runImage(text, { image }, new Array(16).fill([]));
      expect(loaded, format.name).toEqual(componentsOf(format, 1));
      expect(texels.subarray(half.length), format.name).toEqual(half);
    }
  });
});

test("every normalised number gives the nearest f32", () => {
  const widths = new Map(
    FORMATS.filter(({ kind }) => kind.endsWith("NORM")).map((format) => [format.kind + format.widths[0], format]),
  );
  for (const {
    name,
    kind,
    widths: [width],
  } of widths.values()) {
    const input = range(Math.max(2 ** width, 32) + 1);
    const program = `v_lshl_add_u32 v1, s12, 5, v0
      v_lshlrev_b32 v1, 2, v1
      tbuffer_load_format_x v2, v1, s[4:7], 0 format:[BUF_FMT_${name}] offen
      global_store_dword v1, v2, s[2:3]`;
    const output = runProgram(program, { input, workgroups: input.length >> 5 });
    expect(
      output.filter((word, x) => word !== decode(kind, width, x % 2 ** width)),
      name,
    ).toEqual([]);
  }
});

const idOf = (name: string) => FORMATS.findIndex((format) => format.name === name) + 1;

/** What a store leaves in a dword of zeros. */
const STORES: [format: string, components: number[], word: number][] = [
  ["8_8_8_8_UNORM", bits(0.5, Number.NaN, -1, 1 / 0), 0xff00_0080],
  ["8_8_8_8_SNORM", bits(-2, -0.5, 2, Number.NaN), 0x007f_c081],
  ["8_8_8_8_SSCALED", bits(-200, 2.5, 3.5, 200), 0x7f04_0280],
  ["2_10_10_10_UINT", [-1, 5, 1024, 4], 0xfff0_17ff],
  ["16_16_SINT", [-70_000, 70_000, 0, 0], 0x7fff_8000],
  ["16_16_FLOAT", bits(1 + 3 / 2048, -1e6, 0, 0), 0xfc00_3c02],
  ["10_11_11_FLOAT", bits(-1, 1e6, 1.999, 0), (0x1ff << 22) | (0x7bf << 11)],
];

test.each(STORES)("an image store to %s rounds and saturates", (name, components, word) => {
  const texels = new Uint32Array(1);
  const image = { size: [1, 1], format: idOf(name), texels };
  runImage("image_store v[4:7], v[8:9], s[16:23] dmask:15 dim:2D", { image }, [components]);
  expect(texels[0]).toBe(word >>> 0);
});

const SPARE = { name: "spare", address: 0x4_0000_0000, bytes: new Uint8Array(128) };

/** Stores to this lane's dword of the spare region, and reads that back. */
function stored(instruction: string, last: number, data: number[]): string {
  return `s_mov_b32 s27, ${last}
    ${data.map((word, n) => `v_mov_b32 v${8 + n}, ${word >>> 0}`).join("\n")}
    ${instruction}, v3, s[24:27], 0 offen
    s_waitcnt_vscnt null, 0
    buffer_load_dword v20, v3, s[24:27], 0 offen glc`;
}

function loaded(instruction: string, last: number, address = "off", rest = ""): string {
  return `s_mov_b32 s7, ${last >>> 0}\nbuffer_load_format_${instruction}, ${address}, s[4:7], 0 ${rest}`;
}

const RGBA8 = idOf("8_8_8_8_UNORM");
const RGBA8_SINT = idOf("8_8_8_8_SINT");

testCases(
  "selectors, ranges, d16 and the rounding of stores",
  {
    input: [0xff80_3300, 1, 2, 3, 4],
    regions: [SPARE],
    setUp: "s_mov_b32 s24, 0\ns_mov_b32 s25, 4\ns_movk_i32 s26, 128",
  },
  [
    [loaded("xyzw v[20:23]", word3(RGBA8, "y1w0")), () => bits(0.2, 1, 1, 0)],
    [loaded("xy v[20:21]", word3(RGBA8_SINT, "1z")), () => [1, -128]],
    [loaded("x v[20:21]", word3(RGBA8, "y"), "off", "tfe"), () => [...bits(0.2), 0]],
    [loaded("d16_xyz v[20:21]", word3(RGBA8, "ywy")), () => [0x3c00_3266, 0xcdcd_3266]],
    [loaded("d16_hi_x v20", word3(RGBA8_SINT, "z")), () => 0xff80_cdcd],
    // A texel is in range or out of it as a whole.
    [
      loaded("xyz v[20:22]", word3(idOf("32_32_UINT"), "xy1", 3), "v3", "offen offset:4"),
      (lane) => (lane < 3 ? [lane + 1, lane + 2, 1] : [0, 0, 1]),
    ],
    [loaded("xy v[20:21]", word3(0, "x1")), () => [0, 0]],
    [loaded("xy v[20:21]", word3(100, "x1")), () => [0, 0]],
    [loaded("x v20", word3(RGBA8) | (2 << 30)), () => UNTOUCHED],
    ...STORES.map(
      ([name, data, word]) =>
        [stored("buffer_store_format_xyzw v[8:11]", word3(idOf(name)), data), () => word] as const,
    ),
    [stored("buffer_store_format_xy v[8:9]", word3(RGBA8_SINT, "zyxw"), [1, 2]), () => 0x0001_0200],
    [stored("buffer_store_format_d16_xyz v[8:9]", word3(RGBA8), [0x3c00_3400, 0x3c00_3800]), () => 0x0080_ff40],
    [stored("buffer_store_format_d16_hi_x v8", word3(idOf("32_SINT")), [0xfffe_0001]), () => -2],
  ],
);
