/** The registers that an instruction reads and writes. They are numbered as operands, with SCC as `Operand.Scc`. */

import { Flag, Form, type Instruction, SdwaSelect, SdwaUnused } from "../isa/instruction.js";
import { Encoding, hasTrait, isVectorAlu, type Opcode, type OperandType, registerCount, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import type { RegisterField } from "../isa/text/syntax.js";
import { addressCount, baseCount, dataCount } from "../isa/widths.js";

export interface Access {
  readonly first: number;
  readonly count: number;
  /** The field that names these registers, if others could be named in their place. */
  readonly field?: RegisterField;
  /** A read that also sees lanes outside EXEC, or a write that may leave some of the old value in an active lane. */
  readonly loose?: boolean;
}

export const enum ExecChange {
  None,
  /** It only switches lanes off. */
  Narrows,
  Any,
}

export interface Effects {
  readonly reads: readonly Access[];
  readonly writes: readonly Access[];
  readonly exec: ExecChange;
}

export const END_OF_REGISTERS: number = Operand.FirstVgpr + 256;

export const SCC: Access = { first: Operand.Scc, count: 1 };
const SGPRS: Access = { first: 0, count: Operand.VccLo, loose: true };
const VCC: Access = { first: Operand.VccLo, count: 2, loose: true };
const VGPRS: Access = { first: Operand.FirstVgpr, count: 256, loose: true };

/** GCN leaves the length of an image's address to the T#: up to three more coordinates and four more derivatives. */
const GCN_ADDRESS_SLACK = 7;

export function overlaps(a: Access, b: Access): boolean {
  return a.first < b.first + b.count && b.first < a.first + a.count;
}

export function covers(outer: Access, inner: Access): boolean {
  return inner.first >= outer.first && inner.first + inner.count <= outer.first + outer.count;
}

export function includes({ first, count }: Access, register: number): boolean {
  return register >= first && register < first + count;
}

export function touches(accesses: readonly Access[], other: Access): boolean {
  return accesses.some((access) => overlaps(access, other));
}

export function maskAt(first: number, arch: Architecture): Access {
  return { first, count: registerCount("mask", arch.wave) };
}

/** Whether these are VGPRs, SGPRs or VCC, and not registers that the hardware reads by itself. */
export function isOrdinary({ first, count }: Access, arch: Architecture): boolean {
  const end = first + count;
  if (first >= Operand.VccLo) return first >= Operand.FirstVgpr || end <= Operand.VccHi + 1;
  // GCN has FLAT_SCRATCH just below VCC.
  return first >= 0 && end <= Operand.VccLo - (isGcn(arch) ? 2 : 0);
}

export function isScalarAlu({ encoding }: Opcode): boolean {
  return encoding <= Encoding.Sopp;
}

export function isVectorMemory({ encoding }: Opcode): boolean {
  return encoding >= Encoding.Flat && encoding <= Encoding.Mimg;
}

/** What a call or a return may do, as seen from here: anything. `readsFlags` says whether VCC and SCC may be read too. */
export function withUnknownCode({ reads }: Effects, readsFlags: boolean): Effects {
  return {
    reads: [...reads, SGPRS, VGPRS, ...(readsFlags ? [VCC, SCC] : [])],
    writes: [SGPRS, VCC, VGPRS, { ...SCC, loose: true }],
    exec: ExecChange.Any,
  };
}

const READS_SCC = /^s_(addc|subb|cselect|cmov|cbranch_scc|getreg)/;
const WRITES_SCC = /^s_(add|sub|min|max|n?and|n?or|xn?or|lsh|ashr|bfe|abs|not|wqm|bcnt|quadmask|cmp|bitcmp)/;
const READS_VCC = /^(s_cbranch_vcc|s_getreg|v_div_fmas)/;
const READS_LANES = /^(v_read|v_permlane|ds_swizzle|ds_b?permute)/;
const KEEPS_OLD_VALUE = /^(s_cmov|s_bitset|v_writelane|v_permlane)|_d16/;
const CALLS_HANDLER = /^s_(trap|sethalt|sendmsghalt)/;

class Collector {
  readonly reads: Access[] = [];
  readonly writes: Access[] = [];

  constructor(
    private readonly instruction: Instruction,
    private readonly arch: Architecture,
  ) {}

  width(type: OperandType): number {
    return registerCount(type, this.arch.wave);
  }

  read(field: RegisterField, count: number, loose = false, fixed = loose): void {
    const first = this.instruction[field];
    if (first === Operand.Scc) this.reads.push(SCC);
    else if (first === Operand.Vccz) this.reads.push(maskAt(Operand.VccLo, this.arch));
    else if (first === Operand.Execz) this.reads.push(maskAt(Operand.ExecLo, this.arch));
    else if (isRegister(first)) this.reads.push({ first, count, field: fixed ? undefined : field, loose });
  }

  write(field: RegisterField, count: number, loose = false, fixed = loose): void {
    const first = this.instruction[field];
    if (isRegister(first)) this.writes.push({ first, count, field: fixed ? undefined : field, loose });
  }
}

function isRegister(operand: number): boolean {
  return operand >= Operand.FirstVgpr || (operand >= 0 && operand < Operand.Zero && operand !== Operand.Null);
}

function collectAlu(instruction: Instruction, into: Collector, arch: Architecture): void {
  const { opcode, form } = instruction;
  const { name } = opcode;
  const dpp = form === Form.Dpp16 || form === Form.Dpp8;
  const swaps = name.startsWith("v_swap");
  // A relative access names a base, and some 16-bank chips can't interpolate into the source.
  const fixed = swaps || /^._movrels/.test(name) || hasTrait(opcode, Trait.Interpolates);
  const lanes = dpp || READS_LANES.test(name);
  into.read("src0", into.width(opcode.src0), lanes, lanes || fixed);
  into.read("src1", into.width(opcode.src1));
  into.read("src2", into.width(opcode.src2));

  const keepsBytes =
    form === Form.Sdwa && instruction.dstSelect !== SdwaSelect.Dword && instruction.dstUnused === SdwaUnused.Preserve;
  const isHalf = opcode.dst === "b16" || opcode.dst === "f16";
  into.write("dst", into.width(opcode.dst), dpp || keepsBytes || isHalf || KEEPS_OLD_VALUE.test(name));
  into.write("sdst", into.width("mask"), dpp);

  if (swaps) {
    into.read("dst", 1, false, true);
    into.write("src0", 1, true);
  }
  if (/^._(movrel|swaprel)/.test(name)) {
    const file = name.startsWith("s_") ? [SGPRS, VCC] : [VGPRS];
    if (!name.includes("movreld")) into.reads.push(...file);
    if (!name.includes("movrels_")) into.writes.splice(0, into.writes.length, ...file);
  }
  if (READS_SCC.test(name)) into.reads.push(SCC);
  if (WRITES_SCC.test(name)) into.writes.push(SCC);
  if (READS_VCC.test(name)) into.reads.push(maskAt(Operand.VccLo, arch));
  const execOperand = /_(save|wr)exec/.test(name);
  if (execOperand || name.startsWith("s_cbranch_exec")) into.reads.push(maskAt(Operand.ExecLo, arch));
  if (execOperand || hasTrait(opcode, Trait.WritesExec)) into.writes.push(maskAt(Operand.ExecLo, arch));
}

function collectMemory(instruction: Instruction, into: Collector, arch: Architecture): void {
  const { opcode, registers } = instruction;
  const { encoding, name } = opcode;
  const viaDescriptor = encoding >= Encoding.Mubuf && encoding <= Encoding.Mimg;
  // Sampling takes derivatives from the lanes of a quad.
  const lanes = hasTrait(opcode, Trait.Sampler) || READS_LANES.test(name);
  // Exports, GDS and scalar stores read their data late, which an s_waitcnt allows for only in those registers.
  const fixed = lanes || instruction.has(Flag.Gds) || encoding === Encoding.Mimg || encoding === Encoding.Smem;

  for (const first of registers) into.reads.push({ first, count: 1, loose: lanes });
  if (registers.length === 0) {
    const slack = encoding === Encoding.Mimg && isGcn(arch) ? GCN_ADDRESS_SLACK : 0;
    into.read(
      "address",
      Math.min(addressCount(instruction) + slack, END_OF_REGISTERS - instruction.address),
      lanes,
      fixed,
    );
  }
  into.read("base", baseCount(instruction));
  into.read("sampler", 4);
  into.read("soffset", 1);
  into.read("src0", viaDescriptor ? dataCount(instruction) : into.width(opcode.src0), lanes, fixed);
  into.read("src1", into.width(opcode.src1), lanes, fixed);

  // A descriptor of the wrong type leaves a load's registers as they were.
  const loaded = viaDescriptor ? dataCount(instruction) + Number(instruction.has(Flag.Lwe)) : into.width(opcode.dst);
  into.write("dst", loaded, viaDescriptor || KEEPS_OLD_VALUE.test(name), true);
}

function execChangeOf({ opcode, dst, src0, src1 }: Instruction, writes: readonly Access[]): ExecChange {
  if (!touches(writes, { first: Operand.ExecLo, count: 2 })) return ExecChange.None;
  if (hasTrait(opcode, Trait.WritesExec)) return ExecChange.Narrows;
  const isAnd = /^s_and_b/.test(opcode.name);
  const keepsOnlyOwn = (src0 === dst && (isAnd || /^s_andn2_b/.test(opcode.name))) || (src1 === dst && isAnd);
  const saves = opcode.name.startsWith("s_and_saveexec") && dst < Operand.ExecLo;
  return keepsOnlyOwn || saves ? ExecChange.Narrows : ExecChange.Any;
}

export function effectsOf(instruction: Instruction, arch: Architecture): Effects {
  const { opcode } = instruction;
  const collector = new Collector(instruction, arch);
  if (isScalarAlu(opcode) || isVectorAlu(opcode)) collectAlu(instruction, collector, arch);
  else collectMemory(instruction, collector, arch);
  const { reads, writes } = collector;
  const effects = { reads, writes, exec: execChangeOf(instruction, writes) };
  return CALLS_HANDLER.test(opcode.name) ? withUnknownCode(effects, true) : effects;
}
