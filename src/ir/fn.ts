import { type Access, type Space, spaceOf } from "./access.js";
import { type Block, ENTRY, Graph, NO_BLOCK } from "./graph.js";
import { type InputKind, inputKindOf } from "./inputs.js";
import { NO_VALUE, OP_LIMIT, Op, operation, Type, type Value } from "./operations.js";

/** A merge block that no path reaches. */
export const UNREACHABLE = -2 as Block;

/** SPIR-V's constructs, by header block. `NO_BLOCK` where a block heads none. */
export interface Structure {
  readonly selectionMerge: Int32Array;
  readonly loopMerge: Int32Array;
  readonly loopContinue: Int32Array;
}

const enum Field {
  /** See `Kind`. */
  Kind,
  Immediate,
  Block,
  Pc,
  PossibleOnes,
  LatestUser,
  EarlierUser,
}

/** Each value has room for eight fields and four operands. Shifts find them, as they need no check for overflow. */
const enum Shift {
  Fields = 3,
  Operands = 2,
}

/** A value's first field holds, from the lowest bit up, its operation, its type, two flags and its number of operands. */
const enum Kind {
  OpMask = 511,
  TypeShift = 9,
  TypeMask = 7,
  Uniform = 1 << 12,
  Unfolded = 1 << 13,
  CountShift = 14,
}

const MAX_OPERANDS = 2 ** (31 - Kind.CountShift) - 1;
const OPERANDS = 1 << Shift.Operands;
const FIRST_CAPACITY = 256;
const MAX_SPARE = 3;
const spare: Fn[] = [];

/** The constants that every function starts with, after `NO_VALUE`. */
export const ZERO = 1 as Value;
export const NEVER = 2 as Value;
export const ALWAYS = 3 as Value;

export const STRAIGHT_LINE: Graph = new Graph(Int32Array.of(NO_BLOCK, NO_BLOCK));

/**
 * A function in SSA form.
 *
 * Values are numbered in block order, so a block is a range of them, with its phis first and its terminator last, and a
 * value's number is above its operands' unless it is a phi. Constants lie wherever they were first needed, but belong to
 * the entry. A pass that needs new values copies the function (see `Copier`), and the old one's arrays are reused.
 *
 * `NO_VALUE` is a void constant, and fills each value's operands up to four, so most code needn't count them. A phi with
 * more takes the room of the values after it, which are phis without operands that nothing uses.
 */
export class Fn {
  graph: Graph = STRAIGHT_LINE;
  /** The lanes of a wave, or 1 once lanes are mapped to invocations. */
  wave = 1;
  size = 0;
  variables: Type[] = [];
  /** The few values that passes go looking for, live or not, in order. See `isLandmark`. */
  landmarks: Value[] = [];
  structure: Structure | undefined = undefined;
  /** `liveValues` keeps its answer here, as several passes in a row ask about the same function. */
  live: Uint8Array | undefined = undefined;
  /** The same for the passes' own analyses. They outlast edits that only replace values by equal ones. */
  analyses: unknown = undefined;
  private fields: Int32Array = new Int32Array(FIRST_CAPACITY << Shift.Fields);
  private operands: Int32Array = new Int32Array(FIRST_CAPACITY << Shift.Operands);
  private readonly present: Uint8Array = new Uint8Array(OP_LIMIT);
  private starts: Int32Array = new Int32Array(64);

  static reused(): Fn {
    return spare.pop() ?? new Fn();
  }

  reset(graph: Graph, wave: number): void {
    this.graph = graph;
    this.wave = wave;
    this.size = 0;
    this.variables = [];
    this.landmarks = [];
    this.structure = undefined;
    this.live = undefined;
    this.analyses = undefined;
    this.present.fill(0);
    if (this.starts.length < graph.size) this.starts = new Int32Array(2 * graph.size);
    this.appendConstant(Op.Constant, Type.Void, 0);
    this.setFacts(NO_VALUE, true, 0);
    this.appendConstant(Op.Constant, Type.Word, 0);
    this.appendConstant(Op.Truth, Type.Bool, 0);
    this.appendConstant(Op.Truth, Type.Bool, 1);
  }

