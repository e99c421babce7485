import { describe, expect, test } from "vitest";
import { findMismatches } from "../../src/formats/expectations.js";
import { parseJob, prepareJob } from "../../src/formats/job.js";
import { rawJob, STORE_IDS } from "./fixtures.js";

const files = { "code.s": Buffer.from(STORE_IDS), "data.bin": Buffer.of(1, 2, 3, 4, 5) };
const load = (job) => prepareJob(parseJob(JSON.stringify(job)), (path) => files[path]);
const withRegion = (region, rest = {}) =>
  load(rawJob({}, { memory: [{ name: "out", address: 4096, ...region }], expect: [], ...rest }));
const hexOf = (region) => Buffer.from(withRegion(region).memory[0].bytes).toString("hex");

test("a job as an editor saves it is the same job", () => {
  const plain = JSON.stringify(rawJob({}, { memory: [{ name: "out", address: "0xab00", f32: ["nan"] }] }), null, 1);
  const edited = `\ufeff// a comment\n${plain}`
    .replace(/gfx1030|0xab00|nan/g, (value) => value.toUpperCase())
    .replace(/(\S)(\n *[\]}])/g, "$1, /* last */$2")
    .replaceAll("\n", "\r\n");
  for (const encoding of ["utf8", "utf16le"] as const) {
    expect(parseJob(Buffer.from(edited, encoding))).toEqual(parseJob(plain));
  }
});

describe("data", () => {
  test.each([
    [{ u8: [1, 255], size: 7, fill: "0xaabbccdd" }, "01ffbbaaddccbb"],
    [{ i16: [-2, "0x1234"] }, "feff3412"],
    [{ u32: ["0xffffffff", -1, "-5"] }, "fffffffffffffffffbffffff"],
    [{ i64: ["-0x8000000000000000"] }, "0000000000000080"],
    [{ f32: [1, "-0", "inf", "nan"] }, "0000803f000000800000807f0000c07f"],
    [{ f64: ["-inf"] }, "000000000000f0ff"],
    [{ f16: [1, 65504, 65520, 2 ** -24, 2 ** -25, "-0"] }, "003cff7b007c010000000080"],
    [{ f16: [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 - 2 ** -12, 2 ** -14 - 2 ** -26] }, "003c023c00400004"],
    [{ base64: "AQID" }, "010203"],
    [{ file: "data.bin", size: 6 }, "010203040500"],
  ])("%j", (region, bytes) => expect(hexOf(region)).toBe(bytes));

  test("bits above 47 of an address are ignored", () => {
    expect(withRegion({ size: 4, address: "0xffff800000001000" }).memory[0].address).toBe(0x8000_0000_1000);
  });

  test.each([
    [{ sise: 4 }, 'memory[0].sise: unknown key; did you mean "size"?'],
    [{}, "memory[0]: a region needs a size or data"],
    [{ u8: [0, 256] }, "memory[0].u8[1]: expected an integer from -128 to 255, not 256"],
    [{ u32: [1.5] }, "memory[0].u32[0]: expected an integer"],
    [{ u64: [2 ** 60] }, "write it as a string"],
    [{ f32: ["many"] }, "memory[0].f32[0]: expected a number"],
    [{ u8: [1], u16: [1] }, "not with u8 and u16"],
    [{ u32: [1, 2], size: 4 }, "its data has 8 bytes, but its size is 4"],
    [{ base64: "*" }, "not valid Base64"],
    [{ file: "data.bin", type: "u32" }, "5 bytes aren't a whole number of u32 elements"],
    [{ size: 2 ** 40 }, "memory[0].size: expected an integer from 0 to"],
    [{ size: 8, address: "0xfffffffffffc" }, "passes the end of the address space"],
    [{ size: 8, address: undefined }, "needs an address"],
    [{ size: 8, picture: { width: 2, height: 2 } }, "its picture needs 16 bytes"],
  ])("refuses %j", (region, message) => expect(() => withRegion(region)).toThrow(message));
});

