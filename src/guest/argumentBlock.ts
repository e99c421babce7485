/**
 * What a module may know of a kernel's arguments. The host continues the user data with a copy of them, and after that
 * with a *window* for each pointer: where it lies on the device, and how far the memory behind it reaches.
 */
export interface ArgumentBlock {
  /** How many words of the block the host copies: a multiple of 4. */
  readonly words: number;
  /** The words of the continued user data at which a pointer may start, the likeliest first. */
  readonly pointers: readonly number[];
  /** Arguments that follow from the shape of the workgroup, and so are built into the module. */
  readonly fixed: readonly FixedArgument[];
}

/** Both are in bytes, and lie within a word. */
export interface FixedArgument {
  readonly offset: number;
  readonly size: number;
  readonly value: number;
}

/** The words of user data that hold the block's own address, and the first word of its copy. */
export const ARGUMENT_ADDRESS_WORD = 0;
export const FIRST_ARGUMENT_WORD = 32;

export const enum WindowWord {
  /** Two words: the pointer as a device address. */
  Device = 0,
  /**
   * Five words, for alignments of 1, 2, 4, 8 and 16: the bytes from the pointer on, rounded down to the alignment, or
   * zero if the pointer lacks it.
   */
  Reach = 2,
  Count = 8,
}

export const MAX_WINDOW_ALIGNMENT = 16;

/** Each of `pointers` has the window of its place there, and the address of pc 0 has the one after them. */
export function windowStart({ words }: ArgumentBlock, window: number): number {
  return FIRST_ARGUMENT_WORD + words + window * WindowWord.Count;
}

/** How long the user data is with all of this. */
export function continuedWords(block: ArgumentBlock | undefined): number {
  return block ? windowStart(block, block.pointers.length + 1) : FIRST_ARGUMENT_WORD;
}
