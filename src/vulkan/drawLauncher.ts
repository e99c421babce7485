/** Draws with a vertex and a pixel module. Each has a descriptor set, a launch block and a report of its own. */

import { alignUp } from "../guest/addresses.js";
import { type ColorTarget, type Draw, INDEX_BYTES } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import { DEPTH_FORMAT, targetFormat } from "../guest/targetFormats.js";
import type { Miss } from "../resources/plan.js";
import { Binding, LaunchWord, ReportWord } from "../spirv/bindings.js";
import { type Handle, handles, pointerTo } from "./api.js";
import type { Arena } from "./arena.js";
import { Attachment } from "./attachment.js";
import { VulkanError } from "./error.js";
import type { Gpu } from "./gpu.js";
import { createGraphicsPipeline, type DrawModules } from "./graphicsPipeline.js";
import { ALIGNMENT, copiesOf, type Layout, layOut, Offset, stageMemory, writeLaunchBlock } from "./launcher.js";
import { Bindings } from "./pipeline.js";
import { Vk } from "./registry.js";
import { inputsOf, missesOf } from "./resources/misses.js";
import { ResourceSet } from "./resources/resourceSet.js";

/** In the order of their descriptor sets. */
export const DRAW_STAGES = ["vertex", "pixel"] as const;

const STAGE_FLAGS: readonly Vk[] = [Vk.SHADER_STAGE_VERTEX_BIT, Vk.SHADER_STAGE_FRAGMENT_BIT];

/** Guest memory that Vulkan itself reads or writes. It gets a place of its own, as its address may be unaligned. */
interface Staged {
  readonly bytes: Uint8Array;
  readonly offset: number;
}

function picturesOf({ targets, depth, width, height }: Draw): ColorTarget[] {
  return depth ? [...targets, { address: depth.address, format: DEPTH_FORMAT, width, height }] : [...targets];
}

/** One draw, and the objects that last as long. */
export class DrawLaunch {
  private readonly layout: Layout;
  private readonly cleanups: (() => void)[] = [];
  private readonly pictures: Staged[];
  private readonly indices: Staged | undefined;
  private readonly blocks: { readonly launch: number; readonly report: number }[];
  /** The bytes of the arena that the draw needs. */
  size: number;

  constructor(
    private readonly gpu: Gpu,
    private readonly draw: Draw,
    private readonly regions: readonly Region[],
  ) {
    if (!gpu.adapter.canDraw) throw new VulkanError(`${gpu.adapter.name} has no queue that can draw`);
    const { indices, vertexCount } = draw;
    this.layout = layOut(regions);
    this.size = this.layout.spansEnd;
    this.blocks = DRAW_STAGES.map(() => ({
      launch: this.reserve(4 * LaunchWord.Count),
      report: this.reserve(4 * ReportWord.Count),
    }));
    this.indices = indices && this.staged(indices.address, vertexCount * INDEX_BYTES[indices.format]);
    this.pictures = picturesOf(draw).map(({ address, format, width, height }) =>
      this.staged(address, width * height * targetFormat(format).bytes),
    );
  }

  /** Changes the regions in place, and returns each stage's report. */
  run(modules: DrawModules, arena: Arena, misses: readonly Miss[]): Uint32Array[] {
    const { gpu, draw, regions } = this;
    try {
      const resources = DRAW_STAGES.map((stage) => {
        const inputs = inputsOf(draw[stage], regions, missesOf(stage, misses));
        return this.owned(new ResourceSet(gpu, modules[stage].info.resources, inputs, regions));
      });
      this.fill(arena);
      this.submit(modules, resources, arena);
      for (const [n, set] of resources.entries()) set.throwMiss(DRAW_STAGES[n]);
      for (const [region, copy] of copiesOf(this.layout, arena)) region.bytes.set(copy);
      for (const set of resources) set.writeBack();
    } finally {
      for (const cleanUp of this.cleanups.reverse()) cleanUp();
    }
    for (const { bytes, offset } of this.pictures) bytes.set(arena.bytes.subarray(offset, offset + bytes.length));
    return this.blocks.map(({ report }) => arena.words(report, ReportWord.Count).slice());
  }

  private reserve(bytes: number): number {
    const offset = this.size;
    this.size += alignUp(Math.max(bytes, 1), ALIGNMENT);
    return offset;
  }

  private staged(address: number, length: number): Staged {
    const holds = (region: Region): boolean =>
      address >= region.address && address + length <= region.address + region.bytes.length;
    const region = this.regions.find(holds) as Region;
    const start = address - region.address;
    return { bytes: region.bytes.subarray(start, start + length), offset: this.reserve(length) };
  }

