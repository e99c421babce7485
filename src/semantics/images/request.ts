/**
 * What an image instruction asks of the texture unit, with its registers sorted out and 16-bit ones widened.
 * The T#'s type, not the instruction, says what each coordinate is; those that the instruction lacks are zero.
 */
import type { Access } from "../../ir/access.js";
import type { Value } from "../../ir/operations.js";

interface Common {
  /** The T#'s eight words, which are scalars. They have RDNA's layout on GCN too. */
  readonly image: readonly Value[];
  readonly enabled: Value;
  /** Along the image, then the layer, then the sample. A cube has its face, plus eight for each cube before it. */
  readonly coordinates: readonly Value[];
}

export type LevelOfDetail =
  /** From the coordinates in each quad of four lanes, whichever of them are enabled. */
  | { readonly kind: "quad" }
  | { readonly kind: "derivatives"; readonly alongX: readonly Value[]; readonly alongY: readonly Value[] }
  | { readonly kind: "given"; readonly lod: Value };

/** The coordinates and all else but the offsets are f32s. */
export interface SampleRequest extends Common {
  /**
   * `gather` gives one component of the four texels of a bilinear filter, and `gatherRow` of four in a row.
   * `lod` gives the level of detail with and without its limits.
   */
  readonly kind: "sample" | "gather" | "gatherRow" | "lod";
  /** The S#'s four words, which are scalars. */
  readonly sampler: readonly Value[];
  /** The coordinates count texels, whatever the S# says. */
  readonly unnormalised: boolean;
  readonly level: LevelOfDetail;
  readonly bias: Value | undefined;
  readonly minLod: Value | undefined;
  /** For a depth compare. */
  readonly reference: Value | undefined;
  /** Signed texels along x, y and z. */
  readonly offsets: readonly Value[] | undefined;
  /** The one that a gather takes. */
  readonly component: number;
}

/** The coordinates are integers, and the level counts from the first visible one. */
interface TexelRequest extends Common {
  readonly level: Value;
}

export interface LoadRequest extends TexelRequest {
  readonly kind: "load";
  /**
   * `bits` gives the texel's dwords as they are, and `signedBits` extends a short one by its sign.
   * `samples` gives the first component of each in the aligned group of four samples.
   */
  readonly gives: "components" | "bits" | "signedBits" | "samples";
}

export interface StoreRequest extends TexelRequest {
  readonly kind: "store";
  readonly takes: "components" | "bits";
  /** Always four. */
  readonly data: readonly Value[];
}

/** The last three are as `Machine.atomic` takes them. */
export interface AtomicRequest extends TexelRequest {
  readonly kind: "atomic";
  readonly what: Access;
  readonly data: Value;
  readonly extra: Value;
}

export type ImageRequest = SampleRequest | LoadRequest | StoreRequest | AtomicRequest;
