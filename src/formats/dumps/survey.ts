/** What a shader's code shows of the state that it starts with, and of what it hands on. */

import { MAX_ATTRIBUTES, Term } from "../../guest/stages.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, Trait } from "../../isa/opcode.js";
import { inlineInteger, isInlineInteger, Operand } from "../../isa/operand.js";
import { eachInstruction, eachRead, eachWrite, type Reading, type RegisterVisitor } from "./reachableCode.js";

/** No stage starts with more than this many registers of a kind. */
const ENTRY_REGISTERS = 40;
const REGISTERS = Operand.FirstVgpr + 256;
const NOTHING = -1;
/** `s_bfe_u32` and `s_and_b32` operands that take a wave's index or count from the workgroup info. */
const WORKGROUP_INFO_FIELDS = [0x6_0006, 0xfc0];

export interface WorkgroupAxis {
  readonly sgpr: number;
  readonly size: number;
}

export class Survey {
  /** The registers, as operands, that may be read before they are written. */
  readonly readAtEntry: Set<number> = new Set();
  /** The SGPRs whose first values are part of a pointer or a descriptor. */
  readonly addresses: Set<number> = new Set();
  /** Those of them with which a pointer starts. */
  readonly pointers: Set<number> = new Set();
  /** The VGPRs whose first values weigh an interpolation, and those that are compared with zero. */
  readonly weights: Set<number> = new Set();
  readonly flags: Set<number> = new Set();
  /** The enabled channels of each export target. */
  readonly exports: Map<number, number> = new Map();
  readonly flatAttributes: Set<number> = new Set();
  readonly halfAttributes: Set<number> = new Set();
  /** By axis, where the code adds a thread's id to a multiple of an SGPR. */
  readonly axes: (WorkgroupAxis | undefined)[] = [];
  /** The SGPR whose first value goes to M0. */
  primitiveMask: number | undefined;
  workgroupInfo: number | undefined;
  interpolates = false;
  usesLds = false;

  /** For each register, the one whose first value it holds, and by what that has been multiplied. */
  private readonly origins: Int16Array = Int16Array.from({ length: REGISTERS }, (_, register) => register);
  private readonly factors: Int32Array = new Int32Array(REGISTERS).fill(1);
  /** Which SGPRs are unwritten on some way to here. */
  private unwritten: Uint8Array = new Uint8Array(ENTRY_REGISTERS).fill(1);

  constructor(reading: Reading) {
    const { blocks } = reading.flow;
    const incoming = new Map<number, Uint8Array>();
    let current = reading.flow.entry;
    const enter = (block: number): void => {
      for (const successor of [blocks[current].next, ...blocks[current].targets]) {
        const other = incoming.get(successor);
        if (successor > current)
          incoming.set(
            successor,
            this.unwritten.map((own, n) => own | (other?.[n] ?? 0)),
          );
      }
      this.unwritten = incoming.get(block) ?? new Uint8Array(ENTRY_REGISTERS);
      incoming.delete(block);
      current = block;
    };
    eachInstruction(reading, (instruction, block) => {
      if (block !== current) enter(block);
      this.visit(instruction);
    });
  }

  private readonly onRead: RegisterVisitor = (first, count, role) => {
    if (role === "address" && count === 2) this.pointers.add(this.origins[first]);
    for (let register = first; register < first + count; register++) {
      const isVgpr = register >= Operand.FirstVgpr && register < Operand.FirstVgpr + ENTRY_REGISTERS;
      if (isVgpr ? this.origins[register] === register : this.unwritten[register]) this.readAtEntry.add(register);
      if (role === "address" && this.origins[register] < ENTRY_REGISTERS) this.addresses.add(this.origins[register]);
    }
  };

  private readonly onWrite: RegisterVisitor = (first, count, role) => {
    this.origins.fill(NOTHING, first, first + count);
    this.unwritten.fill(0, first, first + (role === "mask" && first % 2 === 0 ? 2 : count));
  };

