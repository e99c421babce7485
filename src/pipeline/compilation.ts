/** Runs passes, and tells an observer of each. */

import type { Fn } from "../ir/fn.js";

import type { CompileOptions } from "./options.js";

/** Gives the changed function or its copy, or undefined if there is nothing to change. */
type Pass<Arguments extends unknown[]> = (fn: Fn, ...rest: Arguments) => Fn | undefined;

/** A function on its way through the passes. */
export class Compilation {
  /** Whether `simplify` has nothing left to do that is worth its time. */
  isSimple = false;

  constructor(
    public fn: Fn,
    readonly observe?: CompileOptions["observe"],
    private readonly disabled?: CompileOptions["disable"],
  ) {}

  /** Returns whether the pass changed anything. */
  run<Arguments extends unknown[]>(pass: Pass<Arguments>, ...rest: Arguments): boolean {
    if (this.disabled?.includes(pass.name)) return false;
    const result = pass(this.fn, ...rest);
    this.fn = result ?? this.fn;
    this.observe?.(pass.name, result);
    return result !== undefined;
  }
}
