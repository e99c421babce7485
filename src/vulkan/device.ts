import { hex } from "../guest/addresses.js";
import type { Draw } from "../guest/draw.js";
import type { Region } from "../guest/memory.js";
import type { Dispatch } from "../guest/shader.js";
import { TrapKind } from "../ir/access.js";
import type { Target } from "../ir/target.js";
import { formatPc } from "../isa/errors.js";
import type { Miss } from "../resources/plan.js";
import { ReportWord } from "../spirv/bindings.js";
import { type Adapter, chooseAdapter } from "./adapter.js";
import type { DeviceOptions } from "./deviceOptions.js";
import { DRAW_STAGES, DrawLaunch } from "./drawLauncher.js";
import { TrapError, VulkanError } from "./error.js";
import { Gpu } from "./gpu.js";
import type { DrawModules } from "./graphicsPipeline.js";
import { createInstance } from "./instance.js";
import { Launcher } from "./launcher.js";
import type { Module } from "./pipeline.js";
import { Finding, probeModule } from "./probeModule.js";
import { Vk } from "./registry.js";
import { Stopwatch } from "./stopwatch.js";

/** It holds a wave32 exactly and a wave64 in two halves, so no invocation idles. */
const BEST_SUBGROUP_SIZE = 32;

export interface Timing {
  /** The driver's own compile. */
  readonly pipelineMillis: number;
  /** By the device's clock. */
  readonly runMillis: readonly number[];
}

export interface Device {
  readonly name: string;
  /** Probed when it is first read. */
  readonly target: Target;
  /** Changes the regions in place. Throws `TrapError` if the module reports a trap, and `MissError` on a miss. */
  run(module: Module, dispatch: Dispatch, regions: readonly Region[], misses?: readonly Miss[]): void;
  /** The same, and then times `runs` more launches, whose results are dropped. */
  measure(module: Module, dispatch: Dispatch, regions: readonly Region[], runs: number): Timing;
  /** The same as `run` for a draw. Of its shaders, only the user data and code addresses are read. */
  draw(modules: DrawModules, draw: Draw, regions: readonly Region[], misses?: readonly Miss[]): void;
  close(): void;
}

function trapReason(report: Uint32Array, deviceName: string): string {
  const low = report[ReportWord.DetailLow];
  switch (report[ReportWord.Kind]) {
    case TrapKind.StrayAddress:
      return `stray address ${hex((report[ReportWord.DetailHigh] & 0xffff) * 2 ** 32 + low)}: the access lies in no region`;
    case TrapKind.UnknownTarget:
      return `jump to ${formatPc(low)}, which isn't among its known targets`;
    case TrapKind.GuestTrap:
      return "the program trapped";
    case TrapKind.CutLoop:
      return `${deviceName} ended a loop early; use a newer driver or the interpreter`;
    default:
      return `trap of unknown kind ${report[ReportWord.Kind]}`;
  }
}

