import { Space, spaceOf } from "../../ir/access.js";
import { type Fn, hasEffect, isMemoryAccess } from "../../ir/fn.js";
import { type Block, NO_BLOCK } from "../../ir/graph.js";
import { Loops } from "../../ir/loops.js";
import { Op, Type, type Value } from "../../ir/operations.js";
import { inlinedSize } from "../../ir/routineBodies.js";
import { intTable } from "../../ir/sideTables.js";

/** Sizes, in simple operations, of what costs a driver more than one. */
const GLOBAL_ACCESS_SIZE = 160;
const LOCAL_ACCESS_SIZE = 40;
const LOOP_SIZE = 80;
/** A smaller function is left unrolled whole. */
const SMALL_FUNCTION = 3000;
/** On a host that cuts loops, a slot loop inside a guest's loop must be this large to be worth its trips. */
const WORTH_TRIPS = 300;

/** A stretch of one block in which no lane looks at another. */
export interface SlotLoop {
  readonly end: Value;
  /** The vectors that are made in it and used after it. */
  readonly results: readonly Value[];
}

/**
 * Picks the code that wave mode runs in a loop over an invocation's lanes, in place of repeating it for each. With small
 * subgroups, sixteen copies of a long shader are more than a driver compiles in any reasonable time.
 * The result is keyed by each loop's first value.
 */
export function findSlotLoops(
  fn: Fn,
  live: Uint8Array,
  hazards: ReadonlySet<Value>,
  slots: number,
  cutsLoops: boolean,
): Map<Value, SlotLoop> {
  const found = new Map<Value, SlotLoop>();
  const sizeOf = (value: Value): number => {
    if (!live[value] || (fn.isUniform(value) && !fn.accesses(value, Space.Scratch))) return 0;
    if (!isMemoryAccess(fn.op(value))) return inlinedSize(fn, value);
    return spaceOf(fn.access(value)) === Space.Global ? GLOBAL_ACCESS_SIZE : LOCAL_ACCESS_SIZE;
  };
  let total = 0;
  for (let value = 0 as Value; value < fn.size && slots > 2; value++) total += sizeOf(value);
  if (total * slots < SMALL_FUNCTION) return found;

  const lastUse = findLastUses(fn, live);
  const loops = new Loops(fn.graph);

  function consider(start: Value, end: Value): void {
    const inputs = new Set<Value>();
    const results: Value[] = [];
    let size = 0;
    for (let value = start; value < end; value++) {
      if (sizeOf(value) === 0) continue;
      size += sizeOf(value);
      if (lastUse[value] >= end && fn.op(value) !== Op.Tuple) results.push(value);
      for (let index = 0; index < fn.operandCount(value); index++) {
        const operand = fn.operand(value, index);
        if (operand < start && !fn.isUniform(operand)) inputs.add(operand);
      }
    }
    const repeats = !loops.reducible || loops.of(fn.block(end)) !== NO_BLOCK;
    const rolled = size + slots * (inputs.size + 2 * results.length) + LOOP_SIZE;
    const passesTuple = [...results, ...inputs].some(
      (value) => fn.type(value) === Type.Tuple && fn.op(value) !== Op.Tuple,
    );
    if (2 * rolled < slots * size && !passesTuple && !(cutsLoops && repeats && size < WORTH_TRIPS))
      found.set(start, { end, results });
  }

  for (let block = 0 as Block; block < fn.graph.size; block++) {
    let start: Value | undefined;
    for (let value = fn.body(block); value <= fn.terminator(block); value++) {
      if (!live[value] || fn.isConstant(value)) continue;
      const fits = fitsInLoop(fn, value);
      if (start !== undefined && (!fits || hazards.has(value))) {
        consider(start, value);
        start = undefined;
      }
      if (fits) start ??= value;
    }
  }
  return found;
}

function fitsInLoop(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (isMemoryAccess(op)) return !fn.isUniform(value) || fn.accesses(value, Space.Scratch);
  return !hasEffect(op) && op !== Op.Input && (op < Op.Ballot || op > Op.Shuffle);
}

/** A tuple is built where it is used, so its operands last until then. */
function findLastUses(fn: Fn, live: Uint8Array): Int32Array {
  const lastUse = intTable(fn.size);
  for (let value = (fn.size - 1) as Value; value >= 0; value--) {
    let place: number = fn.op(value) === Op.Tuple ? lastUse[value] : value;
    if (fn.op(value) === Op.Phi) place = fn.size;
    for (let index = live[value] ? fn.operandCount(value) - 1 : -1; index >= 0; index--) {
      const operand = fn.operand(value, index);
      lastUse[operand] = Math.max(lastUse[operand], place);
    }
  }
  return lastUse;
}
