import { type Access, bytesOf, Space, spaceOf, type TrapKind } from "./access.js";
import { Builder } from "./builder.js";
import { bundle } from "./bundles.js";
import { deriveFacts, hasFactsOfItsOwn, onesOfArithmetic } from "./facts.js";
import { ALWAYS, Fn, isArithmetic, isPure, NEVER, ZERO } from "./fn.js";
import { fold, foldConstants, foldSelect } from "./fold.js";
import { foldLaneBit, skipOtherLanes } from "./foldMasks.js";
import { type Block, ENTRY, type Graph } from "./graph.js";
import { InputKind, inputImmediate, isBoolean } from "./inputs.js";
import { Leaves } from "./leaves.js";
import { isCommutative, NO_VALUE, Op, onesOfResult, operation, resultOf, Type, type Value } from "./operations.js";
import type { HostBuilder, Routine } from "./routine.js";

/** A value with more users than this may be made twice, which only costs a little code. */
const MAX_USERS_SEARCHED = 32;

/** Emits a function block by block, in the graph's order. It folds and numbers values, so most are never made. */
export class IrBuilder extends Builder implements HostBuilder {
  readonly fn: Fn;
  block: Block = ENTRY;
  /** The guest instruction that new values are put down to. */
  pc = 0;
  /** The values without operands, which no operand can list. */
  private readonly leaves: Leaves;

  /** Pass a new `fn` for one that is kept for good, so that it doesn't hold on to a large shader's arrays. */
  constructor(graph: Graph, wave: number, fn: Fn = Fn.reused()) {
    super();
    this.fn = fn;
    fn.reset(graph, wave);
    this.leaves = new Leaves(fn);
  }

  startBlock(block: Block): void {
    this.block = block;
    this.fn.startBlock(block);
  }

  constant(bits: number): Value {
    const word = bits | 0;
    if (word === 0) return ZERO;
    return this.leaves.constant(word);
  }

  truth(holds: boolean): Value {
    return holds ? ALWAYS : NEVER;
  }

  zero(type: Type): Value {
    if (type === Type.Bool) return this.truth(false);
    return type === Type.Wide ? this.constant64(0, 0) : this.constant(0);
  }

  constantOf(value: Value): number | undefined {
    return this.fn.isConstant(value) ? this.fn.immediate(value) : undefined;
  }

  upperBound(value: Value): number {
    const { fn } = this;
    const bound = fn.possibleOnes(value) >>> 0;
    return fn.op(value) === Op.MinU ? Math.min(bound, fn.possibleOnes(fn.operand(value, 1)) >>> 0) : bound;
  }

  apply(op: Op, x: Value, y: Value = NO_VALUE, z: Value = NO_VALUE, w: Value = NO_VALUE): Value {
    const { fn } = this;
    if (op === Op.Select) return foldSelect(this, x, y, z) || this.arithmetic(op, fn.type(y), x, y, z, NO_VALUE);
    const swaps = isCommutative(op) && !fn.isConstant(y) && (x > y || fn.isConstant(x));
    const left = swaps ? y : x;
    const right = swaps ? x : y;
    if (mayBeKnown(fn.op(left)) && mayBeKnown(fn.op(right)) && op !== Op.Pack) {
      const known = foldConstants(this, operation(op), left, right, z, w);
      if (known !== NO_VALUE) return known;
    }
    const folded = op < Op.FirstDefined ? fold(this, op, left, right) : NO_VALUE;
    return folded || this.arithmetic(op, resultOf(op), left, right, z, w);
  }

  /** As `number`, for the operations that nearly all values have. */
  private arithmetic(op: Op, type: Type, x: Value, y: Value, z: Value, w: Value): Value {
    const { fn } = this;
    const newest = newestOf(x, y, z);
    const known = fn.latestUser(newest) === NO_VALUE ? NO_VALUE : this.findUser(newest, op, 0, x, y, z, w);
    if (known !== NO_VALUE) return known;
    const ones = op < Op.FirstDefined ? onesOfArithmetic(fn, op, x, y, z) : onesOfResult(op);
    const value = fn.append(op, type, 0, x, y, z, w, this.block, this.pc, ones);
    fn.listUser(newest, value);
    return value;
  }

  input(kind: InputKind, index: number = 0): Value {
    const type = isBoolean(kind) ? Type.Bool : Type.Word;
    return this.number(Op.Input, type, inputImmediate(kind, index), NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE);
  }

  call(routine: Routine, x: Value, y?: Value, z?: Value, w?: Value): Value {
    return this.make(Op.Call, routine.result, routine.id, x, y, z, w);
  }

  invoke(condition: Value, routine: Routine, x: Value, y?: Value, z?: Value): Value {
    return this.make(Op.Invoke, routine.result, routine.id, condition, x, y, z);
  }

