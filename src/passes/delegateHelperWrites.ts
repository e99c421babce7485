import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { MEMORY_OPS, type OpSet } from "../ir/valueMap.js";
import { isVisibleWrite } from "./analyses/idleLanes.js";

/**
 * Lets a covered pixel make each write that one chosen lane makes for its whole wave: a scalar store or atomic, an
 * append, or any write with one bit in EXEC. That lane may be a helper, whose writes a host drops.
 */
export function delegateHelperWrites(fn: Fn): Fn | undefined {
  if (!fn.contains(Op.Store) && !fn.contains(Op.Atomic)) return undefined;
  for (const value of fn.landmarks) {
    if (isWriteForWave(fn, value)) return new Delegator(fn).run();
  }
  return undefined;
}

export function isCoveredPixel(b: IrBuilder): Value {
  return b.both(b.input(InputKind.HasThread), b.input(InputKind.Covered));
}

/** A word, a wide value or a tuple, with `replace` applied to each of its words that may differ between lanes. */
export function mapWords(b: IrBuilder, value: Value, replace: (word: Value) => Value): Value {
  const { fn } = b;
  if (fn.op(value) === Op.Tuple) {
    const parts = Array.from({ length: fn.operandCount(value) }, (_, n) => mapWords(b, fn.operand(value, n), replace));
    return b.make(Op.Tuple, Type.Tuple, fn.immediate(value), ...(parts as [Value]));
  }
  if (fn.isUniform(value)) return value;
  if (fn.type(value) === Type.Word) return replace(value);
  return b.pack(mapWords(b, b.low(value), replace), mapWords(b, b.high(value), replace));
}

function conjunctsOf(fn: Fn, condition: Value): Set<Value> {
  const found = new Set([condition]);
  for (const part of found) {
    if (fn.op(part) === Op.Both) found.add(fn.operand(part, 0)).add(fn.operand(part, 1));
  }
  return new Set([...found].filter((part) => fn.op(part) !== Op.Both));
}

function namesOneLane(fn: Fn, condition: Value): boolean {
  const op = fn.op(condition);
  if (op !== Op.Eq && op !== Op.LaneBit) return false;
  const [x, y] = [fn.operand(condition, 0), fn.operand(condition, 1)];
  if (op === Op.LaneBit)
    return fn.isConstant(x) && fn.immediate(x) === 1 && (fn.wave === 32 || fn.possibleOnes(y) === 0);
  return (fn.isInput(x, InputKind.LaneId) && fn.isUniform(y)) || (fn.isInput(y, InputKind.LaneId) && fn.isUniform(x));
}

function isWriteForWave(fn: Fn, value: Value): boolean {
  if (!isVisibleWrite(fn, value, false)) return false;
  const conjuncts = [...conjunctsOf(fn, fn.operand(value, 0))];
  return (
    conjuncts.some((part) => fn.isInput(part, InputKind.Covered)) && conjuncts.some((part) => namesOneLane(fn, part))
  );
}

class Delegator extends Copier {
  protected override rewritten: OpSet = MEMORY_OPS;

  protected override rewrite(value: Value): Value {
    const { b, from } = this;
    if (!isWriteForWave(from, value)) return this.copy(value);
    const chosen = [...conjunctsOf(from, from.operand(value, 0))]
      .filter((part) => !from.isInput(part, InputKind.Covered))
      .reduce((all, part) => b.both(all, this.map(part)), b.truth(true));
    const covered = isCoveredPixel(b);
    const lane = b.input(InputKind.LaneId);
    const isDelegate = b.both(covered, b.eq(lane, this.fromFirst(covered, lane)));
    const enabled = b.both(isDelegate, b.make(Op.Any, Type.Bool, 0, chosen));
    const [address, data, extra] = [1, 2, 3].map((index) => this.fromFirst(chosen, this.operand(value, index)));
    const result = b.make(from.op(value), from.type(value), from.immediate(value), enabled, address, data, extra);
    return from.op(value) === Op.Atomic ? this.fromFirst(covered, result) : result;
  }

  /** What a value of the copy is in the first of some lanes. */
  private fromFirst(lanes: Value, value: Value): Value {
    const { b } = this;
    return value === NO_VALUE
      ? value
      : mapWords(b, value, (word) => b.make(Op.ReadFirstLane, Type.Word, 0, word, lanes));
  }
}
