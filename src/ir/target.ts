export type FloatLevel = "fast" | "exact";

/** What a Vulkan device has, and which workarounds it needs. A module is right on any device that its target fits. */
export interface Target {
  /** A power of two from 4 to 64. */
  readonly subgroupSize: number;
  readonly maxWorkgroupBytes: number;
  readonly maxWorkgroupInvocations: number;
  /** `shaderFloat64`. */
  readonly float64: boolean;
  /** `shaderBufferInt64Atomics`. */
  readonly atomics64: boolean;
  /** GLSL's `Fma` rounds once. */
  readonly fusedFma32: boolean;
  readonly fusedFma64: boolean;
  /** Arithmetic keeps denormal inputs and results. Otherwise it may or may not flush them. */
  readonly denormals32: boolean;
  readonly denormals64: boolean;
  /** `shaderSignedZeroInfNanPreserveFloat32` and `64`. Unless a module asks for that, a driver may take x - x for 0. */
  readonly specialValues32: boolean;
  readonly specialValues64: boolean;
  /** The driver may only imitate `RoundEven`, `Floor`, `Ceil` and `Trunc`, and then errs on ties, zeros or large numbers. */
  readonly emulatesRounding32: boolean;
  readonly emulatesRounding64: boolean;
  /** Loads and stores through device addresses work at any alignment. */
  readonly unalignedAccess: boolean;
  /** The driver silently ends loops after some number of trips, so the module checks for that. */
  readonly cutsLoops: boolean;
  /** An invocation that leaves a loop before the others may lose what it computed there, so a subgroup stays together. */
  readonly losesLoopValues: boolean;
  /** The driver crashes on a bit cast from two words to 64 bits, so the module shifts them together. */
  readonly shiftsToPack: boolean;
  /** Clipping can turn a `NoPerspective` varying into NaNs, so the module passes it times w, with perspective. */
  readonly losesLinearVaryings: boolean;
  /** A memory barrier of device scope waits like a workgroup's. Its memory is coherent, so the module uses subgroup scope. */
  readonly fencesWait: boolean;
  /** A load from a uniform address may happen even in a branch that no invocation takes. */
  readonly loadsInSkippedBranches: boolean;
  /** A helper pixel reads zeros from buffers, so the covered pixels of its quad load for it. */
  readonly helpersLoadZeros: boolean;
}

/** A desktop GPU with subgroups of 32. */
export const DEFAULT_TARGET: Target = {
  subgroupSize: 32,
  maxWorkgroupBytes: 32768,
  maxWorkgroupInvocations: 1024,
  float64: true,
  atomics64: true,
  fusedFma32: true,
  fusedFma64: true,
  denormals32: false,
  denormals64: true,
  specialValues32: true,
  specialValues64: true,
  emulatesRounding32: false,
  emulatesRounding64: false,
  unalignedAccess: false,
  cutsLoops: false,
  losesLoopValues: false,
  shiftsToPack: false,
  losesLinearVaryings: false,
  fencesWait: false,
  loadsInSkippedBranches: false,
  helpersLoadZeros: false,
};

/** Where a module keeps the guest's LDS and scratch. */
export interface HostMemory {
  /** The lanes that an invocation carries. */
  readonly slots: number;
  /** The launch block's user data, with what continues it for a kernel. */
  readonly userDataWords: number;
  /** The host's arrays. Zero where one isn't needed, or its memory is in the workgroup buffer. */
  readonly workgroupWords: number;
  readonly privateWords: number;
  /** Each workgroup's share of a buffer in device memory: LDS first, then from `scratchOffset` the lanes' scratch. */
  readonly workgroupBufferBytes: number;
  readonly scratchOffset: number;
}
