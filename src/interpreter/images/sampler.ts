/** Filtering, for one lane. */
import { axesOf, ImageType } from "../../guest/imageDescriptor.js";
import type { LevelLayout } from "../../guest/imageLayout.js";
import type { Region } from "../../guest/memory.js";
import {
  Border,
  customBorderColor,
  Filter,
  Passes,
  Reduction,
  type SamplerDescriptor,
  Wrap,
} from "../../guest/samplerDescriptor.js";
import { isInteger, NumberKind } from "../../guest/texelFormats.js";
import { Fault } from "../storage.js";
import { acrossEdge } from "./cube.js";
import type { Surface } from "./surface.js";
import { bitsOf, clamp, floatOf, oneIn, swizzle, type Texel, ZERO_TEXEL } from "./texel.js";
import { BORDER, type Tap, tapsAt, WEIGHT_STEPS, wrapIndex } from "./wrap.js";

/** A place in an image, and what else a lane brings to each texel there. */
export interface Probe {
  /** One for each axis. On a cube they lie in 0 to 1 across the face. */
  readonly position: readonly number[];
  /** On a cube, of its first face. */
  readonly layer: number;
  readonly face: number;
  readonly offsets: readonly number[];
  readonly reference: number | undefined;
}

export interface Weighted {
  readonly texel: Texel;
  readonly weight: number;
}

const ONLY_TAP: readonly Tap[] = [{ index: 0, weight: 1 }];
const ALL_OUTCOMES: number = Passes.Less | Passes.Equal | Passes.Greater;

function passes(outcomes: Passes, reference: number, depth: number): boolean {
  if (reference < depth) return (outcomes & Passes.Less) !== 0;
  if (reference > depth) return (outcomes & Passes.Greater) !== 0;
  if (reference === depth) return (outcomes & Passes.Equal) !== 0;
  return (outcomes | Passes.Equal) === ALL_OUTCOMES;
}

/** A lone texel keeps its bits. */
function reduce(parts: readonly Weighted[], reduction: Reduction): Texel {
  if (parts.length === 1) return parts[0].texel;
  return ZERO_TEXEL.map((_, channel) => {
    if (reduction === Reduction.Average) {
      return bitsOf(parts.reduce((sum, { texel, weight }) => sum + weight * floatOf(texel[channel]), 0));
    }
    const values = parts.map(({ texel }) => floatOf(texel[channel]));
    return bitsOf(reduction === Reduction.Minimum ? Math.min(...values) : Math.max(...values));
  });
}

export class Sampler {
  private readonly seamless: boolean;
  /** Integers are never blended. */
  private readonly blends: boolean;

  constructor(
    readonly surface: Surface,
    readonly state: SamplerDescriptor,
    private readonly borderColors: Region | undefined,
  ) {
    const { type, format } = surface.image;
    this.seamless = type === ImageType.Cube && state.seamlessCubes;
    this.blends = !isInteger(format.kind);
    if (state.forceDegamma && format.kind === NumberKind.Unorm) surface.degamma = true;
    if (state.skipDegamma) surface.degamma = false;
  }

  /** Where among the visible levels a level of detail falls. It has a fraction only if two are to be blended. */
  levelAt(lod: number): number {
    const { image, levels } = this.surface;
    const { mipFilter } = this.state;
    const lowest = Math.max(image.minLod - image.baseLevel, 0);
    const level = clamp(mipFilter === Filter.None ? 0 : lod, lowest, levels.length - 1);
    return mipFilter === Filter.Linear && this.blends
      ? Math.round(level * WEIGHT_STEPS) / WEIGHT_STEPS
      : Math.round(level);
  }

  /** Filters at each of the probes, which weigh the same. */
  sample(probes: readonly Probe[], lod: number): Texel {
    const { state, surface } = this;
    const filter = lod > 0 ? state.minFilter : state.magFilter;
    const level = this.levelAt(lod);
    const first = Math.floor(level);
    const parts: Weighted[] = [];
    for (const probe of this.blends ? probes : [probes[probes.length >> 1]]) {
      this.collect(parts, probe, surface.levels[first], filter, (1 - (level - first)) / probes.length);
      if (level > first) this.collect(parts, probe, surface.levels[first + 1], filter, (level - first) / probes.length);
    }
    return this.toResult(reduce(parts, state.reduction));
  }

  /** Counter-clockwise from the lower left, with y down. */
  gather(probe: Probe, lod: number, component: number): Texel {
    const level = this.surface.levels[Math.round(this.levelAt(lod))];
    const [left, right] = this.taps(probe, level, 0, true);
    const [top, bottom = top] = this.taps(probe, level, 1, true);
    const at = (x: Tap, y: Tap): number => this.gathered(probe, level, x.index, y.index, component);
    return [at(left, bottom), at(right, bottom), at(right, top), at(left, top)];
  }

