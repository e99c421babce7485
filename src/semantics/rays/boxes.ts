/** A ray against the four boxes of a node. */
import { BOXES_PER_NODE, NO_NODE } from "../../guest/bvh.js";
import type { Builder } from "../../ir/builder.js";
import { F32 } from "../../ir/floatOperations.js";
import type { Value } from "../../ir/operations.js";
import { halfOf } from "../bits.js";
import { NEAREST, widenHalf } from "../memory/channels.js";
import { add, byAxis, float, less, lessEqual, max, min, mul, type Ray, sub, type Vector } from "./floats.js";

interface Child {
  /** `NO_NODE` if the ray misses its box. */
  readonly pointer: Value;
  readonly distance: Value;
}

export interface BoxOptions {
  /** Whether the corners are f16s. */
  readonly halves: Value;
  readonly growth: Value;
  readonly sorts: Value;
}

const NUMBERS_PER_BOX = 6;

/** The exchanges that sort four items. Their order decides between equal distances. */
const SORTING_NETWORK: readonly (readonly [number, number])[] = [
  [0, 2],
  [1, 3],
  [0, 1],
  [2, 3],
  [1, 2],
];

function cornerAt(b: Builder, node: readonly Value[], halves: Value, first: number): Vector {
  return [first, first + 1, first + 2].map((index) => {
    const half = halfOf(b, node[BOXES_PER_NODE + (index >> 1)], (index & 1) === 1);
    return b.select(halves, widenHalf(b, half), node[BOXES_PER_NODE + index]);
  });
}

/** An axis that gives a NaN, as 0 × ∞ does, doesn't count. If all do, the ray misses. */
function intersect(b: Builder, ray: Ray, least: Vector, greatest: Vector, stretch: Value, pointer: Value): Child {
  const zero = b.constant(0);
  const [toLeast, toGreatest] = [least, greatest].map((corner) =>
    byAxis(b, mul, byAxis(b, sub, corner, ray.origin), ray.inverseDirection),
  );
  const rises = ray.inverseDirection.map((x) => lessEqual(b, zero, x));
  const entries = rises.map((up, axis) => b.select(up, toLeast[axis], toGreatest[axis]));
  const exits = rises.map((up, axis) => b.select(up, toGreatest[axis], toLeast[axis]));
  const entry = entries.reduce((latest, x) => max(b, latest, x));
  const exit = exits.reduce((earliest, x) => min(b, earliest, x));
  const distance = max(b, entry, zero);
  const overlaps = lessEqual(b, distance, mul(b, min(b, exit, ray.extent), stretch));
  const hits = b.both(overlaps, b.invert(b.apply(F32.unordered, entry, exit)));
  return { pointer: b.select(hits, pointer, b.constant(NO_NODE)), distance };
}

/** Nearest first, and misses last. */
function sort(b: Builder, children: Child[], sorts: Value): void {
  const isMiss = ({ pointer }: Child): Value => b.eq(pointer, b.constant(NO_NODE));
  for (const [first, second] of SORTING_NETWORK) {
    const [one, other] = [children[first], children[second]];
    const isNearer = b.both(b.invert(isMiss(other)), less(b, other.distance, one.distance));
    const swaps = b.both(sorts, b.either(isMiss(one), isNearer));
    const choose = (moved: Child, kept: Child): Child => ({
      pointer: b.select(swaps, moved.pointer, kept.pointer),
      distance: b.select(swaps, moved.distance, kept.distance),
    });
    children[first] = choose(other, one);
    children[second] = choose(one, other);
  }
}

/** Gives the pointers of the children whose boxes the ray meets. */
export function intersectBoxes(b: Builder, ray: Ray, node: readonly Value[], options: BoxOptions): Value[] {
  const { halves, growth, sorts } = options;
  const steps = b.apply(F32.fromUnsigned, growth, b.constant(NEAREST));
  const stretch = add(b, float(b, 1), mul(b, steps, float(b, 2 ** -24)));
  const children = node.slice(0, BOXES_PER_NODE).map((pointer, box) => {
    const least = cornerAt(b, node, halves, NUMBERS_PER_BOX * box);
    return intersect(b, ray, least, cornerAt(b, node, halves, NUMBERS_PER_BOX * box + 3), stretch, pointer);
  });
  sort(b, children, sorts);
  return children.map(({ pointer }) => pointer);
}
