/** The table of IR operations. `floatOperations.ts` adds the floating-point ones to it. */

/** An SSA value: an index into a function's arrays, or a temporary of the interpreter. */
export type Value = number & { readonly brand: "Value" };

/** Stands for an operand that an operation doesn't have. It is zero, so a new side table is full of it. */
export const NO_VALUE = 0 as Value;

/** Values are bits. Whether a word is an integer or a float is up to the operation that reads it. */
export const enum Type {
  Void,
  Bool,
  Word,
  Wide,
  /** Two to four words, which only `Element` takes apart. */
  Tuple,
  /** The four words of a V#. Unlike a tuple, it may cross blocks. */
  Descriptor,
}

export const enum Op {
  Constant,
  Truth,
  Phi,
  Input,
  Parameter,

  Add,
  Sub,
  Mul,
  MulHighU,
  MulHighS,
  DivU,
  DotBytesU,
  DotBytesS,
  And,
  Or,
  Xor,
  Not,
  Shl,
  Shr,
  Sar,
  MinU,
  MinS,
  MaxU,
  MaxS,
  BitCount,
  BitReverse,
  LowestBit,
  HighestBit,
  Eq,
  LtU,
  LtS,

  Pack,
  Low,
  High,
  Add64,
  Sub64,
  Mul64,
  Shl64,
  Shr64,
  Sar64,
  Eq64,
  LtU64,
  LtS64,

  Both,
  Either,
  Differ,
  Invert,
  Select,
  Tuple,
  Element,
  Call,
  Descriptor,
  BufferFlag,

  Ballot,
  LaneBit,
  Any,
  ReadLane,
  ReadFirstLane,
  WriteLane,
  QuadAny,
  Shuffle,
  LoopMask,

  Load,
  Store,
  Atomic,
  Barrier,
  Fence,
  Trap,
  Export,

  SubgroupBallot,
  SubgroupAny,
  QuadBroadcast,
  SubgroupShuffle,
  Invoke,
  Rendezvous,
  Repeat,
  EndRepeat,
  LoadVariable,
  StoreVariable,

  Jump,
  Branch,
  Return,

  /** Numbers from here on are handed out by `defineOperation`. */
  FirstDefined,
}

/**
 * Computes an operation for one lane. Words are signed 32-bit integers, and booleans 0 or 1. A wide operand's high
 * word comes as an extra argument, and a wide result's goes to `wideResult`.
 */
export type Evaluator = (
  x: number,
  y: number,
  z: number,
  w: number,
  xHigh: number,
  yHigh: number,
  zHigh: number,
) => number;

export const wideResult: { high: number } = { high: 0 };

export interface Operation {
  readonly name: string;
  /** Absent where the number or types of operands vary. */
  readonly operands?: readonly Type[];
  /** Absent where it follows from the operands or the immediate. */
  readonly result?: Type;
  /** Every operation that is a function of its operands alone has one. */
  readonly evaluate?: Evaluator;
  readonly commutative?: boolean;
  /** The bits that the result may have. All, if absent. */
  readonly ones?: number;
}

/** No operation's number reaches this. */
export const OP_LIMIT = 512;

const operations: Operation[] = [];
// What is asked of nearly every value is repeated in small arrays, which stay in the processor's cache.
const booleanReaders: Uint8Array = new Uint8Array(OP_LIMIT);
const commuters: Uint8Array = new Uint8Array(OP_LIMIT);
const results: Uint8Array = new Uint8Array(OP_LIMIT);
const resultOnes: Int32Array = new Int32Array(OP_LIMIT);
let nextDefined: number = Op.FirstDefined;

export function operation(op: Op): Operation {
  return operations[op];
}

export function mayReadBoolean(op: Op): boolean {
  return booleanReaders[op] === 1;
}

export function isCommutative(op: Op): boolean {
  return commuters[op] === 1;
}

