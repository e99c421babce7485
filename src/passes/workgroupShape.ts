import { threadCount } from "../guest/computeRegisters.js";
import type { Size3 } from "../guest/shader.js";
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";

/** A thread's id along one axis, from its index in the workgroup. X runs fastest. */
export function threadIdOf(b: Builder, index: Value, size: Size3, axis: number): Value {
  if (size[axis] === 1) return b.constant(0);
  const below = axis === 0 ? 1 : size[0] * (axis === 2 ? size[1] : 1);
  const along = b.divU(index, b.constant(below));
  if (below * size[axis] === threadCount(size)) return along;
  const extent = b.constant(size[axis]);
  if ((size[axis] & (size[axis] - 1)) === 0) return b.and(along, b.constant(size[axis] - 1));
  return b.sub(along, b.mul(b.divU(along, extent), extent));
}

/** A lane's bit of a mask. */
export function bitOfLane(b: Builder, low: Value, high: Value, lane: Value): Value {
  const word = b.select(b.ltU(lane, b.constant(32)), low, high);
  return b.ne(b.and(b.shr(word, lane), b.constant(1)), b.constant(0));
}
