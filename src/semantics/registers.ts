/** Operands as plain words: registers, constants and lane masks, before any modifier. */

import { PRIVATE_APERTURE, SHARED_APERTURE } from "../guest/apertures.js";
import { access, Space } from "../ir/access.js";
import type { Value } from "../ir/operations.js";
import type { Instruction } from "../isa/instruction.js";
import type { OperandType } from "../isa/opcode.js";
import { inlineInteger, isInlineFloat, isInlineInteger, Operand } from "../isa/operand.js";
import { isNonzero, isNonzero64, masked, shiftedLeft } from "./bits.js";
import { type Machine, State } from "./machine.js";

export const VGPR_LIMIT: number = 256;

// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/2π.
const INLINE_F16: readonly number[] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_F32: readonly number[] = [
  0x3f00_0000, 0xbf00_0000, 0x3f80_0000, 0xbf80_0000, 0x4000_0000, 0xc000_0000, 0x4080_0000, 0xc080_0000, 0x3e22_f983,
];
const INLINE_F64_HIGH: readonly number[] = [
  0x3fe0_0000, 0xbfe0_0000, 0x3ff0_0000, 0xbff0_0000, 0x4000_0000, 0xc000_0000, 0x4010_0000, 0xc010_0000, 0x3fc4_5f30,
];
const INLINE_F64_LOW: readonly number[] = [0, 0, 0, 0, 0, 0, 0, 0, 0x6dc9_c882];

export function isWide(type: OperandType): boolean {
  return type === "b64" || type === "i64" || type === "f64";
}

/** Word `index` of any operand. The type decides how a constant expands. */
export function readWord(
  m: Machine,
  instruction: Instruction,
  operand: number,
  type: OperandType = "b32",
  index: number = 0,
): Value {
  if (operand >= Operand.FirstVgpr) return readVgpr(m, operand + index);
  if (operand < Operand.Zero) return readSgpr(m, operand, index);
  if (isInlineInteger(operand)) return m.b.constant(inlineInteger(operand) >> (index === 0 ? 0 : 31));
  if (operand === Operand.Literal) return m.b.constant(literalWord(instruction.literal, type, index));
  if (isInlineFloat(operand)) return m.b.constant(inlineFloatWord(m, operand - Operand.FirstFloat, type, index) | 0);
  return readSpecial(m, operand, index);
}

export function readWide(m: Machine, instruction: Instruction, operand: number, type: OperandType = "b64"): Value {
  return m.b.pack(readWord(m, instruction, operand, type, 0), readWord(m, instruction, operand, type, 1));
}

/** An operand as a word or a wide value, as its type asks. */
export function readValue(m: Machine, instruction: Instruction, operand: number, type: OperandType): Value {
  return isWide(type) ? readWide(m, instruction, operand, type) : readWord(m, instruction, operand, type);
}

/** An operand whose lanes outside EXEC matter too. */
export function readAcrossLanes(m: Machine, instruction: Instruction, operand: number): Value {
  return operand >= Operand.FirstVgpr ? m.readAllLanes(operand - Operand.FirstVgpr) : readWord(m, instruction, operand);
}

function literalWord(literal: number, type: OperandType, index: number): number {
  if (type === "f64") return index === 0 ? 0 : literal;
  if (index === 0) return literal;
  return type === "i64" ? literal >> 31 : 0;
}

function inlineFloatWord(m: Machine, float: number, type: OperandType, index: number): number {
  if (isWide(type)) return index === 0 ? INLINE_F64_LOW[float] : INLINE_F64_HIGH[float];
  // The 16-bit integer instructions see the f32, and so does all of GCN.
  return (type === "f16" || type === "pkf16") && !m.isGcn ? INLINE_F16[float] : INLINE_F32[float];
}

function readSpecial(m: Machine, operand: number, index: number): Value {
  const { b } = m;
  switch (operand) {
    case Operand.SharedBase:
      return b.constant(index === 0 ? 0 : SHARED_APERTURE);
    case Operand.SharedLimit:
      return b.constant(index === 0 ? -1 : SHARED_APERTURE);
    case Operand.PrivateBase:
      return b.constant(index === 0 ? 0 : PRIVATE_APERTURE);
    case Operand.PrivateLimit:
      return b.constant(index === 0 ? -1 : PRIVATE_APERTURE);
    case Operand.Vccz:
      return index === 0 ? b.toWord(b.invert(anyLaneIn(m, Operand.VccLo))) : b.constant(0);
    case Operand.Execz:
      return index === 0 ? b.toWord(b.invert(anyLaneIn(m, Operand.ExecLo))) : b.constant(0);
    case Operand.Scc:
      return index === 0 ? b.toWord(m.readScalar(State.Scc)) : b.constant(0);
    case Operand.LdsDirect:
      return readLdsDirect(m);
    default:
      m.unsupported(`operand ${operand} has no meaning outside the hardware's scheduler`);
      return b.constant(0);
  }
}

