/** Where a sample lies in its image, and at what level of detail, in the terms of the host. */

import { ImageType } from "../../guest/imageDescriptor.js";
import { Filter, SAMPLER_FIELDS, Wrap } from "../../guest/samplerDescriptor.js";
import { ImageAction } from "../../ir/hostImages.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { Op, Type, type Value } from "../../ir/operations.js";
import { masked, plus, shiftedRight } from "../../semantics/bits.js";
import type { SampleRequest } from "../../semantics/images/request.js";
import { fieldOf } from "../../semantics/memory/bufferAddress.js";
import type { ImageShape, SamplerShape } from "../variant.js";
import { COMPONENTS, type ImageContext, ImageFields } from "./context.js";
import { Floats } from "./floats.js";

/** In texels, and below what a filter's weights tell apart. It keeps a division from landing just short of a texel. */
export const NUDGE: number = 1 / 1024;
export const LOWEST_LOD: number = -128;

export type Vector = readonly Value[];

const NO_VECTOR: Vector = [];

export class Footprint {
  protected readonly b: IrBuilder;
  protected readonly f: Floats;
  protected readonly image: ImageFields;
  /** Whether the host sees a cube, and takes a direction. With seams, it sees the faces as layers. */
  protected readonly isCube: boolean;
  /** Along the image. On a cube, from 0 to 1 across the face. */
  protected readonly position: Vector;
  private readonly face: Value;
  /** Empty for a type without layers. */
  private readonly layer: Vector;

  constructor(
    protected readonly context: ImageContext,
    protected readonly request: SampleRequest,
    protected readonly shape: ImageShape,
    protected readonly sampler: SamplerShape,
    protected readonly guard: Value,
  ) {
    const { b } = context;
    const f = new Floats(b);
    this.b = b;
    this.f = f;
    this.image = new ImageFields(b, shape.type, request.image);
    this.isCube = shape.type === ImageType.Cube && !sampler.cubeSeams;
    const { axes, isLayered } = this.image;
    const { coordinates } = request;
    const given = (index: number): Value => (index < coordinates.length ? coordinates[index] : b.constant(0));
    this.position = coordinates.length === axes ? coordinates : COMPONENTS.slice(0, axes).map(given);
    this.face = b.constant(0);
    this.layer = isLayered ? [given(axes)] : NO_VECTOR;
    if (shape.type !== ImageType.Cube) return;

    const index = f.toIndex(given(axes));
    const lastCube = plus(b, b.divU(plus(b, this.image.lastLayer(), 1), b.constant(6)), -1);
    const cube = b.minU(shiftedRight(b, index, 3), lastCube);
    this.position = this.position.map((place) => f.sub(place, f.of(1)));
    this.face = b.minU(masked(b, index, 7), b.constant(5));
    this.layer = [f.fromInteger(this.isCube ? cube : b.add(b.mul(cube, b.constant(6)), this.face))];
  }

  protected get isUnnormalised(): boolean {
    return this.request.unnormalised || this.sampler.unnormalised;
  }

  protected get wraps(): SamplerShape["wraps"] {
    return this.isCube ? undefined : this.sampler.wraps;
  }

  /** The offsets, if every host takes them as they are. */
  protected constantOffsets(): Vector | undefined {
    if (this.request.offsets === undefined) return NO_VECTOR;
    const offsets = this.request.offsets.slice(0, this.image.axes);
    const fits = (offset: Value): boolean => ((this.b.constantOf(offset) ?? 8) + 8) >>> 0 < 16;
    return !this.isCube && offsets.every(fits) ? offsets : undefined;
  }

  protected movesPosition(): boolean {
    return this.isUnnormalised || this.wraps !== undefined || this.constantOffsets() === undefined;
  }

  protected sizes(level: Value): Vector {
    return this.position.map((_, axis) => this.f.fromInteger(this.image.extent(axis, level)));
  }

  /** Mirroring once repeats the first texel, so it is as if the filter stopped at that one's centre. */
  protected mirrored(texels: Value, axis: number): Value {
    const { f } = this;
    return (this.wraps?.[axis] ?? 0) & 1 ? f.max(f.max(texels, f.negate(texels)), f.of(0.5)) : texels;
  }

  /** With the offsets added, and no farther out than half a border allows. */
  protected inTexels(sizes: Vector): Vector {
    const { f } = this;
    const { offsets } = this.request;
    return this.position.map((place, axis) => {
      const texels = this.isUnnormalised ? place : f.mul(place, sizes[axis]);
      const moved = offsets ? f.add(texels, f.fromInteger(offsets[axis])) : texels;
      const wrap = this.wraps?.[axis];
      if (wrap !== Wrap.ClampToHalfBorder && wrap !== Wrap.MirrorOnceToHalfBorder) return moved;
      const edge = f.sub(sizes[axis], f.of(2 * NUDGE));
      return f.min(f.max(moved, wrap === Wrap.ClampToHalfBorder ? f.of(0) : f.negate(edge)), edge);
    });
  }

  protected coordinates(position: Vector): Vector {
    return this.layer.length === 0 ? this.onHost(position) : [...this.onHost(position), ...this.layer];
  }

