import { channelOf, READINGS, readingOf, type Varying, varyingWord, WEIGHTS } from "../guest/varyings.js";
import { F32 } from "../ir/floatOperations.js";
import { type Fn, ZERO } from "../ir/fn.js";
import { InputKind, inputImmediate, inputIndexOf } from "../ir/inputs.js";
import { liveValues } from "../ir/liveness.js";
import { Op, type Value } from "../ir/operations.js";
import { replaceValues } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";

const NONE = -1;

/** The word of a varying that the value is, or `NONE`. */
function wordOf(fn: Fn, value: Value): number {
  const isVarying = fn.isInput(value, InputKind.Varying);
  return isVarying ? inputIndexOf(fn.immediate(value)) : NONE;
}

/**
 * Leaves `P0 + I * P10 + J * P20` to the host's rasteriser, where I and J are the ones that the wave started with. They
 * tell the mode of interpolation. What is left of I, J, P10 and P20 afterwards needs a geometry stage.
 */
export function traceInterpolation(fn: Fn, corners: number): Fn {
  let flat: Int32Array | undefined;
  for (let sum = 0 as Value; sum < fn.size; sum++) {
    if (fn.op(sum) !== F32.fma) continue;
    const weight = wordOf(fn, fn.operand(sum, 1));
    if (weight === NONE || channelOf(weight) < 4 * WEIGHTS) continue;
    // A flat or constant attribute has no slopes.
    if (fn.operand(sum, 0) === ZERO) {
      flat ??= intTable(fn.size);
      flat[sum] = fn.operand(sum, 2);
    } else {
      const word = interpolatedWord(fn, sum, weight, corners);
      if (word !== NONE) fn.turnInto(sum, Op.Input, inputImmediate(InputKind.Varying, word));
    }
  }
  return flat ? replaceValues(fn, flat) : fn;
}

/** The word of the varying that the second step of an interpolation gives, or `NONE`. */
function interpolatedWord(fn: Fn, sum: Value, weight: number, corners: number): number {
  const partial = fn.operand(sum, 2);
  const isSecondStep = channelOf(weight) === 4 * WEIGHTS + 1 && fn.op(partial) === F32.fma;
  if (!isSecondStep || wordOf(fn, fn.operand(partial, 1)) !== weight - 1) return NONE;
  const start = fn.operand(partial, 2);
  const hasSlopes =
    isSlope(fn, fn.operand(partial, 0), start, Math.min(1, corners - 1)) &&
    isSlope(fn, fn.operand(sum, 0), start, Math.min(2, corners - 1));
  return hasSlopes ? varyingWord(readingOf(weight), wordOf(fn, start)) : NONE;
}

/** Whether the value is a parameter in one vertex, less `start`: the same in the first. */
function isSlope(fn: Fn, value: Value, start: Value, vertex: number): boolean {
  const channel = wordOf(fn, start);
  if (readingOf(channel) !== 0 || fn.op(value) !== F32.sub || fn.operand(value, 1) !== start) return false;
  return wordOf(fn, fn.operand(value, 0)) === varyingWord(vertex, channel);
}

/** Gives a location to each parameter, once for each way in which the shader reads it. */
export function findVaryings(fn: Fn): Varying[] {
  const live = liveValues(fn);
  const read = new Map<number, number>();
  for (let value = 0 as Value; value < fn.size; value++) {
    const word = wordOf(fn, value);
    if (word !== NONE && live[value]) read.set(word & ~3, (read.get(word & ~3) ?? 0) | (1 << (word & 3)));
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
