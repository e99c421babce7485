import { threadCount } from "../guest/computeRegisters.js";
import { ADDRESS_TABLE_VERSION, Binding, MODULE_FORMAT_VERSION, type ModuleInfo } from "../spirv/bindings.js";
import type { Adapter } from "./adapter.js";
import { created, type Handle, handles, pointerTo, struct } from "./api.js";
import { VulkanError } from "./error.js";
import type { Gpu } from "./gpu.js";
import { Vk } from "./registry.js";

export interface Module {
  readonly spirv: Uint32Array;
  readonly info: ModuleInfo;
}

export interface BufferRange {
  readonly offset: number;
  readonly range: number;
}

const DESCRIPTOR_TYPES: readonly (readonly [Binding, Vk])[] = [
  [Binding.Launch, Vk.DESCRIPTOR_TYPE_UNIFORM_BUFFER],
  [Binding.AddressTable, Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER],
  [Binding.Report, Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER],
];

/** The descriptor set that every module declares. */
export class Bindings {
  readonly setLayout: Handle;
  private readonly pool: Handle;
  readonly set: Handle;

  constructor(
    private readonly gpu: Gpu,
    stageFlags: Vk = Vk.SHADER_STAGE_COMPUTE_BIT,
  ) {
    const { vk } = gpu;
    const count = DESCRIPTOR_TYPES.length;
    const bindings = DESCRIPTOR_TYPES.map(([binding, descriptorType]) => ({
      binding,
      descriptorType,
      descriptorCount: 1,
      stageFlags,
    }));
    this.setLayout = gpu.create(
      vk.vkCreateDescriptorSetLayout,
      pointerTo("VkDescriptorSetLayoutCreateInfo", {
        bindingCount: count,
        pBindings: pointerTo("VkDescriptorSetLayoutBinding", ...bindings),
      }),
    );
    const pSetLayouts = handles(this.setLayout);
    const sizes = DESCRIPTOR_TYPES.map(([, type]) => ({ type, descriptorCount: 1 }));
    this.pool = gpu.create(
      vk.vkCreateDescriptorPool,
      pointerTo("VkDescriptorPoolCreateInfo", {
        maxSets: 1,
        poolSizeCount: count,
        pPoolSizes: pointerTo("VkDescriptorPoolSize", ...sizes),
      }),
    );
    const setInfo = pointerTo("VkDescriptorSetAllocateInfo", {
      descriptorPool: this.pool,
      descriptorSetCount: 1,
      pSetLayouts,
    });
    this.set = created((result) => vk.vkAllocateDescriptorSets(gpu.handle, setInfo, result));
  }

  point(buffer: Handle, ranges: Readonly<Record<Binding, BufferRange>>): void {
    const writes = DESCRIPTOR_TYPES.map(([binding, descriptorType]) => ({
      dstSet: this.set,
      dstBinding: binding,
      descriptorCount: 1,
      descriptorType,
      pBufferInfo: pointerTo("VkDescriptorBufferInfo", { buffer, ...ranges[binding] }),
    }));
    const { vk, handle } = this.gpu;
    vk.vkUpdateDescriptorSets(handle, writes.length, pointerTo("VkWriteDescriptorSet", ...writes), 0, null);
  }

  destroy(): void {
    const { vk, handle } = this.gpu;
    vk.vkDestroyDescriptorPool(handle, this.pool, null);
    vk.vkDestroyDescriptorSetLayout(handle, this.setLayout, null);
  }
}

/** What a module needs that the device lacks. */
function shortcomings(info: ModuleInfo, { features, limits, subgroups }: Adapter): string[] {
  const { localSize, subgroupSize } = info;
  const lacking = info.features.filter((feature) => !features.has(feature));
  const invocations = threadCount(localSize);
  const isTooLong = localSize.some((size, axis) => size > limits.maxComputeWorkGroupSize[axis]);
  if (isTooLong || invocations > limits.maxComputeWorkGroupInvocations) {
    lacking.push(`workgroups of ${localSize.join(" × ")}`);
  }
  if (subgroupSize === null) return lacking;
  if (subgroupSize < subgroups.least || subgroupSize > subgroups.most) lacking.push(`subgroups of ${subgroupSize}`);
  if (invocations > subgroupSize * subgroups.maxPerWorkgroup) {
    lacking.push(`${invocations / subgroupSize} subgroups in a workgroup`);
  }
  return lacking;
}

export function checkModule(info: ModuleInfo, adapter: Adapter): void {
  if (info.version !== MODULE_FORMAT_VERSION || info.addressTableVersion !== ADDRESS_TABLE_VERSION) {
    throw new VulkanError("the module was compiled for another version of the host interface; compile it again");
  }
  const lacking = shortcomings(info, adapter);
  if (lacking.length > 0) throw new VulkanError(`the module needs ${lacking.join(", ")}, which ${adapter.name} lacks`);
}

export function createPipeline(gpu: Gpu, { spirv, info }: Module, layout: Handle): Handle {
  const { vk, adapter } = gpu;
  checkModule(info, adapter);

  const module = gpu.create(
    vk.vkCreateShaderModule,
    pointerTo("VkShaderModuleCreateInfo", { codeSize: spirv.byteLength, pCode: spirv }),
  );
  const requiredSubgroupSize = info.subgroupSize;
  const stage = struct("VkPipelineShaderStageCreateInfo", {
    pNext:
      requiredSubgroupSize !== null && adapter.subgroups.canRequire
        ? pointerTo("VkPipelineShaderStageRequiredSubgroupSizeCreateInfo", { requiredSubgroupSize })
        : null,
    flags: requiredSubgroupSize === null ? 0 : Vk.PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
    stage: Vk.SHADER_STAGE_COMPUTE_BIT,
    module,
    pName: info.entryPoint,
  });
  try {
    const pipelineInfo = pointerTo("VkComputePipelineCreateInfo", { stage, layout });
    return created((result) => vk.vkCreateComputePipelines(gpu.handle, 0, 1, pipelineInfo, null, result));
  } finally {
    vk.vkDestroyShaderModule(gpu.handle, module, null);
  }
}
