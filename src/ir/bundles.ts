/** An image access takes more operands than a value has, so its address is a bundle: a tree of tuples of words. */

import type { Fn } from "./fn.js";
import type { IrBuilder } from "./irBuilder.js";
import { Op, Type, type Value } from "./operations.js";

/** The immediate of a tuple that is only a list of operands, and never exists on the host. */
const BUNDLE = 1;

export function bundle(b: IrBuilder, words: readonly Value[]): Value {
  if (words.length <= 4) return b.make(Op.Tuple, Type.Tuple, BUNDLE, ...(words as [Value]));
  const groups: Value[] = [];
  for (let first = 0; first < words.length; first += 4) groups.push(bundle(b, words.slice(first, first + 4)));
  return bundle(b, groups);
}

export function isBundle(fn: Fn, value: Value): boolean {
  return fn.op(value) === Op.Tuple && fn.immediate(value) === BUNDLE;
}

export function unbundle(fn: Fn, value: Value, words: Value[] = []): Value[] {
  if (!isBundle(fn, value)) words.push(value);
  else for (let index = 0; index < fn.operandCount(value); index++) unbundle(fn, fn.operand(value, index), words);
  return words;
}
