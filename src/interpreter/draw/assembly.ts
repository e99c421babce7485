/** Primitive assembly: from a draw's vertex indices to batches that each fit one wave. */
import { cornersOf, type Draw, INDEX_BYTES } from "../../guest/draw.js";
import type { GuestStorage } from "../storage.js";

export interface Batch {
  /** The vertex index in each lane. No two are equal. */
  readonly vertices: readonly number[];
  /** For each primitive the lanes of its vertices, the provoking one first. */
  readonly primitives: readonly (readonly number[])[];
  /** How many of the instance's primitives came before. */
  readonly firstPrimitive: number;
}

/** The vertex indices of each primitive of one instance. Vertices that don't complete a primitive are dropped. */
function* primitivesOf({ topology, vertexCount, indices }: Draw, memory: GuestStorage): Generator<number[]> {
  const corners = cornersOf(topology);
  const isStrip = topology.endsWith("strip");
  const bytes = indices ? INDEX_BYTES[indices.format] : 4;
  const restart = indices && isStrip ? 2 ** (8 * bytes) - 1 : undefined;
  let pending: number[] = [];
  let isOdd = false;
  for (let n = 0; n < vertexCount; n++) {
    const index = indices ? memory.read(0, indices.address + n * bytes, bytes) >>> 0 : n;
    if (index === restart) {
      pending = [];
      isOdd = false;
    } else if (pending.push(index) === corners) {
      // Every other triangle of a strip is turned over, so that all face the same way.
      yield isOdd ? [pending[0], pending[2], pending[1]] : pending;
      pending = isStrip ? pending.slice(1) : [];
      isOdd = topology === "triangle-strip" && !isOdd;
    }
  }
}

export function* batchesOf(draw: Draw, memory: GuestStorage): Generator<Batch> {
  const lanes = draw.vertex.shader.wave;
  let vertices: number[] = [];
  let primitives: number[][] = [];
  let firstPrimitive = 0;
  const laneOf = (index: number): number => {
    const lane = vertices.indexOf(index);
    return lane < 0 ? vertices.push(index) - 1 : lane;
  };
  for (const indices of primitivesOf(draw, memory)) {
    const added = indices.filter((index) => !vertices.includes(index)).length;
    if (primitives.length === lanes || vertices.length + added > lanes) {
      yield { vertices, primitives, firstPrimitive };
      firstPrimitive += primitives.length;
      vertices = [];
      primitives = [];
    }
    primitives.push(indices.map(laneOf));
  }
  if (primitives.length > 0) yield { vertices, primitives, firstPrimitive };
}
