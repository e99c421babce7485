import type { Size3 } from "../guest/shader.js";
import type { Instruction } from "../isa/instruction.js";
import type { Wave } from "./wave.js";
import type { WaveMachine } from "./waveMachine.js";

/** What a wave's lanes hold. */
export type WaveOrigin =
  | { readonly stage: "compute"; readonly workgroup: Size3 }
  | { readonly stage: "vertex"; readonly vertices: readonly number[]; readonly instance: number }
  | {
      readonly stage: "pixel";
      readonly pixels: readonly {
        readonly x: number;
        readonly y: number;
        readonly depth: number;
        readonly isCovered: boolean;
      }[];
    };

/** Follows a run instruction by instruction. */
export interface Observer {
  /** The wave has its first registers, and is about to run. */
  start(wave: Wave, machine: WaveMachine): void;
  /** Called in place of `execute`, which it must call itself. `wave.pc` already points past the instruction. */
  execute(wave: Wave, machine: WaveMachine, instruction: Instruction): void;
}
