/** Loads and stores of the workgroup's array as calls, since a shader that uses LDS mostly has hundreds of them. */

import { type Access, access, bytesOf, Space } from "../../ir/access.js";
import { ALWAYS, ZERO } from "../../ir/fn.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import { dataType, joinWords, wordsOf } from "./deviceMemory.js";
import { WorkgroupLds } from "./localMemory.js";
import type { GuestAccess } from "./throughTable.js";

const WORD: Access = access(Space.Workgroup, 4);
const MAX_ALIGNMENT = 16;

/** All that a routine depends on. It takes a base, a constant to add to that, and then the mask and the data if any. */
interface Move {
  readonly stores: boolean;
  readonly isMasked: boolean;
  readonly bytes: number;
  readonly alignment: number;
  /** Zero if the access is known to lie within it, in whole words. */
  readonly size: number;
}

const routines: Map<number, Routine> = new Map();

function moveWithin(b: IrBuilder, { stores, bytes, alignment }: Move, base: Value, offset: Value, data: Value): Value {
  const two = b.constant(2);
  // A driver merges neighbouring words only if it sees that they are aligned, or that they are a constant apart.
  const first =
    alignment > 4 && bytes > 4
      ? b.mul(b.divU(b.add(base, offset), b.constant(alignment)), b.constant(alignment / 4))
      : b.add(b.shr(base, two), b.shr(offset, two));
  const indices = Array.from({ length: bytes / 4 }, (_, n) => b.add(first, b.constant(n)));
  if (!stores)
    return joinWords(
      b,
      indices.map((index) => b.load(WORD, ALWAYS, index)),
    );
  for (const [n, word] of wordsOf(b, data, bytes).entries()) b.store(WORD, ALWAYS, indices[n], word);
  return NO_VALUE;
}

function defineMove(move: Move): Routine {
  const { stores, isMasked, bytes, alignment, size } = move;
  const what = access(Space.Lds, bytes);
  const parameters = [Type.Word, Type.Word, ...(isMasked ? [Type.Bool] : []), ...(stores ? [dataType(what)] : [])];
  const body: Routine["body"] = (b, base, offset, ...rest) => {
    const enabled = isMasked ? (rest.shift() as Value) : ALWAYS;
    if (size === 0) return moveWithin(b, move, base, offset, rest[0]);
    const address = b.add(base, offset);
    b.fn.setFacts(address, false, -alignment);
    const lds = new WorkgroupLds(b, size, ZERO);
    if (!stores) return lds.load(what, enabled, address);
    lds.store(what, enabled, address, rest[0]);
    return NO_VALUE;
  };
  return defineRoutine("moveLds", parameters, stores ? Type.Void : dataType(what), body, bytes >> 2);
}

/** For a workgroup with `size` bytes of LDS, which isn't zero. */
export function moveLds(b: IrBuilder, { op, what, enabled, address, data }: GuestAccess, size: number): Value {
  const { fn } = b;
  const isSum = fn.op(address) === Op.Add && fn.isConstant(fn.operand(address, 1));
  const base = isSum ? fn.operand(address, 0) : address;
  const offset = isSum ? fn.operand(address, 1) : ZERO;
  const bytes = bytesOf(what);
  const ones = fn.possibleOnes(base) | fn.immediate(offset) | MAX_ALIGNMENT;
  const alignment = Math.min(ones & -ones, bytes > 4 ? MAX_ALIGNMENT : bytes);
  const stores = op === Op.Store;
  const isMasked = enabled !== ALWAYS;
  const isWithin = !isMasked && alignment >= 4 && b.upperBound(base) + b.upperBound(offset) + bytes <= size;
  const move = { stores, isMasked, bytes, alignment, size: isWithin ? 0 : size };
  const key = ((move.size * 32 + bytes) * 32 + alignment) * 4 + 2 * Number(stores) + Number(isMasked);
  if (!routines.has(key)) routines.set(key, defineMove(move));
  const given = [base, offset];
  if (isMasked) given.push(enabled);
  if (stores) given.push(data);
  return b.invokeWith(routines.get(key) as Routine, given);
}
