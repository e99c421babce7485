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

/** Numbers the bindings as they are first asked for. */
export class BindingList {
  private readonly byKey: Map<string, Wanted & { readonly binding: number }> = new Map();

  get all(): ResourceInfo["bindings"] {
    return [...this.byKey.values()];
  }

  bind(wanted: Wanted): number {
    const key = JSON.stringify(wanted);
    const entry = this.byKey.get(key) ?? { binding: ResourceBinding.Count + this.byKey.size, ...wanted };
    this.byKey.set(key, entry);
    return entry.binding;
  }
}
