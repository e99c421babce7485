import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agcHeader, COMPUTE, code, GCN_PIXEL, hexWords, PIXEL, VERTEX } from "../formats/dumps.js";
import { bundle, codeObject, rawJob, STORE_IDS } from "../formats/fixtures.js";
import { validateSpirv } from "../support/vulkan.js";
import { folderWith } from "./harness.js";

const compute = code(COMPUTE, "gfx1030", 32);
const UNSUPPORTED = code("s_nop 0\nds_gws_barrier v0 gds\ns_endpgm");
const json = (path: string) => JSON.parse(readFileSync(path, "utf8"));
const dumpName = (stage: string, n: number) => `${stage}_0x${n.toString(16).padStart(16, "0")}_0`;

describe("compile", () => {
  test("says what it assumed of a bare dump, and takes options instead", () => {
    const { wavelift, path } = folderWith({ "a.bin": code(PIXEL) });
    const { stdout } = wavelift("compile a.bin");
    expect(stdout).toContain("assumed wave64: the code shows no lane masks (--wave)");
    expect(stdout).toMatch(/assumed image 0 .* is 3D .*\(--image\)/);
    validateSpirv(new Uint32Array(new Uint8Array(readFileSync(path("out/a.pixel.spv"))).buffer));

    const options = "--wave 32 --user-sgprs 2 --image 0=2d_array,8_8_8_8_UINT --register spi_ps_input_ena=0x20";
    expect(wavelift(`compile a.bin ${options}`).stdout).not.toMatch(/--wave|--image|--user-sgprs|INPUT_ENA/);
    const { resources, draw } = json(path("out/a.pixel.json"));
    expect(resources.bindings[0]).toMatchObject({ view: "2dArray", texels: "uint" });
    expect(draw.varyings[0].interpolation).toBe("linear");
    expect(wavelift("compile a.bin --register SPI_PS_INPUT_EN=1").stderr).toContain('did you mean "SPI_PS_INPUT_ENA"');
  });

  test("links a vertex shader to its pixel shader and to its fetch shader", () => {
    const { wavelift, path } = folderWith({
      "v.bin": code("s_swappc_b64 s[0:1], s[0:1]\nexp pos0 v4, v5, v6, v7 done\ns_endpgm", "gfx700"),
      "f.bin": code("buffer_load_format_xyzw v[4:7], v0, s[4:7], 0 idxen\ns_setpc_b64 s[0:1]", "gfx700"),
      "p.bin": code(GCN_PIXEL, "gfx700"),
    });
    expect(wavelift("compile v.bin p.bin --arch gfx700 --fetch f.bin --link p.bin --workers 1").status).toBe(0);
    const vertex = json(path("out/v.vertex.json"));
    expect(vertex.draw.varyings).toEqual(json(path("out/p.pixel.json")).draw.varyings);
    expect(vertex.resources.plan.buffers).toHaveLength(1);
    expect(wavelift("info v.bin --json").lines()).toMatchObject([
      { stage: "vertex", unsupported: [expect.stringContaining("--fetch")] },
    ]);
    wavelift("init v.bin p.bin --arch gfx700 --fetch f.bin");
    expect(wavelift("run v.job.json --backend interpreter")).toMatchObject({ status: 0, stderr: "" });
  });

  test("goes through a folder of dumps in order, and ends with the failures by cause", () => {
    const contents = (n: number) => (n % 50 === 7 ? UNSUPPORTED : n % 60 === 1 ? compute.subarray(0, n % 7) : compute);
    const names = Array.from({ length: 150 }, (_, n) => `d/${dumpName("cs", n)}.bin`);
    const { wavelift, path } = folderWith({
      ...Object.fromEntries(names.map((name, n) => [name, contents(n)])),
      [`d/${dumpName("cs", 0)}.agc`]: agcHeader(0, [[0x207, 16]]),
      [`d/${dumpName("cs", 0)}.irprogram.txt`]: "Block $0",
      // A worker dies on one of the dumps in a parcel.
      "crash.cjs": `const fs = require("fs"), read = fs.readFileSync;
        fs.readFileSync = (path, ...rest) => /cs_0x0+20_/.test(path) ? process.kill(process.pid, "SIGKILL") : read(path, ...rest);
        require("module").syncBuiltinESMExports();`,
    });
    const { status, lines, stderr } = wavelift("compile d --json --workers 2", {
      NODE_OPTIONS: "--require ./crash.cjs",
    });
    expect(lines().map(({ input }) => input)).toEqual(names);
    expect(lines().flatMap(({ ok }, n) => (ok ? [] : n))).toEqual([1, 7, 32, 57, 61, 107, 121]);
    expect(stderr.slice(stderr.indexOf("Failures by cause")).split("\n")).toEqual([
      "Failures by cause:",
      "      3  the code has N bytes, which is not a whole number of 32-bit words",
      `         as in ${names[1]}`,
      expect.stringMatching(/^ {6}3 {2}ds_gws_barrier: \w/),
      `         as in ${names[7]}`,
      expect.stringMatching(/^ {6}1 {2}the worker process ended with SIGKILL/),
      `         as in ${names[32]}`,
      "143 compiled, 7 failed",
      "",
    ]);
    expect(json(path(`out/${dumpName("cs", 0)}.compute.json`)).workgroupSize).toEqual([16, 1, 1]);
    expect(status).toBe(1);
  });

  test("beside jobs, takes only an emulator's dumps that have none", () => {
    const [first, second] = [1, 2].map((n) => dumpName("cs", n));
    const files = {
      "code.s": STORE_IDS,
      [`${first}.job.json`]: rawJob(),
      [`${first}.bin`]: compute,
      [`${second}.bin`]: compute,
    };
    const { lines } = folderWith(files).wavelift("compile . --json --workers 1");
    expect(lines().map(({ input }) => input)).toEqual([`${first}.job.json`, `${second}.bin`]);
  });

  test("a kernel's name can't lead out of the folder", () => {
    const renamed = Buffer.from(
      Buffer.from(codeObject()).toString("latin1").replaceAll("geometry", "/../../x"),
      "latin1",
    );
    const { wavelift, path } = folderWith({ "k.hsaco": renamed });
    expect(wavelift("compile k.hsaco --kernel /../../x --out a/b").status).toBe(0);
    expect(readdirSync(path("a"), { recursive: true }).sort()).toEqual([
      "b",
      expect.stringMatching(/^b\/k\._\.\._\.\._x-\w{8}\.compute\.json$/),
      expect.stringMatching(/^b\/k\._\.\._\.\._x-\w{8}\.compute\.spv$/),
    ]);
  });
});

