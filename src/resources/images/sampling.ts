/** Samples, gathers and the query of the level of detail, for one image and one sampler. */

import { Selector } from "../../guest/descriptorField.js";
import { ImageType } from "../../guest/imageDescriptor.js";
import { Filter, Passes, SAMPLER_FIELDS, Wrap } from "../../guest/samplerDescriptor.js";
import { type HostImageAccess, ImageAction } from "../../ir/hostImages.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { Op, Type, type Value } from "../../ir/operations.js";
import { isZero, masked, plus, shiftedRight } from "../../semantics/bits.js";
import type { SampleRequest } from "../../semantics/images/request.js";
import { fieldOf } from "../../semantics/memory/bufferAccess.js";
import type { ImageShape, SamplerShape } from "../variant.js";
import { COMPONENTS, type ImageContext, ImageFields } from "./context.js";
import { Floats } from "./floats.js";

/** In texels, and below what a filter's weights tell apart. It keeps a division from landing just short of a texel. */
const NUDGE = 1 / 1024;
const LOWEST_LOD = -128;
/** 32_FLOAT. Every other depth format holds only 0 to 1. */
const FLOAT_DEPTH = 22;

const HOST_FILTERS =
  "the host filters images, with its own precision, anisotropy and border channels, and without Z_FILTER";

/** The texels of a gather, from the upper left one of a linear filter. */
const GATHERED = {
  gather: [
    [0, 1],
    [1, 1],
    [1, 0],
    [0, 0],
  ],
  gatherRow: [[-1], [0], [1], [2]],
};

type Vector = readonly Value[];

export class Sampling {
  private readonly b: IrBuilder;
  private readonly f: Floats;
  private readonly image: ImageFields;
  /** Whether the host sees a cube, and takes a direction. With seams, it sees the faces as layers. */
  private readonly isCube: boolean;
  /** Along the image. On a cube, from 0 to 1 across the face. */
  private readonly position: Vector;
  private readonly face: Value;
  /** Empty for a type without layers. */
  private readonly layer: Vector;

  constructor(
    private readonly context: ImageContext,
    private readonly request: SampleRequest,
    private readonly shape: ImageShape,
    private readonly sampler: SamplerShape,
    private readonly guard: Value,
  ) {
    const { b } = context;
    const f = new Floats(b);
    this.b = b;
    this.f = f;
    this.image = new ImageFields(b, shape.type, request.image);
    this.isCube = shape.type === ImageType.Cube && !sampler.cubeSeams;
    const { axes, isLayered } = this.image;
    const given = COMPONENTS.map((index) => request.coordinates[index] ?? b.constant(0));
    this.position = given.slice(0, axes);
    this.face = b.constant(0);
    this.layer = isLayered ? [given[axes]] : [];
    if (shape.type !== ImageType.Cube) return;

    const index = f.toIndex(given[axes]);
    const lastCube = plus(b, b.divU(plus(b, this.image.lastLayer(), 1), b.constant(6)), -1);
    const cube = b.minU(shiftedRight(b, index, 3), lastCube);
    this.position = this.position.map((place) => f.sub(place, f.of(1)));
    this.face = b.minU(masked(b, index, 7), b.constant(5));
    this.layer = [f.fromInteger(this.isCube ? cube : b.add(b.mul(cube, b.constant(6)), this.face))];
  }

  lower(): Value[] {
    const { b, request, shape } = this;
    if (request.kind === "lod")
      return [this.level(), this.f.max(this.biasedLod(), this.f.of(LOWEST_LOD)), b.constant(0), b.constant(0)];
    this.context.approximate(HOST_FILTERS);
    const zeros = COMPONENTS.map(() => b.constant(0));
    if (request.kind !== "sample") return shape.texels === "zeros" ? zeros : this.gather(request.kind);
    const texel = shape.texels === "zeros" ? zeros : this.comparesInModule ? this.compareVolume() : this.sample();
    if (request.reference === undefined) return texel;
    return COMPONENTS.map((component) => {
      const selector = this.image.selector(component);
      const constant = b.select(b.eq(selector, b.constant(Selector.One)), this.f.of(1), b.constant(0));
      return b.select(b.ltU(selector, b.constant(Selector.X)), constant, texel[0]);
    });
  }

  private get isUnnormalised(): boolean {
    return this.request.unnormalised || this.sampler.unnormalised;
  }

  /** Vulkan has no depth compare on a volume. */
  private get comparesInModule(): boolean {
    return this.shape.texels === "depth" && this.image.axes === 3;
  }

