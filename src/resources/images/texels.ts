/** Loads, stores and atomics on one image. The host leaves a texel outside an image undefined, so each is checked. */

import { Selector } from "../../guest/descriptorField.js";
import { isMultisampled } from "../../guest/imageDescriptor.js";
import { isInteger, type TexelFormat, texelFormats } from "../../guest/texelFormats.js";
import { type Access, access, bytesOf, inSpace, Space } from "../../ir/access.js";
import { ImageAction, type Texels } from "../../ir/hostImages.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import type { Value } from "../../ir/operations.js";
import { hostAtomic } from "../../passes/lowering/atomics.js";
import { masked, plus } from "../../semantics/bits.js";
import type { AtomicRequest, LoadRequest, StoreRequest } from "../../semantics/images/request.js";
import { dwordsIn } from "../../semantics/memory/transfer.js";
import type { ImageShape, StorageShape } from "../variant.js";
import { COMPONENTS, type ImageContext, ImageFields } from "./context.js";
import { packTexel, unpackTexel } from "./conversions.js";
import { Floats } from "./floats.js";
import { addressInMemory } from "./inMemory.js";

/** By a texel's bytes. No host format has twelve, so those are three texels side by side. */
const RAW_TEXELS: Readonly<Record<number, Texels>> = {
  1: "r8ui",
  2: "r16ui",
  4: "r32ui",
  8: "rg32ui",
  12: "r32ui",
  16: "rgba32ui",
};

interface Place {
  readonly coordinates: readonly Value[];
  readonly isInside: Value;
}

export class TexelAccess {
  private readonly b: IrBuilder;
  private readonly image: ImageFields;

  constructor(
    private readonly context: ImageContext,
    private readonly request: LoadRequest | StoreRequest | AtomicRequest,
    private readonly shape: ImageShape,
    private readonly guard: Value,
  ) {
    this.b = context.b;
    this.image = new ImageFields(context.b, shape.type, request.image);
  }

  /** Four words for a load, the one or two of an atomic, and none for a store. */
  lower(): Value[] {
    const { b, request } = this;
    const given = COMPONENTS.map((index) => request.coordinates[index] ?? b.constant(0));
    const sample = isMultisampled(this.shape.type) ? given[2 + Number(this.image.isLayered)] : b.constant(0);
    if (request.kind === "load" && request.gives === "samples") {
      return COMPONENTS.map((n) => this.components(this.placeOf(given, plus(b, masked(b, sample, ~3), n)))[0]);
    }
    const place = this.placeOf(given, sample);
    if (request.kind === "store") return this.store(request, place);
    if (request.kind === "atomic") return this.atomic(request, place);
    if (request.gives === "components") return this.components(place);
    const spare = request.gives === "signedBits" ? Math.max(32 - 8 * this.storage.bytes, 0) : 0;
    return this.dwords(place).map((dword) => b.signedField(dword, 0, 32 - spare));
  }

  private get storage(): StorageShape {
    return this.shape.storage as StorageShape;
  }

  private get isInMemory(): boolean {
    return this.storage.baseLevel !== undefined;
  }

  private get texelAccess(): Access {
    return this.isInMemory ? access(Space.Global, this.storage.bytes, true) : access(Space.Image, 16, true);
  }

  private get format(): TexelFormat {
    return texelFormats().get(this.storage.format as number) as TexelFormat;
  }

  /** The host's image has a texel's samples side by side, as memory does. */
  private placeOf(given: readonly Value[], sample: Value): Place {
    const { b, image } = this;
    const { level } = this.request;
    const coordinates = given.slice(0, image.axes + Number(image.isLayered));
    const sampleBits = isMultisampled(image.type) ? image.field("lastLevel") : b.constant(0);
    const checks = coordinates.map((x, axis) =>
      axis < image.axes ? b.ltU(x, image.extent(axis, level)) : b.leU(x, image.lastLayer()),
    );
    checks.push(b.leU(level, image.lastLevel()), b.eq(b.shr(sample, sampleBits), b.constant(0)));
    coordinates[0] = b.add(b.shl(coordinates[0], sampleBits), sample);
    return { coordinates, isInside: checks.reduce((all, check) => b.both(all, check)) };
  }

  private components(place: Place): Value[] {
    const { b, shape } = this;
    if (!shape.storage) return this.fetch(place);
    const one = isInteger(this.format.kind) ? b.constant(1) : new Floats(b).of(1);
    const channels = unpackTexel(b, this.format, this.dwords(place), one);
    return (shape.storage.selectors ?? []).map((selector) => {
      if (selector >= Selector.X) return b.select(place.isInside, channels[selector - Selector.X], b.constant(0));
      return selector === Selector.One ? one : b.constant(0);
    });
  }

