/** Texels as the texture unit hands them on: four words, which are f32s unless the format is an integer one. */
import { Selector } from "../../guest/descriptorField.js";
import { isInteger, type TexelFormat } from "../../guest/texelFormats.js";

export type Texel = readonly number[];

export const ZERO_TEXEL: Texel = [0, 0, 0, 0];

const word: Int32Array = new Int32Array(1);
const single: Float32Array = new Float32Array(word.buffer);

export function floatOf(bits: number): number {
  word[0] = bits;
  return single[0];
}

export function bitsOf(value: number): number {
  single[0] = value;
  return word[0];
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}

export function oneIn({ kind }: TexelFormat): number {
  return isInteger(kind) ? 1 : bitsOf(1);
}

/** From the channels in memory to the components of a result. */
export function swizzle(texel: Texel, selectors: readonly Selector[], format: TexelFormat): Texel {
  return selectors.map((selector) => {
    if (selector >= Selector.X) return texel[selector - Selector.X];
    return selector === Selector.One ? oneIn(format) : 0;
  });
}

/** A channel gets the first component that a load would read from it, or zero. */
export function unswizzle(components: Texel, selectors: readonly Selector[]): Texel {
  return components.map((_, channel) => components[selectors.indexOf(Selector.X + channel)] ?? 0);
}
