import type { Picture } from "../formats/job.js";
import { DEPTH_FORMAT, targetFormat } from "../guest/targetFormats.js";
import { isInteger } from "../guest/texelFormats.js";
import { unpackTexel } from "../interpreter/images/conversions.js";
import { floatOf } from "../interpreter/images/texel.js";

export const OPAQUE = 255;

/** RGBA bytes. Only formats that are meant for display keep their alpha: in the others it is seldom an opacity. */
export function pixelsOf({ format: name, width, height }: Picture, bytes: Uint8Array): Uint8ClampedArray {
  const pixels = new Uint8ClampedArray(4 * width * height);
  if (name.startsWith("rgba8unorm")) {
    pixels.set(bytes.subarray(0, pixels.length));
    return pixels;
  }
  const format = targetFormat(name);
  const order = name === DEPTH_FORMAT ? [0, 0, 0] : format.order;
  const keepsAlpha = name.startsWith("bgra8unorm");
  const shade = (word: number): number => {
    if (!isInteger(format.kind)) return 255 * floatOf(word);
    return name.endsWith("uint") ? word >>> 0 : word;
  };
  const stored = new Uint8Array(16);
  const dwords = new Int32Array(stored.buffer);
  for (let n = 0; n < width * height; n++) {
    stored.set(bytes.subarray(n * format.bytes, (n + 1) * format.bytes));
    const texel = unpackTexel(format, [...dwords]);
    const [red, green, blue, alpha] = order.map((channel) => shade(texel[channel]));
    pixels.set([red, green, blue, keepsAlpha ? alpha : OPAQUE], 4 * n);
  }
  return pixels;
}
