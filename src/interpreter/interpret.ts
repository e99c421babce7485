/** The reference interpreter. Workgroups run one after another, and the waves of each take turns. */
import type { Region } from "../guest/memory.js";
import type { ComputeShader, Dispatch, Size3 } from "../guest/shader.js";
import { definitionWork } from "../ir/floats/evaluate.js";
import { decode } from "../isa/decode.js";
import { CodeError, InputError } from "../isa/errors.js";
import { Instruction } from "../isa/instruction.js";
import { describeAt } from "../isa/print.js";
import { execute } from "../semantics/execute.js";
import { Fault, GuestStorage, LocalStorage } from "./storage.js";
import { Status, Wave, wavesPerWorkgroup } from "./wave.js";
import { WaveMachine } from "./waveMachine.js";

/**
 * The steps that one workgroup may take. A step is about one operation in one lane, so that an endless loop of slow
 * instructions stops as soon as one of quick instructions does.
 */
export const DEFAULT_BUDGET: number = 1_000_000_000;

const STEPS_PER_INSTRUCTION = 8;
const STEPS_PER_EXACT_VALUE = 2;
/** Short enough that a wave which spins on another's write wastes little. */
const INSTRUCTIONS_PER_TURN = 256;

export interface InterpretOptions {
  /** The steps that one workgroup may take; `DEFAULT_BUDGET` if left out. */
  readonly budget?: number;
}

class Interpreter {
  private readonly lds: LocalStorage;
  private readonly machine: WaveMachine;
  private readonly waves: readonly Wave[];
  /** By the index of their first word. */
  private readonly decoded: (Instruction | undefined)[];
  private workgroup: Size3 = [0, 0, 0];

  constructor(
    private readonly shader: ComputeShader,
    private readonly dispatch: Dispatch,
    regions: readonly Region[],
    private readonly budget: number,
  ) {
    this.lds = new LocalStorage(shader.ldsBytes, 1);
    this.machine = new WaveMachine(shader, dispatch.codeAddress, new GuestStorage(regions), this.lds);
    this.waves = Array.from(
      { length: wavesPerWorkgroup(shader) },
      (_, index) => new Wave(shader, index, this.machine.b),
    );
    this.decoded = new Array(shader.code.words.length + 1).fill(undefined);
  }

  runWorkgroup(workgroup: Size3): void {
    const { waves } = this;
    this.workgroup = workgroup;
    this.lds.clear();
    for (const wave of waves) wave.start(this.dispatch, workgroup);
    this.machine.b.steps = 0;

    // A barrier opens when no wave is left running, so one that has ended doesn't count.
    while (waves.some((wave) => wave.status !== Status.Ended)) {
      for (const wave of waves) if (wave.status === Status.AtBarrier) wave.status = Status.Running;
      while (waves.some((wave) => wave.status === Status.Running)) {
        for (const wave of waves) this.takeTurn(wave);
      }
    }
  }

  private takeTurn(wave: Wave): void {
    const { machine } = this;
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
        execute(machine, instruction);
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
    const cause = `${fault.message} (wave ${wave.index} of workgroup ${this.workgroup.join(", ")})`;
    return new CodeError([{ pc, text, cause }]);
  }
}

/** Runs a dispatch, and changes the regions in place. Throws a `CodeError` for the first instruction that fails. */
export function interpret(
  shader: ComputeShader,
  dispatch: Dispatch,
  regions: readonly Region[],
  { budget = DEFAULT_BUDGET }: InterpretOptions = {},
): void {
  if (!(budget > 0)) throw new InputError(`the budget must be a positive number of steps, not ${budget}`);
  const interpreter = new Interpreter(shader, dispatch, regions, budget);
  const [width, height, depth] = dispatch.workgroups;
  for (let z = 0; z < depth; z++) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) interpreter.runWorkgroup([x, y, z]);
    }
  }
}
