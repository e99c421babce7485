/** What each device is, and what probing finds on it. */

import type { Target } from "../ir/target.js";
import { chooseAdapter, listAdapters } from "./adapter.js";
import { openDevice } from "./device.js";
import { createInstance } from "./instance.js";
import { Vk } from "./registry.js";

const KINDS: ReadonlyMap<Vk, string> = new Map([
  [Vk.PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, "discrete GPU"],
  [Vk.PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "integrated GPU"],
  [Vk.PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, "virtual GPU"],
  [Vk.PHYSICAL_DEVICE_TYPE_CPU, "CPU"],
]);

interface Usable {
  readonly kind: string;
  /** It is the one that is used unless another is named. */
  readonly isDefault: boolean;
  readonly draws: boolean;
  /** The least and the most that a compute pipeline can ask for. */
  readonly subgroupSizes: readonly [number, number];
}

export type ListedDevice = { readonly number: number; readonly name: string } & (Usable | { readonly lacks: string });

export function listDevices(): ListedDevice[] {
  const instance = createInstance(undefined);
  try {
    const adapters = listAdapters(instance);
    const best = adapters.some((adapter) => "handle" in adapter)
      ? chooseAdapter(instance, undefined).handle
      : undefined;
    return adapters.map((adapter, number) => {
      if ("lacks" in adapter) return { number, ...adapter };
      const { name, type, handle, canDraw, subgroups } = adapter;
      const subgroupSizes = [subgroups.least, subgroups.most] as const;
      return {
        number,
        name,
        kind: KINDS.get(type) ?? "other",
        isDefault: handle === best,
        draws: canDraw,
        subgroupSizes,
      };
    });
  } finally {
    instance.close();
  }
}

export function probeDevice(number: number): Target {
  const device = openDevice({ device: String(number) });
  try {
    return device.target;
  } finally {
    device.close();
  }
}
