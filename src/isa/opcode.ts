/** The encoding that an opcode is numbered in. VOP1, VOP2 and VOPC opcodes also have longer forms (see `Form`). */
export const enum Encoding {
  Sop2,
  Sopk,
  Sop1,
  Sopc,
  Sopp,
  Smem,
  Vop2,
  Vop1,
  Vopc,
  Vop3,
  Vop3p,
  Vintrp,
  Ds,
  Flat,
  Global,
  Scratch,
  Mubuf,
  Mtbuf,
  Mimg,
  Exp,
}

/**
 * What an operand holds, which decides its width, how constants expand, and which modifiers apply.
 * `mask` has a bit a lane: one register in wave32, two in wave64. `pk` types are two 16-bit halves.
 */
export type OperandType =
  | "none"
  | "mask"
  | "b16"
  | "f16"
  | "pkb16"
  | "pkf16"
  | "b32"
  | "f32"
  | "b64"
  | "i64"
  | "f64"
  | "b96"
  | "b128"
  | "b256"
  | "b512";

/** One row of the instruction set. The operand types mirror the fields of `Instruction`. */
export interface Opcode {
  /** Dense, and the same on every processor, so tables can be indexed by it. */
  readonly id: number;
  /** LLVM's mnemonic, without a suffix for the form. */
  readonly name: string;
  readonly encoding: Encoding;
  readonly dst: OperandType;
  readonly sdst: OperandType;
  readonly src0: OperandType;
  readonly src1: OperandType;
  readonly src2: OperandType;
}
