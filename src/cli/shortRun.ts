/** For a process that compiles one small input and ends. */

import { setFlagsFromString } from "node:v8";
import type { Shader } from "../guest/shader.js";

/** Somewhat beyond this, the engine's optimiser earns back what it costs. */
const MAX_CODE_WORDS = 2048;

export function isSmall({ code }: Shader): boolean {
  return code.words.length <= MAX_CODE_WORDS;
}

/**
 * The optimiser's work would come too late to help, and takes time from the compile. The flag is put back at once, since
 * stored bytecode is only accepted under the flags that it was made with.
 */
export function withoutOptimiser<Result>(work: () => Result): Result {
  setFlagsFromString("--no-opt");
  try {
    return work();
  } finally {
    setFlagsFromString("--opt");
  }
}
