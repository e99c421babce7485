import { deriveFacts } from "./facts.js";
import type { Fn } from "./fn.js";
import { type Block, type Graph, NO_BLOCK, orderGraph } from "./graph.js";
import { IrBuilder } from "./irBuilder.js";
import { findLiveValues } from "./liveness.js";
import { NO_VALUE, Op, type Type, type Value } from "./operations.js";
import { byteTable, intTable } from "./sideTables.js";

/** The copy's graph. Each of its blocks is a chain of source blocks, from `head` through `follower`. */
interface Shape {
  readonly graph: Graph;
  readonly head: Int32Array;
  readonly follower: Int32Array;
}

/** The source's successors, less those of branches on constants that are never taken. */
function takenEdges(fn: Fn): Int32Array {
  let pairs = fn.graph.pairs;
  for (let block = 0 as Block; block < fn.graph.size; block++) {
    const end = fn.terminator(block);
    if (fn.op(end) !== Op.Branch || !fn.isConstant(fn.operand(end, 0))) continue;
    if (pairs === fn.graph.pairs) pairs = pairs.slice();
    pairs[2 * block] = pairs[2 * block + 1 - fn.immediate(fn.operand(end, 0))];
    pairs[2 * block + 1] = NO_BLOCK;
  }
  return pairs;
}

/** The exit stays empty and a barrier stays last in its block, so that `cutAtBarriers` can cut there. */
function mayJoin(fn: Fn, block: Block, next: Block): boolean {
  return fn.graph.successorCount(next) > 0 && !fn.endsWithBarrier(block);
}

function simplifiedShape(fn: Fn): Shape {
  const { size } = fn.graph;
  const pairs = takenEdges(fn);
  const pruned = pairs === fn.graph.pairs ? undefined : orderGraph(pairs);
  const follower = intTable(size).fill(NO_BLOCK);
  const chainEnd = intTable(size);
  let changed = pruned !== undefined;
  for (let place = (pruned?.graph.size ?? size) - 1; place >= 0; place--) {
    const block = (pruned ? pruned.nodeOf[place] : place) as Block;
    const next = pairs[2 * block] as Block;
    chainEnd[block] = block;
    if (next === NO_BLOCK || pairs[2 * block + 1] !== NO_BLOCK || !mayJoin(fn, block, next)) continue;
    if ((pruned?.graph ?? fn.graph).predecessorCount((pruned ? pruned.blockOf[next] : next) as Block) > 1) continue;
    follower[block] = next;
    chainEnd[block] = chainEnd[next];
    changed = true;
  }
  if (!changed) return { graph: fn.graph, head: chainEnd, follower };

  const joined = intTable(2 * size);
  for (let edge = 0; edge < 2 * size; edge++) joined[edge] = pairs[2 * chainEnd[edge >> 1] + (edge & 1)];
  const { graph, nodeOf } = orderGraph(joined);
  return { graph, head: nodeOf, follower };
}

/**
 * Copies a function through the folding builder. Every pass is such a copy with some of the methods overridden, so every
 * pass also folds constants, numbers values, and drops dead code and branches that are decided.
 */
export class Copier {
  protected readonly b: IrBuilder;
  protected readonly live: Uint8Array;
  /** What each source value became. */
  protected readonly mapped: Int32Array;
  /** The source block that is being copied. */
  protected block: Block = NO_BLOCK;
  private readonly shape: Shape;
  /** Marks the source values whose copies are just like them, so that nothing more can fold in what uses them. */
  private readonly verbatim: Uint8Array;

  // The phis to make, grouped by the copy's blocks. A pass names each by a key of its own choice.
  private readonly phiKeys: number[] = [];
  private readonly phiTypes: Type[] = [];
  private readonly phiValues: Value[] = [];
  private readonly firstPhi: Int32Array;
  private readonly firstOperand: Int32Array;
  private phiOperands: Int32Array = intTable(0);

  constructor(
    protected readonly from: Fn,
    wave: number = from.wave,
    live: Uint8Array = findLiveValues(from),
  ) {
    this.shape = simplifiedShape(from);
    this.live = live;
    this.verbatim = byteTable(from.size);
    this.mapped = intTable(from.size).fill(NO_VALUE);
    this.firstPhi = intTable(this.shape.graph.size + 1);
    this.firstOperand = intTable(this.shape.graph.size + 1);
    this.b = new IrBuilder(this.shape.graph, wave, from.size);
  }

