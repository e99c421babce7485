import type { Region } from "../../guest/memory.js";
import {
  Border,
  customBorderColor,
  Filter,
  hasCustomBorder,
  Reduction,
  type SamplerDescriptor,
} from "../../guest/samplerDescriptor.js";
import type { SamplerBinding } from "../../resources/bindings.js";
import { type Handle, pointerTo } from "../api.js";
import { VulkanError } from "../error.js";
import type { Gpu } from "../gpu.js";
import { Vk } from "../registry.js";

/** By `Wrap`. The later ones all clamp to the border, and the module does the rest. */
const ADDRESS_MODES: readonly Vk[] = [
  Vk.SAMPLER_ADDRESS_MODE_REPEAT,
  Vk.SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
  Vk.SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
  Vk.SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE,
];

/** It keeps to the first level, and still tells magnifying from minifying. */
const FIRST_LEVEL_ONLY = 0.25;

/** Gives what to put in the sampler's `pNext`. */
function customBorderInfo(gpu: Gpu, sampler: SamplerDescriptor, table: Region | undefined, pNext: unknown): unknown {
  const { features, name } = gpu.adapter;
  if (!features.has("customBorderColorWithoutFormat")) {
    throw new VulkanError(`an S# with a custom border needs VK_EXT_custom_border_color, which ${name} lacks`);
  }
  const words = Uint32Array.from(customBorderColor(sampler, table) as number[]);
  return pointerTo("VkSamplerCustomBorderColorCreateInfoEXT", { pNext, customBorderColor: words });
}

export function createSampler(
  gpu: Gpu,
  sampler: SamplerDescriptor,
  { compare, nearest, integerBorder }: SamplerBinding,
  borderColors: Region | undefined,
): Handle {
  const { features, limits, name } = gpu.adapter;
  const isLinear = (filter: Filter): number => Number(filter === Filter.Linear && !nearest);
  const [addressModeU, addressModeV, addressModeW] = sampler.wraps.map(
    (wrap) => ADDRESS_MODES[wrap] ?? Vk.SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
  );
  const reductionMode = compare || nearest ? Reduction.Average : sampler.reduction;
  const mirrorsOnce = [addressModeU, addressModeV, addressModeW].includes(Vk.SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE);
  for (const [feature, isNeeded] of Object.entries({
    samplerMirrorClampToEdge: mirrorsOnce,
    samplerFilterMinmax: reductionMode !== Reduction.Average,
  })) {
    if (isNeeded && !features.has(feature)) throw new VulkanError(`an S# needs ${feature}, which ${name} lacks`);
  }
  const maxAnisotropy =
    nearest || !features.has("samplerAnisotropy") ? 1 : Math.min(sampler.maxAnisotropy, limits.maxSamplerAnisotropy);
  const maxLod = sampler.mipFilter === Filter.None ? Math.min(sampler.maxLod, FIRST_LEVEL_ONLY) : sampler.maxLod;
  // The filters, the compare functions, the reductions and the border colours are numbered as the guest's are.
  const reduction =
    reductionMode === Reduction.Average ? null : pointerTo("VkSamplerReductionModeCreateInfo", { reductionMode });
  const isCustom = hasCustomBorder(sampler);
  const floatBorder = isCustom ? Vk.BORDER_COLOR_FLOAT_CUSTOM_EXT : 2 * (sampler.border % Border.Custom);
  const info = pointerTo("VkSamplerCreateInfo", {
    pNext: isCustom ? customBorderInfo(gpu, sampler, borderColors, reduction) : reduction,
    magFilter: isLinear(sampler.magFilter),
    minFilter: isLinear(sampler.minFilter),
    mipmapMode: isLinear(sampler.mipFilter),
    addressModeU,
    addressModeV,
    addressModeW,
    mipLodBias: Math.min(Math.max(sampler.lodBias, -limits.maxSamplerLodBias), limits.maxSamplerLodBias),
    anisotropyEnable: Number(maxAnisotropy > 1),
    maxAnisotropy,
    compareEnable: Number(compare),
    compareOp: sampler.compare,
    minLod: Math.min(sampler.minLod, maxLod),
    maxLod,
    borderColor: floatBorder + Number(integerBorder),
  });
  return gpu.create(gpu.vk.vkCreateSampler, info);
}
