/** Which of a launch's descriptors mean the same memory. A host's images are copies, so that decides how they are reached. */

import type { ImageDescriptor } from "../guest/imageDescriptor.js";
import { levelsOf } from "../guest/imageLayout.js";
import type { ImageUse, Site } from "./plan.js";

interface Write {
  readonly use: ImageUse;
  readonly image: ImageDescriptor;
}

export function endOf(image: ImageDescriptor): number {
  return levelsOf(image).reduce((end, { bytes }) => end + bytes, image.address);
}

export function bufferStartOf(words: readonly number[]): number {
  return (words[1] & 0xffff) * 2 ** 32 + words[0];
}

function overlap(one: ImageDescriptor, other: ImageDescriptor): boolean {
  return one.address < endOf(other) && other.address < endOf(one);
}

export class Aliases {
  private readonly writes: Write[] = [];
  /** The images that are loaded from or written to. */
  private readonly reached: ImageDescriptor[] = [];

  constructor(
    sites: readonly { readonly site: Site; readonly images: ReadonlyMap<number, ImageDescriptor> }[],
    private readonly buffers: readonly (readonly number[])[],
  ) {
    for (const { site, images } of sites) {
      const { use } = site;
      if (use === "sample" || use === "compare") continue;
      for (const image of images.values()) {
        if (!image.format.compression) this.reached.push(image);
        if (use !== "load" && use !== "loadBits") this.writes.push({ use, image });
      }
    }
  }

  isWritten(image: ImageDescriptor): boolean {
    return this.writes.some((write) => overlap(image, write.image));
  }

  /** Whether no image of the host's can stand for it. */
  staysInMemory(image: ImageDescriptor): boolean {
    const end = endOf(image);
    if (this.buffers.map(bufferStartOf).some((start) => start >= image.address && start < end)) return true;
    if (this.writes.some((write) => write.use === "wideAtomic" && overlap(image, write.image))) return true;
    const isOtherView = (other: ImageDescriptor): boolean =>
      other.format.bytes !== image.format.bytes && overlap(image, other);
    return this.isWritten(image) && this.reached.some(isOtherView);
  }
}
