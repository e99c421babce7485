/** Launches modules by the contract in bindings.ts, with all that a launch needs in one buffer. */

import { alignUp, highWord, lowWord } from "../guest/addresses.js";
import { continuedWords } from "../guest/argumentBlock.js";
import { threadCount } from "../guest/computeRegisters.js";
import type { Region } from "../guest/memory.js";
import type { Dispatch } from "../guest/shader.js";
import { InputError } from "../isa/errors.js";
import type { Miss } from "../resources/plan.js";
import { ADDRESS_TABLE_VERSION, Binding, LaunchWord, ReportWord } from "../spirv/bindings.js";
import { type AddressMap, mapAddresses, type Span, writeAddressTable } from "./addressTable.js";
import { type Handle, handles, pointerTo } from "./api.js";
import { Arena } from "./arena.js";
import type { Gpu } from "./gpu.js";
import { gridParts, largestPart } from "./gridParts.js";
import { continueUserData } from "./kernelWindows.js";
import { Bindings, createPipeline, type Module } from "./pipeline.js";
import { Vk } from "./registry.js";
import { inputsOf } from "./resources/misses.js";
import { ResourceSet } from "./resources/resourceSet.js";
import type { Stopwatch } from "./stopwatch.js";

/** The most that any device asks of a descriptor's offset. */
export const ALIGNMENT = 256;
const MAX_WORKGROUP_BUFFER_BYTES = 64 << 20;
const MAX_USER_DATA = LaunchWord.Count - LaunchWord.UserData;

/** The arena's fixed places. The spans follow the address table, and the workgroup buffer follows them. */
export const enum Offset {
  Report = 0,
  ZeroPage = 0x100,
  Sink = 0x200,
  Launch = 0x300,
  AddressTable = 0x1000,
}

export interface Layout {
  readonly map: AddressMap;
  readonly spanOffsets: ReadonlyMap<Span, number>;
  readonly spansStart: number;
  readonly spansEnd: number;
}

export function layOut(regions: readonly Region[]): Layout {
  const map = mapAddresses(regions);
  const spansStart = alignUp(Offset.AddressTable + map.tableWords * 4, ALIGNMENT);
  const spanOffsets = new Map<Span, number>();
  let spansEnd = spansStart;
  for (const span of map.spans) {
    const offset = spansEnd + (span.start % ALIGNMENT);
    spanOffsets.set(span, offset);
    spansEnd = alignUp(offset + span.end - span.start, ALIGNMENT);
  }
  return { map, spanOffsets, spansStart, spansEnd };
}

export function* copiesOf({ spanOffsets }: Layout, arena: Arena): Generator<[region: Region, copy: Uint8Array]> {
  for (const [span, spanOffset] of spanOffsets) {
    for (const region of span.regions) {
      const offset = spanOffset + region.address - span.start;
      yield [region, arena.bytes.subarray(offset, offset + region.bytes.length)];
    }
  }
}

export function writeLaunchBlock(
  arena: Arena,
  at: number,
  { codeAddress, userData }: Omit<Dispatch, "workgroups">,
  bufferOffset: number,
): void {
  if (userData.length > MAX_USER_DATA) {
    throw new InputError(`a launch has at most ${MAX_USER_DATA} words of user data, not ${userData.length}`);
  }
  const block = arena.words(at, LaunchWord.Count);
  const point = (word: LaunchWord, offset: number): void => {
    const address = arena.deviceAddress + BigInt(offset);
    block.set([Number(address & 0xffff_ffffn), Number(address >> 32n)], word);
  };
  point(LaunchWord.ZeroPage, Offset.ZeroPage);
  point(LaunchWord.Sink, Offset.Sink);
  point(LaunchWord.WorkgroupBuffer, bufferOffset);
  block.set([lowWord(codeAddress), highWord(codeAddress)], LaunchWord.CodeAddress);
  block[LaunchWord.TableVersion] = ADDRESS_TABLE_VERSION;
  block.set(userData, LaunchWord.UserData);
}

function deviceAddressOf(arena: Arena, { spanOffsets }: Layout, span: Span): bigint {
  return arena.deviceAddress + BigInt(spanOffsets.get(span) as number);
}

export function stageMemory(arena: Arena, layout: Layout): void {
  const { map, spansStart, spansEnd } = layout;
  arena.bytes.fill(0, 0, Offset.AddressTable);
  arena.bytes.fill(0, spansStart, spansEnd);
  writeAddressTable(
    map,
    (span) => deviceAddressOf(arena, layout, span),
    arena.words(Offset.AddressTable, map.tableWords),
  );
  for (const [region, copy] of copiesOf(layout, arena)) copy.set(region.bytes);
}

export class Launcher {
  private readonly bindings: Bindings;
  private arena: Arena | undefined;
  /** Kept, since a module is often run several times in a row. */
  private last: { readonly spirv: Uint32Array; readonly pipeline: Handle } | undefined;
  /** How long the driver took over the last pipeline. */
  pipelineMillis = 0;

  constructor(private readonly gpu: Gpu) {
    this.bindings = new Bindings(gpu);
  }

