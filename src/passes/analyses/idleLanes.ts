import { Space, spaceOf } from "../../ir/access.js";
import { type Bdd, FALSE, type Formula, TRUE } from "../../ir/bdd.js";
import { type Fn, isPure } from "../../ir/fn.js";
import { type Block, NO_BLOCK } from "../../ir/graph.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { intTable } from "../../ir/sideTables.js";
import { demandOf } from "./laneAnalyses.js";
import { isOverwrittenScratch } from "./overwrittenScratch.js";
import type { Predicates } from "./predicates.js";
import { isPhiOf, loopMaskOf, voteOf } from "./votes.js";

/** The proof may look at each value this many times over. Regions nest, so only absurd nesting runs out. */
const WORK_PER_VALUE = 48;
const MAX_EXPRESSION_DEPTH = 3;

/** Some blocks, and the lanes that are idle in them. */
interface Stretch {
  readonly blocks: readonly Block[];
  /** Equals `stamp` for the blocks that belong. */
  readonly marks: Int32Array;
  readonly stamp: number;
  readonly idle: Formula;
  /** Variables from this level up are decided inside. */
  readonly level: number;
}

/** A value that leaves a region: what it is on each way out, and the blocks that those ways start from. */
interface Outflow {
  readonly values: readonly Value[];
  readonly sources: readonly Block[];
}

/**
 * Proves of a branch on "any lane meets c" that a lane which doesn't meet c can't tell which way the wave went. Such a
 * lane may then go its own way, as if it were alone.
 *
 * Up to the block where the paths meet, the lane must take part in no store, and every value that it takes along must be
 * the same on all paths. In a loop that is shown by induction: once for the rest of the trip, in which the lane is known
 * not to meet c, and once for any later trip, in which it is outside the loop's mask.
 */
export class IdleLanes {
  private readonly bdd: Bdd;
  private readonly inRegion: Int32Array;
  private readonly inRest: Int32Array;
  private readonly visited: Int32Array;
  private lastUses: Int32Array | undefined = undefined;
  private stamp = 0;
  private work: number;

  constructor(
    private readonly fn: Fn,
    private readonly live: Uint8Array,
    private readonly predicates: Predicates,
  ) {
    this.bdd = predicates.bdd;
    this.inRegion = intTable(fn.graph.size);
    this.inRest = intTable(fn.graph.size);
    this.visited = intTable(fn.size);
    this.work = WORK_PER_VALUE * fn.size;
  }

  /** The graph must be reducible. */
  areUnaffectedBy(branch: Block): boolean {
    const { bdd, fn, predicates } = this;
    if (this.work < 0) return false;
    const join = fn.graph.postDominator(branch);
    const idle = bdd.not(predicates.of(voteOf(fn, branch)));
    const level = predicates.levelAfter(fn.terminator(branch));
    const region = this.stretch(branch, join, NO_BLOCK, this.inRegion, idle, level);
    const header = region.blocks.reduce((lowest, block) => Math.min(lowest, block) as Block, fn.graph.size as Block);
    return header > branch ? this.isSkip(branch, join, region) : this.isLoop(branch, join, header, region);
  }

  private isSkip(branch: Block, join: Block, region: Stretch): boolean {
    const { bdd, fn } = this;
    if (!this.isInert(region)) return false;
    if (join === NO_BLOCK) return true;
    for (let phi = fn.first(join); fn.op(phi) === Op.Phi; phi++) {
      if (!this.live[phi]) continue;
      const values: Value[] = [];
      let demanded = FALSE;
      for (let index = 0; index < fn.operandCount(phi); index++) {
        if (!leaves(region, branch, fn.graph.predecessor(join, index))) continue;
        values.push(fn.operand(phi, index));
        demanded = bdd.or(demanded, bdd.forget(demandOf(fn).onEdge(phi, index), region.level));
      }
      const idle = bdd.and(region.idle, demanded);
      if (idle !== FALSE && !this.agree(values, { ...region, idle }, branch)) return false;
    }
    return true;
  }

