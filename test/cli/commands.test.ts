import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { describe, expect, test } from "vitest";
import { bundle, codeObject, rawJob, STORE_IDS, scaleJob } from "../formats/fixtures.js";
import { validateSpirv } from "../support/vulkan.js";
import { folderWith, MAIN, NO_VULKAN, ROOT } from "./harness.js";

const wordsIn = (path) => new Uint32Array(new Uint8Array(readFileSync(path)).buffer);
const twoJobs = () => ({
  "jobs/a.job.json": rawJob({}, { tags: ["raw"] }),
  "jobs/code.s": STORE_IDS,
  "jobs/deep/b.job.json": scaleJob(),
  "jobs/deep/k.hsaco": codeObject(),
});

describe("run", () => {
  test.each(["interpreter", "vulkan --validate"])("runs a folder on %s and writes the regions", (backend) => {
    const { wavelift, path } = folderWith(twoJobs());
    const { status, stdout, stderr } = wavelift(`run jobs --out out --backend ${backend}`);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toMatch(/\n2 passed, 0 failed\n$/);
    expect([...wordsIn(path("out/a/out.bin"))]).toEqual([7, 8, 9, 10]);
    expect(readdirSync(path("out/deep/b"))).toEqual(["in.bin", "out.bin"]);
  });

  test("goes on after bad inputs, and reports in their order", () => {
    const wrong = rawJob({}, { expect: [{ memory: "out", u32: [7, 0] }] });
    const { wavelift } = folderWith({ ...twoJobs(), "jobs/0.job.json": wrong, "empty/readme": "" });
    const { status, lines, stderr } = wavelift("run missing empty jobs --json --workers 3 --backend interpreter");
    expect(status).toBe(1);
    expect(lines()).toMatchObject([
      { input: "missing", ok: false, error: "missing: can't read it: no such file or directory" },
      { input: "empty", ok: false, error: "empty: the folder holds no *.job.json" },
      { input: "jobs/0.job.json", ok: false, error: expect.stringContaining("[1] at byte 4 is 8 (0x8), expected 0") },
      { input: "jobs/a.job.json", ok: true },
      { input: "jobs/deep/b.job.json", ok: true },
    ]);
    expect(stderr).toBe("2 passed, 3 failed\n");
  });

  test("selects jobs by tag and by processor", () => {
    const { wavelift } = folderWith(twoJobs());
    const run = (filter) => wavelift(`run jobs --backend interpreter --workers 1 ${filter}`);
    expect(run("--only-tag raw,other").stdout).toBe("ok    jobs/a.job.json\n1 passed, 0 failed\n");
    expect(run("--only-arch gfx700")).toMatchObject({ status: 1, stderr: expect.stringContaining("no job is left") });
  });

  test("falls back to the interpreter with a notice, unless Vulkan was asked for", () => {
    const { wavelift } = folderWith(twoJobs());
    const fallback = wavelift("run jobs/a.job.json --json", NO_VULKAN);
    expect(fallback.lines()).toMatchObject([{ ok: true, backend: "interpreter" }]);
    expect(fallback.stderr).toContain("running on the interpreter");
    const refused = wavelift("run jobs/a.job.json --backend vulkan", NO_VULKAN);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("no Vulkan driver") });
  });

  test("a crash or a hang fails only its own job", () => {
    const endless = rawJob();
    endless.compute.workgroups = [65535, 65535, 4];
    const { wavelift } = folderWith({
      "code.s": STORE_IDS,
      "1-crash.job.json": rawJob(),
      "2-hang.job.json": endless,
      "3-fine.job.json": rawJob(),
      "crash.cjs": `process.on("newListener", function arm(event) {
        if (event !== "message") return;
        process.off("newListener", arm);
        process.on("message", ({ path }) => /crash/.test(path) && process.kill(process.pid, "SIGKILL"));
      });`,
    });
    const { lines } = wavelift("run . --json --workers 1 --timeout 8", { NODE_OPTIONS: "--require ./crash.cjs" });
    expect(lines()).toMatchObject([
      { ok: false, error: expect.stringContaining("ended with SIGKILL") },
      { ok: false, error: expect.stringContaining("stopped after 8 s") },
      { ok: true, backend: "vulkan" },
    ]);
  });

  test("a region's name can't lead out of the folder", () => {
    const memory = [{ name: "../../x", address: "0x100000000", size: 16 }];
    const { wavelift, path } = folderWith({ "a.job.json": rawJob({}, { memory, expect: [] }), "code.s": STORE_IDS });
    expect(wavelift("run a.job.json --out out --backend interpreter").status).toBe(0);
    expect(readdirSync(path("out/a"))).toEqual([expect.stringMatching(/^\.\._\.\._x-\w{8}\.bin$/)]);
  });

  test("the example draws its picture", () => {
    const { wavelift, path } = folderWith({});
    cpSync(join(ROOT, "examples"), path("examples"), { recursive: true });
    expect(wavelift("run examples/julia.job.json --out out --validate").status).toBe(0);
    const { width, height, data } = PNG.sync.read(readFileSync(path("out/julia/picture.png")));
    expect([width, height]).toEqual([640, 360]);
    expect(data.equals(readFileSync(path("out/julia/picture.bin")))).toBe(true);
    expect(new Set(new Uint32Array(new Uint8Array(data).buffer)).size).toBeGreaterThan(1000);
  });
});

