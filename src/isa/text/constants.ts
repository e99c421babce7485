/** Numbers as source operands: which are inline constants, and what the literal of the others holds. */
import type { OperandType } from "../opcode.js";
import { inlineInteger, isInlineInteger, Operand } from "../operand.js";
import type { ExpressionScanner } from "./expression.js";

export interface Constant {
  /** An inline constant, or `Literal`. */
  readonly operand: number;
  readonly literal: number;
}

/** A number as it was written: a float, or the bits of an integer expression. */
export type Written = number | bigint;

const FLOAT_NAMES = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const INVERSE_TWO_PI = "0.15915494309189532";
const INLINE_FLOATS = [...FLOAT_NAMES.slice(0, -1), INVERSE_TWO_PI].map(Number);

const FLOAT = /[-+]?\s*((\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])/iy;

export function hex(value: number): string {
  return `0x${(value >>> 0).toString(16)}`;
}

export function smallDecimal(value: number): string {
  return value >= -16 && value <= 64 ? String(value) : hex(value);
}

export function parseFloatToken(scanner: ExpressionScanner): number | undefined {
  const text = scanner.match(FLOAT);
  return text ? Number(text.replace(/\s/g, "")) : undefined;
}

const view = new DataView(new ArrayBuffer(8));

function halfBits(value: number): number {
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), -14);
  const steps = magnitude / 2 ** (exponent - 10);
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps);
  return sign | (((exponent + 14) << 10) + rounded);
}

/** The IEEE bits of the nearest float of that many bits. */
export function floatBits(value: number, size: number): bigint {
  if (size === 16) return BigInt(halfBits(value));
  if (size === 32) view.setFloat32(0, value);
  else view.setFloat64(0, value);
  return size === 32 ? BigInt(view.getUint32(0)) : view.getBigUint64(0);
}

/** How wide an integer is when it is written for an operand of that type. LLVM extends a `b16` one to 32 bits. */
function integerSize(type: OperandType): number {
  return type.endsWith("64") ? 64 : type === "f16" ? 16 : 32;
}

/** How wide a float is when it is written for an operand of that type. */
function floatSize(type: OperandType): number {
  return type.endsWith("64") ? 64 : type === "f16" || type === "pkf16" ? 16 : 32;
}

function inlineOperand(bits: bigint, size: number, type: OperandType, gcn: boolean): number | undefined {
  const integer = BigInt.asIntN(size, bits);
  if (integer >= 0n && integer <= 64n) return Operand.Zero + Number(integer);
  if (integer < 0n && integer >= -16n) return Operand.MinusOne - 1 - Number(integer);
  const unsigned = BigInt.asUintN(size, bits);
  const operand = Operand.FirstFloat + INLINE_FLOATS.findIndex((x) => floatBits(x, floatSize(type)) === unsigned);
  return operand < Operand.FirstFloat || (gcn && operand === Operand.InverseTwoPi) ? undefined : operand;
}

function fitsIn(value: bigint, size: number): boolean {
  return BigInt.asIntN(size, value) === value || BigInt.asUintN(size, value) === value;
}

/** Applies `abs` and `neg` to the number itself, for a form that has no bits for them. */
export function applySignModifiers(written: Written, type: OperandType, abs: boolean, neg: boolean): Written {
  if (typeof written === "number") return (neg ? -1 : 1) * (abs ? Math.abs(written) : written);
  const size = floatSize(type);
  const sign = 1n << BigInt(size - 1);
  const magnitude = abs ? BigInt.asUintN(size - 1, written) : BigInt.asUintN(size, written);
  return neg ? magnitude ^ sign : magnitude;
}

/** The constant for a number, or the reason why there is none. */
export function constantFor(written: Written, type: OperandType, gcn: boolean, asLiteral: boolean): Constant | string {
  const isFloat = typeof written === "number";
  const size = isFloat ? floatSize(type) : integerSize(type);
  const bits = isFloat ? floatBits(written, size) : written;
  if (isFloat && size < 64) {
    const magnitude = BigInt.asUintN(size - 1, bits);
    const lost = magnitude === floatBits(Number.POSITIVE_INFINITY, size) || (magnitude === 0n && written !== 0);
    if (lost) return `${written} is out of the range of f${size}`;
  }
  const room = type === "b16" && !isFloat ? 16 : size;
  if (!fitsIn(bits, room)) return `${written} doesn't fit in ${room} bits`;
  const operand = asLiteral ? undefined : inlineOperand(bits, size, type, gcn);
  if (operand !== undefined) return { operand, literal: 0 };

  const literal = (value: bigint): Constant => ({ operand: Operand.Literal, literal: Number(value) | 0 });
  if (size < 64) return literal(BigInt.asUintN(size, bits));
  if (!isFloat && fitsIn(bits, 32)) {
    // These are an f64's high bits, which may make an inline constant after all.
    const whole = type === "f64" && !asLiteral ? inlineOperand(bits << 32n, size, type, gcn) : undefined;
    return whole === undefined ? literal(bits) : { operand: whole, literal: 0 };
  }
  if (type !== "f64") return `${written} is no inline constant, and a 64-bit integer's literal has only 32 bits`;
  if (!isFloat && BigInt.asUintN(32, bits) !== 0n) return "an f64 literal holds only the high 32 bits";
  return literal(bits >> 32n);
}

export function printConstant(operand: number, literal: number, type: OperandType, gcn: boolean): string {
  if (isInlineInteger(operand)) return String(inlineInteger(operand));
  if (operand === Operand.InverseTwoPi && floatSize(type) === 64) return INVERSE_TWO_PI;
  if (operand !== Operand.Literal) return FLOAT_NAMES[operand - Operand.FirstFloat];
  const signed = type === "b16" && literal < 0 && literal >= -0x8000;
  const text = signed ? String(literal) : hex(literal);
  const plain = constantFor(BigInt(text), type, gcn, false);
  return typeof plain === "string" || plain.operand === Operand.Literal ? text : `lit(${text})`;
}

/** An f64 literal as a float, which is the only way that LLVM takes it inside a modifier. */
export function printDouble(literal: number): string {
  view.setBigUint64(0, BigInt(literal >>> 0) << 32n);
  const value = view.getFloat64(0);
  if (!Number.isFinite(value)) return hex(literal);
  return /[.e]/.test(String(value)) ? String(value) : `${value}.0`;
}
