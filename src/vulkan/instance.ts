import koffi from "koffi";
import { type Commands, created, decode, enumerate, type Handle, loadCommands, pointerTo, sizeOf } from "./api.js";
import { VulkanError } from "./error.js";
import { Vk } from "./registry.js";

export const VULKAN_1_3: number = (1 << 22) | (3 << 12);

const VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation";
const DEBUG_UTILS = "VK_EXT_debug_utils";
/** Without it, the loader hides drivers that sit on another API, such as MoltenVK. */
const PORTABILITY_ENUMERATION = "VK_KHR_portability_enumeration";

export interface Instance {
  readonly vk: Commands;
  readonly handle: Handle;
  close(): void;
}

export function extensionNames(list: (count: Uint32Array, items: Buffer | null) => void): string[] {
  const items = enumerate(sizeOf("VkExtensionProperties"), list);
  return items.map((item) => decode("VkExtensionProperties", item).extensionName as string);
}

function requireValidationLayer(vk: Commands): void {
  const layers = enumerate(sizeOf("VkLayerProperties"), vk.vkEnumerateInstanceLayerProperties);
  if (layers.some((layer) => decode("VkLayerProperties", layer).layerName === VALIDATION_LAYER)) return;
  throw new VulkanError(`${VALIDATION_LAYER} isn't installed (Debian: vulkan-validationlayers)`);
}

/** Returns how to stop listening. */
function listen(vk: Commands, instance: Handle, onMessage: (message: string) => void): () => void {
  const callback = koffi.register(
    (_severity: number, _types: number, data: bigint): number => {
      onMessage(decode("VkDebugUtilsMessengerCallbackDataEXT", data).pMessage as string);
      return 0;
    },
    koffi.pointer(koffi.proto("uint32_t", ["uint32_t", "uint32_t", "void*", "void*"])),
  );
  const info = pointerTo("VkDebugUtilsMessengerCreateInfoEXT", {
    messageSeverity: Vk.DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | Vk.DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
    messageType: Vk.DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
    pfnUserCallback: callback,
  });
  const messenger = created((result) => vk.vkCreateDebugUtilsMessengerEXT(instance, info, null, result));
  return () => {
    vk.vkDestroyDebugUtilsMessengerEXT(instance, messenger, null);
    koffi.unregister(callback);
  };
}

/** With `onMessage`, the validation layer is on, and its warnings and errors go there. */
export function createInstance(onMessage: ((message: string) => void) | undefined): Instance {
  // Lavapipe's disk cache gives out texture code that was made for another vector width, which overruns the stack.
  if (process.env.LP_NATIVE_VECTOR_WIDTH) process.env.MESA_SHADER_CACHE_DISABLE ??= "true";
  const global = loadCommands(0n);
  if (onMessage) requireValidationLayer(global);
  const available = extensionNames((count, items) => global.vkEnumerateInstanceExtensionProperties(null, count, items));
  const portable = available.includes(PORTABILITY_ENUMERATION);
  const layers = onMessage ? [VALIDATION_LAYER] : [];
  const extensions = [...(onMessage ? [DEBUG_UTILS] : []), ...(portable ? [PORTABILITY_ENUMERATION] : [])];
  const info = pointerTo("VkInstanceCreateInfo", {
    flags: portable ? Vk.INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR : 0,
    pApplicationInfo: pointerTo("VkApplicationInfo", { pApplicationName: "wavelift", apiVersion: VULKAN_1_3 }),
    enabledLayerCount: layers.length,
    ppEnabledLayerNames: layers,
    enabledExtensionCount: extensions.length,
    ppEnabledExtensionNames: extensions,
  });
  let handle: Handle;
  try {
    handle = created((result) => global.vkCreateInstance(info, null, result));
  } catch (error) {
    throw new VulkanError(`no Vulkan driver works here (${(error as Error).message})`);
  }
  const vk = loadCommands(handle);
  const stopListening = onMessage && listen(vk, handle, onMessage);
  return {
    vk,
    handle,
    close(): void {
      stopListening?.();
      vk.vkDestroyInstance(handle, null);
    },
  };
}
