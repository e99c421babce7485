import { Encoding, hasTrait, Immediate, type Opcode, registerCount, Trait } from "../opcode.js";
import type { Architecture } from "../processor.js";
import { immediateSlot } from "./immediates.js";
import { constant, registers, source, Takes, Wraps } from "./operands.js";
import { type Slot, type Syntax, those } from "./syntax.js";

/** Their source is an address or names a register, so a constant makes no sense. */
const REGISTER_SOURCE = /^s_(setpc|rfe|movrels_|cbranch_join)/;

function sources(opcode: Opcode, arch: Architecture): Slot[] {
  const anything = Takes.ScalarSource | (opcode.name === "s_cbranch_g_fork" ? 0 : Takes.Literal);
  const register = Takes.ScalarRegister | (opcode.src0 === "b32" ? Takes.ReadOnly : 0);
  const takes = REGISTER_SOURCE.test(opcode.name) ? register : anything;
  const types = [opcode.src0, opcode.src1].filter((type) => type !== "none");
  return types.map((type, index) => source(index, type, takes, Wraps.Nothing, arch));
}

export function scalarSyntax(opcode: Opcode, arch: Architecture, brief: boolean): Syntax {
  const register = (field: "dst" | "src0"): Slot | false =>
    opcode[field] !== "none" && registers(field, Takes.ScalarRegister, registerCount(opcode[field], arch.wave), arch);
  if (opcode.encoding !== Encoding.Sopk && opcode.encoding !== Encoding.Sopp) {
    return { operands: those(register("dst"), ...sources(opcode, arch)), modifiers: [] };
  }
  const first = hasTrait(opcode, Trait.Constant0) ? constant(0, "b32") : register("dst") || register("src0");
  const immediate =
    !brief && opcode.immediate !== Immediate.None && immediateSlot(opcode.immediate, arch.processor.family);
  const writesHardware = opcode.immediate === Immediate.HardwareRegister && opcode.dst === "none";
  return { operands: writesHardware ? those(immediate, first) : those(first, immediate), modifiers: [] };
}
