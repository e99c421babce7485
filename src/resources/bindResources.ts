import type { Shader } from "../guest/shader.js";
import { Space } from "../ir/access.js";
import { KnownFlags } from "../ir/bufferForms.js";
import { isBundle } from "../ir/bundles.js";
import { Copier } from "../ir/copier.js";
import { ALWAYS, type Fn, NEVER } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { replaceInPlace, replaceValues } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { imageRequestOf } from "../lift/imageAccess.js";
import { type BindingList, IMAGE_SETS } from "./bindings.js";
import { ImageContext } from "./images/context.js";
import { lowerSite } from "./images/site.js";
import type { Tracked } from "./track.js";
import type { BufferShape, Variant } from "./variant.js";

const ACCESSES: OpSet = opSet([Op.Load, Op.Store, Op.Atomic, Op.Tuple]);

export interface Binding extends Pick<Tracked, "plan" | "places"> {
  readonly stage: Shader["stage"];
  /** All that the pass knows of the launch. */
  readonly variant: Variant;
  /** Receives what the module needs. */
  readonly bindings: BindingList;
  readonly approximate: (what: string) => void;
}

/** Builds in what a variant says of buffers, and turns the guest's image accesses into the host's. */
export function bindResources(fn: Fn, binding: Binding): Fn {
  const replacements = bindBuffers(fn, binding);
  // What was known of the lanes rested on not knowing the flags.
  if (fn.contains(Op.BufferFlag)) fn.analyses = undefined;
  if (binding.plan.sites.length === 0) return replacements ? replaceValues(fn, replacements) : fn;
  if (replacements) replaceInPlace(fn, replacements);
  return new ImageBinder(fn, binding).run();
}

function knownFlags([swizzle, flags, aligned]: BufferShape): number {
  return flags | KnownFlags.Present | (swizzle ? KnownFlags.Swizzled : 0) | (aligned ? KnownFlags.Aligned : 0);
}

/** Notes in each V# that is known what the variant says of it. Gives the flags' values, and one value for its copies. */
function bindBuffers(fn: Fn, { places, variant }: Binding): Int32Array | undefined {
  const live = liveValues(fn);
  let replacements: Int32Array | undefined;
  const replace = (value: Value, by: Value): void => {
    replacements ??= intTable(fn.size);
    replacements[value] = by;
  };
  const latest: Value[] = [];
  for (const value of fn.landmarks) {
    if (!live[value]) continue;
    if (fn.op(value) === Op.BufferFlag) {
      const flags = fn.immediate(fn.operand(value, 0));
      if (flags !== 0) replace(value, flags & fn.immediate(value) ? ALWAYS : NEVER);
    }
    const place = fn.op(value) === Op.Descriptor ? places.get(value) : undefined;
    if (place === undefined) continue;
    const shape = variant.buffers[place];
    if (shape) fn.setImmediate(value, knownFlags(shape));
    // Without a launch nothing is assumed about the memory that a V# comes from.
    const isCopy = place < variant.buffers.length && latest[place] && fn.isAvailableIn(latest[place], fn.block(value));
    if (isCopy) replace(value, latest[place]);
    else latest[place] = value;
  }
  return replacements;
}

class ImageBinder extends Copier {
  protected override rewritten: OpSet = ACCESSES;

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
    if (isBundle(from, value)) return NO_VALUE;
    if (!from.accesses(value, Space.Image)) return this.copy(value);
    const { plan, places, variant } = this.binding;
    const place = places.get(value) as number;
    const request = imageRequestOf(from, value, (operand) => this.map(operand));
    return lowerSite(this.context, request, plan.sites[place], variant.sites[place], variant.imageSlots);
  }
}
