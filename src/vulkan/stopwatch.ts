import { type Handle, pointerTo } from "./api.js";
import { VulkanError } from "./error.js";
import type { Gpu } from "./gpu.js";
import { Vk } from "./registry.js";

/** Times repeats of some commands with the device's own clock. */
export class Stopwatch {
  private readonly pool: Handle;

  constructor(
    private readonly gpu: Gpu,
    private readonly runs: number,
  ) {
    const { adapter, vk } = gpu;
    if (!adapter.limits.timestampComputeAndGraphics) throw new VulkanError(`${adapter.name} has no timestamps`);
    const info = pointerTo("VkQueryPoolCreateInfo", { queryType: Vk.QUERY_TYPE_TIMESTAMP, queryCount: 2 * runs });
    this.pool = gpu.create(vk.vkCreateQueryPool, info);
  }

  /** While recording. No run overlaps another. */
  repeat(commands: Handle, record: () => void): void {
    const { gpu, pool } = this;
    gpu.vk.vkCmdResetQueryPool(commands, pool, 0, 2 * this.runs);
    for (let run = 0; run < this.runs; run++) {
      gpu.barrier();
      gpu.vk.vkCmdWriteTimestamp(commands, Vk.PIPELINE_STAGE_ALL_COMMANDS_BIT, pool, 2 * run);
      record();
      gpu.vk.vkCmdWriteTimestamp(commands, Vk.PIPELINE_STAGE_ALL_COMMANDS_BIT, pool, 2 * run + 1);
    }
  }

  /** How long each run took, once the commands have ended. */
  millis(): number[] {
    const { adapter, handle, vk } = this.gpu;
    const ticks = new BigUint64Array(2 * this.runs);
    const flags = Vk.QUERY_RESULT_64_BIT | Vk.QUERY_RESULT_WAIT_BIT;
    vk.vkGetQueryPoolResults(handle, this.pool, 0, ticks.length, ticks.byteLength, ticks, 8, flags);
    const millisPerTick = adapter.limits.timestampPeriod / 1e6;
    return Array.from({ length: this.runs }, (_, run) => Number(ticks[2 * run + 1] - ticks[2 * run]) * millisPerTick);
  }

  destroy(): void {
    this.gpu.vk.vkDestroyQueryPool(this.gpu.handle, this.pool, null);
  }
}
