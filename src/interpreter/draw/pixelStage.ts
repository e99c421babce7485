import type { Draw } from "../../guest/draw.js";
import { Output, type PixelShader, type PixelVgpr } from "../../guest/stages.js";
import { bitsOf } from "../images/texel.js";
import type { InterpretOptions } from "../scheduler.js";
import type { GuestStorage } from "../storage.js";
import { setUpAttributes } from "./attributes.js";
import { blend, type Quad, quadsOf, type Shape, type Weights } from "./rasteriser.js";
import { StageRunner } from "./stageRunner.js";
import { Targets } from "./targets.js";

/** The pixel in one lane. One that isn't covered is a helper. */
interface Pixel {
  readonly x: number;
  readonly y: number;
  readonly weights: Weights;
  readonly depth: number;
  readonly isCovered: boolean;
}

/** There is one sample, at the centre, so the three locations are the same. */
function inputValue(source: PixelVgpr, pixel: Pixel, shape: Shape, corners: number): number {
  const { weights } = pixel;
  const reciprocalW = weights[0] + weights[1] + weights[2];
  switch (source.kind) {
    case "zero":
      return 0;
    case "perspective":
      return bitsOf(weights[source.vertex] / reciprocalW);
    case "linear":
      return bitsOf(weights[source.vertex] * shape.vertices[source.vertex].w);
    case "pull":
      return bitsOf(weights[source.vertex]);
    case "reciprocalW":
      return bitsOf(reciprocalW);
    case "x":
    case "y":
      return bitsOf(pixel[source.kind] + source.offset);
    case "z":
      return bitsOf(pixel.depth);
    case "w":
      return bitsOf(1 / reciprocalW);
    case "facing":
      return shape.isFront ? source.front : source.back;
    case "ancillary":
      return corners - 1;
    case "coverage":
      return Number(pixel.isCovered);
    case "fixedPosition":
      return pixel.x | (pixel.y << 16);
  }
}

/** Shades primitives in order. A wave holds quads of only one, each in four consecutive lanes. */
export class PixelStage {
  private readonly runner: StageRunner;
  private readonly shader: PixelShader;
  private readonly targets: Targets;
  private readonly corners: number;
  private readonly lanes: number;

  constructor(
    private readonly draw: Draw,
    memory: GuestStorage,
    options: InterpretOptions,
  ) {
    this.runner = new StageRunner(draw.pixel, memory, options);
    this.shader = draw.pixel.shader;
    this.targets = new Targets(draw, memory);
    this.corners = this.shader.corners;
    this.lanes = options.quadWaves ? 4 : this.shader.wave;
  }

  shade(shape: Shape): void {
    setUpAttributes(this.shader, shape, this.corners === 1, this.runner.machine.attributes);
    let pixels: Pixel[] = [];
    for (const quad of quadsOf(shape, this.draw)) {
      const four = [0, 1, 2, 3].map((index) => this.pixelOf(shape, quad, index));
      if (!four.some(({ isCovered }) => isCovered)) continue;
      if (pixels.push(...four) < this.lanes) continue;
      this.runWave(shape, pixels);
      pixels = [];
    }
    if (pixels.length > 0) this.runWave(shape, pixels);
  }

  private pixelOf(shape: Shape, quad: Quad, index: number): Pixel {
    const x = quad.x + (index & 1);
    const y = quad.y + (index >> 1);
    const weights = shape.weightsAt(x + 0.5, y + 0.5);
    const depth = blend(shape, weights, ({ z }) => z);
    const isInside = ((quad.coverage >> index) & 1) !== 0;
    const isCovered = isInside && (!this.shader.earlyDepth || this.targets.updateDepth(x, y, depth));
    return { x, y, weights, depth, isCovered };
  }

  private runWave(shape: Shape, pixels: readonly Pixel[]): void {
    const { runner, shader } = this;
    const { wave } = runner;
    wave.origin = { stage: "pixel", pixels };
    // No quad starts a new primitive, so the mask is empty.
    wave.start(shader.sgprs.map((source) => (source.kind === "primitiveMask" ? 0 : runner.userValue(source))));
    for (const [lane, { isCovered }] of pixels.entries()) if (isCovered) wave.enable(lane);
    for (const [register, source] of shader.inputs.entries()) {
      wave.preload(register, pixels.length, (lane) => inputValue(source, pixels[lane], shape, this.corners));
    }
    runner.run(() => `the wave that starts at pixel ${pixels[0].x}, ${pixels[0].y}`);
    for (const [lane, pixel] of pixels.entries()) if (pixel.isCovered) this.retire(lane, pixel);
  }

  private retire(lane: number, { x, y, depth }: Pixel): void {
    const { outputs } = this.runner.machine;
    if (outputs.word(lane, Output.Killed) !== 0 || (outputs.word(lane, Output.SampleMask, 1) & 1) === 0) return;
    const passes = this.shader.earlyDepth || this.targets.updateDepth(x, y, outputs.float(lane, Output.Depth, depth));
    if (passes) this.targets.writeColors(x, y, outputs, lane);
  }
}
