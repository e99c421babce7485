/** One numbering for all of a wave's registers: `Operand`'s, with `State` in the place of the inline constants. */

import type { Wave } from "../interpreter/wave.js";
import type { WaveMachine } from "../interpreter/waveMachine.js";
import { Operand } from "../isa/operand.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import { printRegister } from "../isa/text/registers.js";
import { State } from "../semantics/machine.js";

export function isVector(register: number): boolean {
  return register >= Operand.FirstVgpr;
}

export function registerName(register: number, arch: Architecture): string {
  if (register === State.Scc) return "scc";
  return register === State.Mode ? "mode" : printRegister(register, 1, isGcn(arch));
}

export function wordIn(wave: Wave, { b }: WaveMachine, register: number, lane: number): number {
  return isVector(register) ? b.wordOf(wave.vectors.read(register - Operand.FirstVgpr), lane) : wave.scalars[register];
}

/** A lane's bit of the mask that starts at `register`. */
export function bitIn(scalars: ArrayLike<number>, register: number, lane: number): number {
  return (scalars[register + (lane >> 5)] >> lane) & 1;
}

export function hexWord(word: number): string {
  return (word >>> 0).toString(16).padStart(8, "0");
}

const WORD = new Int32Array(1);
const FLOAT = new Float32Array(WORD.buffer);

/** The fewest digits that give the f32 back. */
export function floatText(word: number): string {
  WORD[0] = word;
  const [value] = FLOAT;
  if (value === 0 || !Number.isFinite(value)) return Object.is(value, -0) ? "-0" : String(value);
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

/** Registers have no type, so a word is taken for a float if it is one of an everyday size. */
export function likelyText(word: number): string | undefined {
  if (Math.abs(word | 0) < 1 << 24) return String(word | 0);
  const exponent = (word >>> 23) & 0xff;
  if (exponent < 127 - 30 || exponent > 127 + 30) return undefined;
  const text = floatText(word);
  return text.includes(".") || text.includes("e") ? text : `${text}.0`;
}

export function showWord(word: number): string {
  const likely = likelyText(word);
  return `0x${hexWord(word)}${likely === undefined ? "" : ` (${likely})`}`;
}
