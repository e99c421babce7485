/** What the physical devices have, and which of them to use. */

import type { Size3 } from "../guest/shader.js";
import type { Target } from "../ir/target.js";
import { type Commands, decode, enumerate, type Handle, pointerTo, query, sizeOf } from "./api.js";
import { VulkanError } from "./error.js";
import { extensionNames, type Instance, VULKAN_1_3 } from "./instance.js";
import { Vk } from "./registry.js";

const VERSIONED_FEATURES = [
  "VkPhysicalDeviceVulkan11Features",
  "VkPhysicalDeviceVulkan12Features",
  "VkPhysicalDeviceVulkan13Features",
] as const;

/** A device that has this extension must be opened with it. */
const PORTABILITY_SUBSET = "VK_KHR_portability_subset";
const CUSTOM_BORDERS = "VK_EXT_custom_border_color";

const REQUIRED_FEATURES = [
  "bufferDeviceAddress",
  "shaderInt64",
  "vulkanMemoryModel",
  "vulkanMemoryModelDeviceScope",
  "storageBuffer8BitAccess",
  "storageBuffer16BitAccess",
];

/** No module needs these, and they slow a device down or need more set-up. */
const UNWANTED_FEATURES = /^robust|^sparse|CaptureReplay$|MultiDevice$|^protectedMemory$/;

const TYPES_BEST_FIRST = [
  Vk.PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
  Vk.PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
  Vk.PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,
  Vk.PHYSICAL_DEVICE_TYPE_OTHER,
  Vk.PHYSICAL_DEVICE_TYPE_CPU,
];

export interface Limits {
  readonly maxPerStageDescriptorSamplers: number;
  readonly maxPerStageDescriptorSampledImages: number;
  readonly maxPerStageDescriptorStorageImages: number;
  readonly maxImageDimension1D: number;
  readonly maxImageDimension2D: number;
  readonly maxImageDimension3D: number;
  readonly maxImageArrayLayers: number;
  readonly maxSamplerAnisotropy: number;
  readonly maxSamplerLodBias: number;
  readonly maxComputeSharedMemorySize: number;
  readonly maxComputeWorkGroupCount: Size3;
  readonly maxComputeWorkGroupInvocations: number;
  readonly maxComputeWorkGroupSize: Size3;
  readonly maxFramebufferWidth: number;
  readonly maxFramebufferHeight: number;
  readonly timestampComputeAndGraphics: number;
  readonly timestampPeriod: number;
}

export interface Subgroups {
  readonly subgroupSize: number;
  /** The sizes that a compute pipeline can require; both are `subgroupSize` where it has no choice. */
  readonly least: number;
  readonly most: number;
  readonly canRequire: boolean;
  readonly maxPerWorkgroup: number;
}

export interface Adapter {
  readonly handle: Handle;
  readonly name: string;
  readonly type: Vk;
  readonly limits: Limits;
  readonly subgroups: Subgroups;
  readonly specialValues: Pick<Target, "specialValues32" | "specialValues64">;
  readonly queueFamily: number;
  readonly canDraw: boolean;
  /** By their member names. */
  readonly features: ReadonlySet<string>;
  /** The `pNext` chain that enables all of `features`. */
  readonly featureChain: unknown;
  /** Those to open the device with. */
  readonly extensions: readonly string[];
}

function wanted(features: object): Record<string, number> {
  const entries = Object.entries(features).filter(([name, value]) => value === 1 && !UNWANTED_FEATURES.test(name));
  return Object.fromEntries(entries);
}

function readFeatures(vk: Commands, handle: Handle): Pick<Adapter, "features" | "featureChain" | "extensions"> {
  const extensions = extensionNames((count, items) =>
    vk.vkEnumerateDeviceExtensionProperties(handle, null, count, items),
  ).filter((name) => name === PORTABILITY_SUBSET || name === CUSTOM_BORDERS);
  const optional = extensions.includes(CUSTOM_BORDERS)
    ? (["VkPhysicalDeviceCustomBorderColorFeaturesEXT"] as const)
    : [];
  const fill = (pointer: unknown): unknown => vk.vkGetPhysicalDeviceFeatures2(handle, pointer);
  const core = wanted(query("VkPhysicalDeviceFeatures2", fill).features as object);
  const names = Object.keys(core);
  let pNext: unknown = null;
  for (const name of [...VERSIONED_FEATURES, ...optional]) {
    const features = wanted(query(name, fill, "VkPhysicalDeviceFeatures2"));
    names.push(...Object.keys(features));
    pNext = pointerTo(name, { ...features, pNext });
  }
  const featureChain = pointerTo("VkPhysicalDeviceFeatures2", { features: core, pNext });
  return { features: new Set(names), featureChain, extensions };
}

