import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import type { Dump, InputOptions } from "../../src/formats/contents.js";
import { readInput } from "../../src/formats/input.js";
import type { ComputeShader } from "../../src/guest/shader.js";
import { compileLoaded } from "../../src/library/compileInput.js";
import { agcHeader, COMPUTE, code, GCN_PIXEL, hexWords, PIXEL, RADV_LOG, VERTEX, withOrbisFooter } from "./dumps.js";
import { bundle, codeObject, compilerText, compressed, hostElf, KERNELS, scaleJob } from "./fixtures.js";

const read = (name: string, content: string | Uint8Array, options?: InputOptions) =>
  readInput(name, typeof content === "string" ? Buffer.from(content) : content, options);
const dumpOf = (...args: Parameters<typeof read>) => read(...args).dump as Dump;
const compiled = (...args: Parameters<typeof read>) => compileLoaded(read(...args).shaders[0].load());
const summary = ({ architecture, stage }: Dump) => `${architecture.processor.name} ${architecture.wave} ${stage}`;
const keys = ({ assumed }: Pick<Dump, "assumed">) => assumed.map(({ key }) => key);

const compute = code(COMPUTE, "gfx1030", 32);
const words = hexWords(compute);

describe("a bare dump", () => {
  test("shows its wave size, its workgroup size and its user data", () => {
    const dump = dumpOf("a.bin", compute);
    expect(summary(dump)).toBe("gfx1030 32 compute");
    expect(dump).toMatchObject({ workgroupSize: [128, 1, 1], userDataWords: 5 });
    expect(keys(dump)).toEqual(["arch", "wave", "stage", "workgroupSize", "userDataWords", "registers"]);
  });

  test("assumes nothing that is given", () => {
    const given = { arch: "gfx1013", wave: 32, stage: "compute", workgroupSize: [2, 3, 4], userDataWords: 7 } as const;
    const dump = dumpOf("a.bin", compute, { ...given, registers: { COMPUTE_PGM_RSRC1: 0xf0003 } });
    expect(dump).toMatchObject({ workgroupSize: [2, 3, 4], userDataWords: 7, assumed: [] });
  });

  test.each([
    ["v_cmp_eq_u32 s4, 0, v0\ns_and_b32 s6, s4, s0", 32],
    ["v_cmp_eq_u32 s[4:5], 0, v0\ns_and_b64 s[6:7], s[4:5], s[0:1]", 64],
    ["v_cmp_eq_u32 s5, 0, v0", 32],
    ["v_cmp_eq_u32 s0, 0, v0\nv_mov_b32 v1, s1", 32],
    ["s_cselect_b32 vcc_lo, -1, 0\nv_cndmask_b32 v0, 0, v1, vcc_lo", 32],
    ["s_mov_b32 exec_lo, 1\ns_mov_b32 exec_hi, 1", 64],
  ] as const)("%j is for wave%i", (text, wave) => {
    const dump = dumpOf("a.bin", code(`${text}\ns_endpgm`, "gfx1030", wave));
    expect(dump.assumed[1]).toEqual({ key: "wave", value: `wave${wave}`, reason: expect.stringContaining("width") });
  });

  test.each([
    ["dumps/fs_0x00000000deadbeef_0.bin", "s_endpgm", "gfx700", "gfx700 64 pixel"],
    ["C:\\x\\0007_new_shader_vs_00000000DEADBEEF.BIN", "s_endpgm", "gfx1013", "gfx1013 64 vertex"],
    ["gs_0x00000000deadbeef_0.copy.bin", VERTEX, "gfx700", "gfx700 64 vertex"],
    ["a.bin", GCN_PIXEL, "gfx700", "gfx700 64 pixel"],
    ["a.bin", "v_mac_f32 v0, v1, v2\ns_endpgm", "gfx1013", "gfx1013 64 compute"],
  ])("%s with %j", (name, text, arch, expected) => {
    expect(summary(dumpOf(name, code(text, arch)))).toBe(expected);
  });

  test("of a stage that isn't supported can be read, but not loaded", () => {
    const { shaders } = read("hs_0x00000000deadbeef_0.bin", code("s_endpgm"));
    expect(() => shaders[0].load()).toThrow("tessellation (hull) shaders aren't supported");
  });

  test("with images compiles for the kinds that its instructions show", () => {
    const { info, assumed, counts } = compiled("a.bin", code(PIXEL));
    expect(info.resources?.bindings).toMatchObject([{ type: "sampledImage", view: "3d" }, { type: "sampler" }]);
    expect(info.draw?.varyings.map(({ interpolation }) => interpolation)).toEqual(["perspective", "flat"]);
    expect(info).toMatchObject({ userDataWords: 2, draw: { targets: [null, "float"] } });
    expect(assumed.at(-1)?.value).toMatch(/^image 0 \(0x0024\) is 3D/);
    expect(counts).toMatchObject({ images: 1, samplers: 1 });
  });

  test("gets a slot for an image that the plan can't find", () => {
    const lanes = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => `v_readfirstlane_b32 s${8 + n}, v${n}`).join("\n");
    const text = `global_load_dwordx4 v[0:3], v0, s[0:1]\n${lanes}\nimage_atomic_add v0, v1, s[8:15] dmask:1 dim:1D\ns_endpgm`;
    expect(compiled("a.s", text).info.resources?.bindings).toMatchObject([{ type: "storageImage", view: "1d" }]);
  });

  test("of a vertex shader hands on each param", () => {
    expect(compiled("a.bin", code(VERTEX)).info).toMatchObject({
      userDataWords: 8,
      draw: { varyings: [{ location: 1, parameter: 1 }] },
    });
  });
});

