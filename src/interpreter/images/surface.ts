import type { ImageDescriptor } from "../../guest/imageDescriptor.js";
import { type LevelLayout, levelsOf, texelAddress } from "../../guest/imageLayout.js";
import { NumberKind } from "../../guest/texelFormats.js";
import { dwordsIn } from "../../semantics/memory/transfer.js";
import type { Storage } from "../storage.js";
import { decodeBlock } from "./blocks.js";
import { linearFromSrgb, unpackTexel } from "./conversions.js";
import { bitsOf, floatOf, type Texel } from "./texel.js";

/** What decoding a block costs, in texels read. */
const READS_PER_BLOCK = 64;
/** An FMASK says, in four bits for each sample, where that is stored. Here none is stored in another's place. */
const EACH_SAMPLE_ITS_OWN: Texel = [0x7654_3210, 0xfedc_ba98 | 0, 0, 1];

/** An image in guest memory, for the length of one instruction. */
export class Surface {
  /** The visible ones, so the first is the T#'s base level. */
  readonly levels: readonly LevelLayout[];
  readonly visibleLayers: number;
  /** The lane that a stray access is blamed on. */
  lane = 0;
  /** A measure of the work done, for the budget. */
  reads = 0;
  /** Whether reads undo the sRGB curve, which an S# may override. */
  degamma: boolean;
  private readonly blocks: Map<number, Texel[]> = new Map();

  constructor(
    readonly image: ImageDescriptor,
    private readonly memory: Storage,
  ) {
    this.levels = levelsOf(image).slice(image.baseLevel);
    this.visibleLayers = image.layers - image.baseLayer;
    this.degamma = image.format.kind === NumberKind.Srgb;
  }

  readDwords(address: number): number[] {
    const { bytes } = this.image.format;
    const dwords = [0, 0, 0, 0];
    for (let n = 0; n < dwordsIn(bytes); n++)
      dwords[n] = this.memory.read(this.lane, address + 4 * n, Math.min(bytes, 4));
    return dwords;
  }

  writeDwords(address: number, dwords: readonly number[]): void {
    const { bytes } = this.image.format;
    for (let n = 0; n < dwordsIn(bytes); n++)
      this.memory.write(this.lane, address + 4 * n, Math.min(bytes, 4), dwords[n]);
  }

  /** The channels of a texel that lies within the level. */
  read(level: LevelLayout, x: number, y: number, slice: number, sample: number = 0): Texel {
    const texel = this.decode(texelAddress(this.image, level, x, y, slice, sample), x, y);
    this.reads++;
    return this.degamma ? texel.map((bits, n) => (n < 3 ? bitsOf(linearFromSrgb(floatOf(bits))) : bits)) : texel;
  }

  private decode(address: number, x: number, y: number): Texel {
    const { format } = this.image;
    if (!format.compression) return unpackTexel(format, this.readDwords(address));
    if (format.compression === "FMASK") return EACH_SAMPLE_ITS_OWN;
    let block = this.blocks.get(address);
    if (!block) {
      block = decodeBlock(format.compression, format, this.readDwords(address));
      this.blocks.set(address, block);
      this.reads += READS_PER_BLOCK;
    }
    return block[4 * (y & 3) + (x & 3)];
  }
}
