/** A host's vertex and pixel stages have no shared memory. So each invocation keeps a copy of its wave's LDS. */

import { type Access, atomicKindOf, bytesOf } from "../../ir/access.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import type { Value } from "../../ir/operations.js";
import { QUAD } from "../analyses/quads.js";
import { LANE_GROUPS } from "../laneGroups.js";
import { updateRoutine } from "./atomics.js";
import { PrivateScratch } from "./localMemory.js";

/** It needs wave mode, where a wave is one vertex or one quad. Each pixel makes the writes of all four, in their order. */
export class StageLds extends PrivateScratch {
  constructor(
    b: IrBuilder,
    size: number,
    origin: Value,
    private readonly stage: "vertex" | "pixel",
  ) {
    super(b, size, origin);
  }

  protected override storePiece(inRange: Value, address: Value, bytes: number, data: Value): void {
    const { b } = this;
    for (const lane of this.lanes()) {
      super.storePiece(
        this.holdsIn(lane, inRange),
        b.and(this.wordIn(lane, address), this.bitsOf(address)),
        bytes,
        this.wordIn(lane, data),
      );
    }
  }

  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const { b } = this;
    const isWide = bytesOf(what) === 8;
    const offsets = isWide ? [0, 4] : [0];
    const join = (words: readonly Value[]): Value => (isWide ? b.pack(words[0], words[1]) : words[0]);
    let result = join(offsets.map(() => b.constant(0)));
    for (const lane of this.lanes()) {
      const operand = (x: Value): Value => join(this.split(x, isWide).map((word) => this.wordIn(lane, word)));
      const start = b.and(this.wordIn(lane, address), b.constant(-bytesOf(what)));
      const inRange = this.inRange(this.holdsIn(lane, enabled), start, bytesOf(what));
      const places = offsets.map((offset) => b.add(start, b.constant(offset)));
      const old = join(places.map((place) => this.loadPiece(inRange, place, 4)));
      const updated = b.call(updateRoutine(atomicKindOf(what), isWide), old, operand(data), operand(extra));
      for (const [n, word] of this.split(updated, isWide).entries()) super.storePiece(inRange, places[n], 4, word);
      result = b.select(b.eq(LANE_GROUPS[this.stage].position(b), lane), old, result);
    }
    return result;
  }

  private lanes(): Value[] {
    return Array.from({ length: this.stage === "pixel" ? QUAD : 1 }, (_, lane) => this.b.constant(lane));
  }

  private wordIn(lane: Value, word: Value): Value {
    return LANE_GROUPS[this.stage].shuffle(this.b, word, lane);
  }

  private holdsIn(lane: Value, condition: Value): Value {
    const { b } = this;
    return b.ne(this.wordIn(lane, b.toWord(condition)), b.constant(0));
  }

  /** Masking with these keeps what is known of an address's alignment. */
  private bitsOf(address: Value): Value {
    return this.b.constant(this.b.fn.possibleOnes(address));
  }

  private split(value: Value, isWide: boolean): Value[] {
    return isWide ? [this.b.low(value), this.b.high(value)] : [value];
  }
}
