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
  SharedBase = 235,
  SharedLimit = 236,
  PrivateBase = 237,
  PrivateLimit = 238,
  PopsExitingWaveId = 239,
  /** 240 to 248 are 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π. */
  FirstFloat = 240,
  Vccz = 251,
  Execz = 252,
  Scc = 253,
  LdsDirect = 254,
  Literal = 255,
  FirstVgpr = 256,
}
