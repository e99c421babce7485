/** A job to start from, for code that has none. It runs as it is, on memory full of zeros. */

import type { Contents, Dump } from "../formats/contents.js";
import { STAGE_REGISTERS, targetTypes } from "../formats/dumps/dumpShader.js";
import type { KernelArgument } from "../formats/kernelMetadata.js";
import type { KernelSetup } from "../formats/kernelShader.js";
import { hex } from "../guest/addresses.js";
import type { ComputeShader } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import { StandInMemory, standInLaunch } from "./standInLaunch.js";

const BUFFER_BYTES = 0x1_0000;
const LOCAL_BYTES = 1024;
const SIDE = 64;
const TARGET_TEXEL_BYTES = 16;
const FIRST_CODE_ADDRESS = 2 ** 33;

/** A file, by the path that the job is to give. */
export interface Source {
  readonly file: string;
  readonly contents: Contents;
  /** The file of the code that it calls. */
  readonly fetch?: string;
  /** What was stated of a kernel's launch. Its shader shows only the sums. */
  readonly setup?: Pick<KernelSetup, "dynamicLds" | "stackBytes">;
}

function argumentOf({ kind, size, declaration }: KernelArgument, index: number): object {
  if (kind === "dynamic_shared_pointer") return { local: LOCAL_BYTES };
  if (kind === "global_buffer") return { buffer: `arg${index}` };
  if (size % 4 !== 0) return { u8: new Array(size).fill(0) };
  return { [/^float/.test(declaration) ? "f32" : "u32"]: new Array(size / 4).fill(0) };
}

function kernelJob({ file, contents: { shaders }, setup }: Source): object {
  if (shaders.length > 1)
    throw new InputError(`it has ${shaders.length} kernels; choose one with --kernel (info lists them)`);
  const [{ kernel: name, arguments: all, load }] = shaders;
  if (!all) throw new InputError("a kernel job needs a code object; assemble and link this text with clang first");
  const { processor, workgroupSize, alignment } = load().shader as ComputeShader;
  const args = all.filter(({ kind }) => !kind.startsWith("hidden_")).map(argumentOf);
  const memory = args.flatMap((argument) =>
    "buffer" in argument ? { name: argument.buffer, size: BUFFER_BYTES } : [],
  );
  const kernel = { file, name, workgroups: [1, 1, 1], workgroupSize, ...setup, args };
  return { arch: processor.name, alignment, memory, kernel };
}

function shaderEntry({ file, contents, fetch }: Source, memory: StandInMemory, index: number): object {
  const { architecture, registers, pointers } = contents.dump as Dump;
  const loaded = contents.shaders[0].load();
  const address = FIRST_CODE_ADDRESS + index * 2 ** 32;
  const userData = standInLaunch(loaded, pointers, memory, address);
  for (const { path } of loaded.shader.code.linked ?? []) {
    const source = loaded.shader.sgprs[path[0]];
    if (source.kind === "userData")
      userData[source.index] = Object.assign(memory.add("fetch"), { file: fetch }).address;
  }
  const own = Object.entries(registers).filter(([name]) => STAGE_REGISTERS[loaded.shader.stage].includes(name));
  return {
    file,
    address: hex(address),
    wave: architecture.wave,
    userData: userData.map(wordText),
    registers: Object.fromEntries(own.map(([name, value = 0]) => [name, hex(value >>> 0)])),
  };
}

function wordText(word: number = 0): number | string {
  return word < 10 ? word : hex(word);
}

function regionsOf({ regions }: StandInMemory): object[] {
  return regions.map(({ name, address, size, words, file }) => ({
    ...{ name, address: hex(address) },
    ...(file === undefined ? { size } : { file }),
    ...(words.length > 0 && { u32: Array.from(words, (word) => wordText(word)) }),
  }));
}

/** `sources` is a kernel's file, a compute shader, or a vertex and then a pixel shader. */
export function starterJob(sources: readonly Source[]): object {
  const { dump, shaders } = sources[0].contents;
  if (!dump) return kernelJob(sources[0]);
  const { alignment } = shaders[0].load().shader;
  const machine = { arch: dump.architecture.processor.name, alignment };
  const memory = new StandInMemory();
  const [first, second] = sources.map((source, index) => shaderEntry(source, memory, index));
  if (sources.length === 1) {
    const compute = { shader: first, workgroups: [1, 1, 1], workgroupSize: dump.workgroupSize };
    return { ...machine, memory: regionsOf(memory), compute };
  }
  const types = targetTypes(sources[1].contents.dump as Dump);
  const targets = (types.length > 0 ? types : ["float"]).map((type) => {
    const { name } = memory.add("color", memory.reserve(), SIDE * SIDE * TARGET_TEXEL_BYTES);
    return { memory: name, format: `rgba32${type}`, width: SIDE, height: SIDE };
  });
  return { ...machine, memory: regionsOf(memory), draw: { vertex: first, pixel: second, vertexCount: 3, targets } };
}

/** The other shader of a draw, for one that comes alone. */
export const PARTNERS = {
  vertex: `; A triangle that covers the target. Each param holds the position, from 0 to 1 across the target.
    v_and_b32 v1, 1, v0
    v_lshrrev_b32 v2, 1, v0
    v_cvt_f32_u32 v1, v1
    v_cvt_f32_u32 v2, v2
    v_fma_f32 v3, v1, 4.0, -1.0
    v_fma_f32 v4, v2, 4.0, -1.0
    v_add_f32 v1, v1, v1
    v_add_f32 v2, v2, v2
    v_mov_b32 v5, 0
    v_mov_b32 v6, 1.0
    exp pos0 v3, v4, v5, v6 done
${Array.from({ length: 16 }, (_, n) => `    exp param${n} v1, v2, v5, v6\n`).join("")}    s_endpgm
`,
  pixel: `; Paints every pixel white.
    v_mov_b32 v0, 1.0
    exp mrt0 v0, v0, v0, v0 done vm
    s_endpgm
`,
} as const;
