import koffi from "koffi";
import { alignUp } from "../guest/addresses.js";
import { created, type Handle, pointerTo, query } from "./api.js";
import { VulkanError } from "./error.js";
import type { Gpu } from "./gpu.js";
import { Vk } from "./registry.js";

const GROWTH_STEP = 4 << 20;
const COPIES = Vk.BUFFER_USAGE_TRANSFER_SRC_BIT | Vk.BUFFER_USAGE_TRANSFER_DST_BIT;
const SHADERS =
  Vk.BUFFER_USAGE_UNIFORM_BUFFER_BIT | Vk.BUFFER_USAGE_STORAGE_BUFFER_BIT | Vk.BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
const MAPPABLE = Vk.MEMORY_PROPERTY_HOST_VISIBLE_BIT | Vk.MEMORY_PROPERTY_HOST_COHERENT_BIT;

interface Allocation {
  readonly buffer: Handle;
  readonly memory: Handle;
}

/** The first memory type that the buffer allows and that has one of the sets of properties, the best set first. */
export function chooseMemoryType({ vk, adapter }: Gpu, allowed: number, choices: readonly number[]): number {
  const { memoryTypes } = query("VkPhysicalDeviceMemoryProperties", (into) =>
    vk.vkGetPhysicalDeviceMemoryProperties(adapter.handle, into),
  );
  for (const properties of choices) {
    const found = (memoryTypes as { propertyFlags: number }[]).findIndex(
      ({ propertyFlags }, index) => (allowed >>> index) & 1 && (propertyFlags & properties) === properties,
    );
    if (found >= 0) return found;
  }
  throw new VulkanError(`${adapter.name} has no suitable kind of memory`);
}

function allocate(gpu: Gpu, size: number, usage: number, choices: readonly number[]): Allocation {
  const { vk } = gpu;
  const buffer = gpu.create(vk.vkCreateBuffer, pointerTo("VkBufferCreateInfo", { size, usage }));
  try {
    const needs = query("VkMemoryRequirements", (into) => vk.vkGetBufferMemoryRequirements(gpu.handle, buffer, into));
    const info = pointerTo("VkMemoryAllocateInfo", {
      pNext: pointerTo("VkMemoryAllocateFlagsInfo", {
        flags: usage & SHADERS && Vk.MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
      }),
      allocationSize: needs.size,
      memoryTypeIndex: chooseMemoryType(gpu, needs.memoryTypeBits as number, choices),
    });
    const memory = gpu.create(vk.vkAllocateMemory, info);
    vk.vkBindBufferMemory(gpu.handle, buffer, memory, 0);
    return { buffer, memory };
  } catch (error) {
    vk.vkDestroyBuffer(gpu.handle, buffer, null);
    throw error;
  }
}

function release({ vk, handle }: Gpu, { buffer, memory }: Allocation): void {
  vk.vkDestroyBuffer(handle, buffer, null);
  vk.vkFreeMemory(handle, memory, null);
}

/** A buffer in the device's own memory, with a copy of it that the host can reach. */
export class Arena {
  /** The host's copy. */
  readonly bytes: Uint8Array;
  readonly deviceAddress: bigint;
  private readonly device: Allocation;
  private readonly staging: Allocation;

  constructor(
    private readonly gpu: Gpu,
    leastSize: number,
  ) {
    const { vk, handle } = gpu;
    const size = alignUp(leastSize, GROWTH_STEP);
    this.device = allocate(gpu, size, COPIES | SHADERS | Vk.BUFFER_USAGE_INDEX_BUFFER_BIT, [
      Vk.MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
      0,
    ]);
    try {
      // Reading back from uncached memory is many times slower.
      this.staging = allocate(gpu, size, COPIES, [MAPPABLE | Vk.MEMORY_PROPERTY_HOST_CACHED_BIT, MAPPABLE]);
    } catch (error) {
      release(gpu, this.device);
      throw error;
    }
    const mapped = created((result) => vk.vkMapMemory(handle, this.staging.memory, 0, size, 0, result));
    this.bytes = new Uint8Array(koffi.view(mapped, size));
    const addressInfo = pointerTo("VkBufferDeviceAddressInfo", { buffer: this.buffer });
    this.deviceAddress = BigInt(vk.vkGetBufferDeviceAddress(handle, addressInfo));
  }

  get buffer(): Handle {
    return this.device.buffer;
  }

  words(offset: number, count: number): Uint32Array {
    return new Uint32Array(this.bytes.buffer, offset, count);
  }

  upload(commands: Handle, start: number, end: number): void {
    this.copy(commands, this.staging, this.device, start, end);
  }

  download(commands: Handle, start: number, end: number): void {
    this.copy(commands, this.device, this.staging, start, end);
  }

  destroy(): void {
    release(this.gpu, this.device);
    release(this.gpu, this.staging);
  }

  private copy(commands: Handle, from: Allocation, to: Allocation, start: number, end: number): void {
    const range = pointerTo("VkBufferCopy", { srcOffset: start, dstOffset: start, size: end - start });
    this.gpu.vk.vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, range);
  }
}
