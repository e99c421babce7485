/** What the lowering of one image access works with. */

import { DST_SEL } from "../../guest/descriptorField.js";
import { axesOf, IMAGE_FIELDS, ImageType, isLayered } from "../../guest/imageDescriptor.js";
import { access, acrossQuad, givingFloats, Space } from "../../ir/access.js";
import { type HostImageAccess, ImageAction, packHostAccess, type View } from "../../ir/hostImages.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import type { Value } from "../../ir/operations.js";
import { plus, shiftedLeft } from "../../semantics/bits.js";
import { fieldOf } from "../../semantics/memory/bufferAddress.js";
import type { BindingList } from "../bindings.js";

export const COMPONENTS: readonly number[] = [0, 1, 2, 3];

const TEXEL = access(Space.Image, 16);
const ACROSS_QUAD: readonly ImageAction[] = [ImageAction.SampleImplicit, ImageAction.AlongX, ImageAction.AlongY];

export class ImageContext {
  /** What `rows` last gave, by the first row. */
  private readonly lately: (readonly Value[] | undefined)[] = [];

  constructor(
    readonly b: IrBuilder,
    readonly set: number,
    readonly bindings: BindingList,
    /** Whether the host's invocations lie in the guest's quads. */
    readonly hasQuads: boolean,
    readonly approximate: (what: string) => void,
  ) {}

  address(what: HostImageAccess): Value {
    return packHostAccess(this.b, this.set, what);
  }

  /** Gives four words, which are zeros where `guard` doesn't hold. */
  read(guard: Value, what: HostImageAccess): Value[] {
    const { b } = this;
    const readsQuad = ACROSS_QUAD.includes(what.action);
    const texels = what.image?.texels ?? (readsQuad ? "float" : "uint");
    const texel = texels === "float" || texels === "depth" ? givingFloats(TEXEL) : TEXEL;
    const tuple = b.load(readsQuad ? acrossQuad(texel) : texel, guard, this.address(what));
    return [b.element(tuple, 0), b.element(tuple, 1), b.element(tuple, 2), b.element(tuple, 3)];
  }

  /** Words of the host's list of descriptors, which has four in a row. */
  rows(first: number, count: number): readonly Value[] {
    const { b, lately } = this;
    const known = lately[first];
    if (known !== undefined && b.fn.isAvailableIn(known[0], b.block)) return known;
    const words: Value[] = [];
    for (let row = first; row < first + count; row++) {
      for (const word of this.read(b.truth(true), { action: ImageAction.DescriptorRow, operands: [b.constant(row)] }))
        words.push(word);
    }
    lately[first] = words;
    return words;
  }
}

/** A T# whose type is known, and whose other fields are read at run time. */
export class ImageFields {
  readonly axes: number;
  readonly isLayered: boolean;

  constructor(
    private readonly b: IrBuilder,
    readonly type: ImageType,
    private readonly words: readonly Value[],
  ) {
    this.axes = axesOf(type);
    this.isLayered = isLayered(type);
  }

  /** With a cube's faces as layers. */
  get view(): View {
    if (this.axes === 3) return "3d";
    return this.isLayered ? `${this.axes as 1 | 2}dArray` : `${this.axes as 1 | 2}d`;
  }

  field(name: keyof typeof IMAGE_FIELDS): Value {
    return fieldOf(this.b, this.words, IMAGE_FIELDS[name]);
  }

  selector(component: number): Value {
    return fieldOf(this.b, this.words, DST_SEL[component]);
  }

  /** Counted from the first visible one, as `extent`'s level is. */
  lastLevel(): Value {
    const { b } = this;
    return this.type >= ImageType.Multisampled
      ? b.constant(0)
      : b.sub(this.field("lastLevel"), this.field("baseLevel"));
  }

  extent(axis: number, level: Value): Value {
    const { b } = this;
    const last =
      axis === 0
        ? b.or(shiftedLeft(b, this.field("widthHigh"), 2), this.field("widthLow"))
        : this.field(axis === 1 ? "height" : "depth");
    if (this.type >= ImageType.Multisampled) return plus(b, last, 1);
    return b.maxU(b.shr(plus(b, last, 1), b.add(this.field("baseLevel"), level)), b.constant(1));
  }

  lastLayer(): Value {
    return this.b.sub(this.field("depth"), this.field("baseArray"));
  }
}
