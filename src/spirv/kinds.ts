/** The IR's values are bits, and SPIR-V's have types. Each gets the type that needs the fewest casts. */

import type { Fn } from "../ir/fn.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { type Routine, routineWithId } from "../ir/routine.js";
import { byteTable } from "../ir/sideTables.js";
import { hostFloatInstruction } from "./floatInstructions.js";
import { dataKind } from "./memory.js";
import { Kind, vectorOf } from "./module.js";

/** The kind in which a value crosses a call or lies in a variable. */
export function plainKind(type: Type, tupleWords: number = 0): Kind {
  switch (type) {
    case Type.Void:
      return Kind.Void;
    case Type.Bool:
      return Kind.Bool;
    case Type.Word:
      return Kind.U32;
    case Type.Wide:
      return Kind.U64;
    case Type.Tuple:
      return vectorOf(tupleWords);
  }
}

function kindOf(fn: Fn, value: Value, kinds: Uint8Array, routine: Routine | undefined): Kind {
  const op = fn.op(value);
  const type = fn.type(value);
  if (op >= Op.FirstDefined) return hostFloatInstruction(op)?.result ?? Kind.Void;
  switch (op) {
    case Op.Pack:
      return Kind.U32x2;
    case Op.Tuple:
      return vectorOf(fn.operandCount(value));
    case Op.Load:
      return dataKind(fn.access(value));
    case Op.Parameter:
      return plainKind(type, routine?.tupleWords);
    case Op.Invoke:
      return plainKind(type, routineWithId(fn.immediate(value)).tupleWords);
    case Op.Select:
    case Op.Phi:
      for (let index = op === Op.Select ? 1 : 0; index < fn.operandCount(value); index++) {
        const operand = fn.operand(value, index);
        const kind = operand < value ? kinds[operand] : hostFloatInstruction(fn.op(operand))?.result;
        if (kind === Kind.F32 || kind === Kind.F64) return kind;
      }
  }
  return plainKind(type);
}

export function chooseKinds(fn: Fn, routine: Routine | undefined): Uint8Array {
  const kinds = byteTable(fn.size);
  for (let value = 0 as Value; value < fn.size; value++) kinds[value] = kindOf(fn, value, kinds, routine);
  return kinds;
}
