import type { GuestFloat } from "../../ir/floatOperations.js";
import type { Format } from "../../ir/floats/format.js";
import { HOST32, HOST64, type HostOperations } from "../../ir/floats/host.js";
import { Mode } from "../../ir/floats/mode.js";
import type { Op, Value } from "../../ir/operations.js";
import type { FloatLevel, Target } from "../../ir/target.js";

export interface FloatContext {
  readonly level: FloatLevel;
  readonly target: Target;
  /** Names something that the module only approximates. */
  approximate(what: string): void;
  /** A zero that a driver can't see through, if the function has one at hand. */
  readonly hiddenZero?: Value;
}

/** All that the body of a routine may depend on. */
export interface Variant {
  readonly guest: GuestFloat;
  /** Absent where it is only known at run time. */
  readonly mode: number | undefined;
  readonly exact: boolean;
  readonly target: Target;
  /** Lowers another guest operation in the same context. */
  lower(op: Op, x: Value, y?: Value, z?: Value, w?: Value): Value;
}

/** The host's arithmetic in a format, if it has any. */
export function hostOperations(f: Format, target: Target): HostOperations | undefined {
  if (f.width === 32) return HOST32;
  return f.wide && target.float64 ? HOST64 : undefined;
}

export function hostFuses(f: Format, target: Target): boolean {
  return f.wide ? target.fusedFma64 : target.fusedFma32;
}

export function emulatesRounding(f: Format, target: Target): boolean {
  return f.wide ? target.emulatesRounding64 : target.emulatesRounding32;
}

export function guestKeepsDenormals(f: Format, mode: number): boolean {
  return (~mode & (f.keepInputs | f.keepOutputs)) === 0;
}

/** The host treats denormals as the guest does without being asked. */
export function bothKeepDenormals(f: Format, mode: number, target: Target): boolean {
  return guestKeepsDenormals(f, mode) && f.width !== 16 && (f.wide ? target.denormals64 : target.denormals32);
}

/** And overflows to infinity, as hosts do. */
export function roundsToNearest(f: Format, mode: number): boolean {
  return (mode & (f.roundField | (f.width === 16 ? Mode.Fp16Overflow : 0))) === 0;
}
