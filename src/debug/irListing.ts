import type { Fn } from "../ir/fn.js";
import { ENTRY } from "../ir/graph.js";
import { liveValues } from "../ir/liveness.js";
import { printFn } from "../ir/print.js";

export interface IrLine {
  readonly text: string;
  /** The guest instruction that it came of. A block's label has none. */
  readonly pc?: number;
}

/** The IR's text form, with where each line came from. */
export function listIr(fn: Fn): IrLine[] {
  const live = liveValues(fn);
  const pcs: (number | undefined)[] = [undefined];
  for (let block = ENTRY; block < fn.graph.size; block++) {
    pcs.push(undefined);
    for (let value = fn.first(block); value <= fn.terminator(block); value++) {
      if (live[value] && !fn.isConstant(value)) pcs.push(fn.pc(value));
    }
  }
  const lines = printFn(fn).trimEnd().split("\n");
  return lines.map((text, n) => ({ text, pc: pcs[n] }));
}
