import type { Shape } from "./copyShape.js";
import { deriveFacts } from "./facts.js";
import type { Fn } from "./fn.js";
import { type Block, NO_BLOCK } from "./graph.js";
import type { IrBuilder } from "./irBuilder.js";
import { NO_VALUE, Op, type Type, type Value } from "./operations.js";
import { intTable } from "./sideTables.js";
import type { OpSet, ValueMap } from "./valueMap.js";

/** What a pass decides. `Copier` explains each. */
export interface Decisions {
  enter(): void;
  rewrite(value: Value): Value;
  operand(value: Value, index: number): Value;
}

/** What a pass decides if it changes phis. */
export interface PhiRules {
  declarePhis(block: Block): void;
  phiOperand(key: number, index: number): Value;
  definePhi(key: number, value: Value): void;
}

/** The order in which a `Copier` makes blocks and phis. It is a class apart for the same reason as `ValueMap`. */
export class BlockWalk {
  /** The source block that is being copied. */
  block: Block = NO_BLOCK;
  // The phis to make, grouped by the copy's blocks. A pass names each by a key of its own choice.
  private readonly phiKeys: number[] = [];
  private readonly phiTypes: Type[] = [];
  private readonly firstPhi: Int32Array;
  private readonly firstOperand: Int32Array;
  private phiValues: Int32Array;
  private phiOperands: Int32Array;
  private rules: PhiRules | undefined = undefined;

  constructor(
    private readonly from: Fn,
    private readonly shape: Shape,
    private readonly b: IrBuilder,
    private readonly values: ValueMap,
    private readonly live: Uint8Array,
  ) {
    this.firstPhi = intTable(shape.graph.size + 1);
    this.firstOperand = intTable(shape.graph.size + 1);
    this.phiValues = this.phiOperands = this.firstPhi;
  }

  declarePhi(key: number, type: Type): void {
    this.phiKeys.push(key);
    this.phiTypes.push(type);
  }

  declareLivePhis(block: Block): void {
    const { from, live } = this;
    for (let phi = from.first(block); from.op(phi) === Op.Phi; phi++)
      if (live[phi]) this.declarePhi(phi, from.type(phi));
  }

  definePlainPhi(phi: Value, value: Value): void {
    const { from, values } = this;
    values.mapped[phi] = value;
    if (!this.isNewPhi(value)) return;
    this.assume(value, from.isUniform(phi), from.possibleOnes(phi));
    if (this.b.fn.hasFactsOf(value, from, phi)) values.markVerbatim(phi);
  }

  assume(value: Value, uniform: boolean, possibleOnes: number): void {
    const { fn, block } = this.b;
    if (this.isNewPhi(value) && fn.graph.closesCycle(block)) fn.setFacts(value, uniform, possibleOnes);
  }

  /** Whether the value is one of the phis that the current block has just been given. */
  private isNewPhi(value: Value): boolean {
    const { fn, block } = this.b;
    return fn.op(value) === Op.Phi && fn.block(value) === block && this.block === this.shape.head[block];
  }

  /** Without `rules`, each live phi is copied as it is. */
  run(pass: Decisions, rewritten: OpSet, rules: PhiRules | undefined): void {
    const { b } = this;
    this.rules = rules;
    const { graph, head, follower } = this.shape;
    for (let block = 0 as Block; block < graph.size; block++) {
      if (this.mayHavePhis(head[block] as Block)) this.declarePhis(head[block] as Block);
      this.firstPhi[block + 1] = this.phiKeys.length;
      this.firstOperand[block + 1] = this.operandSlot(block, this.phiKeys.length, 0);
    }
    this.phiValues = intTable(this.phiKeys.length);
    this.phiOperands = intTable(this.firstOperand[graph.size]);

    for (let block = 0 as Block; block < graph.size; block++) {
      b.startBlock(block);
      this.block = head[block] as Block;
      pass.enter();
      if (this.firstPhi[block] < this.firstPhi[block + 1]) this.makePhis(block);
      this.copyBody(pass, rewritten);
      while (follower[this.block] !== NO_BLOCK) {
        this.enterFollower(pass, follower[this.block] as Block);
        this.copyBody(pass, rewritten);
      }
      this.leave(pass, block);
    }
  }

  private declarePhis(block: Block): void {
    if (this.rules === undefined) this.declareLivePhis(block);
    else this.rules.declarePhis(block);
  }

  private phiOperand(key: number, index: number): Value {
    return this.rules === undefined ? this.values.operand(key as Value, index) : this.rules.phiOperand(key, index);
  }

  private definePhi(key: number, value: Value): void {
    if (this.rules === undefined) this.definePlainPhi(key as Value, value);
    else this.rules.definePhi(key, value);
  }

  private mayHavePhis(source: Block): boolean {
    const { from } = this;
    return from.graph.predecessorCount(source) > 1 || from.op(from.first(source)) === Op.Phi;
  }

  private operandSlot(block: Block, phi: number, index: number): number {
    return this.firstOperand[block] + (phi - this.firstPhi[block]) * this.shape.graph.predecessorCount(block) + index;
  }

  private copyBody(pass: Decisions, rewritten: OpSet): void {
    const { b, from, values } = this;
    const end = from.terminator(this.block);
    let value = values.copyUntil(from.body(this.block), end, rewritten);
    while (value < end) {
      b.pc = from.pc(value);
      values.set(value, pass.rewrite(value));
      value = values.copyUntil((value + 1) as Value, end, rewritten);
    }
  }

  /** A block that lost all predecessors but one joins it, and its phis are just their operands from there. */
  private enterFollower(pass: Decisions, next: Block): void {
    const { graph } = this.from;
    const start = this.phiKeys.length;
    const index = graph.phiIndex(this.block, graph.slotTo(this.block, next));
    this.declarePhis(next);
    const keys = this.phiKeys.splice(start);
    this.phiTypes.length = start;
    const values = keys.map((key) => this.phiOperand(key, index));
    this.block = next;
    pass.enter();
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
      this.definePhi(this.phiKeys[phi], this.phiValues[phi] as Value);
    }
  }

  private leave(pass: Decisions, block: Block): void {
    const { b, from } = this;
    const { graph, head } = this.shape;
    const end = from.terminator(this.block);
    b.pc = from.pc(end);
    const condition = graph.successorCount(block) === 1 ? NO_VALUE : pass.operand(end, 0);
    for (let slot = 0; slot < graph.successorCount(block); slot++) {
      const target = graph.successor(block, slot);
      if (this.firstPhi[target] === this.firstPhi[target + 1]) continue;
      const index = graph.phiIndex(block, slot);
      const sourceIndex = from.graph.phiIndex(this.block, from.graph.slotTo(this.block, head[target] as Block));
      for (let phi = this.firstPhi[target]; phi < this.firstPhi[target + 1]; phi++) {
        const operand = this.phiOperand(this.phiKeys[phi], sourceIndex);
        if (target <= block) b.fn.setOperand(this.phiValues[phi] as Value, index, operand);
        else this.phiOperands[this.operandSlot(target, phi, index)] = operand;
      }
    }
    b.endBlock(condition);
  }
}
