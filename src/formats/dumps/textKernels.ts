/** The kernels that a compiler's assembly describes in `.amdhsa_kernel` blocks. */

import type { Size3 } from "../../guest/shader.js";
import { codeFromBytes } from "../../isa/code.js";
import { InputError } from "../../isa/errors.js";
import type { WaveSize } from "../../isa/processor.js";
import { type KernelSettings, statedFunctions, statedKernels } from "../../isa/text/compilerOutput.js";
import { ByteReader, viewOf } from "../byteReader.js";
import type { InputShader, Overrides } from "../contents.js";
import { chooseKernels, kernelEntry } from "../kernelEntry.js";
import { DescriptorField, describedShader, type KernelDescription } from "../kernelShader.js";
import type { TextCode } from "./textCode.js";

/** For each word of the descriptor, the settings that it holds, with their lowest bits and their defaults. */
const LAYOUT: readonly (readonly [DescriptorField, Record<string, readonly [bit: number, usual?: number]>])[] = [
  [DescriptorField.LdsBytes, { group_segment_fixed_size: [0] }],
  [DescriptorField.ScratchBytes, { private_segment_fixed_size: [0] }],
  [DescriptorField.Rsrc3, { shared_vgpr_count: [0] }],
  [
    DescriptorField.Rsrc1,
    {
      float_round_mode_32: [12],
      float_round_mode_16_64: [14],
      float_denorm_mode_32: [16],
      float_denorm_mode_16_64: [18, 3],
      dx10_clamp: [21, 1],
      ieee_mode: [23, 1],
      fp16_overflow: [26],
    },
  ],
  [
    DescriptorField.Rsrc2,
    {
      system_sgpr_private_segment_wavefront_offset: [0],
      user_sgpr_count: [1],
      system_sgpr_workgroup_id_x: [7, 1],
      system_sgpr_workgroup_id_y: [8],
      system_sgpr_workgroup_id_z: [9],
      system_sgpr_workgroup_info: [10],
      system_vgpr_workitem_id: [11],
    },
  ],
  [
    DescriptorField.Properties,
    {
      user_sgpr_private_segment_buffer: [0],
      user_sgpr_dispatch_ptr: [1],
      user_sgpr_queue_ptr: [2],
      user_sgpr_kernarg_segment_ptr: [3],
      user_sgpr_dispatch_id: [4],
      user_sgpr_flat_scratch_init: [5],
      user_sgpr_private_segment_size: [6],
      wavefront_size32: [10],
      uses_dynamic_stack: [11],
    },
  ],
];

const USER_SGPRS = {
  private_segment_buffer: 4,
  dispatch_ptr: 2,
  queue_ptr: 2,
  kernarg_segment_ptr: 2,
  dispatch_id: 2,
  flat_scratch_init: 2,
  private_segment_size: 1,
};
const ALL_VGPRS = 0x3f;

function descriptorOf(stated: KernelSettings, wave: WaveSize): ByteReader {
  const implied = Object.entries(USER_SGPRS).reduce(
    (sum, [key, words]) => sum + words * (stated.get(`user_sgpr_${key}`) ?? 0),
    0,
  );
  const settings = new Map([["user_sgpr_count", implied], ["wavefront_size32", Number(wave === 32)], ...stated]);
  const bytes = new Uint8Array(64);
  for (const [offset, fields] of LAYOUT) {
    let word = offset === DescriptorField.Rsrc1 ? ALL_VGPRS : 0;
    for (const [key, [bit, usual = 0]] of Object.entries(fields)) {
      const value = settings.get(key) ?? usual;
      if (Number.isNaN(value)) {
        throw new InputError(`.amdhsa_${key} can't be worked out; give the linked code object instead of its text`);
      }
      word |= value << bit;
    }
    viewOf(bytes).setInt32(offset, word, true);
  }
  return new ByteReader(bytes, "the kernel descriptor");
}

/** The kernel's entry in the metadata, which is YAML in LLVM's own layout. */
function metadataOf(text: string, name: string): string {
  const entries = text.slice(text.indexOf("amdhsa.kernels:")).split(/^ {2}- /m);
  return entries.find((entry) => /^ *\.symbol: +'?([^\s']+)/m.exec(entry)?.[1] === `${name}.kd`) ?? "";
}

function describe(text: string, name: string, descriptor: ByteReader): KernelDescription {
  const metadata = metadataOf(text, name);
  const required = /\.reqd_workgroup_size:\s+- (\d+)\s+- (\d+)\s+- (\d+)/.exec(metadata)?.slice(1).map(Number);
  const kinds = Array.from(metadata.matchAll(/\.value_kind: +(\w+)/g), ([, kind]) => ({ kind }));
  return {
    name,
    descriptor,
    arguments: kinds,
    maxThreads: Number(/\.max_flat_workgroup_size: +(\d+)/.exec(metadata)?.[1] ?? 1024),
    requiredWorkgroupSize: required as Size3 | undefined,
    usesDynamicStack: false,
  };
}

export function kernelsInText(
  { text, assembly, architecture }: NonNullable<TextCode["assembled"]>,
  bytes: Uint8Array,
  overrides: Overrides,
): InputShader[] {
  const stated = [...statedKernels(text, assembly.symbolNamed)].map(([name, settings]) => ({ name, settings }));
  if (stated.length === 0) return [];
  const pcOf = (name: string): number | undefined => assembly.labelAt(name);
  const functions = statedFunctions(text)
    .flatMap((name) => pcOf(name) ?? [])
    .sort((a, b) => a - b);
  const padded = new Uint8Array(bytes.length + 3 - ((bytes.length + 3) % 4));
  padded.set(bytes);
  const code = { ...codeFromBytes(padded), functions };
  return chooseKernels(stated, overrides).map(({ name, settings }) =>
    kernelEntry(name, overrides, () => {
      const entry = pcOf(name);
      if (entry === undefined) throw new InputError("no label marks where the kernel starts");
      const kernel = describe(text, name, descriptorOf(settings, architecture.wave));
      return { kernel, shader: describedShader(kernel, architecture.processor, { ...code, entry }, overrides) };
    }),
  );
}
