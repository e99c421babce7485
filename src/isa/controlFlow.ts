import type { Problem } from "./errors.js";

/** How a block's last instruction passes control on. */
export const enum BlockExit {
  /** Into `next`, because something else jumps there. The last instruction is an ordinary one. */
  Fall,
  /** `s_branch`. */
  Jump,
  /** `s_cbranch_*` and `s_subvector_loop_*`: to the one target, or to `next`. */
  Branch,
  /** `s_call_b64`, or `s_swappc_b64` that keeps its link. The targets are the possible callees. */
  Call,
  /** `s_setpc_b64` to the return address. It has no targets: they are the return sites of the calls. */
  Return,
  /** Any other jump through registers: a long branch, a jump table, a tail call. */
  IndirectJump,
  /** The wave ends or stops for good. */
  End,
}

export interface CodeBlock {
  readonly start: number;
  /** The pc after the last instruction. */
  readonly end: number;
  readonly exit: BlockExit;
  /** The index of the block that it falls into or that its call returns to; -1 if there is none. */
  readonly next: number;
  /** Block indices. For jumps through registers this is a superset of what can happen. */
  readonly targets: readonly number[];
}

export interface ControlFlow {
  /** The reachable code, sorted by `start`. */
  readonly blocks: readonly CodeBlock[];
  /** The index of the block where a wave starts. */
  readonly entry: number;
  /** How many instructions are reachable. */
  readonly instructions: number;
  /** Words that are no instruction, ways out of the code, and jumps with no known target. */
  readonly problems: readonly Problem[];
}
