/** What `v_interp_*` reads: the vertices' parameters, as the terms of each attribute. */
import { type Attribute, type PixelShader, Term } from "../../guest/stages.js";
import { F16 } from "../../ir/floatOperations.js";
import { Mode } from "../../ir/floats/mode.js";
import { type Evaluator, operation } from "../../ir/operations.js";
import { bitsOf, floatOf } from "../images/texel.js";
import type { Shape } from "./rasteriser.js";

type Terms = readonly [p0: number, p10: number, p20: number];

const ONE: number = bitsOf(1);

/** A point's I and J are the position within it. */
const POINT_COORDINATE: readonly Terms[] = [
  [0, ONE, 0],
  [0, 0, ONE],
  [0, 0, 0],
  [ONE, 0, 0],
];

function difference(x: number, y: number): number {
  return bitsOf(floatOf(x) - floatOf(y));
}

function differenceOfHalves(x: number, y: number): number {
  const subtract = operation(F16.sub).evaluate as Evaluator;
  const half = (shift: number): number =>
    subtract((x >>> shift) & 0xffff, (y >>> shift) & 0xffff, Mode.Denormals64, 0, 0, 0, 0) << shift;
  return half(0) | half(16);
}

function termsOf(attribute: Attribute, channel: number, { vertices }: Shape): Terms {
  if (attribute.kind === "constant") return [attribute.bits[channel], 0, 0];
  const [first, second, third] = vertices.map(({ parameters }) => parameters[4 * attribute.parameter + channel]);
  switch (attribute.kind) {
    case "flat":
      return [first, 0, 0];
    case "perVertex":
      return [first, second, third];
    case "halves":
      return [first, differenceOfHalves(second, first), differenceOfHalves(third, first)];
    case "smooth":
      return [first, difference(second, first), difference(third, first)];
  }
}

export function setUpAttributes(shader: PixelShader, shape: Shape, isPoint: boolean, into: Int32Array): void {
  for (const [n, attribute] of shader.attributes.entries()) {
    const isCoordinate = isPoint && (shader.pointCoordinates >> n) & 1;
    for (let channel = 0; channel < 4; channel++) {
      const [p0, p10, p20] = isCoordinate ? POINT_COORDINATE[channel] : termsOf(attribute, channel, shape);
      const at = 3 * (4 * n + channel);
      into[at + Term.P0] = p0;
      into[at + Term.P10] = p10;
      into[at + Term.P20] = p20;
    }
  }
}
