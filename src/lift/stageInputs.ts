/** What the registers of vertex and pixel shaders start with, and what `v_interp_*` reads, from the host's inputs. */

import { type PixelShader, type PixelVgpr, Term, type VertexVgpr } from "../guest/stages.js";
import { readingNumber, varyingWord, WEIGHTS } from "../guest/varyings.js";
import { F16, F32 } from "../ir/floatOperations.js";
import { Mode } from "../ir/floats/mode.js";
import { InputKind } from "../ir/inputs.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import type { Value } from "../ir/operations.js";
import { halfOf } from "../semantics/bits.js";

export const FLOAT_ONE = 0x3f80_0000;
const FLOAT_HALF = 0x3f00_0000;

/** This arithmetic happens outside the wave, so its MODE has no say. */
const SETUP_MODE: number = Mode.Denormals64;

const VERTEX_INPUTS: Readonly<Record<Exclude<VertexVgpr, "zero">, InputKind>> = {
  vertexIndex: InputKind.VertexIndex,
  instanceIndex: InputKind.InstanceIndex,
  primitive: InputKind.Primitive,
  primitiveIndex: InputKind.PrimitiveIndex,
};

export function vertexInput(b: IrBuilder, source: VertexVgpr): Value {
  return source === "zero" ? b.constant(0) : b.input(VERTEX_INPUTS[source]);
}

export function pixelInput(b: IrBuilder, corners: number, source: PixelVgpr): Value {
  const mode = b.constant(SETUP_MODE);
  const position = (axis: number): Value => b.input(InputKind.PixelPosition, axis);
  switch (source.kind) {
    case "zero":
      return b.constant(0);
    case "perspective":
    case "linear": {
      if (corners === 1) return b.input(InputKind.PointCoordinate, source.vertex - 1);
      const reading = readingNumber({ interpolation: source.kind, at: source.location });
      return b.input(InputKind.Varying, varyingWord(reading, 4 * WEIGHTS + source.vertex - 1));
    }
    case "pull": {
      const weight: PixelVgpr = { kind: "perspective", location: "center", vertex: source.vertex };
      return b.apply(F32.mul, pixelInput(b, corners, weight), position(3), mode);
    }
    case "x":
    case "y": {
      const center = position(source.kind === "x" ? 0 : 1);
      return source.offset === 0 ? b.apply(F32.sub, center, b.constant(FLOAT_HALF), mode) : center;
    }
    case "z":
      return position(2);
    case "w":
      return b.apply(F32.rcp, position(3), mode);
    case "reciprocalW":
      return position(3);
    case "facing":
      return b.select(b.input(InputKind.FrontFacing), b.constant(source.front), b.constant(source.back));
    case "ancillary":
      return b.constant(corners - 1);
    case "coverage":
      return b.select(b.input(InputKind.Covered), b.input(InputKind.Coverage), b.constant(0));
    case "fixedPosition": {
      const [x, y] = [0, 1].map((axis) => b.apply(F32.toUnsigned, position(axis)));
      return b.or(x, b.shl(y, b.constant(16)));
    }
  }
}

/** A point's I and J are the position within it. */
function pointCoordinateTerm(axis: number, term: Term): number {
  return [Term.P10, Term.P20, undefined, Term.P0][axis] === term ? FLOAT_ONE : 0;
}

/** Exact, in terms of each vertex's value. `traceInterpolation` then leaves the usual sums to the host. */
export function attributeTerm(b: IrBuilder, shader: PixelShader, channel: number, term: Term): Value {
  const { corners, pointCoordinates } = shader;
  const attribute = shader.attributes[channel >> 2];
  const axis = channel & 3;
  if (corners === 1 && (pointCoordinates >> (channel >> 2)) & 1) return b.constant(pointCoordinateTerm(axis, term));
  if (attribute.kind === "constant") return b.constant(term === Term.P0 ? attribute.bits[axis] : 0);

  const word = 4 * attribute.parameter + axis;
  if (term === Term.P0) return inVertex(b, 0, word);
  const other = Math.min(term === Term.P10 ? 1 : 2, corners - 1);
  if (attribute.kind === "perVertex") return inVertex(b, other, word);
  if (attribute.kind === "flat" || other === 0) return b.constant(0);
  const mode = b.constant(SETUP_MODE);
  const end = inVertex(b, other, word);
  const start = inVertex(b, 0, word);
  if (attribute.kind === "smooth") return b.apply(F32.sub, end, start, mode);
  const low = b.apply(F16.sub, halfOf(b, end, false), halfOf(b, start, false), mode);
  const high = b.apply(F16.sub, halfOf(b, end, true), halfOf(b, start, true), mode);
  return b.or(low, b.shl(high, b.constant(16)));
}

function inVertex(b: IrBuilder, vertex: number, word: number): Value {
  return b.input(InputKind.Varying, varyingWord(vertex, word));
}
