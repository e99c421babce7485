import { DEPTH_COMPARES, type Draw, type Topology } from "../guest/draw.js";
import { DEPTH_FORMAT } from "../guest/targetFormats.js";
import { created, type Handle, pointerTo } from "./api.js";
import { ATTACHMENT_FORMATS } from "./attachmentFormats.js";
import type { Gpu } from "./gpu.js";
import { checkModule, type Module } from "./pipeline.js";
import { Vk } from "./registry.js";

export interface DrawModules {
  readonly vertex: Module & { readonly geometry?: Uint32Array };
  readonly pixel: Module;
}

const ALL_CHANNELS = 0b1111;

const TOPOLOGIES: Readonly<Record<Topology, Vk>> = {
  "point-list": Vk.PRIMITIVE_TOPOLOGY_POINT_LIST,
  "line-list": Vk.PRIMITIVE_TOPOLOGY_LINE_LIST,
  "line-strip": Vk.PRIMITIVE_TOPOLOGY_LINE_STRIP,
  "triangle-list": Vk.PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
  "triangle-strip": Vk.PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
};

function fixedState({ width, height, topology, indices, targets, depth }: Draw, { info }: Module): object {
  const writeMasks = targets.map((_, n) => ({ colorWriteMask: info.draw?.targets?.[n] ? ALL_CHANNELS : 0 }));
  return {
    pNext: pointerTo("VkPipelineRenderingCreateInfo", {
      colorAttachmentCount: targets.length,
      pColorAttachmentFormats: Int32Array.from(targets, ({ format }) => ATTACHMENT_FORMATS[format]),
      depthAttachmentFormat: depth ? ATTACHMENT_FORMATS[DEPTH_FORMAT] : 0,
    }),
    pVertexInputState: pointerTo("VkPipelineVertexInputStateCreateInfo", {}),
    pInputAssemblyState: pointerTo("VkPipelineInputAssemblyStateCreateInfo", {
      topology: TOPOLOGIES[topology],
      primitiveRestartEnable: Number(indices !== undefined && topology.endsWith("strip")),
    }),
    pViewportState: pointerTo("VkPipelineViewportStateCreateInfo", {
      viewportCount: 1,
      pViewports: pointerTo("VkViewport", { width, height, maxDepth: 1 }),
      scissorCount: 1,
      pScissors: pointerTo("VkRect2D", { extent: { width, height } }),
    }),
    pRasterizationState: pointerTo("VkPipelineRasterizationStateCreateInfo", {
      frontFace: Vk.FRONT_FACE_COUNTER_CLOCKWISE,
      lineWidth: 1,
    }),
    pMultisampleState: pointerTo("VkPipelineMultisampleStateCreateInfo", {
      rasterizationSamples: Vk.SAMPLE_COUNT_1_BIT,
    }),
    pDepthStencilState: pointerTo("VkPipelineDepthStencilStateCreateInfo", {
      depthTestEnable: Number(depth !== undefined),
      depthWriteEnable: Number(depth?.write ?? false),
      // Vulkan numbers the comparisons in the same order.
      depthCompareOp: DEPTH_COMPARES.indexOf(depth?.compare ?? "always"),
    }),
    pColorBlendState: pointerTo("VkPipelineColorBlendStateCreateInfo", {
      attachmentCount: targets.length,
      pAttachments: pointerTo("VkPipelineColorBlendAttachmentState", ...writeMasks),
    }),
  };
}

export function createGraphicsPipeline(gpu: Gpu, { vertex, pixel }: DrawModules, draw: Draw, layout: Handle): Handle {
  const { vk } = gpu;
  for (const { info } of [vertex, pixel]) checkModule(info, gpu.adapter);
  const sources: [Vk, Uint32Array | undefined, string][] = [
    [Vk.SHADER_STAGE_VERTEX_BIT, vertex.spirv, vertex.info.entryPoint],
    [Vk.SHADER_STAGE_GEOMETRY_BIT, vertex.geometry, vertex.info.entryPoint],
    [Vk.SHADER_STAGE_FRAGMENT_BIT, pixel.spirv, pixel.info.entryPoint],
  ];
  const stages: { stage: Vk; module: Handle; pName: string }[] = [];
  try {
    for (const [stage, spirv, pName] of sources) {
      if (spirv === undefined) continue;
      const moduleInfo = pointerTo("VkShaderModuleCreateInfo", { codeSize: spirv.byteLength, pCode: spirv });
      stages.push({ stage, module: gpu.create(vk.vkCreateShaderModule, moduleInfo), pName });
    }
    const pipelineInfo = pointerTo("VkGraphicsPipelineCreateInfo", {
      ...fixedState(draw, pixel),
      stageCount: stages.length,
      pStages: pointerTo("VkPipelineShaderStageCreateInfo", ...stages),
      layout,
    });
    return created((result) => vk.vkCreateGraphicsPipelines(gpu.handle, 0, 1, pipelineInfo, null, result));
  } finally {
    for (const { module } of stages) vk.vkDestroyShaderModule(gpu.handle, module, null);
  }
}
