/**
 * Replaces a guest float operation by what a host can run. Each takes the first of three ways that is right for it:
 *
 * 1. A host instruction or a few integer ones, in place (`direct.ts`).
 * 2. A routine around the host's arithmetic (`assisted.ts`, `transcendentals.ts`).
 * 3. A routine of the operation's own definition, which uses integers alone and so is right on every host.
 *
 * A routine is made for one value of MODE where that is known, so that its cases fold away.
 */
import { F32, type GuestFloat, guestFloat } from "../../ir/floatOperations.js";
import type { Format } from "../../ir/floats/format.js";
import { Mode } from "../../ir/floats/mode.js";
import { allOperations, NO_VALUE, type Op, operation, type Type, type Value } from "../../ir/operations.js";
import { defineRoutine, FLOAT_RESULT, type HostBuilder, type Routine } from "../../ir/routine.js";
import { lowerAssisted } from "./assisted.js";
import { bothKeepDenormals, type FloatContext, guestKeepsDenormals, hostOperations, type Variant } from "./context.js";
import { lowerDirectly } from "./direct.js";
import { lowerTranscendental } from "./transcendentals.js";
import { addsNothing, hideZero, termCount } from "./zeros.js";

export type { FloatContext } from "./context.js";

export function isGuestFloat(op: Op): boolean {
  return guestFloat(op) !== undefined;
}

export const GUEST_FLOATS: readonly Op[] = Array.from(allOperations().keys()).filter(isGuestFloat);

const APPROXIMATIONS = {
  fast: "float transcendentals: rcp, rsq, sqrt, sin and cos have the host's precision; exp and log are within 2 ULP",
  exact: "float transcendentals: within 1 ULP of the interpreter's, given a host with IEEE f64 division",
  exactWithoutDoubles: "float transcendentals: computed in the host's f32, to about 4 ULP of an f32",
  denormals: "float denormals: the guest keeps them, and this host may flush them; the exact level doesn't",
} as const;

function approximation({ level, target }: FloatContext): string {
  return level === "exact" && !target.float64 ? APPROXIMATIONS.exactWithoutDoubles : APPROXIMATIONS[level];
}

export function losesDenormals(f: Format, mode: number, { level, target }: FloatContext): boolean {
  if (level !== "fast" || !guestKeepsDenormals(f, mode)) return false;
  return hostOperations(f, target) !== undefined && !bothKeepDenormals(f, mode, target);
}

/** At the exact level a value stays an integer between routines, so that no host changes its bits on the way. */
function singlesIn({ signature, from, to }: GuestFloat): number {
  let floats = to.width === 32 && signature.endsWith("f") ? FLOAT_RESULT : 0;
  for (let index = 0; signature[index] !== ">"; index++) {
    if (signature[index] === "f" && from.width === 32) floats |= 1 << index;
  }
  return floats;
}

function defineVariant(guest: GuestFloat, mode: number | undefined, { level, target }: FloatContext): Routine {
  const { name, operands = [], result } = operation(guest.op);
  const modeIsBuiltIn = mode !== undefined && guest.modeOperand >= 0;
  const parameters = modeIsBuiltIn ? operands.slice(0, -1) : [...operands];
  // A routine outlives the compile that asked for it, and that has named the approximation already.
  const context: FloatContext = { level, target, approximate: () => {} };

  return defineRoutine(
    modeIsBuiltIn ? `${name}.mode${mode.toString(16)}` : name,
    parameters,
    result as Type,
    (b, ...values) => {
      const sources = [...values.slice(0, parameters.length), b.constant(mode ?? 0)];
      const [x, y, z, w] = sources;
      const lower: Variant["lower"] = (op, p, q = NO_VALUE, r = NO_VALUE, s = NO_VALUE) =>
        lowerFloat(b, op, p, q, r, s, context);
      const variant: Variant = { guest, mode, exact: level === "exact", target, lower };
      if (guest.definition === undefined) return lowerTranscendental(b, x, y, variant);
      return lowerAssisted(b, x, y, z, variant) ?? guest.definition(b, x, y, z, w);
    },
    0,
    level === "fast" ? singlesIn(guest) : 0,
  );
}

export const CONTEXT_KEYS = 1 << 8;

/** Packs all that a routine's body may read of the context. */
export function contextKey({ level, target }: FloatContext): number {
  const rounding = (target.emulatesRounding32 ? 1 : 0) | (target.emulatesRounding64 ? 2 : 0);
  const fma = (target.fusedFma32 ? 4 : 0) | (target.fusedFma64 ? 8 : 0);
  const denormals = (target.denormals32 ? 16 : 0) | (target.denormals64 ? 32 : 0);
  return rounding | fma | denormals | (target.float64 ? 64 : 0) | (level === "exact" ? 128 : 0);
}

function variantKey(op: Op, mode: number | undefined, context: FloatContext): number {
  const modeKey = mode === undefined ? 1 << 11 : (mode & 0x3ff) | (mode & Mode.Fp16Overflow ? 1 << 10 : 0);
  return ((op << 12) | modeKey) * CONTEXT_KEYS + contextKey(context);
}

const variants: Map<number, Routine> = new Map();

function routineFor(guest: GuestFloat, mode: number | undefined, context: FloatContext): Routine {
  const key = variantKey(guest.op, mode, context);
  let routine = variants.get(key);
  if (routine === undefined) {
    routine = defineVariant(guest, mode, context);
    variants.set(key, routine);
  }
  return routine;
}

/** Operands that the operation doesn't have are ignored. */
export function lowerFloat(
  b: HostBuilder,
  op: Op,
  x: Value,
  y: Value,
  z: Value,
  w: Value,
  context: FloatContext,
): Value {
  const guest = guestFloat(op) as GuestFloat;
  if (guest.definition === undefined) context.approximate(approximation(context));
  const position = guest.modeOperand;
  const bits = position < 0 ? 0 : b.constantOf(position === 1 ? y : position === 2 ? z : w);
  const mode = bits === undefined ? undefined : bits & Mode.All;

  if (mode !== undefined && losesDenormals(guest.from, mode, context)) context.approximate(APPROXIMATIONS.denormals);
  if (op === F32.fma && context.level === "fast" && addsNothing(b, z, mode)) {
    return lowerFloat(b, F32.mul, x, y, w, NO_VALUE, context);
  }
  const { hiddenZero } = context;
  const terms = termCount(guest.kind);
  const first = terms > 0 ? hideZero(b, guest.from, x, y, terms > 2 ? z : y, hiddenZero) : x;
  const second = terms > 0 ? hideZero(b, guest.from, y, x, terms > 2 ? z : x, hiddenZero) : y;
  const third = terms > 2 ? hideZero(b, guest.from, z, x, y, hiddenZero) : z;

  const direct = lowerDirectly(b, guest, first, second, third, mode, context);
  if (direct !== undefined) return direct;
  const routine = routineFor(guest, mode, context);
  const count = routine.parameters.length;
  return b.call(
    routine,
    first,
    count > 1 ? second : undefined,
    count > 2 ? third : undefined,
    count > 3 ? w : undefined,
  );
}