  private isLoop(branch: Block, join: Block, header: Block, region: Stretch): boolean {
    const { bdd, fn, predicates } = this;
    const mask = loopMaskOf(fn, header);
    if (!isPhiOf(fn, mask, header) || !fn.graph.dominates(header, branch)) return false;
    const rest = this.stretch(branch, join, header, this.inRest, region.idle, region.level);
    const trip = { ...region, idle: bdd.not(predicates.of(mask)), level: predicates.levelAfter(mask) };
    if (rest.blocks.some((block) => block <= branch) || !this.isInert(rest) || !this.isInert(trip)) return false;

    const next = this.flowInto(mask, trip, branch);
    const staysOut = next.values.every((value, index) => {
      const idle = leaves(rest, branch, next.sources[index]) ? bdd.or(rest.idle, trip.idle) : trip.idle;
      return bdd.and(idle, predicates.of(value)) === FALSE;
    });
    if (!staysOut || join === NO_BLOCK) return staysOut;

    for (let phi = fn.first(join); fn.op(phi) === Op.Phi; phi++) {
      if (this.live[phi] && !this.isFrozen(this.flowInto(phi, trip, branch), branch, header, rest, trip)) return false;
    }
    this.lastUses ??= findLastUses(fn, this.live);
    const { lastUses } = this;
    return trip.blocks.every((block) => {
      if (!fn.graph.dominates(block, join)) return true;
      for (let value = fn.first(block); value < fn.terminator(block); value++) {
        const escapes = this.live[value] && lastUses[value] >= join && !fn.isConstant(value);
        if (escapes && !this.isStable(value, branch, header, rest, trip, 0)) return false;
      }
      return true;
    });
  }

  /** Whether a value of the loop is the same whenever the loop ends, for a lane that has dropped out. */
  private isStable(value: Value, branch: Block, header: Block, rest: Stretch, trip: Stretch, depth: number): boolean {
    const { fn } = this;
    if (!contains(trip, fn.block(value))) return true;
    if (this.isFrozen({ values: [value], sources: [branch] }, branch, header, rest, trip)) return true;
    if (depth === MAX_EXPRESSION_DEPTH || !isPure(fn.op(value))) return false;
    for (let index = 0; index < fn.operandCount(value); index++) {
      if (!this.isStable(fn.operand(value, index), branch, header, rest, trip, depth + 1)) return false;
    }
    return true;
  }

  /** Whether the outflow is, for an idle lane, something from before the loop or a phi that the lane no longer changes. */
  private isFrozen(outflow: Outflow, branch: Block, header: Block, rest: Stretch, trip: Stretch): boolean {
    const { fn } = this;
    const inRest = (flow: Outflow): Value[] =>
      flow.values.filter((_, index) => leaves(rest, branch, flow.sources[index]));
    const isCarriedBy = (phi: Value): boolean => {
      const next = this.flowInto(phi, trip, branch);
      return (
        this.agree([phi, ...outflow.values, ...next.values], trip, NO_BLOCK, header) &&
        this.agree([...inRest(outflow), ...inRest(next)], rest, branch)
      );
    };

    if (fn.type(outflow.values[0]) !== Type.Bool) {
      const root = this.commonRoot(outflow.values, trip, NO_BLOCK, header);
      if (root === NO_VALUE) return false;
      return isPhiOf(fn, root, header) ? isCarriedBy(root) : this.agree([root, ...inRest(outflow)], rest, branch);
    }
    if (this.agree(outflow.values, { ...trip, idle: TRUE, level: this.predicates.levelBefore(header) }, NO_BLOCK))
      return true;
    for (let phi = fn.first(header); fn.op(phi) === Op.Phi; phi++) {
      if (this.live[phi] && fn.type(phi) === Type.Bool && isCarriedBy(phi)) return true;
    }
    return false;
  }

  private flowInto(phi: Value, stretch: Stretch, branch: Block): Outflow {
    const { fn } = this;
    const values: Value[] = [];
    const sources: Block[] = [];
    for (let index = 0; index < fn.operandCount(phi); index++) {
      const source = fn.graph.predecessor(fn.block(phi), index);
      if (!leaves(stretch, branch, source)) continue;
      values.push(fn.operand(phi, index));
      sources.push(source);
    }
    return { values, sources };
  }

