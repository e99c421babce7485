import { AtomicKind } from "./access.js";
import type { Builder } from "./builder.js";
import { F32, F64, FLOAT_ATOMIC_MODE } from "./floatOperations.js";
import { Mode } from "./floats/mode.js";
import type { Value } from "./operations.js";

type Binary = (b: Builder, x: Value, y: Value) => Value;

/** The operations that atomics need, at one width. */
interface Arithmetic {
  readonly constant: (b: Builder, value: number) => Value;
  readonly add: Binary;
  readonly sub: Binary;
  readonly equal: Binary;
  readonly below: Binary;
  readonly less: Binary;
  readonly wordwise: (b: Builder, f: Binary, x: Value, y: Value) => Value;
}

const WORDS: Arithmetic = {
  constant: (b, value) => b.constant(value),
  add: (b, x, y) => b.add(x, y),
  sub: (b, x, y) => b.sub(x, y),
  equal: (b, x, y) => b.eq(x, y),
  below: (b, x, y) => b.ltU(x, y),
  less: (b, x, y) => b.ltS(x, y),
  wordwise: (b, f, x, y) => f(b, x, y),
};

const WIDES: Arithmetic = {
  constant: (b, value) => b.constant64(value, 0),
  add: (b, x, y) => b.add64(x, y),
  sub: (b, x, y) => b.sub64(x, y),
  equal: (b, x, y) => b.eq64(x, y),
  below: (b, x, y) => b.ltU64(x, y),
  less: (b, x, y) => b.ltS64(x, y),
  wordwise: (b, f, x, y) => b.pack(f(b, b.low(x), b.low(y)), f(b, b.high(x), b.high(y))),
};

const and: Binary = (b, x, y) => b.and(x, y);
const or: Binary = (b, x, y) => b.or(x, y);
const xor: Binary = (b, x, y) => b.xor(x, y);
const andNot: Binary = (b, x, y) => b.and(x, b.not(y));
/** The top bit of the data asks for the exchange, and isn't stored. */
const swapIfFlagged: Binary = (b, old, data) => b.select(b.ltS(data, b.constant(0)), b.field(data, 0, 31), old);

/** What an atomic leaves in memory that held `old`. A float addition takes MODE in `extra`, for its denormal field. */
export function atomicUpdate(
  b: Builder,
  kind: AtomicKind,
  wide: boolean,
  old: Value,
  data: Value,
  extra: Value,
): Value {
  const { constant, add, sub, equal, below, less, wordwise } = wide ? WIDES : WORDS;
  const float = wide ? F64 : F32;
  switch (kind) {
    case AtomicKind.Swap:
      return data;
    case AtomicKind.CompareSwap:
      return b.select(equal(b, old, extra), data, old);
    case AtomicKind.Add:
      return add(b, old, data);
    case AtomicKind.Sub:
      return sub(b, old, data);
    case AtomicKind.ReverseSub:
      return sub(b, data, old);
    case AtomicKind.ClampedSub:
      return b.select(below(b, old, data), constant(b, 0), sub(b, old, data));
    case AtomicKind.MinS:
      return b.select(less(b, data, old), data, old);
    case AtomicKind.MinU:
      return b.select(below(b, data, old), data, old);
    case AtomicKind.MaxS:
      return b.select(less(b, old, data), data, old);
    case AtomicKind.MaxU:
      return b.select(below(b, old, data), data, old);
    case AtomicKind.And:
      return wordwise(b, and, old, data);
    case AtomicKind.Or:
      return wordwise(b, or, old, data);
    case AtomicKind.Xor:
      return wordwise(b, xor, old, data);
    case AtomicKind.MaskOr:
      return wordwise(b, or, wordwise(b, andNot, old, data), extra);
    case AtomicKind.Increment:
      return b.select(below(b, old, data), add(b, old, constant(b, 1)), constant(b, 0));
    case AtomicKind.Decrement:
      return b.select(b.either(equal(b, old, constant(b, 0)), below(b, data, old)), data, sub(b, old, constant(b, 1)));
    case AtomicKind.Wrap:
      return b.select(below(b, old, data), add(b, old, extra), sub(b, old, data));
    case AtomicKind.ConditionalSwap:
      return wordwise(b, swapIfFlagged, old, data);
    case AtomicKind.FloatAdd:
      return b.apply(F32.add, old, data, b.or(b.and(extra, b.constant(Mode.Denormals32)), b.constant(Mode.Ieee)));
    case AtomicKind.FloatMin:
      return b.apply(float.min, old, data, b.constant(FLOAT_ATOMIC_MODE));
    case AtomicKind.FloatMax:
      return b.apply(float.max, old, data, b.constant(FLOAT_ATOMIC_MODE));
    case AtomicKind.FloatCompareSwap:
      return b.select(b.apply(float.equal, old, extra, b.constant(FLOAT_ATOMIC_MODE)), data, old);
  }
}
