/** What a draw adds to its two shaders. */
import type { PixelShader, VertexShader } from "./stages.js";

export const TOPOLOGIES = ["point-list", "line-list", "line-strip", "triangle-list", "triangle-strip"] as const;
export const DEPTH_COMPARES = [
  "never",
  "less",
  "equal",
  "less-equal",
  "greater",
  "not-equal",
  "greater-equal",
  "always",
] as const;
export const INDEX_FORMATS = ["uint16", "uint32"] as const;

export type Topology = (typeof TOPOLOGIES)[number];
export type DepthCompare = (typeof DEPTH_COMPARES)[number];
export type IndexFormat = (typeof INDEX_FORMATS)[number];

export const INDEX_BYTES: Readonly<Record<IndexFormat, number>> = { uint16: 2, uint32: 4 };

export function cornersOf(topology: Topology): number {
  if (topology === "point-list") return 1;
  return topology.startsWith("line") ? 2 : 3;
}

export interface BoundShader<Shader> {
  readonly shader: Shader;
  readonly userData: readonly number[];
  readonly codeAddress: number;
  /** What messages call the code. */
  readonly name: string;
}

/** Tightly packed rows of texels in guest memory, the top one first. */
export interface ColorTarget {
  readonly address: number;
  /** WebGPU's name, as `targetFormat` takes it. */
  readonly format: string;
  readonly width: number;
  readonly height: number;
}

/** Rows of f32s, of the viewport's size. */
export interface DepthTarget {
  readonly address: number;
  readonly compare: DepthCompare;
  readonly write: boolean;
}

export interface Draw {
  readonly vertex: BoundShader<VertexShader>;
  readonly pixel: BoundShader<PixelShader>;
  readonly topology: Topology;
  /** In an indexed draw, the indices that are read. */
  readonly vertexCount: number;
  readonly instanceCount: number;
  readonly indices?: { readonly address: number; readonly format: IndexFormat };
  /** The viewport's size. No target is smaller. */
  readonly width: number;
  readonly height: number;
  readonly targets: readonly ColorTarget[];
  readonly depth?: DepthTarget;
}
