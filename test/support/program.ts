/**
 * Runs a few lines of assembly and gives the words that they leave in memory. A program starts with:
 *
 * - `s[0:1]`, `s[2:3]`: the addresses of the input and the output
 * - `s[4:7]`, `s[8:11]`: V#s of the input and the output, checked by the byte
 * - `s12` to `s14`: the workgroup's id; from `s15`: `userData`, if any
 * - `v0` to `v2`: the thread's id
 *
 * `s_endpgm` is added at the end.
 */

import { compile } from "../../src/compile.js";
import { highWord, lowWord } from "../../src/guest/addresses.js";
import type { Region } from "../../src/guest/memory.js";
import type { ComputeShader, Dispatch, EntrySgpr, Size3 } from "../../src/guest/shader.js";
import { interpret } from "../../src/interpreter/interpret.js";
import type { FloatLevel, Target } from "../../src/ir/target.js";
import { assemble } from "../../src/isa/assemble.js";
import { codeFromBytes } from "../../src/isa/code.js";
import { processorNamed, type WaveSize } from "../../src/isa/processor.js";
import { inputsOf, retryingMisses } from "../../src/vulkan/resources/misses.js";
import { testDevice, validateSpirv } from "./vulkan.js";

export type Backend = "interpreter" | "vulkan";
export const BACKENDS: readonly Backend[] = ["interpreter", "vulkan"];

export const INPUT_ADDRESS: number = 0x1_0000_0000;
export const OUTPUT_ADDRESS: number = 0x2_0000_0000;
export const CODE_ADDRESS: number = 0x3_0000_0000;
/** Word 3 of a V# of 32-bit elements whose range is checked by the byte. */
export const RAW_BUFFER: number = 0x3101_6fac;
/** f32 denormals flushed, the others kept, DX10_CLAMP on, IEEE off. */
export const GAME_MODE: number = 0x1c0;

export interface ProgramOptions {
  /** Default: the interpreter. */
  readonly backend?: Backend;
  /** Default: gfx1030. */
  readonly processor?: string;
  /** Default: 32. */
  readonly wave?: WaveSize;
  /** Default: one wave. */
  readonly workgroupSize?: number | Size3;
  readonly workgroups?: number | Size3;
  readonly input?: ArrayLike<number>;
  /** The output's first words, or how many zeros. Default: a zero for each thread. */
  readonly output?: number | ArrayLike<number>;
  readonly userData?: readonly number[];
  /** More memory, which the run changes in place. */
  readonly regions?: readonly Region[];
  readonly ldsBytes?: number;
  readonly scratchBytes?: number;
  /** Default: 256, less the shared ones. */
  readonly vgprs?: number;
  readonly sharedVgprs?: number;
  /** Default: `GAME_MODE`. */
  readonly mode?: number;
  readonly float?: FloatLevel;
  readonly lanes?: "auto" | "wave";
  /** Changes to the device's own target. */
  readonly target?: Partial<Target>;
  readonly budget?: number;
}

export interface Program {
  readonly shader: ComputeShader;
  readonly dispatch: Dispatch;
  readonly regions: readonly Region[];
  readonly output: Uint32Array;
}

function size3(size: number | Size3): Size3 {
  return typeof size === "number" ? [size, 1, 1] : size;
}

function pointer(address: number): number[] {
  return [lowWord(address), highWord(address)];
}

function userDataSgprs(first: number, count: number): EntrySgpr[] {
  return Array.from({ length: count }, (_, n) => ({ kind: "userData", index: first + n }));
}

/** Assembles a program and lays out its memory, without running it. */
export function buildProgram(text: string, options: ProgramOptions = {}): Program {
  const { wave = 32, sharedVgprs = 0, userData = [] } = options;
  const architecture = { processor: processorNamed(options.processor ?? "gfx1030"), wave };
  const workgroupSize = size3(options.workgroupSize ?? wave);
  const workgroups = size3(options.workgroups ?? 1);
  const start = options.output ?? [...workgroupSize, ...workgroups].reduce((product, size) => product * size);
  const output = typeof start === "number" ? new Uint32Array(start) : Uint32Array.from(start);
  const input = Uint32Array.from(options.input ?? [0]);
  const code = assemble(`${text}\ns_endpgm\n`, architecture);
  const standard = [
    ...[...pointer(INPUT_ADDRESS), ...pointer(OUTPUT_ADDRESS)],
    ...[...pointer(INPUT_ADDRESS), input.byteLength, RAW_BUFFER],
    ...[...pointer(OUTPUT_ADDRESS), output.byteLength, RAW_BUFFER],
  ];
  return {
    shader: {
      ...architecture,
      stage: "compute",
      code: codeFromBytes(code),
      workgroupSize,
      sgprs: [
        ...userDataSgprs(0, standard.length),
        ...([0, 1, 2] as const).map((axis): EntrySgpr => ({ kind: "workgroupId", axis })),
        ...userDataSgprs(standard.length, userData.length),
      ],
      threadIdAxes: 3,
      vgprs: options.vgprs ?? 256 - sharedVgprs,
      sharedVgprs,
      mode: options.mode ?? GAME_MODE,
      ldsBytes: options.ldsBytes ?? 0,
      scratchBytes: options.scratchBytes ?? 0,
    },
    dispatch: { workgroups, userData: [...standard, ...userData], codeAddress: CODE_ADDRESS },
    regions: [
      { name: "input", address: INPUT_ADDRESS, bytes: new Uint8Array(input.buffer) },
      { name: "output", address: OUTPUT_ADDRESS, bytes: new Uint8Array(output.buffer) },
      { name: "code", address: CODE_ADDRESS, bytes: code },
      ...(options.regions ?? []),
    ],
    output,
  };
}

/** Runs a program, and gives the output's words as unsigned numbers. A module must pass `spirv-val` first. */
export function runProgram(text: string, options: ProgramOptions = {}): number[] {
  const { shader, dispatch, regions, output } = buildProgram(text, options);
  if (options.backend === "vulkan") {
    const device = testDevice();
    const target = { ...device.target, ...options.target };
    retryingMisses((misses) => {
      const inputs = inputsOf(dispatch, regions, misses);
      const module = compile(shader, { target, float: options.float, lanes: options.lanes, inputs });
      validateSpirv(module.spirv);
      device.run(module, dispatch, regions, misses);
    });
  } else {
    interpret(shader, dispatch, regions, { budget: options.budget });
  }
  return Array.from(output);
}