  /** Calls `declarePhi` for each phi that the block's copy needs. */
  protected declarePhis(block: Block): void {
    const { from } = this;
    for (let phi = from.first(block); from.op(phi) === Op.Phi; phi++) {
      if (this.live[phi]) this.declarePhi(phi, from.type(phi));
    }
  }

  protected declarePhi(key: number, type: Type): void {
    this.phiKeys.push(key);
    this.phiTypes.push(type);
  }

  /** Builds a phi's operand at the end of `this.block`, which is the source's predecessor `index`. */
  protected phiOperand(key: number, index: number): Value {
    return this.map(this.from.operand(key as Value, index));
  }

  /** Receives a declared phi, or the value that it folded to, once all of the block's phis are there. */
  protected definePhi(key: number, value: Value): void {
    this.mapped[key] = value;
    const { from } = this;
    const { fn } = this.b;
    this.assume(value, from.isUniform(key as Value), from.possibleOnes(key as Value));
    if (this.isNewPhi(value) && fn.hasFactsOf(value, from, key as Value)) this.verbatim[key] = 1;
  }

  /** States the facts of a loop's new phi, which can't derive them while its operands are still to come. */
  protected assume(value: Value, uniform: boolean, possibleOnes: number): void {
    const { fn, block } = this.b;
    if (this.isNewPhi(value) && fn.graph.closesCycle(block)) fn.setFacts(value, uniform, possibleOnes);
  }

  private isNewPhi(value: Value): boolean {
    const { fn, block } = this.b;
    return fn.op(value) === Op.Phi && fn.block(value) === block && this.block === this.shape.head[block];
  }

  /** What a value that is neither a phi, a constant nor a terminator becomes. */
  protected rewrite(value: Value): Value {
    return this.copy(value);
  }

  /** Runs as `this.block` begins, before its phis. Only the entry, which has none, may build values here. */
  protected enter(): void {}

  protected map(value: Value): Value {
    const { from, mapped } = this;
    if (mapped[value] === NO_VALUE && from.isConstant(value)) {
      const bits = from.immediate(value);
      mapped[value] = from.op(value) === Op.Truth ? this.b.truth(bits !== 0) : this.b.constant(bits);
      this.verbatim[value] = 1;
    }
    return mapped[value] as Value;
  }

  /** The copy of one of a value's operands, or `NO_VALUE` past the last. */
  protected operand(value: Value, index: number): Value {
    return index < this.from.operandCount(value) ? this.map(this.from.operand(value, index)) : NO_VALUE;
  }

  /** Builds the value anew from `operand`'s answers. */
  protected refold(value: Value): Value {
    const { b, from } = this;
    const x = this.operand(value, 0);
    const y = this.operand(value, 1);
    return b.make(
      from.op(value),
      from.type(value),
      from.immediate(value),
      x,
      y,
      this.operand(value, 2),
      this.operand(value, 3),
    );
  }

  /** The same, but quicker: it takes what is in `mapped` as it stands. */
  protected copy(value: Value): Value {
    const { b, from, mapped, verbatim } = this;
    const count = from.operandCount(value);
    const first = count > 0 ? from.operand(value, 0) : NO_VALUE;
    const second = count > 1 ? from.operand(value, 1) : NO_VALUE;
    const third = count > 2 ? from.operand(value, 2) : NO_VALUE;
    // `this` has too many shapes for calls on it to be quick, so operands that are mapped already take none.
    const x = count > 0 ? (mapped[first] >= 0 ? (mapped[first] as Value) : this.operand(value, 0)) : NO_VALUE;
    const y = count > 1 ? (mapped[second] >= 0 ? (mapped[second] as Value) : this.operand(value, 1)) : NO_VALUE;
    const z = count > 2 ? (mapped[third] >= 0 ? (mapped[third] as Value) : this.operand(value, 2)) : NO_VALUE;
    const w = count > 3 ? this.operand(value, 3) : NO_VALUE;
    const isVerbatim =
      (count < 1 || verbatim[first] === 1) &&
      (count < 2 || verbatim[second] === 1) &&
      (count < 3 || verbatim[third] === 1) &&
      (count < 4 || verbatim[from.operand(value, 3)] === 1);
    if (!isVerbatim) return b.make(from.op(value), from.type(value), from.immediate(value), x, y, z, w);
    const next = b.fn.size;
    const copied = b.adopt(from, value, x, y, z, w);
    if (copied === next) verbatim[value] = 1;
    return copied;
  }

