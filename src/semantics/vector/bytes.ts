/** Vector instructions that take a word apart: sums of differences, dot products and byte permutes. */
import type { Builder } from "../../ir/builder.js";
import { Op, type Value } from "../../ir/operations.js";
import { Flag } from "../../isa/instruction.js";
import { bitAt, isZero, joinHalves, masked, plus, shiftedLeft, signExtend } from "../bits.js";
import type { Handler } from "../machine.js";
import type { Meaning } from "../meaning.js";
import { readWide, readWord, writeVgpr } from "../registers.js";
import { addSaturatingU, narrowS, narrowU, saturateU16 } from "./saturation.js";

type Distance = (b: Builder, x: Value, reference: Value) => Value;

export function distance(b: Builder, x: Value, y: Value): Value {
  return b.sub(b.maxU(x, y), b.minU(x, y));
}

function distanceUnlessMasked(b: Builder, x: Value, reference: Value): Value {
  return b.select(isZero(b, reference), b.constant(0), distance(b, x, reference));
}

function sumOver(width: number, term: Distance): Distance {
  return (b, x, y) => {
    let sum = b.constant(0);
    for (let at = 0; at < 32; at += width) sum = b.add(sum, term(b, b.field(x, at, width), b.field(y, at, width)));
    return sum;
  };
}

export const byteDistances: Distance = sumOver(8, distance);
export const maskedByteDistances: Distance = sumOver(8, distanceUnlessMasked);
export const halfDistances: Distance = sumOver(16, distance);

/** The four bytes of a wide value that start at byte `first`. */
function windowAt(b: Builder, bytes: Value, first: number): Value {
  return b.low(b.shr64(bytes, b.constant(8 * first)));
}

/** Compares four overlapping windows with one reference, and adds each sum to 16 bits of the accumulator. */
export function slidingDistances(distances: Distance, saturates: boolean): Meaning {
  const sum = (b: Builder, bytes: Value, reference: Value, totals: Value, n: number): Value => {
    const total = b.add(distances(b, windowAt(b, bytes, n), reference), b.field(totals, 16 * (n & 1), 16));
    return saturates ? saturateU16(b, total) : total;
  };
  return (b, x, y, z) =>
    b.pack(
      joinHalves(b, sum(b, x, y, b.low(z), 0), sum(b, x, y, b.low(z), 1)),
      joinHalves(b, sum(b, x, y, b.high(z), 2), sum(b, x, y, b.high(z), 3)),
    );
}

/** `v_mqsad_u32_u8`, whose four totals are too wide for a `Meaning`. */
export const slidingDistancesToWords: Handler = (m, i) => {
  const { b } = m;
  const bytes = readWide(m, i, i.src0);
  const reference = readWord(m, i, i.src1);
  const totals = [0, 1, 2, 3].map((n) => readWord(m, i, i.src2, "b128", n));
  for (const [n, total] of totals.entries()) {
    const sum = maskedByteDistances(b, windowAt(b, bytes, n), reference);
    writeVgpr(m, i.dst + n, i.has(Flag.Clamp) ? addSaturatingU(b, sum, total) : b.add(sum, total), m.exec());
  }
};

function productAt(b: Builder, x: Value, y: Value, at: number, width: number, signed: boolean): Value {
  return signed
    ? b.mul(b.signedField(x, at, width), b.signedField(y, at, width))
    : b.mul(b.field(x, at, width), b.field(y, at, width));
}

export function dot(width: number, signed: boolean): Meaning {
  if (width === 8) return (b, x, y, z) => b.add(z, b.apply(signed ? Op.DotBytesS : Op.DotBytesU, x, y));
  return (b, x, y, z) => {
    let sum = z;
    for (let at = 0; at < 32; at += width) sum = b.add(sum, productAt(b, x, y, at, width, signed));
    return sum;
  };
}

export function saturatingDot(width: number, signed: boolean): Meaning {
  const widen = (b: Builder, x: Value): Value => (signed ? signExtend(b, x) : b.zeroExtend(x));
  return (b, x, y, z) => {
    let sum = widen(b, z);
    for (let at = 0; at < 32; at += width) sum = b.add64(sum, widen(b, productAt(b, x, y, at, width, signed)));
    return signed ? narrowS(b, sum) : narrowU(b, sum);
  };
}

/** The mean of each pair of bytes, which the lowest bit of the third rounds up. */
export const averageBytes: Meaning = (b, x, y, rounding) => {
  let result = b.constant(0);
  for (let at = 0; at < 32; at += 8) {
    const sum = b.add(b.add(b.field(x, at, 8), b.field(y, at, 8)), b.field(rounding, at, 1));
    result = b.or(result, shiftedLeft(b, b.field(sum, 1, 8), at));
  }
  return result;
};

/** 0 to 7 pick a byte, 8 to 11 repeat the sign of a 16-bit half, 12 gives zero and the rest give 0xff. */
function pickByte(b: Builder, high: Value, low: Value, selector: Value): Value {
  const picksByte = b.ltU(selector, b.constant(8));
  const word = b.select(bitAt(b, selector, b.select(picksByte, b.constant(2), b.constant(1))), high, low);
  const byte = masked(b, b.shr(word, shiftedLeft(b, masked(b, selector, 3), 3)), 0xff);
  if (b.constantOf(picksByte) === 1) return byte;
  const sign = bitAt(b, word, plus(b, shiftedLeft(b, masked(b, selector, 1), 4), 15));
  const filled = b.select(b.ltU(selector, b.constant(12)), sign, b.ne(selector, b.constant(12)));
  return b.select(picksByte, byte, b.select(filled, b.constant(0xff), b.constant(0)));
}

export const permuteBytes: Meaning = (b, high, low, selectors) => {
  let result = b.constant(0);
  for (let at = 0; at < 32; at += 8) {
    result = b.or(result, shiftedLeft(b, pickByte(b, high, low, b.field(selectors, at, 8)), at));
  }
  return result;
};