  /** Gives up the function, so that the next one can have its arrays. */
  release(): void {
    if (spare.length < MAX_SPARE) spare.push(this);
  }

  op(value: Value): Op {
    return this.fields[value << Shift.Fields] & Kind.OpMask;
  }

  type(value: Value): Type {
    return (this.fields[value << Shift.Fields] >> Kind.TypeShift) & Kind.TypeMask;
  }

  immediate(value: Value): number {
    return this.fields[(value << Shift.Fields) | Field.Immediate];
  }

  access(value: Value): Access {
    return this.immediate(value) as Access;
  }

  block(value: Value): Block {
    return this.fields[(value << Shift.Fields) | Field.Block] as Block;
  }

  /** The guest instruction that first made the value. */
  pc(value: Value): number {
    return this.fields[(value << Shift.Fields) | Field.Pc];
  }

  operandCount(value: Value): number {
    return this.fields[value << Shift.Fields] >> Kind.CountShift;
  }

  /** A number for one use, to index side tables of `useCount` entries. */
  use(value: Value, index: number): number {
    return ((value << Shift.Operands) + index) | 0;
  }

  get useCount(): number {
    return this.size * OPERANDS;
  }

  operand(value: Value, index: number): Value {
    return this.operands[((value << Shift.Operands) + index) | 0] as Value;
  }

  isConstant(value: Value): boolean {
    return this.op(value) <= Op.Truth;
  }

  isInput(value: Value, kind: InputKind): boolean {
    return this.op(value) === Op.Input && inputKindOf(this.immediate(value)) === kind;
  }

  /** Whether the value is a load, a store or an atomic in that space. */
  accesses(value: Value, space: Space): boolean {
    return isMemoryAccess(this.op(value)) && spaceOf(this.access(value)) === space;
  }

  isChoiceOfConstants(value: Value): boolean {
    if (this.op(value) !== Op.Select) return false;
    return this.isConstant(this.operand(value, 1)) && this.isConstant(this.operand(value, 2));
  }

  /** Whether the value only holds operands of the phi before it. */
  isPadding(value: Value): boolean {
    return this.op(value) === Op.Phi && this.operandCount(value) === 0;
  }

  /** Whether the value is known to be the same in all lanes of a wave. */
  isUniform(value: Value): boolean {
    return (this.fields[value << Shift.Fields] & Kind.Uniform) !== 0;
  }

  /** The bits of a word that aren't known to be zero. */
  possibleOnes(value: Value): number {
    return this.fields[(value << Shift.Fields) | Field.PossibleOnes];
  }

  first(block: Block): Value {
    return this.starts[block] as Value;
  }

  terminator(block: Block): Value {
    return ((block + 1 < this.graph.size ? this.starts[block + 1] : this.size) - 1) as Value;
  }

  /** The first value after the block's phis. */
  body(block: Block): Value {
    let value = this.first(block);
    while (this.op(value) === Op.Phi) value++;
    return value;
  }

  /** A guest's barrier is the last effect of its block. */
  endsWithBarrier(block: Block): boolean {
    if (!this.contains(Op.Barrier)) return false;
    let value = (this.terminator(block) - 1) as Value;
    while (value >= this.first(block) && !hasEffect(this.op(value))) value--;
    return value >= this.first(block) && this.op(value) === Op.Barrier;
  }

  isAvailableIn(value: Value, block: Block): boolean {
    return this.graph.dominates(this.block(value), block);
  }

  /** Whether any value, live or not, has this operation, which isn't arithmetic. */
  contains(op: Op): boolean {
    return this.present[op] === 1;
  }

  startBlock(block: Block): void {
    this.starts[block] = this.size;
  }

