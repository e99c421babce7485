/** The element types in which a job writes its data. */

import { viewOf } from "./byteReader.js";

export const INTEGER_TYPES = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"] as const;
export const FLOAT_TYPES = ["f16", "f32", "f64"] as const;
export const ELEMENT_TYPES = [...INTEGER_TYPES, ...FLOAT_TYPES] as const;

export type IntegerType = (typeof INTEGER_TYPES)[number];
export type FloatType = (typeof FLOAT_TYPES)[number];
export type ElementType = IntegerType | FloatType;

export function isFloatType(type: ElementType): type is FloatType {
  return type[0] === "f";
}

export function widthOf(type: ElementType): number {
  return Number(type.slice(1));
}

export function sizeOf(type: ElementType): number {
  return widthOf(type) / 8;
}

function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

function halfBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = Math.max(-14, Math.floor(Math.log2(magnitude)));
  // The significand's leading one, and any carry out of it, add to the exponent field.
  return sign | (((exponent + 14) << 10) + roundToEven(magnitude / 2 ** (exponent - 10)));
}

function halfValue(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 0x3ff;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (0x400 + fraction) * 2 ** (exponent - 25));
}

export function encodeIntegers(type: IntegerType, values: readonly bigint[]): Uint8Array {
  const size = sizeOf(type);
  const bytes = new Uint8Array(values.length * size);
  const wide = new Uint8Array(BigInt64Array.from(values).buffer);
  for (let index = 0; index < bytes.length; index++) bytes[index] = wide[Math.floor(index / size) * 8 + (index % size)];
  return bytes;
}

export function encodeFloats(type: FloatType, values: readonly number[]): Uint8Array {
  if (type === "f16") return new Uint8Array(Uint16Array.from(values, halfBits).buffer);
  return new Uint8Array((type === "f32" ? Float32Array.from(values) : Float64Array.from(values)).buffer);
}

/** The unsigned bits of a whole element. */
export function bitsOf(element: Uint8Array): bigint {
  return element.reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
}

export function integerOf(type: IntegerType, element: Uint8Array): bigint {
  return type[0] === "i" ? BigInt.asIntN(widthOf(type), bitsOf(element)) : bitsOf(element);
}

export function floatOf(type: FloatType, element: Uint8Array): number {
  const view = viewOf(element);
  if (type === "f16") return halfValue(view.getUint16(0, true));
  return type === "f32" ? view.getFloat32(0, true) : view.getFloat64(0, true);
}
