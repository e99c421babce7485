/** The IR's text form, which `parse.ts` reads back. `docs/ir.md` describes it. */

import type { Fn } from "./fn.js";
import { type Block, ENTRY, NO_BLOCK } from "./graph.js";
import { liveValues } from "./liveness.js";
import { NO_VALUE, Op, operation, Type, type Value } from "./operations.js";

export const TYPE_NAMES: readonly string[] = ["void", "bool", "word", "wide", "tuple", "descriptor"];

function printOperand(fn: Fn, value: Value): string {
  if (value <= NO_VALUE || value >= fn.size || !fn.isConstant(value)) return `%${value}`;
  const bits = fn.immediate(value);
  if (fn.op(value) === Op.Truth) return bits ? "true" : "false";
  return Math.abs(bits) < 4096 ? `${bits}` : `0x${(bits >>> 0).toString(16)}`;
}

export function printValue(fn: Fn, value: Value): string {
  const result = fn.type(value) === Type.Void ? "" : `%${value}: ${TYPE_NAMES[fn.type(value)]} = `;
  const immediate = fn.immediate(value) === 0 ? "" : `.${fn.immediate(value)}`;
  const operands = Array.from({ length: fn.operandCount(value) }, (_, index) =>
    printOperand(fn, fn.operand(value, index)),
  );
  return `${result}${operation(fn.op(value)).name}${immediate} ${operands.join(", ")}`.trimEnd();
}

function blockNotes(fn: Fn, block: Block): string {
  const { graph, structure } = fn;
  const name = (other: number): string => (other < 0 ? "none" : `b${other}`);
  const sources = Array.from({ length: graph.predecessorCount(block) }, (_, index) =>
    name(graph.predecessor(block, index)),
  );
  const notes = sources.length > 0 ? [`from ${sources.join(", ")}`] : [];
  if (structure && structure.loopMerge[block] !== NO_BLOCK) {
    notes.push(`loop until ${name(structure.loopMerge[block])}, continue at ${name(structure.loopContinue[block])}`);
  }
  if (structure && structure.selectionMerge[block] !== NO_BLOCK)
    notes.push(`merge at ${name(structure.selectionMerge[block])}`);
  return notes.length > 0 ? ` ; ${notes.join("; ")}` : "";
}

/** Leaves out dead values, since passes that edit in place leave many. */
export function printFn(fn: Fn): string {
  const live = liveValues(fn);
  const { graph } = fn;
  const lines = [`wave ${fn.wave}`];
  for (let block = ENTRY; block < graph.size; block++) {
    lines.push(`b${block}:${blockNotes(fn, block)}`);
    for (let value = fn.first(block); value <= fn.terminator(block); value++) {
      if (live[value] && !fn.isConstant(value)) lines.push(`  ${printValue(fn, value)}`);
    }
    const targets = Array.from(
      { length: graph.successorCount(block) },
      (_, slot) => `b${graph.successor(block, slot)}`,
    );
    if (targets.length > 0) lines.push(`${lines.pop()} -> ${targets.join(", ")}`);
  }
  return `${lines.join("\n")}\n`;
}
