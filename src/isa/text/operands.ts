/** Slots for registers and constants. */
import type { Instruction } from "../instruction.js";
import { hasTrait, isFloat, type OperandType, registerCount, Trait } from "../opcode.js";
import { isInlineFloat, isInlineInteger, Operand } from "../operand.js";
import { type Architecture, isGcn } from "../processor.js";
import {
  applySignModifiers,
  constantFor,
  hex,
  parseFloatToken,
  printConstant,
  printDouble,
  smallDecimal,
} from "./constants.js";
import { ANY_WIDTH, parseRegister, printRegister, type RegisterRange } from "./registers.js";
import type { Reader, RegisterField, Slot } from "./syntax.js";

/** The kinds of operand that a slot takes. */
export const enum Takes {
  Vgpr = 1 << 0,
  /** With VCC, the trap registers and `null`. */
  Sgpr = 1 << 1,
  M0 = 1 << 2,
  Exec = 1 << 3,
  /** `scc`, the apertures and their like. */
  ReadOnly = 1 << 4,
  Inline = 1 << 5,
  Literal = 1 << 6,
  LdsDirect = 1 << 7,
  Off = 1 << 8,
  ScalarRegister = Sgpr | M0 | Exec,
  ScalarSource = ScalarRegister | ReadOnly | Inline,
}

/** The modifiers that a source takes. */
export const enum Wraps {
  Nothing = 0,
  Neg = 1 << 0,
  Abs = 1 << 1,
  Sext = 1 << 2,
}

const KIND_NAMES: readonly [Takes, string][] = [
  [Takes.Vgpr, "a vector register"],
  [Takes.Sgpr, "a scalar register"],
  [Takes.Inline, "an inline constant"],
  [Takes.Literal, "a literal"],
  [Takes.Off, "off"],
];

function kindOf(operand: number): Takes {
  if (operand >= Operand.FirstVgpr) return Takes.Vgpr;
  if (operand === Operand.Literal) return Takes.Literal;
  if (operand === Operand.LdsDirect) return Takes.LdsDirect;
  if (isInlineInteger(operand) || isInlineFloat(operand)) return Takes.Inline;
  if (operand >= Operand.Zero) return Takes.ReadOnly;
  return operand >= Operand.ExecLo ? Takes.Exec : operand === Operand.M0 ? Takes.M0 : Takes.Sgpr;
}

function describe(takes: number): string {
  const names = KIND_NAMES.filter(([kind]) => takes & kind).map(([, name]) => name);
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} or ${names.at(-1)}` : names[0];
}

function requireKind(reader: Reader, operand: number, takes: number, column: number): void {
  if (kindOf(operand) & takes) return;
  const text = reader.line.slice(column, reader.position).trim();
  const subject = operand === Operand.Literal ? `the literal ${text}` : text;
  reader.fail(`this operand can't be ${subject}: it takes ${describe(takes)}`, column);
}

export function requireCount(reader: Reader, range: RegisterRange, count: number, column: number, why = ""): void {
  const anyWidth = range.count === ANY_WIDTH && (count <= 2 || range.first === Operand.Null);
  if (range.count === count || anyWidth) return;
  reader.fail(`this operand takes ${count} register${count === 1 ? "" : "s"}, not ${range.count || 1}${why}`, column);
}

export function parseRange(reader: Reader, takes: number): RegisterRange {
  const column = reader.position;
  const range = parseRegister(reader, isGcn(reader.arch)) ?? reader.expected(describe(takes));
  requireKind(reader, range.first, takes, column);
  return range;
}

/** Registers, or `off`. Their count may depend on the rest of the instruction; `why` ends a complaint about it. */
export function registers(
  field: RegisterField,
  takes: number,
  count: number | ((instruction: Instruction) => number),
  arch: Architecture,
  why = "",
): Slot {
  const countOf = typeof count === "number" ? (): number => count : count;
  return {
    print(instruction: Instruction): string {
      const operand = instruction[field];
      return operand === Operand.None ? "off" : printRegister(operand, countOf(instruction), isGcn(arch));
    },
    parse(reader: Reader): void {
      if (takes & Takes.Off && reader.takeWord("off")) return;
      const column = reader.position;
      const range = parseRange(reader, takes);
      reader.instruction[field] = range.first;
      reader.deferred.push(() => requireCount(reader, range, countOf(reader.instruction), column, why));
    },
  };
}

/** Reads a number into an inline constant or the literal. With `fold`, its modifiers change the number itself. */
function parseConstant(reader: Reader, type: OperandType, takes: number, marks: Marks, fold: boolean): number {
  const column = reader.position;
  const forced = reader.takeWordAnd("lit", "(");
  if (reader.atEnd || reader.sees(",")) reader.expected(describe(takes));
  const float = parseFloatToken(reader);
  const value = float !== undefined ? undefined : marks.bars && !forced ? reader.term() : reader.expression();
  if (forced) reader.expect(")");

  let written = value ? (reader.isPlaceholder(value) ? 0n : value.number) : (float as number);
  if (fold && type === "f64" && value) reader.fail("write this number as a float", column);
  if (fold) written = applySignModifiers(written, type, marks.abs, marks.neg);
  const asLiteral = forced || value?.symbolic === true || !(takes & Takes.Inline);
  const constant = constantFor(written, type, isGcn(reader.arch), asLiteral);
  if (typeof constant === "string") reader.fail(constant, column);
  requireKind(reader, constant.operand, takes, column);
  if (constant.operand !== Operand.Literal) return constant.operand;
  if (type === "f64" && value && (marks.neg || marks.abs)) reader.fail("write this literal as a float", column);
  reader.setLiteral(constant.literal, column);
  return constant.operand;
}

