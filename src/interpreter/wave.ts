import type { Shader } from "../guest/shader.js";
import { Operand } from "../isa/operand.js";
import { State } from "../semantics/machine.js";
import type { WaveOrigin } from "./observer.js";
import { LocalStorage } from "./storage.js";
import { VectorFile } from "./vectorFile.js";
import type { WaveBuilder } from "./waveBuilder.js";

export const enum Status {
  Running,
  AtBarrier,
  Ended,
}

/** A wave's registers and scratch. One object serves the same position in every workgroup. */
export class Wave {
  readonly scalars: Int32Array = new Int32Array(State.Count);
  readonly vectors: VectorFile;
  readonly scratch: LocalStorage;
  origin!: WaveOrigin;
  pc = 0;
  status: Status = Status.Ended;

  constructor(
    private readonly shader: Shader,
    readonly index: number,
    private readonly b: WaveBuilder,
  ) {
    this.vectors = new VectorFile(b);
    this.scratch = new LocalStorage(shader.scratchBytes, shader.wave);
  }

  /** Starts afresh, with these SGPRs, no lane in EXEC, and zeros in all other registers. */
  start(sgprs: readonly number[]): void {
    const { shader, scalars } = this;
    scalars.fill(0);
    scalars.set(sgprs);
    scalars[State.Mode] = shader.mode;
    this.vectors.clear();
    this.scratch.clear();
    this.pc = shader.code.entry;
    this.status = Status.Running;
  }

  enable(lane: number): void {
    this.scalars[Operand.ExecLo + (lane >> 5)] |= 1 << lane;
  }

  /** Gives the first `lanes` lanes of a VGPR their first values. */
  preload(register: number, lanes: number, wordIn: (lane: number) => number): void {
    const { b } = this;
    b.release();
    const value = b.allocate(true);
    for (let lane = 0; lane < b.lanes; lane++) b.words[value + lane] = lane < lanes ? wordIn(lane) : 0;
    this.vectors.write(register, value, b.truth(true));
  }
}
