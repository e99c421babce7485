/** What a run on the interpreter shows about a job: its threads, its length, and whether its result is defined. */

import type { Job } from "../../formats/job.js";
import { hex } from "../../guest/addresses.js";
import type { Stage } from "../../guest/shader.js";
import type { Observer } from "../../interpreter/observer.js";
import { Status, type Wave } from "../../interpreter/wave.js";
import type { WaveMachine } from "../../interpreter/waveMachine.js";
import { type Access, bytesOf, Space, spaceOf } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";
import { formatPc, InputError } from "../../isa/errors.js";
import type { Instruction } from "../../isa/instruction.js";
import { Encoding } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { interpretJob } from "../../library/interpretJob.js";
import { execute } from "../../semantics/execute.js";
import type { Machine } from "../../semantics/machine.js";
import { copyOf } from "../jobs.js";
import { bitIn } from "../registers.js";
import { spyOn } from "../spy.js";
import { type Thread, threadIn } from "../threads.js";
import { keyOf } from "./log.js";

/** Races are looked for among this many words. */
const MAX_TRACKED_WORDS = 1 << 20;

export interface StageCensus {
  /** A key for each time that a thread ran. */
  readonly keys: number[];
  /** The most instructions that a wave ran. */
  longest: number;
}

export type Hazard = "writes" | "readAndWrite" | "atomics" | "unwritten";

export interface Census {
  /** The job with the memory that it leaves. */
  readonly result: Job;
  readonly stages: ReadonlyMap<Stage, StageCensus>;
  readonly instructions: number;
  /** The first case of each way in which the result may depend on more than the program. */
  readonly hazards: ReadonlyMap<Hazard, string>;
  /** The last store or atomic to the address that was asked about. */
  readonly writer?: { readonly pc: number; readonly thread: Thread };
}

export interface CensusOptions {
  readonly budget?: number;
  readonly maxInstructions?: number;
  readonly address?: number;
}

/** A wave between two barriers. */
interface Stint {
  readonly wave: number;
  readonly group: number;
  readonly barriers: number;
}

interface Touch {
  readonly stint: Stint;
  readonly lane: number;
  readonly pc: number;
  readonly isAtomic: boolean;
  /** Which bytes of the word, and for a store what it put there. */
  readonly bytes: number;
  readonly word: number;
}

type Verb = "load" | "store" | "atomic";

class Counter implements Observer, Census {
  readonly stages: Map<Stage, StageCensus> = new Map();
  readonly hazards: Map<Hazard, string> = new Map();
  instructions = 0;
  writer: Census["writer"];
  private readonly spies: Map<WaveMachine, Machine> = new Map();
  private readonly running: Map<Wave, { stint: Stint; instructions: number }> = new Map();
  /** By the word's number. LDS has the negative ones. */
  private readonly writes: Map<number, Touch> = new Map();
  private readonly reads: Map<number, Touch> = new Map();
  private waves = 0;
  private wave!: Wave;
  private stint!: Stint;
  private pc = 0;

  constructor(
    readonly result: Job,
    private readonly options: CensusOptions,
  ) {}

  start(wave: Wave, machine: WaveMachine): void {
    const { shader } = machine;
    const census = this.stages.get(shader.stage) ?? { keys: [], longest: 0 };
    this.stages.set(shader.stage, census);
    for (let lane = 0; lane < shader.wave; lane++) {
      const thread = bitIn(wave.scalars, Operand.ExecLo, lane) ? threadIn(wave, lane) : undefined;
      if (thread) census.keys.push(keyOf(this.result, thread));
    }
    const stint = { wave: this.waves, group: this.waves - wave.index, barriers: 0 };
    this.waves++;
    this.running.set(wave, { stint, instructions: 0 });
    if (!this.spies.has(machine)) this.spies.set(machine, this.watch(machine));
  }

  execute(wave: Wave, machine: WaveMachine, instruction: Instruction): void {
    const { maxInstructions = Infinity } = this.options;
    if (++this.instructions > maxInstructions)
      throw new InputError(`it runs more than ${maxInstructions} instructions`);
    const state = this.running.get(wave) as { stint: Stint; instructions: number };
    this.wave = wave;
    this.stint = state.stint;
    this.pc = instruction.pc;
    const { encoding } = instruction.opcode;
    const accessesMemory = encoding >= Encoding.Ds || encoding === Encoding.Smem;
    execute(accessesMemory ? (this.spies.get(machine) as Machine) : machine, instruction);
    const census = this.stages.get(machine.shader.stage) as StageCensus;
    census.longest = Math.max(census.longest, ++state.instructions);
    if (wave.status === Status.AtBarrier) state.stint = { ...state.stint, barriers: state.stint.barriers + 1 };
  }

