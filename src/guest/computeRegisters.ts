/** What the registers that launch a compute shader mean. Kernel descriptors hold the same ones. */

import { InputError } from "../isa/errors.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import type { Axis, ComputeShader, EntrySgpr, Program, Size3 } from "./shader.js";

export const MAX_LDS_BYTES = 0x1_0000;
export const LDS_GRANULE = 512;
export const MAX_WORKGROUP_THREADS = 1024;
export const MAX_USER_SGPRS = 31;
/** A lane's scratch where no register gives its size. */
export const DEFAULT_SCRATCH_BYTES = 1024;

export interface ProgramResources {
  readonly rsrc1: number;
  readonly rsrc2: number;
  readonly rsrc3: number;
}

/** 256 VGPRs, and the float mode of most games: f32 denormals flushed, the others kept, DX10_CLAMP on, IEEE off. */
export const DEFAULT_RSRC1 = 0x002c_003f;

const AXES: readonly Axis[] = [0, 1, 2];

export function field(register: number, high: number, low: number): number {
  return (register >>> low) & ((1 << (high - low + 1)) - 1);
}

/** The given user SGPRs, three workgroup ids, three thread ids and all of the LDS. */
export function defaultRsrc2(userSgprs: number): number {
  return (userSgprs << 1) | (0b111 << 7) | (2 << 11) | ((MAX_LDS_BYTES / LDS_GRANULE) << 15);
}

export function usesScratch(rsrc2: number): boolean {
  return field(rsrc2, 0, 0) === 1;
}

export function userSgprCount(rsrc2: number): number {
  return field(rsrc2, 5, 1);
}

export function ldsBytesOf(rsrc2: number): number {
  return field(rsrc2, 23, 15) * LDS_GRANULE;
}

/** `COMPUTE_TMPRING_SIZE` gives a wave's scratch in KiB. */
export function scratchBytesOf(tmpringSize: number, { wave }: Architecture): number {
  return (field(tmpringSize, 24, 12) * 1024) / wave;
}

export function modeOf(rsrc1: number, architecture: Architecture, overflowBit: number = 26): number {
  const floatMode = field(rsrc1, 19, 12);
  const dx10Clamp = field(rsrc1, 21, 21);
  const ieee = field(rsrc1, 23, 23);
  const fp16Overflow = isGcn(architecture) ? 0 : field(rsrc1, overflowBit, overflowBit);
  return floatMode | (dx10Clamp << 8) | (ieee << 9) | (fp16Overflow << 23);
}

function systemSgprs(rsrc2: number): EntrySgpr[] {
  const enabledAxes = AXES.filter((axis) => field(rsrc2, 7 + axis, 7 + axis) === 1);
  const sgprs = enabledAxes.map((axis): EntrySgpr => ({ kind: "workgroupId", axis }));
  if (field(rsrc2, 10, 10) === 1) sgprs.push({ kind: "workgroupInfo" });
  if (usesScratch(rsrc2)) sgprs.push({ kind: "constant", bits: 0 });
  return sgprs;
}

export function vgprCounts(
  rsrc1: number,
  sharedEights: number,
  { processor, wave }: Architecture,
): Pick<Program, "vgprs" | "sharedVgprs"> {
  const vgprs = Math.min(256, (field(rsrc1, 5, 0) + 1) * (wave === 32 ? 8 : 4));
  const canShare = wave === 64 && processor.family !== "gfx7";
  return { vgprs, sharedVgprs: canShare ? Math.min(256 - vgprs, sharedEights * 8) : 0 };
}

type RegisterState = Pick<ComputeShader, "stage" | "sgprs" | "threadIdAxes" | "vgprs" | "sharedVgprs" | "mode">;

/** The registers that a wave has and starts with. The system's SGPRs follow the user's. */
export function registerState(
  { rsrc1, rsrc2, rsrc3 }: ProgramResources,
  architecture: Architecture,
  userSgprs: readonly EntrySgpr[],
): RegisterState {
  const user = Array.from(
    { length: userSgprCount(rsrc2) },
    (_, index): EntrySgpr => userSgprs[index] ?? { kind: "constant", bits: 0 },
  );
  return {
    stage: "compute",
    sgprs: [...user, ...systemSgprs(rsrc2)],
    threadIdAxes: Math.min(3, field(rsrc2, 12, 11) + 1),
    ...vgprCounts(rsrc1, field(rsrc3, 3, 0), architecture),
    mode: modeOf(rsrc1, architecture),
  };
}

export function threadCount([x, y, z]: Size3): number {
  return x * y * z;
}

/** Refuses what no processor could launch. */
export function checkLaunchable(shader: ComputeShader): ComputeShader {
  const { workgroupSize, ldsBytes } = shader;
  const isSize = workgroupSize.length === 3 && workgroupSize.every((size) => Number.isInteger(size) && size > 0);
  if (!isSize || threadCount(workgroupSize) > MAX_WORKGROUP_THREADS) {
    throw new InputError(`a workgroup has 1 to ${MAX_WORKGROUP_THREADS} threads, not ${workgroupSize.join(" × ")}`);
  }
  if (ldsBytes > MAX_LDS_BYTES) {
    throw new InputError(`a workgroup has at most ${MAX_LDS_BYTES} bytes of LDS, but this one needs ${ldsBytes}`);
  }
  return shader;
}
