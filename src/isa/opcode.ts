import type { WaveSize } from "./processor.js";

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

/** What sets an opcode apart from the others of its encoding. */
export const enum Trait {
  /** The destination is also the last source. */
  Accumulates = 1 << 0,
  /** That source is always the 32 bits after the instruction. */
  Constant0 = 1 << 1,
  Constant1 = 1 << 2,
  Constant2 = 1 << 3,
  /** A VOP1 or VOP2 opcode without an `_e64` or SDWA form. */
  ShortOnly = 1 << 4,
  /** Has neither a DPP nor an SDWA form, though its types would allow them. */
  NoDpp = 1 << 5,
  NoOmod = 1 << 6,
  /** Takes `clamp` though it has no float operand. */
  IntegerClamp = 1 << 7,
  /** Takes `op_sel` though it has no 16-bit operand. */
  OpSel = 1 << 8,
  /** Takes `neg` and `abs` on bit 31 of sources that aren't floats. */
  SignBits = 1 << 9,
  /** A vector instruction whose `dst` is a scalar register. */
  ScalarDst = 1 << 10,
  VectorSrc0 = 1 << 11,
  /** The sources after the first are scalar, and name lanes. */
  LaneSelect = 1 << 12,
  /** `v_cmpx` and `v_cmpsx`. */
  WritesExec = 1 << 13,
  /** `op_sel_hi` says which sources are halves, and `op_sel` which half. */
  Mix = 1 << 14,
  Interpolates = 1 << 15,
  /** Returns the old value only under `glc`. DS atomics, which say so by name, don't have it. */
  Atomic = 1 << 16,
  NoAddress = 1 << 17,
  TwoOffsets = 1 << 18,
  GdsOnly = 1 << 19,
  /** A scalar memory instruction whose `base` is a V#. */
  Descriptor = 1 << 20,
  Sampler = 1 << 21,
  Gather = 1 << 22,
  Ray = 1 << 23,
}

/** What `Instruction.immediate` means, or how it is written where it is a plain number. */
export const enum Immediate {
  None,
  Decimal,
  Hex,
  /** Decimal, and left out when it is zero. */
  Optional,
  /** Signed words from the next instruction. */
  Branch,
  HardwareRegister,
  WaitCounts,
  DependencyCounts,
  Message,
  Version,
}

/** One row of the instruction set. The operand types mirror the fields of `Instruction`. */
export interface Opcode {
  /** Dense, and the same on every processor, so tables can be indexed by it. */
  readonly id: number;
  /** LLVM's mnemonic, without a suffix for the form. Where the families differ, this and `encoding` are RDNA's. */
  readonly name: string;
  readonly encoding: Encoding;
  readonly dst: OperandType;
  readonly sdst: OperandType;
  readonly src0: OperandType;
  readonly src1: OperandType;
  readonly src2: OperandType;
  /** A set of `Trait` bits. */
  readonly traits: number;
  readonly immediate: Immediate;
}

export function isVectorAlu({ encoding }: Pick<Opcode, "encoding">): boolean {
  return encoding >= Encoding.Vop2 && encoding <= Encoding.Vintrp;
}

export function hasTrait(opcode: Opcode, trait: Trait): boolean {
  return (opcode.traits & trait) !== 0;
}

/** How many 32-bit registers an operand of this type takes. */
export function registerCount(type: OperandType, wave: WaveSize): number {
  switch (type) {
    case "none":
      return 0;
    case "mask":
      return wave >> 5;
    case "b64":
    case "i64":
    case "f64":
      return 2;
    case "b96":
      return 3;
    case "b128":
      return 4;
    case "b256":
      return 8;
    case "b512":
      return 16;
    default:
      return 1;
  }
}

export function isFloat(type: OperandType): boolean {
  return type === "f32" || type === "f16" || type === "f64" || type === "pkf16";
}
