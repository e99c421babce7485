/** The descriptor set that holds a module's images and samplers for one launch, made from its description alone. */

import { alignUp } from "../../guest/addresses.js";
import { type ImageDescriptor, parseImageDescriptor } from "../../guest/imageDescriptor.js";
import { levelsOf } from "../../guest/imageLayout.js";
import type { Region } from "../../guest/memory.js";
import { borderColorsIn, parseSamplerDescriptor } from "../../guest/samplerDescriptor.js";
import type { Stage } from "../../guest/shader.js";
import { MISS_RECORDS, MissWord, ResourceBinding } from "../../ir/hostImages.js";
import {
  IMAGE_SETS,
  type ResourceInfo,
  type SampledImageBinding,
  type StorageImageBinding,
  type Wanted,
} from "../../resources/bindings.js";
import { eachPiece } from "../../resources/inputs.js";
import type { Miss, PlanInputs } from "../../resources/plan.js";
import { faultOf } from "../../resources/usable.js";
import { evaluatePlan, keyOfVariant, type Resources } from "../../resources/variant.js";
import type { Limits } from "../adapter.js";
import { created, type Handle, handles, pointerTo } from "../api.js";
import { Arena } from "../arena.js";
import { TrapError, VulkanError } from "../error.js";
import type { Gpu } from "../gpu.js";
import { Vk } from "../registry.js";
import { sampledContents, storageContents } from "./contents.js";
import { MissError } from "./misses.js";
import { createSampler } from "./sampler.js";
import { type Defer, Texture } from "./texture.js";

/** It suits every descriptor's offset and every texel's size. */
const ALIGNMENT = 256;
const MISS_BYTES = 4 * MissWord.Count * MISS_RECORDS;

const KINDS = {
  sampledImage: { type: Vk.DESCRIPTOR_TYPE_SAMPLED_IMAGE, limit: "maxPerStageDescriptorSampledImages" },
  storageImage: { type: Vk.DESCRIPTOR_TYPE_STORAGE_IMAGE, limit: "maxPerStageDescriptorStorageImages" },
  sampler: { type: Vk.DESCRIPTOR_TYPE_SAMPLER, limit: "maxPerStageDescriptorSamplers" },
} as const satisfies Record<Wanted["type"], { type: Vk; limit: keyof Limits }>;

/** The stage that each set belongs to. */
const STAGES: Readonly<Record<number, Vk>> = {
  [IMAGE_SETS.compute]: Vk.SHADER_STAGE_COMPUTE_BIT,
  [IMAGE_SETS.vertex]: Vk.SHADER_STAGE_VERTEX_BIT,
  [IMAGE_SETS.pixel]: Vk.SHADER_STAGE_FRAGMENT_BIT,
};

interface Write {
  readonly dstBinding: number;
  readonly descriptorType: Vk;
  readonly pImageInfo?: unknown;
  readonly pBufferInfo?: unknown;
}

function checkLimits({ adapter }: Gpu, { bindings }: ResourceInfo): void {
  for (const [kind, { limit }] of Object.entries(KINDS)) {
    const count = bindings.filter(({ type }) => type === kind).length;
    if (count > adapter.limits[limit])
      throw new VulkanError(
        `the module needs ${count} bindings of type ${kind}, and ${adapter.name} has ${adapter.limits[limit]}`,
      );
  }
}

export class ResourceSet {
  readonly layout: Handle;
  readonly handle: Handle;
  private readonly cleanUps: (() => void)[] = [];
  private readonly defer: Defer = (destroy) => void this.cleanUps.push(destroy);
  /** Bindings that mean the same texels share an image, so that each sees what the others store. */
  private readonly textures: Map<string, Texture> = new Map();
  /** The storage images, with their guest addresses. */
  private readonly stored: Map<Texture, number> = new Map();
  /** It holds the miss, the descriptors' words, and then the texels. */
  private arena: Arena | undefined;
  private bytes = 0;

