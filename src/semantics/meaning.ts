import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";

/**
 * What a vector ALU instruction computes in one lane, from sources whose modifiers are already applied.
 *
 * The opcode's operand types say what the values are. A 16-bit source is zero-extended, and bits above a 16-bit result
 * are dropped. A packed source is a word of two halves, a 64-bit operand is wide, and a lane mask is this lane's
 * boolean; so a compare gives a boolean. `mode` is the MODE register, which only the float tables are given.
 */
export type Meaning = (b: Builder, x: Value, y: Value, z: Value, mode: Value) => Value;

/** By LLVM's mnemonic. */
export type Table<Row> = Readonly<Record<string, Row>>;

/** An instruction that writes a lane mask besides its result. `mask` gives this lane's boolean. */
export interface MeaningWithMask {
  readonly result: Meaning;
  readonly mask: Meaning;
}

/** `vcc` is this lane's bit of VCC. */
export type MeaningWithVcc = (b: Builder, x: Value, y: Value, z: Value, mode: Value, vcc: Value) => Value;

/** Source n is an f16 if bit n of `halves` is set, and otherwise an f32. */
export type MixedMeaning = (b: Builder, x: Value, y: Value, z: Value, mode: Value, halves: number) => Value;

export interface VectorMeanings {
  /** Compares stand here as `v_cmp_*`, and serve `v_cmpx_*` too. Dot products stand here as well. */
  readonly plain: Table<Meaning>;
  /** `v_pk_*`: the meaning of one half, which is applied to both. */
  readonly packed?: Table<Meaning>;
  readonly withMask?: Table<MeaningWithMask>;
  readonly withVcc?: Table<MeaningWithVcc>;
  /** `v_fma_mix*`. `v_fma_mixhi_f16` gives an f16 like `v_fma_mixlo_f16`, and the result path moves it up. */
  readonly mixed?: Table<MixedMeaning>;
  /** What an instruction with an integer result means under `clamp`, where that differs. */
  readonly clamped?: Table<Meaning>;
  /** What one of the `plain` instructions means on GCN, where that differs. */
  readonly onGcn?: Table<Meaning>;
}
