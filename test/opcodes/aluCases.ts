/** A random instruction of each ALU row, on fixed registers that a harness fills with edge and random values. */
import { DOUBLE, HALF, SINGLE } from "../../src/ir/floats/format.js";
import { assemble } from "../../src/isa/assemble.js";
import { decode } from "../../src/isa/decode.js";
import { encode } from "../../src/isa/encode.js";
import { InputError } from "../../src/isa/errors.js";
import { Flag, Form, Instruction, SdwaSelect } from "../../src/isa/instruction.js";
import { Encoding, hasTrait, Immediate, type OperandType, Trait } from "../../src/isa/opcode.js";
import type { Placement } from "../../src/isa/opcodes.js";
import { Operand } from "../../src/isa/operand.js";
import { printInstruction } from "../../src/isa/print.js";
import type { Architecture } from "../../src/isa/processor.js";
import { CONTROL } from "../../src/semantics/scalar/control.js";
import type { Cases } from "../floats/cases.js";

/** A row of inputs has three pairs of words of each kind, which go to the VGPRs from here up. */
export const FIRST_INPUT = 10;
export const INPUT_WORDS = 24;
const KINDS: Partial<Record<OperandType, number>> = { f16: 0, pkf16: 0, f32: 6, f64: 12 };
const INTEGERS = 18;
/** A workgroup's own row is in the SGPRs from here up. */
export const FIRST_SCALAR_INPUT = 32;
/** Results go to v[4:7] and s[20:21], and masks come from s[22:23] or VCC. */
const RESULT = Operand.FirstVgpr + 4;
const SCALAR_RESULT = 20;
const MASK = 22;

const INTEGER_EDGES = [0, 1, -1, 31, 32, 63, 64, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x7f_ffff, 0x80_0000];

function integer(cases: Cases) {
  const edge = BigInt(cases.pick([...INTEGER_EDGES, 2 ** 31 - 1, 2 ** 31]));
  const halves = (BigInt.asUintN(16, cases.word()) << 16n) | BigInt.asUintN(16, edge);
  return BigInt.asUintN(32, cases.pick([edge, edge, halves, cases.word(), cases.bits(32), cases.bits(32)]));
}

export function inputRow(cases: Cases): bigint[] {
  const upper = cases.floats(HALF);
  const halves = cases.floats(HALF).map((bits, n) => bits | (upper[n] << 16n));
  const wide = () => integer(cases) | (integer(cases) << 32n);
  const first = wide();
  return [
    ...halves,
    ...cases.floats(SINGLE),
    ...cases.floats(DOUBLE),
    first,
    cases.pick([first, wide(), wide()]),
    wide(),
  ];
}

export function isAlu({ opcode, encoding }: Placement): boolean {
  const { name } = opcode;
  const isComputing = encoding < Encoding.Sopp || (encoding >= Encoding.Vop2 && encoding <= Encoding.Vop3p);
  return isComputing && !(name in CONTROL) && !/interp|[gs]etreg|cbranch|waveid/.test(name);
}

export function isApproximate({ name }: Placement): boolean {
  return /^v_(rcp|rsq|sqrt|exp|log|sin|cos)_/.test(name);
}

function randomSource(placement: Placement, n: number, cases: Cases): number {
  const { opcode, encoding } = placement;
  const type = [opcode.src0, opcode.src1, opcode.src2][n];
  if (type === "none") return Operand.None;
  if (type === "mask") return cases.pick([MASK, Operand.VccLo]);
  if (hasTrait(opcode, Trait.Constant0 << n)) return Operand.Literal;
  if (n === 2 && hasTrait(opcode, Trait.Accumulates)) return RESULT;
  const word = type === "b128" ? INTEGERS : (KINDS[type] ?? INTEGERS) + 2 * n;
  const inline = cases.pick([Operand.Zero + cases.below(81), Operand.FirstFloat + cases.below(8)]);
  const scalar = cases.pick([FIRST_SCALAR_INPUT + word, FIRST_SCALAR_INPUT + word, inline, Operand.Literal]);
  if (encoding < Encoding.Sopp) return n === 0 && encoding !== Encoding.Sop2 ? FIRST_SCALAR_INPUT + word : scalar;
  const isScalar = hasTrait(opcode, Trait.LaneSelect) ? cases.below(2) === 0 : n > 0 && cases.below(6) === 0;
  return isScalar ? scalar : Operand.FirstVgpr + FIRST_INPUT + word;
}

