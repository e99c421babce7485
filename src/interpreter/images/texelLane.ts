/** Loads, stores and atomics, which name one texel by integers. Outside the image they read zeros and write nothing. */
import { axesOf, isLayered, isMultisampled } from "../../guest/imageDescriptor.js";
import { type LevelLayout, texelAddress } from "../../guest/imageLayout.js";
import type { AtomicRequest, LoadRequest, StoreRequest } from "../../semantics/images/request.js";
import type { WaveBuilder } from "../waveBuilder.js";
import { packTexel } from "./conversions.js";
import type { Surface } from "./surface.js";
import { swizzle, type Texel, unswizzle, ZERO_TEXEL } from "./texel.js";

type TexelRequest = LoadRequest | StoreRequest | AtomicRequest;

interface TexelPlace {
  /** `undefined` past the last level. */
  readonly level: LevelLayout | undefined;
  readonly x: number;
  readonly y: number;
  readonly slice: number;
  readonly sample: number;
}

function placeOf(b: WaveBuilder, request: TexelRequest, { image, levels }: Surface, lane: number): TexelPlace {
  const left = request.coordinates.map((coordinate) => b.wordOf(coordinate, lane) >>> 0);
  const take = (exists: boolean): number => (exists ? (left.shift() ?? 0) : 0);
  const axes = axesOf(image.type);
  return {
    level: levels[b.wordOf(request.level, lane)],
    x: take(true),
    y: take(axes > 1),
    slice: take(axes > 2 || isLayered(image.type)),
    sample: take(isMultisampled(image.type)),
  };
}

function isInside(surface: Surface, place: TexelPlace): place is TexelPlace & { level: LevelLayout } {
  if (!place.level) return false;
  const [width, height, depth] = place.level.size;
  const { x, y, slice, sample } = place;
  return x < width && y < height && slice < depth * surface.visibleLayers && sample < surface.image.samples;
}

/** `undefined` outside the image. */
export function addressInLane(
  b: WaveBuilder,
  request: TexelRequest,
  surface: Surface,
  lane: number,
): number | undefined {
  const place = placeOf(b, request, surface, lane);
  if (!isInside(surface, place)) return undefined;
  return texelAddress(surface.image, place.level, place.x, place.y, place.slice, place.sample);
}

function componentsAt(surface: Surface, place: TexelPlace): Texel {
  const { x, y, slice, sample } = place;
  const texel = isInside(surface, place) ? surface.read(place.level, x, y, slice, sample) : ZERO_TEXEL;
  return swizzle(texel, surface.image.selectors, surface.image.format);
}

export function loadLane(b: WaveBuilder, request: LoadRequest, surface: Surface, lane: number): Texel {
  if (request.gives === "components") return componentsAt(surface, placeOf(b, request, surface, lane));
  if (request.gives === "samples") {
    const place = placeOf(b, request, surface, lane);
    const first = place.sample - (place.sample % 4);
    return ZERO_TEXEL.map((_, n) => componentsAt(surface, { ...place, sample: first + n })[0]);
  }
  const address = addressInLane(b, request, surface, lane);
  if (address === undefined) return ZERO_TEXEL;
  const spare = request.gives === "signedBits" ? Math.max(32 - 8 * surface.image.format.bytes, 0) : 0;
  return surface.readDwords(address).map((dword) => (dword << spare) >> spare);
}

export function storeLane(b: WaveBuilder, request: StoreRequest, surface: Surface, lane: number): void {
  const address = addressInLane(b, request, surface, lane);
  if (address === undefined) return;
  const { format, selectors } = surface.image;
  const data = request.data.map((value) => b.wordOf(value, lane));
  surface.writeDwords(address, request.takes === "bits" ? data : packTexel(format, unswizzle(data, selectors)));
}
