import type { Adapter } from "./adapter.js";
import { type Commands, created, type Handle, handles, pointerTo } from "./api.js";
import { Vk } from "./registry.js";

/** A logical device with one queue, which runs one batch of commands at a time. */
export class Gpu {
  readonly handle: Handle;
  private readonly queue: Handle;
  private readonly pool: Handle;
  private readonly commands: Handle;

  constructor(
    readonly vk: Commands,
    readonly adapter: Adapter,
  ) {
    const { queueFamily: queueFamilyIndex, extensions } = adapter;
    const deviceInfo = pointerTo("VkDeviceCreateInfo", {
      pNext: adapter.featureChain,
      queueCreateInfoCount: 1,
      pQueueCreateInfos: pointerTo("VkDeviceQueueCreateInfo", {
        queueFamilyIndex,
        queueCount: 1,
        pQueuePriorities: Float32Array.of(1),
      }),
      enabledExtensionCount: extensions.length,
      ppEnabledExtensionNames: extensions,
    });
    this.handle = created((result) => vk.vkCreateDevice(adapter.handle, deviceInfo, null, result));
    this.queue = created((result) => vk.vkGetDeviceQueue(this.handle, queueFamilyIndex, 0, result));
    this.pool = this.create(vk.vkCreateCommandPool, pointerTo("VkCommandPoolCreateInfo", { queueFamilyIndex }));
    const bufferInfo = pointerTo("VkCommandBufferAllocateInfo", { commandPool: this.pool, commandBufferCount: 1 });
    this.commands = created((result) => vk.vkAllocateCommandBuffers(this.handle, bufferInfo, result));
  }

  /** Calls one of the commands that take a device, a create info, an allocator and a place for the handle. */
  create(command: Commands["vkCreateBuffer"], info: unknown): Handle {
    return created((result) => command(this.handle, info, null, result));
  }

  /** Runs what `record` puts in a command buffer, and waits until the host can read all that it wrote. */
  submit(record: (commands: Handle) => void): void {
    const { vk, commands } = this;
    vk.vkResetCommandPool(this.handle, this.pool, 0);
    const flags = Vk.COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    vk.vkBeginCommandBuffer(commands, pointerTo("VkCommandBufferBeginInfo", { flags }));
    record(commands);
    this.barrier();
    vk.vkEndCommandBuffer(commands);
    const submission = pointerTo("VkSubmitInfo", { commandBufferCount: 1, pCommandBuffers: handles(commands) });
    vk.vkQueueSubmit(this.queue, 1, submission, 0);
    vk.vkQueueWaitIdle(this.queue);
  }

  /** While recording: what follows, and the host, see all that came before. */
  barrier(): void {
    const before = Vk.PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const memory = pointerTo("VkMemoryBarrier", {
      srcAccessMask: Vk.ACCESS_MEMORY_WRITE_BIT,
      dstAccessMask: Vk.ACCESS_MEMORY_READ_BIT | Vk.ACCESS_MEMORY_WRITE_BIT | Vk.ACCESS_HOST_READ_BIT,
    });
    const after = before | Vk.PIPELINE_STAGE_HOST_BIT;
    this.vk.vkCmdPipelineBarrier(this.commands, before, after, 0, 1, memory, 0, null, 0, null);
  }

  destroy(): void {
    this.vk.vkDestroyCommandPool(this.handle, this.pool, null);
    this.vk.vkDestroyDevice(this.handle, null);
  }
}