test("info shows registers, resources and what is unsupported, for each processor of a bundle", () => {
  const { wavelift } = folderWith({
    "p.bin": code(PIXEL),
    "u.bin": UNSUPPORTED,
    "b.hipfb": bundle("gfx1030", "gfx90a"),
  });
  const { lines, status } = wavelift("info p.bin u.bin b.hipfb --json --workers 1 --kernel scale");
  expect(lines()).toMatchObject([
    { stage: "pixel", instructions: 10, vgprs: 5, sgprs: 16, userSgprs: 2, images: 1, samplers: 1, unsupported: [] },
    { stage: "compute", unsupported: [expect.stringMatching(/^0x0004: ds_gws_barrier/)] },
    { kernel: "scale", arch: "gfx1030", arguments: [{ kind: "global_buffer" }, {}, { size: 4 }] },
    { arch: "gfx90a", unsupported: [expect.any(String)] },
  ]);
  expect(status).toBe(0);
  expect(wavelift("info u.bin").stdout).toMatch(/^u.bin: machine code\n.*\n {2}unsupported +0x0004: ds_gws_barrier/s);
});

test("init writes jobs that run and that find their descriptors, and replaces none", () => {
  const { wavelift, path } = folderWith({
    "c.hex": hexWords(compute).join(" "),
    "p.bin": code(PIXEL),
    "gp.bin": code(GCN_PIXEL, "gfx700"),
    "gv.s": VERTEX,
    "k.hsaco": codeObject(),
  });
  const inits = ["c.hex", "p.bin", "gp.bin gv.s", "k.hsaco --kernel places"];
  for (const [n, rest] of inits.entries()) expect(wavelift(`init ${rest} -o jobs/${n}.job.json`).stderr).toBe("");
  expect(wavelift("run jobs --backend interpreter --workers 1 --out out").stdout).toContain("4 passed, 0 failed");
  expect(wavelift("compile jobs --json --workers 1").lines()).toMatchObject([
    { buffers: 1 },
    { stage: "vertex" },
    { images: 1, samplers: 1 },
    { buffers: 1 },
    { images: 1, samplers: 1 },
    { ok: true },
  ]);
  expect(existsSync(new URL(json(path("jobs/0.job.json")).$schema))).toBe(true);
  expect(wavelift("init p.bin -o jobs/0.job.json").stderr).toContain("jobs/0.job.json is there already");
  expect(readdirSync(path("jobs"))).not.toContain("0.vertex.s");
});

test("init keeps what its options say of a kernel, and adds nothing that they don't", () => {
  const { wavelift, path } = folderWith({ "k.hsaco": codeObject() });
  wavelift("init k.hsaco --kernel scale --dynamic-lds 512 --stack 4096 --alignment console");
  expect(json(path("k.job.json"))).toMatchObject({
    alignment: "console",
    kernel: { dynamicLds: 512, stackBytes: 4096 },
  });
  expect(wavelift("run k.job.json --backend interpreter").status).toBe(0);
  wavelift("init k.hsaco --kernel scale --force");
  expect(readFileSync(path("k.job.json"), "utf8")).not.toMatch(/alignment|dynamicLds|stackBytes/);
});

test("--stack sizes the scratch of a kernel with a dynamic stack, and of no other", () => {
  const kernel = (isDynamic: number) =>
    `k: s_endpgm\n.amdhsa_kernel k\n.amdhsa_private_segment_fixed_size 16\n.amdhsa_uses_dynamic_stack ${isDynamic}\n.end_amdhsa_kernel`;
  const { wavelift } = folderWith({ "dynamic.s": kernel(1), "fixed.s": kernel(0) });
  const scratch = (rest: string) => wavelift(`info --json ${rest}`).lines()[0].scratchBytes;
  expect(scratch("dynamic.s")).toBe(16 + 2048);
  expect(scratch("dynamic.s --stack 8192")).toBe(16 + 8192);
  expect(scratch("fixed.s --stack 8192")).toBe(16);
});

test("disasm takes hex words and jobs, and its text assembles to the same code", () => {
  const job = rawJob({ file: "log.txt" });
  const { wavelift } = folderWith({ "log.txt": `raw=[${hexWords(compute).join(" ")}]`, "a.job.json": job });
  for (const file of ["log.txt", "a.job.json"]) {
    const { stdout } = wavelift(`disasm ${file}`);
    expect(stdout).toContain("v_cmp_gt_u32_e32 vcc_lo, s4, v0");
    expect(code(stdout, "gfx1030", 32)).toEqual(compute);
  }
});
