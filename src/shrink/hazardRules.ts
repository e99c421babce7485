/** The pairs of instructions that the hardware doesn't keep apart by itself, from AMD's manuals, LLVM and ACO. */

import { Flag } from "../isa/instruction.js";
import { Encoding, hasTrait, isVectorAlu, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import type { Family } from "../isa/processor.js";
import { type Access, isScalarAlu, isVectorMemory, touches } from "./effects.js";
import type { Step } from "./program/step.js";

type Test = (step: Step) => boolean;

/** It is open from a `first` to a later `second` until enough wait states have passed, or something closes it. */
export interface Hazard {
  readonly name: string;
  readonly first: Test;
  readonly second: Test;
  /** Whether their registers meet. By default that doesn't matter. */
  readonly meet?: (first: Step, second: Step) => boolean;
  readonly waitStates?: number;
  readonly closedBy?: Test;
}

const VCC: Access = { first: Operand.VccLo, count: 2 };
const EXEC: Access = { first: Operand.ExecLo, count: 2 };
const M0: Access = { first: Operand.M0, count: 1 };
const SCALARS: Access = { first: 0, count: Operand.Zero };

const LGKM_COUNT = 0x3f00;
const DEPCTR_SA_SDST = 0x0001;
const DEPCTR_VM_VSRC = 0x001c;

function named(pattern: RegExp): Test {
  return ({ instruction }) => pattern.test(instruction.opcode.name);
}

const isValu: Test = ({ instruction }) => isVectorAlu(instruction.opcode);
const isSalu: Test = ({ instruction }) => isScalarAlu(instruction.opcode);
const isSmem: Test = ({ instruction }) => instruction.opcode.encoding === Encoding.Smem;
const isVmem: Test = ({ instruction }) => isVectorMemory(instruction.opcode);
const isVmemOrDs: Test = (step) => isVmem(step) || step.instruction.opcode.encoding === Encoding.Ds;
const isNsa: Test = (step) => isVmem(step) && step.instruction.registers.length > 0;

function valuWriting(registers: Access): Test {
  return (step) => isValu(step) && touches(step.effects.writes, registers);
}

function waitsFor(name: string, counter: number): Test {
  return ({ instruction }) => instruction.opcode.name === name && (instruction.immediate & counter) === 0;
}

export function waitsForScalarLoads({ instruction }: Step): boolean {
  const { opcode, src0, immediate } = instruction;
  if (opcode.name === "s_waitcnt_lgkmcnt") return src0 === Operand.Null && immediate === 0;
  return opcode.name === "s_waitcnt" && (immediate & LGKM_COUNT) === 0;
}

function feeds(writer: Step, reader: Step, within: Access = SCALARS): boolean {
  return writer.effects.writes.some((write) => touches([write], within) && touches(reader.effects.reads, write));
}

/** A memory instruction also reads EXEC, and may read M0. */
function feedsMemory(writer: Step, reader: Step): boolean {
  return feeds(writer, reader) || touches(writer.effects.writes, EXEC) || touches(writer.effects.writes, M0);
}

const SET_REGISTER: Hazard = { name: "s_setreg", first: named(/^s_setreg/), second: () => true, waitStates: 2 };

const GCN: readonly Hazard[] = [
  SET_REGISTER,
  {
    name: "a vector instruction's SGPR read by a memory instruction",
    first: valuWriting(SCALARS),
    second: (step) => isVmem(step) || isSmem(step),
    meet: feedsMemory,
    waitStates: 5,
  },
  {
    name: "a vector instruction's SGPR read as a lane's number",
    first: valuWriting(SCALARS),
    second: named(/^v_(read|write)lane/),
    meet: (first, { instruction }) => touches(first.effects.writes, { first: instruction.src1, count: 1 }),
    waitStates: 4,
  },
  { name: "vcc read by v_div_fmas", first: valuWriting(VCC), second: named(/^v_div_fmas/), waitStates: 4 },
  {
    name: "vcc read as a number",
    first: valuWriting(VCC),
    second: (step) => {
      const { opcode } = step.instruction;
      const numbers = step.effects.reads.filter(({ field }) => field !== "src2" || opcode.src2 !== "mask");
      return isValu(step) && touches(numbers, VCC);
    },
    waitStates: 1,
  },
  {
    name: "vccz or execz read as a number",
    first: (step) => valuWriting(VCC)(step) || valuWriting(EXEC)(step),
    second: ({ instruction: { src0, src1, src2 } }) =>
      [src0, src1, src2].some((source) => source === Operand.Vccz || source === Operand.Execz),
    waitStates: 5,
  },
  {
    name: "M0 read after its write",
    first: (step) => touches(step.effects.writes, M0),
    second: (step) =>
      step.instruction.has(Flag.Lds) ||
      step.instruction.src0 === Operand.LdsDirect ||
      /^(ds_|v_interp|._movrel|s_sendmsg|s_ttrace)/.test(step.instruction.opcode.name),
    waitStates: 1,
  },
  {
    name: "a wide store's data overwritten",
    first: (step) =>
      isVmem(step) && step.effects.reads.some(({ first, count }) => first === step.instruction.src0 && count > 2),
    second: isValu,
    meet: (store, writer) => feeds(writer, store, { first: store.instruction.src0, count: 4 }),
    waitStates: 1,
  },
];

/** With XNACK, a run of memory instructions may be replayed, so none may overwrite what another reads. */
function replayed(isMember: Test): Hazard {
  const any = { first: 0, count: 512 };
  return {
    name: "a clause that can't be replayed",
    first: isMember,
    second: isMember,
    meet: (first, second) => feeds(first, second, any) || feeds(second, first, any),
    closedBy: (step) => !isMember(step),
  };
}

const RDNA_1: readonly Hazard[] = [
  SET_REGISTER,
  replayed(isSmem),
  replayed(isVmem),
  {
    name: "a memory instruction's SGPR overwritten",
    first: isVmemOrDs,
    second: (step) => (isSalu(step) || isSmem(step)) && touches(step.effects.writes, SCALARS),
    meet: (reader, writer) => feedsMemory(writer, reader),
    closedBy: (step) =>
      isValu(step) || waitsFor("s_waitcnt", 0xffff)(step) || waitsFor("s_waitcnt_depctr", DEPCTR_VM_VSRC)(step),
  },
  {
    name: "a scalar load's SGPR overwritten by a vector instruction",
    first: isSmem,
    second: valuWriting(SCALARS),
    meet: (reader, writer) => feeds(writer, reader),
    closedBy: (step) => {
      const { encoding, name } = step.instruction.opcode;
      return waitsForScalarLoads(step) || (encoding < Encoding.Sopp && !/^s_(waitcnt|version)/.test(name));
    },
  },
  {
    name: "v_permlane after v_cmpx",
    first: valuWriting(EXEC),
    second: named(/^v_permlane/),
    closedBy: (step) => isValu(step) && step.instruction.opcode.name !== "v_nop",
  },
  {
    name: "EXEC written by a vector instruction after a scalar one read it",
    first: (step) => !isValu(step) && touches(step.effects.reads, EXEC),
    second: valuWriting(EXEC),
    closedBy: (step) => valuWriting(SCALARS)(step) || waitsFor("s_waitcnt_depctr", DEPCTR_SA_SDST)(step),
  },
  { name: "a buffer access after NSA", first: isNsa, second: named(/^t?buffer_/), waitStates: 1 },
  { name: "NSA after v_writelane", first: named(/^v_writelane/), second: isNsa, waitStates: 1 },
  {
    name: "s_denorm_mode after a float atomic",
    first: ({ instruction: { opcode } }) => hasTrait(opcode, Trait.Atomic) && opcode.name.includes("_atomic_f"),
    second: named(/^s_denorm_mode/),
    waitStates: 3,
    closedBy: isValu,
  },
];

export const HAZARDS: Readonly<Record<Family, readonly Hazard[]>> = {
  gfx7: GCN,
  "gfx10.1": RDNA_1,
  "gfx10.3": [SET_REGISTER],
};
