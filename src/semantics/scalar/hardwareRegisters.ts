/** MODE, and the rest of what a wave can learn about itself. */

import { PRIVATE_APERTURE, SHARED_APERTURE } from "../../guest/apertures.js";
import type { Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { insertField, plus } from "../bits.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import { anyLaneIn, readWord, writeSgpr, writeSgprPair } from "../registers.js";

const enum HardwareRegister {
  Mode = 1,
  Status = 2,
  TrapStatus = 3,
  MemoryBases = 15,
  FlatScratchLow = 20,
  FlatScratchHigh = 21,
  ShaderCycles = 29,
}

const enum Status {
  Execz = 1 << 9,
  Vccz = 1 << 10,
  Valid = 1 << 16,
}

const TICKS_PER_READ = 1000;
const NO_CLOCKS = "a clock tells no time, and only advances when its wave reads one";
const NO_EXCEPTIONS = "float exceptions aren't recorded in TRAPSTS";

function registerOf(i: Instruction): HardwareRegister {
  return i.immediate & 63;
}

function offsetOf(i: Instruction): number {
  return (i.immediate >> 6) & 31;
}

function widthOf(i: Instruction): number {
  return (i.immediate >> 11) + 1;
}

function readStatus(m: Machine): Value {
  const { b } = m;
  const execz = b.select(anyLaneIn(m, Operand.ExecLo), b.constant(0), b.constant(Status.Execz));
  const vccz = b.select(anyLaneIn(m, Operand.VccLo), b.constant(0), b.constant(Status.Vccz));
  return b.or(b.or(b.toWord(m.readScalar(State.Scc)), b.constant(Status.Valid)), b.or(execz, vccz));
}

/** The fields of GCN's MODE that are kept apart. */
const CONTROL_FIELDS: readonly { readonly state: State; readonly offset: number; readonly width: number }[] = [
  { state: State.SkipsVectors, offset: 28, width: 1 },
  { state: State.BranchDepth, offset: 29, width: 3 },
];

function readMode(m: Machine): Value {
  let mode = m.readScalar(State.Mode);
  if (!m.isGcn) return mode;
  for (const { state, offset, width } of CONTROL_FIELDS)
    mode = insertField(m.b, mode, m.readScalar(state), offset, width);
  return mode;
}

/** A wide value. It moves on, so that a loop which waits for it ends. */
function readClock(m: Machine): Value {
  const { b } = m;
  const reads = plus(b, m.readScalar(State.ClockReads), 1);
  m.approximate(NO_CLOCKS);
  m.writeScalar(State.ClockReads, reads);
  return b.mul64(b.zeroExtend(reads), b.constant64(TICKS_PER_READ, 0));
}

function readRegister(m: Machine, register: HardwareRegister): Value {
  switch (register) {
    case HardwareRegister.Mode:
      return readMode(m);
    case HardwareRegister.Status:
      m.approximate("the STATUS register holds only SCC, EXECZ, VCCZ and VALID");
      return readStatus(m);
    default:
      if (register === HardwareRegister.MemoryBases && !m.isGcn) {
        return m.b.constant(SHARED_APERTURE | (PRIVATE_APERTURE >>> 16));
      }
      if (register === HardwareRegister.ShaderCycles && m.shader.processor.family === "gfx10.3") {
        return m.b.field(m.b.low(readClock(m)), 0, 20);
      }
      m.approximate(`hardware register ${register} reads as zero`);
      return m.b.constant(0);
  }
}

function setMode(m: Machine, value: Value, offset: number, width: number): void {
  const { b } = m;
  if (m.isGcn && offset + width > CONTROL_FIELDS[0].offset) {
    const whole = insertField(b, readMode(m), value, offset, width);
    for (const field of CONTROL_FIELDS) m.writeScalar(field.state, b.field(whole, field.offset, field.width));
  }
  m.writeScalar(State.Mode, insertField(b, m.readScalar(State.Mode), value, offset, width));
}

function writeRegister(m: Machine, i: Instruction, value: Value): void {
  switch (registerOf(i)) {
    case HardwareRegister.Mode:
      setMode(m, value, offsetOf(i), widthOf(i));
      break;
    // Scratch is a space of its own for each lane, so its base in guest memory doesn't matter.
    case HardwareRegister.FlatScratchLow:
    case HardwareRegister.FlatScratchHigh:
      break;
    case HardwareRegister.TrapStatus:
      m.approximate(NO_EXCEPTIONS);
      break;
    default:
      m.unsupported(`a write to hardware register ${registerOf(i)} has no meaning outside a trap handler`);
  }
}

/** For the support table. */
export const APPROXIMATED_REGISTERS: Table<string> = {
  s_getreg_b32: "only MODE, SH_MEM_BASES, SHADER_CYCLES and a part of STATUS are modelled, and the rest reads as zero",
  s_setreg_b32: NO_EXCEPTIONS,
  s_setreg_imm32_b32: NO_EXCEPTIONS,
  s_memtime: NO_CLOCKS,
  s_memrealtime: NO_CLOCKS,
};

export const HARDWARE_REGISTERS: Table<Handler> = {
  s_getreg_b32: (m, i) => writeSgpr(m, i.dst, 0, m.b.field(readRegister(m, registerOf(i)), offsetOf(i), widthOf(i))),
  s_setreg_b32: (m, i) => writeRegister(m, i, readWord(m, i, i.src0)),
  s_setreg_imm32_b32: (m, i) => writeRegister(m, i, m.b.constant(i.literal)),
  s_round_mode: (m, i) => setMode(m, m.b.constant(i.immediate), 0, 4),
  s_denorm_mode: (m, i) => setMode(m, m.b.constant(i.immediate), 4, 4),
  s_memtime: (m, i) => writeSgprPair(m, i.dst, readClock(m)),
  s_memrealtime: (m, i) => writeSgprPair(m, i.dst, readClock(m)),
  s_get_waveid_in_workgroup: (m, i) => writeSgpr(m, i.dst, 0, m.waveIndex()),
};
