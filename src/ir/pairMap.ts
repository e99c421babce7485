import { intTable } from "./sideTables.js";

const enum Field {
  First,
  Second,
  Entry,
  Stride,
}

/** From two words to a number other than zero. It lies in side tables, and is several times quicker than a `Map`. */
export class PairMap {
  private table: Int32Array;
  private count = 0;

  /** `slots` is a power of two. */
  constructor(private slots: number = 64) {
    this.table = intTable(slots * Field.Stride);
  }

  /** Gives zero where there is none. */
  get(first: number, second: number): number {
    return this.table[this.placeOf(first, second) + Field.Entry];
  }

  set(first: number, second: number, entry: number): void {
    const { table } = this;
    const at = this.placeOf(first, second);
    if (table[at + Field.Entry] === 0) this.count++;
    table[at + Field.First] = first;
    table[at + Field.Second] = second;
    table[at + Field.Entry] = entry;
    if (2 * this.count > this.slots) this.grow();
  }

  private placeOf(first: number, second: number): number {
    const { slots, table } = this;
    const mixed = Math.imul(first ^ (first >>> 15) ^ Math.imul(second, 0x85eb_ca6b), 0x9e37_79b1);
    for (let slot = mixed >>> Math.clz32(slots - 1); ; slot++) {
      const at = (slot & (slots - 1)) * Field.Stride;
      if (table[at + Field.Entry] === 0) return at;
      if (table[at + Field.First] === (first | 0) && table[at + Field.Second] === (second | 0)) return at;
    }
  }

  private grow(): void {
    const old = this.table;
    this.slots *= 4;
    this.table = intTable(this.slots * Field.Stride);
    this.count = 0;
    for (let at = 0; at < old.length; at += Field.Stride) {
      if (old[at + Field.Entry] !== 0) this.set(old[at + Field.First], old[at + Field.Second], old[at + Field.Entry]);
    }
  }
}