  private onHost(position: Vector): Vector {
    const { f } = this;
    if (!this.isCube) return position;
    const [s, t] = position.map((place) => f.sub(f.add(place, place), f.of(1)));
    return this.direction(s, t, f.of(1));
  }

  /** From along this lane's face, and out of it, to x, y and z. */
  private direction(s: Value, t: Value, out: Value): Vector {
    const { b, f, face } = this;
    const isNegative = b.eq(masked(b, face, 1), b.constant(1));
    const signed = (x: Value): Value => b.select(isNegative, f.negate(x), x);
    const byAxis = (x: Value, y: Value, z: Value): Value =>
      b.select(b.ltU(face, b.constant(2)), x, b.select(b.ltU(face, b.constant(4)), y, z));
    return [
      byAxis(signed(out), s, signed(s)),
      byAxis(f.negate(t), signed(out), f.negate(t)),
      byAxis(f.negate(signed(s)), signed(t), signed(out)),
    ];
  }

  /** How the host's coordinates change along x and along y. */
  protected gradients(): Vector[] {
    const { b, f, position } = this;
    const { level } = this.request;
    const sizes = this.isUnnormalised ? this.sizes(b.constant(0)) : undefined;
    const normalised = (vector: Vector): Vector => (sizes ? vector.map((x, axis) => f.div(x, sizes[axis])) : vector);
    if (level.kind !== "derivatives") return this.acrossQuad(this.onHost(normalised(position)));
    return [level.alongX, level.alongY].map((along) => {
      const steps = normalised(position.map((_, axis) => along[axis] ?? b.constant(0)));
      return this.isCube ? this.direction(f.add(steps[0], steps[0]), f.add(steps[1], steps[1]), b.constant(0)) : steps;
    });
  }

  private acrossQuad(coordinates: Vector): Vector[] {
    const { b, context, f } = this;
    if (context.hasQuads) {
      const along = (action: ImageAction): Vector =>
        context.read(b.truth(true), { action, coordinates }).slice(0, coordinates.length);
      return [along(ImageAction.AlongX), along(ImageAction.AlongY)];
    }
    const first = masked(b, b.input(InputKind.LaneId), ~3);
    const from = (x: Value, lane: number): Value => b.make(Op.Shuffle, Type.Word, 4, x, plus(b, first, lane));
    return [1, 2].map((lane) => coordinates.map((x) => f.sub(from(x, lane), from(x, 0))));
  }

  protected samplerField(name: keyof typeof SAMPLER_FIELDS): Value {
    return fieldOf(this.b, this.request.sampler, SAMPLER_FIELDS[name]);
  }

  protected samplerBias(): Value {
    return this.f.fromFixed(this.b.signedField(this.samplerField("lodBias"), 0, SAMPLER_FIELDS.lodBias.width));
  }

  /** The level of detail before any limit. */
  protected biasedLod(): Value {
    const { f } = this;
    const { level, bias } = this.request;
    const lod = f.add(level.kind === "given" ? level.lod : this.footprintLod(), this.samplerBias());
    return bias === undefined ? lod : f.add(lod, bias);
  }

  private footprintLod(): Value {
    const { b, f } = this;
    const sizes = this.sizes(b.constant(0));
    const [alongX, alongY] = this.gradients().map((gradient) =>
      (this.isCube ? this.alongFace(gradient) : gradient)
        .map((step, axis) => f.mul(step, this.isCube ? f.mul(sizes[0], f.of(0.5)) : sizes[axis]))
        .map((texels) => f.mul(texels, texels))
        .reduce((sum, square) => f.add(sum, square)),
    );
    return f.mul(f.log2(f.max(alongX, alongY)), f.of(0.5));
  }

  /** What a step of the direction moves on this lane's face. */
  private alongFace(step: Vector): Vector {
    const { f } = this;
    const normal = this.direction(f.of(0), f.of(0), f.of(1));
    const outwards = step.map((x, axis) => f.mul(x, normal[axis])).reduce((sum, x) => f.add(sum, x));
    return this.onHost(this.position).map((x, axis) => f.sub(step[axis], f.mul(x, outwards)));
  }

  /** The limits that the host's sampler doesn't know of. */
  protected leastLod(): Value {
    const { b, f, image } = this;
    const least = this.request.minLod ?? f.of(LOWEST_LOD);
    if (!this.shape.hasMinLod) return least;
    return f.max(least, f.fromFixed(b.sub(image.field("minLod"), b.shl(image.field("baseLevel"), b.constant(8)))));
  }

  protected limitedLod(): Value {
    const { f } = this;
    const [least, most] = (["minLod", "maxLod"] as const).map((name) => f.fromFixed(this.samplerField(name)));
    return f.min(f.max(f.max(this.biasedLod(), this.leastLod()), least), most);
  }

  /** Where among the visible levels the sample falls. */
  protected level(): Value {
    const { b, f } = this;
    const filterIs = (filter: Filter): Value => b.eq(this.samplerField("mipFilter"), b.constant(filter));
    const lod = b.select(filterIs(Filter.None), b.constant(0), this.limitedLod());
    const level = f.min(lod, f.fromInteger(this.image.lastLevel()));
    return b.select(filterIs(Filter.Linear), level, f.floor(f.add(level, f.of(0.5))));
  }
}
