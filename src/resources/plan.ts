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

/** `undefined` for what depends on memory that isn't there. */
type Result = readonly [low: number, high: number] | undefined;

let evaluators: ReadonlyMap<string, Evaluator | undefined> | undefined;

function evaluatorNamed(name: string): Evaluator {
  evaluators ??= new Map(allOperations().flatMap((row) => [[row.name, row.evaluate] as const]));
  const evaluate = evaluators.get(name);
  if (!evaluate) throw new InputError(`the plan has an unknown step, ${name}`);
  return evaluate;
}

/** Runs steps as they are asked for, each once. */
export class PlanRun {
  private readonly results: Map<number, Result> = new Map();

  constructor(
    private readonly plan: Plan,
    private readonly inputs: PlanInputs,
    private readonly index: number = 0,
  ) {
    if (plan.version !== PLAN_VERSION)
      throw new InputError(`the plan's version is ${plan.version}, not ${PLAN_VERSION}`);
  }

  /** The words of each of the descriptors. A table ends where its memory does. */
  descriptors({ words, count }: PlannedDescriptor): number[][] {
    const found: number[][] = [];
    for (let index = 0; index < count; index++) {
      const run = index === 0 ? this : new PlanRun(this.plan, this.inputs, index);
      const results = words.map((step) => run.result(step));
      if (!results.every((result) => result !== undefined)) break;
      found.push(results.map(([low]) => low >>> 0));
    }
    return found;
  }

  private result(step: number): Result {
    if (!this.results.has(step)) this.results.set(step, this.run(this.plan.steps[step]));
    return this.results.get(step);
  }

  private run([name, ...operands]: Step): Result {
    const { inputs } = this;
    const [first, second, third] = operands;
    switch (name) {
      case "constant":
        return [first, 0];
      case "userData":
        return [inputs.userData[first] | 0, 0];
      case "codeAddress":
        return [Math.floor(inputs.codeAddress / 2 ** (32 * first)) | 0, 0];
      case "index":
        return [this.index, 0];
      case "load":
        return this.load(this.result(first), this.result(second), third);
      case "select": {
        const condition = this.result(first);
        return condition && this.result(condition[0] ? second : third);
      }
      default:
        return this.apply(evaluatorNamed(name), operands);
    }
  }

  private load(enabled: Result, address: Result, offset: number): Result {
    if (enabled?.[0] === 0) return [0, 0];
    const word = enabled && address && this.inputs.read((address[1] & 0xffff) * 2 ** 32 + (address[0] >>> 0) + offset);
    return word === undefined ? undefined : [word | 0, 0];
  }

  private apply(evaluate: Evaluator, operands: readonly number[]): Result {
    const results = operands.map((step) => this.result(step));
    if (results.includes(undefined)) return undefined;
    const [x = [0, 0], y = x, z = x, w = x] = results;
    const low = evaluate(x[0], y[0], z[0], w[0], x[1], y[1], z[1]);
    return [low, wideResult.high];
  }
}
