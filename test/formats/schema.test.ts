import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { validateJob } from "../../src/formats/jobSchema.js";
import { rawJob, scaleJob } from "./fixtures.js";

const read = (path: string) => JSON.parse(readFileSync(new URL(`../../${path}`, import.meta.url), "utf8"));
const isValid = new Ajv({ strictRequired: false }).compile(read("job.schema.json"));

const draw = (rest: object) => ({
  version: 1,
  arch: "gfx1030",
  draw: {
    vertex: { file: "v.s" },
    pixel: { file: "p.s", registers: { SPI_PS_INPUT_CNTL_3: 1 } },
    vertexCount: 3,
    ...rest,
  },
});
const region = (fields: object) => rawJob({}, { memory: [{ name: "out", ...fields }] });

test.each([
  read("examples/julia.job.json"),
  rawJob({ wave: "0X20" }),
  scaleJob({ args: [{ buffer: null }, { f32: ["NaN", "-inf", 1.5] }] }, { plan: { images: 1 } }),
  draw({ topology: "line-strip" }),
  region({ address: "gds", u8: [-128, 255] }),
])("the published schema takes job %#, as wavelift does", (job) => {
  validateJob(job);
  expect([isValid(job), isValid.errors]).toEqual([true, null]);
});

test.each([
  rawJob({}, { version: 2 }),
  rawJob({}, { expcet: [] }),
  rawJob({}, { plan: { image: 1 } }),
  rawJob({ wave: 16 }),
  rawJob({ registers: { COMPUTE_PGM_RSRC4: 0 } }),
  scaleJob({ workgroups: [1, 1] }),
  scaleJob({ name: undefined }),
  draw({ topology: "fan" }),
  region({ u8: [256] }),
  region({ size: "many" }),
  region({ f32: ["one"] }),
])("the published schema refuses job %#, as wavelift does", (job) => {
  expect(() => validateJob(job)).toThrow();
  expect(isValid(job)).toBe(false);
});
