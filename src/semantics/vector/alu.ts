/** Joins the tables of vector meanings to the operand and result paths. */
import { NO_VALUE, type Value } from "../../ir/operations.js";
import { Flag, Form, type Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, type Opcode, type OperandType, Trait } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { halfOf, joinHalves } from "../bits.js";
import { integerComparison } from "../comparisons.js";
import { applyOutputModifiers, FLOAT_MEANINGS, outputMode } from "../floats/index.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Meaning, MeaningWithVcc, MixedMeaning, VectorMeanings } from "../meaning.js";
import { readMask, readVgpr, readWord, writeMask, writeVgpr } from "../registers.js";
import { slidingDistancesToWords } from "./bytes.js";
import { enabledLanes } from "./dpp.js";
import { INTEGER_MEANINGS } from "./integers.js";
import { readHalf, readMixedSource, readSource, writeHalf, writeResult } from "./operands.js";

/** What the tables say of one opcode. */
interface Row {
  readonly result: MeaningWithVcc;
  readonly clamped?: Meaning;
  readonly onGcn?: Meaning;
  readonly mask?: Meaning;
  readonly readsMode: boolean;
  readonly readsVcc?: boolean;
}

function modeFor(m: Machine, readsMode: boolean): Value {
  return readsMode ? m.readScalar(State.Mode) : NO_VALUE;
}

/** GCN's `clamp` acts on floats alone. */
function meaningOf(m: Machine, row: Row, i: Instruction): MeaningWithVcc {
  if (m.isGcn) return row.onGcn ?? row.result;
  return row.clamped && i.has(Flag.Clamp) ? row.clamped : row.result;
}

export function modified(m: Machine, i: Instruction, type: OperandType, value: Value): Value {
  const clamp = i.has(Flag.Clamp);
  if (i.omod === 0 && !clamp) return value;
  const { b } = m;
  if (type === "pkf16") {
    return joinHalves(b, modified(m, i, "f16", halfOf(b, value, false)), modified(m, i, "f16", halfOf(b, value, true)));
  }
  if (type !== "f16" && type !== "f32" && type !== "f64") return value;
  return applyOutputModifiers(b, type, value, i.omod, clamp, outputMode(b, i.opcode.name, m.readScalar(State.Mode)));
}

function plain({ dst, src0, src1, src2 }: Opcode, row: Row): Handler {
  return (m, i) => {
    const { b } = m;
    const x = readSource(m, i, 0, i.src0, src0);
    const y = readSource(m, i, 1, i.src1, src1);
    const z = readSource(m, i, 2, i.src2, src2);
    const vcc = row.readsVcc ? readMask(m, i, Operand.VccLo) : NO_VALUE;
    const mode = modeFor(m, row.readsMode);
    const enabled = enabledLanes(m, i);
    writeResult(m, i, i.dst, modified(m, i, dst, meaningOf(m, row, i)(b, x, y, z, mode, vcc)), enabled);
    if (row.mask && i.sdst !== Operand.Null) writeMask(m, i.sdst, b.both(enabled, row.mask(b, x, y, z, mode)));
  };
}

function isWord(type: OperandType): boolean {
  return type === "f32" || type === "b32";
}

function isUnmodified(i: Instruction): boolean {
  return i.form <= Form.E64 && (i.abs | i.neg | i.omod | i.flags) === 0;
}

/** Most instructions take and give whole words and have no modifier, so they skip all that `plain` looks for. */
function onWords(opcode: Opcode, row: Row): Handler {
  const { dst, src0, src1, src2 } = opcode;
  const { result, readsMode } = row;
  const general = plain(opcode, row);
  const sources = [src0, src1, src2].filter((type) => type !== "none");
  if (src0 === "none" || ![dst, ...sources].every(isWord) || row.mask || row.readsVcc || row.onGcn) return general;
  return (m, i) => {
    if (!isUnmodified(i)) return general(m, i);
    const x = readWord(m, i, i.src0, "b32", 0);
    const y = i.src1 === Operand.None ? NO_VALUE : readWord(m, i, i.src1, "b32", 0);
    const z = i.src2 === Operand.None ? NO_VALUE : readWord(m, i, i.src2, "b32", 0);
    const enabled = m.exec();
    writeVgpr(m, i.dst, result(m.b, x, y, z, modeFor(m, readsMode), NO_VALUE), enabled);
  };
}