  private watch(machine: WaveMachine): Machine {
    const { b } = machine;
    const note = (verb: Verb, what: Access, enabled: Value, address: Value, data?: Value): void => {
      const space = spaceOf(what);
      for (let lane = 0; lane < b.lanes && space !== Space.Scratch; lane++) {
        if (!b.wordOf(enabled, lane)) continue;
        const high = space === Space.Global ? b.wordOf(address, lane, 1) & 0xffff : 0;
        const start = high * 2 ** 32 + (b.wordOf(address, lane) >>> 0);
        for (let done = 0; done < bytesOf(what); done += 4) {
          const word = data === undefined ? 0 : b.wordOf(data, lane, done >> 2);
          if (space === Space.Lds && start + done >= machine.shader.ldsBytes) continue;
          this.touch(verb, space, lane, start + done, Math.min(4, bytesOf(what)), word);
        }
      }
    };
    return spyOn(machine, {
      load(what, enabled, address): Value {
        note("load", what, enabled, address);
        return machine.load(what, enabled, address);
      },
      store(what, enabled, address, data): void {
        note("store", what, enabled, address, data);
        machine.store(what, enabled, address, data);
      },
      atomic(what, enabled, address, data, extra): Value {
        note("atomic", what, enabled, address);
        return machine.atomic(what, enabled, address, data, extra);
      },
    });
  }

  private touch(verb: Verb, space: Space, lane: number, address: number, size: number, word: number): void {
    const { stint, pc } = this;
    const isLds = space === Space.Lds;
    const offset = (this.options.address ?? -1) - address;
    const thread = verb !== "load" && !isLds && offset >= 0 && offset < size && threadIn(this.wave, lane);
    if (thread) this.writer = { pc, thread };

    const key = isLds ? -1 - (address >> 2) : Math.floor(address / 4);
    const bytes = ((1 << size) - 1) << (address % 4);
    const touch: Touch = { stint, lane, pc, isAtomic: verb === "atomic", bytes, word };
    const report = (hazard: Hazard, what: string): void => {
      if (!this.hazards.has(hazard)) this.hazards.set(hazard, `${what} ${isLds ? "LDS at " : ""}${hex(address)}`);
    };
    const written = this.writes.get(key);
    if (isLds && verb !== "store" && written?.stint.group !== stint.group) {
      report("unwritten", `${formatPc(pc)} reads what nothing has written to`);
    }
    if (written && races(written, touch, isLds)) {
      const places = `${formatPc(written.pc)} and ${formatPc(pc)}`;
      if (written.isAtomic && touch.isAtomic) report("atomics", `${places} update, in different threads,`);
      else if (verb === "load") report("readAndWrite", `with no barrier between, ${places} write and read`);
      else if (written.word !== word) report("writes", `at ${places}, different threads write different values to`);
    }
    const read = verb === "load" ? undefined : this.reads.get(key);
    if (read && races(read, touch, isLds)) {
      report("readAndWrite", `with no barrier between, ${formatPc(read.pc)} and ${formatPc(pc)} read and write`);
    }
    const touches = verb === "load" ? this.reads : this.writes;
    if (isLds || touches.size < MAX_TRACKED_WORDS) touches.set(key, touch);
  }
}

/** A wave's accesses to LDS keep their order. Those to guest memory needn't, once its lanes are threads. */
function races(earlier: Touch, later: Touch, isLds: boolean): boolean {
  if ((earlier.bytes & later.bytes) === 0) return false;
  if (earlier.stint.group !== later.stint.group) return !isLds;
  if (earlier.stint.barriers !== later.stint.barriers) return false;
  if (earlier.stint.wave !== later.stint.wave) return true;
  return earlier.lane !== later.lane && (!isLds || earlier.pc === later.pc);
}

export function takeCensus(job: Job, options: CensusOptions): Census {
  const counter = new Counter(copyOf(job), options);
  interpretJob(counter.result, { budget: options.budget, observer: counter });
  return counter;
}
