import type { Fn } from "./fn.js";
import { ENTRY } from "./graph.js";
import type { Value } from "./operations.js";
import { intTable } from "./sideTables.js";

/** A word for each operand of a function's phis, and no room for any other value's. */
export class PhiOperands {
  /** By block, what turns the number of a use into its place. */
  private readonly shifts: Int32Array;
  private readonly words: Int32Array;

  constructor(private readonly fn: Fn) {
    this.shifts = intTable(fn.graph.size);
    let count = 0;
    for (let block = ENTRY; block < fn.graph.size; block++) {
      this.shifts[block] = count - fn.use(fn.first(block), 0);
      count = this.shifts[block] + fn.use(fn.body(block), 0);
    }
    this.words = intTable(count);
  }

  get(phi: Value, index: number): number {
    return this.words[this.shifts[this.fn.block(phi)] + this.fn.use(phi, index)];
  }

  set(phi: Value, index: number, word: number): void {
    this.words[this.shifts[this.fn.block(phi)] + this.fn.use(phi, index)] = word;
  }
}
