import { describe, expect, test } from "vitest";
import { compile } from "../../src/compile.js";
import { FIRST_ARGUMENT_WORD } from "../../src/guest/argumentBlock.js";
import { interpret } from "../../src/interpreter/interpret.js";
import { printFn } from "../../src/ir/print.js";
import { buildProgram } from "../support/program.js";
import { testDevice, validateSpirv } from "../support/vulkan.js";

/** It straddles a 4 GiB boundary, so that offsets carry. */
const BUFFER = 0x7_ffff_ff00;
const NEIGHBOUR = BUFFER + 0x10000;
const SIZE = 512;

/** A kernel whose arguments are a pointer, which it has in `s[20:21]`, a distance in `s[22:23]` and one more word. */
function kernel(text, { pointer = BUFFER, distance = 0, fixed = [] } = {}) {
  const input = new Uint32Array(8);
  new BigInt64Array(input.buffer).set([BigInt(pointer), BigInt(distance), 0x1122_3344n]);
  const regions = [BUFFER, NEIGHBOUR].map((address, n) => ({
    name: `${n}`,
    address,
    bytes: Uint8Array.from({ length: SIZE }, (_, at) => 7 * at + (at >> 8) + 100 * n),
  }));
  const program = buildProgram(`s_load_dwordx4 s[20:23], s[0:1], 0\n${text}`, {
    input,
    regions,
    workgroupSize: 8,
    output: 32,
  });
  const block = { words: 8, pointers: [FIRST_ARGUMENT_WORD, 0], fixed };
  return { ...program, shader: { ...program.shader, arguments: block } };
}

const compiled = new Map();

function onDevice(text, options, lanes = "auto") {
  const { shader, dispatch, regions } = kernel(text, options);
  if (!compiled.has(text + lanes)) {
    const module = compile(shader, { lanes, target: { ...testDevice().target, unalignedAccess: false } });
    validateSpirv(module.spirv);
    compiled.set(text + lanes, module);
  }
  testDevice().run(compiled.get(text + lanes), dispatch, regions);
  return regions;
}

function interpreted(text, options) {
  const { shader, dispatch, regions } = kernel(text, options);
  interpret(shader, dispatch, regions);
  return regions;
}

function loweredText(text, options) {
  let printed = "";
  const observe = (step, fn) => {
    if (step === "inlineArguments") printed = printFn(fn);
  };
  compile(kernel(text, options).shader, { observe });
  return printed;
}

/** `v[2:3]` becomes the pointer plus `(distance >> shift) + id` elements, as LLVM computes it. */
const indexed = (shift) => `
  s_ashr_i64 s[22:23], s[22:23], ${shift}
  v_add_nc_u32 v2, s22, v0
  v_ashrrev_i32 v3, 31, v2
  v_lshlrev_b64 v[2:3], ${shift}, v[2:3]
  v_add_co_u32 v2, vcc_lo, s20, v2
  v_add_co_ci_u32 v3, vcc_lo, s21, v3, vcc_lo`;
const inBytes = `
  v_lshlrev_b32 v2, 4, v0
  s_add_u32 s20, s20, s22
  s_addc_u32 s21, s21, s23
  v_add_co_u32 v2, vcc_lo, s20, v2
  v_add_co_ci_u32 v3, vcc_lo, s21, 0, vcc_lo`;
const exchange = (load, store, registers) => `
  ${load} ${registers}, v[2:3], off
  v_lshlrev_b32 v1, 4, v0
  global_store_dwordx4 v1, v[4:7], s[2:3]
  v_not_b32 v4, v4
  ${store} v[2:3], ${registers}, off`;

describe.each([
  ["an indexed dword", indexed(2) + exchange("global_load_dword", "global_store_dword", "v4"), 32, 4],
  ["four indexed dwords", indexed(4) + exchange("global_load_dwordx4", "global_store_dwordx4", "v[4:7]"), 128, 16],
  ["three dwords at any byte", inBytes + exchange("global_load_dwordx3", "global_store_dwordx3", "v[4:6]"), 124, 1],
  ["a short at any byte", inBytes + exchange("global_load_ushort", "global_store_short", "v4"), 114, 1],
  ["an atomic", `${indexed(2)}\nglobal_atomic_add v[2:3], v0, off`, 32, 4],
])("through a kernel's pointer, %s", (name, text, extent, step) => {
  test.each([
    ["at the start", {}],
    ["across 4 GiB", { distance: 240 }],
    ["up to the last byte", { distance: SIZE - extent }],
    ["one step on", { distance: step }],
    ["before the pointer", { pointer: BUFFER + 64, distance: -48 }],
    ["in another region", { distance: NEIGHBOUR - BUFFER }],
    ["from a pointer to nothing", { pointer: BUFFER - 4096, distance: 4096 }],
    ["from a pointer that is less aligned", { pointer: BUFFER + (name === "an atomic" ? 4 : 1) }],
  ])("is right %s", (_, options) => {
    expect(onDevice(text, options)).toEqual(interpreted(text, options));
  });

  test("is right in wave mode", () => {
    expect(onDevice(text, { distance: 240 }, "wave")).toEqual(interpreted(text, { distance: 240 }));
  });

  test.each([SIZE - extent + step, -step, 2 ** 30])("is stray at a distance of %i", (distance) => {
    expect(() => onDevice(text, { distance })).toThrow("stray address");
  });
});

test("an offset's high word counts", () => {
  const text = `${inBytes}\nglobal_store_byte v[2:3], v0, off`;
  expect(() => onDevice(text, { distance: 2 ** 32 })).toThrow("stray address");
});

test("arguments need no load, also at an address that the guest adds up, and fixed ones are constants", () => {
  const text = `
    s_add_u32 s24, s0, 12
    s_addc_u32 s25, s1, 0
    v_mov_b32 v1, 0
    global_load_ubyte v4, v1, s[24:25] offset:5
    global_load_ushort v5, v1, s[24:25] offset:6
    global_store_dwordx2 v1, v[4:5], s[2:3]`;
  expect(onDevice(text)).toEqual(interpreted(text));
  expect(loweredText(text)).not.toContain("load");
  expect(loweredText(text, { fixed: [{ offset: 18, size: 2, value: 999 }] })).toContain(", 999");
});

test("what lies past the copied arguments is still checked", () => {
  const text = "s_load_dword s24, s[0:1], 32\nv_mov_b32 v1, s24\nglobal_store_dword v0, v1, s[2:3]";
  expect(() => onDevice(text)).toThrow("stray address");
});

test("a host that loads in skipped branches gets no guarded load from a window", () => {
  const guardedLoads = (loadsInSkippedBranches) => {
    let printed = "";
    const observe = (step, fn) => {
      if (step === "lower") printed = printFn(fn);
    };
    const text = `${indexed(2)}\nglobal_load_dword v1, v[2:3], off\nglobal_store_dword v0, v1, s[2:3]`;
    compile(kernel(text).shader, { observe, target: { ...testDevice().target, loadsInSkippedBranches } });
    return printed.match(/load\.\d+ %/g)?.length ?? 0;
  };
  expect([guardedLoads(false), guardedLoads(true)]).toEqual([1, 0]);
});