  private owned<T extends { destroy(): void }>(object: T): T {
    this.cleanups.push(() => object.destroy());
    return object;
  }

  private fill(arena: Arena): void {
    stageMemory(arena, this.layout);
    arena.bytes.fill(0, this.layout.spansEnd, this.size);
    for (const [n, stage] of DRAW_STAGES.entries()) writeLaunchBlock(arena, this.blocks[n].launch, this.draw[stage], 0);
    for (const { bytes, offset } of this.pictures) arena.bytes.set(bytes, offset);
    if (this.indices) arena.bytes.set(this.indices.bytes, this.indices.offset);
  }

  private bindingsOf(n: number, arena: Arena): Bindings {
    const bindings = this.owned(new Bindings(this.gpu, STAGE_FLAGS[n]));
    bindings.point(arena.buffer, {
      [Binding.Launch]: { offset: this.blocks[n].launch, range: LaunchWord.Count * 4 },
      [Binding.AddressTable]: { offset: Offset.AddressTable, range: this.layout.map.tableWords * 4 },
      [Binding.Report]: { offset: this.blocks[n].report, range: ReportWord.Count * 4 },
    });
    return bindings;
  }

  private submit(modules: DrawModules, resources: readonly ResourceSet[], arena: Arena): void {
    const { gpu, draw, pictures } = this;
    const { vk } = gpu;
    const attachments = picturesOf(draw).map((picture) => this.owned(new Attachment(gpu, picture)));
    const bindings = DRAW_STAGES.map((_, n) => this.bindingsOf(n, arena));
    const pSetLayouts = handles(...bindings.map(({ setLayout }) => setLayout), ...resources.map((set) => set.layout));
    const layout = gpu.create(
      vk.vkCreatePipelineLayout,
      pointerTo("VkPipelineLayoutCreateInfo", { setLayoutCount: pSetLayouts.length, pSetLayouts }),
    );
    this.cleanups.push(() => vk.vkDestroyPipelineLayout(gpu.handle, layout, null));
    const pipeline = createGraphicsPipeline(gpu, modules, draw, layout);
    this.cleanups.push(() => vk.vkDestroyPipeline(gpu.handle, pipeline, null));

    gpu.submit((commands) => {
      const sets = handles(...bindings.map(({ set }) => set), ...resources.map((set) => set.handle));
      arena.upload(commands, 0, this.size);
      for (const set of resources) set.upload(commands);
      gpu.barrier();
      for (const [n, attachment] of attachments.entries()) attachment.load(commands, arena.buffer, pictures[n].offset);
      gpu.barrier();
      vk.vkCmdBindPipeline(commands, Vk.PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      vk.vkCmdBindDescriptorSets(commands, Vk.PIPELINE_BIND_POINT_GRAPHICS, layout, 0, sets.length, sets, 0, null);
      this.render(commands, attachments, arena);
      gpu.barrier();
      for (const [n, attachment] of attachments.entries()) attachment.store(commands, arena.buffer, pictures[n].offset);
      gpu.barrier();
      arena.download(commands, this.layout.spansStart, this.size);
      for (const set of resources) set.download(commands);
    });
  }

  private render(commands: Handle, attachments: readonly Attachment[], arena: Arena): void {
    const { vk } = this.gpu;
    const { width, height, targets, depth, indices, vertexCount, instanceCount } = this.draw;
    const infos = attachments.map(({ renderingInfo }) => renderingInfo);
    const rendering = pointerTo("VkRenderingInfo", {
      renderArea: { extent: { width, height } },
      layerCount: 1,
      colorAttachmentCount: targets.length,
      pColorAttachments: pointerTo("VkRenderingAttachmentInfo", ...infos),
      pDepthAttachment: depth ? pointerTo("VkRenderingAttachmentInfo", infos[targets.length]) : null,
    });
    vk.vkCmdBeginRendering(commands, rendering);
    if (indices && this.indices) {
      const type = indices.format === "uint16" ? Vk.INDEX_TYPE_UINT16 : Vk.INDEX_TYPE_UINT32;
      vk.vkCmdBindIndexBuffer(commands, arena.buffer, this.indices.offset, type);
      vk.vkCmdDrawIndexed(commands, vertexCount, instanceCount, 0, 0, 0);
    } else vk.vkCmdDraw(commands, vertexCount, instanceCount, 0, 0);
    vk.vkCmdEndRendering(commands);
  }
}
