/** The plan: a small program, in plain JSON, that yields a shader's descriptors from user data and memory. */

import { highWord } from "../guest/addresses.js";
import { allOperations, type Evaluator, wideResult } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { InputError } from "../isa/errors.js";

export const PLAN_VERSION = 1;

/**
 * An operation of the IR by its name, with earlier steps by their numbers as operands, or one of
 * `["constant", bits]`, `["userData", n]`, `["codeAddress", half]`, `["index"]` and `["load", enabled, address, bytes on]`.
 */
export type Step = readonly [name: string, ...operands: number[]];

export interface PlannedDescriptor {
  /** The step that gives each word. */
  readonly words: readonly number[];
  /** More than 1 for a table, which has a descriptor for each index below this. */
  readonly count: number;
}

/** `compare` is a sample with a depth compare, and the `Bits` forms convert nothing. */
export type ImageUse = "sample" | "compare" | "load" | "loadBits" | "store" | "storeBits" | "atomic" | "wideAtomic";

/** An image instruction. */
export interface Site {
  readonly pc: number;
  readonly use: ImageUse;
  /** Whether it may name a level other than the first. */
  readonly mip: boolean;
  /** Its candidates, by their places in the plan. */
  readonly images: readonly number[];
  readonly samplers: readonly number[];
  /** Whether the descriptor is certain to be the one candidate, so that the module needn't look. */
  readonly imageIsKnown: boolean;
  readonly samplerIsKnown: boolean;
}

export interface PlannedBuffer extends PlannedDescriptor {
  /** What the module takes from the plan: nothing, the way that it is addressed, or its format too. */
  readonly reads: "nothing" | "addressing" | "format";
}

export interface Plan {
  readonly version: number;
  /** Whose layout the words of the V#s have. */
  readonly bufferLayout: "rdna" | "gcn";
  readonly steps: readonly Step[];
  readonly images: readonly PlannedDescriptor[];
  readonly samplers: readonly PlannedDescriptor[];
  readonly buffers: readonly PlannedBuffer[];
  readonly sites: readonly Site[];
}

/** A module's report that an instruction used descriptors that had no slot. */
export interface Miss {
  /** Tells the shaders of a draw apart. */
  readonly stage?: string;
  readonly pc: number;
  readonly image: readonly number[];
  readonly sampler: readonly number[];
}

/** What a plan reads of one launch. */
export interface PlanInputs {
  readonly userData: ArrayLike<number>;
  /** The guest address of pc 0. */
  readonly codeAddress: number;
  /** The dword at a 48-bit guest address, or `undefined` where nothing is mapped. */
  readonly read: (address: number) => number | undefined;
  /** Why the host can't bind the image of a well-formed T#, if it can't. The T# then gets no slot. */
  readonly refuse?: (image: readonly number[]) => string | undefined;
  /** The same for an S#. */
  readonly refuseSampler?: (sampler: readonly number[]) => string | undefined;
  /** Earlier reports, whose descriptors become candidates. */
  readonly misses?: readonly Miss[];
}

/** What a step does, where that isn't an operation's evaluator. */
const enum Action {
  Apply,
  Constant,
  UserData,
  CodeAddress,
  Index,
  Load,
  Select,
}

const ACTIONS: ReadonlyMap<string, Action> = new Map([
  ["constant", Action.Constant],
  ["userData", Action.UserData],
  ["codeAddress", Action.CodeAddress],
  ["index", Action.Index],
  ["load", Action.Load],
  ["select", Action.Select],
]);

/** What a run keeps for each step. */
const enum Field {
  Action,
  /** A step with fewer operands repeats its first. */
  X,
  Y,
  Z,
  /** In a load, the high word of the offset in `Z`. */
  W,
  Low,
  High,
  /** `round` once a step has its value, and its negative if that depends on memory which isn't there. */
  Done,
  /** In a load, how many of the steps just before it load the dwords just before its own. */
  LoadsBefore,
  Stride,
}

const MAX_ROUND = 1 << 30;

let evaluators: ReadonlyMap<string, Evaluator | undefined> | undefined;

function evaluatorNamed(name: string): Evaluator {
  evaluators ??= new Map(allOperations().flatMap((row) => [[row.name, row.evaluate] as const]));
  const evaluate = evaluators.get(name);
  if (!evaluate) throw new InputError(`the plan has an unknown step, ${name}`);
  return evaluate;
}

function loadsNextDword(earlier: Step, load: Step): boolean {
  return earlier[0] === "load" && earlier[1] === load[1] && earlier[2] === load[2] && earlier[3] + 4 === load[3];
}

/** Runs steps as they are asked for. A host does this for each launch, so it makes nothing but the result. */
export class PlanRun {
  private readonly table: Int32Array;
  private readonly evaluators: (Evaluator | undefined)[];
  private round = 1;
  private index = 0;

  constructor(
    { version, steps }: Plan,
    private inputs: PlanInputs,
  ) {
    if (version !== PLAN_VERSION) throw new InputError(`the plan's version is ${version}, not ${PLAN_VERSION}`);
    const table = intTable(steps.length * Field.Stride);
    this.table = table;
    this.evaluators = new Array(steps.length);
    for (let number = 0; number < steps.length; number++) {
      const step = steps[number];
      const at = number * Field.Stride;
      const action = step[0] === "load" ? Action.Load : (ACTIONS.get(step[0]) ?? Action.Apply);
      if (action === Action.Apply) this.evaluators[number] = evaluatorNamed(step[0]);
      table[at + Field.Action] = action;
      for (let n = Field.X; n <= Field.W && step.length > 1; n++)
        table[at + n] = step[n < step.length ? n : 1] as number;
      if (action !== Action.Load) continue;
      table[at + Field.W] = highWord(step[3]);
      if (number > 0 && loadsNextDword(steps[number - 1], step))
        table[at + Field.LoadsBefore] = this.field(number - 1, Field.LoadsBefore) + 1;
    }
  }

