import { F16, F32, F64, type FloatType } from "../../ir/floatOperations.js";
import type { Op } from "../../ir/operations.js";
import type { Meaning, Table } from "../meaning.js";
import { forTypes, unary } from "./rows.js";

/** GCN's `_clamp` forms give the largest finite number in place of an infinity. */
function finite({ format: f }: FloatType, op: Op): Meaning {
  return (b, x, _y, _z, mode) => {
    const result = b.apply(op, x, mode);
    return b.select(f.isInfinite(b, result), f.or(b, f.justBelow(b, f.infinity), f.sign(b, result)), result);
  };
}

/** GCN's `_legacy` forms give a zero in place of an infinity. */
function zeroAtPole({ format: f }: FloatType, op: Op): Meaning {
  return (b, x, _y, _z, mode) => {
    const result = b.apply(op, x, mode);
    return b.select(f.isInfinite(b, result), f.sign(b, result), result);
  };
}

export const TRANSCENDENTALS: Table<Meaning> = {
  ...forTypes([F16, F32, F64], (type) => ({
    v_rcp: unary(type.rcp),
    v_rsq: unary(type.rsq),
    v_sqrt: unary(type.sqrt),
  })),
  ...forTypes([F16, F32], (type) => ({
    v_exp: unary(type.exp2),
    v_log: unary(type.log2),
    v_sin: unary(type.sin),
    v_cos: unary(type.cos),
  })),
  v_rcp_iflag_f32: unary(F32.rcp),

  ...forTypes([F32, F64], (type) => ({ v_rcp_clamp: finite(type, type.rcp), v_rsq_clamp: finite(type, type.rsq) })),
  v_log_clamp_f32: finite(F32, F32.log2),
  v_rcp_legacy_f32: zeroAtPole(F32, F32.rcp),
  v_rsq_legacy_f32: zeroAtPole(F32, F32.rsq),
  v_exp_legacy_f32: unary(F32.exp2),
  v_log_legacy_f32: unary(F32.log2),
};