describe("compile", () => {
  test("writes a valid module and its description, with no device", () => {
    const { wavelift, path } = folderWith(twoJobs());
    const { status, lines } = wavelift("compile jobs --out out --json --lanes wave --subgroup-size 16", NO_VULKAN);
    expect(status).toBe(0);
    const spirv = wordsIn(path("out/a.compute.spv"));
    validateSpirv(spirv);
    expect(lines()[0]).toEqual({
      input: "jobs/a.job.json",
      ok: true,
      stage: "compute",
      spirv: "out/a.compute.spv",
      instructions: 4,
      spirvWords: spirv.length,
      lanes: "wave",
      samplers: 0,
      images: 0,
      buffers: 0,
      micros: expect.any(Number),
      cached: false,
    });
    const description = JSON.parse(readFileSync(path("out/deep/b.compute.json"), "utf8"));
    expect(description).toMatchObject({ subgroupSize: 16, userData: expect.arrayContaining(["arguments.low"]) });
  });

  test("takes each kernel of a code object, or one of a bundle", () => {
    const { wavelift, path } = folderWith({ "k.hsaco": codeObject(), "b.hipfb": bundle("gfx1013", "gfx1030") });
    const kernels = wavelift("compile k.hsaco --json --workers 2").lines();
    expect(kernels.map(({ kernel }) => kernel)).toEqual(["scale", "geometry", "places", "indirect", "tiled"]);
    for (const { spirv } of kernels) validateSpirv(wordsIn(path(spirv)));
    const described = (name) => JSON.parse(readFileSync(path(`out/k.${name}.compute.json`), "utf8"));
    expect(described("tiled")).toMatchObject({ workgroupSize: [8, 4, 1], ldsBytes: 0 });
    expect(described("places")).toMatchObject({ workgroupSize: [256, 1, 1], ldsBytes: 65536 });
    expect(wavelift("compile b.hipfb").stderr).toContain("b.hipfb: it holds code for gfx1013, gfx1030");
    expect(wavelift("compile b.hipfb --arch gfx1013 --kernel tiled").stdout).toMatch(
      /out\/b.tiled.compute.spv.*\n1 compiled/,
    );
  });

  test("reuses a module only for an equal shader", () => {
    const { wavelift, path } = folderWith({
      "code.s": STORE_IDS,
      "other.s": STORE_IDS.replace("7", "9"),
      "a.job.json": rawJob(),
      "b.job.json": rawJob({ userData: [16, 2] }),
      "c.job.json": rawJob({ file: "other.s" }),
    });
    const modules = (flags) =>
      wavelift(`compile . --json --workers 1 ${flags}`)
        .lines()
        .map(({ spirv }) => readFileSync(path(spirv), "hex"));
    const [a, b, c] = modules("");
    expect([b === a, c === a]).toEqual([true, false]);
    expect(modules("--no-cache")).toEqual([a, b, c]);
  });

  test("doesn't let two inputs write one file", () => {
    const { wavelift } = folderWith({ ...twoJobs(), "a.job.json": rawJob({ file: "jobs/code.s" }) });
    expect(wavelift("compile a.job.json jobs/a.job.json --json").lines()).toMatchObject([
      { ok: true },
      { ok: false, error: expect.stringContaining("would replace that of a.job.json") },
    ]);
  });
});

describe("asm and disasm", () => {
  test("go round", () => {
    const { wavelift, path } = folderWith({ "a.s": "v_cmp_eq_u32 vcc_lo, 0, v0\ns_endpgm" });
    expect(wavelift("asm a.s -o a.bin --arch gfx1013 --wave 32").status).toBe(0);
    expect([...wordsIn(path("a.bin"))]).toEqual([0x7d84_0080, 0xbf81_0000]);
    expect(wavelift("disasm a.bin --arch gfx1013 --wave 32").stdout).toMatch(
      /v_cmp_eq_u32_e32 vcc_lo, 0, v0\n\s+s_endpgm\n$/,
    );
  });

  test("a code object's listing has its functions' names, and assembles", () => {
    const { stdout } = folderWith({ "k.hsaco": codeObject() }).wavelift("disasm k.hsaco");
    expect(stdout).toMatch(/^; scale at 0x\w+: gfx1030, wave32\n.*\n; twice at /s);
    expect(folderWith({ "k.s": stdout }).wavelift("asm k.s -o k.bin --wave 32").status).toBe(0);
  });
});

test.each(["", "fly", "run", "run a --backend abacus", "run a --workers 0", "compile a --subgroup-size 12", "asm a.s"])(
  "`wavelift %s` is wrong usage",
  (commandLine) => expect(folderWith({}).wavelift(commandLine).status).toBe(2),
);

test("a batch that is cut short by its reader doesn't claim success", async () => {
  const child = spawn(process.execPath, [MAIN, "run", join(ROOT, "examples/prefix-sum.job.json")]);
  child.stdout.destroy();
  expect(await once(child, "exit")).toEqual([141, null]);
});
