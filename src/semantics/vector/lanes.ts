/** Instructions that move values between lanes, or depend on a lane's number. */

import type { Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { bitAt, isNonzero, lowOnes, masked, plus, shiftedLeft, shiftedRight } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import type { Table } from "../meaning.js";
import { isSharedVgpr, readAcrossLanes, readVgpr, readWord, writeSgpr, writeVgpr } from "../registers.js";
import { maySkip, skipsVectors } from "../vectorSkip.js";
import { isActive, laneInGroup, selectedLane } from "./dpp.js";

/** No permute or swizzle of RDNA crosses the middle of a 64-lane wave. */
const HALF_WAVE = 32;

const enum PermlaneOption {
  FetchInactive = 1,
  BoundCtrl = 2,
}

const enum Swizzle {
  Quad = 0x8000,
  Rotate = 0xc000,
  Fft = 0xe000,
}

function namedLane(m: Machine, i: Instruction): Value {
  return masked(m.b, readWord(m, i, i.src1), m.waveSize - 1);
}

function writeLane(m: Machine, i: Instruction): void {
  const register = i.dst - Operand.FirstVgpr;
  const lane = namedLane(m, i);
  let value = readWord(m, i, i.src0);
  if (maySkip(m, i)) value = m.b.select(skipsVectors(m), m.readLane(m.readAllLanes(register), lane), value);
  m.writeLane(register, value, lane);
  if (isSharedVgpr(m, register)) m.writeLane(register, value, m.b.xor(lane, m.b.constant(HALF_WAVE)));
}

function inLowerHalf(m: Machine): Value {
  return m.waveSize === HALF_WAVE ? m.b.truth(true) : m.b.ltU(m.laneId(), m.b.constant(HALF_WAVE));
}

/** Counts the bits of one half of a mask that belong to lanes below this one. */
function countLanesBelow(upper: boolean): Handler {
  return (m, i) => {
    const { b } = m;
    const partial = lowOnes(b, m.laneId());
    const below = b.select(inLowerHalf(m), upper ? b.constant(0) : partial, upper ? partial : b.constant(-1));
    writeVgpr(m, i.dst, b.add(b.bitCount(b.and(readWord(m, i, i.src0), below)), readWord(m, i, i.src1)), m.exec());
  };
}

/** Sixteen 4-bit selectors pick from this lane's row, or from the other row of its pair. */
function permuteRows(crossesRows: boolean): Handler {
  const span = crossesRows ? 32 : 16;
  return (m, i) => {
    const { b } = m;
    const selectors = b.select(bitAt(b, m.laneId(), b.constant(3)), readWord(m, i, i.src2), readWord(m, i, i.src1));
    const inRow = laneInGroup(m, b.shr(selectors, shiftedLeft(b, m.laneId(), 2)), 16);
    const lane = crossesRows ? b.xor(inRow, b.constant(16)) : inRow;
    let value = m.shuffle(readAcrossLanes(m, i, i.src0), lane, span);
    if (!(i.opSel & PermlaneOption.FetchInactive)) {
      const fallback = i.opSel & PermlaneOption.BoundCtrl ? b.constant(0) : readVgpr(m, i.dst);
      value = b.select(isActive(m, lane, span), value, fallback);
    }
    writeVgpr(m, i.dst, value, m.exec());
  };
}

/** What the LDS crossbar delivers from a lane: zero if that one is inactive. */
function gather(m: Machine, operand: number, lane: Value, span: number): Value {
  const { b } = m;
  return m.shuffle(b.select(m.exec(), readVgpr(m, operand), b.constant(0)), lane, span);
}

function swizzledPosition(m: Machine, pattern: number): Value {
  const { b } = m;
  const lane = m.laneId();
  const kept = masked(b, lane, pattern & 31);
  const second = (pattern >> 5) & 31;
  if (pattern >= Swizzle.Fft) {
    const reversed = shiftedRight(b, b.bitReverse(lane), 27);
    return b.or(b.shr(reversed, b.bitCount(b.constant(pattern & 31))), kept);
  }
  if (pattern >= Swizzle.Rotate) {
    const rotated = plus(b, lane, pattern & 0x400 ? -second : second);
    return b.or(kept, masked(b, rotated, ~pattern & 31));
  }
  return b.xor(b.or(kept, b.constant(second)), b.constant((pattern >> 10) & 31));
}

function swizzle(m: Machine, i: Instruction): void {
  // GCN has neither the rotation nor the FFT pattern.
  const inQuads = i.offset >= Swizzle.Quad && (i.offset < Swizzle.Rotate || m.isGcn);
  const lane = inQuads ? selectedLane(m, i.offset, 2) : laneInGroup(m, swizzledPosition(m, i.offset), HALF_WAVE);
  writeVgpr(m, i.dst, gather(m, i.address, lane, inQuads ? 4 : HALF_WAVE), m.exec());
}

/** The permutes name a lane by the address of its dword. */
function addressedPosition(m: Machine, i: Instruction): Value {
  return shiftedRight(m.b, plus(m.b, readVgpr(m, i.address), i.offset), 2);
}

function ballotOfOwnHalf(m: Machine, condition: Value): Value {
  const lower = m.ballot(condition, 0);
  return m.waveSize === HALF_WAVE ? lower : m.b.select(inLowerHalf(m), lower, m.ballot(condition, 1));
}

/** Each lane narrows down, a bit of the address at a time, which lanes send to it. The highest of them wins. */
function scatter(m: Machine, i: Instruction): void {
  const { b } = m;
  const target = addressedPosition(m, i);
  let senders = ballotOfOwnHalf(m, m.exec());
  for (let bit = 0; bit < 5; bit++) {
    const set = ballotOfOwnHalf(m, b.both(m.exec(), bitAt(b, target, b.constant(bit))));
    senders = b.and(senders, b.select(bitAt(b, m.laneId(), b.constant(bit)), set, b.not(set)));
  }
  const value = gather(m, i.src0, laneInGroup(m, b.highestBit(senders), HALF_WAVE), HALF_WAVE);
  writeVgpr(m, i.dst, b.select(isNonzero(b, senders), value, b.constant(0)), m.exec());
}

export const LANE_OPERATIONS: Table<Handler> = {
  v_readlane_b32: (m, i) => writeSgpr(m, i.dst, 0, m.readLane(readAcrossLanes(m, i, i.src0), namedLane(m, i))),
  v_readfirstlane_b32: (m, i) => writeSgpr(m, i.dst, 0, m.readFirstLane(readAcrossLanes(m, i, i.src0))),
  v_writelane_b32: writeLane,
  v_mbcnt_lo_u32_b32: countLanesBelow(false),
  v_mbcnt_hi_u32_b32: countLanesBelow(true),
  v_permlane16_b32: permuteRows(false),
  v_permlanex16_b32: permuteRows(true),
  ds_swizzle_b32: swizzle,
  ds_permute_b32: scatter,
  ds_bpermute_b32: (m, i) =>
    writeVgpr(m, i.dst, gather(m, i.src0, laneInGroup(m, addressedPosition(m, i), HALF_WAVE), HALF_WAVE), m.exec()),
};
