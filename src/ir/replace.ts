/** Editing a function where it stands, which costs a fraction of a copy but can make no new value. */

import { Space } from "./access.js";
import { Copier } from "./copier.js";
import { rederive } from "./facts.js";
import { ALWAYS, type Fn, NEVER } from "./fn.js";
import { ENTRY } from "./graph.js";
import { liveValues } from "./liveness.js";
import { NO_VALUE, Op, Type, type Value } from "./operations.js";
import { byteTable } from "./sideTables.js";

/**
 * Makes each use of a value a use of its replacement, an earlier value, where the table has one. A value that is its
 * own replacement is one whose operands the caller has changed.
 *
 * The folds that this opens are left to the next copy, unless the passes before that need them: then it is made now.
 */
export function replaceValues(fn: Fn, replacements: Int32Array): Fn {
  return replaceInPlace(fn, replacements).needsFolding() ? new Copier(fn).run() : fn;
}

/** The same, where the caller knows that nothing dies but the replaced values, unless something folds. */
export function replaceDying(fn: Fn, dying: readonly Value[], replacements: Int32Array): Fn {
  const live = liveValues(fn);
  const replacer = replaceInPlace(fn, replacements);
  for (const value of dying) live[value] = 0;
  if (!replacer.hasFolded) fn.live = live;
  return replacer.needsFolding() ? new Copier(fn).run() : fn;
}

/** The same, for a caller that is about to copy the function anyway. */
export function replaceInPlace(fn: Fn, replacements: Int32Array): Pick<Replacer, "needsFolding" | "hasFolded"> {
  const replacer = new Replacer(fn, replacements);
  replacer.run();
  fn.live = undefined;
  return replacer;
}

class Replacer {
  hasFolded = false;
  /** Values that are replaced, or of which more is known now. */
  private readonly changed: Uint8Array;
  /** Edited values that may fold into a mask, a constant address or a decided branch. */
  private readonly urgent: Value[] = [];

  constructor(
    private readonly fn: Fn,
    private readonly replacements: Int32Array,
  ) {
    this.changed = byteTable(fn.size);
  }

  run(): void {
    const { fn, replacements, changed } = this;
    const live = liveValues(fn);
    let value = (ALWAYS + 1) as Value;
    while (value < fn.size && replacements[value] === NO_VALUE) value++;
    for (; value < fn.size; value++) {
      if (live[value] === 0) continue;
      const replacement = replacements[value];
      if (replacement !== NO_VALUE && replacement !== value) {
        replacements[value] = replacements[replacement] || replacement;
        changed[value] = 1;
        continue;
      }
      const firstTwo = changed[fn.operand(value, 0)] | changed[fn.operand(value, 1)];
      const any = firstTwo | changed[fn.operand(value, 2)] | changed[fn.operand(value, 3)];
      if ((any | replacement) !== 0 || fn.operandCount(value) > 4) this.edit(value);
    }
    for (let block = ENTRY; block < fn.graph.size; block++) {
      if (!fn.graph.closesCycle(block)) continue;
      for (let phi = fn.first(block); fn.op(phi) === Op.Phi; phi++) if (live[phi]) this.replaceOperands(phi);
    }
  }

  needsFolding(): boolean {
    if (this.urgent.length === 0) return false;
    const live = liveValues(this.fn);
    return this.urgent.some((value) => live[value] !== 0);
  }

  /** Returns whether a scalar that may fold was among them. */
  private replaceOperands(value: Value): boolean {
    const { fn, replacements } = this;
    let replacedScalar = false;
    for (let index = 0; index < fn.operandCount(value); index++) {
      const operand = fn.operand(value, index);
      if (replacements[operand] === NO_VALUE) continue;
      const replacement = replacements[operand] as Value;
      fn.setOperand(value, index, replacement);
      // No fold looks inside a float operation, such as the one that a scalar division reads back.
      replacedScalar ||=
        fn.isUniform(operand) && fn.type(operand) === Type.Word && fn.op(replacement) < Op.FirstDefined;
    }
    return replacedScalar;
  }

  private edit(value: Value): void {
    const { fn } = this;
    const isPhi = fn.op(value) === Op.Phi;
    this.replacements[value] = NO_VALUE;
    if (isPhi && fn.graph.closesCycle(fn.block(value))) return;
    const replacedScalar = this.replaceOperands(value);
    this.replacements[value] = plainlyEqual(fn, value);
    if (this.replacements[value] !== NO_VALUE) {
      this.changed[value] = 1;
      this.hasFolded = true;
      return;
    }
    const wasUniform = fn.isUniform(value);
    fn.markUnfolded(value);
    if (rederive(fn, value)) this.changed[value] = 1;
    const mayDecideVotes = fn.type(value) === Type.Bool && fn.isUniform(value) && !wasUniform;
    if ((replacedScalar && !isPhi) || mayDecideVotes || isUrgent(fn, value)) this.urgent.push(value);
  }
}

function isUrgent(fn: Fn, value: Value): boolean {
  const op = fn.op(value);
  if (op === Op.Branch) return fn.isConstant(fn.operand(value, 0));
  if (op === Op.Ballot) return fn.isUniform(fn.operand(value, 0));
  return op === Op.LaneBit || op === Op.ReadLane || fn.accesses(value, Space.Scratch);
}

/** The few folds that make no value, and that the analyses of lanes count on. */
function plainlyEqual(fn: Fn, value: Value): Value {
  const x = fn.operand(value, 0);
  const y = fn.operand(value, 1);
  switch (fn.op(value)) {
    case Op.Select:
      if (x === NEVER) return fn.operand(value, 2);
      return x === ALWAYS || y === fn.operand(value, 2) ? y : NO_VALUE;
    case Op.Both:
      if (x === ALWAYS || y === NEVER) return y;
      return y === ALWAYS || x === NEVER || x === y ? x : NO_VALUE;
    case Op.Either:
      if (x === NEVER || y === ALWAYS) return y;
      return y === NEVER || x === ALWAYS || x === y ? x : NO_VALUE;
    case Op.Invert:
      if (fn.isConstant(x)) return x === ALWAYS ? NEVER : ALWAYS;
      return fn.op(x) === Op.Invert ? fn.operand(x, 0) : NO_VALUE;
    case Op.Any:
    case Op.QuadAny:
    case Op.ReadLane:
    case Op.ReadFirstLane:
    case Op.Shuffle:
      return fn.isUniform(x) ? x : NO_VALUE;
    default:
      return NO_VALUE;
  }
}
