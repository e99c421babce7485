import type { Code } from "../../isa/code.js";
import { Operand } from "../../isa/operand.js";
import type { Architecture } from "../../isa/processor.js";
import { eachInstruction, eachRead, eachWrite, type RegisterVisitor, readCode } from "./reachableCode.js";

export interface RegisterUse {
  readonly instructions: number;
  /** Up to the last that the reachable code names. */
  readonly sgprs: number;
  readonly vgprs: number;
}

export function registerUse(code: Code, architecture: Architecture): RegisterUse {
  const reading = readCode(code, architecture);
  let sgprs = 0;
  let vgprs = 0;
  const visit: RegisterVisitor = (first, count, role) => {
    const end = first + (role === "mask" ? architecture.wave / 32 : count);
    if (first >= Operand.FirstVgpr) vgprs = Math.max(vgprs, end - Operand.FirstVgpr);
    else if (first <= Operand.LastSgpr) sgprs = Math.max(sgprs, Math.min(end, Operand.LastSgpr + 1));
  };
  eachInstruction(reading, (instruction) => {
    eachRead(instruction, visit);
    eachWrite(instruction, visit);
  });
  return { instructions: reading.flow.instructions, sgprs, vgprs };
}
