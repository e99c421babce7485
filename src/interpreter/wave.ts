import { threadCount } from "../guest/computeRegisters.js";
import type { ComputeShader, Dispatch, EntrySgpr, Size3 } from "../guest/shader.js";
import { Operand } from "../isa/operand.js";
import { State } from "../semantics/machine.js";
import { LocalStorage } from "./storage.js";
import { VectorFile } from "./vectorFile.js";
import type { WaveBuilder } from "./waveBuilder.js";

export const enum Status {
  Running,
  AtBarrier,
  Ended,
}

export function wavesPerWorkgroup(shader: ComputeShader): number {
  return Math.ceil(threadCount(shader.workgroupSize) / shader.wave);
}

/** A wave's registers and scratch. One object serves the same position in every workgroup. */
export class Wave {
  readonly scalars: Int32Array = new Int32Array(State.Count);
  readonly vectors: VectorFile;
  readonly scratch: LocalStorage;
  pc = 0;
  status: Status = Status.Ended;

  constructor(
    private readonly shader: ComputeShader,
    readonly index: number,
    private readonly b: WaveBuilder,
  ) {
    this.vectors = new VectorFile(b);
    this.scratch = new LocalStorage(shader.scratchBytes, shader.wave);
  }

  start(dispatch: Dispatch, workgroup: Size3): void {
    const { shader, scalars } = this;
    scalars.fill(0);
    scalars.set(shader.sgprs.map((source) => this.entryValue(source, dispatch, workgroup)));
    scalars[State.Mode] = shader.mode;
    this.vectors.clear();
    this.startThreads();
    this.scratch.clear();
    this.pc = shader.code.entry;
    this.status = Status.Running;
  }

  private entryValue(source: EntrySgpr, dispatch: Dispatch, workgroup: Size3): number {
    switch (source.kind) {
      case "userData":
        return dispatch.userData[source.index] ?? 0;
      case "constant":
        return source.bits;
      case "workgroupId":
        return workgroup[source.axis];
      case "workgroupInfo":
        return wavesPerWorkgroup(this.shader) | (this.index << 6) | (this.index === 0 ? 1 << 31 : 0);
    }
  }

  /** Gives the lanes that hold a thread their ids and their bits of EXEC. */
  private startThreads(): void {
    const { wave, workgroupSize, threadIdAxes } = this.shader;
    const first = this.index * wave;
    const lanes = Math.min(wave, threadCount(workgroupSize) - first);
    for (let lane = 0; lane < lanes; lane++) this.scalars[Operand.ExecLo + (lane >> 5)] |= 1 << lane;

    const { b } = this;
    b.release();
    let stride = 1;
    for (let axis = 0; axis < threadIdAxes; axis++) {
      const size = workgroupSize[axis];
      if (size === 1) continue;
      const ids = b.allocate(true);
      for (let lane = 0; lane < wave; lane++) {
        b.words[ids + lane] = lane < lanes ? Math.floor((first + lane) / stride) % size : 0;
      }
      this.vectors.write(axis, ids, b.truth(true));
      stride *= size;
    }
  }
}
