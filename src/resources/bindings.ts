/** The images and samplers that a module asks of its host. `docs/hosting.md` describes them for a host's author. */

import type { Shader } from "../guest/shader.js";
import { ResourceBinding, type Texels, type View } from "../ir/hostImages.js";
import type { Plan } from "./plan.js";

/** The stages of a draw each have a set of their own. */
export const IMAGE_SETS: Readonly<Record<Shader["stage"], number>> = { compute: 1, vertex: 2, pixel: 3 };

export interface SampledImageBinding {
  readonly type: "sampledImage";
  readonly slot: number;
  readonly view: View;
  readonly texels: Texels;
  /** Where an S# overrides whether the format is an sRGB one. */
  readonly srgb?: boolean;
}

export interface StorageImageBinding {
  readonly type: "storageImage";
  readonly slot: number;
  readonly view: View;
  readonly texels: Texels;
  /** Counted from the T#'s first. */
  readonly level: number;
}

export interface SamplerBinding {
  readonly type: "sampler";
  readonly slot: number;
  readonly compare: boolean;
  /** It never blends, whatever the S# says. */
  readonly nearest: boolean;
  readonly integerBorder: boolean;
}

export type Wanted = SampledImageBinding | StorageImageBinding | SamplerBinding;

export interface ResourceInfo {
  readonly set: number;
  readonly plan: Plan;
  /** The module is right for launches whose plan yields this key. `null` if it read nothing of any launch. */
  readonly variant: string | null;
  readonly bindings: readonly (Wanted & { readonly binding: number })[];
}

function isSame(one: Wanted, other: Wanted): boolean {
  if (one.type === "sampler") {
    return (
      other.type === one.type &&
      one.compare === other.compare &&
      one.nearest === other.nearest &&
      one.integerBorder === other.integerBorder
    );
  }
  if (other.type !== one.type || one.view !== other.view || one.texels !== other.texels) return false;
  return one.type === "sampledImage"
    ? one.srgb === (other as SampledImageBinding).srgb
    : one.level === (other as StorageImageBinding).level;
}

/** Numbers the bindings as they are first asked for. */
export class BindingList {
  readonly all: (Wanted & { readonly binding: number })[] = [];
  private readonly bySlot: (typeof this.all | undefined)[] = [];

  bind(wanted: Wanted): number {
    const siblings = this.bySlot[wanted.slot] ?? [];
    let entry = siblings.find((known) => isSame(known, wanted));
    if (entry === undefined) {
      entry = { binding: ResourceBinding.Count + this.all.length, ...wanted };
      this.all.push(entry);
      siblings.push(entry);
      this.bySlot[wanted.slot] = siblings;
    }
    return entry.binding;
  }
}
