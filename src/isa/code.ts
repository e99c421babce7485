/** Machine code, with the constant data around it. A pc is a byte offset into `words`. */
export interface Code {
  readonly words: Int32Array;
  /** The pc at which a wave starts. */
  readonly entry: number;
  /** Where functions start, as far as a symbol table tells. */
  readonly functions: readonly number[];
  /** The pcs that relocations store in data: what a function pointer loaded from memory may hold. */
  readonly addressTaken: readonly number[];
}