describe("a job", () => {
  const region = (name, address) => ({ name, address, size: 16 });

  test.each([
    [{ version: 2 }, "version: only version 1 is supported, not 2"],
    [{ arch: undefined }, "arch: is missing"],
    [{ memory: {} }, "memory: expected an array, not Object"],
    [{ compute: undefined }, "one of kernel, compute and draw, but this has none"],
    [{ compute: undefined, draw: {} }, "draw.vertex: is missing"],
    [{ memory: [region("out", 0), region("b", 12)] }, 'memory[1]: "b" (0xc to 0x1c) overlaps "out" (0x0 to 0x10)'],
    [{ memory: [region("out", 0), region("out", 64)] }, 'two regions are named "out"'],
    [{ expect: [{ memory: "oot", u8: [0] }] }, 'expect[0]: there is no region "oot"; the job has out'],
    [{ expect: [{ memory: "out", offset: 14, u32: [0] }] }, 'it reaches to byte 18, but "out" has 16 bytes'],
    [{ expect: [{ memory: "out", u32: [0], ulp: 1 }] }, "ulp and rel need floats"],
    [{ expect: [{ memory: "out", u32: [0, 0, 0], count: 2 }] }, "don't make 2 equal slices"],
    [{ expect: [{ memory: "out" }] }, "no data to compare with"],
  ])("refuses %j", (changes, message) => expect(() => load(rawJob({}, changes))).toThrow(message));

  test("reads the same as editors save it", () => {
    const text = JSON.stringify(rawJob(), null, 2);
    const edited = `// Comment\r\n${text.replace(/\n}$/, ",\n}").replaceAll("\n", "\r\n")}`;
    const utf16 = Buffer.from(`\ufeff${edited}`, "utf16le");
    for (const bytes of [Buffer.from(`\ufeff${edited}`), utf16, Buffer.from(utf16).swap16()]) {
      expect(parseJob(bytes)).toEqual(parseJob(text));
    }
  });

  test("names the line and column of a syntax error", () => {
    expect(() => parseJob('{\n  "version": 1\n  "arch": 2 }')).toThrow(
      "line 3, column 3: not valid JSON: comma expected",
    );
  });
});

describe("a raw shader", () => {
  const user = (index) => ({ kind: "userData", index });
  const id = (axis) => ({ kind: "workgroupId", axis });

  test("has the documented defaults", () => {
    expect(load(rawJob()).shader).toMatchObject({
      sgprs: [user(0), user(1), id(0), id(1), id(2)],
      threadIdAxes: 3,
      vgprs: 256,
      mode: 0x1c0,
      ldsBytes: 65536,
      scratchBytes: 1024,
    });
  });

  test("follows its registers", () => {
    const registers = {
      COMPUTE_PGM_RSRC1: 5 | (0xf3 << 12) | (1 << 23) | (1 << 26),
      COMPUTE_PGM_RSRC2: 1 | (3 << 1) | (1 << 8) | (1 << 10) | (1 << 11) | (3 << 15),
      COMPUTE_PGM_RSRC3: 2,
      COMPUTE_TMPRING_SIZE: 32 | (5 << 12),
    };
    const { shader, dispatch } = load(rawJob({ wave: 64, registers }));
    expect(shader).toMatchObject({
      sgprs: [user(0), user(1), user(2), id(1), { kind: "workgroupInfo" }, { kind: "constant", bits: 0 }],
      threadIdAxes: 2,
      vgprs: 24,
      sharedVgprs: 16,
      mode: 0x80_02f3,
      ldsBytes: 1536,
      scratchBytes: 80,
    });
    expect(dispatch.userData).toEqual([0, 1, 0]);
  });

  test("may be assembly with any kind of line end", () => {
    const job = parseJob(JSON.stringify(rawJob()));
    const { code } = prepareJob(job, () => Buffer.from(STORE_IDS.replaceAll("\n", " ; note\r"))).shader;
    expect(code).toEqual(load(rawJob()).shader.code);
  });

  test("is readable at its address", () => {
    const { regions, dispatch, shader } = load(rawJob({ address: "0x200000000" }));
    expect(dispatch.codeAddress).toBe(0x2_0000_0000);
    expect(regions.find(({ address }) => address === 0x2_0000_0000)?.bytes.buffer).toEqual(shader.code.words.buffer);
  });

  test.each([
    [{ wave: 16 }, "compute.shader.wave: expected (32 | 64), not 16"],
    [{ address: "0x100000004" }, 'overlaps "out"'],
    [{ file: "data.bin" }, "data.bin: the code has 5 bytes"],
    [{ registers: { COMPUTE_PGM_RSCR1: 0 } }, 'did you mean "COMPUTE_PGM_RSRC1"?'],
    [{ registers: { COMPUTE_PGM_RSRC2: 200 << 15 } }, "at most 65536 bytes of LDS"],
    [{ userData: Array(40).fill(0) }, "at most 31 user SGPRs"],
  ])("refuses %j", (changes, message) => expect(() => load(rawJob(changes))).toThrow(message));
});

