import { Builder } from "../ir/builder.js";
import { Op, resultOf, Type, type Value } from "../ir/operations.js";
import { Operand } from "../isa/operand.js";
import type { WaveSize } from "../isa/processor.js";
import { laneLoopOf, PART } from "./laneLoops.js";
import { computeSingles, modeOfSingles } from "./singleArithmetic.js";

const STEPS_PER_SCALAR = 4;
const STEPS_PER_FLOAT = 12;

const HEADER = 2;
/** The padding keeps values from all falling into the same few sets of the processor's cache. */
const SLOT = HEADER + 4 * PART + 14;

/** Both lie just before a value's first word. */
const enum Header {
  /** `lane & mask` is where a lane's word is: all ones, or zero for a scalar. */
  LaneMask = -1,
  Parts = -2,
}

/**
 * Computes at once, for a whole wave. A value is a position in `words`, and lives until `release`.
 * A scalar is stored and computed once.
 */
export class WaveBuilder extends Builder {
  /** Replaced when it grows, so it must be read again after anything that makes a value. */
  words: Int32Array = new Int32Array(64 * SLOT);
  private floats: Float32Array = new Float32Array(this.words.buffer);
  /** Roughly how many words have been computed. */
  steps = 0;
  /** The scalar registers of the wave that has its turn. */
  scalars: Int32Array = new Int32Array();
  /** Values below this outlive `release`. */
  private reserved = HEADER;
  private next = HEADER;

  constructor(readonly lanes: WaveSize) {
    super();
  }

  /** Room for a value of `parts` words a lane. */
  allocate(varying: boolean, parts: number = 1): Value {
    const value = this.next;
    this.next += SLOT;
    if (this.next > this.words.length) this.grow();
    this.describe(value as Value, varying, parts);
    return value as Value;
  }

  /** Gives `count` word values that last as long as the builder. No other value may be live. */
  reserveWords(count: number): Int32Array {
    const size = HEADER + this.lanes;
    const values = new Int32Array(count);
    for (let n = 0; n < count; n++) values[n] = this.reserved + n * size;
    this.reserved += count * size;
    this.next = this.reserved;
    if (this.next + SLOT > this.words.length) this.grow();
    return values;
  }

  /** Says what is about to be stored in a value. */
  describe(value: Value, varying: boolean, parts: number): void {
    this.words[value + Header.LaneMask] = varying ? -1 : 0;
    this.words[value + Header.Parts] = parts;
    this.steps += varying ? this.lanes : STEPS_PER_SCALAR;
  }

  private grow(): void {
    const larger = new Int32Array(2 * (this.next + SLOT));
    larger.set(this.words);
    this.words = larger;
    this.floats = new Float32Array(larger.buffer);
  }

  /** A point to which `release` can return. */
  mark(): number {
    return this.next;
  }

  release(mark: number = this.reserved): void {
    this.next = mark;
  }

  laneMask(value: Value): number {
    return this.words[value + Header.LaneMask];
  }

  varies(value: Value): boolean {
    return this.laneMask(value) !== 0;
  }

  wordOf(value: Value, lane: number, part: number = 0): number {
    return this.words[value + part * PART + (lane & this.laneMask(value))];
  }

  /** Copies one word of every lane between values. */
  copyPart(to: Value, toPart: number, from: Value, fromPart: number): void {
    const { words } = this;
    const target = to + toPart * PART;
    const source = from + fromPart * PART;
    if (!this.varies(to)) words[target] = words[source];
    else if (this.varies(from)) copyLanes(words, target, source, this.lanes);
    else for (let lane = 0; lane < this.lanes; lane++) words[target + lane] = words[source];
  }

  part(value: Value, index: number): Value {
    const result = this.allocate(this.varies(value));
    this.copyPart(result, 0, value, index);
    return result;
  }

  constant(bits: number): Value {
    const value = this.allocate(false);
    this.words[value] = bits;
    return value;
  }

  truth(holds: boolean): Value {
    return this.constant(holds ? 1 : 0);
  }

  constantOf(value: Value): number | undefined {
    return this.varies(value) ? undefined : this.words[value];
  }

