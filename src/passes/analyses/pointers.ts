import type { ArgumentBlock } from "../../guest/argumentBlock.js";
import type { Fn } from "../../ir/fn.js";
import { InputKind, inputIndexOf, inputKindOf } from "../../ir/inputs.js";
import { Op, type Value } from "../../ir/operations.js";
import { byteTable } from "../../ir/sideTables.js";

export const NO_WINDOW = 0xff;

function windowOfInput(immediate: number, { pointers }: ArgumentBlock): number {
  const index = inputIndexOf(immediate);
  if (inputKindOf(immediate) === InputKind.CodeAddress) return index === 1 ? pointers.length : NO_WINDOW;
  const window = inputKindOf(immediate) === InputKind.UserData ? pointers.indexOf(index - 1) : -1;
  return window < 0 ? NO_WINDOW : window;
}

/**
 * Gives each address the window of the kernel's pointer from which it seems to be derived, by following high words
 * through sums and choices. It is only a guess, which each access checks.
 */
export function tracePointers(fn: Fn, block: ArgumentBlock): Uint8Array {
  const windows = byteTable(fn.size).fill(NO_WINDOW);
  for (let value = 0 as Value; value < fn.size; value++) {
    switch (fn.op(value)) {
      case Op.Input:
        windows[value] = windowOfInput(fn.immediate(value), block);
        break;
      case Op.Pack:
        windows[value] = windows[fn.operand(value, 1)];
        break;
      case Op.Sub:
      case Op.Sub64:
      case Op.High:
      case Op.SubgroupShuffle:
        windows[value] = windows[fn.operand(value, 0)];
        break;
      case Op.Add:
      case Op.Add64:
      case Op.Select:
      case Op.Phi:
        for (let index = 0; index < fn.operandCount(value); index++) {
          windows[value] = Math.min(windows[value], windows[fn.operand(value, index)]);
        }
    }
  }
  return windows;
}