  private visit(i: Instruction): void {
    const { opcode } = i;
    eachRead(i, this.onRead);
    if (opcode.encoding === Encoding.Exp) this.exports.set(i.target, (this.exports.get(i.target) ?? 0) | i.channels);
    else if (opcode.encoding === Encoding.Ds || i.has(Flag.Lds) || opcode.encoding === Encoding.Flat)
      this.usesLds = true;
    else if (hasTrait(opcode, Trait.Interpolates)) this.visitInterpolation(i);
    else if (opcode.encoding === Encoding.Vopc && i.src0 === Operand.Zero) this.flags.add(this.origins[i.src1]);
    const product = this.trace(i);
    eachWrite(i, this.onWrite);
    if (product && i.dst >= 0) [this.origins[i.dst], this.factors[i.dst]] = product;
  }

  private visitInterpolation(i: Instruction): void {
    this.interpolates = true;
    const attribute = Math.min(i.target >> 2, MAX_ATTRIBUTES - 1);
    if (i.src0 !== Operand.None) this.weights.add(this.origins[i.src0]);
    else if (i.immediate === Term.P0) this.flatAttributes.add(attribute);
    if (i.has(Flag.High)) this.halfAttributes.add(attribute);
  }

  /** Follows copies and multiples of first values. Gives the result's origin and factor, if it is one of those. */
  private trace(i: Instruction): [origin: number, factor: number] | undefined {
    const constant = (operand: number): number =>
      operand === Operand.Literal ? i.literal : isInlineInteger(operand) ? inlineInteger(operand) : Number.NaN;
    const times = (operand: number, factor: number): [number, number] | undefined =>
      factor > 0 && Number.isNaN(constant(operand))
        ? [this.origins[operand], this.factors[operand] * factor]
        : undefined;
    const product = (): [number, number] | undefined =>
      times(i.src0, constant(i.src1)) ?? times(i.src1, constant(i.src0));
    switch (i.opcode.name) {
      case "s_mov_b32":
      case "v_mov_b32":
        if (i.dst === Operand.M0 && this.unwritten[i.src0]) this.primitiveMask ??= i.src0;
        else if (i.dst === Operand.M0 && this.origins[i.src0] >= 0 && this.origins[i.src0] < ENTRY_REGISTERS)
          this.primitiveMask ??= this.origins[i.src0];
        return times(i.src0, 1);
      case "s_lshl_b32":
        return times(i.src0, 2 ** constant(i.src1));
      case "s_mul_i32":
        return product();
      case "s_mulk_i32":
        return times(i.src0, i.immediate);
      case "v_lshl_add_u32":
      case "v_lshl_or_b32":
        return this.noteSum(times(i.src0, 2 ** constant(i.src1)), i.src2);
      case "v_mad_u32_u24":
      case "v_mad_u64_u32":
        return this.noteSum(product(), i.src2);
      case "v_add_nc_u32":
      case "v_add_co_u32":
      case "v_or_b32":
        return this.noteSum(times(i.src0, 1), i.src1) ?? this.noteSum(times(i.src1, 1), i.src0);
      case "s_bfe_u32":
      case "s_and_b32":
        if (WORKGROUP_INFO_FIELDS.includes(i.literal))
          this.workgroupInfo ??= [i.src0, i.src1].find((operand) => this.unwritten[operand]);
        return undefined;
      default:
        return undefined;
    }
  }

  private noteSum(product: [number, number] | undefined, other: number): undefined {
    const [sgpr, size] = product ?? [NOTHING, 0];
    const axis = this.origins[other] - Operand.FirstVgpr;
    const isThreadId = axis >= 0 && axis < 3 && this.factors[other] === 1;
    if (isThreadId && sgpr >= 0 && sgpr < ENTRY_REGISTERS && size > 1 && size <= 1024)
      this.axes[axis] ??= { sgpr, size };
    return undefined;
  }

  /** The numbers of the registers of a bank that are read before they are written, in ascending order. */
  entryReads(bank: "sgprs" | "vgprs"): number[] {
    const first = bank === "sgprs" ? 0 : Operand.FirstVgpr;
    const numbers = [...this.readAtEntry].map((register) => register - first);
    return numbers.filter((number) => number >= 0 && number < ENTRY_REGISTERS).sort((a, b) => a - b);
  }
}
