/**
 * Operands are numbered as RDNA numbers its nine-bit source field, whichever field and processor they came from:
 * scalar registers and constants below 256, and vector registers from 256 up.
 */
export const enum Operand {
  /** A field that the instruction lacks, or that reads `off`. */
  None = -1,
  LastSgpr = 105,
  VccLo = 106,
  VccHi = 107,
  FirstTtmp = 108,
  M0 = 124,
  Null = 125,
  ExecLo = 126,
  ExecHi = 127,
  /** 128 to 192 are the integers 0 to 64; 193 to 208 are -1 to -16. */
  Zero = 128,
  MinusOne = 193,
  MinusSixteen = 208,
  SharedBase = 235,
  SharedLimit = 236,
  PrivateBase = 237,
  PrivateLimit = 238,
  PopsExitingWaveId = 239,
  /** 240 to 248 are 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π. */
  FirstFloat = 240,
  InverseTwoPi = 248,
  Vccz = 251,
  Execz = 252,
  Scc = 253,
  LdsDirect = 254,
  Literal = 255,
  FirstVgpr = 256,
}

/** Whether a source field's value means anything. The rest are reserved. */
export function isOperand(operand: number, gcn: boolean): boolean {
  if (operand <= Operand.MinusSixteen) return !gcn || operand !== Operand.Null;
  if (operand >= Operand.Vccz) return true;
  if (gcn) return operand >= Operand.FirstFloat && operand < Operand.InverseTwoPi;
  return operand >= Operand.SharedBase && operand <= Operand.InverseTwoPi;
}

export function isInlineInteger(operand: number): boolean {
  return operand >= Operand.Zero && operand <= Operand.MinusSixteen;
}

export function isInlineFloat(operand: number): boolean {
  return operand >= Operand.FirstFloat && operand <= Operand.InverseTwoPi;
}

/** The value of an operand that `isInlineInteger`. */
export function inlineInteger(operand: number): number {
  return operand < Operand.MinusOne ? operand - Operand.Zero : Operand.MinusOne - 1 - operand;
}
