import type { Draw } from "../../guest/draw.js";
import type { Region } from "../../guest/memory.js";
import type { InterpretOptions } from "../scheduler.js";
import { GuestStorage } from "../storage.js";
import { batchesOf } from "./assembly.js";
import { PixelStage } from "./pixelStage.js";
import { shapeOf } from "./rasteriser.js";
import { VertexStage } from "./vertexStage.js";

/** Runs a draw, and changes the regions in place. Its indices and targets must lie within them. */
export function interpretDraw(draw: Draw, regions: readonly Region[], options: InterpretOptions = {}): void {
  const memory = new GuestStorage(regions);
  const vertexStage = new VertexStage(draw.vertex, memory, options);
  const pixelStage = new PixelStage(draw, memory, options);
  for (let instance = 0; instance < draw.instanceCount; instance++) {
    for (const batch of batchesOf(draw, memory)) {
      for (const primitive of vertexStage.shade(batch, instance)) {
        const shape = shapeOf(primitive, draw);
        if (shape) pixelStage.shade(shape);
      }
    }
  }
}
