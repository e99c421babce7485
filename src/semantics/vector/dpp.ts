/** Data-parallel primitives: a vector instruction's first source comes from another lane. */
import type { Value } from "../../ir/operations.js";
import { Flag, Form, type Instruction } from "../../isa/instruction.js";
import { bitAt, isNonzero, masked, plus, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { readAcrossLanes } from "../registers.js";

/** Bits 8:4 of `dpp_ctrl`. Anything lower permutes quads. */
const enum Pattern {
  ShiftLeft = 0x10,
  ShiftRight,
  RotateRight,
  Mirror = 0x14,
  Share,
  Xor,
}

const ROW = 16;

/** The lane at `position` within this lane's aligned group of `span`. */
export function laneInGroup(m: Machine, position: Value, span: number): Value {
  return m.b.or(masked(m.b, m.laneId(), -span), masked(m.b, position, span - 1));
}

/** The lane of this one's group that `selectors` names, with `bits` bits for each member. */
export function selectedLane(m: Machine, selectors: number, bits: number): Value {
  const { b } = m;
  const span = 1 << bits;
  const all = (1 << (span * bits)) - 1;
  // Derivatives have all lanes name the same one.
  if (((selectors ^ (selectors >> bits)) & (all >> bits)) === 0) return laneInGroup(m, b.constant(selectors), span);
  const shift = b.mul(masked(b, m.laneId(), span - 1), b.constant(bits));
  return laneInGroup(m, b.shr(b.constant(selectors), shift), span);
}

export function isActive(m: Machine, lane: Value, span: number): Value {
  const { b } = m;
  const exec = m.exec();
  return b.constantOf(exec) === undefined ? isNonzero(b, m.shuffle(b.toWord(exec), lane, span)) : exec;
}

function spanOf(i: Instruction): number {
  if (i.form === Form.Dpp8) return 8;
  return i.dppControl >> 4 < Pattern.ShiftLeft ? 4 : ROW;
}

function sourceLane(m: Machine, i: Instruction): Value {
  if (i.form === Form.Dpp8) return selectedLane(m, i.dppControl, 3);
  if (spanOf(i) === 4) return selectedLane(m, i.dppControl, 2);
  const { b } = m;
  const amount = i.dppControl & 15;
  switch (i.dppControl >> 4) {
    case Pattern.ShiftLeft:
      return laneInGroup(m, plus(b, m.laneId(), amount), ROW);
    case Pattern.ShiftRight:
    case Pattern.RotateRight:
      return laneInGroup(m, plus(b, m.laneId(), -amount), ROW);
    case Pattern.Mirror:
      return b.xor(m.laneId(), b.constant(amount === 0 ? 15 : 7));
    case Pattern.Share:
      return laneInGroup(m, b.constant(amount), ROW);
    case Pattern.Xor:
      return b.xor(m.laneId(), b.constant(amount));
    default:
      m.unsupported(`RDNA has no DPP control 0x${i.dppControl.toString(16)}`);
      return m.laneId();
  }
}

function staysInRow(m: Machine, i: Instruction): Value {
  const { b } = m;
  const pattern = i.form === Form.Dpp16 ? i.dppControl >> 4 : 0;
  const amount = i.dppControl & 15;
  if (pattern === Pattern.ShiftLeft) return b.ltU(masked(b, m.laneId(), ROW - 1), b.constant(ROW - amount));
  if (pattern === Pattern.ShiftRight) return b.leU(b.constant(amount), masked(b, m.laneId(), ROW - 1));
  return b.truth(true);
}

function hasSource(m: Machine, i: Instruction, lane: Value): Value {
  const inRow = staysInRow(m, i);
  return i.has(Flag.FetchInactive) ? inRow : m.b.both(inRow, isActive(m, lane, spanOf(i)));
}

/** Whether a lane without a source reads zero. Otherwise it isn't written. */
function readsZero(i: Instruction): boolean {
  return i.form === Form.Dpp8 || i.has(Flag.BoundCtrl);
}

export function readFromOtherLane(m: Machine, i: Instruction, operand: number): Value {
  const lane = sourceLane(m, i);
  const value = m.shuffle(readAcrossLanes(m, i, operand), lane, spanOf(i));
  return readsZero(i) ? m.b.select(hasSource(m, i, lane), value, m.b.constant(0)) : value;
}

/** The lanes that a vector ALU instruction writes. */
export function enabledLanes(m: Machine, i: Instruction): Value {
  let enabled = m.exec();
  if (i.form !== Form.Dpp16) return enabled;
  const { b } = m;
  if (i.rowMask !== 0xf) enabled = b.both(enabled, bitAt(b, b.constant(i.rowMask), shiftedRight(b, m.laneId(), 4)));
  if (i.bankMask !== 0xf) enabled = b.both(enabled, bitAt(b, b.constant(i.bankMask), b.field(m.laneId(), 2, 2)));
  return readsZero(i) ? enabled : b.both(enabled, hasSource(m, i, sourceLane(m, i)));
}
