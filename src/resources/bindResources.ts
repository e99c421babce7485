import type { Shader } from "../guest/shader.js";
import { isBundle } from "../ir/bundles.js";
import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { BufferWord, NO_VALUE, Op, type Value } from "../ir/operations.js";
import { ALL_OPS, type OpSet } from "../ir/valueMap.js";
import { imageRequestOf } from "../lift/imageAccess.js";
import { type BindingList, IMAGE_SETS } from "./bindings.js";
import { ImageContext } from "./images/context.js";
import { lowerSite } from "./images/site.js";
import { isImageAccess, type Tracked } from "./track.js";
import type { Variant } from "./variant.js";

export interface Binding extends Tracked {
  readonly stage: Shader["stage"];
  /** All that the pass knows of the launch. */
  readonly variant: Variant;
  /** Receives what the module needs. */
  readonly bindings: BindingList;
  readonly approximate: (what: string) => void;
}

/** Builds in what a variant says of buffers, and turns the guest's image accesses into the host's. */
export function bindResources(fn: Fn, binding: Binding): Fn {
  return new ResourceBinder(fn, binding).run();
}

class ResourceBinder extends Copier {
  protected override rewritten: OpSet = ALL_OPS;

  private readonly context: ImageContext;

  constructor(
    from: Fn,
    private readonly binding: Binding,
  ) {
    super(from);
    const { stage, bindings, approximate } = binding;
    this.context = new ImageContext(this.b, IMAGE_SETS[stage], bindings, stage === "pixel", approximate);
  }

  protected override rewrite(value: Value): Value {
    const { from } = this;
    if (from.op(value) === Op.BufferWord) return this.bufferWord(value);
    if (isBundle(from, value)) return NO_VALUE;
    if (!isImageAccess(from, value)) return this.copy(value);
    const { plan, places, variant } = this.binding;
    const place = places.get(value) as number;
    const request = imageRequestOf(from, value, (operand) => this.map(operand));
    return lowerSite(this.context, request, plan.sites[place], variant.sites[place], variant.imageSlots);
  }

  private bufferWord(value: Value): Value {
    const { b, binding } = this;
    const which = this.from.immediate(value);
    const word = this.operand(value, which & 3);
    const shape = binding.variant.buffers[binding.places.get(value) ?? -1];
    if (!shape || which === BufferWord.Base) return word;
    const [swizzle, flags] = shape;
    if (which !== BufferWord.Swizzle) return b.constant(flags);
    return b.or(b.field(word, 0, 31), b.constant(swizzle));
  }
}
