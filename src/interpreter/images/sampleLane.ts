/** From a lane's registers to where it samples, and at what level of detail. */
import { axesOf, ImageType, isLayered } from "../../guest/imageDescriptor.js";
import { roundToEven } from "../../ir/floats/numbers.js";
import type { Value } from "../../ir/operations.js";
import type { SampleRequest } from "../../semantics/images/request.js";
import type { WaveBuilder } from "../waveBuilder.js";
import { directionOf, projectOnto } from "./cube.js";
import type { Probe, Sampler } from "./sampler.js";
import type { Surface } from "./surface.js";
import { bitsOf, clamp, floatOf, type Texel } from "./texel.js";

/** What the face coordinate grows by from one cube of an array to the next. */
const FACE_STRIDE = 8;
const NO_OFFSETS: readonly number[] = [0, 0, 0];
/** The level of detail of a footprint of no size. */
const LOWEST_LOD = -128;

/** How much of the image a pixel covers. */
interface Footprint {
  readonly lod: number;
  /** How many probes an anisotropic filter spreads along `span`. */
  readonly probes: number;
  readonly span: readonly number[];
}

function floatIn(b: WaveBuilder, value: Value | undefined, lane: number): number {
  return value === undefined ? 0 : floatOf(b.wordOf(value, lane));
}

function probeOf(b: WaveBuilder, request: SampleRequest, { image, visibleLayers }: Surface, lane: number): Probe {
  const { coordinates } = request;
  const axes = axesOf(image.type);
  const position = NO_OFFSETS.slice(0, axes).map((_, axis) => floatIn(b, coordinates[axis], lane));
  const index = isLayered(image.type) ? clamp(roundToEven(floatIn(b, coordinates[axes], lane)) || 0, 0, 2 ** 24) : 0;
  const offsets = request.offsets?.map((offset) => b.wordOf(offset, lane)) ?? NO_OFFSETS;
  const reference = request.reference === undefined ? undefined : floatIn(b, request.reference, lane);
  if (image.type !== ImageType.Cube) {
    return { position, layer: Math.min(index, visibleLayers - 1), face: 0, offsets, reference };
  }
  const cube = Math.min(Math.floor(index / FACE_STRIDE), Math.floor(visibleLayers / 6) - 1);
  const face = Math.min(index % FACE_STRIDE, 5);
  return { position: position.map((place) => place - 1), layer: 6 * cube, face, offsets, reference };
}

/** A neighbour's position, carried over to this lane's face of a cube if it lies on another. */
function seenFrom(own: Probe, { position, face }: Probe): readonly number[] {
  if (face === own.face) return position;
  return projectOnto(own.face, directionOf(face, 2 * position[0] - 1, 2 * position[1] - 1)).map((x) => (x + 1) / 2);
}

/** The quad's upper left lane against the one to its right, and against the one below. */
function quadDerivatives(
  b: WaveBuilder,
  request: SampleRequest,
  surface: Surface,
  own: Probe,
  lane: number,
): number[][] {
  const [origin, ...others] = [0, 1, 2].map((n) => seenFrom(own, probeOf(b, request, surface, (lane & ~3) + n)));
  return others.map((other) => other.map((place, axis) => place - origin[axis]));
}

function footprintOf(b: WaveBuilder, request: SampleRequest, sampler: Sampler, own: Probe, lane: number): Footprint {
  const { level } = request;
  if (level.kind === "given") return { lod: floatIn(b, level.lod, lane), probes: 1, span: [] };
  const { surface, state } = sampler;
  const derivatives =
    level.kind === "quad"
      ? quadDerivatives(b, request, surface, own, lane)
      : [level.alongX, level.alongY].map((along) => own.position.map((_, axis) => floatIn(b, along[axis], lane)));
  const { size } = surface.levels[0];
  const lengths = derivatives.map((along) =>
    Math.hypot(...along.map((x, n) => (state.unnormalised ? x : x * size[n]))),
  );
  const longest = Math.max(...lengths);
  const probes = clamp(Math.ceil(longest / Math.max(Math.min(...lengths), 1)) || 1, 1, state.maxAnisotropy);
  return { lod: Math.log2(longest / probes), probes, span: derivatives[lengths[0] === longest ? 0 : 1] };
}

function spread(centre: Probe, { probes, span }: Footprint): Probe[] {
  if (probes === 1) return [centre];
  return Array.from({ length: probes }, (_, n) => ({
    ...centre,
    position: centre.position.map((place, axis) => place + span[axis] * ((n + 0.5) / probes - 0.5)),
  }));
}

export function sampleLane(b: WaveBuilder, request: SampleRequest, sampler: Sampler, lane: number): Texel {
  const { state } = sampler;
  const probe = probeOf(b, request, sampler.surface, lane);
  const footprint = footprintOf(b, request, sampler, probe, lane);
  const biased = Math.max(footprint.lod + state.lodBias + floatIn(b, request.bias, lane), LOWEST_LOD) || 0;
  const lod = clamp(biased, Math.max(state.minLod, floatIn(b, request.minLod, lane) || 0), state.maxLod);
  switch (request.kind) {
    case "sample":
      return sampler.sample(spread(probe, footprint), lod);
    case "gather":
      return sampler.gather(probe, lod, request.component);
    case "gatherRow":
      return sampler.gatherRow(probe, lod, request.component);
    case "lod":
      return [bitsOf(sampler.levelAt(lod)), bitsOf(biased), 0, 0];
  }
}
