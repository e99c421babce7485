import type { Instruction } from "./instruction.js";
import { hasTrait, type OperandType, registerCount, Trait } from "./opcode.js";
import { isInlineFloat, isInlineInteger, Operand } from "./operand.js";
import { type Architecture, isGcn } from "./processor.js";

function usesBus(operand: number): boolean {
  if (operand === Operand.None || operand === Operand.Null || operand === Operand.LdsDirect) return false;
  return operand < Operand.FirstVgpr && !isInlineInteger(operand) && !isInlineFloat(operand);
}

/** How many distinct scalar registers and literals a vector ALU instruction reads, named or not. */
export function constantBusReads(instruction: Instruction, arch: Architecture): number {
  const { opcode } = instruction;
  const reads = new Set<string>();
  const read = (operand: number, type: OperandType): void => {
    if (usesBus(operand)) reads.add(`${operand}:${registerCount(type, arch.wave)}`);
  };
  read(instruction.src0, opcode.src0);
  // GCN's v_writelane takes its lane from M0 without the bus.
  if (!(hasTrait(opcode, Trait.LaneSelect) && isGcn(arch) && instruction.src1 === Operand.M0)) {
    read(instruction.src1, opcode.src1);
  }
  read(instruction.src2, opcode.src2);
  if (opcode.name.startsWith("v_div_fmas")) read(Operand.VccLo, "mask");
  if (opcode.name.startsWith("v_movrel")) read(Operand.M0, "b32");
  return reads.size;
}

export function constantBusLimit({ opcode }: Instruction, arch: Architecture): number {
  return isGcn(arch) || /^v_.sh.rev_.64$/.test(opcode.name) ? 1 : 2;
}

/** Why the hardware can't feed a vector ALU instruction its sources, if it can't. */
export function brokenVectorRule(instruction: Instruction, arch: Architecture): string | undefined {
  const reads = constantBusReads(instruction, arch);
  const limit = constantBusLimit(instruction, arch);
  if (reads <= limit) return undefined;
  return `it reads ${reads} scalar registers or literals, and the constant bus carries only ${limit}`;
}