  /** Adds a value that is uniform if its operands are. */
  append(
    op: Op,
    type: Type,
    immediate: number,
    x: Value,
    y: Value,
    z: Value,
    w: Value,
    block: Block,
    pc: number,
    possibleOnes: number,
  ): Value {
    const value = this.size++ as Value;
    const at = value << Shift.Fields;
    if (at === this.fields.length) this.grow();
    const { fields, operands } = this;
    const firstTwo = fields[x << Shift.Fields] & fields[y << Shift.Fields];
    const uniform = firstTwo & fields[z << Shift.Fields] & fields[w << Shift.Fields] & Kind.Uniform;
    fields[at | Field.Kind] = kindOf(op, type, countPresent(x, y, z, w)) | uniform;
    fields[at | Field.Immediate] = immediate;
    fields[at | Field.Block] = block;
    fields[at | Field.Pc] = pc;
    fields[at | Field.PossibleOnes] = possibleOnes;
    fields[at | Field.LatestUser] = NO_VALUE;
    const first = value << Shift.Operands;
    operands[first] = x;
    operands[first | 1] = y;
    operands[first | 2] = z;
    operands[first | 3] = w;
    if (!isArithmetic(op)) this.note(value, op);
    return value;
  }

  /** Adds another function's value with new operands, and with the facts that it had. */
  appendLike(source: Fn, original: Value, x: Value, y: Value, z: Value, w: Value, block: Block): Value {
    const value = this.size++ as Value;
    const at = value << Shift.Fields;
    if (at === this.fields.length) this.grow();
    const { fields, operands } = this;
    const given = source.fields;
    const from = original << Shift.Fields;
    const kind = given[from | Field.Kind] & ~Kind.Unfolded;
    fields[at | Field.Kind] = kind;
    fields[at | Field.Immediate] = given[from | Field.Immediate];
    fields[at | Field.Block] = block;
    fields[at | Field.Pc] = given[from | Field.Pc];
    fields[at | Field.PossibleOnes] = given[from | Field.PossibleOnes];
    fields[at | Field.LatestUser] = NO_VALUE;
    const first = value << Shift.Operands;
    operands[first] = x;
    operands[first | 1] = y;
    operands[first | 2] = z;
    operands[first | 3] = w;
    const op = kind & Kind.OpMask;
    if (!isArithmetic(op)) this.note(value, op);
    return value;
  }

  private note(value: Value, op: Op): void {
    this.present[op] = 1;
    if (isLandmark(op)) this.landmarks.push(value);
  }

  appendConstant(op: Op, type: Type, bits: number): Value {
    return this.append(
      op,
      type,
      bits,
      NO_VALUE,
      NO_VALUE,
      NO_VALUE,
      NO_VALUE,
      ENTRY,
      0,
      op === Op.Constant ? bits : -1,
    );
  }

  /** Adds a value of which no facts are known, and whose operands `setOperand` must still fill in. */
  appendBlank(op: Op, type: Type, immediate: number, operandCount: number, block: Block, pc: number): Value {
    if (operandCount > MAX_OPERANDS) throw new RangeError(`more than ${MAX_OPERANDS} paths meet in one place`);
    const value = this.size as Value;
    do
      this.setFacts(this.append(op, type, immediate, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, block, pc, -1), false, -1);
    while ((this.size - value) * OPERANDS < operandCount);
    this.fields[value << Shift.Fields] = kindOf(op, type, operandCount);
    return value;
  }

  private grow(): void {
    this.fields = grown(this.fields, this.fields.length);
    this.operands = grown(this.operands, this.operands.length);
  }

  is(value: Value, op: Op, immediate: number, x: Value, y: Value, z: Value, w: Value): boolean {
    if (this.op(value) !== op || this.immediate(value) !== immediate) return false;
    const { operands } = this;
    const at = value << Shift.Operands;
    return operands[at] === x && operands[at | 1] === y && operands[at | 2] === z && operands[at | 3] === w;
  }

  /** The builder lists each pure value under its newest operand, latest first. */
  latestUser(value: Value): Value {
    return this.fields[(value << Shift.Fields) | Field.LatestUser] as Value;
  }

  earlierUser(user: Value): Value {
    return this.fields[(user << Shift.Fields) | Field.EarlierUser] as Value;
  }

  listUser(value: Value, user: Value): void {
    const { fields } = this;
    fields[(user << Shift.Fields) | Field.EarlierUser] = fields[(value << Shift.Fields) | Field.LatestUser];
    fields[(value << Shift.Fields) | Field.LatestUser] = user;
  }

  areUniform(x: Value, y: Value, z: Value, w: Value): boolean {
    const { fields } = this;
    const first = fields[x << Shift.Fields] & fields[y << Shift.Fields];
    return (first & fields[z << Shift.Fields] & fields[w << Shift.Fields] & Kind.Uniform) !== 0;
  }