function findTarget({ features, limits, subgroups, specialValues, type }: Adapter, launcher: Launcher): Target {
  const float64 = features.has("shaderFloat64");
  const { module, userData } = probeModule(float64);
  const [findings] = launcher.launch(module, { workgroups: [1, 1, 1], userData, codeAddress: 0 }, []);
  const found = (finding: Finding): boolean => (findings & finding) !== 0;
  return {
    subgroupSize: Math.min(Math.max(BEST_SUBGROUP_SIZE, subgroups.least), subgroups.most),
    maxWorkgroupBytes: limits.maxComputeSharedMemorySize,
    maxWorkgroupInvocations: limits.maxComputeWorkGroupInvocations,
    float64,
    atomics64: features.has("shaderBufferInt64Atomics"),
    fusedFma32: found(Finding.Fused32),
    fusedFma64: found(Finding.Fused64),
    denormals32: found(Finding.Denormals32),
    denormals64: found(Finding.Denormals64),
    ...specialValues,
    // Lavapipe 26 gets it right for uniform values, which are all that the probe has.
    emulatesRounding32: type === Vk.PHYSICAL_DEVICE_TYPE_CPU && subgroups.least >= 16,
    // It happens where a subgroup's values fill more than one of the processor's vectors, as eight doubles do in AVX2.
    emulatesRounding64: type === Vk.PHYSICAL_DEVICE_TYPE_CPU,
    unalignedAccess: type === Vk.PHYSICAL_DEVICE_TYPE_CPU,
    cutsLoops: !found(Finding.WholeLoops),
    // Whether this shows depends on the driver's optimiser, so the other mark of an old lavapipe stands in for a probe.
    losesLoopValues: !found(Finding.WholeLoops),
    fencesWait: !found(Finding.WholeLoops),
    helpersLoadZeros: !found(Finding.WholeLoops),
    losesLinearVaryings: type === Vk.PHYSICAL_DEVICE_TYPE_CPU,
    // Seen in lavapipe 26. A crash can't be probed for.
    loadsInSkippedBranches: type === Vk.PHYSICAL_DEVICE_TYPE_CPU,
    shiftsToPack: type === Vk.PHYSICAL_DEVICE_TYPE_CPU && subgroups.least >= 16,
  };
}

/** Throws `VulkanError` if there is no usable device. */
export function openDevice(options: DeviceOptions = {}): Device {
  const messages: string[] = [];
  const instance = createInstance(options.validate ? (message) => messages.push(message) : undefined);
  let gpu: Gpu;
  try {
    gpu = new Gpu(instance.vk, chooseAdapter(instance, options.device));
  } catch (error) {
    instance.close();
    throw error;
  }
  const { adapter } = gpu;
  const launcher = new Launcher(gpu);
  let target: Target | undefined;
  let isOpen = true;

  function throwMessages(): void {
    if (messages.length > 0) throw new VulkanError(`the validation layer reports:\n${messages.splice(0).join("\n")}`);
  }

  /** The layer's messages say more than the failure that they lead to, so they take its place. */
  function validated<T>(action: () => T): T {
    if (!isOpen) throw new VulkanError("the device is closed");
    try {
      return action();
    } finally {
      throwMessages();
    }
  }

  function throwTrap(report: Uint32Array): void {
    if (report[ReportWord.Kind] !== 0) throw new TrapError(report[ReportWord.Pc], trapReason(report, adapter.name));
  }

  return {
    name: adapter.name,
    get target(): Target {
      target ??= validated(() => findTarget(adapter, launcher));
      return target;
    },
    run(module: Module, dispatch: Dispatch, regions: readonly Region[], misses?: readonly Miss[]): void {
      throwTrap(validated(() => launcher.launch(module, dispatch, regions, misses)));
    },
    measure(module: Module, dispatch: Dispatch, regions: readonly Region[], runs: number): Timing {
      return validated(() => {
        const stopwatch = new Stopwatch(gpu, runs);
        try {
          throwTrap(launcher.launch(module, dispatch, regions, [], stopwatch));
          return { pipelineMillis: launcher.pipelineMillis, runMillis: stopwatch.millis() };
        } finally {
          stopwatch.destroy();
        }
      });
    },
    draw(modules: DrawModules, draw: Draw, regions: readonly Region[], misses: readonly Miss[] = []): void {
      const reports = validated(() => {
        const launch = new DrawLaunch(gpu, draw, regions);
        return launch.run(modules, launcher.arenaOf(launch.size), misses);
      });
      for (const [n, report] of reports.entries()) {
        if (report[ReportWord.Kind] === 0) continue;
        throw new TrapError(report[ReportWord.Pc], trapReason(report, adapter.name), DRAW_STAGES[n]);
      }
    },
    close(): void {
      if (!isOpen) return;
      isOpen = false;
      launcher.destroy();
      gpu.destroy();
      instance.close();
      throwMessages();
    },
  };
}
