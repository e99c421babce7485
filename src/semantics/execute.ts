import type { Instruction } from "../isa/instruction.js";
import { Encoding, hasTrait, type Opcode, Trait } from "../isa/opcode.js";
import { OPCODE_COUNT } from "../isa/opcodes.js";
import { imageMemory } from "./images/index.js";
import type { Handler, Machine } from "./machine.js";
import { bufferMemory } from "./memory/buffer.js";
import { flatMemory } from "./memory/flat.js";
import { dataShare } from "./memory/lds.js";
import { scalarMemory } from "./memory/scalar.js";
import { rayIntersection } from "./rays/index.js";
import type { Refusal, Support } from "./refusal.js";
import { RELATIVE_MOVES } from "./relative.js";
import { scalarAlu } from "./scalar/alu.js";
import { BRANCH_STACK } from "./scalar/branchStack.js";
import { CONTROL } from "./scalar/control.js";
import { HARDWARE_REGISTERS } from "./scalar/hardwareRegisters.js";
import { exportValues } from "./stages/exports.js";
import { interpolation } from "./stages/interpolation.js";
import { vectorAlu } from "./vector/alu.js";
import { LANE_OPERATIONS } from "./vector/lanes.js";
import { maySkip, unlessSkipped } from "./vectorSkip.js";

export const NO_MEANING: Refusal = { cause: "this instruction isn't supported yet" };

function byEncoding(opcode: Opcode): Support {
  switch (opcode.encoding) {
    case Encoding.Sop2:
    case Encoding.Sopk:
    case Encoding.Sop1:
    case Encoding.Sopc:
    case Encoding.Sopp:
      return scalarAlu(opcode);
    case Encoding.Vop2:
    case Encoding.Vop1:
    case Encoding.Vopc:
    case Encoding.Vop3:
    case Encoding.Vop3p:
    case Encoding.Vintrp:
      return opcode.name.startsWith("v_interp_") ? interpolation(opcode) : vectorAlu(opcode);
    case Encoding.Smem:
      return scalarMemory(opcode);
    case Encoding.Ds:
      return dataShare(opcode);
    case Encoding.Flat:
    case Encoding.Global:
    case Encoding.Scratch:
      return flatMemory(opcode);
    case Encoding.Mubuf:
    case Encoding.Mtbuf:
      return bufferMemory(opcode);
    case Encoding.Mimg:
      return hasTrait(opcode, Trait.Ray) ? rayIntersection(opcode) : imageMemory(opcode);
    case Encoding.Exp:
      return exportValues;
  }
}

/** How an opcode is carried out, or why it isn't. */
export function supportFor(opcode: Opcode): Handler | Refusal {
  const { name } = opcode;
  const named =
    CONTROL[name] ?? BRANCH_STACK[name] ?? HARDWARE_REGISTERS[name] ?? RELATIVE_MOVES[name] ?? LANE_OPERATIONS[name];
  return named ?? byEncoding(opcode) ?? NO_MEANING;
}

/** Filled as opcodes are met, since a shader uses few of them. */
const handlers: (Handler | undefined)[] = new Array(OPCODE_COUNT).fill(undefined);

function makeHandler(opcode: Opcode): Handler {
  const support = supportFor(opcode);
  const handler: Handler = typeof support === "function" ? support : (m) => m.unsupported(support.cause);
  handlers[opcode.id] = handler;
  return handler;
}

/** Does to the machine what the instruction means. */
export function execute(machine: Machine, instruction: Instruction): void {
  const { opcode } = instruction;
  const handler = handlers[opcode.id] ?? makeHandler(opcode);
  if (maySkip(machine, instruction)) unlessSkipped(machine, instruction, handler);
  else handler(machine, instruction);
}
