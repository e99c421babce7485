import type { DepthCompare, Draw } from "../../guest/draw.js";
import { Output } from "../../guest/stages.js";
import { type TargetFormat, targetFormat } from "../../guest/targetFormats.js";
import { packTexel } from "../images/conversions.js";
import { bitsOf, clamp, floatOf, oneIn } from "../images/texel.js";
import type { WaveOutputs } from "../outputs.js";
import type { GuestStorage } from "../storage.js";

const ALPHA = 3;

const COMPARES: Readonly<Record<DepthCompare, (depth: number, stored: number) => boolean>> = {
  never: () => false,
  less: (depth, stored) => depth < stored,
  equal: (depth, stored) => depth === stored,
  "less-equal": (depth, stored) => depth <= stored,
  greater: (depth, stored) => depth > stored,
  "not-equal": (depth, stored) => depth !== stored,
  "greater-equal": (depth, stored) => depth >= stored,
  always: () => true,
};

/** A draw's colour targets and depth, in guest memory. */
export class Targets {
  private readonly formats: readonly TargetFormat[];

  constructor(
    private readonly draw: Draw,
    private readonly memory: GuestStorage,
  ) {
    this.formats = draw.targets.map(({ format }) => targetFormat(format));
  }

  /** Whether a pixel passes the depth test. One that does leaves its depth. */
  updateDepth(x: number, y: number, z: number): boolean {
    const { depth, width } = this.draw;
    if (!depth) return true;
    const address = depth.address + 4 * (y * width + x);
    const value = Math.fround(clamp(z, 0, 1)) || 0;
    const passes = COMPARES[depth.compare](value, floatOf(this.memory.read(0, address, 4)));
    if (passes && depth.write) this.memory.write(0, address, 4, bitsOf(value));
    return passes;
  }

  writeColors(x: number, y: number, outputs: WaveOutputs, lane: number): void {
    for (const [n, { address, width }] of this.draw.targets.entries()) {
      const format = this.formats[n];
      const { order, bytes } = format;
      const first = Output.Color + 4 * n;
      if (!order.some((channel) => outputs.has(lane, first + channel))) continue;
      const texel = order.map((channel) => outputs.word(lane, first + channel, channel === ALPHA ? oneIn(format) : 0));
      const dwords = packTexel(format, texel);
      const start = address + bytes * (y * width + x);
      for (let at = 0; at < bytes; at += 4) this.memory.write(lane, start + at, Math.min(bytes, 4), dwords[at >> 2]);
    }
  }
}
