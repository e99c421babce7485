import { deriveFacts } from "./facts.js";
import type { Fn } from "./fn.js";
import { type Block, type Graph, NO_BLOCK, orderGraph } from "./graph.js";
import { IrBuilder } from "./irBuilder.js";
import { liveValues } from "./liveness.js";
import { NO_VALUE, Op, type Type, type Value } from "./operations.js";
import { intTable } from "./sideTables.js";
import { NO_OPS, type OpSet, ValueMap } from "./valueMap.js";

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
  /** The operations that `rewrite` must see. It also sees `WANTED` values, and may see any other. */
  protected rewritten: OpSet = NO_OPS;
  protected readonly values: ValueMap;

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
    live: Uint8Array = liveValues(from),
  ) {
    this.shape = simplifiedShape(from);
    this.live = live;
    this.firstPhi = intTable(this.shape.graph.size + 1);
    this.firstOperand = intTable(this.shape.graph.size + 1);
    this.b = new IrBuilder(this.shape.graph, wave);
    this.values = new ValueMap(from, this.b, live);
    this.mapped = this.values.mapped;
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
    if (this.isNewPhi(value) && fn.hasFactsOf(value, from, key as Value)) this.values.markVerbatim(key as Value);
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
    return this.values.get(value);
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
    const { from, mapped, values } = this;
    const count = from.operandCount(value);
    const x = (mapped[from.operand(value, 0)] || (count > 0 ? this.operand(value, 0) : NO_VALUE)) as Value;
    const y = (mapped[from.operand(value, 1)] || (count > 1 ? this.operand(value, 1) : NO_VALUE)) as Value;
    const z = (mapped[from.operand(value, 2)] || (count > 2 ? this.operand(value, 2) : NO_VALUE)) as Value;
    const w = (mapped[from.operand(value, 3)] || (count > 3 ? this.operand(value, 3) : NO_VALUE)) as Value;
    return values.copy(value, x, y, z, w);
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
    const { b, from, rewritten, values } = this;
    const end = from.terminator(this.block);
    let value = values.copyUntil(from.body(this.block), end, rewritten);
    while (value < end) {
      b.pc = from.pc(value);
      values.set(value, this.rewrite(value));
      value = values.copyUntil((value + 1) as Value, end, rewritten);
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
