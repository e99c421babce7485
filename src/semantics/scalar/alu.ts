/** The scalar ALU: how operands and SCC reach the meanings in `arithmetic.ts`, and the bitwise instructions. */
import type { Builder } from "../../ir/builder.js";
import { NO_VALUE, type Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Encoding, type Opcode, type OperandType } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { isNonzero, isNonzero64, masked, shiftedRight } from "../bits.js";
import { integerComparison } from "../comparisons.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import { isWide, readValue, readWord, writeSgpr, writeSgprPair } from "../registers.js";
import { BIT_TESTS, KEEPING_SCC, type ScalarMeaning, SETTING_SCC, TESTING_RESULT } from "./arithmetic.js";

type Bitwise = (b: Builder, x: Value, y: Value, scc: Value) => Value;

/** One bit at the bottom of each group of four that has any. */
function occupiedQuads(b: Builder, x: Value): Value {
  const pairs = b.or(x, shiftedRight(b, x, 1));
  return masked(b, b.or(pairs, shiftedRight(b, pairs, 2)), 0x1111_1111);
}

/** These work on each word alone, which keeps the two halves of a lane mask apart. They set SCC if any bit is left. */
const LOGIC: Table<Bitwise> = {
  and: (b, x, y) => b.and(x, y),
  or: (b, x, y) => b.or(x, y),
  xor: (b, x, y) => b.xor(x, y),
  andn1: (b, x, y) => b.and(b.not(x), y),
  andn2: (b, x, y) => b.and(x, b.not(y)),
  orn1: (b, x, y) => b.or(b.not(x), y),
  orn2: (b, x, y) => b.or(x, b.not(y)),
  nand: (b, x, y) => b.not(b.and(x, y)),
  nor: (b, x, y) => b.not(b.or(x, y)),
  xnor: (b, x, y) => b.not(b.xor(x, y)),
  not: (b, x) => b.not(x),
  wqm: (b, x) => b.mul(occupiedQuads(b, x), b.constant(15)),
};

const MOVES: Table<Bitwise> = {
  mov: (_b, x) => x,
  cselect: (b, x, y, scc) => b.select(scc, x, y),
  cmov: (b, x, old, scc) => b.select(scc, x, old),
};

function setScc(m: Machine, meaning: ScalarMeaning, x: Value, y: Value = NO_VALUE, carry: Value = NO_VALUE): void {
  if (m.deferScc) m.deferScc(meaning, x, y, carry);
  else m.writeScalar(State.Scc, meaning(m.b, x, y, carry));
}

function hasAnyBit(b: Builder, low: Value, high: Value): Value {
  return high === NO_VALUE ? isNonzero(b, low) : isNonzero64(b, b.pack(low, high));
}

function writeWords(m: Machine, operand: number, low: Value, high: Value): void {
  writeSgpr(m, operand, 0, low);
  if (high !== NO_VALUE) writeSgpr(m, operand, 1, high);
}

function bitwise({ name, dst: type }: Opcode, meaning: Bitwise, setsScc: boolean): Handler {
  const wide = isWide(type);
  const readsOld = name.startsWith("s_cmov");
  const readsScc = readsOld || name.startsWith("s_cselect");
  const word = (m: Machine, i: Instruction, index: number): Value => {
    const second = readsOld ? i.dst : i.src1;
    const y = second === Operand.None ? NO_VALUE : readWord(m, i, second, type, index);
    return meaning(m.b, readWord(m, i, i.src0, type, index), y, readsScc ? m.readScalar(State.Scc) : NO_VALUE);
  };
  return (m, i) => {
    const low = word(m, i, 0);
    const high = wide ? word(m, i, 1) : NO_VALUE;
    writeWords(m, i.dst, low, high);
    if (setsScc) setScc(m, hasAnyBit, low, high);
  };
}

