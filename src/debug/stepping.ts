/** Follows one thread's wave through a run on the interpreter, step by step. */

import type { Job } from "../formats/job.js";
import { count } from "../formats/messages.js";
import type { Shader } from "../guest/shader.js";
import { wavesPerWorkgroup } from "../interpreter/interpret.js";
import type { Observer, WaveOrigin } from "../interpreter/observer.js";
import { Status, type Wave } from "../interpreter/wave.js";
import type { WaveMachine } from "../interpreter/waveMachine.js";
import { InputError } from "../isa/errors.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operand.js";
import { interpretJob } from "../library/interpretJob.js";
import { execute } from "../semantics/execute.js";
import type { Machine } from "../semantics/machine.js";
import { VGPR_LIMIT } from "../semantics/registers.js";
import { copyOf } from "./jobs.js";
import { isVector, wordIn } from "./registers.js";
import { spyOn } from "./spy.js";
import { describeThread, laneOf, type Thread, threadIn } from "./threads.js";

/** A register's new content: a word for each lane, or a single word if they are all the same. */
export interface Write {
  readonly register: number;
  readonly words: readonly number[];
}

export interface WaveStart {
  readonly shader: Shader;
  readonly origin: WaveOrigin;
  /** The wave's position in its workgroup. */
  readonly index: number;
  /** The lane that holds the thread. */
  readonly lane: number;
  /** Those that aren't zero. */
  readonly registers: readonly Write[];
}

export interface Step {
  readonly pc: number;
  readonly writes: readonly Write[];
}

export interface Follower {
  /** A vertex or a pixel may be shaded more than once. */
  start(wave: WaveStart): void;
  /** Returns whether to go on. */
  step(step: Step): boolean;
}

export function wordOf({ words }: Write, lane: number): number {
  return words[words.length === 1 ? 0 : lane];
}

class Finished extends Error {}

class Stepper implements Observer {
  found = false;
  private followed: Wave | undefined;
  private spy!: Machine;
  private readonly written: Set<number> = new Set();

  constructor(
    private readonly thread: Thread,
    private readonly follower: Follower,
  ) {}

  start(wave: Wave, machine: WaveMachine): void {
    const { shader } = machine;
    const lane = laneOf(this.thread, wave);
    if (lane < 0 || lane >= shader.wave) return;
    this.found = true;
    this.followed = wave;
    this.spy = this.watch(machine);
    const all = [...wave.scalars.keys(), ...Array.from({ length: VGPR_LIMIT }, (_, n) => Operand.FirstVgpr + n)];
    const registers = all.map((register) => read(wave, machine, register)).filter(({ words }) => words.some(Boolean));
    this.follower.start({ shader, origin: wave.origin, index: wave.index, lane, registers });
  }

  execute(wave: Wave, machine: WaveMachine, instruction: Instruction): void {
    if (wave !== this.followed) {
      execute(machine, instruction);
      return;
    }
    this.written.clear();
    execute(this.spy, instruction);
    const writes = Array.from(this.written, (register) => read(wave, machine, register));
    if (!this.follower.step({ pc: instruction.pc, writes })) throw new Finished();
    if (wave.status !== Status.Ended) return;
    this.followed = undefined;
    if (this.thread.stage === "compute") throw new Finished();
  }

  private watch(machine: WaveMachine): Machine {
    const { written } = this;
    return spyOn(machine, {
      writeScalar(register, value): void {
        written.add(register);
        machine.writeScalar(register, value);
      },
      writeVector(register, value, enabled): void {
        if (machine.b.constantOf(enabled) !== 0) written.add(Operand.FirstVgpr + register);
        machine.writeVector(register, value, enabled);
      },
      writeLane(register, value, lane): void {
        written.add(Operand.FirstVgpr + register);
        machine.writeLane(register, value, lane);
      },
    });
  }
}

function read(wave: Wave, machine: WaveMachine, register: number): Write {
  const length = isVector(register) ? machine.shader.wave : 1;
  const words = Array.from({ length }, (_, lane) => wordIn(wave, machine, register, lane));
  return { register, words: words.every((word) => word === words[0]) ? [words[0]] : words };
}

/** Runs a copy of the job only as far as is needed. Waves that come earlier run too, since they may write memory. */
export function follow(job: Job, thread: Thread, follower: Follower, budget?: number): void {
  const stepper = new Stepper(thread, follower);
  try {
    if (mayHold(job, thread)) interpretJob(copyOf(job), { budget, observer: stepper });
  } catch (error) {
    if (!(error instanceof Finished)) throw error;
  }
  if (!stepper.found) throw new InputError(`nothing runs for ${describeThread(thread)}: ${describeExtent(job)}`);
}

function mayHold(job: Job, thread: Thread): boolean {
  if (job.kind === "draw" || thread.stage !== "compute") return (job.kind === "draw") === (thread.stage !== "compute");
  const { workgroup, wave, lane } = thread;
  const isInGrid = workgroup.every((id, axis) => id < job.dispatch.workgroups[axis]);
  return isInGrid && wave < wavesPerWorkgroup(job.shader) && lane < job.shader.wave;
}

function describeExtent(job: Job): string {
  if (job.kind !== "draw") {
    const { shader, dispatch } = job;
    const waves = count(wavesPerWorkgroup(shader), "wave");
    return `the job has ${dispatch.workgroups.join(" × ")} workgroups of ${waves} of ${shader.wave} lanes`;
  }
  const { vertexCount, instanceCount, width, height } = job.draw;
  return `the job draws ${count(instanceCount, "instance")} of ${vertexCount} vertices over parts of ${width} × ${height} pixels`;
}

/** The first thread that the job runs of a stage, or of any. */
export function firstThread(job: Job, stage?: Thread["stage"], budget?: number): Thread {
  let thread: Thread | undefined;
  const observer: Observer = {
    start(wave, { shader }): void {
      if (stage !== undefined && shader.stage !== stage) return;
      for (let lane = 0; lane < shader.wave; lane++) thread ??= threadIn(wave, lane);
      throw new Finished();
    },
    execute: (_wave, machine, instruction) => execute(machine, instruction),
  };
  try {
    interpretJob(copyOf(job), { budget, observer });
  } catch (error) {
    if (!(error instanceof Finished)) throw error;
  }
  if (thread === undefined) throw new InputError(`the job runs no wave${stage ? ` of a ${stage} shader` : ""}`);
  return thread;
}