  /** Without bindings or sites the set is empty, and only keeps its place in a pipeline's layout. */
  constructor(
    private readonly gpu: Gpu,
    private readonly info: ResourceInfo | null,
    private readonly inputs: PlanInputs,
    private readonly regions: readonly Region[],
  ) {
    try {
      const writes = info ? this.createResources(info) : [];
      this.layout = this.createLayout(writes);
      this.handle = this.createSet(writes);
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  /** Before the launch, outside a render pass. */
  upload(commands: Handle): void {
    const { arena, gpu } = this;
    if (!arena) return;
    arena.upload(commands, 0, this.bytes);
    gpu.barrier();
    for (const texture of this.textures.values()) texture.upload(commands, arena.buffer);
    gpu.barrier();
  }

  download(commands: Handle): void {
    const { arena, gpu } = this;
    if (!arena) return;
    gpu.barrier();
    for (const texture of this.stored.keys()) texture.download(commands, arena.buffer);
    gpu.barrier();
    arena.download(commands, 0, this.stored.size > 0 ? this.bytes : MISS_BYTES);
  }

  /** After the launch, and before any of its results reach guest memory. */
  throwMiss(stage?: Stage): void {
    const { arena, info, inputs } = this;
    if (!arena || !info) return;
    const misses: Miss[] = [];
    for (let record = 0; record < MISS_RECORDS; record++) {
      const words = [...arena.words(4 * MissWord.Count * record, MissWord.Count)];
      if (!words[MissWord.Happened]) continue;
      const [image, sampler] = [words.slice(MissWord.Image, MissWord.Sampler), words.slice(MissWord.Sampler)];
      misses.push({ stage, pc: words[MissWord.Pc], image, sampler });
    }
    if (misses.length === 0) return;
    // A missed read gives zeros, which may lead to a descriptor that the next launch won't use. So faults come last.
    const known = new Set(inputs.misses?.map((earlier) => JSON.stringify(earlier)));
    const sound = misses.filter((miss) => !known.has(JSON.stringify(miss)) && !faultOf(miss, info.plan, inputs));
    if (sound.length > 0) throw new MissError(sound);
    const fault = faultOf(misses[0], info.plan, inputs);
    throw new TrapError(misses[0].pc, fault ?? "its descriptor isn't what memory held before the launch", stage);
  }

  /** Only bytes that changed go back, so that stores through addresses to the same memory stay. */
  writeBack(): void {
    for (const [{ contents, offsets }, address] of this.stored) {
      const before = contents.levels[0].bytes;
      const after = (this.arena as Arena).bytes.subarray(offsets[0]);
      eachPiece(this.regions, address, before.length, (piece, start) => {
        for (let at = 0; at < piece.length; at++)
          if (after[start + at] !== before[start + at]) piece[at] = after[start + at];
      });
    }
  }

  destroy(): void {
    for (const cleanUp of this.cleanUps.splice(0).reverse()) cleanUp();
  }

  private createResources(info: ResourceInfo): Write[] {
    const { gpu } = this;
    if (info.variant === null) return [];
    const resources = evaluatePlan(info.plan, this.inputs);
    if (keyOfVariant(resources.variant) !== info.variant)
      throw new VulkanError("the module is a variant for other descriptors than this launch has");
    if (info.plan.sites.length === 0) return [];
    checkLimits(gpu, info);
    const writes = info.bindings.map((wanted): Write => {
      const target = { dstBinding: wanted.binding, descriptorType: KINDS[wanted.type].type };
      if (wanted.type !== "sampler") {
        const imageView = this.createView(
          parseImageDescriptor(resources.images[wanted.slot]) as ImageDescriptor,
          wanted,
        );
        return {
          ...target,
          pImageInfo: pointerTo("VkDescriptorImageInfo", { imageView, imageLayout: Vk.IMAGE_LAYOUT_GENERAL }),
        };
      }
      const state = parseSamplerDescriptor(resources.samplers[wanted.slot]);
      const sampler = createSampler(gpu, state, wanted, borderColorsIn(this.regions));
      this.defer(() => gpu.vk.vkDestroySampler(gpu.handle, sampler, null));
      return { ...target, pImageInfo: pointerTo("VkDescriptorImageInfo", { sampler }) };
    });
    return [...this.fillArena(resources), ...writes];
  }

  private createView(image: ImageDescriptor, wanted: SampledImageBinding | StorageImageBinding): Handle {
    const { gpu, regions, textures } = this;
    const isStorage = wanted.type === "storageImage";
    const level = isStorage ? levelsOf(image)[image.baseLevel + wanted.level] : undefined;
    const key = JSON.stringify(level ? [level, wanted.view.slice(0, 2), wanted.texels] : wanted);
    if (!textures.has(key)) {
      const contents = isStorage
        ? storageContents(image, wanted, regions)
        : sampledContents(gpu, image, wanted, regions);
      textures.set(key, new Texture(gpu, this.defer, contents, image.layers, wanted));
    }
    const texture = textures.get(key) as Texture;
    if (level) this.stored.set(texture, level.address);
    return texture.createView(image, wanted);
  }

  private fillArena({ images, samplers }: Resources): Write[] {
    const words = Uint32Array.from([...images, ...samplers].flat());
    const pieces: [offset: number, bytes: Uint8Array][] = [];
    const place = (bytes: Uint8Array): number => {
      const offset = this.bytes;
      pieces.push([offset, bytes]);
      this.bytes = alignUp(offset + Math.max(bytes.length, 1), ALIGNMENT);
      return offset;
    };
    const miss = place(new Uint8Array(MISS_BYTES));
    const descriptors = place(new Uint8Array(words.buffer));
    for (const { contents, offsets } of this.textures.values())
      offsets.push(...contents.levels.map(({ bytes }) => place(bytes)));
    const arena = new Arena(this.gpu, this.bytes);
    this.defer(() => arena.destroy());
    this.arena = arena;
    for (const [offset, bytes] of pieces) arena.bytes.set(bytes, offset);
    const buffer = (dstBinding: ResourceBinding, offset: number, range: number): Write => ({
      dstBinding,
      descriptorType: Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER,
      pBufferInfo: pointerTo("VkDescriptorBufferInfo", { buffer: arena.buffer, offset, range }),
    });
    return [
      buffer(ResourceBinding.Descriptors, descriptors, Math.max(words.byteLength, 16)),
      buffer(ResourceBinding.Miss, miss, MISS_BYTES),
    ];
  }

  private createLayout(writes: readonly Write[]): Handle {
    const { gpu } = this;
    const stageFlags = STAGES[this.info?.set ?? 0] ?? 0;
    const bindings = writes.map(({ dstBinding, descriptorType }) => ({
      binding: dstBinding,
      descriptorType,
      descriptorCount: 1,
      stageFlags,
    }));
    const pBindings = writes.length > 0 ? pointerTo("VkDescriptorSetLayoutBinding", ...bindings) : null;
    const layout = gpu.create(
      gpu.vk.vkCreateDescriptorSetLayout,
      pointerTo("VkDescriptorSetLayoutCreateInfo", { bindingCount: writes.length, pBindings }),
    );
    this.defer(() => gpu.vk.vkDestroyDescriptorSetLayout(gpu.handle, layout, null));
    return layout;
  }

  private createSet(writes: readonly Write[]): Handle {
    const { gpu } = this;
    const { vk, handle } = gpu;
    const types = [Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER, ...Object.values(KINDS).map(({ type }) => type)];
    const pPoolSizes = pointerTo(
      "VkDescriptorPoolSize",
      ...types.map((type) => ({ type, descriptorCount: writes.length + 1 })),
    );
    const descriptorPool = gpu.create(
      vk.vkCreateDescriptorPool,
      pointerTo("VkDescriptorPoolCreateInfo", { maxSets: 1, poolSizeCount: types.length, pPoolSizes }),
    );
    this.defer(() => vk.vkDestroyDescriptorPool(handle, descriptorPool, null));
    const setInfo = pointerTo("VkDescriptorSetAllocateInfo", {
      descriptorPool,
      descriptorSetCount: 1,
      pSetLayouts: handles(this.layout),
    });
    const dstSet = created((result) => vk.vkAllocateDescriptorSets(handle, setInfo, result));
    const updates = writes.map((write) => ({ ...write, dstSet, descriptorCount: 1 }));
    if (writes.length > 0)
      vk.vkUpdateDescriptorSets(handle, writes.length, pointerTo("VkWriteDescriptorSet", ...updates), 0, null);
    return dstSet;
  }
}
