import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { openDevice } from "../../src/vulkan/index.js";
import { validateSpirv } from "../support/vulkan.js";
import { at, draw, EXPORT_VERTEX, fetchVertex, interpolate, load } from "./support.js";

const POSITION = { SPI_PS_INPUT_ENA: 0x300 };
const NGG = { SPI_SHADER_PGM_RSRC2_GS: 4 };

function compiled(options, translation = {}) {
  const [vertex, pixel] = load(options).shaders.map((shader) => compile(shader, translation));
  for (const spirv of [vertex.spirv, pixel.spirv, vertex.geometry]) if (spirv) validateSpirv(spirv);
  return { vertex, pixel };
}

function listing(spirv): string {
  return spawnSync("spirv-dis", ["--raw-id", "--no-indent", "-"], {
    input: new Uint8Array(spirv.buffer),
  }).stdout.toString();
}

describe.each([32, 64])("waves of %i", (wave) => {
  const [bits, exec, saved, vcc] = wave === 32 ? ["b32", "exec_lo", "s4", "vcc_lo"] : ["b64", "exec", "s[4:5]", "vcc"];

  // Trip n kills column n, and adds y + 1 in the others. The loop would run a fourth time.
  const KILL_IN_LATCH = (trips) => `
      v_cvt_u32_f32 v2, v0
      v_cvt_u32_f32 v3, v1
      v_mov_b32 v4, 0
      s_mov_b32 s6, 0
    head:
      s_cmp_eq_u32 s6, 1
      s_cbranch_scc1 latch
      v_add3_u32 v4, v4, v3, 1
    latch:
      v_cmp_eq_u32 ${vcc}, s6, v2
      s_andn2_${bits} ${exec}, ${exec}, ${vcc}
      s_cbranch_scc0 dead
      s_add_u32 s6, s6, 1
      s_cmp_lt_u32 s6, ${trips}
      s_cbranch_scc1 head
      v_cvt_f32_u32 v4, v4
      exp mrt0 v4, off, off, off done vm
      s_endpgm
    dead:
      exp null off, off, off, off done vm`;

  test.each([
    [3, "...2 ...4 ...6 ...8"],
    [4, ".... .... .... ...."],
  ])("a kill in the latch of a loop of %i trips", (trips, picture) => {
    expect(draw({ wave, ps: KILL_IN_LATCH(trips), pixel: POSITION }).picture).toBe(picture);
  });

  test.each(["auto", "wave"])("that kill stays out of the continue construct (%s)", (lanes) => {
    const text = listing(compiled({ wave, ps: KILL_IN_LATCH(3), pixel: POSITION }, { lanes }).pixel.spirv);
    const loops = [...text.matchAll(/OpLoopMerge %\d+ (%\d+)/g)];
    expect(loops.length).toBeGreaterThan(0);
    for (const [, latch] of loops) expect(text).toMatch(new RegExp(`${latch} = OpLabel\nOpBranch %\\d+\n`));
    expect(text.match(/OpDemoteToHelperInvocation/g)).toHaveLength(1);
  });

  test("killed pixels go on as helpers, in thread mode", () => {
    // Odd columns and the lower half are killed, and the rest read x from the column to their right.
    const ps = `
      s_mov_${bits} ${saved}, ${exec}
      s_wqm_${bits} ${exec}, ${exec}
      v_cvt_u32_f32 v2, v0
      v_and_b32 v3, 1, v2
      v_cmp_eq_u32 ${vcc}, 0, v3
      s_and_${bits} ${saved}, ${saved}, ${vcc}
      v_cmp_gt_f32 ${vcc}, 2.0, v1
      s_and_${bits} ${exec}, ${saved}, ${vcc}
      s_cbranch_scc0 dead
      s_mov_${bits} ${saved}, ${exec}
      s_wqm_${bits} ${exec}, ${exec}
      v_cvt_f32_u32 v4, v2
      v_mov_b32_dpp v5, v4 quad_perm:[1,1,3,3]
      s_mov_${bits} ${exec}, ${saved}
      exp mrt0 v5, off, off, off done vm
      s_endpgm
    dead:
      exp null off, off, off, off done vm`;
    expect(draw({ wave, ps, pixel: POSITION }).picture).toBe("1.3. 1.3. .... ....");
    expect(compiled({ wave, ps, pixel: POSITION }).pixel.info.lanes).toBe("thread");
  });

  test("helpers get what they load", () => {
    // The one covered pixel shows what the helper at (0, 0) has: entry 1 of the table as a scalar, plus entry x.
    const ps = `
      s_wqm_${bits} ${exec}, ${exec}
      s_load_dword s6, s[0:1], 4
      v_cvt_u32_f32 v2, v0
      v_lshlrev_b32 v2, 2, v2
      global_load_dword v3, v2, s[0:1]
      v_add_f32 v3, s6, v3
      v_mov_b32_dpp v4, v3 quad_perm:[0,0,0,0]
      exp mrt0 v4, off, off, off done vm`;
    const vertices = [at(1.25, 1.25), at(1.25, 2), at(2, 1.25)];
    const memory = [{ name: "table", f32: [2, 5] }];
    expect(draw({ wave, ps, pixel: POSITION, vertices, memory }).picture).toBe(".... .7.. .... ....");
  });

  test("quads leave a waterfall loop apart, beside one that holds no pixel", () => {
    const ps = `
      s_mov_${bits} s${wave === 32 ? "8" : "[8:9]"}, ${exec}
    next:
      v_readfirstlane_b32 s6, v0
      s_mov_${bits} ${saved}, ${exec}
      v_cmpx_eq_u32 s6, v0
      s_cbranch_execz others
      s_bfe_u32 s7, s6, 0x30017
      s_lshl_b32 s7, s7, 2
      s_load_dword s7, s[0:1], s7
      v_mov_b32 v2, s7
      v_add_f32 v2, s6, v2
      s_andn2_${bits} ${saved}, ${saved}, ${exec}
      s_cbranch_scc0 done
    others:
      s_mov_${bits} ${exec}, ${saved}
      s_branch next
    done:
      s_mov_${bits} ${exec}, s${wave === 32 ? "8" : "[8:9]"}
      exp mrt0 v2, off, off, off done vm`;
    const vertices = [at(0, 0), at(0, 3.5), at(3.5, 0)];
    const memory = [{ name: "table", f32: new Array(8).fill(0.5) }];
    expect(draw({ wave, ps, pixel: POSITION, vertices, memory }).picture).toBe("123. 12.. 1... ....");
  });

  test("pixels leave a loop apart", () => {
    const ps = `
      s_mov_${bits} ${saved}, ${exec}
      v_mov_b32 v2, 0
    again:
      v_add_f32 v2, 1.0, v2
      v_add_f32 v3, v0, v1
      v_cmpx_lt_f32 v2, v3
      s_cbranch_execnz again
      s_mov_${bits} ${exec}, ${saved}
      exp mrt0 v2, off, off, off done vm`;
    expect(draw({ wave, ps, pixel: POSITION }).picture).toBe("1234 2345 3456 4567");
  });

  test("vertices leave a loop apart", () => {
    const vs = `${fetchVertex()}
      s_mov_${bits} ${saved}, ${exec}
      v_mov_b32 v2, 0
    again:
      v_add_f32 v2, 1.0, v2
      v_cmpx_lt_f32 v2, v14
      s_cbranch_execnz again
      s_mov_${bits} ${exec}, ${saved}
      v_mov_b32 v14, v2${EXPORT_VERTEX}`;
    const vertices = [3, 1, 4, 2].map((trips, x) => at(x + 0.5, 0.5, { value: [trips] }));
    expect(draw({ wave, vs, vertices, topology: "point-list" }).picture).toBe("3142 .... .... ....");
  });

  // The sum of 1 over a row of 16 lanes, nearly all of which hold no vertex or pixel.
  const SCAN = (result) => `
      s_or_saveexec_${bits} ${saved}, -1
      v_mov_b32 v20, 1.0
      ${[1, 2, 4, 8].map((n) => `v_add_f32_dpp v20, v20, v20 row_shr:${n} bound_ctrl:1`).join("\n")}
      v_readlane_b32 s6, v20, ${wave - 10}
      s_mov_${bits} ${exec}, ${saved}
      v_mov_b32 ${result}, s6`;

  test.each([
    ["pixel", { ps: `${SCAN("v2")}\nexp mrt0 v2, off, off, off done vm` }],
    ["vertex", { vs: fetchVertex() + SCAN("v14") + EXPORT_VERTEX }],
  ])("a %s shader reads lanes that the host lacks", (stage, code) => {
    expect(draw({ wave, ...code }).picture).toBe("7777 7777 7777 7777");
    expect(compiled({ wave, ...code })[stage].info).toMatchObject({
      lanes: "wave",
      approximations: [],
      assumptions: expect.arrayContaining([expect.stringMatching(/a wave of its own/)]),
    });
  });

  test("an NGG shader that counts its lanes counts each vertex once", () => {
    const vs = `
      s_and_b32 s0, s3, 0xff
      s_bfm_b64 exec, s0, 0
      ${fetchVertex("v5", "s[8:9]")}${EXPORT_VERTEX}
      v_mbcnt_lo_u32_b32 v1, exec_lo, 0
      s_bcnt1_i32_${bits} s0, ${exec}
      v_cmpx_eq_u32 0, v1
      v_mov_b32 v3, s0
      s_mov_b64 s[4:5], 0x30000
      global_atomic_add v1, v3, s[4:5]`;
    const { read } = draw({ wave, vs, vertex: NGG, memory: [{ name: "count", size: 4 }] });
    expect(read("count", Uint32Array)).toEqual([3]);
  });
});

