import type { Shader } from "../guest/shader.js";
import { definitionWork } from "../ir/floats/evaluate.js";
import { decode } from "../isa/decode.js";
import { CodeError, InputError } from "../isa/errors.js";
import { Instruction } from "../isa/instruction.js";
import { describeAt } from "../isa/print.js";
import { execute } from "../semantics/execute.js";
import type { Observer } from "./observer.js";
import { Fault, type GuestStorage, LocalStorage } from "./storage.js";
import { Status, Wave } from "./wave.js";
import { WaveMachine } from "./waveMachine.js";

/**
 * The steps that one workgroup, or one wave of a draw, may take. A step is about one operation in one lane, so that an
 * endless loop of slow instructions stops as soon as one of quick instructions does.
 */
export const DEFAULT_BUDGET: number = 1_000_000_000;

const STEPS_PER_INSTRUCTION = 8;
const STEPS_PER_EXACT_VALUE = 2;
/** Short enough that a wave which spins on another's write wastes little. */
const INSTRUCTIONS_PER_TURN = 256;

export interface InterpretOptions {
  /** The steps that one workgroup may take; `DEFAULT_BUDGET` if left out. */
  readonly budget?: number;
  readonly observer?: Observer;
  /** Gives each quad of pixels a wave of its own, as a module in wave mode does. */
  readonly quadWaves?: boolean;
}

/** Runs groups of a shader's waves, one group at a time. The waves of a group share LDS, and take turns. */
export class Scheduler {
  readonly machine: WaveMachine;
  readonly waves: readonly Wave[];
  private readonly lds: LocalStorage;
  private readonly budget: number;
  private readonly observer: Observer | undefined;
  /** By the index of their first word. */
  private readonly decoded: (Instruction | undefined)[];
  private describe: (wave: Wave) => string = () => "";

  constructor(
    private readonly shader: Shader,
    codeAddress: number,
    memory: GuestStorage,
    waves: number,
    { budget = DEFAULT_BUDGET, observer }: InterpretOptions,
  ) {
    if (!(budget > 0)) throw new InputError(`the budget must be a positive number of steps, not ${budget}`);
    this.budget = budget;
    this.observer = observer;
    this.lds = new LocalStorage(shader.ldsBytes, 1);
    this.machine = new WaveMachine(shader, codeAddress, memory, this.lds);
    this.waves = Array.from({ length: waves }, (_, index) => new Wave(shader, index, this.machine.b));
    this.decoded = new Array(shader.code.words.length + 1).fill(undefined);
  }

  /** Runs the waves, which have been started, to their ends. `describe` names one that fails. */
  run(describe: (wave: Wave) => string): void {
    const { waves } = this;
    this.describe = describe;
    this.lds.clear();
    this.machine.b.steps = 0;
    for (const wave of waves) this.observer?.start(wave, this.machine);

    // A barrier opens when no wave is left running, so one that has ended doesn't count.
    while (waves.some((wave) => wave.status !== Status.Ended)) {
      for (const wave of waves) if (wave.status === Status.AtBarrier) wave.status = Status.Running;
      while (waves.some((wave) => wave.status === Status.Running)) {
        for (const wave of waves) this.takeTurn(wave);
      }
    }
  }

  private takeTurn(wave: Wave): void {
    const { machine, observer } = this;
    const { b } = machine;
    machine.switchTo(wave);
    definitionWork.values = 0;
    let pc = wave.pc;
    try {
      for (let left = INSTRUCTIONS_PER_TURN; left > 0 && wave.status === Status.Running; left--) {
        pc = wave.pc;
        const instruction = this.decoded[pc >> 2] ?? this.decodeAt(pc);
        wave.pc = pc + instruction.size;
        b.release();
        if (observer === undefined) execute(machine, instruction);
        else observer.execute(wave, machine, instruction);
        b.steps += STEPS_PER_INSTRUCTION;
      }
      b.steps += STEPS_PER_EXACT_VALUE * definitionWork.values;
      if (b.steps > this.budget) throw this.outOfBudget();
    } catch (error) {
      throw error instanceof Fault ? this.placed(error, wave, pc) : error;
    }
  }

  private decodeAt(pc: number): Instruction {
    const { shader } = this;
    if (pc >= 4 * shader.code.words.length) throw new Fault("the wave ran off the end of the code without s_endpgm");
    const instruction = new Instruction();
    if (!decode(shader.code.words, pc, shader, instruction)) {
      throw new Fault(`this is no instruction of ${shader.processor.name}`);
    }
    this.decoded[pc >> 2] = instruction;
    return instruction;
  }

  private outOfBudget(): Fault {
    return new Fault(
      `still running after the budget of ${this.budget} steps; if this is no endless loop, raise it with --budget`,
    );
  }

  private placed(fault: Fault, wave: Wave, pc: number): CodeError {
    const text = describeAt(this.shader.code.words, pc, this.shader);
    const cause = `${fault.message} (${this.describe(wave)})`;
    return new CodeError([{ pc, text, cause }]);
  }
}
