/** Builds a kernel's argument block from its metadata, as the HSA runtime would. */

import { alignUp } from "../guest/addresses.js";
import { PRIVATE_APERTURE, SHARED_APERTURE } from "../guest/apertures.js";
import type { Region } from "../guest/memory.js";
import { InputError } from "../isa/errors.js";
import { regionNamed } from "./addressSpace.js";
import type { Kernel } from "./codeObject.js";
import { encodeIntegers } from "./elements.js";
import { type ReadFile, readData } from "./jobData.js";
import type { ArgumentEntry, KernelEntry } from "./jobSchema.js";
import type { KernelArgument } from "./kernelMetadata.js";
import { fixedLdsBytes } from "./kernelShader.js";
import { count, within } from "./messages.js";

/** Compilers widen scalar loads, up to 16 dwords, past the last argument. */
const PADDING = 64;

const HOW_TO_PASS: Readonly<Record<string, string>> = {
  global_buffer: 'a pointer, such as {"buffer": "name"}',
  dynamic_shared_pointer: 'LDS, such as {"local": 1024}',
  by_value: 'a value, such as {"u32": [1]}',
};

export interface ArgumentSources {
  readonly memory: readonly Region[];
  readonly readFile: ReadFile;
  readonly queueAddress: number;
}

export interface ArgumentBlock {
  readonly bytes: Uint8Array;
  readonly dynamicLds: number;
}

export function workDimensions({ dimensions, workgroups, workgroupSize }: KernelEntry): number {
  return dimensions ?? Math.max(1, workgroups.findLastIndex((groups, axis) => groups * workgroupSize[axis] > 1) + 1);
}

function integer(value: number | bigint, { size }: KernelArgument): Uint8Array {
  return encodeIntegers("u64", [BigInt(value)]).subarray(0, size);
}

function describe({ kind, size, declaration }: KernelArgument): string {
  return declaration || (kind === "by_value" ? count(size, "byte") : kind === "global_buffer" ? "pointer" : kind);
}

function isHidden({ kind }: KernelArgument): boolean {
  return kind.startsWith("hidden_");
}

/** Hidden arguments that aren't here stay zero: remainders, and services such as printf and device enqueue. */
function hiddenValues(entry: KernelEntry, queueAddress: number, dynamicLds: number): Map<string, number | bigint> {
  const byAxis = (name: string, values: readonly (number | bigint)[]): [string, number | bigint][] =>
    values.map((value, axis) => [`hidden_${name}_${"xyz"[axis]}`, value]);
  return new Map([
    ...byAxis("block_count", entry.workgroups),
    ...byAxis("group_size", entry.workgroupSize),
    ...byAxis("global_offset", entry.globalOffset),
    ["hidden_grid_dims", workDimensions(entry)],
    ["hidden_dynamic_lds_size", dynamicLds],
    ["hidden_private_base", PRIVATE_APERTURE >>> 0],
    ["hidden_shared_base", SHARED_APERTURE >>> 0],
    ["hidden_queue_ptr", queueAddress],
  ]);
}

function wrongKind(wanted: KernelArgument): InputError {
  const how = HOW_TO_PASS[wanted.kind];
  if (!how) return new InputError(`arguments of kind ${wanted.kind} aren't supported`);
  return new InputError(`this argument (${describe(wanted)}) takes ${how}`);
}

function valueBytes(bytes: Uint8Array, wanted: KernelArgument): Uint8Array {
  // A vector of three is as large as one of four, and may be given without its padding.
  const isVectorOfThree = /^\w+3\b/.test(wanted.declaration) && bytes.length * 4 === wanted.size * 3;
  if (bytes.length === wanted.size || isVectorOfThree) return bytes;
  const declared = wanted.declaration ? ` (${wanted.declaration})` : "";
  throw new InputError(`this argument${declared} has ${count(wanted.size, "byte")}, but ${bytes.length} are given`);
}

export function buildArguments(kernel: Kernel, entry: KernelEntry, sources: ArgumentSources): ArgumentBlock {
  const explicit = kernel.arguments.filter((argument) => !isHidden(argument));
  if (explicit.length !== entry.args.length) {
    const takes = `${count(explicit.length, "argument")} (${explicit.map(describe).join(", ")})`;
    throw new InputError(`kernel.args: ${kernel.name} takes ${takes}, but the job gives ${entry.args.length}`);
  }
  let ldsEnd = fixedLdsBytes(kernel) + entry.dynamicLds;

  function encode(given: ArgumentEntry, wanted: KernelArgument): Uint8Array {
    const { buffer, offset, local } = given;
    const data = readData(given, sources.readFile);
    if ([buffer, local, data].filter((part) => part !== undefined).length !== 1) throw wrongKind(wanted);
    if (offset !== undefined && !buffer) throw new InputError("an offset needs a buffer");
    // HIP passes some pointers by value, and records no types that would tell.
    const mayBePointer = wanted.kind === "by_value" && wanted.size === 8 && wanted.declaration === "";
    const holdsPointer = wanted.kind === "global_buffer" || mayBePointer;
    if (buffer !== undefined && holdsPointer) {
      return integer(buffer === null ? 0 : regionNamed(sources.memory, buffer).address + (offset ?? 0), wanted);
    }
    if (local !== undefined && wanted.kind === "dynamic_shared_pointer") {
      const start = alignUp(ldsEnd, wanted.pointeeAlignment);
      ldsEnd = start + local;
      return integer(start, wanted);
    }
    const isRawPointer = wanted.kind === "global_buffer" && data?.type === "u64";
    if (data && (wanted.kind === "by_value" || isRawPointer)) return valueBytes(data.bytes, wanted);
    throw wrongKind(wanted);
  }

  const end = kernel.arguments.reduce((most, { offset, size }) => Math.max(most, offset + size), 0);
  const bytes = new Uint8Array(alignUp(end + PADDING, 256));
  explicit.forEach((wanted, index) => {
    bytes.set(
      within(`kernel.args[${index}]`, () => encode(entry.args[index], wanted)),
      wanted.offset,
    );
  });
  const dynamicLds = ldsEnd - fixedLdsBytes(kernel);
  const hidden = hiddenValues(entry, sources.queueAddress, dynamicLds);
  for (const wanted of kernel.arguments.filter(isHidden)) {
    bytes.set(integer(hidden.get(wanted.kind) ?? 0, wanted), wanted.offset);
  }
  return { bytes, dynamicLds };
}