  /** Whether the values are all equal in an idle lane, and were settled before the stretch. */
  private agree(values: readonly Value[], stretch: Stretch, branch: Block, header: Block = NO_BLOCK): boolean {
    const { bdd } = this;
    if (values.length === 0) return true;
    if (this.fn.type(values[0]) !== Type.Bool) return this.commonRoot(values, stretch, branch, header) !== NO_VALUE;
    let mayHold = FALSE;
    let mayFail = FALSE;
    for (const value of values) {
      const formula = this.predicates.of(value);
      mayHold = bdd.or(mayHold, bdd.forget(bdd.and(stretch.idle, formula), stretch.level));
      mayFail = bdd.or(mayFail, bdd.forget(bdd.andNot(stretch.idle, formula), stretch.level));
    }
    return bdd.and(mayHold, mayFail) === FALSE;
  }

  /** Looks through the stretch's phis and through the writes that an idle lane sits out, for the one value behind them. */
  private commonRoot(values: readonly Value[], stretch: Stretch, branch: Block, header: Block): Value {
    const { bdd, fn, visited } = this;
    const stamp = ++this.stamp;
    const work = [...values];
    let root = NO_VALUE;
    while (work.length > 0) {
      const value = work.pop() as Value;
      if (visited[value] === stamp) continue;
      visited[value] = stamp;
      this.work--;
      const isInside = contains(stretch, fn.block(value)) && !isPhiOf(fn, value, header);
      const taking =
        fn.op(value) === Op.Select ? bdd.and(stretch.idle, this.predicates.of(fn.operand(value, 0))) : undefined;
      if (taking === FALSE || taking === stretch.idle) work.push(fn.operand(value, taking === FALSE ? 2 : 1));
      else if (isInside && fn.op(value) === Op.Phi) work.push(...this.flowInto(value, stretch, branch).values);
      else if (isInside || root !== NO_VALUE) return NO_VALUE;
      else root = value;
    }
    return root;
  }

  private isInert({ blocks, idle }: Stretch): boolean {
    const { fn } = this;
    for (const block of blocks) {
      this.work -= fn.terminator(block) - fn.first(block) + 1;
      for (let value = fn.body(block); value < fn.terminator(block); value++) {
        const mayWrite =
          isVisibleWrite(fn, value, true) && this.bdd.and(idle, this.predicates.of(fn.operand(value, 0))) !== FALSE;
        if (mayWrite && !isOverwrittenScratch(fn, this.live, this.predicates, value)) return false;
      }
    }
    return true;
  }

  /** The blocks that `branch` reaches without entering `join` or `stop`. */
  private stretch(branch: Block, join: Block, stop: Block, marks: Int32Array, idle: Formula, level: number): Stretch {
    const { graph } = this.fn;
    const stamp = ++this.stamp;
    const blocks: Block[] = [];
    for (let done = -1; done < blocks.length; done++) {
      const block = done < 0 ? branch : blocks[done];
      for (let slot = 0; slot < graph.successorCount(block); slot++) {
        const next = graph.successor(block, slot);
        if (next === join || next === stop || marks[next] === stamp) continue;
        marks[next] = stamp;
        blocks.push(next);
      }
    }
    return { blocks, marks, stamp, idle, level };
  }
}

/** The last block that uses each value. A phi's operand is used in the predecessor. */
function findLastUses(fn: Fn, live: Uint8Array): Int32Array {
  const lastUses = intTable(fn.size);
  for (let value = 0 as Value; value < fn.size; value++) {
    for (let index = live[value] ? fn.operandCount(value) - 1 : -1; index >= 0; index--) {
      const block = fn.op(value) === Op.Phi ? fn.graph.predecessor(fn.block(value), index) : fn.block(value);
      const operand = fn.operand(value, index);
      if (block > lastUses[operand]) lastUses[operand] = block;
    }
  }
  return lastUses;
}

function contains(stretch: Stretch, block: Block): boolean {
  return stretch.marks[block] === stretch.stamp;
}

/** Whether an edge from `source` is one that a path from the branch through the stretch can take. */
function leaves(stretch: Stretch, branch: Block, source: Block): boolean {
  return source === branch || contains(stretch, source);
}

/** Whether the value writes memory that outlasts it. A lane's scratch matters only if the lane itself goes on. */
export function isVisibleWrite(fn: Fn, value: Value, withScratch: boolean): boolean {
  const op = fn.op(value);
  return (op === Op.Store || op === Op.Atomic) && (withScratch || spaceOf(fn.access(value)) !== Space.Scratch);
}