  upperBound(value: Value): number {
    return (this.constantOf(value) ?? -1) >>> 0;
  }

  apply(op: Op, x: Value, y: Value = x, z: Value = x, w: Value = x): Value {
    // These only move words about, and are too common to pay for a call in each lane.
    switch (op) {
      case Op.Select:
        return this.choose(x, y, z);
      case Op.Low:
        return this.part(x, 0);
      case Op.High:
        return this.part(x, 1);
      case Op.Pack:
        return this.join(x, y);
      default:
        return this.evaluate(op, x, y, z, w);
    }
  }

  private join(low: Value, high: Value): Value {
    const result = this.allocate(this.varies(low) || this.varies(high), 2);
    this.copyPart(result, 0, low, 0);
    this.copyPart(result, 1, high, 0);
    return result;
  }

  private choose(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    if (!this.varies(condition)) return this.words[condition] ? ifTrue : ifFalse;
    const parts = this.words[ifTrue + Header.Parts];
    const result = this.allocate(true, parts);
    for (let part = 0; part < parts; part++) this.mergePart(result, part, condition, ifTrue, ifFalse);
    return result;
  }

  /** Fills one word of every lane from either of two values. The condition must vary. */
  mergePart(to: Value, part: number, condition: Value, ifTrue: Value, ifFalse: Value): void {
    const { words, lanes } = this;
    const offset = part * PART;
    const trueMask = this.laneMask(ifTrue);
    const falseMask = this.laneMask(ifFalse);
    for (let lane = 0; lane < lanes; lane++) {
      const source = words[condition + lane] ? ifTrue + (lane & trueMask) : ifFalse + (lane & falseMask);
      words[to + offset + lane] = words[source + offset];
    }
  }

  private evaluate(op: Op, x: Value, y: Value, z: Value, w: Value): Value {
    const varying = (this.laneMask(x) | this.laneMask(y) | this.laneMask(z) | this.laneMask(w)) !== 0;
    const result = this.allocate(varying, resultOf(op) === Type.Wide ? 2 : 1);
    const lanes = varying ? this.lanes : 1;
    if (op >= Op.FirstDefined) this.steps += STEPS_PER_FLOAT * lanes;
    if (op < Op.FirstDefined || !varying) laneLoopOf(op)(this.words, result, x, y, z, w, 0, lanes);
    else for (let first = 0; first < lanes; first += 32) this.evaluateFloats(op, result, x, y, z, w, first);
    return result;
  }

  /**
   * For those of 32 lanes that are in EXEC. Float operations are slow, above all on the junk of idle lanes, and no
   * instruction passes their results sideways.
   */
  private evaluateFloats(op: Op, result: Value, x: Value, y: Value, z: Value, w: Value, first: number): void {
    const { words } = this;
    const mode = modeOfSingles(op, z, w);
    let left = this.scalars[Operand.ExecLo + (first >> 5)];
    if (left !== -1) for (let lane = first; lane < first + 32; lane++) words[result + lane] = 0;
    if (left !== 0 && mode !== undefined && !this.varies(mode)) {
      left &= computeSingles(op, words[mode], this.floats, words, result, x, y, z, first);
    }
    // Adding its lowest bit clears a run of lanes, and sets the bit after it.
    while (left !== 0) {
      const lowest = left & (0 - left);
      const cleared = (left + lowest) | 0;
      laneLoopOf(op)(words, result, x, y, z, w, first + trailingZeros(lowest), first + trailingZeros(cleared));
      left &= cleared;
    }
  }
}

function trailingZeros(word: number): number {
  return 32 - Math.clz32(~word & (word - 1));
}

/** For so few words, this is quicker than a call of `copyWithin`. */
function copyLanes(words: Int32Array, target: number, source: number, lanes: number): void {
  for (let lane = 0; lane < lanes; lane += 4) {
    words[target + lane] = words[source + lane];
    words[target + lane + 1] = words[source + lane + 1];
    words[target + lane + 2] = words[source + lane + 2];
    words[target + lane + 3] = words[source + lane + 3];
  }
}
