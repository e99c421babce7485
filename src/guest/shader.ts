import type { Code } from "../isa/code.js";
import type { Architecture } from "../isa/processor.js";
import type { ArgumentBlock } from "./argumentBlock.js";
import type { PixelShader, VertexShader } from "./stages.js";

export type Size3 = readonly [x: number, y: number, z: number];
export type Axis = 0 | 1 | 2;

/** Where an SGPR's first value comes from. */
export type EntrySgpr =
  | { readonly kind: "userData"; readonly index: number }
  | { readonly kind: "constant"; readonly bits: number }
  | { readonly kind: "workgroupId"; readonly axis: Axis }
  /** The workgroup's waves in bits 5:0, this wave's index in 11:6, and bit 31 set in the first wave. */
  | { readonly kind: "workgroupInfo" };

/** What becomes of an unaligned address in guest memory: a PC takes the very bytes, and a console rounds it down. */
export const ALIGNMENTS = ["pc", "console"] as const;
export type Alignment = (typeof ALIGNMENTS)[number];

/** What shaders of all stages have. A shader is all that compiling reads: it holds no address and no user data. */
export interface Program extends Architecture {
  readonly code: Code;
  /** The VGPRs that a lane has, which bounds M0-relative access. */
  readonly vgprs: number;
  /** The VGPRs above those, whose storage lanes n and n + 32 share. */
  readonly sharedVgprs: number;
  /** The MODE register's first value. */
  readonly mode: number;
  readonly ldsBytes: number;
  /** For each lane. */
  readonly scratchBytes: number;
  /** Default `pc`. */
  readonly alignment?: Alignment;
}

/** A compute shader or kernel. */
export interface ComputeShader extends Program {
  readonly stage: "compute";
  readonly workgroupSize: Size3;
  /** From s0 up. Registers that nothing sets start as zero. */
  readonly sgprs: readonly EntrySgpr[];
  /** How many of v0 to v2 start with the thread's id. */
  readonly threadIdAxes: number;
  /** Only a kernel has these. */
  readonly arguments?: ArgumentBlock;
}

export type Shader = ComputeShader | VertexShader | PixelShader;
export type Stage = Shader["stage"];

/** A spread would leave shaders in more shapes than the engine reads quickly. */
export function withChanges<Kind extends Shader>(shader: Kind, changes: Partial<Kind> | Partial<Program>): Kind {
  return Object.assign({}, shader, changes);
}

export function argumentsOf(shader: Shader): ArgumentBlock | undefined {
  return shader.stage === "compute" ? shader.arguments : undefined;
}

/** What one launch of a shader adds. */
export interface Dispatch {
  readonly workgroups: Size3;
  readonly userData: readonly number[];
  /** The guest address of pc 0. Guest addresses have 48 bits, so a number holds them. */
  readonly codeAddress: number;
}