  /** The two texels of a linear filter, and one more on each side. */
  gatherRow(probe: Probe, lod: number, component: number): Texel {
    const level = this.surface.levels[Math.round(this.levelAt(lod))];
    const [left] = this.taps(probe, level, 0, true);
    const [row] = this.taps(probe, level, 1, false);
    return [-1, 0, 1, 2].map((step) => this.gathered(probe, level, left.index + step, row.index, component));
  }

  private gathered(probe: Probe, level: LevelLayout, x: number, y: number, component: number): number {
    const [slice] = this.taps(probe, level, 2, false);
    const texel = this.texelAt(probe, level, x, y, slice.index);
    return probe.reference === undefined ? this.toResult(texel)[component] : texel[0];
  }

  private toResult(texel: Texel): Texel {
    return swizzle(texel, this.surface.image.selectors, this.surface.image.format);
  }

  /** Adds the texels that have any weight. */
  private collect(parts: Weighted[], probe: Probe, level: LevelLayout, filter: Filter, share: number): void {
    const linear = this.blends && filter === Filter.Linear;
    const linearInZ = this.blends && (this.state.zFilter || filter) === Filter.Linear;
    const [columns, rows] = [this.taps(probe, level, 0, linear), this.taps(probe, level, 1, linear)];
    for (const z of this.taps(probe, level, 2, linearInZ)) {
      for (const y of rows) {
        for (const x of columns) {
          const weight = share * x.weight * y.weight * z.weight;
          if (weight > 0) parts.push({ texel: this.texelAt(probe, level, x.index, y.index, z.index), weight });
        }
      }
    }
  }

  private taps({ position, offsets }: Probe, level: LevelLayout, axis: number, linear: boolean): readonly Tap[] {
    if (axis >= position.length) return ONLY_TAP;
    const size = level.size[axis];
    const texels = Math.fround(position[axis] * (this.state.unnormalised ? 1 : size)) + offsets[axis];
    // Clamping to half a border leaves a filter at most one texel over the edge, where the next face is.
    return tapsAt(texels, size, this.seamless ? Wrap.ClampToHalfBorder : this.state.wraps[axis], linear);
  }

  /** Takes indices that aren't wrapped yet. */
  private texelAt(probe: Probe, level: LevelLayout, x: number, y: number, z: number): Texel {
    if (this.seamless) return this.onCube(probe, level, x, y);
    const { wraps } = this.state;
    const axes = axesOf(this.surface.image.type);
    const column = wrapIndex(x, level.size[0], wraps[0]);
    const row = axes > 1 ? wrapIndex(y, level.size[1], wraps[1]) : 0;
    const slice = axes > 2 ? wrapIndex(z, level.size[2], wraps[2]) : probe.layer + probe.face;
    const outside = column === BORDER || row === BORDER || slice === BORDER;
    return this.compared(probe, outside ? this.border() : this.surface.read(level, column, row, slice));
  }

  private onCube(probe: Probe, level: LevelLayout, x: number, y: number): Texel {
    const [size] = level.size;
    const [column, row] = [clamp(x, 0, size - 1), clamp(y, 0, size - 1)];
    if (column !== x && row !== y) {
      // No texel lies over a corner, so the three that meet there stand in for it.
      const own = this.onCube(probe, level, column, row);
      const three = [own, this.onCube(probe, level, x, row), this.onCube(probe, level, column, y)];
      const parts = three.map((texel) => ({ texel, weight: 1 / 3 }));
      return this.blends ? reduce(parts, this.state.reduction) : own;
    }
    const [face, s, t] = column === x && row === y ? [probe.face, x, y] : acrossEdge(probe.face, x, y, size);
    return this.compared(probe, this.surface.read(level, s, t, probe.layer + face));
  }

  private border(): Texel {
    const { format, borderAlpha } = this.surface.image;
    const { border } = this.state;
    if (border === Border.Custom) {
      const color = customBorderColor(this.state, this.borderColors);
      if (typeof color === "string") throw new Fault(color);
      return color;
    }
    const isOne = (channel: number): boolean =>
      border === Border.OpaqueWhite || (border === Border.OpaqueBlack && channel === borderAlpha);
    return ZERO_TEXEL.map((_, channel) => (isOne(channel) ? oneIn(format) : 0));
  }

  private compared({ reference }: Probe, texel: Texel): Texel {
    if (reference === undefined) return texel;
    const { format } = this.surface.image;
    // Every other depth format holds only 0 to 1.
    const bounded = format.name === "32_FLOAT" ? reference : clamp(reference, 0, 1);
    const result = format.holdsDepth && passes(this.state.compare, bounded, floatOf(texel[0])) ? bitsOf(1) : 0;
    return [result, result, result, result];
  }
}