describe("a console's wrapping", () => {
  test.each([true, false])("an OrbShdr footer (marked: %s) gives the stage, and isn't code", (marked) => {
    const bytes = withOrbisFooter("s_endpgm", 1, { marked });
    const dump = dumpOf("a.sb", bytes);
    expect(summary(dump)).toBe("gfx700 64 vertex");
    expect(dump.code).toHaveLength(bytes.length - 28);
    expect(() => read("a.sb", bytes.subarray(0, -4))).toThrow("the OrbShdr footer should lie at");
  });

  test("an AGC header gives the registers, with its code or beside it", () => {
    const sh = [
      [0x207, 8],
      [0x208, 4],
      [0x212, 0xf0003],
      [0x213, (1 << 15) | (1 << 7) | (5 << 1)],
    ];
    const joined = read("a.bin", agcHeader(0, sh, [], compute)).shaders[0].load();
    expect(joined.shader).toMatchObject({ workgroupSize: [8, 4, 1], ldsBytes: 512, mode: 0xf0, wave: 32 });
    expect(keys(joined)).toEqual(["wave", "alignment"]);
    expect(read("a.bin", compute, { header: agcHeader(0, sh) }).shaders[0].load()).toEqual(joined);
    const { shader } = read("a.bin", compute, {
      header: agcHeader(0, sh),
      userDataWords: 8,
      ldsBytes: 4096,
    }).shaders[0].load();
    expect([shader.sgprs.filter(({ kind }) => kind === "userData").length, shader.ldsBytes]).toEqual([8, 4096]);
    expect(() => read("a.bin", agcHeader(0, sh))).toThrow("comes without its code");
    expect(summary(dumpOf("a.bin", agcHeader(1, [], [[0x1b6, 1 << 15]], code("s_endpgm"))))).toBe("gfx1013 32 pixel");
  });
});

