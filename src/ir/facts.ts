/** What is known about a value from its operands: whether all lanes agree on it, and which of its bits are zero. */

import { bytesOf, Space, spaceOf } from "./access.js";
import type { Fn } from "./fn.js";
import { differsByLane, InputKind, inputKindOf } from "./inputs.js";
import { Op, onesOfResult, Type, type Value } from "./operations.js";

/** Every bit at or below the highest one. */
function fillDown(bits: number): number {
  return bits === 0 ? 0 : (-1 >>> Math.clz32(bits)) | 0;
}

/** Every bit at or above the lowest one. */
export function fillUp(bits: number): number {
  return bits | (0 - bits);
}

/** These two stay in signed integers, which the JavaScript engine needn't box. */
function upToSum(x: number, y: number): number {
  return (x | y) < 0 || ((x + y) | 0) < 0 ? -1 : fillDown((x + y) | 0);
}

function upToProduct(x: number, y: number): number {
  const bound = (x >>> 0) * (y >>> 0);
  return bound > 0xffff_ffff ? -1 : fillDown(bound | 0);
}

function isUniform(fn: Fn, value: Value, op: Op): boolean {
  switch (op) {
    case Op.Input:
      return !differsByLane(inputKindOf(fn.immediate(value)));
    case Op.Ballot:
    case Op.Any:
    case Op.ReadLane:
    case Op.ReadFirstLane:
      return true;
    case Op.Parameter:
    case Op.LaneBit:
    case Op.WriteLane:
    case Op.Atomic:
    case Op.Repeat:
    case Op.LoadVariable:
      return false;
    case Op.Load:
      if (spaceOf(fn.access(value)) === Space.Scratch) return false;
  }
  if (op !== Op.Phi) return hasUniformOperands(fn, value);
  for (let index = fn.operandCount(value) - 1; index >= 0; index--) {
    if (!fn.isUniform(fn.operand(value, index))) return false;
  }
  return true;
}

function hasUniformOperands(fn: Fn, value: Value): boolean {
  return fn.areUniform(fn.operand(value, 0), fn.operand(value, 1), fn.operand(value, 2), fn.operand(value, 3));
}

function onesOfInput(fn: Fn, kind: InputKind): number {
  if (kind === InputKind.LaneId) return fn.wave - 1;
  if (kind === InputKind.SubgroupInvocation) return 63;
  return kind === InputKind.ThreadId || kind === InputKind.HostLocalId || kind === InputKind.HostLocalIndex ? 1023 : -1;
}

/** For the operations from `Add` to `Select`, given their operands. For a wide value, this describes the low word. */
export function onesOfArithmetic(fn: Fn, op: Op, left: Value, right: Value, third: Value): number {
  const x = fn.possibleOnes(left);
  const y = fn.possibleOnes(right);
  switch (op) {
    case Op.Add:
    case Op.Add64:
      return (x & y) === 0 ? x | y : fillUp(x | y) & upToSum(x, y);
    case Op.Sub:
      return fillUp(x | y);
    case Op.Mul:
      return fillUp(Math.imul(x & (0 - x), y & (0 - y))) & upToProduct(x, y);
    case Op.And:
      return x & y;
    case Op.MinU:
      return (x | y) & fillDown(x) & fillDown(y);
    case Op.Shl:
      return fn.isConstant(right) ? x << y : fillUp(x);
    case Op.Shl64:
      // By 32 or more it leaves no bit at all, so the word's own rule covers it.
      return fillUp(fn.isConstant(right) ? x << y : x);
    case Op.Shr:
      return fn.isConstant(right) ? (x >>> y) | 0 : fillDown(x);
    case Op.Sar:
      return fn.isConstant(right) ? x >> y : fillDown(x);
    case Op.DivU:
      return fillDown(x);
    case Op.Or:
    case Op.Xor:
    case Op.MinS:
    case Op.MaxU:
    case Op.MaxS:
      return x | y;
    case Op.BitCount:
      return 63;
    case Op.Pack:
    case Op.Low:
      return x;
    case Op.Select:
      return y | fn.possibleOnes(third);
    default:
      return -1;
  }
}

function possibleOnes(fn: Fn, value: Value, op: Op): number {
  switch (op) {
    case Op.Constant:
      return fn.immediate(value);
    case Op.Input:
      return onesOfInput(fn, inputKindOf(fn.immediate(value)));
    case Op.Repeat:
      return fillDown(fn.immediate(value) - 1);
    case Op.ReadLane:
    case Op.ReadFirstLane:
    case Op.Shuffle:
      return fn.possibleOnes(fn.operand(value, 0));
    case Op.Load:
      return bytesOf(fn.access(value)) < 4 ? (1 << (8 * bytesOf(fn.access(value)))) - 1 : -1;
    case Op.Phi:
      return onesOfPhi(fn, value);
    default:
      return -1;
  }
}

function onesOfPhi(fn: Fn, phi: Value): number {
  let ones = fn.type(phi) === Type.Bool ? -1 : 0;
  for (let index = 0; index < fn.operandCount(phi); index++) ones |= fn.possibleOnes(fn.operand(phi, index));
  return ones;
}

/** The others are uniform if their operands are, and may have any bits. */
export function hasFactsOfItsOwn(op: Op): boolean {
  return (
    op < Op.Tuple ||
    (op >= Op.Ballot && op <= Op.Atomic) ||
    (op >= Op.Repeat && op <= Op.LoadVariable) ||
    op >= Op.FirstDefined
  );
}

export function deriveFacts(fn: Fn, value: Value): void {
  const op = fn.op(value);
  if (op >= Op.FirstDefined) fn.setFacts(value, hasUniformOperands(fn, value), onesOfResult(op));
  else if (op >= Op.Add && op <= Op.Select) {
    const ones = onesOfArithmetic(fn, op, fn.operand(value, 0), fn.operand(value, 1), fn.operand(value, 2));
    fn.setFacts(value, hasUniformOperands(fn, value), ones);
  } else fn.setFacts(value, isUniform(fn, value, op), possibleOnes(fn, value, op));
}

/** Derives the facts again, and returns whether they changed. */
export function rederive(fn: Fn, value: Value): boolean {
  const wasUniform = fn.isUniform(value);
  const ones = fn.possibleOnes(value);
  deriveFacts(fn, value);
  return wasUniform !== fn.isUniform(value) || ones !== fn.possibleOnes(value);
}
