import type { Flag, Instruction } from "../instruction.js";
import { Operand } from "../operand.js";

/** `count` bits of a word, from bit `low` up. */
export function bits(word: number, low: number, count: number): number {
  return (word >>> low) & ((1 << count) - 1);
}

export function signedBits(word: number, count: number): number {
  return (word << (32 - count)) >> (32 - count);
}

export function vgprAt(word: number, low: number): number {
  return Operand.FirstVgpr + ((word >>> low) & 0xff);
}

/** An operand's value in a field of `count` bits. An absent operand is stored as zero. */
export function field(operand: number, count: number): number {
  return operand === Operand.None ? 0 : operand & ((1 << count) - 1);
}

/** The flags of one word, each with its bit. */
export type FlagLayout = readonly (readonly [Flag, number])[];

export function readFlags(word: number, layout: FlagLayout): number {
  let flags = 0;
  for (let i = 0; i < layout.length; i++) {
    if ((word >>> layout[i][1]) & 1) flags |= layout[i][0];
  }
  return flags;
}

export function writeFlags(instruction: Instruction, layout: FlagLayout): number {
  let word = 0;
  for (const [flag, bit] of layout) {
    if (instruction.has(flag)) word |= 1 << bit;
  }
  return word;
}