describe.each([32, 64])("a write for a whole wave of %i happens although its lane is a helper", (wave) => {
  const exec = wave === 32 ? "b32 exec_lo" : "b64 exec";

  // The one pixel that is covered is the last of its quad.
  test.each([
    [
      "with one bit in EXEC",
      `s_mov_${exec}, 1\nv_mov_b32 v0, 0\nv_mov_b32 v1, 5\nglobal_atomic_add v1, v0, v1, s[0:1] glc\nv_readfirstlane_b32 s4, v1`,
    ],
    ["by a scalar atomic", "s_mov_b32 s4, 5\ns_atomic_add s4, s[0:1], 0 glc"],
  ])("%s", (_, write) => {
    const { read, picture } = draw({
      arch: "gfx1013",
      wave,
      ps: `${write}\ns_mov_${exec}, 15\nv_cvt_f32_u32 v2, s4\nexp mrt0 v2, off, off, off done vm`,
      memory: [{ name: "count", u32: [3] }],
      vertices: [at(1.25, 1.25), at(1.25, 2), at(2, 1.25)],
    });
    expect([picture, ...read("count", Uint32Array)]).toEqual([".... .3.. .... ....", 8]);
  });
});

test("helpers store nothing in whole-quad mode, and don't wait for an atomic that takes a loop", () => {
  const ps = "s_wqm_b32 exec_lo, exec_lo\nv_mov_b32 v0, 0\nv_mov_b32 v1, 99\nglobal_atomic_inc v0, v1, s[0:1]";
  const job = load({ ps, memory: [{ name: "count", u32: [10] }], vertices: [at(0, 0), at(0, 4), at(4, 0)] });
  const device = openDevice({ validate: true });
  expect([...new Uint32Array(device.run(job).memory.get("count").buffer)]).toEqual([16]);
  device.close();
});

