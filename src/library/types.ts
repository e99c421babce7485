/** The library's own types. */

import type { Assumption, Overrides } from "../formats/contents.js";
import type { Alignment } from "../guest/shader.js";
import type { FloatLevel, Target } from "../ir/target.js";
import type { Plan, PlanInputs } from "../resources/plan.js";
import type { ModuleInfo } from "../spirv/bindings.js";

export interface ArchOptions {
  /** LLVM's name of the processor, such as `gfx1030`. */
  readonly arch: string;
  readonly wave: 32 | 64;
}

/** Code and the state that it starts with. Only the library's functions make one. */
export interface Shader extends ArchOptions {
  readonly stage: "compute" | "vertex" | "pixel";
}

export interface ShaderOptions extends ArchOptions {
  readonly workgroupSize: readonly [x: number, y: number, z: number];
  /** How many user SGPRs there are, where `COMPUTE_PGM_RSRC2` is left out. */
  readonly userDataWords?: number;
  /** Hardware registers by AMD's names, as in a job. */
  readonly registers?: Readonly<Record<string, number>>;
  /** What becomes of unaligned addresses. Default `pc`. */
  readonly alignment?: Alignment;
}

export interface KernelOptions {
  /** Needed for a bundle that holds code for several processors. */
  readonly arch?: string;
  /** By default the size that the kernel requires, or else a row of up to 256 threads. */
  readonly workgroupSize?: readonly [x: number, y: number, z: number];
  /** Bytes of LDS after the kernel's own. By default none, or all that is left if an argument points into it. */
  readonly dynamicLds?: number;
  /** Scratch that each lane gets on top, if the kernel has a dynamic stack. */
  readonly stackBytes?: number;
  /** What becomes of unaligned addresses. Default `pc`. */
  readonly alignment?: Alignment;
}

/** What is left out is inferred from the file. */
export interface FileOptions extends Omit<Overrides, "images"> {
  /** By slot: a type, a format or both, such as `3D,8_8_8_8_UINT`. */
  readonly images?: Readonly<Record<number, string>>;
}

export interface FoundShader {
  /** Its name, if it is a kernel. */
  readonly kernel?: string;
  readonly shader: Shader;
  /** What neither the file nor the options state. */
  readonly assumed: readonly Assumption[];
}

/** Only `loadJob` makes one. Running it doesn't change it. */
export interface Job {
  /** A draw has two: the vertex shader, then the pixel shader. */
  readonly shaders: readonly Shader[];
}

export interface RunResult {
  /** Whether all the job's expectations are met. */
  readonly ok: boolean;
  /** A line for each one that isn't. */
  readonly mismatches: readonly string[];
  /** The job's regions after the run, by name. */
  readonly memory: ReadonlyMap<string, Uint8Array>;
}

export interface TranslationOptions {
  /** Default `fast`. */
  readonly float?: FloatLevel;
  /** Default `auto`. */
  readonly lanes?: "auto" | "wave";
}

export interface CompileOptions extends TranslationOptions {
  /** What is left out is as on a desktop GPU with subgroups of 32. */
  readonly target?: Partial<Target>;
}

export interface CompiledShader {
  readonly spirv: Uint32Array;
  /** All that a host needs to bind and launch the module. */
  readonly info: ModuleInfo;
  /** Reachable guest instructions, each counted once. */
  readonly instructions: number;
  /** The geometry module that comes with a vertex module whose `info.draw.geometry` is set. */
  readonly geometry?: Uint32Array;
}

/** What one launch of a shader needs. */
export interface Prepared {
  /** The same object for all launches that share a variant. */
  readonly module: CompiledShader;
  /** The words of the descriptors, by the slots that `info.resources.bindings` names. */
  readonly images: readonly (readonly number[])[];
  readonly samplers: readonly (readonly number[])[];
  /** The V#s that the plan found. They need no binding, but say which memory must be mapped. */
  readonly buffers: readonly (readonly number[])[];
}

export interface Analysis {
  /** `null` if the shader uses no descriptor. */
  readonly plan: Plan | null;
  /** Evaluates the plan, and compiles only if the variant is new. */
  prepare(inputs: PlanInputs): Prepared;
}

export interface ShrinkOptions {
  /** By default a code object's own, or else inferred from the code, with a warning that says so. */
  readonly arch?: string;
  readonly wave?: 32 | 64;
  /** List each rewrite, and why each remaining long instruction stayed. */
  readonly explain?: boolean;
  /** Don't commute a float operation whose sources may both be NaN, since it gives the first of the two. */
  readonly keepNans?: boolean;
}

export type { Remark as ShrinkRemark } from "../shrink/explain.js";
export type { Shrunk as ShrinkResult } from "../shrink/rawCode.js";
