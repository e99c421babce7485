/** Vertex and pixel shaders. What their registers start with, and what their exports mean, is data. */
import type { EntrySgpr, Program } from "./shader.js";
import type { Varying } from "./varyings.js";

export const MAX_TARGETS = 8;
export const MAX_ATTRIBUTES = 32;
export const MAX_DISTANCES = 8;

export type UserSgpr = Extract<EntrySgpr, { kind: "userData" | "constant" }>;

export type VertexSgpr =
  | UserSgpr
  /** The group's vertices in bits 20:12, and its primitives in 30:22. */
  | { readonly kind: "groupCounts" }
  /** The wave's vertices in bits 7:0, its primitives in 15:8, its index in 27:24, and the group's waves in 31:28. */
  | { readonly kind: "waveCounts" };

/** `primitive` names the lanes of its vertices in bits 8:0, 18:10 and 28:20, as the `prim` export does. */
export type VertexVgpr = "zero" | "vertexIndex" | "instanceIndex" | "primitive" | "primitiveIndex";

/** What one of the exports `pos0` to `pos3` holds. */
export type PositionVector = "position" | "misc" | "distances0" | "distances1";

export interface VertexShader extends Program {
  readonly stage: "vertex";
  /** Whether it is an NGG primitive shader in passthrough mode, rather than a shader of the legacy VS stage. */
  readonly ngg: boolean;
  readonly sgprs: readonly VertexSgpr[];
  /** From v0 up. */
  readonly inputs: readonly VertexVgpr[];
  readonly positions: readonly PositionVector[];
  /** Bit n is set if distance n clips, or culls. */
  readonly clipDistances: number;
  readonly cullDistances: number;
  readonly hasPointSize: boolean;
  /** The vertices of each primitive that is drawn. */
  readonly corners: number;
  /** What the pixel shader's module reads. Only a compile looks at it. */
  readonly varyings: readonly Varying[];
}

/** `primitiveMask` tells `v_interp_*`, through M0, where the attributes lie. */
export type PixelSgpr = UserSgpr | { readonly kind: "primitiveMask" };

export type Interpolation = "perspective" | "linear";
export type Location = "sample" | "center" | "centroid";

export type PixelVgpr =
  /** The weight of the primitive's second vertex (I) or third (J). `pull` is the perspective weight over w. */
  | { readonly kind: Interpolation; readonly location: Location; readonly vertex: 1 | 2 }
  | { readonly kind: "pull"; readonly vertex: 1 | 2 }
  /** The pixel's coordinate plus `offset`, as a float. */
  | { readonly kind: "x" | "y"; readonly offset: number }
  | { readonly kind: "facing"; readonly front: number; readonly back: number }
  | { readonly kind: "zero" | "z" | "w" | "reciprocalW" | "ancillary" | "coverage" | "fixedPosition" };

/** Where the values of an attribute come from. */
export type Attribute =
  /** `perVertex` gives `v_interp_mov_f32` the three vertices' values as they are. `halves` packs two f16s in each. */
  | { readonly kind: "smooth" | "halves" | "flat" | "perVertex"; readonly parameter: number }
  | { readonly kind: "constant"; readonly bits: readonly number[] };

/** The terms of `P0 + I * P10 + J * P20`, numbered as `v_interp_mov_f32` names them. */
export const enum Term {
  P10,
  P20,
  P0,
}

/** A field of `SPI_SHADER_COL_FORMAT` or `SPI_SHADER_Z_FORMAT`. */
export const enum ExportFormat {
  Zero,
  R32,
  Rg32,
  Ra32,
  Float16,
  Unorm16,
  Snorm16,
  Uint16,
  Sint16,
  Rgba32,
  /** The register is left out, so the export's `compr` bit decides. */
  Inferred,
}

/** What a target's channels are to a shader. */
export type ChannelType = "float" | "uint" | "sint";

export interface PixelShader extends Program {
  readonly stage: "pixel";
  readonly sgprs: readonly PixelSgpr[];
  /** From v0 up. */
  readonly inputs: readonly PixelVgpr[];
  readonly attributes: readonly Attribute[];
  /** Bit n is set if attribute n is the position within a point, when points are drawn. */
  readonly pointCoordinates: number;
  /** By target. */
  readonly colorFormats: readonly ExportFormat[];
  readonly depthFormat: ExportFormat;
  /** Whether an exported depth, or sample mask, is used. */
  readonly exportsDepth: boolean;
  readonly exportsSampleMask: boolean;
  /** Whether depth is tested and written before the shader runs. */
  readonly earlyDepth: boolean;
  /** The vertices of each primitive that is drawn. */
  readonly corners: number;
  readonly targets: readonly ChannelType[];
}

/** The words that a lane can export. Where a name stands for several, they follow it. */
export const enum Output {
  /** x, y, z and w in clip space. */
  Position = 0,
  PointSize = 4,
  Distance = 5,
  /** Four channels for each. */
  Parameter = 13,
  /** As the `primitive` input; bit 31 drops it. */
  Primitive = 141,
  /** How many of the lanes' primitives the group has. The same in all lanes. */
  PrimitiveCount,
  /** Four channels for each target: f32s, or integers if the target holds those. */
  Color,
  Depth = 175,
  SampleMask,
  /** 1 if the pixel is killed, else 0. */
  Killed,
  Count,
}