  /** Makes the copy, and releases the source. */
  run(): Fn {
    const { b, from } = this;
    const { graph, head, follower } = this.shape;
    for (let block = 0 as Block; block < graph.size; block++) {
      this.declarePhis(head[block] as Block);
      this.firstPhi[block + 1] = this.phiKeys.length;
      this.firstOperand[block + 1] = this.operandSlot(block, this.phiKeys.length, 0);
    }
    this.phiOperands = intTable(this.firstOperand[graph.size]);

    for (let block = 0 as Block; block < graph.size; block++) {
      b.startBlock(block);
      this.block = head[block] as Block;
      this.enter();
      this.makePhis(block);
      this.copyBody();
      while (follower[this.block] !== NO_BLOCK) {
        this.enterFollower(follower[this.block] as Block);
        this.copyBody();
      }
      this.leave(block);
    }
    b.fn.variables = from.variables;
    from.release();
    return b.fn;
  }

  private operandSlot(block: Block, phi: number, index: number): number {
    return this.firstOperand[block] + (phi - this.firstPhi[block]) * this.shape.graph.predecessorCount(block) + index;
  }

  private copyBody(): void {
    const { b, from, live, mapped } = this;
    const end = from.terminator(this.block);
    for (let value = from.body(this.block); value < end; value++) {
      if (live[value] === 0 || from.isConstant(value)) continue;
      b.pc = from.pc(value);
      mapped[value] = this.rewrite(value);
    }
  }

  /** A block that lost all predecessors but one joins it, and its phis are just their operands from there. */
  private enterFollower(next: Block): void {
    const { graph } = this.from;
    const start = this.phiKeys.length;
    const index = graph.phiIndex(this.block, graph.slotTo(this.block, next));
    this.declarePhis(next);
    const keys = this.phiKeys.splice(start);
    this.phiTypes.length = start;
    const values = keys.map((key) => this.phiOperand(key, index));
    this.block = next;
    this.enter();
    for (let phi = 0; phi < keys.length; phi++) this.definePhi(keys[phi], values[phi]);
  }

  private makePhis(block: Block): void {
    const { b, phiOperands } = this;
    const { graph } = this.shape;
    const known = graph.forwardCount(block);
    const complete = !graph.closesCycle(block);
    b.pc = this.from.pc(this.from.first(this.block));
    for (let phi = this.firstPhi[block]; phi < this.firstPhi[block + 1]; phi++) {
      const slot = this.operandSlot(block, phi, 0);
      let agreeing = 1;
      while (agreeing < known && phiOperands[slot + agreeing] === phiOperands[slot]) agreeing++;
      if (complete && agreeing === known) {
        this.phiValues[phi] = phiOperands[slot] as Value;
        continue;
      }
      const value = b.phi(this.phiTypes[phi]);
      for (let index = 0; index < known; index++) b.fn.setOperand(value, index, phiOperands[slot + index] as Value);
      if (complete) deriveFacts(b.fn, value);
      this.phiValues[phi] = value;
    }
    for (let phi = this.firstPhi[block]; phi < this.firstPhi[block + 1]; phi++) {
      this.definePhi(this.phiKeys[phi], this.phiValues[phi]);
    }
  }

  private leave(block: Block): void {
    const { b, from } = this;
    const { graph, head } = this.shape;
    const end = from.terminator(this.block);
    b.pc = from.pc(end);
    const condition = graph.successorCount(block) === 1 ? NO_VALUE : this.operand(end, 0);
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      const target = graph.successor(block, slot);
      const index = graph.phiIndex(block, slot);
      const sourceIndex = from.graph.phiIndex(this.block, from.graph.slotTo(this.block, head[target] as Block));
      for (let phi = this.firstPhi[target]; phi < this.firstPhi[target + 1]; phi++) {
        const operand = this.phiOperand(this.phiKeys[phi], sourceIndex);
        if (target <= block) b.fn.setOperand(this.phiValues[phi], index, operand);
        else this.phiOperands[this.operandSlot(target, phi, index)] = operand;
      }
    }
    b.endBlock(condition);
  }
}
