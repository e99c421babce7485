/** The fields of the MODE register that decide float results. */
import type { Builder } from "../builder.js";
import type { Value } from "../operations.js";

export const enum Mode {
  Round32 = 0x3,
  /** f16 shares its fields with f64. */
  Round64 = 0xc,
  KeepInputs32 = 1 << 4,
  KeepOutputs32 = 1 << 5,
  KeepInputs64 = 1 << 6,
  KeepOutputs64 = 1 << 7,
  Dx10Clamp = 1 << 8,
  Ieee = 1 << 9,
  Fp16Overflow = 1 << 23,

  Denormals32 = KeepInputs32 | KeepOutputs32,
  Denormals64 = KeepInputs64 | KeepOutputs64,
  All = Round32 | Round64 | Denormals32 | Denormals64 | Dx10Clamp | Ieee | Fp16Overflow,
}

export const enum Rounding {
  NearestEven,
  Up,
  Down,
  TowardZero,
}

export function hasAny(b: Builder, word: Value, bits: number): Value {
  return b.ne(b.and(word, b.constant(bits)), b.constant(0));
}

/** `mode` as an instruction sees it that overrides some of its bits. */
export function overrideMode(b: Builder, mode: Value, clear: number, set = 0): Value {
  const known = b.constantOf(mode);
  if (known !== undefined) return b.constant((known & ~clear) | set);
  return b.or(b.and(mode, b.constant(~clear)), b.constant(set));
}
