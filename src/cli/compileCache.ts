import type { CompileResult } from "../compile.js";
import type { Shader } from "../guest/shader.js";
import type { PlanInputs } from "../resources/plan.js";
import { suits } from "../resources/variant.js";

const MAX_WORDS = 16 << 20;

interface Entry {
  readonly code: Int32Array;
  readonly result: CompileResult;
}

function bytesOf({ buffer, byteOffset, byteLength }: Int32Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** The modules that one process has compiled, all with the same options. It starts afresh when it is full. */
export class CompileCache {
  private readonly entries = new Map<string, Entry[]>();
  private words = 0;

  get(shader: Shader, inputs: PlanInputs | undefined, compile: () => CompileResult): CompileResult {
    const code = shader.code.words;
    const key = JSON.stringify({ ...shader, code: { ...shader.code, words: code.length } });
    const alike = this.entries.get(key) ?? [];
    const found = alike.find(
      (entry) => Buffer.compare(bytesOf(entry.code), bytesOf(code)) === 0 && suits(entry.result.info.resources, inputs),
    );
    if (found) return found.result;
    const result = compile();
    this.entries.set(key, [...alike, { code, result }]);
    this.words += code.length + result.spirv.length;
    if (this.words > MAX_WORDS) {
      this.entries.clear();
      this.words = 0;
    }
    return result;
  }
}
