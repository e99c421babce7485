/** The lifter's numbering of all that a wave holds: scalar operands, then `State`, then these, the VGPRs and the outputs. */

import { Output } from "../guest/stages.js";
import type { Instruction } from "../isa/instruction.js";
import { hasTrait, registerCount, Trait } from "../isa/opcode.js";
import { OPCODES } from "../isa/opcodes.js";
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

let writesExec: boolean[] | undefined;

export class RegisterSet {
  private readonly bits: number[] = new Array(WORDS).fill(0);

  static all(): RegisterSet {
    const set = new RegisterSet();
    set.bits.fill(-1);
    return set;
  }

  has(register: number): boolean {
    return (this.bits[register >> 5] & (1 << register)) !== 0;
  }

  add(first: number, count: number = 1): void {
    const end = Math.min(first + count, REGISTER_COUNT);
    for (let register = first; register < end; register++) this.bits[register >> 5] |= 1 << register;
  }

  addAll(other: RegisterSet): void {
    for (let word = 0; word < WORDS; word++) this.bits[word] |= other.bits[word];
  }

  /** No register from this one up is in the set. */
  end(): number {
    return 32 * (1 + this.bits.findLastIndex((word) => word !== 0));
  }

  isEmpty(): boolean {
    return this.bits.every((word) => word === 0);
  }

  /** What the instruction plainly writes. The lifter notices when that isn't all. */
  addDestinations({ opcode, dst, sdst }: Instruction, wave: WaveSize): void {
    writesExec ??= OPCODES.map((row) => hasTrait(row, Trait.WritesExec) || row.name.includes("exec_b"));
    if (dst >= Operand.FirstVgpr)
      this.add(Register.FirstVector + dst - Operand.FirstVgpr, registerCount(opcode.dst, wave));
    else if (dst >= 0) this.add(dst, registerCount(opcode.dst, wave));
    if (sdst >= 0) this.add(sdst, wave >> 5);
    if (writesExec[opcode.id]) this.add(Operand.ExecLo, wave >> 5);
    this.add(State.Scc);
  }
}
