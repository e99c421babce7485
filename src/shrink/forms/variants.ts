/** The vocabulary of the rules that give an instruction's equivalents. */

import { Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { allOpcodes, instructionSetOf } from "../../isa/opcodes.js";
import type { Architecture } from "../../isa/processor.js";

/** What the code around an instruction allows. */
export interface Context {
  readonly arch: Architecture;
  readonly sccIsDead: boolean;
  /** Nothing reads what it writes to `sdst`. */
  readonly carryIsDead: boolean;
  /** An operation on two NaNs must still give the same one of them. */
  readonly keepsNans: boolean;
}

/** An encodable instruction, with the rules that led to it. */
export interface Variant {
  readonly instruction: Instruction;
  readonly size: number;
  readonly how: readonly string[];
}

/** Gives an instruction that does the same, if it knows one. That need not be shorter, nor legal. */
export interface Rule {
  readonly how: string;
  readonly apply: (instruction: Instruction, context: Context) => Instruction | undefined;
}

export const SOURCES = ["src0", "src1", "src2"] as const;

let byName: Map<string, Opcode> | undefined;

/** By the name that RDNA gives it, on any processor that has it. */
export function opcodeNamed(name: string | undefined, arch: Architecture): Opcode | undefined {
  byName ??= new Map(allOpcodes().map((opcode) => [opcode.name, opcode]));
  const opcode = name === undefined ? undefined : byName.get(name);
  return opcode && instructionSetOf(arch.processor).has(opcode) ? opcode : undefined;
}

export function changed(instruction: Instruction, changes: Partial<Instruction>): Instruction {
  return Object.assign(new Instruction(), instruction, changes);
}

/** The instruction under another opcode, if the processor has that. */
export function renamed(
  instruction: Instruction,
  name: string | undefined,
  arch: Architecture,
  changes: Partial<Instruction> = {},
): Instruction | undefined {
  const opcode = opcodeNamed(name, arch);
  return opcode && changed(instruction, { opcode, ...changes });
}

/** Looks a name up either way in a list of pairs. */
export function partners(...pairs: readonly (readonly [string, string])[]): ReadonlyMap<string, string> {
  return new Map(pairs.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));
}
