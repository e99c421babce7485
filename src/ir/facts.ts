/** What is known about a value from its operands: whether all lanes agree on it, and which of its bits are zero. */

import { bytesOf, Space, spaceOf } from "./access.js";
import type { Fn } from "./fn.js";
import { differsByLane, InputKind, inputKindOf } from "./inputs.js";
import { Op, operation, Type, type Value } from "./operations.js";

/** Every bit at or below the highest one. */
function fillDown(bits: number): number {
  return bits === 0 ? 0 : (-1 >>> Math.clz32(bits)) | 0;
}

/** Every bit at or above the lowest one. */
export function fillUp(bits: number): number {
  return bits | -bits;
}

function atMost(bound: number): number {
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

function onesOfBinary(fn: Fn, value: Value, op: Op): number {
  const right = fn.operand(value, 1);
  const x = fn.possibleOnes(fn.operand(value, 0));
  const y = fn.possibleOnes(right);
  switch (op) {
    case Op.Add:
      return (x & y) === 0 ? x | y : fillUp(x | y) & atMost((x >>> 0) + (y >>> 0));
    case Op.Sub:
      return fillUp(x | y);
    case Op.Mul:
      return fillUp(Math.imul(x & -x, y & -y)) & atMost((x >>> 0) * (y >>> 0));
    case Op.And:
      return x & y;
    case Op.MinU:
      return (x | y) & fillDown(x) & fillDown(y);
    case Op.Shl:
      return fn.isConstant(right) ? x << y : fillUp(x);
    case Op.Shr:
      return fn.isConstant(right) ? (x >>> y) | 0 : fillDown(x);
    case Op.Sar:
      return fn.isConstant(right) ? x >> y : fillDown(x);
    case Op.DivU:
      return fillDown(x);
    default:
      return x | y;
  }
}

/** For a wide value, this describes the low word. */
function possibleOnes(fn: Fn, value: Value, op: Op): number {
  switch (op) {
    case Op.Constant:
      return fn.immediate(value);
    case Op.Input:
      return onesOfInput(fn, inputKindOf(fn.immediate(value)));
    case Op.Add:
    case Op.Sub:
    case Op.Mul:
    case Op.DivU:
    case Op.And:
    case Op.Or:
    case Op.Xor:
    case Op.Shl:
    case Op.Shr:
    case Op.Sar:
    case Op.MinU:
    case Op.MinS:
    case Op.MaxU:
    case Op.MaxS:
      return onesOfBinary(fn, value, op);
    case Op.Add64:
      return onesOfBinary(fn, value, Op.Add);
    case Op.Shl64:
      // By 32 or more it leaves no bit at all, so the word's own rule covers it.
      return fillUp(onesOfBinary(fn, value, Op.Shl));
    case Op.Repeat:
      return fillDown(fn.immediate(value) - 1);
    case Op.BitCount:
      return 63;
    case Op.Pack:
    case Op.Low:
    case Op.ReadLane:
    case Op.ReadFirstLane:
    case Op.Shuffle:
      return fn.possibleOnes(fn.operand(value, 0));
    case Op.Select:
      return fn.possibleOnes(fn.operand(value, 1)) | fn.possibleOnes(fn.operand(value, 2));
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

export function deriveFacts(fn: Fn, value: Value): void {
  const op = fn.op(value);
  if (op >= Op.FirstDefined) fn.setFacts(value, hasUniformOperands(fn, value), operation(op).ones ?? -1);
  else fn.setFacts(value, isUniform(fn, value, op), possibleOnes(fn, value, op));
}