describe("text", () => {
  const tool = (command: string, input: string | Uint8Array) =>
    execFileSync("sh", ["-c", command], { input, encoding: "utf8" });
  const MC = "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1030";
  const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

  test.each<[string, () => string | Uint8Array]>([
    ["words", () => words.join(" ")],
    ["a C array", () => `{ // code\n${words.map((word) => `0X${word.toUpperCase()},`).join("\r\n")} }`],
    ["a whole C array", () => `const uint32_t code[] = { /* a */ ${words.map((word) => `0x${word}`).join()} };`],
    ["words with a log in a comment", () => `${words.join(" ")} ; was raw=[0x7e000280]`],
    ["assembly with a log in a comment", () => `${COMPUTE} ; was raw=[0x7e000280]`],
    ["a log with a comment's mark", () => `error #3; raw=[${words.join(" ")}]`],
    ["assembly in a section of its own", () => `.section .init.code,"ax",@progbits\n${COMPUTE}`],
    ["a log", () => `[12:00] error: unknown opcode, raw=[${words.map((word) => `0x${word}`).join(" ")}] in cs`],
    ["addresses", () => words.map((word, n) => `0x${(4 * n).toString(16).padStart(4, "0")}: ${word}`).join("\n")],
    ["bytes", () => Buffer.from(compute).toString("hex").replace(/../g, "$& ")],
    ["words in UTF-16", () => utf16(words.join("\r\n"))],
    ["assembly", () => COMPUTE],
    ["assembly in capitals", () => `\ufeff${COMPUTE.toUpperCase().replaceAll("\n", "\r\n")}`],
    ["assembly in big-endian UTF-16", () => utf16(COMPUTE).swap16()],
    ["llvm-mc's", () => tool(`${MC} -show-encoding`, COMPUTE)],
    ["llvm-objdump's", () => tool(`${MC} -filetype=obj -o - | llvm-objdump-22 -d -`, COMPUTE)],
  ])("%s", (_name, content) => {
    const dump = dumpOf("pasted", content());
    expect(hexWords(dump.code)).toEqual(words);
    expect(summary(dump)).toBe("gfx1030 32 compute");
  });

  test("RADV's log has its constant data where the code looks for it", () => {
    const listed = "be801f00 800000ff 0000003c bf850003 bf800000 bf800000 bf800000 f4080034 fa000000 bf810000";
    expect(hexWords(dumpOf("log.txt", RADV_LOG).code).join(" ")).toBe(
      `${listed}${" bf9f0000".repeat(6)} 3f800000 00000007`,
    );
    expect(() => read("log.txt", RADV_LOG + RADV_LOG)).toThrow("log.txt:31:1: a second shader starts here");
  });

  test("an edit to a listing's text counts", () => {
    const edited = dumpOf("log.txt", RADV_LOG.replace("s_getpc_b64 s[0:1]", "s_getpc_b64 s[2:3]"));
    expect(hexWords(edited.code)[0]).toBe("be821f00");
  });

  test.each(["gfx1030", "gfx700"])("clang's text for %s describes its kernels as its code object does", (arch) => {
    const state = (content: string | Uint8Array, kernel: string) => {
      const { shader, assumed } = read("k", content, { kernel }).shaders[0].load();
      const { code, sgprs, mode, ldsBytes, scratchBytes, wave, workgroupSize } = shader as ComputeShader;
      return { first: code.words[code.entry / 4], sgprs, mode, ldsBytes, scratchBytes, wave, workgroupSize, assumed };
    };
    const text = compilerText(KERNELS.replace(/^.*table.*$/gm, ""), arch);
    for (const kernel of ["scale", "geometry", "places", "tiled"]) {
      expect(state(text, kernel)).toEqual(state(codeObject({ arch, version: 6 }), kernel));
    }
  });

  test("a kernel's settings may be expressions, and its waves have 32 lanes unless it needs 64", () => {
    const settings = ".amdhsa_kernel k\n.amdhsa_group_segment_fixed_size KIB * 4 ; bytes\n.end_amdhsa_kernel";
    const load = (body: string) =>
      read("k.s", `KIB = 1024\nk: ${body}\ns_endpgm\n${settings}`).shaders[0].load().shader;
    expect(load("s_nop 0")).toMatchObject({ ldsBytes: 4096, wave: 32 });
    expect(load("v_cmp_lt_u32 vcc, v0, v1").wave).toBe(64);
  });

  test("clang's text may have a variable that starts as zero", () => {
    const text = compilerText("global int counter; kernel void k(global int *out) { out[0] = counter++; }");
    expect(compiled("k.s", text).instructions).toBeGreaterThan(5);
  });

  test("a fault has its place", () => {
    expect(() => read("a.txt", "bf800000\nbf81000g")).toThrow(/^line 2: expected a hex word.*"bf81000g"/);
    expect(() => read("a.s", `${COMPUTE}\nv_mov v0, 1`)).toThrow(/^a.s:9:1: unknown instruction "v_mov"$/);
  });
});

test.each([
  ["a code object", () => codeObject()],
  ["an offload bundle", () => compressed(bundle("gfx1030"))],
  ["a host ELF", () => hostElf([bundle("gfx1030"), bundle("gfx1030")])],
])("%s gives each kernel once", (format, bytes) => {
  const contents = read("k", bytes());
  expect(contents.format).toBe(format);
  expect(contents.shaders.map(({ kernel }) => kernel)).toEqual(["scale", "geometry", "places", "indirect", "tiled"]);
  expect([0, 4].map((n) => keys(contents.shaders[n].load()))).toEqual([["workgroupSize"], []]);
});

test("a job is known by its text too, and gives its launch", () => {
  const { shaders } = read("pasted", JSON.stringify(scaleJob()), { readFile: () => codeObject() });
  expect(shaders[0].load()).toMatchObject({ assumed: [], launch: { userData: expect.any(Array) } });
});
