/** The local rewrites that the builder applies before it makes a value. Each gives `NO_VALUE` if none applies. */

import { foldBallots, foldMaskTest } from "./foldMasks.js";
import type { IrBuilder } from "./irBuilder.js";
import { NO_VALUE, Op, type Operation, Type, type Value, wideResult } from "./operations.js";

function isKnown(b: IrBuilder, value: Value): boolean {
  const { fn } = b;
  if (value === NO_VALUE || fn.isConstant(value)) return true;
  return fn.op(value) === Op.Pack && fn.isConstant(fn.operand(value, 0)) && fn.isConstant(fn.operand(value, 1));
}

function knownWord(b: IrBuilder, value: Value, half: number): number {
  if (value === NO_VALUE) return 0;
  return b.fn.immediate(b.fn.op(value) === Op.Pack ? b.fn.operand(value, half) : value);
}

/** A wide constant is a `Pack` of two words. */
export function foldConstants(b: IrBuilder, row: Operation, x: Value, y: Value, z: Value, w: Value): Value {
  const { fn } = b;
  const { evaluate } = row;
  if (evaluate === undefined) return NO_VALUE;
  let low: number;
  // `NO_VALUE` is a constant zero.
  if (fn.isConstant(x) && fn.isConstant(y) && fn.isConstant(z) && fn.isConstant(w)) {
    low = evaluate(fn.immediate(x), fn.immediate(y), fn.immediate(z), fn.immediate(w), 0, 0, 0);
  } else if (isKnown(b, x) && isKnown(b, y) && isKnown(b, z) && isKnown(b, w)) {
    low = evaluate(
      knownWord(b, x, 0),
      knownWord(b, y, 0),
      knownWord(b, z, 0),
      knownWord(b, w, 0),
      knownWord(b, x, 1),
      knownWord(b, y, 1),
      knownWord(b, z, 1),
    );
  } else return NO_VALUE;
  if (row.result === Type.Wide) return b.constant64(low, wideResult.high);
  return row.result === Type.Bool ? b.truth(low !== 0) : b.constant(low);
}

/** The constant that `value` applies `op` with, if it is such an operation. */
function constantRight(b: IrBuilder, value: Value, op: Op): number | undefined {
  return b.fn.op(value) === op ? b.constantOf(b.fn.operand(value, 1)) : undefined;
}

function foldEqualsConstant(b: IrBuilder, x: Value, constant: number): Value {
  const { fn } = b;
  if ((constant & ~fn.possibleOnes(x)) !== 0) return b.truth(false);
  if (fn.isChoiceOfConstants(x)) {
    const ifTrue = b.truth(fn.immediate(fn.operand(x, 1)) === constant);
    return b.select(fn.operand(x, 0), ifTrue, b.truth(fn.immediate(fn.operand(x, 2)) === constant));
  }
  return constant === 0 && fn.wave === 32 ? foldMaskTest(b, x, x) : NO_VALUE;
}

function foldShift(b: IrBuilder, op: Op, x: Value, amount: number): Value {
  const ones = b.fn.possibleOnes(x);
  if (amount === 0) return x;
  if ((amount & 31) !== amount) return b.apply(op, x, b.constant(amount & 31));
  if (op === Op.Sar) return ones >= 0 ? b.shr(x, b.constant(amount)) : NO_VALUE;
  if ((op === Op.Shl ? ones << amount : ones >>> amount) === 0) return b.constant(0);
  // Reading back the upper half of a register that was merged from two.
  for (let side = 0; side < 2 && op === Op.Shr && b.fn.op(x) === Op.Or; side++) {
    if (b.fn.possibleOnes(b.fn.operand(x, side)) >>> amount === 0)
      return b.shr(b.fn.operand(x, 1 - side), b.constant(amount));
  }
  if (op === Op.Shr && constantRight(b, x, Op.Shl) === amount) {
    return b.and(b.fn.operand(x, 0), b.constant(-1 >>> amount));
  }
  const earlier = op === Op.Shr ? constantRight(b, x, op) : undefined;
  if (earlier !== undefined && earlier + amount < 32) return b.shr(b.fn.operand(x, 0), b.constant(earlier + amount));
  // A field is then a shift and a mask, which is one instruction of the host's.
  const mask = op === Op.Shr ? constantRight(b, x, Op.And) : undefined;
  if (mask === undefined || (mask & (mask + 1)) !== 0) return NO_VALUE;
  return b.and(b.shr(b.fn.operand(x, 0), b.constant(amount)), b.constant(mask >>> amount));
}

