/** Tells the compiler what a kernel's metadata says about its arguments. */

import { alignUp } from "../guest/addresses.js";
import { type ArgumentBlock, FIRST_ARGUMENT_WORD, type FixedArgument } from "../guest/argumentBlock.js";
import type { ComputeShader, Size3 } from "../guest/shader.js";
import { viewOf } from "./byteReader.js";
import type { KernelArgument } from "./kernelMetadata.js";

/** These keep a launch block small. What lies beyond them is read from memory, through the address table. */
const MAX_BYTES = 1024;
const MAX_POINTERS = 32;
/** A load of four words may start at the last argument. */
const OVERHANG = 12;

function fitsWord({ offset, size }: KernelArgument): boolean {
  return size > 0 && (offset & 3) + size <= 4;
}

/** A struct that is passed by value may hold pointers too, and a wrong guess costs nothing but time. */
function pointerOffsets(all: readonly KernelArgument[]): number[] {
  const pairsIn = ({ offset, size }: KernelArgument): number[] =>
    Array.from({ length: Math.min(size, MAX_BYTES) >> 3 }, (_, pair) => offset + 8 * pair);
  return ["global_buffer", "by_value"]
    .flatMap((wanted) => all.filter(({ kind }) => kind === wanted).flatMap(pairsIn))
    .filter((offset) => offset % 8 === 0 && offset < MAX_BYTES)
    .slice(0, MAX_POINTERS);
}

/** `ownPointers` are those that the user data has anyway. */
export function layOutArguments(
  all: readonly KernelArgument[],
  size: Size3,
  ownPointers: readonly number[],
): ArgumentBlock {
  const end = all.reduce((most, { offset, size }) => Math.max(most, offset + size), 0);
  const fixed = size.flatMap((value, axis) =>
    all
      .filter((argument) => argument.kind === `hidden_group_size_${"xyz"[axis]}` && fitsWord(argument))
      .map(({ offset, size }): FixedArgument => ({ offset, size, value })),
  );
  return {
    words: Math.min(alignUp(end + OVERHANG, 16), MAX_BYTES) / 4,
    pointers: [...pointerOffsets(all).map((offset) => FIRST_ARGUMENT_WORD + offset / 4), ...ownPointers],
    fixed,
  };
}

/** Builds in where a launch's arguments point into LDS, which its size depends on already. */
export function withLdsOffsets(
  shader: ComputeShader,
  all: readonly KernelArgument[],
  bytes: Uint8Array,
): ComputeShader {
  const block = shader.arguments as ArgumentBlock;
  const offsets = all
    .filter((argument) => argument.kind === "dynamic_shared_pointer" && argument.size === 4 && fitsWord(argument))
    .map(({ offset, size }): FixedArgument => ({ offset, size, value: viewOf(bytes).getUint32(offset, true) }));
  return { ...shader, arguments: { ...block, fixed: [...block.fixed, ...offsets] } };
}
