import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { entryOf, readKernels } from "../../src/formats/codeObject.js";
import { assemble, interpret, loadJob, shrink } from "../../src/index.js";
import { folderWith } from "../cli/harness.js";

const LONG = "v_not_b32_e64 v0, v1 ; é\nds_write_b32 v1, v0\ns_endpgm\n";
const SHORT = LONG.replace("e64", "e32");
const ARCH = { arch: "gfx1013", wave: 32 } as const;

/** Functions that are called directly and through a table, constant data, and kernels that span more than a page. */
const KERNELS = `
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#define ID __builtin_amdgcn_workitem_id_x()
constant uint primes[8] = { 2, 3, 5, 7, 11, 13, 17, 19 };
static uint mix(uint x) { return x > 9 ? x ^ (x >> 3) : x * 5; }
static uint flip(uint x) { return ~x & (x + 77); }
uint (*global table[2])(uint) = { mix, flip };
__attribute__((noinline)) uint lookUp(uint x) { return primes[x & 7] + (x < 30 ? x : 1); }
kernel void first(global uint *out) {
  uint x = ID;
#pragma unroll
  for (int i = 0; i < 400; i++) x = (x ^ (x >> 7)) - (x & 63) + (x >> 30);
  out[ID] = x;
}
kernel void second(global uint *out) { out[ID] = table[ID & 1](ID) + lookUp(ID); }
`;

const kernelText = (sgprs: number) => `.text
.globl k
.p2align 8
.type k,@function
k: v_add_i32_e64 v0, s[6:7], v1, v2
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr 4
.amdhsa_next_free_sgpr ${sgprs}
.amdhsa_reserve_vcc 0
.amdhsa_reserve_flat_scratch 0
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.target: amdgcn-amd-amdhsa--gfx700
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: k, .symbol: k.kd, .kernarg_segment_size: 0, .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
      .kernarg_segment_align: 4, .wavefront_size: 64, .sgpr_count: 8, .vgpr_count: 4, .max_flat_workgroup_size: 64 }
.end_amdgpu_metadata
`;

const TARGET = ["-target", "amdgcn-amd-amdhsa", "-nogpulib", "-w"];
const UNSHRUNK = ["-mllvm", "-opt-disable=si-shrink-instructions"];

function link(path: (name: string) => string, source: string, ...flags: string[]) {
  execFileSync("clang-22", [...TARGET, "-c", ...flags, path(source), "-o", path("k.o")]);
  execFileSync("ld.lld-22", ["-shared", path("k.o"), "-o", path("k.hsaco")]);
  return new Uint8Array(readFileSync(path("k.hsaco")));
}

function outputOf(object: Uint8Array, arch: string, name: string) {
  const kernel = { file: "k", name, workgroups: [1, 1, 1], workgroupSize: [64, 1, 1], args: [{ buffer: "out" }] };
  const job = loadJob({ version: 1, arch, memory: [{ name: "out", size: 256 }], kernel }, () => object);
  return interpret(job).memory.get("out");
}

describe("a code object", () => {
  it.each(["gfx700", "gfx1013", "gfx1030"])("for %s gets smaller, and runs and reads as before", (arch) => {
    const { path, wavelift } = folderWith({ "k.cl": KERNELS });
    const before = link(path, "k.cl", `-mcpu=${arch}`, "-O2", "-cl-std=CL2.0", ...UNSHRUNK);
    const [{ ok, bytesBefore, bytesAfter, warnings }] = wavelift("shrink k.hsaco -o small.hsaco --json").lines();
    expect({ ok, warnings }).toEqual({ ok: true, warnings: [] });
    expect(bytesAfter).toBeLessThan(0.75 * bytesBefore);

    const after = new Uint8Array(readFileSync(path("small.hsaco")));
    expect(after.length).toBeLessThan(before.length);
    for (const name of ["first", "second"]) expect(outputOf(after, arch, name)).toEqual(outputOf(before, arch, name));
    expect(Buffer.from(shrink(after).output).equals(after)).toBe(true);

    const symbols = execFileSync("llvm-readelf-22", ["--all", path("small.hsaco")], { encoding: "utf8" });
    const functions = [...symbols.matchAll(/: ([\da-f]{16}) +(\d+) FUNC .* (\w+)$/gm)];
    for (const kernel of readKernels(after, undefined)) {
      const [, address, size] = functions.find(([, , , name]) => name === kernel.name) ?? [];
      const start = Number.parseInt(address, 16);
      expect([entryOf(kernel), start % 256]).toEqual([start, 0]);
      expect(new Uint32Array(kernel.object.image.buffer)[(start + Number(size)) / 4 - 1]).toBe(0xbf81_0000);
    }
  });

  it("that was linked from two sources keeps the kernels of both", () => {
    const third = "kernel void third(global uint *out) { out[__builtin_amdgcn_workitem_id_x()] = 77; }";
    const { path } = folderWith({ "k.cl": KERNELS, "other.cl": third });
    const flags = ["-mcpu=gfx1030", "-O2", "-cl-std=CL2.0", ...UNSHRUNK];
    execFileSync("clang-22", [...TARGET, "-c", ...flags, path("k.cl"), "-o", path("k.o")]);
    execFileSync("clang-22", [...TARGET, "-c", ...flags, path("other.cl"), "-o", path("other.o")]);
    const before = execFileSync("ld.lld-22", ["-shared", path("k.o"), path("other.o"), "-o", "-"]);
    const { output, bytesBefore, bytesAfter } = shrink(new Uint8Array(before));
    expect(bytesAfter).toBeLessThan(bytesBefore);
    expect(outputOf(output, "gfx1030", "third")).toEqual(new Uint8Array(new Uint32Array(64).fill(77).buffer));
  });

  it("stays as it is if its metadata lacks a kernel", () => {
    const { path } = folderWith({ "k.s": kernelText(9).replace(/amdhsa.kernels:.*\}/s, "amdhsa.kernels: []") });
    const { warnings } = shrink(link(path, "k.s", "-mcpu=gfx700"));
    expect(warnings).toEqual(["left as it is: its metadata doesn't list the kernel of k.kd"]);
  });

  it("without kernels needs its wave size", () => {
    const { path } = folderWith({ "f.cl": "uint f(uint x) { return x > 9 ? x ^ (x >> 3) : x * 5; }" });
    const object = link(path, "f.cl", "-mcpu=gfx1030", "-O2", ...UNSHRUNK);
    expect(() => shrink(object)).toThrow("no kernel to tell its wave size");
    const { bytesBefore, bytesAfter } = shrink(object, { wave: 32 });
    expect(bytesAfter).toBeLessThan(bytesBefore);
  });

  it("comes of a compiler's text that was shrunk, and runs as before", () => {
    const { path, wavelift } = folderWith({ "k.cl": KERNELS });
    const flags = ["-mcpu=gfx1030", "-O2", "-cl-std=CL2.0", ...UNSHRUNK];
    const before = link(path, "k.cl", ...flags);
    execFileSync("clang-22", [...TARGET, ...flags, "-S", path("k.cl"), "-o", path("k.s")]);
    const [{ bytesBefore, bytesAfter }] = wavelift("shrink k.s -o small.s --json").lines();
    expect(bytesAfter).toBeLessThan(0.75 * bytesBefore);
    const after = link(path, "small.s", "-mcpu=gfx1030");
    expect(outputOf(after, "gfx1030", "second")).toEqual(outputOf(before, "gfx1030", "second"));
  });

  it.each([
    [8, false],
    [9, true],
  ])("for GCN with %i SGPRs gets vcc: %s", (sgprs, getsVcc) => {
    const { path } = folderWith({
      "k.s": kernelText(sgprs),
    });
    const { bytesAfter } = shrink(link(path, "k.s", "-mcpu=gfx700"));
    expect(bytesAfter).toBe(getsVcc ? 8 : 12);
  });
});

