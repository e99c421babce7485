/** Inputs and plain BigInt arithmetic, for answers that owe nothing to the code under test. */
import { range } from "./cases.js";

export const u = BigInt.asUintN;
export const s = BigInt.asIntN;

export type Triple = readonly [bigint, bigint, bigint];

const EDGES: readonly number[] = [
  ...[0, 1, 2, 15, 16, 31, 32, 33, 63, 64, -1, -2, 0x7fff_ffff, 0x8000_0000, 0x7fff, 0x8000, 0xffff, 0x1_0000],
  ...[0x7fff_8000, 0x80_0000, 0xff_ffff, 0x0020_0000, 0x0040_0004, 0x0008_001c, 0x0b0a_0908, 0x0d0c_0400, 0x8080_8080],
];

/** Six words a case, which make three 64-bit operands. Half are edge values, and some operands are equal. */
export function operandWords(count: number): number[] {
  let state = 0x2545_f491;
  const next = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
  return range(count).flatMap((n) => {
    const words = range(6).map(() => (next() & 64 ? EDGES[next() % EDGES.length] >>> 0 : next()));
    if (n < 8) return words.map((_, index) => ((n >> (index >> 1)) & 1 ? 0xffff_ffff : 0));
    if (n % 8 === 0) words[2] = words[0];
    if (n % 16 < 2) words[3] = words[1];
    return words;
  });
}

export function operandsAt(words: readonly number[], index: number): Triple {
  const wide = (n: number): bigint => BigInt(words[6 * index + n]) | (BigInt(words[6 * index + n + 1]) << 32n);
  return [wide(0), wide(2), wide(4)];
}

export function split(value: bigint, count: number): number[] {
  return range(count).map((n) => Number(u(32, value >> BigInt(32 * n))));
}

export const sorted = (...values: bigint[]): bigint[] => values.sort((x, y) => Number(x > y) - Number(x < y));
export const min = (...values: bigint[]): bigint => sorted(...values)[0];
export const max = (...values: bigint[]): bigint => sorted(...values)[values.length - 1];
export const abs = (x: bigint): bigint => (x < 0n ? -x : x);
export const sum = (values: bigint[]): bigint => values.reduce((total, value) => total + value, 0n);

/** The fields of a value, lowest first. */
export function fields(x: bigint, width: number, count: number): bigint[] {
  return range(count).map((n) => u(width, x >> BigInt(width * n)));
}

export function joined(values: bigint[], width: number): bigint {
  return sum(values.map((value, n) => u(width, value) << BigInt(width * n)));
}

export function saturated(x: bigint, bits: number, signed: boolean): bigint {
  const size = 1n << BigInt(bits);
  return signed ? max(-size / 2n, min(x, size / 2n - 1n)) : max(0n, min(x, size - 1n));
}

export function positionOf(bit: bigint, bits: bigint[]): bigint {
  return BigInt(bits.indexOf(bit));
}

export const RELATIONS: Record<string, (x: bigint, y: bigint) => boolean> = {
  eq: (x, y) => x === y,
  ne: (x, y) => x !== y,
  lt: (x, y) => x < y,
  le: (x, y) => x <= y,
  gt: (x, y) => x > y,
  ge: (x, y) => x >= y,
};
