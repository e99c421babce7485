/**
 * Follows the addresses that `s_getpc_b64` and calls make, through the scalar registers.
 *
 * Moving code is safe only if every distance that is added to such an address is found and corrected. So where the
 * compiler's jump tracer may guess, this says what it isn't sure of. Only an address's low word is followed: a distance
 * keeps its sign, so what is added to the high word stays right.
 */

import type { Instruction } from "../../isa/instruction.js";
import { Encoding, isVectorAlu, registerCount } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { includes, isScalarAlu } from "../effects.js";
import { bitsOf } from "../forms/constants.js";
import type { Step } from "./step.js";

export const enum Kind {
  /** One of `pcs`. */
  Address,
  /** One of `pcs` plus something unknown. */
  Indexed,
  /** An entry of `table`. */
  Entry,
  /** `pcs[0]` plus an entry of `table`. */
  Case,
}

export interface Table {
  readonly start: number;
  readonly stride: number;
}

export interface Fact {
  readonly kind: Kind;
  readonly pcs: readonly number[];
  /** False if the register may hold something else altogether. */
  readonly sure: boolean;
  readonly table?: Table;
}

/** By register. Never changed in place, so steps share them. */
export type Facts = ReadonlyMap<number, Fact>;

export const NO_FACTS: Facts = new Map();

/** Stands among `pcs` for the address that the current function returns to. */
export const RETURN_SITE = 0.5;

/** What one instruction does with addresses. */
export class Uses {
  /** It holds the distance between these two as a constant. */
  distance: { readonly from: number; readonly to: number } | undefined;
  /** It reads memory at or past these, so they must be data. */
  readonly loaded: number[] = [];
  /** It puts these where they can't be followed: in a VGPR, in memory, or in a register that M0 picks. */
  readonly escaped: number[] = [];
  /** It computes with these in a way that isn't understood. */
  readonly mangled: number[] = [];
}

export function addressOf(pc: number): Fact {
  return { kind: Kind.Address, pcs: [pc], sure: true };
}

function isExact(fact: Fact): boolean {
  return fact.kind === Kind.Address && fact.sure && fact.pcs.length === 1 && fact.pcs[0] !== RETURN_SITE;
}

function indexed({ pcs, sure }: Fact): Fact {
  return { kind: Kind.Indexed, pcs, sure };
}

function joinFact(old: Fact | undefined, other: Fact | undefined): Fact | undefined {
  if (old === other) return old;
  if (old?.kind === Kind.Entry || other?.kind === Kind.Entry) {
    if (old?.kind === other?.kind) return old?.table?.start === other?.table?.start ? old : undefined;
    return old?.kind === Kind.Entry ? joinFact(undefined, other) : joinFact(old, undefined);
  }
  if (!old || !other) {
    const only = (old ?? other) as Fact;
    return only.sure ? { ...only, sure: false } : only;
  }
  const pcs = [...new Set([...old.pcs, ...other.pcs])];
  const agree = old.kind === other.kind && old.table?.start === other.table?.start;
  const kind = agree && (old.kind !== Kind.Case || pcs.length === 1) ? old.kind : Kind.Indexed;
  const sure = old.sure && other.sure;
  if (kind === old.kind && sure === old.sure && pcs.length === old.pcs.length) return old;
  return { kind, pcs, sure, table: kind === Kind.Case ? old.table : undefined };
}

/** Facts that cover both. They are `old` itself if those already do. */
export function join(old: Facts, other: Facts): Facts {
  if (old === other) return old;
  let joined = old;
  for (const register of new Set([...old.keys(), ...other.keys()])) {
    joined = withFact(joined, register, joinFact(old.get(register), other.get(register)));
  }
  return joined;
}

/** What is left after code that may or may not have written each register. */
export function blur(facts: Facts): Facts {
  return join(facts, NO_FACTS);
}

export function withFact(facts: Facts, register: number, fact: Fact | undefined): Facts {
  if (facts.get(register) === fact || register === Operand.Null) return facts;
  const changed = new Map(facts);
  if (fact) changed.set(register, fact);
  else changed.delete(register);
  return changed;
}

/** Whether the instruction takes its constant away, where others add it. */
export function subtracts({ opcode }: Instruction): boolean {
  return opcode.name.startsWith("s_sub");
}

