/** The IR as it stands after chosen passes. */

import { suggest } from "../formats/messages.js";
import type { Shader } from "../guest/shader.js";
import type { Fn } from "../ir/fn.js";
import { formatPc, InputError } from "../isa/errors.js";
import { describeAt } from "../isa/print.js";
import { listIr } from "./irListing.js";

/** Each run of lines that come of one guest instruction stands under it, in a comment. */
function annotated(fn: Fn, shader: Shader): string {
  let last: number | undefined;
  const lines = listIr(fn).map(({ text, pc }) => {
    const isNew = pc !== undefined && pc !== last;
    last = pc;
    return isNew ? `  ; ${formatPc(pc)}: ${describeAt(shader.code.words, pc, shader)}\n${text}\n` : `${text}\n`;
  });
  return lines.join("");
}

/** Follows one compile. A pass that runs several times is dumped after its last run. */
export class PassDumper {
  /** By the pass's name. */
  readonly dumps: Map<string, string> = new Map();
  private readonly steps: Set<string> = new Set();
  private fn: Fn | undefined;
  private text: string | undefined;

  constructor(
    private readonly shader: Shader,
    private readonly passes: readonly string[],
  ) {}

  readonly observe = (step: string, changed?: Fn): void => {
    if (step === "emit") return;
    this.steps.add(step);
    if (changed) [this.fn, this.text] = [changed, undefined];
    if (this.fn === undefined || !(this.passes.includes(step) || this.passes.includes("all"))) return;
    this.text ??= annotated(this.fn, this.shader);
    this.dumps.set(step, this.text);
  };

  /** Call it once the compile has ended. Which passes run depends on the shader. */
  checkAllRan(): void {
    const missing = this.passes.find((pass) => pass !== "all" && !this.steps.has(pass));
    if (missing === undefined) return;
    throw new InputError(`--dump-after: no pass "${missing}" ran on this shader; ${suggest(missing, [...this.steps])}`);
  }
}
