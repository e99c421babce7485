/**
 * The values of constant operands. A value is a signed 32-bit integer: for a 16-bit operand its low half, and for an
 * f64 its high word. Packed and mixed operands expand constants in ways that are disputed, and are left alone.
 */

import { Form, type Instruction } from "../../isa/instruction.js";
import { Encoding, type OperandType } from "../../isa/opcode.js";
import { inlineInteger, isInlineFloat, isInlineInteger, Operand } from "../../isa/operand.js";
import { type Architecture, isGcn } from "../../isa/processor.js";
import { floatBits } from "../../isa/text/constants.js";
import { changed, SOURCES } from "./variants.js";

const INLINE_FLOATS = [0.5, -0.5, 1, -1, 2, -2, 4, -4, 1 / (2 * Math.PI)];
const F16 = INLINE_FLOATS.map((value) => Number(floatBits(value, 16)));
const F32 = INLINE_FLOATS.map((value) => Number(floatBits(value, 32)) | 0);
/** Without 1/2π, whose low word isn't zero. */
const F64 = INLINE_FLOATS.slice(0, -1).map((value) => Number(floatBits(value, 64) >> 32n) | 0);

function isWord(type: OperandType): boolean {
  return type === "b32" || type === "f32";
}

export function isHalf(type: OperandType): boolean {
  return type === "b16" || type === "f16";
}

function hasPlainConstants({ opcode, form, opSel }: Instruction, n: number): boolean {
  const type = opcode[SOURCES[n]];
  if (opcode.encoding === Encoding.Vop3p || type === "mask" || type.startsWith("pk")) return false;
  return isWord(type) || (form !== Form.Sdwa && ((opSel >> n) & 1) === 0);
}

/** The value of source `n`, if it is a constant. */
export function bitsOf(instruction: Instruction, n: number): number | undefined {
  const operand = instruction[SOURCES[n]];
  const type = instruction.opcode[SOURCES[n]];
  if (operand < Operand.Zero || operand > Operand.Literal || !hasPlainConstants(instruction, n)) return undefined;
  if (isInlineFloat(operand)) return (isWord(type) ? F32 : type === "f64" ? F64 : [])[operand - Operand.FirstFloat];
  if (operand !== Operand.Literal && !isInlineInteger(operand)) return undefined;
  const bits = operand === Operand.Literal ? instruction.literal : inlineInteger(operand);
  if (isWord(type)) return bits;
  if (isHalf(type)) return bits & 0xffff;
  if (type === "f64") return operand === Operand.Literal || bits === 0 ? bits : undefined;
  return bits >= 0 ? bits : undefined;
}

export function inlineOf(bits: number, type: OperandType, arch: Architecture): number | undefined {
  const integer = isHalf(type) && !isGcn(arch) ? (bits << 16) >> 16 : bits;
  if (integer === 0 || (integer > 0 && integer <= 64 && type !== "f64")) return Operand.Zero + integer;
  if (integer < 0 && integer >= -16 && (isWord(type) || isHalf(type))) return Operand.MinusOne - 1 - integer;
  const floats = isWord(type) ? F32 : type === "f64" ? F64 : type === "f16" && !isGcn(arch) ? F16 : [];
  const operand = Operand.FirstFloat + floats.indexOf(bits);
  return operand < Operand.FirstFloat || (isGcn(arch) && operand === Operand.InverseTwoPi) ? undefined : operand;
}

/** With that value as source `n`, inline if it can be. An instruction has room for one literal. */
export function withBits(
  instruction: Instruction,
  n: number,
  value: number,
  arch: Architecture,
): Instruction | undefined {
  if (!hasPlainConstants(instruction, n)) return undefined;
  const field = SOURCES[n];
  const type = instruction.opcode[field];
  const bits = isHalf(type) ? value & 0xffff : value | 0;
  const inline = inlineOf(bits, type, arch);
  if (inline !== undefined) return changed(instruction, { [field]: inline });
  const isTaken = SOURCES.some((other) => other !== field && instruction[other] === Operand.Literal);
  if (isTaken && instruction.literal !== bits) return undefined;
  return changed(instruction, { [field]: Operand.Literal, literal: bits });
}

export function hasLiteral({ src0, src1, src2 }: Instruction): boolean {
  return src0 === Operand.Literal || src1 === Operand.Literal || src2 === Operand.Literal;
}

/** With inline constants for the literals that have one, if there are any. */
export function inlined(instruction: Instruction, arch: Architecture): Instruction | undefined {
  let result = instruction;
  for (const [n, field] of SOURCES.entries()) {
    const bits = instruction[field] === Operand.Literal ? bitsOf(instruction, n) : undefined;
    const inline = bits === undefined ? undefined : inlineOf(bits, instruction.opcode[field], arch);
    if (inline !== undefined) result = changed(result, { [field]: inline });
  }
  return result === instruction ? undefined : result;
}

export function reversed(bits: number): number {
  let result = 0;
  for (let bit = 0; bit < 32; bit++) result |= ((bits >> bit) & 1) << (31 - bit);
  return result;
}

const single = new Float32Array(1);
const singleBits = new Int32Array(single.buffer);

export function floatOf(bits: number): number {
  singleBits[0] = bits;
  return single[0];
}

export function bitsOfFloat(value: number): number {
  single[0] = value;
  return singleBits[0];
}
