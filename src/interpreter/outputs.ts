import { Output } from "../guest/stages.js";
import type { Value } from "../ir/operations.js";
import type { WaveBuilder } from "./waveBuilder.js";

/** What the lanes of a wave have exported. */
export class WaveOutputs {
  private readonly words: Int32Array;
  private readonly floats: Float32Array;
  private readonly written: Uint8Array;

  constructor(private readonly b: WaveBuilder) {
    this.words = new Int32Array(b.lanes * Output.Count);
    this.floats = new Float32Array(this.words.buffer);
    this.written = new Uint8Array(this.words.length);
  }

  clear(): void {
    this.written.fill(0);
  }

  write(output: Output, value: Value, enabled: Value): void {
    const { b } = this;
    for (let lane = 0; lane < b.lanes; lane++) {
      if (!b.wordOf(enabled, lane)) continue;
      this.words[lane * Output.Count + output] = b.wordOf(value, lane);
      this.written[lane * Output.Count + output] = 1;
    }
  }

  has(lane: number, output: Output): boolean {
    return this.written[lane * Output.Count + output] !== 0;
  }

  word(lane: number, output: Output, otherwise: number = 0): number {
    return this.has(lane, output) ? this.words[lane * Output.Count + output] : otherwise;
  }

  float(lane: number, output: Output, otherwise: number = 0): number {
    return this.has(lane, output) ? this.floats[lane * Output.Count + output] : otherwise;
  }
}
