/**
 * What a scalar register may hold, as far as jumps are concerned.
 *
 * Only the low word of an address is followed. The high word is the same for all of the code, but for a carry.
 */

export const enum Kind {
  Unknown,
  /** One of `values`. */
  Numbers,
  /** The address of one of the pcs in `values`. */
  Addresses,
  /** Such an address plus an unknown index. */
  Indexed,
  /** An entry of one of the tables at `values`, with no known bound. */
  TableEntry,
  /** Where the current function returns to. */
  Link,
  /** Read from a lane of a vector register that can't be traced. */
  Spilled,
  /** An address on some path, and unknown on another. */
  Blurred,
  /** The register `values[0]` as the wave got it. Each further value is the offset of a load through the word before. */
  UserData,
  /** Computed in any other way from the register `values[0]`. */
  FromUserData,
}

export interface Value {
  readonly kind: Kind;
  /** Sorted and distinct, but for `UserData`. */
  readonly values: readonly number[];
  /** The register that held this very value when the current function was entered, or -1. */
  readonly origin: number;
}

/** The most values that a set holds. A larger table is read as one without a bound. */
const MAX_VALUES = 256;
const MAX_PAIRS = 1024;

const NO_VALUES: readonly number[] = [];

export function makeValue(kind: Kind, values = NO_VALUES, origin = -1): Value {
  return { kind, values, origin };
}

export const UNKNOWN = makeValue(Kind.Unknown);
export const LINK = makeValue(Kind.Link);
export const SPILLED = makeValue(Kind.Spilled);
const BLURRED = makeValue(Kind.Blurred);

export function sortedSet(values: readonly number[]): readonly number[] {
  return values.length < 2 ? values : [...new Set(values)].sort((a, b) => a - b);
}

/** 0 to `most`. */
export function upTo(most: number): Value {
  if (most < 0 || most >= MAX_VALUES) return UNKNOWN;
  return makeValue(
    Kind.Numbers,
    Array.from({ length: most + 1 }, (_, i) => i),
  );
}

/** `operation` on every pair of values. */
export function combine(kind: Kind, a: Value, b: Value, operation: (x: number, y: number) => number): Value {
  if (a.values.length * b.values.length > MAX_PAIRS) return UNKNOWN;
  const results: number[] = [];
  for (const x of a.values) for (const y of b.values) results.push(operation(x, y) | 0);
  const values = sortedSet(results);
  return values.length > MAX_VALUES ? UNKNOWN : makeValue(kind, values);
}

export function isFromUser({ kind }: Value): boolean {
  return kind === Kind.UserData || kind === Kind.FromUserData;
}

export function derivedFrom({ values }: Value): Value {
  return makeValue(Kind.FromUserData, values.slice(0, 1));
}

/** Whether two words of user data are the halves of one pointer. */
export function isUserPointer(low: Value, high: Value): boolean {
  if (low.kind !== Kind.UserData || high.kind !== Kind.UserData) return false;
  const last = low.values.length - 1;
  const step = last === 0 ? 1 : 4;
  return high.values.length === last + 1 && high.values.every((x, n) => x === low.values[n] + (n === last ? step : 0));
}

function mayBeCodeAddress({ kind }: Value): boolean {
  return kind === Kind.Addresses || kind === Kind.Blurred;
}

function isSameList(one: readonly number[], other: readonly number[]): boolean {
  return one.length === other.length && one.every((x, n) => x === other[n]);
}

function isSubset(small: readonly number[], large: readonly number[]): boolean {
  let at = 0;
  for (const value of small) {
    while (at < large.length && large[at] < value) at++;
    if (large[at] !== value) return false;
  }
  return true;
}

/** How readily a set gives up growing. Without that, a loop's counter would grow for ever. */
export const enum Widening {
  Never,
  Numbers,
  Always,
}

/** A value that covers both. It is `old` itself if that already does. */
export function join(old: Value, next: Value, widening: Widening): Value {
  if (old === next) return old;
  const origin = old.origin === next.origin ? old.origin : -1;
  if (isFromUser(old) && isFromUser(next)) {
    const covers = old.kind === Kind.FromUserData || (old.kind === next.kind && isSameList(old.values, next.values));
    return withOrigin(covers ? old : derivedFrom(old), origin);
  }
  if (old.kind === next.kind) {
    if (isSubset(next.values, old.values)) return withOrigin(old, origin);
    const widens = widening === Widening.Always || (widening === Widening.Numbers && old.kind === Kind.Numbers);
    const values = widens ? NO_VALUES : sortedSet([...old.values, ...next.values]);
    if (!widens && values.length <= MAX_VALUES) return makeValue(old.kind, values, origin);
  }
  const vague = mayBeCodeAddress(old) || mayBeCodeAddress(next) ? BLURRED : isRestored(old, next) ? SPILLED : UNKNOWN;
  return withOrigin(vague.kind === old.kind ? old : vague, origin);
}

/** Whether a value was spilled on one path and left alone on the other. */
function isRestored(old: Value, next: Value): boolean {
  const intact = (value: Value): boolean => value.kind === Kind.Link || value.origin >= 0;
  return (old.kind === Kind.Spilled && intact(next)) || (next.kind === Kind.Spilled && intact(old));
}

export function withOrigin(value: Value, origin: number): Value {
  return value.origin === origin ? value : makeValue(value.kind, value.values, origin);
}