/** M0 has the address in its low half. Bits 17:16 give a byte, a short or a dword, and bit 18 extends the sign. */
function readLdsDirect(m: Machine): Value {
  const { b } = m;
  const m0 = m.readScalar(Operand.M0);
  const dword = m.load(access(Space.Lds, 4), b.truth(true), masked(b, m0, 0xfffc));
  const width = b.shl(b.constant(8), b.minU(b.field(m0, 16, 2), b.constant(2)));
  const spare = b.sub(b.constant(32), width);
  const atTop = b.shl(dword, b.sub(spare, b.and(shiftedLeft(b, m0, 3), spare)));
  return b.select(isNonzero(b, b.field(m0, 18, 1)), b.sar(atTop, spare), b.shr(atTop, spare));
}

function isSgpr(operand: number, index: number): boolean {
  const register = operand + index;
  return operand >= 0 && operand !== Operand.Null && register !== Operand.Null && register <= Operand.ExecHi;
}

/** `null` and an absent operand read as zero. */
export function readSgpr(m: Machine, operand: number, index: number = 0): Value {
  return isSgpr(operand, index) ? m.readScalar(operand + index) : m.b.constant(0);
}

export function writeSgpr(m: Machine, operand: number, index: number, value: Value): void {
  if (isSgpr(operand, index)) m.writeScalar(operand + index, value);
}

export function writeSgprPair(m: Machine, operand: number, value: Value): void {
  writeSgpr(m, operand, 0, m.b.low(value));
  writeSgpr(m, operand, 1, m.b.high(value));
}

/** Past the last register, a read gives v0. */
export function readVgpr(m: Machine, operand: number): Value {
  const register = operand - Operand.FirstVgpr;
  return m.readVector(register < VGPR_LIMIT ? register : 0);
}

export function writeVgpr(m: Machine, operand: number, value: Value, enabled: Value): void {
  const register = operand - Operand.FirstVgpr;
  if (isSharedVgpr(m, register)) writeSharedVgpr(m, register, value, enabled);
  else if (register < VGPR_LIMIT) m.writeVector(register, value, enabled);
}

export function isSharedVgpr(m: Machine, register: number): boolean {
  if (!m.hasSharedVgprs) return false;
  const { shader } = m;
  return register >= shader.vgprs && register < shader.vgprs + shader.sharedVgprs && shader.wave === 64;
}

/** Keeps lanes n and n + 32 equal. The upper half runs last, so it wins where both write. */
function writeSharedVgpr(m: Machine, register: number, value: Value, enabled: Value): void {
  const { b } = m;
  const partner = b.xor(m.laneId(), b.constant(32));
  const partnerWrites = isNonzero(b, m.shuffle(b.toWord(enabled), partner, 64));
  const wins = b.both(enabled, b.either(b.ltU(partner, b.constant(32)), b.invert(partnerWrites)));
  m.writeVector(register, b.select(wins, value, m.shuffle(value, partner, 64)), b.either(enabled, partnerWrites));
}

/** This lane's bit of a mask operand. */
export function readMask(m: Machine, instruction: Instruction, operand: number): Value {
  if (m.waveSize === 32) return m.laneBit(readWord(m, instruction, operand), m.b.constant(0));
  return m.laneBit(readWord(m, instruction, operand, "b64", 0), readWord(m, instruction, operand, "b64", 1));
}

export function writeMask(m: Machine, operand: number, condition: Value): void {
  writeSgpr(m, operand, 0, m.ballot(condition, 0));
  if (m.waveSize === 64) writeSgpr(m, operand, 1, m.ballot(condition, 1));
}

/** Whether a mask register has a bit set for any lane of the wave. */
export function anyLaneIn(m: Machine, register: number): Value {
  const low = m.readScalar(register);
  return m.waveSize === 32 ? isNonzero(m.b, low) : isNonzero64(m.b, m.b.pack(low, m.readScalar(register + 1)));
}