describe("the command", () => {
  it("shrinks raw code in place, and explains itself", () => {
    const { path, wavelift } = folderWith({ "a.bin": assemble(LONG, ARCH) });
    const { status, stdout } = wavelift("shrink a.bin -o a.bin --arch gfx1013 --wave 32 --explain");
    expect([status, stdout]).toEqual([
      0,
      `0x0000: v_not_b32_e64 v0, v1
    becomes v_not_b32_e32 v0, v1: the short form
0x0008: ds_write_b32 v1, v0
    stays: it has no shorter encoding
a.bin: 20 bytes of code, now 16
`,
    ]);
    expect(new Uint8Array(readFileSync(path("a.bin")))).toEqual(assemble(SHORT, ARCH));
  });

  it.each(["utf8", "utf16le"] as const)("writes text back as it was saved, in %s", (encoding) => {
    const saved = (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, encoding);
    const { path, wavelift } = folderWith({ "a.s": saved(LONG) });
    expect(wavelift("shrink a.s -o b.s --json").lines()).toMatchObject([
      { input: "a.s", bytesBefore: 20, bytesAfter: 16 },
    ]);
    expect(readFileSync(path("b.s"))).toEqual(saved(SHORT));
  });

  it("keeps the bytes of comments that aren't UTF-8", () => {
    const { path, wavelift } = folderWith({ "a.s": Buffer.from(LONG, "latin1") });
    expect(wavelift("shrink a.s -o b.s").status).toBe(0);
    expect(readFileSync(path("b.s"))).toEqual(Buffer.from(SHORT, "latin1"));
  });

  it("infers the wave size of text that assembles for both, and says so", () => {
    const text = `s_nop 0
      s_mov_b32 vcc_hi, 0x12345
      v_cmp_lt_u32 v0, v1
      v_cndmask_b32 v0, v0, v1
      v_add_nc_u32 v0, vcc_hi, v0
      ds_write_b32 v0, v0
      s_and_saveexec_b32 s0, vcc_lo
      s_endpgm`;
    const { output, warnings } = shrink(text, { arch: "gfx1030" });
    expect(output).toContain("0x12345");
    expect(warnings).toEqual(["assumed wave32: the width of the code's lane masks"]);
    const wide = "v_cmp_lt_u32 vcc, v0, v1\ns_and_saveexec_b32 s0, vcc_lo\ns_endpgm";
    expect(shrink(wide, { arch: "gfx1030" }).warnings).toEqual(["assumed wave64: the text assembles for it"]);
  });

  it.each([
    ["a.s", "s_nop 0\nv_foo v0", /^a\.s:2:1: unknown instruction/],
    ["a.bin", new Uint8Array(8).fill(0xff), /^a\.bin: 0x0000: .*not an instruction/],
    ["a.hsaco", new Uint8Array([0x7f, 0x45, 0x4c, 0x46, 2]), /^a\.hsaco: cut short/],
  ])("refuses a bad %s, and writes nothing", (name, content, error) => {
    const { path, wavelift } = folderWith({ [name]: content });
    const { status, stderr } = wavelift(`shrink ${name} -o out`);
    expect([status, existsSync(path("out"))]).toEqual([1, false]);
    expect(stderr).toMatch(error);
  });
});
