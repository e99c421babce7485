import { expect } from "vitest";
import { type CompileOptions, compile } from "../../src/compile.js";
import type { Fn } from "../../src/ir/fn.js";
import { printFn } from "../../src/ir/print.js";
import { DEFAULT_TARGET } from "../../src/ir/target.js";
import { verify } from "../../src/ir/verify.js";
import { buildProgram, type ProgramOptions, runProgram } from "../support/program.js";
import { testDevice, validateSpirv } from "../support/vulkan.js";

export type Options = ProgramOptions & Pick<CompileOptions, "maxCarriers">;

/** Compiles with the verifier after every pass, and keeps each result's text; `after` has each pass's last. */
export function compileChecked(text: string, options: Options = {}, base = DEFAULT_TARGET) {
  const steps: [name: string, ir: string][] = [];
  const observe = (step: string, fn?: Fn) => {
    if (fn === undefined) return;
    expect(verify(fn), `after ${step}`).toEqual([]);
    if (fn.size < 5000) steps.push([step, printFn(fn)]);
  };
  const { float, lanes, maxCarriers } = options;
  const program = buildProgram(text, options);
  const module = compile(program.shader, {
    target: { ...base, ...options.target },
    float,
    lanes,
    maxCarriers,
    observe,
  });
  validateSpirv(module.spirv);
  return { ...module, program, steps, after: new Map(steps) };
}

/** Runs a program on Vulkan, expects the interpreter's memory, and gives that with the module. */
export function runBoth(text: string, options: Options = {}) {
  const expected = runProgram(text, options);
  const device = testDevice();
  const module = compileChecked(text, options, device.target);
  device.run(module, module.program.dispatch, module.program.regions);
  expect(Array.from(module.program.output), module.info.lanesReason).toEqual(expected);
  return { ...module, output: expected };
}

export function lanes<T>(count: number, value: (lane: number) => T): T[] {
  return Array.from({ length: count }, (_, lane) => value(lane));
}

/** Stores v1 at the thread's place in the output. */
export const STORE_V1 = "v_lshlrev_b32 v0, 2, v0\nglobal_store_dword v0, v1, s[2:3]";
