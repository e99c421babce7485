/** Integer comparisons, for the scalar and the vector ALU alike. */
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";
import type { Table } from "./meaning.js";

export type Comparison = (b: Builder, x: Value, y: Value) => Value;

interface Order {
  readonly equal: Comparison;
  readonly less: Comparison;
}

const equalWords: Comparison = (b, x, y) => b.eq(x, y);
const equalWides: Comparison = (b, x, y) => b.eq64(x, y);

const ORDERS: Table<Order> = {
  u16: { equal: equalWords, less: (b, x, y) => b.ltU(x, y) },
  i16: { equal: equalWords, less: (b, x, y) => b.ltS(b.signedField(x, 0, 16), b.signedField(y, 0, 16)) },
  u32: { equal: equalWords, less: (b, x, y) => b.ltU(x, y) },
  i32: { equal: equalWords, less: (b, x, y) => b.ltS(x, y) },
  u64: { equal: equalWides, less: (b, x, y) => b.ltU64(x, y) },
  i64: { equal: equalWides, less: (b, x, y) => b.ltS64(x, y) },
};

const RELATIONS: Table<(order: Order) => Comparison> = {
  f: () => (b) => b.truth(false),
  t: () => (b) => b.truth(true),
  eq: (order) => order.equal,
  ne: (order) => (b, x, y) => b.invert(order.equal(b, x, y)),
  lg: (order) => (b, x, y) => b.invert(order.equal(b, x, y)),
  lt: (order) => order.less,
  gt: (order) => (b, x, y) => order.less(b, y, x),
  le: (order) => (b, x, y) => b.invert(order.less(b, y, x)),
  ge: (order) => (b, x, y) => b.invert(order.less(b, x, y)),
};

/** The comparison that a mnemonic such as `v_cmp_lt_i32` or `s_cmpk_lg_u32` names, if it compares integers. */
export function integerComparison(mnemonic: string): Comparison | undefined {
  const [, stem, relation, type] = mnemonic.split("_");
  const order = stem.startsWith("cmp") ? ORDERS[type] : undefined;
  return order && RELATIONS[relation]?.(order);
}