  /** For any number of arguments. Those that a value has no room for go in a bundle. */
  invokeWith(routine: Routine, given: readonly Value[], condition: Value = ALWAYS): Value {
    return this.invoke(condition, routine, given[0], given[1], given.length > 3 ? bundle(this, given, 2) : given[2]);
  }

  trap(kind: TrapKind, condition: Value, pc: Value, detail: Value): void {
    this.make(Op.Trap, Type.Void, kind, condition, pc, detail);
  }

  ballot(condition: Value, half: number): Value {
    return this.make(Op.Ballot, Type.Word, half, condition);
  }

  laneBit(low: Value, high: Value, depth: number = 0): Value {
    const folded = foldLaneBit(this, low, high, depth);
    return folded === NO_VALUE ? this.number(Op.LaneBit, Type.Bool, 0, low, high, NO_VALUE, NO_VALUE) : folded;
  }

  any(condition: Value): Value {
    return this.make(Op.Any, Type.Bool, 0, condition);
  }

  tuple(x: Value, y: Value, z?: Value, w?: Value): Value {
    return this.emit(Op.Tuple, Type.Tuple, 0, x, y, z, w);
  }

  element(tuple: Value, index: number): Value {
    const { fn } = this;
    if (fn.op(tuple) === Op.Tuple) return fn.operand(tuple, index);
    if (fn.op(tuple) === Op.Descriptor) {
      return fn.operandCount(tuple) === 1 ? this.element(fn.operand(tuple, 0), index) : fn.operand(tuple, index);
    }
    const known = this.findUser(tuple, Op.Element, index, tuple, NO_VALUE, NO_VALUE, NO_VALUE);
    if (known !== NO_VALUE) return known;
    const value = fn.append(Op.Element, Type.Word, index, tuple, NO_VALUE, NO_VALUE, NO_VALUE, this.block, this.pc, -1);
    fn.listUser(tuple, value);
    return value;
  }

  load(what: Access, enabled: Value, address: Value): Value {
    return this.make(Op.Load, bytesOf(what) > 4 ? Type.Tuple : Type.Word, what, enabled, address);
  }

