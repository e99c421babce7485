/** A job's targets and pictures as PNG files. */
import { join } from "node:path";
import { PNG } from "pngjs";
import { regionNamed } from "../formats/addressSpace.js";
import { type Expectation, forEachMiss } from "../formats/expectations.js";
import type { Job, Picture } from "../formats/job.js";
import { DEPTH_FORMAT, targetFormat } from "../guest/targetFormats.js";
import { isInteger } from "../guest/texelFormats.js";
import { unpackTexel } from "../interpreter/images/conversions.js";
import { floatOf } from "../interpreter/images/texel.js";
import { writeFile } from "./files.js";
import { outputName } from "./outputName.js";

const OPAQUE = 255;
const WRONG: readonly number[] = [255, 0, 0, OPAQUE];

/** RGBA bytes. Only formats that are meant for display keep their alpha: in the others it is seldom an opacity. */
function pixelsOf({ format: name, width, height }: Picture, bytes: Uint8Array): Uint8ClampedArray {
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

/** The numbers of the pixels that miss an expectation. */
function wrongPixels(picture: Picture, bytes: Uint8Array, expectations: readonly Expectation[]): number[] {
  const texelBytes = targetFormat(picture.format).bytes;
  const wrong: number[] = [];
  for (const expectation of expectations.filter(({ memory }) => memory === picture.memory)) {
    forEachMiss(expectation, bytes, (at, expected, actual) => {
      for (const [offset, byte] of expected.entries()) {
        const pixel = Math.floor((at + offset) / texelBytes);
        if (byte !== actual[offset] && pixel !== wrong.at(-1)) wrong.push(pixel);
      }
    });
  }
  return wrong.filter((pixel) => pixel < picture.width * picture.height);
}

/** The picture in dim greys, with the wrong pixels red. */
function difference(pixels: Uint8ClampedArray, wrong: readonly number[]): Uint8ClampedArray {
  const marked = new Uint8ClampedArray(pixels.length).fill(OPAQUE);
  for (let at = 0; at < pixels.length; at += 4)
    marked.fill((pixels[at] + pixels[at + 1] + pixels[at + 2]) / 6, at, at + 3);
  for (const pixel of wrong) marked.set(WRONG, 4 * pixel);
  return marked;
}

/** Writes each picture, and beside one that misses its expectations a picture of where. Returns the paths. */
export function writePictures({ memory, pictures, expectations }: Job, folder: string): string[] {
  return pictures.flatMap((picture) => {
    const write = (suffix: string, pixels: Uint8ClampedArray): string => {
      const png = new PNG({ width: picture.width, height: picture.height });
      png.data.set(pixels);
      const path = join(folder, outputName(picture.memory) + suffix);
      writeFile(path, PNG.sync.write(png));
      return path;
    };
    const { bytes } = regionNamed(memory, picture.memory);
    const pixels = pixelsOf(picture, bytes);
    const wrong = wrongPixels(picture, bytes, expectations);
    const path = write(".png", pixels);
    return wrong.length === 0 ? [path] : [path, write(".diff.png", difference(pixels, wrong))];
  });
}