/** `Void` where the row has none. */
export function resultOf(op: Op): Type {
  return results[op];
}

export function onesOfResult(op: Op): number {
  return resultOnes[op];
}

export function allOperations(): readonly Operation[] {
  return operations;
}

function enter(op: Op, row: Operation): void {
  operations[op] = row;
  booleanReaders[op] = op !== Op.Element && row.operands?.includes(Type.Bool) !== false ? 1 : 0;
  commuters[op] = row.commutative ? 1 : 0;
  results[op] = row.result ?? Type.Void;
  resultOnes[op] = row.ones ?? -1;
}

/** Adds a pure operation of at most four operands, of which only the first three may be wide. */
export function defineOperation(row: Operation): Op {
  const { name, operands, result, evaluate, commutative = false, ones = -1 } = row;
  enter(nextDefined, { name, operands, result, evaluate, commutative, ones });
  return nextDefined++;
}

const Void: Type = Type.Void;
const Bool: Type = Type.Bool;
const Word: Type = Type.Word;
const Wide: Type = Type.Wide;
const Tuple: Type = Type.Tuple;

function row(op: Op, name: string, operands?: Type[], result?: Type, evaluate?: Evaluator): void {
  enter(op, { name, operands, result, evaluate, commutative: false, ones: -1 });
}

function commutative(op: Op, name: string, operand: Type, result: Type, evaluate: Evaluator): void {
  enter(op, { name, operands: [operand, operand], result, evaluate, commutative: true, ones: -1 });
}

function wide(low: number, high: number): number {
  wideResult.high = high | 0;
  return low | 0;
}

function below(x: number, y: number): number {
  return x >>> 0 < y >>> 0 ? 1 : 0;
}

export function mulHighU(x: number, y: number): number {
  const upper = (x >>> 16) * (y >>> 0);
  const lower = (x & 0xffff) * (y >>> 0);
  return ((upper + Math.floor(lower / 0x1_0000)) / 0x1_0000) | 0;
}

function dotBytesU(x: number, y: number): number {
  let sum = 0;
  for (let shift = 0; shift < 32; shift += 8) sum += ((x << shift) >>> 24) * ((y << shift) >>> 24);
  return sum;
}

function dotBytesS(x: number, y: number): number {
  let sum = 0;
  for (let shift = 0; shift < 32; shift += 8) sum += Math.imul((x << shift) >> 24, (y << shift) >> 24);
  return sum;
}