test.each([{ ps: "again: s_branch again" }, { vs: "again: s_branch again" }, { vs: "", ps: "" }])(
  "a shader that exports nothing is valid: %j",
  (options) => {
    expect(compiled(options).pixel.info.stage).toBe("pixel");
  },
);

test("a draw may have no vertices", () => {
  expect(draw({ vertexCount: 0 }).picture).toBe(".... .... .... ....");
});

describe.each([32, 64])("LDS in waves of %i", (wave) => {
  const LANE = "v_mbcnt_lo_u32_b32 v5, -1, 0\nv_mbcnt_hi_u32_b32 v5, -1, v5";
  const WHOLE_QUADS = wave === 32 ? "s_wqm_b32 exec_lo, exec_lo\n" : "s_wqm_b64 exec, exec\n";
  const pixel = { ...POSITION, SPI_SHADER_PGM_RSRC2_PS: 0x105 };

  test("pixels pass data through it, beside their scratch, and its end holds", () => {
    const ps = `${WHOLE_QUADS}${LANE}
      v_lshlrev_b32 v6, 2, v5
      ds_write_b32 v6, v0
      ds_write_b32 v6, v1 offset:4096
      v_and_b32 v9, 12, v6
      scratch_store_dword v9, v1, off
      v_xor_b32 v6, 4, v6
      ds_read_b32 v7, v6
      ds_read_b32 v8, v6 offset:4096
      scratch_load_dword v9, v9, off
      v_add_f32 v7, v7, v8
      v_add_f32 v7, v7, v9
      exp mrt0 v7, off, off, off done vm`;
    expect(draw({ wave, ps, pixel }).picture).toBe("2143 3254 4365 5476");
  });

  test.each([
    ["u32", "v8", "v7", "b32 v9"],
    ["u64", "v[8:9]", "v[10:11]", "b64 v[12:13]"],
  ])("the %s atomics of a quad go in the order of its pixels", (type, result, data, read) => {
    const ps = `${WHOLE_QUADS}${LANE}
      v_lshrrev_b32 v6, 2, v5
      v_lshlrev_b32 v6, 3, v6
      v_mov_b32 v7, 1
      v_mov_b32 v10, 1
      v_mov_b32 v11, 0
      ds_add_rtn_${type} ${result}, v6, ${data}
      ds_read_${read}, v6
      v_add_nc_u32 v8, v8, ${type === "u32" ? "v9" : "v12"}
      v_cvt_f32_u32 v8, v8
      exp mrt0 v8, off, off, off done vm`;
    expect(draw({ wave, ps, pixel }).picture).toBe("4545 6767 4545 6767");
  });

  test("an NGG shader keeps a value in it", () => {
    const vs = `${LANE.replaceAll("v5", "v20")}${fetchVertex("v5", "s[8:9]")}
      v_lshlrev_b32 v20, 2, v20
      ds_write_b32 v20, v14
      ds_read_b32 v15, v20
      v_add_f32 v14, v14, v15${EXPORT_VERTEX}`;
    expect(draw({ wave, vs, vertex: { SPI_SHADER_PGM_RSRC2_GS: 0x8_0004 } }).picture).toBe("2222 2222 2222 2222");
  });
});