  private fetch({ coordinates, isInside }: Place): Value[] {
    const { b, context, image, shape } = this;
    const { view } = image;
    const texels = shape.texels as Texels;
    const binding = context.bindings.bind({ type: "sampledImage", slot: shape.slot, view, texels });
    if (texels === "float") context.approximate("the host converts the texels of images, with its own precision");
    const safe = (x: Value): Value => b.select(isInside, x, b.constant(0));
    const texel = context.read(this.guard, {
      action: ImageAction.Fetch,
      image: { binding, view, texels },
      coordinates: coordinates.map(safe),
      operands: [safe(this.request.level)],
    });
    const one = texels === "float" ? new Floats(b).of(1) : b.constant(1);
    return texel.map((word, component) => {
      const isOne = b.eq(image.selector(component), b.constant(Selector.One));
      return b.select(isInside, word, b.select(isOne, one, b.constant(0)));
    });
  }

  /** Calls `act` for each level and each host texel that the access may mean. */
  private eachTexel(
    { coordinates, isInside }: Place,
    act: (enabled: Value, address: Value, piece: number) => void,
  ): void {
    const { b, context, request } = this;
    const { bytes, levels, baseLevel } = this.storage;
    const { view } = this.image;
    const texels = RAW_TEXELS[bytes];
    const pieces = bytes === 12 ? 3 : 1;
    for (let level = 0; level < levels; level++) {
      const isMeant = b.both(b.both(this.guard, isInside), b.eq(request.level, b.constant(level)));
      if (b.constantOf(isMeant) === 0) continue;
      if (baseLevel !== undefined) {
        const address = addressInMemory(b, this.image, { coordinates, level, baseLevel, bytes });
        act(b.both(request.enabled, isMeant), address, 0);
        continue;
      }
      const image = {
        binding: context.bindings.bind({ type: "storageImage", slot: this.shape.slot, view, texels, level }),
        view,
        texels,
      };
      for (let piece = 0; piece < pieces; piece++) {
        const x = plus(b, b.mul(coordinates[0], b.constant(pieces)), piece);
        const address = context.address({
          action: ImageAction.Storage,
          image,
          coordinates: [x, ...coordinates.slice(1)],
        });
        act(b.both(request.enabled, isMeant), address, piece);
      }
    }
  }

  private dwords(place: Place): Value[] {
    const { b } = this;
    const { bytes } = this.storage;
    const dwords = COMPONENTS.map(() => b.constant(0));
    this.eachTexel(place, (enabled, address, piece) => {
      const texel = b.load(this.texelAccess, enabled, address);
      const count = bytes === 12 && !this.isInMemory ? 1 : dwordsIn(bytes);
      for (let n = 0; n < count; n++)
        dwords[piece + n] = b.or(dwords[piece + n], bytesOf(this.texelAccess) > 4 ? b.element(texel, n) : texel);
    });
    return dwords;
  }

  private store({ takes, data }: StoreRequest, place: Place): Value[] {
    const { b } = this;
    const { bytes, selectors = [] } = this.storage;
    const channels = COMPONENTS.map((channel) => data[selectors.indexOf(Selector.X + channel)] ?? b.constant(0));
    const [first, ...rest] = takes === "bits" ? data : packTexel(b, this.format, channels);
    const dwords = [b.field(first, 0, 8 * Math.min(bytes, 4)), ...rest];
    this.eachTexel(place, (enabled, address, piece) => {
      const [x, y, z, w] = dwords.with(0, dwords[piece]).slice(0, dwordsIn(bytesOf(this.texelAccess)));
      b.store(this.texelAccess, enabled, address, y === undefined ? x : b.tuple(x, y, z, w));
    });
    return [];
  }

  private atomic({ what, data, extra }: AtomicRequest, place: Place): Value[] {
    const { b } = this;
    const kind = this.isInMemory ? inSpace(what, Space.Global) : hostAtomic(what);
    let old = [b.constant(0), b.constant(0)];
    this.eachTexel(place, (enabled, address) => {
      const found = b.atomic(kind, enabled, address, data, extra);
      const words = bytesOf(what) === 8 ? [b.low(found), b.high(found)] : [found];
      old = words.map((word, n) => b.or(old[n], word));
    });
    return old;
  }
}
