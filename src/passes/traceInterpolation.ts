import { channelOf, READINGS, readingOf, type Varying, varyingWord, WEIGHTS } from "../guest/varyings.js";
import { Copier } from "../ir/copier.js";
import { F32 } from "../ir/floatOperations.js";
import type { Fn } from "../ir/fn.js";
import { InputKind, inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { findLiveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";

const NONE = -1;

/** The word of a varying that the value is, or `NONE`. */
function wordOf(fn: Fn, value: Value): number {
  const isVarying = fn.op(value) === Op.Input && inputKindOf(fn.immediate(value)) === InputKind.Varying;
  return isVarying ? inputIndexOf(fn.immediate(value)) : NONE;
}

/**
 * Leaves `P0 + I * P10 + J * P20` to the host's rasteriser, where I and J are the ones that the wave started with. They
 * tell the mode of interpolation. What is left of I, J, P10 and P20 afterwards needs a geometry stage.
 */
export function traceInterpolation(fn: Fn, corners: number): Fn {
  return new InterpolationTracer(fn, corners).run();
}

class InterpolationTracer extends Copier {
  constructor(
    from: Fn,
    private readonly corners: number,
  ) {
    super(from);
  }

  protected override rewrite(value: Value): Value {
    const traced = this.from.op(value) === F32.fma ? this.trace(value) : NO_VALUE;
    return traced === NO_VALUE ? this.copy(value) : traced;
  }

  private trace(sum: Value): Value {
    const { b, from } = this;
    const weight = wordOf(from, from.operand(sum, 1));
    if (weight === NONE || channelOf(weight) < 4 * WEIGHTS) return NO_VALUE;
    // A flat or constant attribute has no slopes.
    if (b.constantOf(this.operand(sum, 0)) === 0) return this.operand(sum, 2);

    const partial = from.operand(sum, 2);
    const isSecondStep = channelOf(weight) === 4 * WEIGHTS + 1 && from.op(partial) === F32.fma;
    if (!isSecondStep || wordOf(from, from.operand(partial, 1)) !== weight - 1) return NO_VALUE;
    const start = from.operand(partial, 2);
    const hasSlopes = this.isSlope(from.operand(partial, 0), start, 1) && this.isSlope(from.operand(sum, 0), start, 2);
    return hasSlopes ? b.input(InputKind.Varying, varyingWord(readingOf(weight), wordOf(from, start))) : NO_VALUE;
  }

  /** Whether the value is a parameter in one vertex, less `start`: the same in the first. */
  private isSlope(value: Value, start: Value, vertex: number): boolean {
    const { from } = this;
    const channel = wordOf(from, start);
    if (readingOf(channel) !== 0 || from.op(value) !== F32.sub || from.operand(value, 1) !== start) return false;
    return wordOf(from, from.operand(value, 0)) === varyingWord(Math.min(vertex, this.corners - 1), channel);
  }
}

/** Gives a location to each parameter, once for each way in which the shader reads it. */
export function findVaryings(fn: Fn): Varying[] {
  const live = findLiveValues(fn);
  const read = new Map<number, number>();
  for (let value = 0 as Value; value < fn.size; value++) {
    const word = live[value] ? wordOf(fn, value) : NONE;
    if (word !== NONE) read.set(word & ~3, (read.get(word & ~3) ?? 0) | (1 << (word & 3)));
  }
  return [...read]
    .sort(([x], [y]) => channelOf(x) - channelOf(y) || x - y)
    .map(([word, channels], location) => ({
      location,
      parameter: channelOf(word) >> 2,
      channels,
      ...READINGS[readingOf(word)],
    }));
}
