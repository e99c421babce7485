import type { Shader } from "../guest/shader.js";
import { MAX_ATTRIBUTES, Output } from "../guest/stages.js";
import { type DrawInfo, needsGeometry } from "../guest/varyings.js";
import type { Fn } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import { findLiveValues } from "../ir/liveness.js";
import { Op, type Value } from "../ir/operations.js";
import { InputError } from "../isa/errors.js";

import { findVaryings } from "./traceInterpolation.js";

/** Says how a vertex or pixel module meets the rest of its pipeline. */
export function linkStage(fn: Fn, shader: Exclude<Shader, { stage: "compute" }>): DrawInfo {
  const { corners } = shader;
  const live = findLiveValues(fn);
  const exported = new Set<Output>();
  for (let value = 0 as Value; value < fn.size; value++) {
    const immediate = fn.immediate(value);
    if (fn.op(value) === Op.Export) exported.add(immediate);
    if (fn.op(value) !== Op.Input || !live[value]) continue;
    if (immediate === InputKind.Primitive || immediate === InputKind.PrimitiveIndex) {
      throw new InputError(
        "the NGG shader computes with its primitive, in v0 or v2, which a host's vertex stage lacks",
      );
    }
  }
  const varyings = shader.stage === "vertex" ? shader.varyings : findVaryings(fn);
  if (varyings.length > MAX_ATTRIBUTES) {
    throw new InputError(`the attributes need ${varyings.length} locations, but hosts have ${MAX_ATTRIBUTES}`);
  }
  const info = { corners, varyings, geometry: varyings.some(needsGeometry) };
  if (shader.stage === "vertex") return info;
  return { ...info, targets: shader.targets.map((type, n) => (exported.has(Output.Color + 4 * n) ? type : null)) };
}
