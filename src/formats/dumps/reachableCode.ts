import type { Code } from "../../isa/code.js";
import { BlockExit, type ControlFlow, findControlFlow } from "../../isa/controlFlow.js";
import { decode } from "../../isa/decode.js";
import { Flag, Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, type OperandType, registerCount, Trait } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";
import { addressCount, baseCount, dataCount } from "../../isa/widths.js";

/** Code as one architecture reads it. */
export interface Reading {
  readonly code: Code;
  readonly architecture: Architecture;
  readonly flow: ControlFlow;
}

const SOP1_PREFIX = 0b1_0111_1101;
const SOP1_OPCODE = 0xff << 8;
const S_MOV_B64 = 4 << 8;
const MAX_OPEN_CALLS = 16;

/** A call of code that isn't there, such as a fetch shader, is read as a move, so that what follows it is seen too. */
export function readCode(given: Code, architecture: Architecture): Reading {
  let code = given;
  for (let round = 0; ; round++) {
    const flow = findControlFlow(code, architecture);
    const open = flow.blocks.filter(
      ({ exit, targets, end }) =>
        exit === BlockExit.Call && targets.length === 0 && code.words[end / 4 - 1] >>> 23 === SOP1_PREFIX,
    );
    if (open.length === 0 || round === MAX_OPEN_CALLS) return { code, architecture, flow };
    const words = code.words.slice();
    for (const { end } of open) words[end / 4 - 1] = (words[end / 4 - 1] & ~SOP1_OPCODE) | S_MOV_B64;
    code = { ...code, words };
  }
}

/** Visits the reachable instructions in the order of their pcs. The instruction object is reused. */
export function eachInstruction(reading: Reading, visit: (instruction: Instruction, block: number) => void): void {
  const instruction = new Instruction();
  for (const [block, { start, end }] of reading.flow.blocks.entries()) {
    for (let pc = start; pc < end; pc += instruction.size) {
      if (!decode(reading.code.words, pc, reading.architecture, instruction)) break;
      visit(instruction, block);
    }
  }
}

/** `address` is a pointer or a descriptor. A lane mask is given by its first register, as its width may be unknown. */
export type Role = "value" | "mask" | "address";
export type RegisterVisitor = (first: number, count: number, role: Role) => void;

function visitTyped(operand: number, type: OperandType, visit: RegisterVisitor): void {
  if (operand === Operand.None || type === "none") return;
  visit(operand, registerCount(type, 32), type === "mask" ? "mask" : "value");
}

function hasDataField({ opcode: { encoding } }: Instruction): boolean {
  return encoding === Encoding.Mimg || encoding === Encoding.Mubuf || encoding === Encoding.Mtbuf;
}

/** The operands that an instruction reads by its fields, constants included. */
export function eachRead(i: Instruction, visit: RegisterVisitor): void {
  const { opcode } = i;
  if (opcode.encoding === Encoding.Exp) {
    const shift = Number(i.has(Flag.Compressed));
    for (let channel = 0; channel < 4; channel++)
      if ((i.channels >> channel) & 1) visit(i.registers[channel >> shift], 1, "value");
    return;
  }
  if (!hasDataField(i)) visitTyped(i.src0, opcode.src0, visit);
  else if (i.src0 !== Operand.None) visit(i.src0, dataCount(i), "value");
  visitTyped(i.src1, opcode.src1, visit);
  visitTyped(i.src2, opcode.src2, visit);
  if (i.base !== Operand.None) visit(i.base, baseCount(i), "address");
  if (hasTrait(opcode, Trait.Sampler)) visit(i.sampler, 4, "address");
  if (i.soffset !== Operand.None) visit(i.soffset, 1, "value");
  if (i.registers.length > 0) for (const register of i.registers) visit(register, 1, "value");
  else if (i.address !== Operand.None) visit(i.address, addressCount(i), "value");
}

export function eachWrite(i: Instruction, visit: RegisterVisitor): void {
  if (!hasDataField(i)) visitTyped(i.dst, i.opcode.dst, visit);
  else if (i.dst !== Operand.None) visit(i.dst, dataCount(i), "value");
  visitTyped(i.sdst, i.opcode.sdst, visit);
}
