import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { isAllOrNothing, isBitwise, partnerIndex } from "../ir/foldMasks.js";
import type { Block } from "../ir/graph.js";
import { copyOfLiveValues, liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { byteTable, intTable } from "../ir/sideTables.js";

/**
 * Turns the phis of a lane mask, one in wave32 and two in wave64, into the ballot of one boolean phi.
 *
 * That is exact for any scalar. It pays where the mask comes from ballots and goes to `laneBit`, because the builder
 * then cancels both, and the mask never exists as a number.
 */
export function convertMaskPhis(fn: Fn): Fn | undefined {
  if (!fn.contains(Op.Phi) || !mayHaveMaskPhi(fn, liveValues(fn))) return undefined;
  const highHalves = pairMaskPhis(fn, liveValues(fn));
  return highHalves && new MaskPhiConverter(fn, copyOfLiveValues(fn), highHalves).run();
}

/** Of the phis of a mask, one has it straight from logic or flags. That is quicker to rule out than the rest. */
function mayHaveMaskPhi(fn: Fn, live: Uint8Array): boolean {
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) {
      if (!live[phi] || !fn.isUniform(phi) || fn.type(phi) !== Type.Word) continue;
      let onlyFlags = true;
      for (let index = 0; index < fn.operandCount(phi); index++) {
        const op = fn.op(fn.operand(phi, index));
        if (op === Op.Ballot || op === Op.Select || isBitwise(op)) return true;
        onlyFlags &&= isAllOrNothing(fn, fn.operand(phi, index));
      }
      if (onlyFlags) return true;
    }
  }
  return false;
}

function derivesFromMask(fn: Fn, value: Value, isMask: Uint8Array): boolean {
  const op = fn.op(value);
  if (op === Op.Ballot) return true;
  if (op !== Op.Phi && op !== Op.Select && !isBitwise(op)) return false;
  let onlyFlags = true;
  for (let index = op === Op.Select ? 1 : 0; index < fn.operandCount(value); index++) {
    const operand = fn.operand(value, index);
    if (isMask[operand]) return true;
    onlyFlags &&= isAllOrNothing(fn, operand);
  }
  return onlyFlags;
}

/** Code that reads a register before writing it makes a counter look like a mask by its use, but not by its origin. */
function findMasks(fn: Fn, live: Uint8Array): Uint8Array {
  const isMask = byteTable(fn.size);
  for (let again = true; again; ) {
    again = false;
    for (let value = 0 as Value; value < fn.size; value++) {
      if (!live[value] || isMask[value] || !fn.isUniform(value) || !derivesFromMask(fn, value, isMask)) continue;
      isMask[value] = 1;
    }
    for (let block = 0 as Block; block < fn.graph.size && !again; block++) {
      if (!fn.graph.closesCycle(block)) continue;
      for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) {
        again ||= live[phi] === 1 && !isMask[phi] && fn.isUniform(phi) && derivesFromMask(fn, phi, isMask);
      }
    }
  }
  return isMask;
}

/** Adds the two halves of what the value reads as a mask, if it does. */
function pushMaskUse(fn: Fn, value: Value, work: Value[]): void {
  const op = fn.op(value);
  if (op === Op.LaneBit) pushPair(fn, fn.operand(value, 0), fn.operand(value, 1), work);
  else if (op === Op.Eq && fn.wave === 32 && fn.possibleOnes(fn.operand(value, 1)) === 0) {
    pushPair(fn, fn.operand(value, 0), fn.operand(value, 0), work);
  } else if (op === Op.Eq64 && fn.wave === 64) {
    for (let side = 0; side < 2; side++) {
      const pair = fn.operand(value, side);
      if (fn.op(pair) === Op.Pack) pushPair(fn, fn.operand(pair, 0), fn.operand(pair, 1), work);
    }
  }
}

function pushPair(fn: Fn, low: Value, high: Value, work: Value[]): void {
  const op = fn.op(low);
  if (fn.isUniform(low) && (op === Op.Phi || op === Op.Select || isBitwise(op))) work.push(low, high);
}

/** For the low phi of each mask, its high phi. Undefined if there are none. */
function pairMaskPhis(fn: Fn, live: Uint8Array): Int32Array | undefined {
  const work: Value[] = [];
  for (let value = 0 as Value; value < fn.size; value++) if (live[value]) pushMaskUse(fn, value, work);
  if (work.length === 0) return undefined;

  const unvisited = findMasks(fn, live);
  let highHalves: Int32Array | undefined;
  while (work.length > 0) {
    const high = work.pop() as Value;
    const low = work.pop() as Value;
    const op = fn.op(low);
    if (!unvisited[low] || !unvisited[high] || op !== fn.op(high) || op === Op.Ballot) continue;
    if (op === Op.Phi) {
      if (fn.block(low) !== fn.block(high) || (fn.wave === 64 && low === high)) continue;
      highHalves ??= intTable(fn.size);
      highHalves[low] = high;
    }
    unvisited[low] = 0;
    unvisited[high] = 0;
    for (let index = op === Op.Select ? 1 : 0; index < fn.operandCount(low); index++) {
      work.push(fn.operand(low, index), fn.operand(high, isBitwise(op) ? partnerIndex(fn, low, high, index) : index));
    }
  }
  return highHalves;
}

/** A boolean phi's key is the complement of its low half. */
class MaskPhiConverter extends Copier {
  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly highHalves: Int32Array,
  ) {
    super(from, from.wave, live);
    for (let low = 0; low < from.size; low++) {
      if (highHalves[low] === NO_VALUE) continue;
      live[low] = 0;
      live[highHalves[low]] = 0;
    }
  }

  protected override declarePhis(block: Block): void {
    super.declarePhis(block);
    for (let phi = this.from.first(block); this.from.op(phi) === Op.Phi; phi++) {
      if (this.highHalves[phi] !== NO_VALUE) this.declarePhi(~phi, Type.Bool);
    }
  }

  protected override phiOperand(key: number, index: number): Value {
    if (key >= 0) return super.phiOperand(key, index);
    return this.b.laneBit(this.operand(~key as Value, index), this.operand(this.highHalves[~key] as Value, index));
  }

  protected override definePhi(key: number, value: Value): void {
    if (key >= 0) super.definePhi(key, value);
    else {
      this.mapped[~key] = this.b.ballot(value, 0);
      if (this.from.wave === 64) this.mapped[this.highHalves[~key]] = this.b.ballot(value, 1);
    }
  }
}
