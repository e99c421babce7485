import { ALWAYS, NEVER } from "../ir/fn.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { Register } from "./registers.js";

/** How many conditions deep a mask is taken apart to see whether it lies within another. */
const MAX_NESTING = 4;

/**
 * The VGPRs among the lifter's registers. A write is a select on the lanes that are enabled, but most are overwritten
 * before any other lane is read. So the select is only made once something needs it, at the latest as the block ends.
 */
export class VectorRegisters {
  /** For a register whose select is still to be made: its condition, and what the other lanes hold. */
  private readonly masks: Int32Array = intTable(Register.FirstOutput);
  private readonly others: Int32Array = intTable(Register.FirstOutput);
  private readonly pcs: Int32Array = intTable(Register.FirstOutput);
  private unsettled: number[] = [];

  constructor(
    private readonly b: IrBuilder,
    private readonly registers: Int32Array,
  ) {}

  /** Is right in the lanes of `enabled`. */
  read(register: number, enabled: Value): Value {
    const mask = this.masks[register] as Value;
    if (mask === enabled || (mask !== NO_VALUE && this.implies(enabled, mask, 0)))
      return this.registers[register] as Value;
    const { fn } = this.b;
    const value = this.readAll(register);
    return fn.op(value) === Op.Select && this.implies(enabled, fn.operand(value, 0), 0) ? fn.operand(value, 1) : value;
  }

  readAll(register: number): Value {
    if (this.masks[register] !== NO_VALUE) this.settle(register);
    return this.registers[register] as Value;
  }

  write(register: number, value: Value, enabled: Value): void {
    const { masks } = this;
    if (enabled === NEVER) return;
    if (enabled === ALWAYS) masks[register] = NO_VALUE;
    else if (masks[register] !== enabled) {
      this.others[register] = this.readAll(register);
      masks[register] = enabled;
      this.unsettled.push(register);
    }
    this.registers[register] = value;
    this.pcs[register] = this.b.pc;
  }

  /** Makes `registers` true in all lanes. */
  settleAll(): void {
    for (const register of this.unsettled) this.readAll(register);
    this.unsettled = [];
  }

  abandonAll(): void {
    for (const register of this.unsettled) this.masks[register] = NO_VALUE;
    this.unsettled = [];
  }

  private settle(register: number): void {
    const { b, masks, registers } = this;
    const { pc } = b;
    b.pc = this.pcs[register];
    registers[register] = b.select(
      masks[register] as Value,
      registers[register] as Value,
      this.others[register] as Value,
    );
    masks[register] = NO_VALUE;
    b.pc = pc;
  }

  private implies(narrow: Value, wide: Value, depth: number): boolean {
    const { fn } = this.b;
    if (narrow === wide) return true;
    if (narrow < wide || depth === MAX_NESTING || fn.op(narrow) !== Op.Both) return false;
    return this.implies(fn.operand(narrow, 0), wide, depth + 1) || this.implies(fn.operand(narrow, 1), wide, depth + 1);
  }
}