function bitCount(x: number): number {
  const pairs = x - ((x >>> 1) & 0x5555_5555);
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

function bitReverse(x: number): number {
  let reversed = 0;
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((x >>> bit) & 1);
  return reversed;
}

function shiftLeft64(low: number, high: number, amount: number): number {
  if (amount & 32) return wide(0, low << amount);
  return wide(low << amount, (high << amount) | ((low >>> 1) >>> ~amount));
}

function shiftRight64(low: number, high: number, amount: number, sign: number): number {
  const shiftedHigh = (high >>> amount) | ((sign << 1) << ~amount);
  if (amount & 32) return wide(shiftedHigh, sign);
  return wide((low >>> amount) | ((high << 1) << ~amount), shiftedHigh);
}

// The immediate holds a constant's bits, an input's kind or a parameter's position.
row(Op.Constant, "constant", [], Word);
row(Op.Truth, "truth", [], Bool);
row(Op.Phi, "phi");
row(Op.Input, "input", []);
row(Op.Parameter, "parameter", []);

commutative(Op.Add, "add", Word, Word, (x, y) => (x + y) | 0);
row(Op.Sub, "sub", [Word, Word], Word, (x, y) => (x - y) | 0);
commutative(Op.Mul, "mul", Word, Word, (x, y) => Math.imul(x, y));
commutative(Op.MulHighU, "mulHighU", Word, Word, mulHighU);
commutative(Op.MulHighS, "mulHighS", Word, Word, (x, y) => (mulHighU(x, y) - ((x >> 31) & y) - ((y >> 31) & x)) | 0);
// The divisor is never zero.
row(Op.DivU, "divU", [Word, Word], Word, (x, y) => ((x >>> 0) / (y >>> 0)) | 0);
commutative(Op.And, "and", Word, Word, (x, y) => x & y);
commutative(Op.Or, "or", Word, Word, (x, y) => x | y);
commutative(Op.Xor, "xor", Word, Word, (x, y) => x ^ y);
row(Op.Not, "not", [Word], Word, (x) => ~x);
// Shifts take their amount modulo the width.
row(Op.Shl, "shl", [Word, Word], Word, (x, y) => x << y);
row(Op.Shr, "shr", [Word, Word], Word, (x, y) => (x >>> y) | 0);
row(Op.Sar, "sar", [Word, Word], Word, (x, y) => x >> y);
commutative(Op.MinU, "minU", Word, Word, (x, y) => (below(x, y) ? x : y));
commutative(Op.MinS, "minS", Word, Word, (x, y) => Math.min(x, y));
commutative(Op.MaxU, "maxU", Word, Word, (x, y) => (below(x, y) ? y : x));
commutative(Op.MaxS, "maxS", Word, Word, (x, y) => Math.max(x, y));
commutative(Op.DotBytesU, "dotBytesU", Word, Word, dotBytesU);
commutative(Op.DotBytesS, "dotBytesS", Word, Word, dotBytesS);
row(Op.BitCount, "bitCount", [Word], Word, bitCount);
row(Op.BitReverse, "bitReverse", [Word], Word, bitReverse);
// A bit's position counted from the bottom, or -1 for zero.
row(Op.LowestBit, "lowestBit", [Word], Word, (x) => 31 - Math.clz32(x & -x));
row(Op.HighestBit, "highestBit", [Word], Word, (x) => 31 - Math.clz32(x));
commutative(Op.Eq, "eq", Word, Bool, (x, y) => (x === y ? 1 : 0));
row(Op.LtU, "ltU", [Word, Word], Bool, below);
row(Op.LtS, "ltS", [Word, Word], Bool, (x, y) => (x < y ? 1 : 0));

row(Op.Pack, "pack", [Word, Word], Wide, (low, high) => wide(low, high));
row(Op.Low, "low", [Wide], Word, (x) => x);
row(Op.High, "high", [Wide], Word, (_x, _y, _z, _w, xHigh) => xHigh);
commutative(Op.Add64, "add64", Wide, Wide, (x, y, _z, _w, xHigh, yHigh) =>
  wide(x + y, xHigh + yHigh + below(x + y, x)),
);
row(Op.Sub64, "sub64", [Wide, Wide], Wide, (x, y, _z, _w, xHigh, yHigh) => wide(x - y, xHigh - yHigh - below(x, y)));
commutative(Op.Mul64, "mul64", Wide, Wide, (x, y, _z, _w, xHigh, yHigh) =>
  wide(Math.imul(x, y), mulHighU(x, y) + Math.imul(x, yHigh) + Math.imul(xHigh, y)),
);
row(Op.Shl64, "shl64", [Wide, Word], Wide, (x, y, _z, _w, xHigh) => shiftLeft64(x, xHigh, y));
row(Op.Shr64, "shr64", [Wide, Word], Wide, (x, y, _z, _w, xHigh) => shiftRight64(x, xHigh, y, 0));
row(Op.Sar64, "sar64", [Wide, Word], Wide, (x, y, _z, _w, xHigh) => shiftRight64(x, xHigh, y, xHigh >> 31));
commutative(Op.Eq64, "eq64", Wide, Bool, (x, y, _z, _w, xHigh, yHigh) => (x === y && xHigh === yHigh ? 1 : 0));
row(Op.LtU64, "ltU64", [Wide, Wide], Bool, (x, y, _z, _w, xHigh, yHigh) =>
  xHigh === yHigh ? below(x, y) : below(xHigh, yHigh),
);
row(Op.LtS64, "ltS64", [Wide, Wide], Bool, (x, y, _z, _w, xHigh, yHigh) =>
  xHigh === yHigh ? below(x, y) : Number(xHigh < yHigh),
);

commutative(Op.Both, "both", Bool, Bool, (x, y) => x & y);
commutative(Op.Either, "either", Bool, Bool, (x, y) => x | y);
commutative(Op.Differ, "differ", Bool, Bool, (x, y) => x ^ y);
row(Op.Invert, "invert", [Bool], Bool, (x) => x ^ 1);
row(Op.Select, "select", undefined, undefined, (x, y, z, _w, _xHigh, yHigh, zHigh) =>
  x ? wide(y, yHigh) : wide(z, zHigh),
);
row(Op.Tuple, "tuple", undefined, Tuple);
row(Op.Element, "element", undefined, Word);
row(Op.Call, "call");
// Takes four words, or once lowered a tuple of them. Its immediate is explained with `KnownFlags`.
row(Op.Descriptor, "descriptor", undefined, Type.Descriptor);
// Whether the V#'s word 3 has any of the immediate's bits.
row(Op.BufferFlag, "bufferFlag", [Type.Descriptor], Bool);

// Across the lanes of a guest wave. The lane mappings replace all of these.
row(Op.Ballot, "ballot", [Bool], Word);
row(Op.LaneBit, "laneBit", [Word, Word], Bool);
row(Op.Any, "any", [Bool], Bool);
row(Op.ReadLane, "readLane", [Word, Word], Word);
row(Op.ReadFirstLane, "readFirstLane", [Word, Bool], Word);
row(Op.WriteLane, "writeLane", [Word, Word, Word], Word);
row(Op.QuadAny, "quadAny", [Bool], Bool);
row(Op.Shuffle, "shuffle", [Word, Word], Word);
// Marks EXEC at the entry and at the head of each loop, for the analysis of predicates.
row(Op.LoopMask, "loopMask", [Bool], Void);

// The first operand says which lanes take part, the second is the address, and the immediate is an `Access`.
// A load from the device may have a third, which the other lanes get.
row(Op.Load, "load");
row(Op.Store, "store", undefined, Void);
row(Op.Atomic, "atomic");
row(Op.Barrier, "barrier", [], Void);
row(Op.Fence, "fence", [], Void);
// Reports a `TrapKind` with a pc and a detail, if the first operand holds.
row(Op.Trap, "trap", [Bool, Word, Wide], Void);
// Hands the `Output` that the immediate names to the host, from the lanes that are enabled. Only the exit has these.
row(Op.Export, "export", [Bool, Word], Void);

// The host's own, which only the back half of the pipeline makes.
row(Op.SubgroupBallot, "subgroupBallot", [Bool], Word);
row(Op.SubgroupAny, "subgroupAny", [Bool], Bool);
row(Op.QuadBroadcast, "quadBroadcast", [Word], Word);
row(Op.SubgroupShuffle, "subgroupShuffle", [Word, Word], Word);
// Calls a routine that has effects, if the first operand holds. Otherwise its result is zero.
row(Op.Invoke, "invoke");
// A barrier that also tells whether the operand holds anywhere in the workgroup.
row(Op.Rendezvous, "rendezvous", [Bool], Bool);
// What lies between these two, within a block, runs as often as the immediate says. The first gives the trip's number.
row(Op.Repeat, "repeat", [], Word);
row(Op.EndRepeat, "endRepeat", [Word], Void);
row(Op.LoadVariable, "loadVariable", []);
row(Op.StoreVariable, "storeVariable", undefined, Void);

row(Op.Jump, "jump", [], Void);
row(Op.Branch, "branch", [Bool], Void);
row(Op.Return, "return", undefined, Void);
