/** Samples, gathers and the query of the level of detail, for one image and one sampler. */

import { Selector } from "../../guest/descriptorField.js";
import { Passes } from "../../guest/samplerDescriptor.js";
import { type HostImageAccess, ImageAction } from "../../ir/hostImages.js";
import type { Value } from "../../ir/operations.js";
import { isZero, masked } from "../../semantics/bits.js";
import { COMPONENTS } from "./context.js";
import { Footprint, LOWEST_LOD, NUDGE, type Vector } from "./footprint.js";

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

export class Sampling extends Footprint {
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

  /** Vulkan has no depth compare on a volume. */
  private get comparesInModule(): boolean {
    return this.shape.texels === "depth" && this.image.axes === 3;
  }

  private sample(): Value[] {
    const { f, request } = this;
    const { level, bias, minLod } = request;
    const { coordinates, offsets } = this.place();
    const read = (action: ImageAction, operands: Vector): Value[] =>
      this.read({ action, coordinates, offsets, operands });
    const clamps = minLod !== undefined || this.shape.hasMinLod;
    if (clamps) {
      this.context.approximate("a sample with a least level of detail isn't anisotropic");
      const lod = f.sub(f.max(this.biasedLod(), this.leastLod()), this.samplerBias());
      return read(ImageAction.SampleLod, [lod]);
    }
    if (level.kind === "given") return read(ImageAction.SampleLod, [level.lod]);
    if (level.kind === "quad" && this.context.hasQuads && !this.movesPosition()) {
      return read(ImageAction.SampleImplicit, bias === undefined ? [] : [bias]);
    }
    const gradients = this.gradients().flat();
    const operands = bias === undefined ? gradients : gradients.map((x) => f.mul(x, f.exp2(bias)));
    return read(ImageAction.SampleGrad, operands);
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

  private read({ action, coordinates, offsets, operands }: HostImageAccess, nearest: boolean = false): Value[] {
    const { context, request, shape, sampler } = this;
    const texels = shape.texels as "float" | "uint" | "sint" | "depth";
    const view = this.isCube ? "cubeArray" : this.image.view;
    const srgb = texels === "float" ? sampler.srgb : undefined;
    const binding = context.bindings.bind({ type: "sampledImage", slot: shape.slot, view, texels, srgb });
    const isInteger = texels === "uint" || texels === "sint";
    const compare = texels === "depth" && !this.comparesInModule;
    return context.read(this.guard, {
      action,
      coordinates,
      offsets,
      operands,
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
}
