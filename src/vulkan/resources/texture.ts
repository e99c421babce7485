import { Selector } from "../../guest/descriptorField.js";
import type { ImageDescriptor } from "../../guest/imageDescriptor.js";
import type { Size3 } from "../../guest/shader.js";
import type { View } from "../../ir/hostImages.js";
import type { SampledImageBinding, StorageImageBinding } from "../../resources/bindings.js";
import { type Handle, pointerTo, query } from "../api.js";
import { chooseMemoryType } from "../arena.js";
import { VulkanError } from "../error.js";
import type { Gpu } from "../gpu.js";
import { Vk } from "../registry.js";
import type { Contents } from "./contents.js";

type ImageBinding = SampledImageBinding | StorageImageBinding;

/** Takes what must be done to destroy an object, as soon as it exists. */
export type Defer = (destroy: () => void) => void;

const TYPES: Readonly<Record<View, readonly [image: Vk, view: Vk]>> = {
  "1d": [Vk.IMAGE_TYPE_1D, Vk.IMAGE_VIEW_TYPE_1D],
  "2d": [Vk.IMAGE_TYPE_2D, Vk.IMAGE_VIEW_TYPE_2D],
  "3d": [Vk.IMAGE_TYPE_3D, Vk.IMAGE_VIEW_TYPE_3D],
  cubeArray: [Vk.IMAGE_TYPE_2D, Vk.IMAGE_VIEW_TYPE_CUBE_ARRAY],
  "1dArray": [Vk.IMAGE_TYPE_1D, Vk.IMAGE_VIEW_TYPE_1D_ARRAY],
  "2dArray": [Vk.IMAGE_TYPE_2D, Vk.IMAGE_VIEW_TYPE_2D_ARRAY],
};

function swizzleOf(selector: Selector): Vk {
  if (selector >= Selector.X) return Vk.COMPONENT_SWIZZLE_R + selector - Selector.X;
  return selector === Selector.One ? Vk.COMPONENT_SWIZZLE_ONE : Vk.COMPONENT_SWIZZLE_ZERO;
}

function checkSize({ adapter: { limits, name } }: Gpu, view: View, size: Size3, layers: number): void {
  const longest = [limits.maxImageDimension1D, limits.maxImageDimension2D, limits.maxImageDimension3D][TYPES[view][0]];
  if (Math.max(...size) <= longest && layers <= limits.maxImageArrayLayers) return;
  throw new VulkanError(`an image of ${size.join(" × ")} texels in ${layers} layers is more than ${name} allows`);
}

/** An image of the host's, in the general layout. */
export class Texture {
  /** Where each level lies in the buffer that it is copied from. */
  readonly offsets: number[] = [];
  private readonly handle: Handle;
  private readonly aspectMask: Vk;

  constructor(
    private readonly gpu: Gpu,
    private readonly defer: Defer,
    readonly contents: Contents,
    private readonly layers: number,
    { type, view, texels }: ImageBinding,
  ) {
    const { vk, handle: device } = gpu;
    const [width, height, depth] = contents.levels[0].size;
    checkSize(gpu, view, contents.levels[0].size, layers);
    const usage =
      type === "storageImage"
        ? Vk.IMAGE_USAGE_STORAGE_BIT | Vk.IMAGE_USAGE_TRANSFER_SRC_BIT
        : Vk.IMAGE_USAGE_SAMPLED_BIT;
    this.aspectMask = texels === "depth" && view !== "3d" ? Vk.IMAGE_ASPECT_DEPTH_BIT : Vk.IMAGE_ASPECT_COLOR_BIT;
    const imageInfo = pointerTo("VkImageCreateInfo", {
      flags: view === "cubeArray" ? Vk.IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
      imageType: TYPES[view][0],
      format: contents.format,
      extent: { width, height, depth },
      mipLevels: contents.levels.length,
      arrayLayers: layers,
      samples: 1,
      usage: usage | Vk.IMAGE_USAGE_TRANSFER_DST_BIT,
    });
    const image = gpu.create(vk.vkCreateImage, imageInfo);
    defer(() => vk.vkDestroyImage(device, image, null));
    const needs = query("VkMemoryRequirements", (into) => vk.vkGetImageMemoryRequirements(device, image, into));
    const memoryTypeIndex = chooseMemoryType(gpu, needs.memoryTypeBits as number, [
      Vk.MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
      0,
    ]);
    const memory = gpu.create(
      vk.vkAllocateMemory,
      pointerTo("VkMemoryAllocateInfo", { allocationSize: needs.size, memoryTypeIndex }),
    );
    defer(() => vk.vkFreeMemory(device, memory, null));
    vk.vkBindImageMemory(device, image, memory, 0);
    this.handle = image;
  }

  /** The module applies the selectors itself to a storage image, and to a depth compare. */
  createView({ baseLayer, layers, selectors }: ImageDescriptor, { type, view, texels }: ImageBinding): Handle {
    const { gpu } = this;
    const visible = layers - baseLayer;
    const [r, g, b, a] = selectors.map((selector) =>
      type === "sampledImage" && texels !== "depth" ? swizzleOf(selector) : 0,
    );
    const info = pointerTo("VkImageViewCreateInfo", {
      image: this.handle,
      viewType: TYPES[view][1],
      format: this.contents.format,
      components: { r, g, b, a },
      subresourceRange: this.range(baseLayer, view === "cubeArray" ? visible - (visible % 6) : visible),
    });
    const handle = gpu.create(gpu.vk.vkCreateImageView, info);
    this.defer(() => gpu.vk.vkDestroyImageView(gpu.handle, handle, null));
    return handle;
  }

  upload(commands: Handle, buffer: Handle): void {
    const { vk } = this.gpu;
    const barrier = pointerTo("VkImageMemoryBarrier", {
      dstAccessMask: Vk.ACCESS_MEMORY_WRITE_BIT,
      newLayout: Vk.IMAGE_LAYOUT_GENERAL,
      image: this.handle,
      subresourceRange: this.range(0, this.layers),
    });
    const stages = Vk.PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vk.vkCmdPipelineBarrier(commands, stages, stages, 0, 0, null, 0, null, 1, barrier);
    vk.vkCmdCopyBufferToImage(
      commands,
      buffer,
      this.handle,
      Vk.IMAGE_LAYOUT_GENERAL,
      this.offsets.length,
      this.copies(),
    );
  }

  download(commands: Handle, buffer: Handle): void {
    this.gpu.vk.vkCmdCopyImageToBuffer(
      commands,
      this.handle,
      Vk.IMAGE_LAYOUT_GENERAL,
      buffer,
      this.offsets.length,
      this.copies(),
    );
  }

  private range(baseArrayLayer: number, layerCount: number): object {
    return { aspectMask: this.aspectMask, levelCount: this.contents.levels.length, baseArrayLayer, layerCount };
  }

  private copies(): unknown {
    const copies = this.contents.levels.map(({ size: [width, height, depth] }, mipLevel) => ({
      bufferOffset: this.offsets[mipLevel],
      imageSubresource: { aspectMask: this.aspectMask, mipLevel, layerCount: this.layers },
      imageExtent: { width, height, depth },
    }));
    return pointerTo("VkBufferImageCopy", ...copies);
  }
}
