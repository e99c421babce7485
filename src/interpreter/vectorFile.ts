import type { Value } from "../ir/operations.js";
import { VGPR_LIMIT } from "../semantics/registers.js";
import type { WaveBuilder } from "./waveBuilder.js";

/**
 * A wave's VGPRs. They lie among the builder's values, so a read copies nothing, and one that is the same in all lanes
 * stays a scalar. Each has two homes and a write goes to the other, which keeps what the instruction read intact.
 */
export class VectorFile {
  private readonly current: Int32Array;
  private readonly spare: Int32Array;

  constructor(private readonly b: WaveBuilder) {
    this.current = b.reserveWords(VGPR_LIMIT);
    this.spare = b.reserveWords(VGPR_LIMIT);
  }

  clear(): void {
    const { b, current } = this;
    for (let register = 0; register < VGPR_LIMIT; register++) {
      const home = current[register] as Value;
      b.describe(home, false, 1);
      b.words[home] = 0;
    }
  }

  read(register: number): Value {
    return this.current[register] as Value;
  }

  write(register: number, value: Value, enabled: Value): void {
    const { b } = this;
    const everywhere = b.constantOf(enabled);
    if (everywhere === 0) return;
    const old = this.read(register);
    const home = this.spare[register] as Value;
    this.spare[register] = old;
    this.current[register] = home;
    b.describe(home, everywhere === undefined || b.varies(value), 1);
    if (everywhere) b.copyPart(home, 0, value, 0);
    else b.mergePart(home, 0, enabled, value, old);
  }
}
