import { Copier } from "../ir/copier.js";
import { F32 } from "../ir/floatOperations.js";
import { SINGLE } from "../ir/floats/format.js";
import { HOST32 } from "../ir/floats/host.js";
import type { Fn } from "../ir/fn.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, OP_LIMIT, type Op, type Value } from "../ir/operations.js";
import { type OpSet, opSet } from "../ir/valueMap.js";
import { roundsToNearest } from "./floats/context.js";
import { type FloatContext, GUEST_FLOATS, isGuestFloat, losesDenormals, lowerFloat } from "./floats/lowerFloat.js";

const FLOAT_OPS: OpSet = opSet(GUEST_FLOATS);

/** Replaces the guest's float operations by the host's, with whatever the level and the target need around them. */
export function lowerFloats(fn: Fn, context: FloatContext): Fn | undefined {
  for (let value = 0 as Value; value < fn.size; value++) {
    if (isGuestFloat(fn.op(value))) return new FloatLowerer(fn, context).run();
  }
  return undefined;
}

const TWINS: (Op | undefined)[] = new Array(OP_LIMIT).fill(undefined);
for (const kind of ["add", "sub", "mul", "fma"] as const) TWINS[F32[kind]] = HOST32[kind];

/** The host's operation for the commonest of the guest's, where `lowerFloat` would find that it needs nothing more. */
function twinOf(fn: Fn, op: Op, x: Value, y: Value, z: Value, w: Value, context: FloatContext): Op | undefined {
  const twin = TWINS[op];
  if (twin === undefined || context.level !== "fast") return undefined;
  const isFma = op === F32.fma;
  const mode = isFma ? w : z;
  if (!fn.isConstant(mode) || (isFma && (!context.target.fusedFma32 || mayCountAsZero(fn, z)))) return undefined;
  if (mayCountAsZero(fn, x) || mayCountAsZero(fn, y) || !roundsToNearest(SINGLE, fn.immediate(mode))) return undefined;
  return losesDenormals(SINGLE, fn.immediate(mode), context) ? undefined : twin;
}

function mayCountAsZero(fn: Fn, x: Value): boolean {
  return fn.isConstant(x) && (fn.immediate(x) & SINGLE.infinity) === 0;
}

export function lowerFloatValue(
  b: IrBuilder,
  op: Op,
  x: Value,
  y: Value,
  z: Value,
  w: Value,
  context: FloatContext,
): Value {
  const twin = twinOf(b.fn, op, x, y, z, w, context);
  if (twin !== undefined) return b.apply(twin, x, y, op === F32.fma ? z : NO_VALUE);
  if (op !== F32.ldexp || context.level !== "fast" || !b.fn.isChoiceOfConstants(y))
    return lowerFloat(b, op, x, y, z, w, context);
  // LLVM scales small numbers this way around a root or a logarithm. Each arm is then one multiplication, or none.
  const ifTrue = scaled(b, x, b.fn.operand(y, 1), z, context);
  return b.select(b.fn.operand(y, 0), ifTrue, scaled(b, x, b.fn.operand(y, 2), z, context));
}

function scaled(b: IrBuilder, x: Value, power: Value, mode: Value, context: FloatContext): Value {
  return b.constantOf(power) === 0 ? x : lowerFloat(b, F32.ldexp, x, power, mode, NO_VALUE, context);
}

class FloatLowerer extends Copier {
  protected override rewritten: OpSet = FLOAT_OPS;

  constructor(
    from: Fn,
    private readonly context: FloatContext,
  ) {
    super(from);
  }

  protected override rewrite(value: Value): Value {
    const op = this.from.op(value);
    if (!isGuestFloat(op)) return this.copy(value);
    const x = this.operand(value, 0);
    const y = this.operand(value, 1);
    return lowerFloatValue(this.b, op, x, y, this.operand(value, 2), this.operand(value, 3), this.context);
  }
}
