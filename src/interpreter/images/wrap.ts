/** One axis of a filter: which texels it touches, and with what weights. */
import { Wrap } from "../../guest/samplerDescriptor.js";
import { clamp } from "./texel.js";

/** Stands for a texel that is the border colour. */
export const BORDER: number = Number.NEGATIVE_INFINITY;

/** Filter weights have eight bits. */
export const WEIGHT_STEPS = 256;

/** Keeps the integers of an infinite coordinate exact. */
const FARTHEST = 2 ** 40;

export interface Tap {
  readonly index: number;
  readonly weight: number;
}

function remainder(index: number, size: number): number {
  return ((index % size) + size) % size;
}

export function wrapIndex(index: number, size: number, wrap: Wrap): number {
  if (wrap === Wrap.Repeat) return remainder(index, size);
  if (wrap === Wrap.Mirror) {
    const inPair = remainder(index, 2 * size);
    return inPair < size ? inPair : 2 * size - 1 - inPair;
  }
  const once = wrap & 1 && index < 0 ? -1 - index : index;
  if (wrap < Wrap.ClampToHalfBorder) return clamp(once, 0, size - 1);
  return once < 0 || once >= size ? BORDER : once;
}

/** `position` counts texels from the image's edge, and a NaN is 0. The indices are yet to be wrapped. */
export function tapsAt(position: number, size: number, wrap: Wrap, linear: boolean): Tap[] {
  const halfBorder = wrap === Wrap.ClampToHalfBorder || wrap === Wrap.MirrorOnceToHalfBorder;
  const highest = halfBorder ? size : FARTHEST;
  const lowest = wrap === Wrap.ClampToHalfBorder ? 0 : -highest;
  const place = clamp(position || 0, lowest, highest);
  if (!linear) return [{ index: Math.min(Math.floor(place), highest - 1), weight: 1 }];
  const fromCentre = Math.round(place * WEIGHT_STEPS) / WEIGHT_STEPS - 0.5;
  const index = Math.floor(fromCentre);
  return [
    { index, weight: 1 - (fromCentre - index) },
    { index: index + 1, weight: fromCentre - index },
  ];
}
