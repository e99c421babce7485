import type { ColorTarget } from "../guest/draw.js";
import { DEPTH_FORMAT } from "../guest/targetFormats.js";
import { InputError } from "../isa/errors.js";
import { type Fields, type Handle, pointerTo, query, struct } from "./api.js";
import { chooseMemoryType } from "./arena.js";
import { ATTACHMENT_FORMATS } from "./attachmentFormats.js";
import type { Gpu } from "./gpu.js";
import { Vk } from "./registry.js";

const LAYOUT = Vk.IMAGE_LAYOUT_GENERAL;

/** An image that stands in for a target, or the depth, during one draw. */
export class Attachment {
  private readonly aspectMask: Vk;
  private readonly image: Handle;
  private memory: Handle = 0n;
  private view: Handle = 0n;

  constructor(
    private readonly gpu: Gpu,
    private readonly target: ColorTarget,
  ) {
    const { vk, adapter } = gpu;
    const isDepth = target.format === DEPTH_FORMAT;
    const format = ATTACHMENT_FORMATS[target.format];
    const { optimalTilingFeatures } = query("VkFormatProperties", (into) =>
      vk.vkGetPhysicalDeviceFormatProperties(adapter.handle, format, into),
    );
    const needed = isDepth ? Vk.FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT : Vk.FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
    if (((optimalTilingFeatures as number) & needed) === 0) {
      throw new InputError(`${adapter.name} can't draw to ${target.format}; use --backend interpreter`);
    }
    const { maxFramebufferWidth, maxFramebufferHeight } = adapter.limits;
    if (target.width > maxFramebufferWidth || target.height > maxFramebufferHeight) {
      throw new InputError(`${adapter.name} draws to at most ${maxFramebufferWidth} × ${maxFramebufferHeight} pixels`);
    }
    const use = isDepth ? Vk.IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : Vk.IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    this.aspectMask = isDepth ? Vk.IMAGE_ASPECT_DEPTH_BIT : Vk.IMAGE_ASPECT_COLOR_BIT;
    this.image = gpu.create(
      vk.vkCreateImage,
      pointerTo("VkImageCreateInfo", {
        imageType: Vk.IMAGE_TYPE_2D,
        format,
        extent: this.extent(),
        mipLevels: 1,
        arrayLayers: 1,
        samples: Vk.SAMPLE_COUNT_1_BIT,
        usage: use | Vk.IMAGE_USAGE_TRANSFER_SRC_BIT | Vk.IMAGE_USAGE_TRANSFER_DST_BIT,
      }),
    );
    try {
      this.bindMemory(format);
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  get renderingInfo(): Fields<"VkRenderingAttachmentInfo"> {
    return struct("VkRenderingAttachmentInfo", {
      imageView: this.view,
      imageLayout: LAYOUT,
      loadOp: Vk.ATTACHMENT_LOAD_OP_LOAD,
      storeOp: Vk.ATTACHMENT_STORE_OP_STORE,
    });
  }

  load(commands: Handle, buffer: Handle, offset: number): void {
    const { vk } = this.gpu;
    const stages = Vk.PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const barrier = pointerTo("VkImageMemoryBarrier", {
      dstAccessMask: Vk.ACCESS_MEMORY_WRITE_BIT,
      newLayout: LAYOUT,
      image: this.image,
      subresourceRange: this.range(),
    });
    vk.vkCmdPipelineBarrier(commands, stages, stages, 0, 0, null, 0, null, 1, barrier);
    vk.vkCmdCopyBufferToImage(commands, buffer, this.image, LAYOUT, 1, this.copyAt(offset));
  }

  store(commands: Handle, buffer: Handle, offset: number): void {
    this.gpu.vk.vkCmdCopyImageToBuffer(commands, this.image, LAYOUT, buffer, 1, this.copyAt(offset));
  }

  destroy(): void {
    const { vk, handle } = this.gpu;
    vk.vkDestroyImageView(handle, this.view, null);
    vk.vkDestroyImage(handle, this.image, null);
    vk.vkFreeMemory(handle, this.memory, null);
  }

  private bindMemory(format: Vk): void {
    const { gpu, image } = this;
    const { vk } = gpu;
    const needs = query("VkMemoryRequirements", (into) => vk.vkGetImageMemoryRequirements(gpu.handle, image, into));
    const memoryTypeIndex = chooseMemoryType(gpu, needs.memoryTypeBits as number, [
      Vk.MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
      0,
    ]);
    this.memory = gpu.create(
      vk.vkAllocateMemory,
      pointerTo("VkMemoryAllocateInfo", { allocationSize: needs.size, memoryTypeIndex }),
    );
    vk.vkBindImageMemory(gpu.handle, image, this.memory, 0);
    this.view = gpu.create(
      vk.vkCreateImageView,
      pointerTo("VkImageViewCreateInfo", {
        image,
        viewType: Vk.IMAGE_VIEW_TYPE_2D,
        format,
        subresourceRange: this.range(),
      }),
    );
  }

  private extent(): object {
    return { width: this.target.width, height: this.target.height, depth: 1 };
  }

  private range(): object {
    return { aspectMask: this.aspectMask, levelCount: 1, layerCount: 1 };
  }

  private copyAt(bufferOffset: number): unknown {
    const imageSubresource = { aspectMask: this.aspectMask, layerCount: 1 };
    return pointerTo("VkBufferImageCopy", { bufferOffset, imageSubresource, imageExtent: this.extent() });
  }
}
