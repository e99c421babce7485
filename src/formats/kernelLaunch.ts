/** Does for a `kernel` job what the HSA runtime would do before the first wave starts. */

import { highWord, lowWord } from "../guest/addresses.js";
import { PRIVATE_APERTURE, SHARED_APERTURE } from "../guest/apertures.js";
import type { Region } from "../guest/memory.js";
import type { ComputeShader, Dispatch } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import { isGcn } from "../isa/processor.js";
import type { AddressSpace } from "./addressSpace.js";
import { withLdsOffsets } from "./argumentLayout.js";
import { viewOf } from "./byteReader.js";
import { readKernels, relocate } from "./codeObject.js";
import type { ReadFile } from "./jobData.js";
import type { KernelEntry } from "./jobSchema.js";
import { buildArguments, workDimensions } from "./kernelArguments.js";
import { kernelNamed } from "./kernelEntry.js";
import { fixedLdsBytes, KernelUserData, kernelShader } from "./kernelShader.js";
import { within } from "./messages.js";

export interface Launch {
  readonly shader: ComputeShader;
  readonly dispatch: Dispatch;
}

const enum PacketField {
  Header = 0,
  Setup = 2,
  WorkgroupSize = 4,
  GridSize = 12,
  ScratchBytes = 24,
  LdsBytes = 28,
  Descriptor = 32,
  Arguments = 40,
}

const enum QueueField {
  SharedAperture = 0x40,
  PrivateAperture = 0x44,
}

const KERNEL_DISPATCH_PACKET = 2;
/** The packet's 64 bytes, and room for a widened load. */
const PACKET_BYTES = 128;
const QUEUE_BYTES = 256;
/** The offset of `hidden_private_base`, which `hidden_shared_base` follows. */
const HIDDEN_APERTURES = 0xc0;
/** `s_mov_b64 s[0:1], LITERAL`. */
const MOVE_LITERAL_64 = 0xbe80_04ff | 0;

interface PacketValues {
  readonly scratchBytes: number;
  readonly ldsBytes: number;
  readonly descriptorAddress: number;
  readonly argumentAddress: number;
}

function buildPacket(entry: KernelEntry, values: PacketValues): Uint8Array {
  const bytes = new Uint8Array(PACKET_BYTES);
  const view = viewOf(bytes);
  view.setUint16(PacketField.Header, KERNEL_DISPATCH_PACKET, true);
  view.setUint16(PacketField.Setup, workDimensions(entry), true);
  entry.workgroupSize.forEach((size, axis) => {
    const threads = size * entry.workgroups[axis];
    if (threads >= 2 ** 32) throw new InputError(`kernel.workgroups: ${threads} threads on an axis don't fit 32 bits`);
    view.setUint16(PacketField.WorkgroupSize + 2 * axis, size, true);
    view.setUint32(PacketField.GridSize + 4 * axis, threads, true);
  });
  view.setUint32(PacketField.ScratchBytes, values.scratchBytes, true);
  view.setUint32(PacketField.LdsBytes, values.ldsBytes, true);
  view.setBigUint64(PacketField.Descriptor, BigInt(values.descriptorAddress), true);
  view.setBigUint64(PacketField.Arguments, BigInt(values.argumentAddress), true);
  return bytes;
}

function buildQueue(): Uint8Array {
  const bytes = new Uint8Array(QUEUE_BYTES);
  viewOf(bytes).setInt32(QueueField.SharedAperture, SHARED_APERTURE, true);
  viewOf(bytes).setInt32(QueueField.PrivateAperture, PRIVATE_APERTURE, true);
  return bytes;
}

/**
 * For GCN, LLVM makes a called function read the two apertures from the hidden arguments of a null pointer, with
 * `s_mov_b64` of their offset and a load. Such code does what its source says only if they lie at that address.
 */
function mendNullApertures(shader: ComputeShader, space: AddressSpace): void {
  const { words } = shader.code;
  const namesAperture = (word: number, index: number): boolean =>
    (word & ~0x7f_0000) === MOVE_LITERAL_64 && (words[index + 1] & ~4) === HIDDEN_APERTURES;
  const isFree = space.regions.every(({ address }) => address >= HIDDEN_APERTURES + 8);
  if (!isGcn(shader) || !isFree || !words.some(namesAperture)) return;
  space.add("<apertures>", new Uint8Array(Int32Array.of(PRIVATE_APERTURE, SHARED_APERTURE).buffer), HIDDEN_APERTURES);
}

/** Adds the code, the arguments, the dispatch packet and the queue to `space`, which holds the job's own regions. */
export function launchKernel(entry: KernelEntry, arch: string, space: AddressSpace, readFile: ReadFile): Launch {
  const memory = [...space.regions];
  const file = within("kernel.file", () => readFile(entry.file));
  const kernels = within(`kernel.file: ${entry.file}`, () => readKernels(file, arch));
  const kernel = within(`kernel.name: ${entry.file}`, () => kernelNamed(kernels, entry.name));

  const queue = space.add("<queue>", buildQueue());
  const { bytes, dynamicLds } = buildArguments(kernel, entry, { memory, readFile, queueAddress: queue.address });
  const shader = within("kernel", () => kernelShader(kernel, { ...entry, dynamicLds }));
  mendNullApertures(shader, space);
  const argumentBlock = space.add("<arguments>", bytes);
  const codeAddress = space.findRoom(kernel.object.image.length);
  space.add("<code>", relocate(kernel.object, codeAddress), codeAddress);
  const packet = space.add(
    "<dispatch packet>",
    buildPacket(entry, {
      scratchBytes: shader.scratchBytes,
      ldsBytes: fixedLdsBytes(kernel) + dynamicLds,
      descriptorAddress: codeAddress + kernel.descriptorAddress,
      argumentAddress: argumentBlock.address,
    }),
  );

  const userData: number[] = [];
  const point = (index: KernelUserData, { address }: Region): void => {
    userData[index] = lowWord(address);
    userData[index + 1] = highWord(address);
  };
  point(KernelUserData.Arguments, argumentBlock);
  point(KernelUserData.DispatchPacket, packet);
  point(KernelUserData.Queue, queue);
  return {
    shader: withLdsOffsets(shader, kernel.arguments, bytes),
    dispatch: { workgroups: entry.workgroups, userData, codeAddress },
  };
}
