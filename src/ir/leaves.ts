import type { Fn } from "./fn.js";
import { NO_VALUE, type Op, type Value } from "./operations.js";
import { intTable } from "./sideTables.js";

const FIRST_SIZE = 256;

/** A function's constants and inputs, by operation and immediate, in a table with open addressing. */
export class Leaves {
  private table: Int32Array = intTable(FIRST_SIZE);
  private count = 0;

  constructor(private readonly fn: Fn) {}

  find(op: Op, immediate: number): Value {
    return this.table[this.slotFor(op, immediate)] as Value;
  }

  /** Replaces an equal one. */
  add(value: Value): Value {
    const { fn, table } = this;
    table[this.slotFor(fn.op(value), fn.immediate(value))] = value;
    if (2 * ++this.count >= table.length) this.grow();
    return value;
  }

  private grow(): void {
    const old = this.table;
    this.table = intTable(4 * old.length);
    this.count = 0;
    for (let slot = 0; slot < old.length; slot++) if (old[slot] !== NO_VALUE) this.add(old[slot] as Value);
  }

  private slotFor(op: Op, immediate: number): number {
    const { fn, table } = this;
    const mixed = Math.imul(immediate ^ (immediate >>> 15) ^ (op << 7), 0x9e37_79b1);
    for (let slot = mixed >>> 12; ; slot++) {
      slot &= table.length - 1;
      const known = table[slot] as Value;
      if (known === NO_VALUE || (fn.immediate(known) === immediate && fn.op(known) === op)) return slot;
    }
  }
}
