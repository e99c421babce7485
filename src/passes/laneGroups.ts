/** The invocations that carry one wave between them, and how they talk. */

import type { Stage } from "../guest/shader.js";
import { InputKind } from "../ir/inputs.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { QUAD } from "./analyses/quads.js";

export interface LaneGroup {
  /** This invocation's number in the group. */
  position(b: IrBuilder): Value;
  ballot(b: IrBuilder, condition: Value, half: number): Value;
  any(b: IrBuilder, condition: Value): Value;
  shuffle(b: IrBuilder, word: Value, position: Value): Value;
}

const SUBGROUP: LaneGroup = {
  position: (b) => b.input(InputKind.SubgroupInvocation),
  ballot: (b, condition, half) => b.make(Op.SubgroupBallot, Type.Word, half, condition),
  any: (b, condition) => b.make(Op.SubgroupAny, Type.Bool, 0, condition),
  shuffle: (b, word, position) => b.make(Op.SubgroupShuffle, Type.Word, 0, word, position),
};

function inPixel(b: IrBuilder, word: Value, position: number): Value {
  return b.fn.isConstant(word) ? word : b.make(Op.QuadBroadcast, Type.Word, position, word);
}

function quadBallot(b: IrBuilder, condition: Value): Value {
  let mask = b.constant(0);
  for (let position = 0; position < QUAD; position++) {
    mask = b.or(mask, b.shl(inPixel(b, b.toWord(condition), position), b.constant(position)));
  }
  return mask;
}

/** Helper pixels are sure to take part only in quad operations, so it uses no others. */
const PIXEL_QUAD: LaneGroup = {
  position: (b) => b.and(b.input(InputKind.SubgroupInvocation), b.constant(QUAD - 1)),
  ballot: quadBallot,
  any: (b, condition) => b.ne(quadBallot(b, condition), b.constant(0)),
  shuffle(b, word, position) {
    const wanted = b.and(position, b.constant(QUAD - 1));
    let found = inPixel(b, word, 0);
    for (let n = 1; n < QUAD; n++) found = b.select(b.eq(wanted, b.constant(n)), inPixel(b, word, n), found);
    return found;
  },
};

const LONE_VERTEX: LaneGroup = {
  position: (b) => b.constant(0),
  ballot: (b, condition) => b.toWord(condition),
  any: (_b, condition) => condition,
  shuffle: (_b, word) => word,
};

export const LANE_GROUPS: Readonly<Record<Stage, LaneGroup>> = {
  compute: SUBGROUP,
  vertex: LONE_VERTEX,
  pixel: PIXEL_QUAD,
};
