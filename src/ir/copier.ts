import { BlockWalk, type Decisions, type PhiRules } from "./blockWalk.js";
import { simplifiedShape } from "./copyShape.js";
import type { Fn } from "./fn.js";
import type { Block } from "./graph.js";
import { IrBuilder } from "./irBuilder.js";
import { liveValues } from "./liveness.js";
import { NO_VALUE, type Type, type Value } from "./operations.js";
import { NO_OPS, type OpSet, ValueMap } from "./valueMap.js";

/**
 * Copies a function through the folding builder. A pass that needs new values is such a copy with some of the methods
 * overridden, so it also folds constants, numbers values, and drops dead code and branches that are decided.
 */
export class Copier {
  protected readonly b: IrBuilder;
  protected readonly live: Uint8Array;
  /** What each source value became. */
  protected readonly mapped: Int32Array;
  /** The operations that `rewrite` must see. It also sees `WANTED` values, and may see any other. */
  protected rewritten: OpSet = NO_OPS;
  protected readonly values: ValueMap;
  private readonly walk: BlockWalk;

  constructor(
    protected readonly from: Fn,
    wave: number = from.wave,
    live: Uint8Array = liveValues(from),
  ) {
    const shape = simplifiedShape(from);
    this.live = live;
    this.b = new IrBuilder(shape.graph, wave);
    this.values = new ValueMap(from, this.b, live);
    this.mapped = this.values.mapped;
    this.walk = new BlockWalk(from, shape, this.b, this.values, live);
  }

  /** The source block that is being copied. */
  protected get block(): Block {
    return this.walk.block;
  }

  /** Calls `declarePhi` for each phi that the block's copy needs. */
  protected declarePhis(block: Block): void {
    this.walk.declareLivePhis(block);
  }

  protected declarePhi(key: number, type: Type): void {
    this.walk.declarePhi(key, type);
  }

  /** Builds a phi's operand at the end of `this.block`, which is the source's predecessor `index`. */
  protected phiOperand(key: number, index: number): Value {
    return this.map(this.from.operand(key as Value, index));
  }

  /** Receives a declared phi, or the value that it folded to, once all of the block's phis are there. */
  protected definePhi(key: number, value: Value): void {
    this.walk.definePlainPhi(key as Value, value);
  }

  /** States the facts of a loop's new phi, which can't derive them while its operands are still to come. */
  protected assume(value: Value, uniform: boolean, possibleOnes: number): void {
    this.walk.assume(value, uniform, possibleOnes);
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

  /** Most passes don't, and then the walk needn't ask about each. */
  private changesPhis(): boolean {
    const plain = Copier.prototype;
    return (
      this.declarePhis !== plain.declarePhis ||
      this.phiOperand !== plain.phiOperand ||
      this.definePhi !== plain.definePhi ||
      this.map !== plain.map
    );
  }

  /** Makes the copy, and releases the source. */
  run(): Fn {
    const { b, from } = this;
    // The methods are protected from a pass's users, not from the walk.
    const pass = this as unknown as Decisions & PhiRules;
    this.walk.run(pass, this.rewritten, this.changesPhis() ? pass : undefined);
    b.fn.variables = from.variables;
    from.release();
    return b.fn;
  }
}