  private get wraps(): SamplerShape["wraps"] {
    return this.isCube ? undefined : this.sampler.wraps;
  }

  private sample(): Value[] {
    const { f, request } = this;
    const { level, bias, minLod } = request;
    const place = this.place();
    const clamps = minLod !== undefined || this.shape.hasMinLod;
    if (clamps) {
      this.context.approximate("a sample with a least level of detail isn't anisotropic");
      const lod = f.sub(f.max(this.biasedLod(), this.leastLod()), this.samplerBias());
      return this.read({ ...place, action: ImageAction.SampleLod, operands: [lod] });
    }
    if (level.kind === "given") return this.read({ ...place, action: ImageAction.SampleLod, operands: [level.lod] });
    if (level.kind === "quad" && this.context.hasQuads && !this.movesPosition()) {
      return this.read({ ...place, action: ImageAction.SampleImplicit, operands: bias === undefined ? [] : [bias] });
    }
    const gradients = this.gradients().flat();
    const operands = bias === undefined ? gradients : gradients.map((x) => f.mul(x, f.exp2(bias)));
    return this.read({ ...place, action: ImageAction.SampleGrad, operands });
  }

  /** The host gathers only from the first level of a plane or a cube. Any other gather is four samples of one texel. */
  private gather(kind: keyof typeof GATHERED): Value[] {
    const { b, f, image, request } = this;
    const { level, component, reference } = request;
    const isFirstLevel = level.kind === "given" && b.constantOf(level.lod) === 0 && !this.shape.hasMinLod;
    if (kind === "gather" && isFirstLevel && image.axes === 2 && !this.wraps) {
      this.context.approximate("a gather at level 0 ignores the S#'s limits and bias of the level of detail");
      return this.read({ ...this.place(), action: ImageAction.Gather, operands: [b.constant(component)] });
    }
    const mip = f.toIndex(this.level());
    const texels = this.inTexels(this.sizes(mip));
    return GATHERED[kind].map((steps) => {
      const indices = texels.map((place, axis) =>
        axis < steps.length ? f.add(f.floor(f.sub(place, f.of(0.5))), f.of(steps[axis])) : f.floor(place),
      );
      return this.texelAt(indices, mip)[reference === undefined ? component : 0];
    });
  }

  /** Takes whole numbers as floats, which the host wraps. */
  private texelAt(indices: Vector, mip: Value): Value[] {
    const { f } = this;
    const sizes = this.sizes(mip);
    const position = indices.map((index, axis) => f.div(this.mirrored(f.add(index, f.of(0.5)), axis), sizes[axis]));
    const operands = [f.sub(f.fromInteger(mip), this.samplerBias())];
    const texel = this.read({ action: ImageAction.SampleLod, coordinates: this.coordinates(position), operands }, true);
    return this.comparesInModule ? [this.compared(texel[0])] : texel;
  }

  private compared(depth: Value): Value {
    const { b, f } = this;
    const given = this.request.reference as Value;
    const reference = b.select(b.eq(this.image.field("format"), b.constant(FLOAT_DEPTH)), given, f.clamp(given, 1));
    const isOrdered = b.select(f.less(reference, depth), b.constant(Passes.Less), b.constant(Passes.Greater));
    const outcome = b.select(f.equal(reference, depth), b.constant(Passes.Equal), isOrdered);
    return b.select(isZero(b, b.and(this.samplerField("compare"), outcome)), f.of(0), f.of(1));
  }

  /** Blends the compares of eight texels in each of two levels. */
  private compareVolume(): Value[] {
    const { b, f } = this;
    const level = this.level();
    const filter = b.select(
      f.less(f.of(0), this.limitedLod()),
      this.samplerField("minFilter"),
      this.samplerField("magFilter"),
    );
    const inset = b.select(isZero(b, masked(b, filter, 1)), f.of(0), f.of(0.5));
    const mix = (at: Value, part: (whole: Value) => Value, blends: Value): Value => {
      const first = part(f.floor(at));
      const step = f.mul(f.sub(part(f.add(f.floor(at), f.of(1))), first), f.sub(at, f.floor(at)));
      return b.select(blends, f.add(first, step), first);
    };
    const inLevel = (whole: Value): Value => {
      const mip = b.minU(f.toIndex(whole), this.image.lastLevel());
      const places = this.inTexels(this.sizes(mip)).map((place) => f.sub(place, inset));
      const from = (indices: Vector): Value =>
        indices.length === places.length
          ? this.texelAt(indices, mip)[0]
          : mix(places[indices.length], (index) => from([...indices, index]), b.invert(isZero(b, inset)));
      return from([]);
    };
    return [mix(level, inLevel, b.truth(true))];
  }

