/** Puts a program and the functions that it calls into one graph, in which calls and returns are edges. */

import { BlockExit, type CodeBlock, type ControlFlow } from "../isa/controlFlow.js";

/** The most bytes of code that inlining may add. Calls beyond that share one copy of their callee. */
const INLINE_BUDGET = 48_000;
/** Deeper chains of calls are shared too. */
const MAX_INLINE_DEPTH = 32;

/** One copy of a code block. */
export interface Copy {
  /** The block's index in the control flow. */
  readonly original: number;
  readonly block: CodeBlock;
  /** Indices of copies. For a return, these are the return sites. */
  targets: number[];
  next: number;
}

/** The copies that belong to one inlined call, or the shared ones. */
interface Context {
  /** By block. */
  readonly copies: (number | undefined)[];
  /** The copy that an inlined call returns to, or -1. */
  readonly returnSite: number;
}

/** The blocks of the function that starts at `entry`, tail calls included. */
function blocksOf(flow: ControlFlow, entry: number): Set<number> {
  const blocks = new Set([entry]);
  for (const index of blocks) {
    const { exit, next, targets } = flow.blocks[index];
    if (next >= 0) blocks.add(next);
    if (exit !== BlockExit.Call) for (const target of targets) blocks.add(target);
  }
  return blocks;
}

/**
 * The first copy is the entry. A callee is copied for its call site together with everything that it calls, or not at
 * all. So within the shared copies a return address names exactly one block, and recursion always takes place there.
 */
export function expandCalls(flow: ControlFlow): Copy[] {
  const copies: Copy[] = [];
  const contexts: Context[] = [];
  const shared: Context = { copies: new Array(flow.blocks.length), returnSite: -1 };
  const sharedReturnSites = new Map<number, Set<number>>();
  const inlinedSizes = new Map<number, number>();
  let budget = INLINE_BUDGET;

  function copyOf(index: number, context: Context): number {
    let copy = context.copies[index];
    if (copy === undefined) {
      copy = copies.push({ original: index, block: flow.blocks[index], targets: [], next: -1 }) - 1;
      contexts.push(context);
      context.copies[index] = copy;
    }
    return copy;
  }

  function inlinedSize(entry: number, depth: number): number {
    const known = inlinedSizes.get(entry);
    if (known !== undefined || depth > MAX_INLINE_DEPTH) return known ?? Infinity;
    // Meeting the function again before it is measured means that it is recursive.
    inlinedSizes.set(entry, Infinity);
    let size = 0;
    for (const index of blocksOf(flow, entry)) {
      const { start, end, exit, targets } = flow.blocks[index];
      size += end - start;
      if (exit === BlockExit.Call) for (const callee of targets) size += inlinedSize(callee, depth + 1);
    }
    inlinedSizes.set(entry, size);
    return size;
  }

  function call(callee: number, context: Context, returnSite: number): number {
    const cost = context === shared ? inlinedSize(callee, 0) : 0;
    if (cost <= budget) {
      budget -= cost;
      return copyOf(callee, { copies: [], returnSite });
    }
    if (returnSite >= 0)
      sharedReturnSites.set(callee, (sharedReturnSites.get(callee) ?? new Set<number>()).add(returnSite));
    return copyOf(callee, shared);
  }

  copyOf(flow.entry, shared);
  for (let index = 0; index < copies.length; index++) {
    const copy = copies[index];
    const context = contexts[index];
    const { exit, next, targets } = copy.block;
    if (next >= 0) copy.next = copyOf(next, context);
    if (exit === BlockExit.Return && context.returnSite >= 0) copy.targets.push(context.returnSite);
    for (const target of targets) {
      copy.targets.push(exit === BlockExit.Call ? call(target, context, copy.next) : copyOf(target, context));
    }
  }

  for (const [callee, sites] of sharedReturnSites) {
    for (const index of blocksOf(flow, callee)) {
      const copy = copies[copyOf(index, shared)];
      if (copy.block.exit === BlockExit.Return) copy.targets = [...new Set([...copy.targets, ...sites])];
    }
  }
  return copies;
}
