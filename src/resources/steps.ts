/** A plan's steps as they are written, each once. */

import type { Access } from "../ir/access.js";
import type { MemoryPort } from "../ir/bufferForms.js";
import { Builder } from "../ir/builder.js";
import { NO_VALUE, type Op, operation, Type, type Value } from "../ir/operations.js";
import { PairMap } from "../ir/pairMap.js";
import type { Step } from "./plan.js";

export const NO_STEP = -1;

export class Steps {
  /** Equal descriptors have equal words however often they are loaded. */
  readonly list: Step[] = [];
  /** Each step's number plus one, by a hash of its operands and by how many others had that hash. */
  private readonly numbers: PairMap = new PairMap(256);

  add(...step: Step): number {
    const { list, numbers } = this;
    let hash = step[0].length;
    for (let index = 1; index < step.length; index++) hash = (Math.imul(hash, 8191) + (step[index] as number)) | 0;
    let rank = 0;
    for (let known = numbers.get(hash, rank); known !== 0; known = numbers.get(hash, ++rank)) {
      if (areEqual(list[known - 1], step)) return known - 1;
    }
    numbers.set(hash, rank, list.push(step));
    return list.length - 1;
  }
}

export function areEqual(one: readonly unknown[], other: readonly unknown[]): boolean {
  for (let index = 0; index < one.length; index++) if (one[index] !== other[index]) return false;
  return one.length === other.length;
}

export function valueOfStep(step: number): Value {
  return (step + 1) as Value;
}

/** Writes what a buffer load means as steps. A value is a step's number plus one, so that none is `NO_VALUE`. */
export class StepWriter extends Builder implements MemoryPort {
  readonly b: Builder = this;
  /** The steps of the last tuple's words. */
  words: number[] = [];

  constructor(private readonly steps: Steps) {
    super();
  }

  constant(bits: number): Value {
    return valueOfStep(this.steps.add("constant", bits | 0));
  }

  truth(holds: boolean): Value {
    return this.constant(Number(holds));
  }

  constantOf(value: Value): number | undefined {
    const [name, bits] = this.steps.list[value - 1];
    return name === "constant" ? bits : undefined;
  }

  upperBound(value: Value): number {
    return (this.constantOf(value) ?? -1) >>> 0;
  }

  /** Constants are folded, so that a dword is one step whichever load it is part of. */
  apply(op: Op, ...given: (Value | undefined)[]): Value {
    const { name, result, evaluate } = operation(op);
    const operands = given.filter((operand): operand is Value => operand !== undefined && operand !== NO_VALUE);
    const known = operands.map((operand) => this.constantOf(operand) as number);
    if (evaluate && result !== Type.Wide && known.every((bits) => bits !== undefined)) {
      return this.constant(evaluate(known[0], known[1], known[2], known[3], 0, 0, 0));
    }
    return valueOfStep(this.steps.add(name, ...operands.map((operand) => operand - 1)));
  }

  load(_what: Access, enabled: Value, address: Value): Value {
    return valueOfStep(this.steps.add("load", enabled - 1, address - 1, 0));
  }

  tuple(...words: (Value | undefined)[]): Value {
    this.words = words.flatMap((word) => (word === undefined ? [] : [word - 1]));
    return NO_VALUE;
  }

  element(): never {
    throw new Error("a plan only loads");
  }

  store = this.element;
  atomic = this.element;
}
