/** How a pixel shader's attributes reach it on the host, where the rasteriser interpolates and the shader doesn't. */
import { type ChannelType, type Interpolation, type Location, MAX_ATTRIBUTES } from "./stages.js";

/** One vertex's value as it is, or a blend of all of them. */
export type Reading =
  | { readonly interpolation: "flat"; readonly vertex: number }
  | { readonly interpolation: Interpolation; readonly at: Location };

/** Four words at one location of the interface between the stages. */
export type Varying = Reading & {
  readonly location: number;
  /** The vertex shader's `param`, or `WEIGHTS`. */
  readonly parameter: number;
  /** A bit for each channel that the pixel shader reads. */
  readonly channels: number;
};

/** Stands for a parameter whose x is 1 in a primitive's second vertex, and whose y in its third. It blends to I and J. */
export const WEIGHTS = MAX_ATTRIBUTES;

const LOCATIONS: readonly Location[] = ["center", "centroid", "sample"];

/** The flat ones come first, so a vertex's number is also that of its reading. */
export const READINGS: readonly Reading[] = [
  ...[0, 1, 2].map((vertex): Reading => ({ interpolation: "flat", vertex })),
  ...LOCATIONS.map((at): Reading => ({ interpolation: "perspective", at })),
  ...LOCATIONS.map((at): Reading => ({ interpolation: "linear", at })),
];

export function readingNumber(reading: Reading): number {
  if (reading.interpolation === "flat") return reading.vertex;
  return (reading.interpolation === "linear" ? 6 : 3) + LOCATIONS.indexOf(reading.at);
}

/** Names one word of a varying in the IR. `channel` is the parameter's number times four, plus 0 to 3. */
export function varyingWord(reading: number, channel: number): number {
  return (reading << 8) | channel;
}

export function readingOf(word: number): number {
  return word >> 8;
}

export function channelOf(word: number): number {
  return word & 0xff;
}

/** Only a geometry stage sees all vertices of a primitive. */
export function needsGeometry(varying: Varying): boolean {
  return varying.parameter === WEIGHTS || (varying.interpolation === "flat" && varying.vertex > 0);
}

/** What a vertex or pixel module's description adds. */
export interface DrawInfo {
  /** The vertices of the primitives that it was compiled for. */
  readonly corners: number;
  /** The same in both modules of a draw. */
  readonly varyings: readonly Varying[];
  /** Whether the pipeline needs the geometry module that comes with the vertex module. */
  readonly geometry: boolean;
  /** Of a pixel module: what it writes to each colour attachment. Where it writes nothing, mask all channels. */
  readonly targets?: readonly (ChannelType | null)[];
}
