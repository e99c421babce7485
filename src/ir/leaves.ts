import type { Fn } from "./fn.js";
import { NO_VALUE, Op, Type, type Value } from "./operations.js";
import { intTable } from "./sideTables.js";

const FIRST_SIZE = 512;

/** A function's constants and inputs, by operation and immediate, in a table with open addressing. */
export class Leaves {
  private table: Int32Array = intTable(FIRST_SIZE);
  private count = 0;

  constructor(private readonly fn: Fn) {}

  find(op: Op, immediate: number): Value {
    return this.table[this.slotFor(op, immediate)] as Value;
  }

  /** Makes it if it isn't there. */
  constant(bits: number): Value {
    const slot = this.slotFor(Op.Constant, bits);
    return (this.table[slot] as Value) || this.put(slot, this.fn.appendConstant(Op.Constant, Type.Word, bits));
  }

  /** Replaces an equal one. */
  add(value: Value): void {
    this.put(this.slotFor(this.fn.op(value), this.fn.immediate(value)), value);
  }

  private put(slot: number, value: Value): Value {
    this.table[slot] = value;
    if (2 * ++this.count >= this.table.length) this.grow();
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
