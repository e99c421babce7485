/** Accesses to guest memory that nothing is known about. */

import { type Access, bytesOf, inSpace, Space } from "../../ir/access.js";
import { ALWAYS, NEVER, ZERO } from "../../ir/fn.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import { atomicOnDevice, dataType, isAligned, loadDevice, storeDevice, translate } from "./deviceMemory.js";

export interface GuestAccess {
  readonly op: Op;
  readonly what: Access;
  readonly enabled: Value;
  readonly address: Value;
  readonly data: Value;
  readonly extra: Value;
}

/** Translates the address and makes the access, in place. `pc` is what a stray one reports. */
export function accessThroughTable(b: IrBuilder, given: GuestAccess, pc: Value, hostIsUnaligned: boolean): Value {
  const { op, what, enabled, address, data, extra } = given;
  // The builder folds an access that is never made.
  if (enabled === NEVER)
    return op === Op.Load ? b.load(what, NEVER, address) : op === Op.Atomic ? b.zero(b.fn.type(data)) : NO_VALUE;
  const pointer = translate(b, bytesOf(what), op !== Op.Load, enabled, address, pc);
  if (op === Op.Atomic) return atomicOnDevice(b, what, pointer, data, extra);
  const direct = hostIsUnaligned || isAligned(b, address, bytesOf(what));
  if (op === Op.Load) return loadDevice(b, what, pointer, direct);
  storeDevice(b, what, pointer, data, direct);
  return NO_VALUE;
}

/** What tells the routines for one kind of load or store apart. */
const enum Trait {
  Stores = 1 << 0,
  Masked = 1 << 1,
  Direct = 1 << 2,
  Count = 1 << 3,
}

const routines: Map<number, Routine> = new Map();

function defineMove(what: Access, traits: number): Routine {
  const op = traits & Trait.Stores ? Op.Store : Op.Load;
  const parameters = [Type.Wide, Type.Word, Type.Word];
  if (traits & Trait.Masked) parameters.push(Type.Bool);
  if (op === Op.Store) parameters.push(dataType(what));
  const body: Routine["body"] = (b, base, offset, pc, ...rest) => {
    const enabled = traits & Trait.Masked ? (rest.shift() as Value) : ALWAYS;
    const address = b.add64(base, b.zeroExtend(offset));
    const move = { op, what, enabled, address, data: rest[0], extra: NO_VALUE };
    return accessThroughTable(b, move, pc, (traits & Trait.Direct) !== 0);
  };
  return defineRoutine("move", parameters, op === Op.Store ? Type.Void : dataType(what), body, bytesOf(what) >> 2);
}

/** A load or a store as one call. Most addresses are a pointer plus a word, and the routine adds those too. */
export function moveThroughTable(b: IrBuilder, given: GuestAccess, hostIsUnaligned: boolean): Value {
  const { fn } = b;
  const { op, enabled, address, data } = given;
  const what = inSpace(given.what, Space.Global);
  let traits = op === Op.Store ? Trait.Stores : 0;
  if (hostIsUnaligned || isAligned(b, address, bytesOf(what))) traits |= Trait.Direct;
  const operands = [address, ZERO, b.constant(b.pc)];
  for (let side = 0; side < 2 && fn.op(address) === Op.Add64; side++) {
    const term = fn.operand(address, side);
    if (fn.op(term) !== Op.Pack || fn.operand(term, 1) !== ZERO) continue;
    operands[0] = fn.operand(address, 1 - side);
    operands[1] = fn.operand(term, 0);
  }
  if (enabled !== ALWAYS) {
    traits |= Trait.Masked;
    operands.push(enabled);
  }
  if (op === Op.Store) operands.push(data);
  const key = what * Trait.Count + traits;
  if (!routines.has(key)) routines.set(key, defineMove(what, traits));
  return b.invokeWith(routines.get(key) as Routine, operands);
}