  /** Changes the regions in place, and returns the report. A stopwatch times more runs, whose results are dropped. */
  launch(
    module: Module,
    dispatch: Dispatch,
    regions: readonly Region[],
    misses?: readonly Miss[],
    stopwatch?: Stopwatch,
  ): Uint32Array {
    const { gpu } = this;
    const resources = new ResourceSet(gpu, module.info.resources, inputsOf(dispatch, regions, misses), regions);
    let layout: Handle | undefined;
    try {
      const pSetLayouts = handles(this.bindings.setLayout, resources.layout);
      layout = gpu.create(
        gpu.vk.vkCreatePipelineLayout,
        pointerTo("VkPipelineLayoutCreateInfo", { setLayoutCount: 2, pSetLayouts }),
      );
      return this.dispatch(module, dispatch, regions, resources, layout, stopwatch);
    } finally {
      if (layout !== undefined) gpu.vk.vkDestroyPipelineLayout(gpu.handle, layout, null);
      resources.destroy();
    }
  }

  private dispatch(
    module: Module,
    dispatch: Dispatch,
    regions: readonly Region[],
    resources: ResourceSet,
    pipelineLayout: Handle,
    stopwatch: Stopwatch | undefined,
  ): Uint32Array {
    const { gpu, bindings } = this;
    const { vk } = gpu;
    const { workgroupBufferBytes } = module.info;
    const { workgroups } = dispatch;
    const pipeline = this.pipelineFor(module, pipelineLayout);
    const layout = layOut(regions);
    const { spansStart, spansEnd } = layout;
    const limits = gpu.adapter.limits.maxComputeWorkGroupCount;
    const most = module.info.gds?.inOrder ? 1 : MAX_WORKGROUP_BUFFER_BYTES / workgroupBufferBytes;
    const part = largestPart(workgroups, limits, most);
    const bufferBytes = alignUp(threadCount(part) * workgroupBufferBytes, 4);
    const arena = this.arenaOf(spansEnd + bufferBytes);

    stageMemory(arena, layout);
    writeLaunchBlock(arena, Offset.Launch, dispatch, spansEnd);
    const block = module.info.arguments;
    const launchBlock = arena.words(Offset.Launch, LaunchWord.UserData + continuedWords(block));
    if (block) {
      const userData = launchBlock.subarray(LaunchWord.UserData);
      continueUserData(userData, block, dispatch, regions, layout.map.spans, (span) =>
        deviceAddressOf(arena, layout, span),
      );
    }
    bindings.point(arena.buffer, {
      [Binding.Launch]: { offset: Offset.Launch, range: launchBlock.byteLength },
      [Binding.AddressTable]: { offset: Offset.AddressTable, range: layout.map.tableWords * 4 },
      [Binding.Report]: { offset: Offset.Report, range: ReportWord.Count * 4 },
    });
    const isInParts = part.some((size, axis) => size < workgroups[axis]);
    const dispatchGrid = (commands: Handle): void => {
      for (const { first, size } of gridParts(workgroups, part)) {
        if (isInParts || bufferBytes > 0) {
          gpu.barrier();
          const firstOffset = Offset.Launch + LaunchWord.FirstWorkgroup * 4;
          vk.vkCmdUpdateBuffer(commands, arena.buffer, firstOffset, first.length * 4, Uint32Array.from(first));
          if (bufferBytes > 0) vk.vkCmdFillBuffer(commands, arena.buffer, spansEnd, bufferBytes, 0);
          gpu.barrier();
        }
        vk.vkCmdDispatch(commands, ...size);
      }
    };
    gpu.submit((commands) => {
      arena.upload(commands, 0, spansEnd);
      resources.upload(commands);
      const point = Vk.PIPELINE_BIND_POINT_COMPUTE;
      vk.vkCmdBindPipeline(commands, point, pipeline);
      vk.vkCmdBindDescriptorSets(
        commands,
        point,
        pipelineLayout,
        0,
        2,
        handles(bindings.set, resources.handle),
        0,
        null,
      );
      gpu.barrier();
      dispatchGrid(commands);
      gpu.barrier();
      arena.download(commands, Offset.Report, Offset.Report + ReportWord.Count * 4);
      if (spansEnd > spansStart) arena.download(commands, spansStart, spansEnd);
      resources.download(commands);
      stopwatch?.repeat(commands, () => dispatchGrid(commands));
    });
    resources.throwMiss();
    for (const [region, copy] of copiesOf(layout, arena)) region.bytes.set(copy);
    resources.writeBack();
    return arena.words(Offset.Report, ReportWord.Count).slice();
  }

  destroy(): void {
    this.dropPipeline();
    this.arena?.destroy();
    this.bindings.destroy();
  }

  private pipelineFor(module: Module, layout: Handle): Handle {
    if (this.last?.spirv !== module.spirv) {
      this.dropPipeline();
      const start = performance.now();
      this.last = { spirv: module.spirv, pipeline: createPipeline(this.gpu, module, layout) };
      this.pipelineMillis = performance.now() - start;
    }
    return this.last.pipeline;
  }

  private dropPipeline(): void {
    if (this.last) this.gpu.vk.vkDestroyPipeline(this.gpu.handle, this.last.pipeline, null);
    this.last = undefined;
  }

  arenaOf(size: number): Arena {
    if (this.arena && this.arena.bytes.length < size) {
      this.arena.destroy();
      this.arena = undefined;
    }
    this.arena ??= new Arena(this.gpu, size);
    return this.arena;
  }
}
