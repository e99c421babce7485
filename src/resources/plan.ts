/** The plan: a small program, in plain JSON, that yields a shader's descriptors from user data and memory. */

import { allOperations, type Evaluator, wideResult } from "../ir/operations.js";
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

const OPERANDS = 4;

let evaluators: ReadonlyMap<string, Evaluator | undefined> | undefined;

function evaluatorNamed(name: string): Evaluator {
  evaluators ??= new Map(allOperations().flatMap((row) => [[row.name, row.evaluate] as const]));
  const evaluate = evaluators.get(name);
  if (!evaluate) throw new InputError(`the plan has an unknown step, ${name}`);
  return evaluate;
}

/** Runs steps as they are asked for, each once. A host does this for each launch, so it makes nothing but the result. */
export class PlanRun {
  private readonly actions: Action[] = [];
  private readonly evaluators: (Evaluator | undefined)[] = [];
  /** A step with fewer operands repeats its first. */
  private readonly operands: number[] = [];
  private readonly lows: number[];
  private readonly highs: number[];
  /** `round` once a step has its value, and its negative if that depends on memory which isn't there. */
  private readonly done: number[];
  private round = 1;
  private index = 0;

  constructor(
    { version, steps }: Plan,
    private inputs: PlanInputs,
  ) {
    if (version !== PLAN_VERSION) throw new InputError(`the plan's version is ${version}, not ${PLAN_VERSION}`);
    for (const step of steps) {
      const action = ACTIONS.get(step[0]) ?? Action.Apply;
      this.actions.push(action);
      this.evaluators.push(action === Action.Apply ? evaluatorNamed(step[0]) : undefined);
      for (let n = 1; n <= OPERANDS; n++)
        this.operands.push((step[n < step.length ? n : 1] as number | undefined) ?? 0);
    }
    this.lows = new Array(steps.length).fill(0);
    this.highs = new Array(steps.length).fill(0);
    this.done = new Array(steps.length).fill(0);
  }

  /** Turns to another launch. */
  restart(inputs: PlanInputs): void {
    this.inputs = inputs;
    this.round++;
  }

  /** The words of each of the descriptors. A table ends where its memory does. */
  descriptors({ words, count }: PlannedDescriptor): number[][] {
    const found: number[][] = [];
    for (let index = 0; index < count; index++) {
      if (index !== this.index) this.round++;
      this.index = index;
      const descriptor: number[] = new Array(words.length);
      for (let word = 0; word < words.length; word++) {
        if (!this.isKnown(words[word])) return found;
        descriptor[word] = this.lows[words[word]] >>> 0;
      }
      found.push(descriptor);
    }
    return found;
  }

  private isKnown(step: number): boolean {
    const { done, round } = this;
    if (done[step] === round) return true;
    const isKnown = done[step] !== -round && this.run(step);
    done[step] = isKnown ? round : -round;
    return isKnown;
  }

  private run(step: number): boolean {
    const { highs, inputs, lows, operands } = this;
    const x = operands[OPERANDS * step];
    const y = operands[OPERANDS * step + 1];
    const z = operands[OPERANDS * step + 2];
    switch (this.actions[step]) {
      case Action.Constant:
        return this.give(step, x);
      case Action.UserData:
        return this.give(step, inputs.userData[x]);
      case Action.CodeAddress:
        return this.give(step, Math.floor(inputs.codeAddress / 2 ** (32 * x)));
      case Action.Index:
        return this.give(step, this.index);
      case Action.Load: {
        if (!this.isKnown(x)) return false;
        if (lows[x] === 0) return this.give(step, 0);
        const word = this.isKnown(y) ? inputs.read((highs[y] & 0xffff) * 2 ** 32 + (lows[y] >>> 0) + z) : undefined;
        return word !== undefined && this.give(step, word);
      }
      case Action.Select: {
        if (!this.isKnown(x)) return false;
        const taken = lows[x] ? y : z;
        return this.isKnown(taken) && this.give(step, lows[taken], highs[taken]);
      }
      case Action.Apply: {
        const w = operands[OPERANDS * step + 3];
        if (!this.isKnown(x) || !this.isKnown(y) || !this.isKnown(z) || !this.isKnown(w)) return false;
        const evaluate = this.evaluators[step] as Evaluator;
        return this.give(
          step,
          evaluate(lows[x], lows[y], lows[z], lows[w], highs[x], highs[y], highs[z]),
          wideResult.high,
        );
      }
    }
  }

  private give(step: number, low: number, high: number = 0): true {
    this.lows[step] = low | 0;
    this.highs[step] = high | 0;
    return true;
  }
}