  store(what: Access, enabled: Value, address: Value, data: Value): void {
    this.make(Op.Store, Type.Void, what, enabled, address, data);
  }

  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    return this.make(Op.Atomic, this.fn.type(data), what, enabled, address, data, extra);
  }

  /** Its operands are set later, with `fn.setOperand`. */
  phi(type: Type): Value {
    return this.fn.appendBlank(Op.Phi, type, 0, this.fn.graph.predecessorCount(this.block), this.block, this.pc);
  }

  /** For a block with just two predecessors, both before it, as most joins have. */
  phiOfTwo(x: Value, y: Value): Value {
    const { fn } = this;
    const ones = fn.type(x) === Type.Bool ? -1 : fn.possibleOnes(x) | fn.possibleOnes(y);
    return fn.append(Op.Phi, fn.type(x), 0, x, y, NO_VALUE, NO_VALUE, this.block, this.pc, ones);
  }

  /** Ends the block as the graph says. Only a block with two successors looks at the condition. */
  endBlock(condition: Value = NO_VALUE): void {
    const successors = this.fn.graph.successorCount(this.block);
    if (successors === 1) this.emit(Op.Jump, Type.Void, 0);
    else this.emit(successors === 2 ? Op.Branch : Op.Return, Type.Void, 0, condition);
  }

  /** Any operation but a phi. The result is `NO_VALUE` for an effect that turns out to be disabled. */
  make(
    op: Op,
    type: Type,
    immediate: number,
    x: Value = NO_VALUE,
    y: Value = NO_VALUE,
    z: Value = NO_VALUE,
    w: Value = NO_VALUE,
  ): Value {
    const { fn } = this;
    if (isArithmetic(op)) return this.apply(op, x, y, z, w);
    switch (op) {
      case Op.Tuple:
        return this.emit(op, type, immediate, x, y, z, w);
      case Op.Element:
        return this.element(x, immediate);
      case Op.BufferFlag: {
        const flags = fn.operand(x, 3);
        if (flags !== NO_VALUE && fn.isConstant(flags)) return this.truth((fn.immediate(flags) & immediate) !== 0);
        break;
      }
      case Op.Ballot:
        if (fn.isUniform(x)) return this.select(x, this.constant(-1), this.constant(0));
        break;
      case Op.LaneBit:
        return this.laneBit(x, y);
      case Op.ReadLane: {
        const register = skipOtherLanes(fn, x, y);
        if (fn.op(register) === Op.WriteLane && fn.operand(register, 2) === y) return fn.operand(register, 1);
        return fn.isUniform(register) ? register : this.number(op, type, immediate, register, y, z, w);
      }
      case Op.QuadAny:
        if (fn.isUniform(x) || fn.op(x) === Op.QuadAny) return x;
        // A quad is launched only if one of its pixels is covered.
        if (isLaunchedLanes(fn, x)) return this.input(InputKind.HasThread);
        break;
      case Op.Any:
      case Op.ReadFirstLane:
      case Op.Shuffle:
        if (fn.isUniform(x)) return x;
        break;
      case Op.Load:
        if (this.constantOf(x) !== 0) break;
        return z !== NO_VALUE && spaceOf(immediate as Access) === Space.Device
          ? z
          : this.nothing(type, immediate as Access);
      case Op.SubgroupBallot:
      case Op.SubgroupAny:
      case Op.SubgroupShuffle:
      case Op.Store:
      case Op.Atomic:
      case Op.Trap:
      case Op.Invoke:
        if (this.constantOf(x) === 0) return this.nothing(type, immediate as Access);
    }
    return isPure(op) ? this.number(op, type, immediate, x, y, z, w) : this.emit(op, type, immediate, x, y, z, w);
  }

  private nothing(type: Type, what: Access): Value {
    if (type === Type.Void) return NO_VALUE;
    if (type !== Type.Tuple) return this.zero(type);
    const zero = this.constant(0);
    return this.tuple(zero, zero, bytesOf(what) > 8 ? zero : NO_VALUE, bytesOf(what) > 12 ? zero : NO_VALUE);
  }

  /** Adds a value as it is. */
  emit(
    op: Op,
    type: Type,
    immediate: number,
    x: Value = NO_VALUE,
    y: Value = NO_VALUE,
    z: Value = NO_VALUE,
    w: Value = NO_VALUE,
  ): Value {
    const value = this.fn.append(op, type, immediate, x, y, z, w, this.block, this.pc, -1);
    if (hasFactsOfItsOwn(op)) deriveFacts(this.fn, value);
    return value;
  }

  /** Adds another function's value, which was folded there already, with the facts that it had. */
  adopt(source: Fn, original: Value, x: Value, y: Value, z: Value, w: Value): Value {
    const { fn } = this;
    const op = source.op(original);
    const isNumbered = isPure(op) && op !== Op.Tuple;
    const newest = newestOf(x, y, z);
    if (isNumbered && (x === NO_VALUE || fn.latestUser(newest) !== NO_VALUE)) {
      const known = this.find(op, source.immediate(original), x, y, z, w);
      if (known !== NO_VALUE) return known;
    }
    const value = fn.appendLike(source, original, x, y, z, w, this.block);
    if (isNumbered) this.list(value, newest);
    return value;
  }

  private number(op: Op, type: Type, immediate: number, x: Value, y: Value, z: Value, w: Value): Value {
    const known = this.find(op, immediate, x, y, z, w);
    if (known !== NO_VALUE) return known;
    const value = this.emit(op, type, immediate, x, y, z, w);
    this.list(value, newestOf(x, y, z));
    return value;
  }

  /** An equal value that is available here. Most values are the only user of their newest operand, so this is quick. */
  private find(op: Op, immediate: number, x: Value, y: Value, z: Value, w: Value): Value {
    if (x !== NO_VALUE) return this.findUser(newestOf(x, y, z), op, immediate, x, y, z, w);
    const leaf = this.leaves.find(op, immediate);
    return this.fn.isAvailableIn(leaf, this.block) ? leaf : NO_VALUE;
  }

  private findUser(newest: Value, op: Op, immediate: number, x: Value, y: Value, z: Value, w: Value): Value {
    const { fn } = this;
    let user = fn.latestUser(newest);
    for (let searched = 0; user !== NO_VALUE && searched < MAX_USERS_SEARCHED; searched++) {
      if (fn.is(user, op, immediate, x, y, z, w) && fn.isAvailableIn(user, this.block)) return user;
      user = fn.earlierUser(user);
    }
    return NO_VALUE;
  }

  private list(value: Value, newest: Value): void {
    if (newest === NO_VALUE) this.leaves.add(value);
    else this.fn.listUser(newest, value);
  }
}

/** A wide constant is a `Pack`. */
function mayBeKnown(op: Op): boolean {
  return op <= Op.Truth || op === Op.Pack;
}

/** `Math.max` would branch, and unpredictably. */
function newestOf(x: Value, y: Value, z: Value): Value {
  const later = x ^ ((x ^ y) & ((x - y) >> 31));
  return (later ^ ((later ^ z) & ((later - z) >> 31))) as Value;
}

/** Whether the boolean holds in just the threads, or just the covered pixels. */
function isLaunchedLanes(fn: Fn, value: Value): boolean {
  if (fn.op(value) !== Op.Both) return fn.isInput(value, InputKind.HasThread);
  return fn.isInput(fn.operand(value, 0), InputKind.HasThread) && fn.isInput(fn.operand(value, 1), InputKind.Covered);
}
