import type { Shader } from "./shader.js";

/** Code that a shader calls through its user data. A module is right only for launches that lead to the same. */
export interface Callee {
  /** The first of the two words of user data that hold a pointer. */
  readonly userData: number;
  /** For each of these in turn, the pointer is replaced by the one that lies so many bytes after it. */
  readonly offsets: readonly number[];
  /** The pc that the code has in reports. */
  readonly pc: number;
  /** What the pointer must lead to. If there are none, it must be the address of `pc`. */
  readonly words: readonly number[];
}

export function describeCallees({ code, sgprs }: Shader): Callee[] {
  return (code.linked ?? []).map(({ path: [register, ...offsets], start, bytes }) => {
    const source = sgprs[register];
    const words = Array.from(code.words.subarray(start >> 2, (start + bytes) >> 2), (word) => word >>> 0);
    return { userData: source.kind === "userData" ? source.index : register, offsets, pc: start, words };
  });
}
