/** A ray against one triangle of a node. */
import { TRIANGLE_ID_WORD, TRIANGLE_VERTICES } from "../../guest/bvh.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { shiftedLeft } from "../bits.js";
import { add, byAxis, cross, dot, float, less, lessEqual, mul, type Ray, sub, type Vector } from "./floats.js";

/** An index past the end gives the first. */
function pick(b: Builder, index: Value, choices: readonly Value[]): Value {
  return choices.reduce((chosen, choice, n) => b.select(b.eq(index, b.constant(n)), choice, chosen));
}

function vertexAt(b: Builder, node: readonly Value[], kind: Value, corner: number): Vector {
  const inEachKind = (axis: number): Value[] => TRIANGLE_VERTICES.map((vertices) => node[3 * vertices[corner] + axis]);
  return [0, 1, 2].map((axis) => pick(b, kind, inEachKind(axis)));
}

/**
 * direction · (p × q), whose sign says on which side of an edge the ray passes. Swapping the ends negates it exactly, so
 * no ray slips between two triangles that share the edge.
 */
function sideOf(b: Builder, direction: Vector, p: Vector, q: Vector): Value {
  return mul(b, dot(b, direction, cross(b, byAxis(b, sub, p, q), byAxis(b, add, p, q))), float(b, 0.5));
}

/**
 * Gives the distance as a numerator and a denominator, or ∞ and 1 for a miss. The numerators of two barycentrics follow,
 * or else the triangle's id and whether it was hit.
 */
export function intersectTriangle(
  b: Builder,
  { origin, direction }: Ray,
  node: readonly Value[],
  kind: Value,
  givesBarycentrics: Value,
): Value[] {
  const zero = b.constant(0);
  const [p, q, r] = [0, 1, 2].map((corner) => byAxis(b, sub, vertexAt(b, node, kind, corner), origin));
  const weights = [sideOf(b, direction, r, q), sideOf(b, direction, p, r), sideOf(b, direction, q, p)];
  const denominator = weights.reduce((sum, weight) => add(b, sum, weight));
  const numerator = dot(b, byAxis(b, sub, r, p), cross(b, byAxis(b, sub, q, p), p));

  const allAgree = (isOnSide: (x: Value) => Value, faces: Value): Value =>
    [numerator, ...weights].reduce((all, x) => b.both(all, isOnSide(x)), faces);
  const hits = b.either(
    allAgree((x) => lessEqual(b, zero, x), less(b, zero, denominator)),
    allAgree((x) => lessEqual(b, x, zero), less(b, denominator, zero)),
  );

  const id = node[TRIANGLE_ID_WORD];
  const order = b.shr(id, shiftedLeft(b, kind, 3));
  return [
    b.select(hits, numerator, float(b, Infinity)),
    b.select(hits, denominator, float(b, 1)),
    b.select(givesBarycentrics, pick(b, b.field(order, 0, 2), weights), id),
    b.select(givesBarycentrics, pick(b, b.field(order, 2, 2), weights), b.toWord(hits)),
  ];
}