function foldAndConstant(b: IrBuilder, x: Value, mask: number): Value {
  const { fn } = b;
  if ((fn.possibleOnes(x) & mask) === 0) return b.constant(0);
  if ((fn.possibleOnes(x) & ~mask) === 0) return x;
  const inner = constantRight(b, x, Op.And);
  if (inner !== undefined) return b.and(fn.operand(x, 0), b.constant(inner & mask));
  // Reading back one half of a register that was merged from two.
  for (let side = 0; side < 2 && fn.op(x) === Op.Or; side++) {
    if ((fn.possibleOnes(fn.operand(x, side)) & mask) === 0) return b.and(fn.operand(x, 1 - side), b.constant(mask));
  }
  return NO_VALUE;
}

function foldWithConstant(b: IrBuilder, op: Op, x: Value, constant: number): Value {
  switch (op) {
    case Op.Add: {
      if (constant === 0) return x;
      const inner = constantRight(b, x, Op.Add);
      return inner === undefined ? NO_VALUE : b.add(b.fn.operand(x, 0), b.constant(inner + constant));
    }
    case Op.Sub:
      return b.add(x, b.constant(-constant));
    case Op.Mul:
      if (constant === 0) return b.constant(0);
      return (constant & (constant - 1)) === 0 ? b.shl(x, b.constant(31 - Math.clz32(constant))) : NO_VALUE;
    case Op.MulHighU:
      return b.upperBound(x) * (constant >>> 0) <= 0xffff_ffff ? b.constant(0) : NO_VALUE;
    case Op.DivU:
      return (constant & (constant - 1)) === 0 ? b.shr(x, b.constant(31 - Math.clz32(constant))) : NO_VALUE;
    case Op.And:
      return foldAndConstant(b, x, constant);
    case Op.Or:
      if ((b.fn.possibleOnes(x) & ~constant) === 0) return b.constant(constant);
      return constant === 0 ? x : NO_VALUE;
    case Op.Xor:
      if (constant === -1) return b.not(x);
      if (constantRight(b, x, Op.Xor) === constant) return b.fn.operand(x, 0);
      return constant === 0 ? x : NO_VALUE;
    case Op.Shl:
    case Op.Shr:
    case Op.Sar:
      return foldShift(b, op, x, constant);
    case Op.Shl64:
    case Op.Shr64:
    case Op.Sar64:
      return (constant & 63) === 0 ? x : NO_VALUE;
    case Op.MinU:
      return b.upperBound(x) <= constant >>> 0 ? x : NO_VALUE;
    case Op.Eq:
      return foldEqualsConstant(b, x, constant);
    case Op.LtU:
      if (constant === 0) return b.truth(false);
      return b.upperBound(x) < constant >>> 0 ? b.truth(true) : NO_VALUE;
    case Op.Both:
      return constant ? x : b.truth(false);
    case Op.Either:
      return constant ? b.truth(true) : x;
    case Op.Differ:
      return constant ? b.invert(x) : x;
    default:
      return NO_VALUE;
  }
}

function foldEqualOperands(b: IrBuilder, op: Op, x: Value): Value {
  switch (op) {
    case Op.And:
    case Op.Or:
    case Op.MinU:
    case Op.MinS:
    case Op.MaxU:
    case Op.MaxS:
    case Op.Both:
    case Op.Either:
      return x;
    case Op.Sub:
    case Op.Xor:
      return b.constant(0);
    case Op.Eq:
    case Op.Eq64:
      return b.truth(true);
    case Op.LtU:
    case Op.LtS:
    case Op.LtU64:
    case Op.LtS64:
    case Op.Differ:
      return b.truth(false);
    default:
      return NO_VALUE;
  }
}

