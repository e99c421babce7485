/** The lifter's numbering of all that a wave holds: scalar operands, then `State`, then these, the VGPRs and the outputs. */

import { Output } from "../guest/stages.js";
import { intTable } from "../ir/sideTables.js";
import type { Instruction } from "../isa/instruction.js";
import { hasTrait, type Opcode, registerCount, Trait } from "../isa/opcode.js";
import { OPCODE_COUNT } from "../isa/opcodes.js";
import { Operand } from "../isa/operand.js";
import type { WaveSize } from "../isa/processor.js";
import { State } from "../semantics/machine.js";

export const enum Register {
  /** The pc that the last jump through registers went to, and the pc of that jump. */
  JumpTarget = 136,
  JumpSource,
  FirstVector,
  /** One more VGPR, for an `Instrument`. */
  Spare = FirstVector + 256,
  /** Only vertex and pixel shaders have the `Output`s. */
  FirstOutput,
}

export const REGISTER_COUNT: number = Register.FirstOutput + Output.Count;

const WORDS = Math.ceil(REGISTER_COUNT / 32);

/** By opcode, as they are met. */
const execWriters: (boolean | undefined)[] = new Array(OPCODE_COUNT).fill(undefined);

function writesExec(opcode: Opcode): boolean {
  execWriters[opcode.id] ??= hasTrait(opcode, Trait.WritesExec) || opcode.name.includes("exec_b");
  return execWriters[opcode.id] === true;
}

export class RegisterSet {
  private readonly bits: Int32Array = intTable(WORDS);

  static all(): RegisterSet {
    const set = new RegisterSet();
    set.bits.fill(-1);
    return set;
  }

  /** The first member from this register up, or `REGISTER_COUNT`. */
  next(register: number): number {
    for (let word = register >> 5, mask = -1 << register; word < WORDS; word++, mask = -1) {
      const bits = this.bits[word] & mask;
      if (bits !== 0) return Math.min(32 * word + 31 - Math.clz32(bits & (0 - bits)), REGISTER_COUNT);
    }
    return REGISTER_COUNT;
  }

  clear(): void {
    for (let word = 0; word < WORDS; word++) this.bits[word] = 0;
  }

  /** Adds the registers below `end` that hold different values. */
  addDifferences(one: Int32Array, other: Int32Array, end: number): void {
    const { bits } = this;
    for (let register = 0; register < end; register++) {
      if (one[register] !== other[register]) bits[register >> 5] |= 1 << register;
    }
  }

  add(first: number, count: number = 1): void {
    const end = Math.min(first + count, REGISTER_COUNT);
    for (let register = first; register < end; register++) this.bits[register >> 5] |= 1 << register;
  }

  addAll(other: RegisterSet): void {
    for (let word = 0; word < WORDS; word++) this.bits[word] |= other.bits[word];
  }

  isEmpty(): boolean {
    return this.next(0) === REGISTER_COUNT;
  }

  /** What the instruction plainly writes. The lifter notices when that isn't all. */
  addDestinations({ opcode, dst, sdst }: Instruction, wave: WaveSize): void {
    if (dst >= Operand.FirstVgpr)
      this.add(Register.FirstVector + dst - Operand.FirstVgpr, registerCount(opcode.dst, wave));
    else if (dst >= 0) this.add(dst, registerCount(opcode.dst, wave));
    if (sdst >= 0) this.add(sdst, wave >> 5);
    if (writesExec(opcode)) this.add(Operand.ExecLo, wave >> 5);
    this.add(State.Scc);
  }
}
