import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { interpret, loadJob } from "../../src/index.js";

const SOURCE = `
__attribute__((noinline)) int onStack(int x) { volatile int own = x; volatile int *volatile flat = &own; return *flat; }
kernel void k(global int *out) { out[0] = onStack(33); }`;

test.each([4, 5])("a called function finds the scratch aperture, in code objects of version %i", (version) => {
  const flags = `-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx700 -nogpulib -O2 -mcode-object-version=${version}`;
  const file = execFileSync("clang-22", [...flags.split(" "), "-o", "-", "-"], { input: SOURCE });
  const kernel = { file: "k", name: "k", workgroups: [1, 1, 1], workgroupSize: [1, 1, 1], args: [{ buffer: "out" }] };
  const job = loadJob({ version: 1, arch: "gfx700", memory: [{ name: "out", size: 4 }], kernel }, () => file);
  expect(interpret(job).memory.get("out")).toEqual(Uint8Array.of(33, 0, 0, 0));
});