describe("expectations", () => {
  function mismatches(actual, expected) {
    const job = withRegion(actual, { expect: [{ memory: "out", ...expected }] });
    return findMismatches(job.expectations, job.memory);
  }

  test.each([
    [true, { u32: ["0xffc00123"] }, { f32: ["nan"] }],
    [false, { f32: [1] }, { f32: ["nan"], abs: 1e30 }],
    [false, { f32: ["nan"] }, { f32: ["inf"], ulp: 2 ** 31 }],
    [false, { f32: ["-0"] }, { f32: [0] }],
    [true, { f32: ["-0"] }, { f32: [0], ulp: 0 }],
    [true, { f16: ["-0"] }, { f16: [0], rel: 0 }],
    [true, { u32: ["0x3f800002"] }, { f32: [1], ulp: 2 }],
    [false, { u32: ["0x3f800003"] }, { f32: [1], ulp: 2 }],
    [true, { u16: ["0x8001"] }, { f16: [2 ** -24], ulp: 2 }],
    [false, { u64: ["0x3ff0000000000002"] }, { f64: [1], ulp: 1 }],
    [true, { f32: [101] }, { f32: [100], ulp: 1, rel: 0.01 }],
    [false, { f32: [102] }, { f32: [100], abs: 1, rel: 0.01 }],
    [false, { f32: [1] }, { f32: ["inf"], rel: 1 }],
    [true, { i8: [-1] }, { i8: [1], abs: 2 }],
    [true, { u8: [18] }, { u8: [2], abs: "0x10" }],
    [false, { u8: [255] }, { u8: [1], abs: 2 }],
    [false, { u64: ["0x8000000000000001"] }, { u64: ["0x8000000000000000"] }],
    [true, { u8: [9, 1, 2, 9, 3, 4] }, { u8: [1, 2, 3, 4], offset: 1, stride: 3, count: 2 }],
    [false, { u8: [9, 1, 2, 9, 3, 5] }, { u8: [1, 2, 3, 4], offset: 1, stride: 3, count: 2 }],
  ])("%s: %j meets %j", (meets, actual, expected) => {
    expect(mismatches(actual, expected)).toHaveLength(meets ? 0 : 1);
  });

  test("a mismatch says where and by how much", () => {
    expect(mismatches({ f32: [0, 1, 2.5] }, { offset: 4, f32: [1, 2], ulp: 1 })).toEqual([
      'expect[0]: "out": 1 of 2 f32 elements differ by more than ulp 1: ' +
        "[2] at byte 8 is 2.5 (0x40200000), expected 2 (0x40000000), 2097152 ulp apart",
    ]);
  });
});
