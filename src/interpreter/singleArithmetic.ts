/** The commonest float operations, for 32 lanes at once in the engine's own arithmetic. */

import { F32 } from "../ir/floatOperations.js";
import { SINGLE } from "../ir/floats/format.js";
import type { Op, Value } from "../ir/operations.js";

const { add: ADD, sub: SUB, mul: MUL, fma: FMA } = F32;

const LEAST_NORMAL = 2 ** -126;
const SURELY_FINITE = 2 ** 127;
/** The bits of a double below an f32's last place, and what they are halfway between two. */
const EXTRA_BITS = 0x1fff_ffff;
const HALFWAY = 0x1000_0000;

const double = new Float64Array(1);
const doubleWords = new Int32Array(double.buffer);

/** The operand that holds MODE, if `computeSingles` takes this operation. */
export function modeOfSingles(op: Op, z: Value, w: Value): Value | undefined {
  if (op === FMA) return w;
  return op === ADD || op === SUB || op === MUL ? z : undefined;
}

function isDenormal(x: number): boolean {
  return x !== 0 && Math.abs(x) < LEAST_NORMAL;
}

/**
 * Computes the lanes from `first` on, and gives a mask of those that the operation's evaluator must still decide. `floats`
 * and `words` are the same memory, and each operand lies after its lane mask.
 *
 * A double holds a product exactly, and rounds a sum of two f32s harmlessly. After a fused sum, only a tie is in doubt.
 */
export function computeSingles(
  op: Op,
  mode: number,
  floats: Float32Array,
  words: Int32Array,
  result: Value,
  x: Value,
  y: Value,
  z: Value,
  first: number,
): number {
  if ((mode & SINGLE.roundField) !== 0) return -1;
  const flushes = (mode & SINGLE.keepInputs) === 0;
  const fuses = op === FMA;
  const multiplies = fuses || op === MUL;
  const sign = op === SUB ? -1 : 1;
  const xMask = words[x - 1];
  const yMask = words[y - 1];
  const zMask = words[z - 1];
  let undecided = 0;
  for (let lane = first; lane < first + 32; lane++) {
    const left = floats[x + (lane & xMask)];
    const right = floats[y + (lane & yMask)];
    let value = multiplies ? left * right : left + sign * right;
    if (fuses) {
      const addend = floats[z + (lane & zMask)];
      value += addend;
      double[0] = value;
      if ((doubleWords[0] & EXTRA_BITS) === HALFWAY || (flushes && isDenormal(addend))) undecided |= 1 << lane;
    }
    floats[result + lane] = value;
    const isOrdinary = Math.abs(value) < SURELY_FINITE && !isDenormal(value);
    if (!isOrdinary || (flushes && (isDenormal(left) || isDenormal(right)))) undecided |= 1 << lane;
  }
  return undecided;
}