test("both stages have scratch", () => {
  const spill = (register, index) => `
    v_lshlrev_b32 v20, 2, ${index}
    scratch_store_dword v20, ${register}, off
    v_mov_b32 ${register}, 0
    scratch_load_dword ${register}, v20, off`;
  const vs = fetchVertex() + spill("v14", "v0") + EXPORT_VERTEX;
  const ps = `${interpolate("v4", "attr0.x")}\nv_cvt_u32_f32 v2, v2${spill("v4", "v2")}\nexp mrt0 v4, off, off, off done vm`;
  expect(draw({ vs, ps, pixel: { SPI_PS_INPUT_ENA: 0x102 } }).picture).toBe("1111 1111 1111 1111");
  const ngg = fetchVertex("v5", "s[8:9]") + spill("v14", "v5") + EXPORT_VERTEX;
  const vertex = { SPI_SHADER_PGM_RSRC2_GS: 5 };
  expect(draw({ vs: ngg, vertex, ps, pixel: { SPI_PS_INPUT_ENA: 0x102 } }).picture).toBe("1111 1111 1111 1111");
  // Lanes without a vertex get none: 1 KiB and a spare word, and not 32 times that.
  const { spirv } = compiled({ vs, ps, pixel: { SPI_PS_INPUT_ENA: 0x102 } }, { lanes: "wave" }).vertex;
  const text = listing(spirv);
  const lengths = [...text.matchAll(/OpTypeArray %\d+ (%\d+)/g)].map(([, id]) =>
    Number(new RegExp(`${id} = OpConstant %\\d+ (\\d+)`).exec(text)[1]),
  );
  expect(Math.max(...lengths)).toBe(257);
});

