/** The IR's values are bits, and SPIR-V's have types. Each gets the type that needs the fewest casts. */

import { givesFloats, Space, spaceOf } from "../ir/access.js";
import type { Fn } from "../ir/fn.js";
import { inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { FLOAT_RESULT, type Routine, routineWithId } from "../ir/routine.js";
import { byteTable } from "../ir/sideTables.js";
import { hostResultOf } from "./floatInstructions.js";
import { dataKind } from "./memory.js";
import { isFloat, Kind, vectorOf, withComponents } from "./module.js";
import { isFloatInput } from "./stageInterface.js";
import { findUses, Use } from "./uses.js";

const SIGN_BIT = 1 << 31;

const PLAIN_KINDS: Readonly<Record<Exclude<Type, Type.Tuple>, Kind>> = {
  [Type.Void]: Kind.Void,
  [Type.Bool]: Kind.Bool,
  [Type.Word]: Kind.U32,
  [Type.Wide]: Kind.U64,
  [Type.Descriptor]: Kind.U32x4,
};

/** The kind in which a value other than a tuple crosses a call or lies in a variable. */
export function plainKind(type: Type): Kind {
  return PLAIN_KINDS[type as keyof typeof PLAIN_KINDS];
}

function kindInCall(type: Type, tupleWords: number): Kind {
  return type === Type.Tuple ? vectorOf(tupleWords) : plainKind(type);
}

export function parameterKind({ parameters, tupleWords, floats }: Routine, index: number): Kind {
  return (floats >> index) & 1 ? Kind.F32 : kindInCall(parameters[index], tupleWords);
}

export function resultKind({ result, tupleWords, floats }: Routine): Kind {
  return floats & FLOAT_RESULT ? Kind.F32 : kindInCall(result, tupleWords);
}

export interface Typing {
  readonly uses: Uint8Array;
  readonly kinds: Uint8Array;
}

/** With `usesSigns`, flipping or clearing the sign of what only float arithmetic reads is a float operation too. */
export function chooseTyping(fn: Fn, routine: Routine | undefined, usesSigns: boolean): Typing {
  const uses = findUses(fn);
  const kinds = byteTable(fn.size);
  for (let value = 0 as Value; value < fn.size; value++) {
    if (uses[value] === 0) continue;
    const op = fn.op(value);
    if (op >= Op.FirstDefined) kinds[value] = hostResultOf(op);
    else if (uses[value] === Use.AsFloat && (op === Op.Constant || (usesSigns && changesSign(fn, value, kinds))))
      kinds[value] = Kind.F32;
    else if (op < Op.Select && op !== Op.Pack && (op >= Op.Add || op <= Op.Truth))
      kinds[value] = plainKind(fn.type(value));
    else kinds[value] = kindOf(fn, value, uses[value], kinds, routine);
  }
  return { uses, kinds };
}

function changesSign(fn: Fn, value: Value, kinds: Uint8Array): boolean {
  const op = fn.op(value);
  if ((op !== Op.Xor && op !== Op.And) || !fn.isConstant(fn.operand(value, 1))) return false;
  const mask = op === Op.Xor ? SIGN_BIT : ~SIGN_BIT;
  return fn.immediate(fn.operand(value, 1)) === mask && kinds[fn.operand(value, 0)] === Kind.F32;
}

function kindOf(fn: Fn, value: Value, use: number, kinds: Uint8Array, routine: Routine | undefined): Kind {
  const type = fn.type(value);
  const immediate = fn.immediate(value);
  switch (fn.op(value)) {
    case Op.Pack:
      return fn.immediate(fn.operand(value, 1)) === 0 && fn.isConstant(fn.operand(value, 1)) ? Kind.U64 : Kind.U32x2;
    case Op.Tuple:
      return withComponents(vectorOf(fn.operandCount(value)), balance(fn, value, 0, kinds) > 1);
    case Op.Element: {
      const wanted = use & ~Use.AsIs;
      return wanted === Use.AsFloat || (wanted !== Use.AsInteger && isFloat(kinds[fn.operand(value, 0)]))
        ? Kind.F32
        : Kind.U32;
    }
    case Op.Load:
      return spaceOf(fn.access(value)) === Space.Image && givesFloats(fn.access(value))
        ? Kind.F32x4
        : dataKind(fn.access(value));
    case Op.Input:
      return isFloatInput(inputKindOf(immediate), inputIndexOf(immediate)) ? Kind.F32 : plainKind(type);
    case Op.Parameter:
      return parameterKind(routine as Routine, immediate);
    case Op.Call:
    case Op.Invoke:
      return resultKind(routineWithId(immediate));
    case Op.SubgroupShuffle:
    case Op.QuadBroadcast:
      return kinds[fn.operand(value, 0)] === Kind.F32 ? Kind.F32 : plainKind(type);
    case Op.Select:
    case Op.Phi: {
      if (type !== Type.Word && type !== Type.Wide) return plainKind(type);
      const lean = balance(fn, value, fn.op(value) === Op.Select ? 1 : 0, kinds);
      const wanted = Number((use & Use.AsFloat) !== 0) - Number((use & Use.AsInteger) !== 0);
      // Bits that no float operation made or reads stay integers.
      if (lean + wanted <= 0 || (lean <= 0 && use !== Use.AsFloat)) return plainKind(type);
      return type === Type.Word ? Kind.F32 : Kind.F64;
    }
    default:
      return plainKind(type);
  }
}

/** How many more of the operands from `first` on are floats than aren't. Constants have whatever type is asked for. */
function balance(fn: Fn, value: Value, first: number, kinds: Uint8Array): number {
  let lean = 0;
  for (let index = first; index < fn.operandCount(value); index++) {
    const operand = fn.operand(value, index);
    const op = fn.op(operand);
    if (op <= Op.Truth) continue;
    if (operand < value) lean += isFloat(kinds[operand]) ? 1 : -1;
    else if (op >= Op.FirstDefined) lean += isFloat(hostResultOf(op)) ? 1 : -1;
    else if (op !== Op.Select && op !== Op.Phi && op !== Op.Call) lean--;
  }
  return lean;
}