/** Of a whole mask, `s_wqm` is also a question about each lane's quad. In that form, the mask needn't become a number. */
function wholeQuadMode(opcode: Opcode): Handler {
  const onBits = bitwise(opcode, LOGIC.wqm, true);
  const wide = isWide(opcode.dst);
  return (m, i) => {
    if (m.quadAny === undefined || wide !== (m.waveSize === 64)) return onBits(m, i);
    const word = (index: number): Value => readWord(m, i, i.src0, opcode.dst, index);
    const inQuad = m.quadAny(m.laneBit(word(0), word(wide ? 1 : 0)));
    const low = m.ballot(inQuad, 0);
    const high = wide ? m.ballot(inQuad, 1) : NO_VALUE;
    writeWords(m, i.dst, low, high);
    setScc(m, hasAnyBit, low, high);
  };
}

/** Combines a source with EXEC. `saveexec` leaves the old EXEC in the destination, and `wrexec` the new one. */
function updateExec({ dst: type }: Opcode, meaning: Bitwise, savesOld: boolean): Handler {
  const wide = isWide(type);
  return (m, i) => {
    const oldLow = m.readScalar(Operand.ExecLo);
    const oldHigh = wide ? m.readScalar(Operand.ExecHi) : NO_VALUE;
    const low = meaning(m.b, readWord(m, i, i.src0, type, 0), oldLow, NO_VALUE);
    const high = wide ? meaning(m.b, readWord(m, i, i.src0, type, 1), oldHigh, NO_VALUE) : NO_VALUE;
    writeWords(m, i.dst, savesOld ? oldLow : low, savesOld ? oldHigh : high);
    writeWords(m, Operand.ExecLo, low, high);
    setScc(m, hasAnyBit, low, high);
  };
}

function optionalSource(m: Machine, i: Instruction, operand: number, type: OperandType): Value {
  return operand === Operand.None ? NO_VALUE : readValue(m, i, operand, type);
}

type SourceReader = (m: Machine, i: Instruction) => Value;

/** SOPK's constant stands in for the second source, and so does the destination that `s_bitset` changes. */
function secondSourceOf({ name, encoding, dst, src1 }: Opcode): SourceReader {
  if (name.startsWith("s_bitset")) return (m, i) => readValue(m, i, i.dst, dst);
  if (encoding !== Encoding.Sopk) return (m, i) => optionalSource(m, i, i.src1, src1);
  if (name.endsWith("_u32")) return (m, i) => m.b.constant(i.immediate);
  return (m, i) => m.b.constant((i.immediate << 16) >> 16);
}

const READING_SCC: readonly string[] = ["s_addc_u32", "s_subb_u32", "s_cmovk_i32"];

function arithmetic(opcode: Opcode, result?: ScalarMeaning, scc?: ScalarMeaning | "nonzero"): Handler {
  const readSecond = secondSourceOf(opcode);
  const readsScc = READING_SCC.includes(opcode.name);
  const wide = isWide(opcode.dst);
  return (m, i) => {
    const { b } = m;
    const x = optionalSource(m, i, i.src0, opcode.src0);
    const y = readSecond(m, i);
    const carry = readsScc ? m.readScalar(State.Scc) : NO_VALUE;
    if (result) {
      const value = result(b, x, y, carry);
      if (wide) writeSgprPair(m, i.dst, value);
      else writeSgpr(m, i.dst, 0, value);
      if (scc === "nonzero") setScc(m, wide ? isNonzero64 : isNonzero, value);
    }
    if (typeof scc === "function") setScc(m, scc, x, y, carry);
  };
}

export function scalarAlu(opcode: Opcode): Handler | undefined {
  const { name } = opcode;
  const [, stem, variant] = name.split("_");
  if (variant === "saveexec" || variant === "wrexec") return updateExec(opcode, LOGIC[stem], variant === "saveexec");
  if (stem === "wqm") return wholeQuadMode(opcode);
  if (stem in LOGIC) return bitwise(opcode, LOGIC[stem], true);
  if (stem in MOVES) return bitwise(opcode, MOVES[stem], false);
  if (name in KEEPING_SCC) return arithmetic(opcode, KEEPING_SCC[name]);
  if (name in TESTING_RESULT) return arithmetic(opcode, TESTING_RESULT[name], "nonzero");
  if (name in SETTING_SCC) return arithmetic(opcode, SETTING_SCC[name].result, SETTING_SCC[name].scc);
  const test = BIT_TESTS[name] ?? integerComparison(name);
  return test && arithmetic(opcode, undefined, test);
}
