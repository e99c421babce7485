/** `v_interp_*`: an attribute is `P0 + I * P10 + J * P20`, summed in two steps. */
import { MAX_ATTRIBUTES, Term } from "../../guest/stages.js";
import { access, Space } from "../../ir/access.js";
import { F16_FROM_FMA, F32, F32_FROM_F16 } from "../../ir/floatOperations.js";
import type { Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { halfOf, lowOnes, masked, plus, shiftedRight } from "../bits.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import { readVgpr } from "../registers.js";
import { modified } from "../vector/alu.js";
import { readSource, withSourceSign, writeResult } from "../vector/operands.js";

type Step = (m: Machine, i: Instruction, mode: Value) => Value;

/** A primitive's attribute: P0 and P10 of each channel in turn, and then the four P20s. */
const ATTRIBUTE_BYTES = 48;

/** M0 has the start in bits 15:0, and in 30:16 which of quads 1 to 15 begin a new primitive. */
function termInLds(m: Machine, channel: number, term: Term): Value {
  const { b } = m;
  const m0 = m.readScalar(Operand.M0);
  const starts = b.field(m0, 16, 15);
  const primitive = b.bitCount(b.and(starts, lowOnes(b, shiftedRight(b, m.laneId(), 2))));
  const attribute = b.add(b.mul(plus(b, b.bitCount(starts), 1), b.constant(channel >> 2)), primitive);
  const dword = term === Term.P20 ? 8 + (channel & 3) : 2 * (channel & 3) + Number(term === Term.P10);
  const address = b.add(masked(b, m0, 0xffff), b.mul(attribute, b.constant(ATTRIBUTE_BYTES)));
  return m.load(access(Space.Lds, 4), m.exec(), plus(b, address, 4 * dword));
}

/** Outside a pixel shader, the program has put the terms in LDS itself. */
function termOf(m: Machine, i: Instruction, term: Term): Value {
  return m.shader.stage === "pixel" ? m.attribute(i.target, term) : termInLds(m, i.target, term);
}

function weight(m: Machine, i: Instruction): Value {
  return readSource(m, i, 0, i.src0, "f32");
}

function partialSum(m: Machine, i: Instruction): Value {
  return readSource(m, i, 2, i.src2, "f32");
}

function chosenHalf(m: Machine, i: Instruction, word: Value, mode: Value): Value {
  return m.b.apply(F32_FROM_F16, halfOf(m.b, word, i.has(Flag.High)), mode);
}

function halfTerm(m: Machine, i: Instruction, term: Term, mode: Value): Value {
  return chosenHalf(m, i, termOf(m, i, term), mode);
}

const STEPS: Table<Step> = {
  v_interp_mov_f32: (m, i) => termOf(m, i, i.immediate),
  v_interp_p1_f32: (m, i, mode) =>
    m.b.apply(F32.fma, termOf(m, i, Term.P10), weight(m, i), termOf(m, i, Term.P0), mode),
  v_interp_p2_f32: (m, i, mode) => m.b.apply(F32.fma, termOf(m, i, Term.P20), weight(m, i), partialSum(m, i), mode),
  v_interp_p1ll_f16: (m, i, mode) =>
    m.b.apply(F32.fma, halfTerm(m, i, Term.P10, mode), weight(m, i), halfTerm(m, i, Term.P0, mode), mode),
  v_interp_p1lv_f16: (m, i, mode) => {
    const start = withSourceSign(m.b, i, 2, chosenHalf(m, i, readVgpr(m, i.src2), mode));
    return m.b.apply(F32.fma, halfTerm(m, i, Term.P10, mode), weight(m, i), start, mode);
  },
  v_interp_p2_f16: (m, i, mode) =>
    m.b.apply(F16_FROM_FMA, halfTerm(m, i, Term.P20, mode), weight(m, i), partialSum(m, i), mode),
};

export function interpolation({ name, dst }: Opcode): Handler {
  const step = STEPS[name];
  return (m, i) => {
    if (i.target >= 4 * MAX_ATTRIBUTES) m.unsupported(`a pixel shader has only ${MAX_ATTRIBUTES} attributes`);
    else if (i.immediate > Term.P0) m.unsupported("an attribute has only the terms p0, p10 and p20");
    else writeResult(m, i, i.dst, modified(m, i, dst, step(m, i, m.readScalar(State.Mode))), m.exec());
  };
}
