import { InputError } from "./errors.js";

/** Of raw code, with its constant data. */
export const MAX_CODE_BYTES = 16 << 20;
export const CODE_TOO_LARGE = `the code is over the limit of ${MAX_CODE_BYTES >> 20} MiB`;

/** Machine code, with the constant data around it. A pc is a byte offset into `words`. */
export interface Code {
  readonly words: Int32Array;
  /** The pc at which a wave starts. */
  readonly entry: number;
  /** Where functions start, as far as a symbol table tells. */
  readonly functions: readonly number[];
  /** The pcs that relocations store in data: what a function pointer loaded from memory may hold. */
  readonly addressTaken: readonly number[];
  /** Where instructions may be, each range from its start up to its end. Without this, anywhere. */
  readonly executable?: readonly (readonly [number, number])[];
  /** The relocations that stay as they are while a wave runs, such as the GOT's: from the place to the pc that it holds. */
  readonly pointers?: ReadonlyMap<number, number>;
  /** Code from elsewhere that `linkCallees` has added to `words`. */
  readonly linked?: readonly LinkedCallee[];
}

export interface LinkedCallee {
  /** The pc of the call or jump that leads to it. */
  readonly jump: number;
  /** Where its address came from: a pair of SGPRs as the wave got it, and then a load of a pointer at each offset. */
  readonly path: readonly number[];
  /** The pc of the copy. Where the address lies in the shader's own code, this is its pc and `bytes` is 0. */
  readonly start: number;
  readonly bytes: number;
}

export function linkedAt({ linked }: Code, jump: number): LinkedCallee | undefined {
  return linked?.find((callee) => callee.jump === jump);
}

/** Little-endian words. Bytes that don't fill the last word are left out. */
export function wordsFromBytes(bytes: Uint8Array): Int32Array {
  const words = new Int32Array(bytes.length >> 2);
  new Uint8Array(words.buffer).set(bytes.subarray(0, words.byteLength));
  return words;
}

/** Raw code, which starts at its first byte and has no symbols. */
export function codeFromBytes(bytes: Uint8Array): Code {
  if (bytes.length === 0) throw new InputError("the code is empty");
  if (bytes.length > MAX_CODE_BYTES) throw new InputError(CODE_TOO_LARGE);
  if (bytes.length % 4 !== 0) {
    throw new InputError(`the code has ${bytes.length} bytes, which is not a whole number of 32-bit words`);
  }
  return { words: wordsFromBytes(bytes), entry: 0, functions: [], addressTaken: [] };
}
