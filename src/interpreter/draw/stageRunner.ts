import type { BoundShader } from "../../guest/draw.js";
import type { Shader } from "../../guest/shader.js";
import type { UserSgpr } from "../../guest/stages.js";
import { InputError } from "../../isa/errors.js";
import { type InterpretOptions, Scheduler } from "../scheduler.js";
import type { GuestStorage } from "../storage.js";
import type { Wave } from "../wave.js";
import type { WaveMachine } from "../waveMachine.js";

/** Runs one stage's waves, each on its own. */
export class StageRunner {
  readonly wave: Wave;
  readonly machine: WaveMachine;
  private readonly scheduler: Scheduler;

  constructor(
    private readonly bound: BoundShader<Shader>,
    memory: GuestStorage,
    options: InterpretOptions,
  ) {
    this.scheduler = new Scheduler(bound.shader, bound.codeAddress, memory, 1, options);
    this.machine = this.scheduler.machine;
    [this.wave] = this.scheduler.waves;
  }

  userValue(source: UserSgpr): number {
    return source.kind === "constant" ? source.bits : (this.bound.userData[source.index] ?? 0);
  }

  /** Runs the wave, which has been started, and leaves its exports in `machine.outputs`. */
  run(describe: () => string): void {
    this.machine.outputs.clear();
    try {
      this.scheduler.run(describe);
    } catch (error) {
      if (error instanceof InputError) error.message = `${this.bound.name}: ${error.message}`;
      throw error;
    }
  }
}
