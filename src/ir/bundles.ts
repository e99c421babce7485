/** An image access or a call may take more operands than a value has. They go in a bundle: a tree of tuples. */

import type { Fn } from "./fn.js";
import type { IrBuilder } from "./irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "./operations.js";

/** The immediate of a tuple that is only a list of operands, and never exists on the host. */
const BUNDLE = 1;

/** Of the words from `start` on. */
export function bundle(b: IrBuilder, words: readonly Value[], start: number = 0): Value {
  if (words.length - start <= 4) return group(b, words, start);
  const groups: Value[] = [];
  for (let first = start; first < words.length; first += 4) groups.push(group(b, words, first));
  return bundle(b, groups);
}

function group(b: IrBuilder, words: readonly Value[], first: number): Value {
  const left = words.length - first;
  const y = left > 1 ? words[first + 1] : NO_VALUE;
  const z = left > 2 ? words[first + 2] : NO_VALUE;
  return b.emit(Op.Tuple, Type.Tuple, BUNDLE, words[first], y, z, left > 3 ? words[first + 3] : NO_VALUE);
}

/** Small numbers that describe a bundle, packed into one constant at its head. */
export class Header {
  private used = 0;

  constructor(public bits: number = 0) {}

  put(number: number, width: number): void {
    this.bits |= number << this.used;
    this.used += width;
  }

  /** In the order in which they were put. */
  take(width: number): number {
    this.used += width;
    return (this.bits >> (this.used - width)) & ((1 << width) - 1);
  }
}

const LENGTH_BITS = 4;

/** Gathers lists of values behind a header that holds their lengths. */
export class BundleWriter {
  readonly header: Header = new Header();
  private readonly words: Value[] = [NO_VALUE];

  list(values: readonly Value[] | undefined, lengthBits: number = LENGTH_BITS): void {
    this.header.put(values?.length ?? 0, lengthBits);
    if (values !== undefined) for (const value of values) this.words.push(value);
  }

  optional(value: Value | undefined): void {
    this.header.put(value === undefined ? 0 : 1, 1);
    if (value !== undefined) this.words.push(value);
  }

  finish(b: IrBuilder): Value {
    this.words[0] = b.constant(this.header.bits);
    return bundle(b, this.words);
  }
}

/** Reads back what a `BundleWriter` was given, in the same order. */
export class BundleReader {
  readonly header: Header;
  private readonly words: Value[];
  private next = 1;

  constructor(
    fn: Fn,
    address: Value,
    private readonly map?: (value: Value) => Value,
  ) {
    this.words = unbundle(fn, address);
    this.header = new Header(fn.immediate(this.words[0]));
  }

  list(lengthBits: number = LENGTH_BITS): Value[] {
    const values: Value[] = new Array(this.header.take(lengthBits));
    for (let index = 0; index < values.length; index++) values[index] = this.word();
    return values;
  }

  optional(): Value | undefined {
    return this.header.take(1) === 0 ? undefined : this.word();
  }

  private word(): Value {
    const word = this.words[this.next++];
    return this.map === undefined ? word : this.map(word);
  }
}

export function isBundle(fn: Fn, value: Value): boolean {
  return fn.op(value) === Op.Tuple && fn.immediate(value) === BUNDLE;
}

export function unbundle(fn: Fn, value: Value, words: Value[] = []): Value[] {
  if (!isBundle(fn, value)) words.push(value);
  else {
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      if (isBundle(fn, operand)) unbundle(fn, operand, words);
      else words.push(operand);
    }
  }
  return words;
}
