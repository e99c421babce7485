import { type ChannelType, Output, type PixelShader, type VertexShader } from "../guest/stages.js";
import { type DrawInfo, needsGeometry } from "../guest/varyings.js";
import type { Fn } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import { liveValues } from "../ir/liveness.js";
import { Op, type Value } from "../ir/operations.js";
import { findVaryings } from "./traceInterpolation.js";

/** Says how a vertex or pixel module meets the rest of its pipeline. */
export function linkStage(fn: Fn, shader: VertexShader | PixelShader): DrawInfo {
  const varyings = shader.stage === "vertex" ? shader.varyings : findVaryings(fn);
  const { corners } = shader;
  const geometry = varyings.some(needsGeometry);
  if (shader.stage === "vertex") return { corners, varyings, geometry };
  const targets: (ChannelType | null)[] = shader.targets.map(() => null);
  for (const value of fn.landmarks) {
    const channel = fn.op(value) === Op.Export ? fn.immediate(value) - Output.Color : -1;
    if (channel >= 0 && channel < 4 * targets.length) targets[channel >> 2] = shader.targets[channel >> 2];
  }
  return { corners, varyings, geometry, targets };
}

/**
 * The pcs at which an NGG shader computes with its primitive, which a host's vertex stage lacks. A select or a phi
 * doesn't count: a load that the hardware may ignore keeps a register's old value in that way.
 */
export function findPrimitiveUses(fn: Fn): number[] {
  const live = liveValues(fn);
  const pcs = new Set<number>();
  for (let value = 0 as Value; value < fn.size; value++) {
    if (!live[value] || fn.op(value) === Op.Select || fn.op(value) === Op.Phi) continue;
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      const kind = fn.op(operand) === Op.Input ? fn.immediate(operand) : undefined;
      if (kind === InputKind.Primitive || kind === InputKind.PrimitiveIndex) pcs.add(fn.pc(value));
    }
  }
  return [...pcs];
}

/** Whether w may be other than zero. It isn't where a shader's mask wraps around to nothing for a full wave. */
export function exportsPosition(fn: Fn): boolean {
  for (const value of fn.landmarks) {
    if (fn.op(value) !== Op.Export || fn.immediate(value) !== Output.Position + 3) continue;
    return fn.possibleOnes(fn.operand(value, 1)) !== 0;
  }
  return false;
}