describe("linking", () => {
  const vertices = [at(0, 0, { value: [1] }), at(0, 8, { w: 2, value: [3] }), at(8, 0, { w: 4, value: [9] })];

  test("a parameter gets a location for each way in which it is read, and one that isn't exported is zero", () => {
    const ps = `${interpolate("v4", "attr0.x")}${interpolate("v5", "attr0.x", "v2", "v3")}${interpolate("v7", "attr7.y")}
      v_interp_mov_f32 v6, p0, attr1.x
      exp mrt0 v4, v5, v6, v7 done vm`;
    const options = { vertices, ps, pixel: { SPI_PS_INPUT_ENA: 0x22, SPI_PS_INPUT_CNTL_1: 0x400 } };
    expect(draw(options).pixel(1, 0).slice(1)).toEqual([2.625, 1, 0]);
    const { vertex, pixel } = compiled(options);
    expect(pixel.info.draw.varyings.map(({ parameter, interpolation }) => `${parameter} ${interpolation}`)).toEqual([
      "0 flat",
      "0 perspective",
      "0 linear",
      "7 perspective",
    ]);
    expect(vertex.geometry).toBeUndefined();
  });

  test("weights that the shader has changed need a geometry stage", () => {
    const ps = `${interpolate("v4", "attr0.x", "v1", "v0")}\nexp mrt0 v4, off, off, off done vm`;
    const options = { vertices, ps, pixel: { SPI_PS_INPUT_ENA: 0x20 } };
    expect(draw(options).pixel(1, 0)[0]).toBe(1 + (3 / 16) * 2 + 8 / 16);
    expect(compiled(options).vertex.info).toMatchObject({
      draw: { geometry: true },
      features: expect.arrayContaining(["geometryShader"]),
    });
  });

  test("the geometry stage passes on lines and clip distances", () => {
    const { picture } = draw({
      topology: "line-list",
      vertices: [at(0, 1.5, { value: [1, 3] }), at(4, 1.5, { value: [6, -1] })],
      vs: `${fetchVertex()}${EXPORT_VERTEX}\nexp pos1 v15, off, off, off`,
      vertex: { PA_CL_VS_OUT_CNTL: 0x40_0001 },
      ps: "v_interp_mov_f32 v4, p10, attr0.x\nexp mrt0 v4, off, off, off done vm",
    });
    expect(picture).toBe(".... 555. .... ....");
  });
});

test.each([
  [{ vs: "v_mov_b32 v0, 1\nexp prim v0, off, off, off", vertex: NGG }, "can only pass on the primitive that it got"],
  [{ vs: "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)", vertex: NGG }, "must keep its number of primitives"],
  [
    { vs: "v_cvt_f32_u32 v1, v2\nexp pos0 v1, v1, v1, v1", vertex: NGG },
    /0x0000: v_cvt.*uses the primitive or its index/,
  ],
])("what a host can't do is refused: %j", (options, message) => {
  expect(() => compiled(options)).toThrow(message);
});

test.each([
  [{ vertexCount: 6 }, /vs.s: 0x.*global_load.*stray address/],
  [{ ps: "v_mov_b32 v0, 0\nglobal_store_dword v0, v0, s[0:1]" }, /ps.s: 0x.*stray address 0x30000/],
])("a trap names its shader: %j", (options, message) => {
  const device = openDevice({ validate: true });
  expect(() => device.run(load(options))).toThrow(message);
  device.close();
});
