/** The one way in which a vector ALU instruction reads a source, and the one in which it writes its result. */

import type { Builder } from "../../ir/builder.js";
import { NO_VALUE, type Value } from "../../ir/operations.js";
import { Form, type Instruction, SdwaSelect, SdwaUnused } from "../../isa/instruction.js";
import { Encoding, hasTrait, type OperandType, Trait } from "../../isa/opcode.js";
import { halfOf, insertField, joinHalves, masked, shiftedLeft } from "../bits.js";
import type { Machine } from "../machine.js";
import { isWide, readMask, readVgpr, readWord, writeVgpr } from "../registers.js";
import { readFromOtherLane } from "./dpp.js";

const DESTINATION = 3;
const SIGN_16 = 0x8000;
const SIGN_32 = 1 << 31;

function has(bits: number, n: number): boolean {
  return ((bits >> n) & 1) !== 0;
}

function offsetOf(select: SdwaSelect): number {
  return select < SdwaSelect.Word0 ? 8 * select : 16 * (select - SdwaSelect.Word0);
}

function widthOf(select: SdwaSelect): number {
  return select < SdwaSelect.Word0 ? 8 : 16;
}

/** The 32 bits of source `n`, after DPP has chosen the lane or SDWA the bytes. */
function fetch(m: Machine, i: Instruction, n: number, operand: number, type: OperandType): Value {
  if (n === 0 && (i.form === Form.Dpp16 || i.form === Form.Dpp8)) return readFromOtherLane(m, i, operand);
  const word = readWord(m, i, operand, type);
  if (i.form !== Form.Sdwa || n === 2) return word;
  const select = n === 0 ? i.src0Select : i.src1Select;
  if (select === SdwaSelect.Dword) return word;
  return has(i.sext, n)
    ? m.b.signedField(word, offsetOf(select), widthOf(select))
    : m.b.field(word, offsetOf(select), widthOf(select));
}

function withSign(b: Builder, word: Value, sign: number, abs: boolean, neg: boolean): Value {
  const magnitude = abs ? masked(b, word, ~sign) : word;
  return neg ? b.xor(magnitude, b.constant(sign)) : magnitude;
}

/** An f32 with the `abs` and `neg` of source `n`. */
export function withSourceSign(b: Builder, i: Instruction, n: number, word: Value): Value {
  return withSign(b, word, SIGN_32, has(i.abs, n), has(i.neg, n));
}

/** Source `n`, which `operand` names, as a `Meaning` takes it. */
export function readSource(m: Machine, i: Instruction, n: number, operand: number, type: OperandType): Value {
  if (type === "none") return NO_VALUE;
  const isPlain = (type === "f32" || type === "b32") && i.form <= Form.E64 && !has(i.abs | i.neg, n);
  return isPlain ? readWord(m, i, operand, type) : readModified(m, i, n, operand, type);
}

function readModified(m: Machine, i: Instruction, n: number, operand: number, type: OperandType): Value {
  const { b } = m;
  const abs = has(i.abs, n);
  const neg = has(i.neg, n);
  switch (type) {
    case "mask":
      return readMask(m, i, operand);
    case "b16":
    case "f16":
      return withSign(b, halfOf(b, fetch(m, i, n, operand, type), has(i.opSel, n)), SIGN_16, abs, neg);
    case "pkb16":
    case "pkf16":
      return joinHalves(b, readHalf(m, i, n, operand, type, false), readHalf(m, i, n, operand, type, true));
    case "b64":
    case "i64":
    case "f64":
      return b.pack(readWord(m, i, operand, type, 0), withSign(b, readWord(m, i, operand, type, 1), SIGN_32, abs, neg));
    default:
      return withSign(b, fetch(m, i, n, operand, type), SIGN_32, abs && !hasNegHi(i), neg);
  }
}

/** In VOP3P the bits of `abs` are `neg_hi`, except where sources of mixed widths are converted. */
function hasNegHi({ opcode }: Instruction): boolean {
  return opcode.encoding === Encoding.Vop3p && !hasTrait(opcode, Trait.Mix);
}

/** What a packed source gives to the low or the high half of the operation. */
export function readHalf(
  m: Machine,
  i: Instruction,
  n: number,
  operand: number,
  type: OperandType,
  high: boolean,
): Value {
  if (type === "none") return NO_VALUE;
  const { b } = m;
  const word = fetch(m, i, n, operand, type);
  if (!hasNegHi(i)) return withSign(b, halfOf(b, word, high), SIGN_16, has(i.abs, n), has(i.neg, n));
  const half = halfOf(b, word, has(high ? i.opSelHi : i.opSel, n));
  return withSign(b, half, SIGN_16, false, has(high ? i.abs : i.neg, n));
}

/** A source of `v_fma_mix`, which `op_sel_hi` makes an f16. */
export function readMixedSource(m: Machine, i: Instruction, n: number, operand: number): Value {
  return readSource(m, i, n, operand, has(i.opSelHi, n) ? "f16" : "f32");
}

function placeSdwa(m: Machine, i: Instruction, operand: number, value: Value): Value {
  if (i.dstSelect === SdwaSelect.Dword) return value;
  const { b } = m;
  const offset = offsetOf(i.dstSelect);
  const width = widthOf(i.dstSelect);
  if (i.dstUnused === SdwaUnused.Preserve) return insertField(b, readVgpr(m, operand), value, offset, width);
  const extended = i.dstUnused === SdwaUnused.SignExtend ? b.signedField(value, 0, width) : b.field(value, 0, width);
  return shiftedLeft(b, extended, offset);
}

/** Writes 16 bits and keeps the register's other half. */
export function writeHalf(m: Machine, operand: number, value: Value, high: boolean, enabled: Value): void {
  writeVgpr(m, operand, insertField(m.b, readVgpr(m, operand), value, high ? 16 : 0, 16), enabled);
}

/** Writes a result, whose output modifiers are already applied, to the VGPR that `operand` names. */
export function writeResult(m: Machine, i: Instruction, operand: number, value: Value, enabled: Value): void {
  const { b } = m;
  const type = i.opcode.dst;
  const isHalf = type === "b16" || type === "f16";
  if (isWide(type)) {
    writeVgpr(m, operand, b.low(value), enabled);
    writeVgpr(m, operand + 1, b.high(value), enabled);
  } else if (i.form === Form.Sdwa) {
    writeVgpr(m, operand, placeSdwa(m, i, operand, isHalf ? masked(b, value, 0xffff) : value), enabled);
  } else if (isHalf && m.isGcn) {
    writeVgpr(m, operand, masked(b, value, 0xffff), enabled);
  } else if (isHalf) {
    writeHalf(m, operand, value, has(i.opSel, DESTINATION), enabled);
  } else {
    writeVgpr(m, operand, value, enabled);
  }
}
