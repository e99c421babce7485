/** The part of `mapToThreads` that needs no new value, which for most shaders is all of it. */

import { FALSE, type Formula, TRUE } from "../ir/bdd.js";
import { ALWAYS, type Fn, NEVER } from "../ir/fn.js";
import { type Block, ENTRY } from "../ir/graph.js";
import { InputKind, inputImmediate, inputIndexOf, inputKindOf } from "../ir/inputs.js";
import { mayReadBoolean, Op, Type, type Value } from "../ir/operations.js";
import { replaceInPlace } from "../ir/replace.js";
import { intTable } from "../ir/sideTables.js";
import { QUAD } from "./analyses/quads.js";
import type { ThreadProof } from "./chooseLanes.js";

/** Who takes a branch together. */
export const enum Voters {
  Lane,
  Quad,
  Subgroup,
}

/**
 * Edits the function where it stands, and gives the values about lanes that it had to leave.
 * `keepsShape` says that the host's workgroup has the guest's three sizes.
 */
export function unmaskThreads(fn: Fn, proof: ThreadProof, voters: Voters, keepsShape: boolean): Value[] {
  const unmasker = new Unmasker(fn, proof, voters, keepsShape);
  for (let block = ENTRY; block < fn.graph.size; block++) unmasker.visit(block);
  // What the edits left unused is still brought up to date, for a copy that may have to put a barrier before it.
  fn.live = proof.live;
  replaceInPlace(fn, unmasker.replacements);
  return unmasker.left;
}

class Unmasker {
  readonly replacements: Int32Array;
  readonly left: Value[] = [];

  constructor(
    private readonly fn: Fn,
    private readonly proof: ThreadProof,
    private readonly voters: Voters,
    private readonly keepsShape: boolean,
  ) {
    this.replacements = intTable(fn.size);
  }

  visit(block: Block): void {
    const { fn } = this;
    const { live, predicates } = this.proof;
    const met = predicates?.metIn(block) ?? TRUE;
    const decides = this.voters === Voters.Lane && predicates !== undefined;
    const end = fn.terminator(block);
    for (let value = fn.first(block); value <= end; value++) {
      if (live[value] === 0) continue;
      const op = fn.op(value);
      if (op === Op.Input) this.input(value);
      else if (op === Op.LoopMask) fn.turnInto(value, Op.Constant, 0);
      else if (op === Op.Shuffle) this.shuffle(value);
      else if (op === Op.Any) this.vote(value, met);
      else if (op >= Op.LaneBit && op <= Op.WriteLane) this.left.push(value);
      else if (decides && op !== Op.QuadAny && mayReadBoolean(op) && fn.type(fn.operand(value, 0)) === Type.Bool) {
        this.decideOperands(value, block, met);
      }
    }
  }

  private vote(value: Value, met: Formula): void {
    const condition = this.fn.operand(value, 0);
    if (this.voters === Voters.Lane) this.replacements[value] = this.given(met, condition);
    else if (this.voters === Voters.Quad) this.fn.turnInto(value, Op.QuadAny, 0, condition);
    else this.left.push(value);
  }

  private decideOperands(value: Value, block: Block, met: Formula): void {
    const { fn } = this;
    const { predicates } = this.proof;
    const isPhi = fn.op(value) === Op.Phi;
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      const known = (isPhi ? predicates?.metOnEdge(fn.graph.predecessor(block, index), block) : undefined) ?? met;
      const decided = this.given(known, operand);
      if (decided === operand) continue;
      fn.setOperand(value, index, decided);
      this.replacements[value] = value;
    }
  }

  /** What the value is in a lane that meets the condition. */
  private given(met: Formula, value: Value): Value {
    const { predicates } = this.proof;
    if (predicates === undefined || value <= ALWAYS || this.fn.type(value) !== Type.Bool) return value;
    const both = predicates.bdd.and(met, predicates.of(value));
    if (both === met) return ALWAYS;
    return both === FALSE ? NEVER : value;
  }

  /** Threads only shuffle within a quad, and derivatives name one pixel of it. */
  private shuffle(value: Value): void {
    const { fn } = this;
    const lane = fn.operand(value, 1);
    const hasOffset = fn.op(lane) === Op.Or && fn.isConstant(fn.operand(lane, 1));
    const quad = hasOffset ? fn.operand(lane, 0) : lane;
    const position = hasOffset ? fn.immediate(fn.operand(lane, 1)) & (QUAD - 1) : 0;
    if (fn.possibleOnes(quad) & (QUAD - 1)) this.left.push(value);
    else fn.turnInto(value, Op.QuadBroadcast, position, fn.operand(value, 0));
  }

  private input(value: Value): void {
    const { fn, keepsShape } = this;
    const kind = inputKindOf(fn.immediate(value));
    if (kind === InputKind.HasThread) this.replacements[value] = ALWAYS;
    else if (kind === InputKind.ThreadId && keepsShape) {
      fn.setImmediate(value, inputImmediate(InputKind.HostLocalId, inputIndexOf(fn.immediate(value))));
    } else if (kind === InputKind.ThreadId || kind === InputKind.LaneId || kind === InputKind.WaveIndex) {
      this.left.push(value);
    }
  }
}
