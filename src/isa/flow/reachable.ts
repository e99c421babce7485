import { decode, plainSizeAt } from "../decode.js";
import { Instruction } from "../instruction.js";
import { Immediate, type Opcode } from "../opcode.js";
import { instructionSetOf, OPCODE_COUNT } from "../opcodes.js";
import { Operand } from "../operand.js";
import type { Architecture } from "../processor.js";

/** What an instruction does to the pc, as far as its own words tell. */
export const enum Transfer {
  None,
  Jump,
  Branch,
  DirectCall,
  CallRegister,
  JumpRegister,
  /** Goes on, or to the address in a register. */
  ForkRegister,
  /** Goes on, or to the side of a fork that waits on the branch stack. */
  Join,
  Stop,
  /** Stops if the lowest bit of its immediate is set. */
  MaybeStop,
}

function classify({ name, immediate }: Opcode): Transfer {
  if (name === "s_branch") return Transfer.Jump;
  if (name === "s_call_b64") return Transfer.DirectCall;
  if (immediate === Immediate.Branch) return Transfer.Branch;
  if (name === "s_swappc_b64") return Transfer.CallRegister;
  if (name === "s_setpc_b64") return Transfer.JumpRegister;
  if (name === "s_setkill" || name === "s_sethalt") return Transfer.MaybeStop;
  if (name === "s_cbranch_g_fork") return Transfer.ForkRegister;
  if (name === "s_cbranch_join") return Transfer.Join;
  return /^(s_endpgm|s_trap|s_rfe|s_sendmsghalt|s_code_end|v_illegal)/.test(name) ? Transfer.Stop : Transfer.None;
}

/** By opcode, as they are met. */
const transfers: Int8Array = new Int8Array(OPCODE_COUNT).fill(-1);

export function transferOf({ opcode, immediate, dst }: Instruction): Transfer {
  if (transfers[opcode.id] < 0) transfers[opcode.id] = classify(opcode);
  const transfer: Transfer = transfers[opcode.id];
  if (transfer === Transfer.MaybeStop) return immediate & 1 ? Transfer.Stop : Transfer.None;
  return transfer === Transfer.CallRegister && dst === Operand.Null ? Transfer.JumpRegister : transfer;
}

/** Each word's mark: the size in words and the `Transfer` of the instruction that starts there, and two flags. */
const SIZE_MASK = 0x7;
const TRANSFER_SHIFT = 3;
const TRANSFER_MASK = 0xf;
const STARTS_BLOCK = 1 << 7;
const UNDECODABLE = 1 << 8;

/** The instructions that are known to be reachable, and where blocks start among them. It only grows. */
export class Reachable {
  /** In the order in which they were found. */
  readonly starts: number[] = [];
  /** Block starts that cut a run of instructions that was already known. */
  readonly cuts: number[] = [];
  instructions = 0;
  /** Whether there are calls or jumps through registers, which only dataflow can follow. */
  needsDataflow = false;
  private readonly marks: number[];
  private readonly instruction = new Instruction();

  constructor(
    private readonly words: Int32Array,
    private readonly arch: Architecture,
  ) {
    this.marks = new Array(words.length).fill(0);
  }

  contains(pc: number): boolean {
    return pc >= 0 && pc < this.words.length * 4 && (pc & 3) === 0;
  }

  startsBlock(pc: number): boolean {
    return (this.marks[pc >> 2] & STARTS_BLOCK) !== 0;
  }

  /** In bytes; 0 where no instruction was found. */
  sizeAt(pc: number): number {
    return (this.marks[pc >> 2] & SIZE_MASK) * 4;
  }

  transferAt(pc: number): Transfer {
    return (this.marks[pc >> 2] >> TRANSFER_SHIFT) & TRANSFER_MASK;
  }

  /** Where the branch or direct call at `pc` leads. */
  targetAt(pc: number): number {
    return pc + 4 + ((this.words[pc >> 2] << 16) >> 14);
  }

  /** The pc of a block's last instruction, or of the word that is none. */
  lastOf(start: number): number {
    for (let pc = start; ; ) {
      const next = pc + this.sizeAt(pc);
      if (next === pc || this.transferAt(pc) !== Transfer.None || !this.contains(next)) return pc;
      if (this.startsBlock(next)) return pc;
      pc = next;
    }
  }

  /** Adds all that direct branches reach from `pc`. It stops at calls, since they need not return. */
  explore(pc: number): void {
    let done = this.starts.length;
    this.addStart(pc);
    while (done < this.starts.length) this.decodeRun(this.starts[done++]);
  }

  private addStart(pc: number): void {
    if (!this.contains(pc) || this.startsBlock(pc)) return;
    if (this.marks[pc >> 2] !== 0) this.cuts.push(pc);
    this.marks[pc >> 2] |= STARTS_BLOCK;
    this.starts.push(pc);
  }

  private decodeRun(start: number): void {
    const { marks, instruction } = this;
    const set = instructionSetOf(this.arch.processor);
    for (let pc = start, size = 0; this.contains(pc); pc += size) {
      if ((marks[pc >> 2] & ~STARTS_BLOCK) !== 0) {
        this.addStart(pc);
        return;
      }
      const plainSize = plainSizeAt(this.words, pc >> 2, set);
      if (plainSize === 0 && !decode(this.words, pc, this.arch, instruction)) {
        marks[pc >> 2] |= UNDECODABLE;
        return;
      }
      size = plainSize || instruction.size;
      const transfer = plainSize === 0 ? transferOf(instruction) : Transfer.None;
      marks[pc >> 2] |= (size >> 2) | (transfer << TRANSFER_SHIFT);
      this.instructions++;
      if (transfer === Transfer.None) continue;
      if (transfer === Transfer.Jump || transfer === Transfer.Branch) this.addStart(instruction.branchTarget);
      if (transfer === Transfer.Branch) this.addStart(pc + instruction.size);
      if (transfer >= Transfer.DirectCall && transfer <= Transfer.Join) this.needsDataflow = true;
      return;
    }
  }
}