  setOperand(value: Value, index: number, operand: Value): void {
    this.operands[this.use(value, index)] = operand;
  }

  /** Makes a value an operation with at most one operand, where it stands. An effect is erased by making it a constant. */
  turnInto(value: Value, op: Op, immediate: number, operand: Value = NO_VALUE): void {
    const at = value << Shift.Fields;
    this.fields[at | Field.Kind] =
      kindOf(op, operation(op).result ?? this.type(value), operand === NO_VALUE ? 0 : 1) | Kind.Unfolded;
    this.fields[at | Field.Immediate] = immediate;
    for (let index = 0; index < OPERANDS; index++) this.setOperand(value, index, index === 0 ? operand : NO_VALUE);
    this.present[op] = 1;
    this.live = undefined;
  }

  /** Ends a block with a branch on the condition, or with a jump for `NO_VALUE`. `setGraph` must follow. */
  setCondition(block: Block, condition: Value): void {
    const end = this.terminator(block);
    this.fields[(end << Shift.Fields) | Field.Kind] =
      condition === NO_VALUE ? kindOf(Op.Jump, Type.Void, 0) : kindOf(Op.Branch, Type.Void, 1);
    this.setOperand(end, 0, condition);
  }

  /** For other edges between the same blocks. */
  setGraph(graph: Graph): void {
    this.graph = graph;
    this.live = undefined;
    this.analyses = undefined;
  }

  setImmediate(value: Value, immediate: number): void {
    this.fields[(value << Shift.Fields) | Field.Immediate] = immediate;
  }

  /** Whether the value was edited since the builder made it, so that a copy may fold it further. */
  isUnfolded(value: Value): boolean {
    return (this.fields[value << Shift.Fields] & Kind.Unfolded) !== 0;
  }

  markUnfolded(value: Value): void {
    this.fields[value << Shift.Fields] |= Kind.Unfolded;
  }

  hasFactsOf(value: Value, source: Fn, other: Value): boolean {
    return this.isUniform(value) === source.isUniform(other) && this.possibleOnes(value) === source.possibleOnes(other);
  }

  setFacts(value: Value, uniform: boolean, possibleOnes: number): void {
    const at = value << Shift.Fields;
    this.fields[at] = uniform ? this.fields[at] | Kind.Uniform : this.fields[at] & ~Kind.Uniform;
    this.fields[at | Field.PossibleOnes] = possibleOnes;
  }
}

function kindOf(op: Op, type: Type, operandCount: number): number {
  return op | (type << Kind.TypeShift) | (operandCount << Kind.CountShift);
}

/** How many of the operands aren't `NO_VALUE`, without a branch. */
export function countPresent(x: Value, y: Value, z: Value, w: Value): number {
  return ((0 - x) >>> 31) + ((0 - y) >>> 31) + ((0 - z) >>> 31) + ((0 - w) >>> 31);
}

function grown(array: Int32Array, needed: number): Int32Array {
  const larger = new Int32Array(2 * needed);
  larger.set(array);
  return larger;
}

/** Descriptors, operations across lanes, loads, and all effects but the ends of blocks. */
function isLandmark(op: Op): boolean {
  return op >= Op.Descriptor && op < Op.Jump;
}

/** Whether a value must stay even if nothing uses it. */
export function hasEffect(op: Op): boolean {
  return (
    op >= Op.LoopMask &&
    op <= Op.Return &&
    op !== Op.Load &&
    op !== Op.LoadVariable &&
    (op < Op.SubgroupBallot || op > Op.SubgroupShuffle)
  );
}

/** Whether two values of this operation with equal operands are equal. */
export function isPure(op: Op): boolean {
  return !hasEffect(op) && op !== Op.Load && op !== Op.LoadVariable && op !== Op.Phi;
}

/** Whether the operation is a function of its operands alone, in each lane by itself. */
export function isArithmetic(op: Op): boolean {
  return op >= Op.FirstDefined || (op >= Op.Add && op <= Op.Select);
}

export function isMemoryAccess(op: Op): boolean {
  return op === Op.Load || op === Op.Store || op === Op.Atomic;
}
