/** Turns a kernel descriptor into the state that the kernel's waves start with. */

import { alignUp } from "../guest/addresses.js";
import { SCRATCH_BASE_HIGH, SCRATCH_DESCRIPTOR } from "../guest/apertures.js";
import { checkLaunchable, LDS_GRANULE, MAX_LDS_BYTES, registerState, threadCount } from "../guest/computeRegisters.js";
import type { ComputeShader, EntrySgpr, Size3 } from "../guest/shader.js";
import type { Code } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import { type Architecture, isGcn, type Processor, type WaveSize } from "../isa/processor.js";
import { layOutArguments } from "./argumentLayout.js";
import { codeOf, type Kernel } from "./codeObject.js";

/** What a lane gets on top of its fixed scratch, where the compiler couldn't bound its stack. */
export const DEFAULT_STACK_BYTES = 2048;
const MAX_SCRATCH_BYTES = 2 ** 18;
const DEFAULT_THREADS = 256;

export const enum DescriptorField {
  LdsBytes = 0,
  ScratchBytes = 4,
  Rsrc3 = 44,
  Rsrc1 = 48,
  Rsrc2 = 52,
  Properties = 56,
}

const enum Property {
  PrivateSegmentBuffer = 1 << 0,
  DispatchPointer = 1 << 1,
  QueuePointer = 1 << 2,
  ArgumentPointer = 1 << 3,
  DispatchId = 1 << 4,
  FlatScratchInit = 1 << 5,
  PrivateSegmentSize = 1 << 6,
  Wave32 = 1 << 10,
  DynamicStack = 1 << 11,
}

/** All that a kernel's shader is made of, besides its code. */
export type KernelDescription = Pick<
  Kernel,
  "name" | "descriptor" | "maxThreads" | "requiredWorkgroupSize" | "usesDynamicStack"
> & {
  readonly arguments: readonly { readonly kind: string }[];
};

/** What a launch adds to a kernel that changes its module. */
export interface KernelSetup {
  /** By default the size that the kernel requires, or else a row of up to 256 threads. */
  readonly workgroupSize?: Size3;
  /** Bytes after the kernel's fixed LDS. By default none, or all that is left if an argument points into it. */
  readonly dynamicLds?: number;
  readonly stackBytes?: number;
}

/** A kernel's user data, whichever parts its descriptor asks for: three addresses, each with its low word first. */
export const enum KernelUserData {
  Arguments = 0,
  DispatchPacket = 2,
  Queue = 4,
}

/** What each word of that is, for a host that reads a module's description. */
export const KERNEL_USER_DATA_NAMES: readonly string[] = ["arguments", "dispatchPacket", "queue"].flatMap((name) => [
  `${name}.low`,
  `${name}.high`,
]);

function has({ descriptor }: KernelDescription, property: Property): boolean {
  return (descriptor.u16(DescriptorField.Properties) & property) !== 0;
}

export function fixedLdsBytes({ descriptor }: KernelDescription): number {
  return descriptor.u32(DescriptorField.LdsBytes);
}

function waveOf(kernel: KernelDescription): WaveSize {
  return has(kernel, Property.Wave32) ? 32 : 64;
}

export function architectureOf(kernel: Kernel): Architecture {
  return { processor: kernel.object.processor, wave: waveOf(kernel) };
}

function userSgprs(kernel: KernelDescription, architecture: Architecture, scratchBytes: number): EntrySgpr[] {
  const constants = (...words: number[]): EntrySgpr[] => words.map((bits) => ({ kind: "constant", bits }));
  const pointer = (low: KernelUserData): EntrySgpr[] => [low, low + 1].map((index) => ({ kind: "userData", index }));
  const inOrder: [Property, EntrySgpr[]][] = [
    [Property.PrivateSegmentBuffer, constants(...SCRATCH_DESCRIPTOR)],
    [Property.DispatchPointer, pointer(KernelUserData.DispatchPacket)],
    [Property.QueuePointer, pointer(KernelUserData.Queue)],
    [Property.ArgumentPointer, pointer(KernelUserData.Arguments)],
    [Property.DispatchId, constants(0, 0)],
    [Property.FlatScratchInit, constants(0, isGcn(architecture) ? 0 : SCRATCH_BASE_HIGH)],
    [Property.PrivateSegmentSize, constants(scratchBytes)],
  ];
  return inOrder.flatMap(([property, sgprs]) => (has(kernel, property) ? sgprs : []));
}

function chooseWorkgroupSize(
  { requiredWorkgroupSize: required, maxThreads, name }: KernelDescription,
  size?: Size3,
): Size3 {
  if (!size) return required ?? [Math.min(maxThreads, DEFAULT_THREADS), 1, 1];
  if (required?.some((length, axis) => length !== size[axis])) {
    throw new InputError(`${name} requires workgroups of ${required.join(" × ")}, not ${size.join(" × ")}`);
  }
  if (threadCount(size) > maxThreads) {
    throw new InputError(`${name} is built for workgroups of at most ${maxThreads} threads, not ${size.join(" × ")}`);
  }
  return size;
}

function scratchBytesOf(kernel: KernelDescription, stackBytes: number = DEFAULT_STACK_BYTES): number {
  const isDynamic = kernel.usesDynamicStack || has(kernel, Property.DynamicStack);
  const bytes = alignUp(kernel.descriptor.u32(DescriptorField.ScratchBytes) + (isDynamic ? stackBytes : 0), 4);
  if (bytes <= MAX_SCRATCH_BYTES) return bytes;
  throw new InputError(`a lane has at most ${MAX_SCRATCH_BYTES} bytes of scratch, but ${kernel.name} needs ${bytes}`);
}

function ldsBytesOf(kernel: KernelDescription, dynamicLds: number | undefined): number {
  const takesLds = kernel.arguments.some(({ kind }) => kind === "dynamic_shared_pointer");
  if (dynamicLds === undefined && takesLds) return MAX_LDS_BYTES;
  return alignUp(fixedLdsBytes(kernel) + (dynamicLds ?? 0), LDS_GRANULE);
}

export function kernelShader(kernel: Kernel, setup: KernelSetup): ComputeShader {
  const shader = describedShader(kernel, kernel.object.processor, codeOf(kernel), setup);
  const ownPointers = [KernelUserData.Arguments, KernelUserData.DispatchPacket];
  return { ...shader, arguments: layOutArguments(kernel.arguments, shader.workgroupSize, ownPointers) };
}

export function describedShader(
  kernel: KernelDescription,
  processor: Processor,
  code: Code,
  setup: KernelSetup,
): ComputeShader {
  const { descriptor } = kernel;
  const architecture = { processor, wave: waveOf(kernel) };
  const scratchBytes = scratchBytesOf(kernel, setup.stackBytes);
  const resources = {
    rsrc1: descriptor.u32(DescriptorField.Rsrc1),
    rsrc2: descriptor.u32(DescriptorField.Rsrc2),
    rsrc3: descriptor.u32(DescriptorField.Rsrc3),
  };
  return checkLaunchable({
    ...architecture,
    ...registerState(resources, architecture, userSgprs(kernel, architecture, scratchBytes)),
    code,
    workgroupSize: chooseWorkgroupSize(kernel, setup.workgroupSize),
    ldsBytes: ldsBytesOf(kernel, setup.dynamicLds),
    scratchBytes,
  });
}
