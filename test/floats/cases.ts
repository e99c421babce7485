/** Seeded operands for float operations, rich in edges, ties and cancellation. */
import { type GuestFloat, guestFloat } from "../../src/ir/floatOperations.js";
import { allOperations, operation, Type, wideResult } from "../../src/ir/operations.js";
import { bias, decode, encode, infinity, type Layout, minNormal, quietBit, signBit, times } from "./rationals.js";

export class Cases {
  constructor(private state: number) {}

  below(limit: number) {
    this.state = (this.state + 0x9e37_79b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0_aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a_2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % limit;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)];
  }

  bits(count: number) {
    return BigInt.asUintN(count, (BigInt(this.below(2 ** 32)) << 32n) | BigInt(this.below(2 ** 32)));
  }

  mode() {
    return this.below(1024) | (this.below(4) === 0 ? 1 << 23 : 0);
  }

  /** Random, or with long runs of zeros or ones, which make ties and carries. */
  private fraction(f: Layout) {
    const random = this.bits(f.fractionBits);
    const run = (1n << BigInt(this.below(f.fractionBits + 1))) - 1n;
    const sparse = (1n << BigInt(this.below(f.fractionBits))) | this.bits(1);
    return this.pick([random, random, random & ~run, random | run, random & run, sparse, minNormal(f) - sparse]);
  }

  private compose(f: Layout, power: number) {
    const field = Math.min(Math.max(power + bias(f), 0), 2 * bias(f));
    return this.bits(1) * signBit(f) + BigInt(field) * minNormal(f) + this.fraction(f);
  }

  /** A normal number within 2^±spread. */
  moderate(f: Layout, spread = 4) {
    return this.compose(f, this.below(2 * spread + 1) - spread);
  }

  edge(f: Layout) {
    const one = BigInt(bias(f)) * minNormal(f);
    const around = this.pick([minNormal(f), one, one - minNormal(f), infinity(f), infinity(f) + quietBit(f)]);
    const magnitude = this.pick([0n, 1n, infinity(f), around - 1n, around, around + 1n]);
    return this.bits(1) * signBit(f) + magnitude;
  }

  float(f: Layout) {
    const kind = this.below(8);
    if (kind < 2) return this.edge(f);
    if (kind < 4) return this.moderate(f);
    if (kind < 5) return this.compose(f, this.below(2 * bias(f) + 1) - bias(f));
    // Near the ends of this format, of the narrower ones and of the integers, and where squares reach them.
    const landmark = this.pick([
      -bias(f),
      -bias(f),
      bias(f),
      -bias(f) >> 1,
      bias(f) >> 1,
      -149,
      -126,
      127,
      -24,
      -14,
      15,
      31,
      f.fractionBits,
    ]);
    return this.compose(f, landmark + this.below(5) - 2);
  }

  /** A few places from `bits`, of either sign. */
  near(f: Layout, bits: bigint) {
    return BigInt.asUintN(f.width, (bits ^ (this.bits(1) * signBit(f))) + BigInt(this.below(5) - 2));
  }

  /** Three floats, of which the later often cancel the earlier ones or their product. */
  floats(f: Layout) {
    const x = this.float(f);
    const y = this.below(5) === 0 ? this.near(f, x) : this.float(f);
    const z = this.below(3) === 0 ? this.near(f, encode(f, times(decode(f, x), decode(f, y)))) : this.float(f);
    return [x, y, z];
  }

  /** Two factors whose product is near an end of the range, and an addend that interferes with it. */
  extremeTerms(f: Layout) {
    const spread = () => this.below(2 * this.pick([3, f.fractionBits + 4]) + 1) * this.pick([1, -1]);
    const power = this.pick([-bias(f), -bias(f), bias(f), 0]) + spread();
    const first = this.pick([0, power >> 1, -bias(f), bias(f), -f.fractionBits]) + spread();
    const [x, y] = [this.compose(f, first), this.compose(f, power - first)];
    const cancelling = () => this.near(f, encode(f, times(decode(f, x), decode(f, y))));
    const addends = [
      cancelling,
      () => this.compose(f, power + spread()),
      () => this.compose(f, spread() - bias(f)),
      () => this.edge(f),
    ];
    return [x, y, this.pick(addends)()];
  }

  word() {
    const small = BigInt(this.below(2 * this.pick([4, 40, 300, 2200])) * this.pick([1, -1]));
    return BigInt.asUintN(
      32,
      this.pick([small, small, this.bits(32), this.bits(25) << BigInt(this.below(8)), 1n << 31n]),
    );
  }

  /** All of an operation's operands but MODE. */
  operands({ kind, from, op, modeOperand }: GuestFloat) {
    const [x, y, z] = this.floats(from);
    if (kind === "fromSigned" || kind === "fromUnsigned") return [this.word()];
    if (kind === "ldexp" || kind === "inClasses" || kind === "twoOverPiSegment") return [x, this.word()];
    if (kind === "omod") return [x, BigInt(bias(from) + this.pick([-1, 1, 2])) * minNormal(from)];
    return [x, y, z].slice(0, modeOperand < 0 ? operation(op).operands?.length : modeOperand);
  }
}

/** Seeded by the operation's name, since its number changes when others are added. */
export function casesFor({ op }: GuestFloat) {
  return new Cases([...operation(op).name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 0));
}

export const GUEST_FLOATS = allOperations().flatMap((_, op) => guestFloat(op) ?? []);

export const hex = (values: readonly (bigint | number)[]) => values.map((value) => value.toString(16)).join(" ");

const low = (bits = 0n) => Number(BigInt.asIntN(32, bits));
const high = (bits = 0n) => low(bits >> 32n);

export function evaluate(op: number, operands: readonly bigint[], evaluator = operation(op).evaluate) {
  if (evaluator === undefined) throw new Error(`${operation(op).name} has no evaluator`);
  const [x, y, z, w] = operands;
  const result = BigInt(evaluator(low(x), low(y), low(z), low(w), high(x), high(y), high(z)) >>> 0);
  return operation(op).result === Type.Wide ? (BigInt(wideResult.high >>> 0) << 32n) | result : result;
}

/** In units of the last place. The two zeros are one apart. */
export function distance(f: Layout, x: bigint, y: bigint) {
  const rank = (bits: bigint) => (bits >= signBit(f) ? signBit(f) - bits - 1n : bits);
  return Math.abs(Number(rank(x) - rank(y)));
}