function sum(instruction: Instruction, facts: Facts, uses: Uses): Fact | undefined {
  const { opcode, src0, src1, immediate } = instruction;
  const swapped = (facts.get(src0)?.kind ?? Kind.Entry) === Kind.Entry;
  const [address, other] = swapped ? [facts.get(src1), facts.get(src0)] : [facts.get(src0), facts.get(src1)];
  if (!address || address.kind === Kind.Entry) return undefined;
  if ((other && other.kind !== Kind.Entry) || (swapped && subtracts(instruction))) {
    uses.mangled.push(...address.pcs, ...(other?.pcs ?? []));
    return undefined;
  }
  if (!isExact(address) || opcode.name.startsWith("s_lshl")) return indexed(address);
  if (other && !subtracts(instruction)) return { ...address, kind: Kind.Case, table: other.table };
  const constant = opcode.encoding === Encoding.Sopk ? (immediate << 16) >> 16 : bitsOf(instruction, swapped ? 0 : 1);
  if (constant === undefined) return indexed(address);
  const [from] = address.pcs;
  uses.distance = { from, to: subtracts(instruction) ? from - constant : from + constant };
  return addressOf(uses.distance.to);
}

/** The facts of a scalar instruction's results, the low word first. */
function scalarResults({ instruction, effects }: Step, facts: Facts, uses: Uses): (Fact | undefined)[] {
  const { opcode, pc, dst, src0, src1 } = instruction;
  const { name } = opcode;
  const words = opcode.dst === "b64" ? [0, 1] : [0];
  const wordOf = (operand: number, word: number): Fact | undefined => facts.get(operand < 0 ? operand : operand + word);
  if (name === "s_getpc_b64") return [addressOf(pc + 4)];
  if (name.startsWith("s_mov_")) return words.map((word) => wordOf(src0, word));
  if (name.startsWith("s_cselect_")) return words.map((word) => joinFact(wordOf(src0, word), wordOf(src1, word)));
  if (name.startsWith("s_cmov_")) return words.map((word) => joinFact(wordOf(src0, word), wordOf(dst, word)));
  if (/^s_(add|addc|addk|sub|lshl\d_add)_[iu]32/.test(name)) return [sum(instruction, facts, uses)];
  // ACO's long jump carries SCC in the address's lowest bit.
  if (name === "s_bitset0_b32" && src0 === Operand.Zero) return [facts.get(dst)];
  if (name === "s_bitcmp1_b32" && src1 === Operand.Zero) return [];
  const sink = name.startsWith("s_movrel") ? uses.escaped : uses.mangled;
  if (name.startsWith("s_bitset")) uses.mangled.push(...(facts.get(dst)?.pcs ?? []));
  for (const [register, fact] of facts) {
    if (effects.reads.some((read) => includes(read, register))) sink.push(...fact.pcs);
  }
  return [];
}

/** The fact of the first word that a memory instruction loads from the address in its `base`. */
function load({ opcode, offset }: Instruction, base: Fact, uses: Uses): Fact | undefined {
  if (base.kind === Kind.Entry) return undefined;
  // In an access through a V#, the offset also counts in the range check.
  const isPlain = opcode.encoding === Encoding.Global || opcode.name.startsWith("s_load");
  const [from] = base.pcs;
  if (isPlain && isExact(base)) {
    if (offset !== 0) uses.distance = { from, to: from + offset };
    uses.loaded.push(from + offset);
  } else {
    uses.loaded.push(...base.pcs, ...base.pcs.map((pc) => pc + offset));
  }
  if (!opcode.name.startsWith("s_load") || base.kind === Kind.Case || !base.sure || base.pcs.length > 1) return;
  const table = { start: from + offset, stride: 4 * registerCount(opcode.dst, 32) };
  return { kind: Kind.Entry, pcs: [], sure: true, table };
}

function otherResults({ instruction, effects }: Step, facts: Facts, uses: Uses): (Fact | undefined)[] {
  const { opcode, base, src2 } = instruction;
  const copies = !isVectorAlu(opcode) || /^v_(mov|writelane|cndmask)_/.test(opcode.name);
  for (const [register, fact] of facts) {
    for (const read of effects.reads) {
      const isMask = read.first === src2 && opcode.src2 === "mask";
      if (!includes(read, register) || isMask || (read.field === "base" && register === base)) continue;
      (copies && fact.kind === Kind.Address ? uses.escaped : uses.loaded).push(...fact.pcs);
    }
  }
  const pointer = facts.get(base);
  return pointer ? [load(instruction, pointer, uses)] : [];
}

/** The facts after a step that is no call and no jump through a register. */
export function follow(step: Step, facts: Facts, uses: Uses): Facts {
  const { opcode, dst } = step.instruction;
  if (facts.size === 0 && opcode.name !== "s_getpc_b64") return facts;
  const results = (isScalarAlu(opcode) ? scalarResults : otherResults)(step, facts, uses);
  let after = facts;
  for (const [register, fact] of facts) {
    const write = step.effects.writes.find((access) => includes(access, register));
    if (write) after = withFact(after, register, write.loose ? joinFact(fact, undefined) : undefined);
  }
  for (const [word, fact] of results.entries())
    if (fact && dst !== Operand.Null) after = withFact(after, dst + word, fact);
  return after;
}
