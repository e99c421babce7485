/** The passes that repeat until none changes anything. */

import type { ArgumentBlock } from "../guest/argumentBlock.js";
import type { Shader } from "../guest/shader.js";
import type { Fn } from "../ir/fn.js";
import { liveValues } from "../ir/liveness.js";
import { Op } from "../ir/operations.js";
import { convertMaskPhis } from "../passes/convertMaskPhis.js";
import { eliminateMaskedSelects } from "../passes/eliminateMaskedSelects.js";
import { eliminateReadLanes } from "../passes/eliminateReadLanes.js";
import { foldPhis } from "../passes/foldPhis.js";
import { inlineArguments } from "../passes/inlineArguments.js";
import { promoteScratch } from "../passes/promoteScratch.js";
import { propagateUniformity } from "../passes/propagateUniformity.js";

import type { Compilation } from "./compilation.js";

/** The passes without which a module is still right. */
export const OPTIONAL_PASSES: readonly string[] = [
  foldPhis,
  eliminateReadLanes,
  promoteScratch,
  convertMaskPhis,
  eliminateMaskedSelects,
  propagateUniformity,
].map((pass) => pass.name);

/** Real shaders settle in a handful. Stopping early only leaves the code less simple. */
const MAX_ROUNDS = 48;

/** Most vertex shaders do. Their mask is then dropped as lanes are mapped, with no analysis. */
function ignoresOtherLanes(fn: Fn): boolean {
  if (fn.contains(Op.Branch) || fn.contains(Op.Any) || fn.contains(Op.Shuffle) || fn.contains(Op.ReadLane))
    return false;
  const live = liveValues(fn);
  for (const value of fn.landmarks) {
    if (live[value] && (fn.op(value) === Op.Ballot || fn.op(value) === Op.ReadFirstLane)) return false;
  }
  return true;
}

/** The cheap passes go first, and all feed each other. */
export function simplify(work: Compilation, shader: Shader): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    simplifyScalars(work, shader);
    if (shader.stage === "vertex" && ignoresOtherLanes(work.fn)) break;
    if (!work.run(eliminateMaskedSelects) && !work.run(propagateUniformity)) break;
  }
  work.isSimple = true;
}

/** The passes that need no analysis of lanes. They are enough to uncover nearly all descriptors. */
export function simplifyScalars(work: Compilation, shader: Shader): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (work.run(foldPhis) || work.run(eliminateReadLanes)) continue;
    if (!work.run(promoteScratch, shader.scratchBytes) && !work.run(convertMaskPhis)) return;
  }
}

/** Fixed arguments can decide branches, and show that an address stays aligned around a loop. */
export function buildArgumentsIn(work: Compilation, block: ArgumentBlock): void {
  work.run(inlineArguments, block);
  for (let round = 0; round < MAX_ROUNDS && (work.run(foldPhis) || work.run(propagateUniformity)); round++);
}

export function foldAllPhis(work: Compilation): void {
  for (let round = 0; round < MAX_ROUNDS && work.run(foldPhis); round++);
}
