import { describe, expect, test } from "vitest";
import { GDS_ADDRESS, GDS_BYTES } from "../../src/guest/gds.js";
import { compile, interpret, loadJob } from "../../src/index.js";
import { draw } from "../draw/support.js";
import { runGcn } from "../gcn/support.js";
import { BACKENDS, type ProgramOptions, runProgram } from "../support/program.js";
import { range } from "./cases.js";

const STORE = `s_mov_b32 exec_lo, -1
  v_mad_u32_u24 v1, s12, 32, v0
  v_lshlrev_b32 v1, 2, v1
  global_store_dword v1, v20, s[2:3]`;

/** Word n starts as 1000 + n. */
function numberedGds() {
  const gds = Uint32Array.from(range(GDS_BYTES / 4), (n) => 1000 + n);
  return { gds, regions: [{ name: "gds", address: GDS_ADDRESS, bytes: new Uint8Array(gds.buffer) }] };
}

const ascending = (words: number[]) => words.toSorted((x, y) => x - y);

describe.each(BACKENDS)("GDS on %s", (backend) => {
  function run(text: string, options: ProgramOptions = {}) {
    const { gds, regions } = numberedGds();
    const output = runProgram(`v_lshlrev_b32 v3, 2, v0\n${text}\n${STORE}`, { ...options, backend, regions });
    return { output, gds: (first: number, count: number) => [...gds.subarray(first, first + count)] };
  }

  test("M0 gives a base and a size, and GDS has an end", () => {
    const read = (m0: number) => run(`s_mov_b32 m0, ${m0}\nds_read_b32 v20, v3 offset:4 gds`).output.slice(0, 4);
    expect(read(0x0040_000c)).toEqual([1017, 1018, 0, 0]);
    expect(read(0xfff4_0100)).toEqual([17382, 17383, 0, 0]);
    expect(run("s_mov_b32 m0, 0x80008\nds_write_b32 v3, v0 gds").gds(1, 4)).toEqual([1001, 0, 1, 1004]);
  });

  test("all workgroups share it, and LDS is apart", () => {
    const text =
      "s_mov_b32 m0, 64\nds_add_u32 v2, v0 offset:8 gds\nds_write_b32 v2, v2 offset:8\nds_max_u32 v2, v3 offset:8\nds_read_b32 v20, v2 offset:8";
    const { output, gds } = run(text, { workgroups: 3, ldsBytes: 16 });
    expect(gds(2, 1)).toEqual([1002 + 3 * 496]);
    expect(output).toEqual(range(96).map(() => 124));
  });

  test("pairs, bytes, src2 and addtid reach it too", () => {
    const text = `s_mov_b32 m0, 0x100008
      s_mov_b32 exec_lo, 1
      ds_read2_b32 v[20:21], v3 offset0:1 offset1:0 gds
      ds_add_src2_u32 v3 offset:1 gds
      ds_write_b8 v3, v0 offset:4 gds
      s_mov_b32 m0, 0x200100
      s_mov_b32 exec_lo, 6
      ds_write_addtid_b32 v0 gds`;
    const { output, gds } = run(text, { processor: "gfx1013" });
    expect(output[0]).toBe(1005);
    expect(gds(4, 8)).toEqual([2009, 768, 1006, 1007, 1008, 1, 2, 1011]);
  });

  test("append and consume move a counter by the active lanes", () => {
    const appended = run("s_mov_b32 m0, 0x100000\ns_mov_b32 exec_lo, 0x1c\nds_append v20 offset:4 gds", {
      workgroups: 3,
    });
    expect(appended.gds(4, 3)).toEqual([1004, 1014, 1006]);
    expect(ascending(appended.output.filter(Boolean))).toEqual([1005, 1008, 1011].flatMap((old) => [old, old, old]));
    const consumed = run("s_mov_b32 m0, 4\nds_consume v20 gds");
    expect([consumed.output[31], ...consumed.gds(0, 1)]).toEqual([1000, 968]);
  });

  test("an ordered count adds or swaps the first active lane's data, or one lane's for each counter", () => {
    const count = (exec: number, offset: number) => {
      const text = `s_mov_b32 m0, 0x100007\ns_mov_b32 exec_lo, ${exec}\nds_ordered_count v20, v3 offset:${offset} gds`;
      const { output, gds } = run(text);
      return [output.slice(0, 4), gds(5, 4)];
    };
    expect(count(0xc, 0x0304)).toEqual([
      [0, 0, 1005, 1005],
      [1013, 1006, 1007, 1008],
    ]);
    expect(count(0xc, 0x1304)).toEqual([
      [0, 0, 1005, 1005],
      [8, 1006, 1007, 1008],
    ]);
    expect(count(0x7, 0x8304)).toEqual([
      [1005, 1006, 1007, 0],
      [1005, 1010, 1015, 1008],
    ]);
    expect(() => count(1, 0x2000)).toThrow(/only add and swap/);
  });

  test("an ordered count serves workgroups in their order", () => {
    const { output } = run("s_mov_b32 m0, 0\nv_mov_b32 v3, s12\nds_ordered_count v20, v3 offset:0x1300 gds", {
      workgroups: 200,
    });
    expect(range(200).map((group) => output[32 * group])).toEqual([1000, ...range(199)]);
  });

  test("GCN counts 64 lanes, and signals change nothing", () => {
    const { gds, regions } = numberedGds();
    const text = "s_mov_b32 m0, 0x80004\nds_gws_init v0 gds\nds_gws_sema_v gds\nds_append v20 gds";
    expect(runGcn(text, 1, { backend, regions, workgroupSize: 50 })).toEqual(range(50).map(() => 1002));
    expect(gds[2]).toBe(1052);
  });
});

test("pixels append, also where the first lane of a quad is a helper", () => {
  const ps = "s_mov_b32 m0, 4\nds_append v4 gds\nexp mrt0 v2, v2, v2, v2 done vm";
  const vertices = [
    [1, 1],
    [-0.6, 1],
    [1, -0.6],
  ].map(([x, y]) => [x, y, 0, 1, 0, 0, 0, 0]);
  const { read, picture } = draw({ ps, vertices, memory: [{ name: "count", address: "gds", u32: [100] }] });
  expect(picture).toBe(".... ...0 ..00 .000");
  expect(read("count", Uint32Array)).toEqual([106]);
});

describe("a job", () => {
  const job = (
    memory: object[],
    code = "s_mov_b32 m0, 0x100\nds_add_u32 v1, v0 gds\nds_add_u32 v1, v0 offset:64 gds",
  ) =>
    loadJob(
      {
        version: 1,
        arch: "gfx1030",
        memory,
        compute: { shader: { file: "a.s" }, workgroups: [2, 1, 1], workgroupSize: [4, 1, 1] },
      },
      () => new TextEncoder().encode(`${code}\ns_endpgm`),
    );

  test("has all of GDS, of which a region may set the start", () => {
    expect(interpret(job([])).ok).toBe(true);
    expect(interpret(job([{ name: "g", address: "gds", u8: [5, 0, 0, 0] }])).memory.get("g")).toEqual(
      Uint8Array.of(17, 0, 0, 0),
    );
    expect(() => job([{ name: "g", address: "gds", size: 65540 }])).toThrow("GDS has 65536 bytes, not 65540");
  });

  test("has a module that says whether to map GDS", () => {
    expect(compile(job([]).shaders[0]).info.gds).toEqual({ address: 0x7ffd_0000_0000, bytes: 65536, inOrder: false });
    expect(compile(job([], "ds_add_u32 v1, v0").shaders[0]).info.gds).toBeNull();
  });
});