function randomInstruction(placement: Placement, form: Form, cases: Cases): Instruction {
  const { opcode, encoding } = placement;
  const i = new Instruction();
  i.reset(opcode, 0);
  i.form = form;
  if (opcode.dst !== "none")
    i.dst = encoding < Encoding.Sopp || hasTrait(opcode, Trait.ScalarDst) ? SCALAR_RESULT : RESULT;
  if (opcode.sdst !== "none") i.sdst = cases.pick([SCALAR_RESULT, Operand.VccLo]);
  [i.src0, i.src1, i.src2] = [0, 1, 2].map((n) => randomSource(placement, n, cases));
  if (encoding === Encoding.Sopk && i.dst !== Operand.None && i.src0 !== Operand.None) i.src0 = i.dst;
  i.literal = Number(
    BigInt.asIntN(
      32,
      opcode.src0.includes("16") ? cases.float(HALF) : cases.pick([integer(cases), cases.float(SINGLE)]),
    ),
  );
  if (opcode.immediate !== Immediate.None) i.immediate = Number(integer(cases)) & 0xffff;
  i.opSelHi = encoding === Encoding.Vop3p ? 7 : 0;
  i.dppControl = form === Form.Dpp8 ? cases.below(2 ** 24) : cases.pick([cases.below(256), 0x101, 0x111, 0x12f, 0x140]);
  return i;
}

/** Each is tried in turn, and kept if the row takes it in this form. */
function modifiers(placement: Placement, cases: Cases): Partial<Instruction>[] {
  const flag = (bit: Flag, odds: number) => (cases.below(odds) === 0 ? bit : 0);
  const bit = (field: keyof Instruction, n: number, odds: number) =>
    cases.below(odds) === 0 ? [{ [field]: 1 << n }] : [];
  // A tolerance means nothing for a part of a float.
  const dstSelect = isApproximate(placement) ? SdwaSelect.Dword : cases.below(7);
  return [
    ...[0, 1, 2].flatMap((n) => [
      ...bit("neg", n, 3),
      ...bit("abs", n, 4),
      ...bit("sext", n, 2),
      ...bit("opSelHi", n, 2),
    ]),
    ...[0, 1, 2, 3].flatMap((n) => bit("opSel", n, 2)),
    ...[flag(Flag.Clamp, 4), flag(Flag.BoundCtrl, 2), flag(Flag.FetchInactive, 2)].map((flags) => ({ flags })),
    ...[{ omod: cases.pick([0, 0, 1, 2, 3]) }, { dstUnused: cases.below(3) }],
    ...[{ src0Select: cases.below(7) ^ SdwaSelect.Dword }, { src1Select: cases.below(7) ^ SdwaSelect.Dword }],
    ...[{ dstSelect: dstSelect ^ SdwaSelect.Dword }, { dppControl: cases.below(128) }],
    ...[{ rowMask: cases.pick([0, cases.below(16)]) }, { bankMask: cases.pick([0, cases.below(16)]) }],
  ];
}

/** The instruction's text, if the assembler takes it and gives the same words. */
export function textOf(instruction: Instruction, arch: Architecture): string | undefined {
  const decoded = new Instruction();
  const words = Int32Array.from([...encode(instruction, arch), instruction.literal]);
  if (!decode(words, 0, arch, decoded) || decoded.opcode !== instruction.opcode || decoded.form !== instruction.form)
    return undefined;
  const text = printInstruction(decoded, arch);
  try {
    assemble(text, arch);
    return text;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function randomText(placement: Placement, form: Form, arch: Architecture, cases: Cases): string {
  for (let tries = 0; tries < 200; tries++) {
    const instruction = randomInstruction(placement, form, cases);
    let text = textOf(instruction, arch);
    if (text === undefined) continue;
    for (const change of placement.encoding > Encoding.Smem ? modifiers(placement, cases) : []) {
      const [[field, bits]] = Object.entries(change);
      if (bits === 0) continue;
      instruction[field] ^= bits;
      const changed = textOf(instruction, arch);
      if (changed === undefined) instruction[field] ^= bits;
      text = changed ?? text;
    }
    return text;
  }
  throw new Error(`no instruction was found for ${placement.name} in form ${form}`);
}