function readSubgroups(vk: Commands, handle: Handle): Subgroups {
  const fill = (pointer: unknown): unknown => vk.vkGetPhysicalDeviceProperties2(handle, pointer);
  const outer = "VkPhysicalDeviceProperties2";
  const subgroupSize = query("VkPhysicalDeviceSubgroupProperties", fill, outer).subgroupSize as number;
  const control = query("VkPhysicalDeviceSubgroupSizeControlProperties", fill, outer);
  const canRequire = ((control.requiredSubgroupSizeStages as number) & Vk.SHADER_STAGE_COMPUTE_BIT) !== 0;
  return {
    subgroupSize,
    least: canRequire ? (control.minSubgroupSize as number) : subgroupSize,
    most: canRequire ? (control.maxSubgroupSize as number) : subgroupSize,
    canRequire,
    maxPerWorkgroup: canRequire ? (control.maxComputeWorkgroupSubgroups as number) : Infinity,
  };
}

function readSpecialValues(vk: Commands, handle: Handle): Adapter["specialValues"] {
  const fill = (pointer: unknown): unknown => vk.vkGetPhysicalDeviceProperties2(handle, pointer);
  const controls = query("VkPhysicalDeviceFloatControlsProperties", fill, "VkPhysicalDeviceProperties2");
  return {
    specialValues32: controls.shaderSignedZeroInfNanPreserveFloat32 === 1,
    specialValues64: controls.shaderSignedZeroInfNanPreserveFloat64 === 1,
  };
}

function findQueue(vk: Commands, handle: Handle, flags: number): number {
  const families = enumerate(sizeOf("VkQueueFamilyProperties"), (count, items) =>
    vk.vkGetPhysicalDeviceQueueFamilyProperties(handle, count, items),
  );
  return families.findIndex(
    (family) => ((decode("VkQueueFamilyProperties", family).queueFlags as number) & flags) === flags,
  );
}

/** A device that can't run any module, and why. */
interface Unusable {
  readonly name: string;
  readonly lacks: string;
}

function examine(vk: Commands, handle: Handle): Adapter | Unusable {
  const properties = query("VkPhysicalDeviceProperties", (into) => vk.vkGetPhysicalDeviceProperties(handle, into));
  const name = properties.deviceName as string;
  if ((properties.apiVersion as number) < VULKAN_1_3) return { name, lacks: "Vulkan 1.3" };
  const drawing = findQueue(vk, handle, Vk.QUEUE_COMPUTE_BIT | Vk.QUEUE_GRAPHICS_BIT);
  const queueFamily = drawing >= 0 ? drawing : findQueue(vk, handle, Vk.QUEUE_COMPUTE_BIT);
  if (queueFamily < 0) return { name, lacks: "a compute queue" };
  const { features, featureChain, extensions } = readFeatures(vk, handle);
  const missing = REQUIRED_FEATURES.filter((feature) => !features.has(feature));
  if (missing.length > 0) return { name, lacks: missing.join(", ") };
  return {
    handle,
    name,
    type: properties.deviceType as Vk,
    limits: properties.limits as Limits,
    subgroups: readSubgroups(vk, handle),
    specialValues: readSpecialValues(vk, handle),
    queueFamily,
    canDraw: drawing >= 0,
    features,
    featureChain,
    extensions,
  };
}

/** All devices, in the order of their numbers. */
export function listAdapters({ vk, handle }: Instance): (Adapter | Unusable)[] {
  return enumerate(8, (count, items) => vk.vkEnumeratePhysicalDevices(handle, count, items)).map((item) =>
    examine(vk, item.readBigUInt64LE()),
  );
}

/** The best usable device. `choice` narrows that to the one with that number, or those with that in their name. */
export function chooseAdapter(instance: Instance, choice: string | undefined): Adapter {
  const all = listAdapters(instance);
  const isChosen = ({ name }: Adapter | Unusable, index: number): boolean =>
    choice === undefined ||
    (/^\d\d?$/.test(choice) ? Number(choice) === index : name.toLowerCase().includes(choice.toLowerCase()));
  const [best] = all
    .filter(isChosen)
    .filter((device): device is Adapter => !("lacks" in device))
    .sort((a, b) => TYPES_BEST_FIRST.indexOf(a.type) - TYPES_BEST_FIRST.indexOf(b.type));
  if (best) return best;
  const list = all.map(
    (device, index) => `${index}: ${device.name}${"lacks" in device ? ` lacks ${device.lacks}` : ""}`,
  );
  const matching = choice === undefined ? "" : ` matches "${choice}"`;
  throw new VulkanError(`no usable Vulkan device${matching} (${list.join("; ") || "the loader lists none"})`);
}