function packed({ dst, src0, src1, src2 }: Opcode, row: Row): Handler {
  const halfType = dst === "pkf16" ? "f16" : "b16";
  const half = (m: Machine, i: Instruction, high: boolean): Value => {
    const x = readHalf(m, i, 0, i.src0, src0, high);
    const y = readHalf(m, i, 1, i.src1, src1, high);
    const z = readHalf(m, i, 2, i.src2, src2, high);
    return modified(m, i, halfType, meaningOf(m, row, i)(m.b, x, y, z, modeFor(m, row.readsMode), NO_VALUE));
  };
  return (m, i) => writeResult(m, i, i.dst, joinHalves(m.b, half(m, i, false), half(m, i, true)), enabledLanes(m, i));
}

function mixed({ name }: Opcode, meaning: MixedMeaning): Handler {
  const type = name.endsWith("_f32") ? "f32" : "f16";
  const high = name.includes("mixhi");
  return (m, i) => {
    const x = readMixedSource(m, i, 0, i.src0);
    const y = readMixedSource(m, i, 1, i.src1);
    const z = readMixedSource(m, i, 2, i.src2);
    const value = modified(m, i, type, meaning(m.b, x, y, z, m.readScalar(State.Mode), i.opSelHi));
    if (type === "f32") writeResult(m, i, i.dst, value, m.exec());
    else writeHalf(m, i.dst, value, high, m.exec());
  };
}

function compare(opcode: Opcode): Handler | undefined {
  const { name, src0, src1 } = opcode;
  const writesExec = hasTrait(opcode, Trait.WritesExec);
  const ofFloats = FLOAT_MEANINGS.plain[name.replace(/^(v_cmps?)x_/, "$1_")];
  const meaning: Meaning | undefined = ofFloats ?? integerComparison(name);
  if (!meaning) return undefined;
  return (m, i) => {
    const x = readSource(m, i, 0, i.src0, src0);
    const y = readSource(m, i, 1, i.src1, src1);
    const holds = m.b.both(enabledLanes(m, i), meaning(m.b, x, y, NO_VALUE, modeFor(m, meaning === ofFloats)));
    if (i.sdst !== Operand.None) writeMask(m, i.sdst, holds);
    if (writesExec) writeMask(m, Operand.ExecLo, holds);
  };
}

function fromTables(opcode: Opcode, tables: VectorMeanings, readsMode: boolean): Handler | undefined {
  const { name } = opcode;
  const withMask = tables.withMask?.[name];
  const withVcc = tables.withVcc?.[name];
  const result = tables.plain[name] ?? withMask?.result ?? withVcc ?? tables.packed?.[name];
  const clamped = tables.clamped?.[name];
  const row = { result, clamped, onGcn: tables.onGcn?.[name], mask: withMask?.mask, readsMode, readsVcc: !!withVcc };
  if (result) return result === tables.packed?.[name] ? packed(opcode, row) : onWords(opcode, row);
  return tables.mixed?.[name] && mixed(opcode, tables.mixed[name]);
}

function swap(m: Machine, i: Instruction): void {
  const source = readVgpr(m, i.src0);
  const destination = readVgpr(m, i.dst);
  writeVgpr(m, i.dst, source, m.exec());
  writeVgpr(m, i.src0, destination, m.exec());
}

export function vectorAlu(opcode: Opcode): Handler | undefined {
  if (opcode.name === "v_swap_b32") return swap;
  if (opcode.name === "v_mqsad_u32_u8") return slidingDistancesToWords;
  if (opcode.encoding === Encoding.Vopc) return compare(opcode);
  return fromTables(opcode, INTEGER_MEANINGS, false) ?? fromTables(opcode, FLOAT_MEANINGS, true);
}
