/** A job's targets and pictures as PNG files. */
import { join } from "node:path";
import { PNG } from "pngjs";
import { regionNamed } from "../formats/addressSpace.js";
import { type Expectation, forEachMiss } from "../formats/expectations.js";
import type { Job, Picture } from "../formats/job.js";
import { targetFormat } from "../guest/targetFormats.js";
import { OPAQUE, pixelsOf } from "../library/pixels.js";
import { writeFile } from "./files.js";
import { outputName } from "./outputName.js";

const WRONG: readonly number[] = [255, 0, 0, OPAQUE];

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
