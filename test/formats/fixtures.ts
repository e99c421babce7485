/** Code objects and their containers, built with LLVM when a test asks for them. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const KERNELS = `
#define ID (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x())

kernel void scale(global int *out, global const int *in, int factor) { out[ID] = in[ID] * factor; }

kernel void geometry(global uint *out) {
  constant ushort *packet = __builtin_amdgcn_dispatch_ptr();
  constant ulong *hidden = __builtin_amdgcn_implicitarg_ptr();
  out[0] = __builtin_amdgcn_workgroup_size_x();
  out[1] = __builtin_amdgcn_workgroup_size_y();
  out[2] = __builtin_amdgcn_grid_size_x();
  out[3] = __builtin_amdgcn_grid_size_y();
  out[4] = packet[1];
  out[5] = hidden[VERSION == 4 ? 1 : 6];
}

kernel void places(global uint *out, local char *bytes, local int4 *vectors) {
  volatile local char fixed[5];
  fixed[4] = 1;
  out[0] = (uint)bytes;
  out[1] = (uint)vectors;
  out[2] = ((constant uint *)__builtin_amdgcn_dispatch_ptr())[7];
}

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
int (*global table[2])(int) = { twice, negated };
kernel void indirect(global int *out, int which) { out[0] = table[which](21); }

__attribute__((reqd_work_group_size(8, 4, 1))) kernel void tiled(global int *out) { out[0] = 1; }
`;

function inScratchFolder<T>(action: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-"));
  try {
    return action(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const built = new Map<string, Uint8Array>();

export function codeObject({ arch = "gfx1030", version = 5, linked = true, linking = "-zrela" } = {}): Uint8Array {
  const key = `${arch} ${version} ${linked} ${linking}`;
  if (!built.has(key)) {
    const bytes = inScratchFolder((cwd) => {
      const flags = `-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=${arch} -nogpulib -O2 -w -c -o k.o -`;
      const versionFlags = [`-mcode-object-version=${version}`, `-DVERSION=${version}`];
      execFileSync("clang-22", [...versionFlags, ...flags.split(" ")], { cwd, input: KERNELS });
      execFileSync("ld.lld-22", ["-shared", linking, "k.o", "-o", "k.hsaco"], { cwd });
      return readFileSync(join(cwd, linked ? "k.hsaco" : "k.o"));
    });
    built.set(key, bytes);
  }
  return new Uint8Array(built.get(key) as Uint8Array);
}

/** What `clang -S` prints. */
export function compilerText(source: string, arch = "gfx1030"): string {
  const flags = `-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=${arch} -nogpulib -O2 -w -DVERSION=6 -S -o - -`;
  return execFileSync("clang-22", flags.split(" "), { input: source, encoding: "utf8" });
}

function littleEndian(bytes: number, value: number): Buffer {
  return Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, bytes);
}

export function bundle(...archs: string[]): Uint8Array {
  const entries = [
    { id: "host-x86_64-unknown-linux-gnu-", bytes: new Uint8Array() },
    ...archs.map((arch) => ({ id: `hipv4-amdgcn-amd-amdhsa--${arch}:xnack-`, bytes: codeObject({ arch }) })),
  ];
  const parts: Uint8Array[] = [Buffer.from("__CLANG_OFFLOAD_BUNDLE__"), littleEndian(8, entries.length)];
  let offset = entries.reduce((sum, { id }) => sum + 24 + id.length, 32);
  for (const { id, bytes } of entries) {
    parts.push(...[offset, bytes.length, id.length].map((value) => littleEndian(8, value)), Buffer.from(id));
    offset += bytes.length;
  }
  return Buffer.concat([...parts, ...entries.map(({ bytes }) => bytes)]);
}

/** Version 3, around a zstd frame of one stored block. */
export function compressed(plain: Uint8Array): Uint8Array {
  const frame = Buffer.concat([
    Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0xa0),
    littleEndian(4, plain.length),
    littleEndian(3, (plain.length << 3) | 1),
    plain,
  ]);
  const sizes = [32 + frame.length, plain.length, 0].map((value) => littleEndian(8, value));
  return Buffer.concat([Buffer.from("CCOB"), Buffer.of(3, 0, 1, 0), ...sizes, frame]);
}

/** An x86-64 object file with the bundles in a section of that name. */
export function hostElf(bundles: Uint8Array[], section = ".hip_fatbin"): Uint8Array {
  return inScratchFolder((cwd) => {
    const lines = bundles.map((bytes, index) => {
      writeFileSync(join(cwd, `${index}.bin`), bytes);
      return `.p2align 12\n.incbin "${index}.bin"\n`;
    });
    const input = `.section ${section}, "a"\n${lines.join("")}`;
    return execFileSync("llvm-mc-22", ["-triple=x86_64-linux-gnu", "-filetype=obj", "-o", "-"], { cwd, input });
  });
}

/** A job for the kernel `scale`, in a file called `k.hsaco`. */
export function scaleJob(kernel: object = {}, rest: object = {}) {
  return {
    version: 1,
    arch: "gfx1030",
    memory: [
      { name: "out", size: 16 },
      { name: "in", i32: [1, -2, 3, 4] },
    ],
    kernel: {
      file: "k.hsaco",
      name: "scale",
      workgroups: [2, 1, 1],
      workgroupSize: [2, 1, 1],
      args: [{ buffer: "out" }, { buffer: "in" }, { i32: [3] }],
      ...kernel,
    },
    expect: [{ memory: "out", i32: [3, -6, 9, 12] }],
    ...rest,
  };
}

/** Each thread stores its id plus 7 at the address in `s[0:1]`. */
export const STORE_IDS = `
  v_lshlrev_b32 v1, 2, v0
  v_add_nc_u32 v0, 7, v0
  global_store_dword v1, v0, s[0:1]
  s_endpgm
`;

/** A job for `STORE_IDS`, in a file called `code.s`. */
export function rawJob(shader: object = {}, rest: object = {}) {
  return {
    version: 1,
    arch: "gfx1030",
    memory: [{ name: "out", address: "0x100000000", size: 16 }],
    compute: {
      shader: { file: "code.s", wave: 32, userData: [0, 1], ...shader },
      workgroups: [1, 1, 1],
      workgroupSize: [4, 1, 1],
    },
    expect: [{ memory: "out", u32: [7, 8, 9, 10] }],
    ...rest,
  };
}
