import { F16, F32, F64, type FloatType } from "../../ir/floatOperations.js";
import type { Meaning, Table } from "../meaning.js";
import { binary, forTypes } from "./rows.js";

function swapped(compare: Meaning): Meaning {
  return (b, x, y, z, mode) => compare(b, y, x, z, mode);
}

function inverted(compare: Meaning): Meaning {
  return (b, x, y, z, mode) => b.invert(compare(b, x, y, z, mode));
}

function comparesOf(type: FloatType): Table<Meaning> {
  const [less, lessEqual] = [binary(type.less), binary(type.lessEqual)];
  const unordered: Meaning = (b, x, y) => b.apply(type.unordered, x, y);
  return {
    v_cmp_f: (b) => b.truth(false),
    v_cmp_tru: (b) => b.truth(true),
    v_cmp_lt: less,
    v_cmp_nlt: inverted(less),
    v_cmp_le: lessEqual,
    v_cmp_nle: inverted(lessEqual),
    v_cmp_gt: swapped(less),
    v_cmp_ngt: inverted(swapped(less)),
    v_cmp_ge: swapped(lessEqual),
    v_cmp_nge: inverted(swapped(lessEqual)),
    v_cmp_eq: binary(type.equal),
    v_cmp_neq: inverted(binary(type.equal)),
    v_cmp_lg: binary(type.lessGreater),
    v_cmp_nlg: inverted(binary(type.lessGreater)),
    v_cmp_u: unordered,
    v_cmp_o: inverted(unordered),
  };
}

/** GCN's `v_cmps` differs only in raising an exception on any NaN. */
function signallingComparesOf(type: FloatType): Table<Meaning> {
  return Object.fromEntries(Object.entries(comparesOf(type)).map(([name, row]) => [name.replace("cmp", "cmps"), row]));
}

export const COMPARES: Table<Meaning> = {
  ...forTypes([F16, F32, F64], (type) => ({
    ...comparesOf(type),
    v_cmp_class: (b, x, mask) => b.apply(type.inClasses, x, mask),
  })),
  ...forTypes([F32, F64], signallingComparesOf),
};