/** The modifiers that stand before a source, and the marks that will close them. */
interface Marks {
  neg: boolean;
  abs: boolean;
  bars: boolean;
  sext: boolean;
  closing: string[];
}

/** A minus sign is a modifier before a register or `abs`, and part of the number otherwise. */
function takeMinus(reader: Reader): boolean {
  const start = reader.position;
  if (!reader.take("-")) return false;
  const operand = reader.position;
  const negates = reader.sees("|") || reader.peekWord() === "abs" || parseRegister(reader, isGcn(reader.arch));
  reader.moveTo(negates ? operand : start);
  return Boolean(negates);
}

function parseMarks(reader: Reader): Marks {
  const closing: string[] = [];
  const opens = (name: string): boolean => reader.takeWordAnd(name, "(") && closing.unshift(")") > 0;
  const sext = opens("sext");
  const neg = opens("neg") || takeMinus(reader);
  const bars = reader.take("|");
  if (bars) closing.unshift("|");
  return { sext, neg, bars, abs: bars || opens("abs"), closing };
}

const SOURCE_FIELDS = ["src0", "src1", "src2"] as const;

export function printValue(operand: number, literal: number, type: OperandType, arch: Architecture): string {
  const wide = type === "mask" && arch.wave === 64;
  if (kindOf(operand) & (Takes.Inline | Takes.Literal)) {
    return printConstant(operand, literal, wide ? "b64" : type, isGcn(arch));
  }
  return printRegister(operand, registerCount(type, arch.wave), isGcn(arch));
}

function parseValue(reader: Reader, type: OperandType, takes: number, marks: Marks, fold: boolean): number {
  const column = reader.position;
  const range = parseRegister(reader, isGcn(reader.arch));
  if (!range) {
    if (!(takes & (Takes.Inline | Takes.Literal))) reader.expected(describe(takes));
    return parseConstant(reader, type, takes, marks, fold);
  }
  requireKind(reader, range.first, takes, column);
  reader.deferred.push(() => requireCount(reader, range, registerCount(type, reader.arch.wave), column));
  return range.first;
}

/** A register or a constant, with modifiers around it. */
export function source(index: number, type: OperandType, takes: number, wraps: number, arch: Architecture): Slot {
  const field = SOURCE_FIELDS[index];
  const bit = 1 << index;
  return {
    print(instruction: Instruction): string {
      const operand = instruction[field];
      let text = printValue(operand, instruction.literal, type, arch);
      if (wraps === Wraps.Nothing) return text;
      const isBareNumber = !(instruction.abs & bit) && kindOf(operand) & (Takes.Inline | Takes.Literal);
      if (operand === Operand.Literal && type === "f64" && (instruction.neg | instruction.abs) & bit) {
        text = printDouble(instruction.literal);
      }
      // LLVM overlooks a `lit` between bars.
      if (instruction.abs & bit) text = text.startsWith("lit") ? `abs(${text})` : `|${text}|`;
      if (instruction.neg & bit) text = isBareNumber ? `neg(${text})` : `-${text}`;
      return instruction.sext & bit ? `sext(${text})` : text;
    },
    parse(reader: Reader): void {
      const { instruction, position: column } = reader;
      const marks = parseMarks(reader);
      const fold =
        wraps === Wraps.Nothing &&
        (marks.neg || marks.abs) &&
        (isFloat(type) || hasTrait(instruction.opcode, Trait.SignBits));
      instruction[field] = parseValue(reader, type, takes, marks, fold);
      for (const mark of marks.closing) reader.expect(mark);
      const folded = fold && kindOf(instruction[field]) & (Takes.Inline | Takes.Literal);
      for (const [name, wrap] of folded ? [["sext", Wraps.Sext] as const] : WRAPPERS) {
        if (!marks[name]) continue;
        if (!(wraps & wrap)) reader.fail(`this operand takes no ${name} modifier`, column);
        instruction[name] |= bit;
      }
    },
  };
}

const WRAPPERS = [
  ["neg", Wraps.Neg],
  ["abs", Wraps.Abs],
  ["sext", Wraps.Sext],
] as const;

const NO_MARKS: Marks = { neg: false, abs: false, bars: false, sext: false, closing: [] };

/** A buffer instruction's scalar offset. */
export function scalarOffset(arch: Architecture): Slot {
  return {
    print: ({ soffset }) => printValue(soffset, 0, "b32", arch),
    parse(reader: Reader): void {
      reader.instruction.soffset = parseValue(reader, "b32", Takes.ScalarSource, NO_MARKS, false);
    },
  };
}

/** A source that is a literal whatever its value. */
export function constant(index: number, type: OperandType): Slot {
  return {
    print: ({ literal }) => (index === 0 ? smallDecimal(literal) : hex(literal)),
    parse(reader: Reader): void {
      reader.instruction[SOURCE_FIELDS[index]] = parseConstant(reader, type, Takes.Literal, NO_MARKS, false);
    },
  };
}
