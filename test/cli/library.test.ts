/** The package's exports, imported by name as its users do. */

import { expect, test } from "vitest";
import * as wavelift from "wavelift";
import * as vulkan from "wavelift/vulkan";
import { code, PIXEL } from "../formats/dumps.js";
import { codeObject, rawJob, STORE_IDS, scaleJob } from "../formats/fixtures.js";
import { validateSpirv } from "../support/vulkan.js";

const { assemble, CodeError, compile, disassemble, InputError, interpret } = wavelift;
const { listKernels, loadJob, loadKernel, loadShader } = wavelift;
const ARCH = { arch: "gfx1030", wave: 32 } as const;

test("exports just what the manual lists", () => {
  expect([...Object.keys(wavelift), ...Object.keys(vulkan)].sort().join(" ")).toBe(
    "CodeError InputError VulkanError analyse assemble compile disassemble interpret link listKernels loadJob loadKernel loadShader openDevice readShaders shrink",
  );
});

test("assembles, disassembles and compiles raw code", () => {
  const code = assemble(STORE_IDS, ARCH);
  expect(assemble(disassemble(code, ARCH), ARCH)).toEqual(code);
  const shader = loadShader(code, { ...ARCH, workgroupSize: [64, 1, 1], userDataWords: 2 });
  const { spirv, info, instructions } = compile(shader, { lanes: "wave", target: { subgroupSize: 8 } });
  validateSpirv(spirv);
  expect({ instructions, ...info }).toMatchObject({ instructions: 4, lanes: "wave", subgroupSize: 8 });
});

test("reads a bare dump, and compiles it for the images that it is told of", () => {
  const [{ shader, assumed }] = wavelift.readShaders("a.bin", code(PIXEL), { wave: 32, images: { 0: "32_SINT" } });
  expect(shader).toEqual({ stage: "pixel", arch: "gfx1030", wave: 32 });
  expect(assumed.map(({ key }) => key)).toContain("stage");
  expect(wavelift.compile(shader).info.resources?.bindings[0]).toMatchObject({ view: "3d", texels: "sint" });
});

test("compiles a kernel", () => {
  expect(listKernels(codeObject())).toContain("tiled");
  const shader = loadKernel(codeObject(), "tiled");
  expect(shader).toEqual({ stage: "compute", ...ARCH });
  validateSpirv(compile(shader).spirv);
});

test("runs a job again and again, on both back ends, from its first memory", () => {
  const inPlace = { args: [{ buffer: "in" }, { buffer: "in" }, { i32: [3] }] };
  const job = loadJob(scaleJob(inPlace, { expect: [{ memory: "in", i32: [3, -6, 9, 12] }] }), () => codeObject());
  const device = vulkan.openDevice({ validate: true });
  for (const result of [interpret(job), device.run(job), device.run(job, { lanes: "wave" }), interpret(job)]) {
    expect(result).toMatchObject({ ok: true, mismatches: [] });
    expect([...new Int32Array(result.memory.get("in").buffer)]).toEqual([3, -6, 9, 12]);
  }
  device.close();
  expect(() => device.run(job)).toThrow("the device is closed");
});

test("a missed expectation is a result, and bad input is an error", () => {
  const load = (job) =>
    loadJob(JSON.stringify(job), (path) => (path === "code.s" ? Buffer.from(STORE_IDS) : undefined));
  expect(interpret(load(rawJob({}, { expect: [{ memory: "out", u32: [0] }] }))).mismatches).toHaveLength(1);
  expect(() => interpret(load(rawJob({ userData: [0, 2] })))).toThrow(CodeError);
  expect(() => load(rawJob({ file: "gone.s" }))).toThrow(InputError);
  const [shader] = load(rawJob()).shaders;
  expect(() => compile(shader, { flaot: "exact" })).toThrow('did you mean "float"?');
  expect(() => compile(shader, { target: { subgroupSize: 12 } })).toThrow("target.subgroupSize: expected");
  expect(() => compile({ ...shader })).toThrow(TypeError);
});

test("analyses a shader once, and gives launches that differ only in addresses one module", () => {
  const code = assemble("image_store v0, v[0:1], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D\ns_endpgm", ARCH);
  const analysis = wavelift.analyse(loadShader(code, { ...ARCH, workgroupSize: [1, 1, 1], userDataWords: 8 }));
  const [first, second] = [1, 2].map((base) =>
    analysis.prepare({ userData: [base, 20 << 20, 0, 0x9000_0fac, 0, 0, 0, 0], codeAddress: 0, read: () => undefined }),
  );
  validateSpirv(first.module.spirv);
  expect(second.module).toBe(first.module);
  expect(second.images.map(([base]) => base)).toEqual([2]);
  expect(first.module.info.resources?.bindings).toEqual([
    { binding: 2, type: "storageImage", slot: 0, view: "2d", texels: "r32ui", level: 0 },
  ]);
});

test("names a misspelt option, and bytes of the wrong type", () => {
  const bytes = assemble(STORE_IDS, ARCH);
  const options = { ...ARCH, workgroupSize: [64, 1, 1] };
  const job = loadJob(scaleJob(), () => codeObject());
  expect(() => loadShader(bytes, { ...options, userSgprs: 2 })).toThrow("userSgprs: unknown key");
  expect(() => loadShader(bytes, { ...options, userDataWords: -1 })).toThrow("userDataWords: ");
  expect(() => loadShader(bytes, ARCH)).toThrow("workgroupSize: is missing");
  expect(() => listKernels(codeObject(), { arc: "gfx1030" })).toThrow('did you mean "arch"?');
  expect(() => interpret(job, { budgt: 1 })).toThrow('did you mean "budget"?');
  expect(() => vulkan.openDevice({ validation: true })).toThrow("validation: unknown key");

  const words = new Uint32Array(bytes.buffer);
  for (const call of [
    () => disassemble(words, ARCH),
    () => loadShader(words, options),
    () => wavelift.shrink(words),
    () => wavelift.readShaders("a.bin", bytes.buffer),
    () => listKernels(words),
    () => loadKernel(words, "scale"),
    () => loadJob(scaleJob(), async () => codeObject()),
  ]) {
    expect(call).toThrow(/must be a Uint8Array/);
  }
});
