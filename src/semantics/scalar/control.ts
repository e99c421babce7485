/** Branches, calls, the ends of a wave, barriers, fences and hints. */
import { FenceScope, TrapKind } from "../../ir/access.js";
import { linkedAt } from "../../isa/code.js";
import type { Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { isNonzero, isNonzero64, isZero } from "../bits.js";
import { type Handler, type Machine, State } from "../machine.js";
import type { Table } from "../meaning.js";
import type { Refusal } from "../refusal.js";
import { anyLaneIn, readSgpr, readWord, writeSgpr, writeSgprPair } from "../registers.js";
import { allocatePrimitives } from "../stages/exports.js";

const enum Message {
  Gs = 2,
  GsDone = 3,
  GsAllocate = 9,
}

function saveNextAddress(m: Machine, i: Instruction): void {
  writeSgprPair(m, i.dst, m.addressOf(i.pc + i.size));
}

function jumpThroughRegisters(m: Machine, i: Instruction): void {
  const callee = linkedAt(m.shader.code, i.pc);
  const copy = callee && m.addressOf(callee.start);
  const low = copy === undefined ? readWord(m, i, i.src0, "b64", 0) : m.b.low(copy);
  const high = copy === undefined ? readWord(m, i, i.src0, "b64", 1) : m.b.high(copy);
  if (i.dst !== Operand.None) saveNextAddress(m, i);
  m.jump(low, high);
}

/** Starts with the lower half of EXEC if it has a lane, and keeps the upper half in the register for a second pass. */
function beginSubvectorLoop(m: Machine, i: Instruction): void {
  const { b } = m;
  const low = m.readScalar(Operand.ExecLo);
  const high = m.readScalar(Operand.ExecHi);
  const anyLane = isNonzero64(b, b.pack(low, high));
  const upperOnly = isZero(b, low);
  writeSgpr(m, i.dst, 0, b.select(anyLane, b.select(upperOnly, low, high), readSgpr(m, i.dst)));
  m.writeScalar(Operand.ExecHi, b.select(upperOnly, high, b.constant(0)));
  m.branch(b.invert(anyLane), i.branchTarget);
}

function endSubvectorLoop(m: Machine, i: Instruction): void {
  const { b } = m;
  const low = m.readScalar(Operand.ExecLo);
  const high = m.readScalar(Operand.ExecHi);
  const saved = readSgpr(m, i.dst);
  const ranUpper = isNonzero(b, high);
  const again = b.both(b.invert(ranUpper), isNonzero(b, saved));
  writeSgpr(m, i.dst, 0, b.select(again, low, saved));
  m.writeScalar(Operand.ExecLo, b.select(ranUpper, saved, b.select(again, b.constant(0), low)));
  m.writeScalar(Operand.ExecHi, b.select(again, saved, high));
  m.branch(again, i.branchTarget);
}

function sendMessage(m: Machine, i: Instruction): void {
  const message = i.immediate & 15;
  if (message === Message.Gs || message === Message.GsDone) m.unsupported("geometry shaders aren't supported yet");
  else if (message === Message.GsAllocate) allocatePrimitives(m);
}

const end: Handler = (m) => m.end();
const trap: Handler = (m) => m.trap(TrapKind.GuestTrap);
const fence: Handler = (m) => m.fence();
const refreshScalars: Handler = (m) => m.fence(FenceScope.Scalars);
const nothing: Handler = () => {};

export const CONTROL: Table<Handler | Refusal> = {
  s_branch: (m, i) => m.branch(m.b.truth(true), i.branchTarget),
  s_cbranch_scc0: (m, i) => m.branch(m.b.invert(m.readScalar(State.Scc)), i.branchTarget),
  s_cbranch_scc1: (m, i) => m.branch(m.readScalar(State.Scc), i.branchTarget),
  s_cbranch_vccz: (m, i) => m.branch(m.b.invert(anyLaneIn(m, Operand.VccLo)), i.branchTarget),
  s_cbranch_vccnz: (m, i) => m.branch(anyLaneIn(m, Operand.VccLo), i.branchTarget),
  s_cbranch_execz: (m, i) => m.branch(m.b.invert(anyLaneIn(m, Operand.ExecLo)), i.branchTarget),
  s_cbranch_execnz: (m, i) => m.branch(anyLaneIn(m, Operand.ExecLo), i.branchTarget),
  s_subvector_loop_begin: beginSubvectorLoop,
  s_subvector_loop_end: endSubvectorLoop,

  s_getpc_b64: saveNextAddress,
  s_setpc_b64: jumpThroughRegisters,
  s_swappc_b64: jumpThroughRegisters,
  s_call_b64: (m, i) => {
    const target = m.addressOf(i.branchTarget);
    saveNextAddress(m, i);
    m.jump(m.b.low(target), m.b.high(target));
  },
  s_setvskip: (m, i) =>
    m.writeScalar(State.SkipsVectors, m.b.field(m.b.shr(readWord(m, i, i.src0), readWord(m, i, i.src1)), 0, 1)),
  s_rfe_b64: { cause: "it returns from a trap handler, and there is none" },

  s_endpgm: end,
  s_endpgm_saved: end,
  s_endpgm_ordered_ps_done: end,
  s_setkill: (m, i) => (i.immediate & 1 ? end : nothing)(m, i),
  // Only a debugger could resume a halted wave.
  s_sethalt: (m, i) => (i.immediate & 1 ? trap : nothing)(m, i),
  s_sendmsghalt: trap,
  s_trap: trap,
  s_code_end: trap,
  v_illegal: trap,
  s_sendmsg: sendMessage,

  s_barrier: (m) => m.barrier(),
  s_waitcnt_vscnt: fence,
  s_dcache_inv: refreshScalars,
  s_dcache_inv_vol: refreshScalars,
  s_dcache_wb: fence,
  s_gl1_inv: fence,
  // Only a workgroup's own writes are sure to have reached the next cache.
  buffer_gl0_inv: (m) => m.fence(FenceScope.Workgroup),
  buffer_gl1_inv: fence,
  buffer_wbinvl1: fence,
  buffer_wbinvl1_vol: fence,

  // No debugger is attached, so these branches are never taken.
  s_cbranch_cdbgsys: nothing,
  s_cbranch_cdbguser: nothing,
  s_cbranch_cdbgsys_or_user: nothing,
  s_cbranch_cdbgsys_and_user: nothing,

  // Every instruction completes before the next starts, so waits and hints have nothing to do.
  s_nop: nothing,
  s_waitcnt: nothing,
  s_waitcnt_vmcnt: nothing,
  s_waitcnt_expcnt: nothing,
  s_waitcnt_lgkmcnt: nothing,
  s_waitcnt_depctr: nothing,
  s_wait_idle: nothing,
  s_sleep: nothing,
  s_wakeup: nothing,
  s_setprio: nothing,
  s_clause: nothing,
  s_version: nothing,
  s_inst_prefetch: nothing,
  s_icache_inv: nothing,
  s_incperflevel: nothing,
  s_decperflevel: nothing,
  s_ttracedata: nothing,
  s_ttracedata_imm: nothing,
  s_atc_probe: nothing,
  s_atc_probe_buffer: nothing,
  s_dcache_discard: nothing,
  s_dcache_discard_x2: nothing,
  v_nop: nothing,
  v_pipeflush: nothing,
  v_clrexcp: nothing,
  ds_nop: nothing,
};
