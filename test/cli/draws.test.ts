import { existsSync, readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { drawJob, wholeScreen } from "../draw/support.js";
import { folderWith } from "./harness.js";

const COLOR = [2, 0.2, -1, 0];

function folderWithDraw(options = {}) {
  const { job, files } = drawJob({ vertices: wholeScreen({ z: 0.4, value: COLOR }), ...options });
  const folder = folderWith({ "a.job.json": job, "b.job.json": job, ...files });
  const pixelsIn = (name) => [...PNG.sync.read(readFileSync(folder.path(`out/a/${name}`))).data];
  return { ...folder, pixelsIn };
}

test("draws run on Vulkan by default", () => {
  const { wavelift, pixelsIn } = folderWithDraw();
  const { status, stdout } = wavelift("run a.job.json --json --validate --out out");
  expect([status, JSON.parse(stdout).backend]).toEqual([0, "vulkan"]);
  expect(pixelsIn("color.png").slice(0, 4)).toEqual([255, 51, 0, 255]);
});

test("compile writes a module and a description for each stage", () => {
  const { wavelift, path } = folderWithDraw();
  const lines = wavelift("compile a.job.json --json --out out").stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).spirv)).toEqual(["out/a.vertex.spv", "out/a.pixel.spv"]);
  const [vertex, pixel] = ["vertex", "pixel"].map((stage) =>
    JSON.parse(readFileSync(path(`out/a.${stage}.json`), "utf8")),
  );
  const varyings = [{ location: 0, parameter: 0, channels: 15, interpolation: "perspective", at: "center" }];
  expect(vertex).toMatchObject({ stage: "vertex", descriptorSet: 0, draw: { varyings, geometry: false } });
  expect(pixel).toMatchObject({ stage: "pixel", descriptorSet: 1, draw: { varyings, targets: ["float"] } });
});

test.each([
  ["rgba32float", [255, 51, 0, 255]],
  ["bgra8unorm", [255, 51, 0, 0]],
])("a target of %s and its depth are written as pictures", (format, pixel) => {
  const memory = [{ name: "depth", size: 64, fill: 0x3f80_0000 }];
  const { wavelift, pixelsIn, path } = folderWithDraw({ format, memory, depth: { memory: "depth" } });
  expect(wavelift("run a.job.json --backend interpreter --out out").status).toBe(0);
  expect(pixelsIn("color.png")).toEqual(new Array(16).fill(pixel).flat());
  expect(pixelsIn("depth.png").slice(0, 4)).toEqual([102, 102, 102, 255]);
  expect(existsSync(path("out/a/color.diff.png"))).toBe(false);
});

test("a picture of the difference marks the pixels that are out of tolerance", () => {
  const f32 = [...COLOR, 2.01, 0.2, -1, 0, 2, 0.2, -1, 1];
  const { wavelift, pixelsIn } = folderWithDraw({ expect: [{ memory: "color", offset: 16, f32, abs: 0.1 }] });
  const { status, stderr } = wavelift("run a.job.json --backend interpreter --out out");
  expect(status).toBe(1);
  expect(stderr).toContain("color.diff.png");
  const expected = Array.from({ length: 16 }, (_, n) => (n === 3 ? [255, 0, 0, 255] : [51, 51, 51, 255]));
  expect(pixelsIn("color.diff.png")).toEqual(expected.flat());
});