export function foldSelect(b: IrBuilder, condition: Value, x: Value, y: Value): Value {
  const { fn } = b;
  if (fn.isConstant(condition)) return fn.immediate(condition) ? x : y;
  if (x === y) return x;
  if (fn.op(condition) === Op.Invert) return b.select(fn.operand(condition, 0), y, x);
  if (fn.op(x) === Op.Select && fn.operand(x, 0) === condition) return b.select(condition, fn.operand(x, 1), y);
  if (fn.op(y) === Op.Select && fn.operand(y, 0) === condition) return b.select(condition, x, fn.operand(y, 2));
  if (fn.op(x) === Op.Truth) return fn.immediate(x) ? b.either(condition, y) : b.both(b.invert(condition), y);
  if (fn.op(y) === Op.Truth) return fn.immediate(y) ? b.either(b.invert(condition), x) : b.both(condition, x);
  return NO_VALUE;
}

function hasOperand(b: IrBuilder, value: Value, op: Op, operand: Value): boolean {
  return b.fn.op(value) === op && (b.fn.operand(value, 0) === operand || b.fn.operand(value, 1) === operand);
}

function isWideZero(b: IrBuilder, value: Value): boolean {
  return isKnown(b, value) && (knownWord(b, value, 0) | knownWord(b, value, 1)) === 0;
}

function foldEq64(b: IrBuilder, x: Value, y: Value): Value {
  const { fn } = b;
  if (fn.op(x) !== Op.Pack || fn.op(y) !== Op.Pack) return NO_VALUE;
  if (fn.operand(x, 1) === fn.operand(y, 1)) return b.eq(fn.operand(x, 0), fn.operand(y, 0));
  if (fn.wave !== 64) return NO_VALUE;
  if (isWideZero(b, x)) return foldMaskTest(b, fn.operand(y, 0), fn.operand(y, 1));
  return isWideZero(b, y) ? foldMaskTest(b, fn.operand(x, 0), fn.operand(x, 1)) : NO_VALUE;
}

/** A commutative operation has its constant on the right by now. */
export function fold(b: IrBuilder, op: Op, x: Value, y: Value): Value {
  const { fn } = b;
  if (y !== NO_VALUE && (x === y || fn.isConstant(y))) {
    const folded = x === y ? foldEqualOperands(b, op, x) : foldWithConstant(b, op, x, fn.immediate(y));
    if (folded !== NO_VALUE) return folded;
  }
  switch (op) {
    case Op.Sub:
      if (!hasOperand(b, x, Op.Add, y)) return NO_VALUE;
      return fn.operand(x, fn.operand(x, 0) === y ? 1 : 0);
    case Op.And:
    case Op.Or:
      return foldBallots(b, op, x, y);
    case Op.Xor:
      // Compilers swap two registers with three of these.
      if (hasOperand(b, y, op, x)) return fn.operand(y, fn.operand(y, 0) === x ? 1 : 0);
      return foldBallots(b, op, x, y);
    case Op.Not:
      if (fn.op(x) === Op.Ballot) return b.ballot(b.invert(fn.operand(x, 0)), fn.immediate(x));
      return fn.op(x) === Op.Not ? fn.operand(x, 0) : NO_VALUE;
    case Op.LtU:
      return fn.isConstant(x) && b.upperBound(y) <= b.upperBound(x) ? b.truth(false) : NO_VALUE;
    case Op.Invert:
      return fn.op(x) === Op.Invert ? fn.operand(x, 0) : NO_VALUE;
    case Op.Both:
    case Op.Either:
      if (hasOperand(b, y, op, x)) return y;
      return hasOperand(b, x, op, y) ? x : NO_VALUE;
    case Op.Pack: {
      const isSplit = fn.op(x) === Op.Low && fn.op(y) === Op.High && fn.operand(x, 0) === fn.operand(y, 0);
      return isSplit ? fn.operand(x, 0) : NO_VALUE;
    }
    case Op.Low:
    case Op.High:
      return fn.op(x) === Op.Pack ? fn.operand(x, op - Op.Low) : NO_VALUE;
    case Op.Add64:
      if (isWideZero(b, x)) return y;
      return isWideZero(b, y) ? x : NO_VALUE;
    case Op.Eq64:
      return foldEq64(b, x, y);
    default:
      return NO_VALUE;
  }
}