  private read(what: Omit<HostImageAccess, "set">, nearest: boolean = false): Value[] {
    const { context, request, shape, sampler } = this;
    const texels = shape.texels as "float" | "uint" | "sint" | "depth";
    const view = this.isCube ? "cubeArray" : this.image.view;
    const srgb = texels === "float" ? sampler.srgb : undefined;
    const binding = context.bindings.bind({ type: "sampledImage", slot: shape.slot, view, texels, srgb });
    const isInteger = texels === "uint" || texels === "sint";
    const compare = texels === "depth" && !this.comparesInModule;
    return context.read(this.guard, {
      ...what,
      image: { binding, view, texels: this.comparesInModule ? "float" : texels },
      sampler: context.bindings.bind({
        type: "sampler",
        slot: sampler.slot,
        compare,
        nearest: nearest || isInteger,
        integerBorder: isInteger,
      }),
      reference: compare ? [request.reference as Value] : [],
    });
  }

  /** The offsets, if every host takes them as they are. */
  private constantOffsets(): Vector | undefined {
    const offsets = this.request.offsets?.slice(0, this.image.axes) ?? [];
    const fits = (offset: Value): boolean => ((this.b.constantOf(offset) ?? 8) + 8) >>> 0 < 16;
    return offsets.length === 0 || (!this.isCube && offsets.every(fits)) ? offsets : undefined;
  }

  private movesPosition(): boolean {
    return this.isUnnormalised || this.wraps !== undefined || this.constantOffsets() === undefined;
  }

  private place(): Pick<HostImageAccess, "coordinates" | "offsets"> {
    const { f } = this;
    if (!this.movesPosition()) return { coordinates: this.coordinates(this.position), offsets: this.constantOffsets() };
    this.context.approximate(
      "between two levels, run-time offsets, unnormalised coordinates and rare wrap modes count the nearer one's texels",
    );
    const sizes = this.sizes(f.toIndex(this.level()));
    const position = this.inTexels(sizes).map((place, axis) =>
      f.div(f.add(this.mirrored(place, axis), f.of(NUDGE)), sizes[axis]),
    );
    return { coordinates: this.coordinates(position) };
  }

  private sizes(level: Value): Vector {
    return this.position.map((_, axis) => this.f.fromInteger(this.image.extent(axis, level)));
  }

  /** Mirroring once repeats the first texel, so it is as if the filter stopped at that one's centre. */
  private mirrored(texels: Value, axis: number): Value {
    const { f } = this;
    return (this.wraps?.[axis] ?? 0) & 1 ? f.max(f.max(texels, f.negate(texels)), f.of(0.5)) : texels;
  }

  /** With the offsets added, and no farther out than half a border allows. */
  private inTexels(sizes: Vector): Vector {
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

  private coordinates(position: Vector): Vector {
    return [...this.onHost(position), ...this.layer];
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
  private gradients(): Vector[] {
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

  private samplerField(name: keyof typeof SAMPLER_FIELDS): Value {
    return fieldOf(this.b, this.request.sampler, SAMPLER_FIELDS[name]);
  }

  private samplerBias(): Value {
    return this.f.fromFixed(this.b.signedField(this.samplerField("lodBias"), 0, SAMPLER_FIELDS.lodBias.width));
  }

  /** The level of detail before any limit. */
  private biasedLod(): Value {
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
  private leastLod(): Value {
    const { b, f, image } = this;
    const least = this.request.minLod ?? f.of(LOWEST_LOD);
    if (!this.shape.hasMinLod) return least;
    return f.max(least, f.fromFixed(b.sub(image.field("minLod"), b.shl(image.field("baseLevel"), b.constant(8)))));
  }

  private limitedLod(): Value {
    const { f } = this;
    const [least, most] = (["minLod", "maxLod"] as const).map((name) => f.fromFixed(this.samplerField(name)));
    return f.min(f.max(f.max(this.biasedLod(), this.leastLod()), least), most);
  }

  /** Where among the visible levels the sample falls. */
  private level(): Value {
    const { b, f } = this;
    const filterIs = (filter: Filter): Value => b.eq(this.samplerField("mipFilter"), b.constant(filter));
    const lod = b.select(filterIs(Filter.None), b.constant(0), this.limitedLod());
    const level = f.min(lod, f.fromInteger(this.image.lastLevel()));
    return b.select(filterIs(Filter.Linear), level, f.floor(f.add(level, f.of(0.5))));
  }
}
