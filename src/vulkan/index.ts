/** `wavelift/vulkan`: runs jobs on a Vulkan device, in this process. It needs Node. */

import type { Target } from "../ir/target.js";
import { runCopy } from "../library/handles.js";
import { checkDeviceOptions, checkTranslationOptions } from "../library/options.js";
import type { Job, RunResult, TranslationOptions } from "../library/types.js";
import { openDevice as open } from "./device.js";
import type { DeviceOptions } from "./deviceOptions.js";
import { runJobOn } from "./runJob.js";

export { VulkanError } from "./error.js";
export type { DeviceOptions };

export interface Device {
  readonly name: string;
  /** What the device has and how it computes: the `target` to compile for. */
  readonly target: Target;
  /** Compiles the job for this device, runs it and waits for its end. */
  run(job: Job, options?: TranslationOptions): RunResult;
  close(): void;
}

/** Throws `VulkanError` if there is no usable device. */
export function openDevice(options: DeviceOptions = {}): Device {
  const device = open(checkDeviceOptions(options));
  return {
    name: device.name,
    get target(): Target {
      return device.target;
    },
    run: (job, translation = {}) =>
      runCopy(job, (copy) => runJobOn(device, copy, checkTranslationOptions(translation))),
    close: () => device.close(),
  };
}
