/** What a caller may ask of a compile. */

import type { ImageHints } from "../guest/imageHints.js";
import type { Shader } from "../guest/shader.js";
import type { Fn } from "../ir/fn.js";
import type { FloatLevel, Target } from "../ir/target.js";
import type { Instrument } from "../lift/lift.js";
import type { PlanInputs } from "../resources/plan.js";
import type { SourceFile } from "../spirv/debugLines.js";

export interface CompileOptions {
  readonly target?: Target;
  readonly float?: FloatLevel;
  readonly lanes?: "auto" | "wave";
  /** The launch whose descriptors choose the variant. A shader with images needs one. */
  readonly inputs?: PlanInputs;
  /** Without a launch, compiles for the images that the instructions suggest, but for these hints. */
  readonly assumedImages?: ImageHints;
  /** Uses at most this many invocations of a subgroup, as wave32 does on subgroups of 64. */
  readonly maxCarriers?: number;
  /** Told of each step as it ends, with the IR if the step made any. */
  readonly observe?: (step: string, fn?: Fn) => void;
  /** Those of `OPTIONAL_PASSES` to leave out. */
  readonly disable?: readonly string[];
  /** Gives the source for debug lines. */
  readonly sourceOf?: (shader: Shader) => SourceFile;
  readonly instrument?: Instrument;
}