  /** Turns to another launch. */
  restart(inputs: PlanInputs): void {
    this.inputs = inputs;
    this.forget();
  }

  all(planned: readonly PlannedDescriptor[]): number[][][] {
    const found: number[][][] = new Array(planned.length);
    for (let place = 0; place < planned.length; place++) found[place] = this.descriptors(planned[place]);
    return found;
  }

  /** The words of each of the descriptors. A table ends where its memory does. */
  descriptors({ words, count }: PlannedDescriptor): number[][] {
    const first = count > 0 ? this.descriptor(words, 0) : undefined;
    if (first === undefined) return [];
    const found = [first];
    for (let index = 1; index < count; index++) {
      const descriptor = this.descriptor(words, index);
      if (descriptor === undefined) break;
      found.push(descriptor);
    }
    return found;
  }

  private descriptor(words: readonly number[], index: number): number[] | undefined {
    if (index !== this.index) this.forget();
    this.index = index;
    if (this.isLoadedWhole(words)) return this.loadWhole(words[0], words.length);
    const descriptor: number[] = new Array(words.length);
    for (let word = 0; word < words.length; word++) {
      if (!this.isKnown(words[word])) return undefined;
      descriptor[word] = this.low(words[word]) >>> 0;
    }
    return descriptor;
  }

  /** Most descriptors are, and then their words needn't be run one by one. */
  private isLoadedWhole(words: readonly number[]): boolean {
    const last = words.length - 1;
    if (last < 1 || this.field(words[last], Field.LoadsBefore) < last) return false;
    for (let word = 0; word < last; word++) if (words[word] + 1 !== words[word + 1]) return false;
    return this.isEnabled(words[0]) && this.isKnown(this.field(words[0], Field.Y));
  }

  private loadWhole(first: number, length: number): number[] | undefined {
    const address = this.addressOf(first);
    const descriptor: number[] = new Array(length);
    for (let word = 0; word < length; word++) {
      const bits = this.inputs.read(address + 4 * word);
      if (bits === undefined) return undefined;
      descriptor[word] = bits >>> 0;
    }
    return descriptor;
  }

  private forget(): void {
    if (++this.round < MAX_ROUND) return;
    for (let at = 0; at < this.table.length; at += Field.Stride) this.table[at + Field.Done] = 0;
    this.round = 1;
  }

  private field(step: number, field: Field): number {
    return this.table[step * Field.Stride + field];
  }

  private low(step: number): number {
    return this.field(step, Field.Low);
  }

  private high(step: number): number {
    return this.field(step, Field.High);
  }

  private isKnown(step: number): boolean {
    return this.field(step, Field.Done) === this.round || this.settle(step);
  }

  private settle(step: number): boolean {
    if (this.field(step, Field.Done) === -this.round) return false;
    const isKnown = this.field(step, Field.Action) === Action.Load ? this.load(step) : this.run(step);
    this.table[step * Field.Stride + Field.Done] = isKnown ? this.round : -this.round;
    return isKnown;
  }

  private load(step: number): boolean {
    if (!this.isEnabled(step)) return this.isKnown(this.field(step, Field.X)) && this.give(step, 0);
    if (!this.isKnown(this.field(step, Field.Y))) return false;
    const word = this.inputs.read(this.addressOf(step));
    return word !== undefined && this.give(step, word);
  }

  private isEnabled(load: number): boolean {
    const enabled = this.field(load, Field.X);
    return this.isKnown(enabled) && this.low(enabled) !== 0;
  }

  private addressOf(load: number): number {
    const base = this.field(load, Field.Y);
    const high = (this.high(base) & 0xffff) + this.field(load, Field.W);
    return high * 2 ** 32 + (this.low(base) >>> 0) + (this.field(load, Field.Z) >>> 0);
  }

  private run(step: number): boolean {
    const x = this.field(step, Field.X);
    const y = this.field(step, Field.Y);
    const z = this.field(step, Field.Z);
    switch (this.field(step, Field.Action) as Action) {
      case Action.Constant:
        return this.give(step, x);
      case Action.UserData:
        return this.give(step, this.inputs.userData[x]);
      case Action.CodeAddress:
        return this.give(step, Math.floor(this.inputs.codeAddress / 2 ** (32 * x)));
      case Action.Index:
        return this.give(step, this.index);
      case Action.Select: {
        if (!this.isKnown(x)) return false;
        const taken = this.low(x) ? y : z;
        return this.isKnown(taken) && this.give(step, this.low(taken), this.high(taken));
      }
      default: {
        const w = this.field(step, Field.W);
        if (!this.isKnown(x) || !this.isKnown(y) || !this.isKnown(z) || !this.isKnown(w)) return false;
        const evaluate = this.evaluators[step] as Evaluator;
        const low = evaluate(
          this.low(x),
          this.low(y),
          this.low(z),
          this.low(w),
          this.high(x),
          this.high(y),
          this.high(z),
        );
        return this.give(step, low, wideResult.high);
      }
    }
  }

  private give(step: number, low: number, high: number = 0): true {
    this.table[step * Field.Stride + Field.Low] = low;
    this.table[step * Field.Stride + Field.High] = high;
    return true;
  }
}
