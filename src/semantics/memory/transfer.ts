/** What all memory instructions share: the kind and width of an access, and the way of its data to and from VGPRs. */

import {
  type Access,
  AtomicKind,
  access,
  atomicAccess,
  atomicKindOf,
  bytesOf,
  inSpace,
  Space,
} from "../../ir/access.js";
import { atomicUpdate } from "../../ir/atomicUpdate.js";
import type { MemoryPort } from "../../ir/bufferForms.js";
import { NO_VALUE, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import { halfOf, masked, plus, shiftedLeft } from "../bits.js";
import type { Machine } from "../machine.js";
import type { Table } from "../meaning.js";
import { readWide, readWord, writeVgpr } from "../registers.js";
import { writeHalf } from "../vector/operands.js";

export const enum Action {
  Load,
  Store,
  Atomic,
}

/** The part of a register that the data is. */
export const enum Part {
  Whole,
  LowHalf,
  HighHalf,
}

/** What a mnemonic says about an access. */
export interface Transfer {
  readonly action: Action;
  readonly bytes: number;
  readonly signed: boolean;
  readonly part: Part;
  readonly atomic: AtomicKind;
}

/** An access that lacks only its place. `data` and `extra` are as `Machine.store` and `Machine.atomic` take them. */
export interface Request {
  readonly action: Action;
  readonly what: Access;
  readonly data: Value;
  readonly extra: Value;
}

const BYTES: Table<number> = {
  ...{ byte: 1, ubyte: 1, sbyte: 1, short: 2, ushort: 2, sshort: 2 },
  ...{ dword: 4, dwordx2: 8, dwordx3: 12, dwordx4: 16, dwordx8: 32, dwordx16: 64 },
  ...{ b8: 1, u8: 1, i8: 1, b16: 2, u16: 2, i16: 2, b32: 4, b64: 8, b96: 12, b128: 16 },
};
const SIGNED: readonly string[] = ["sbyte", "sshort", "i8", "i16"];

const ATOMICS: Table<AtomicKind> = {
  swap: AtomicKind.Swap,
  cmpswap: AtomicKind.CompareSwap,
  add: AtomicKind.Add,
  sub: AtomicKind.Sub,
  csub: AtomicKind.ClampedSub,
  smin: AtomicKind.MinS,
  umin: AtomicKind.MinU,
  smax: AtomicKind.MaxS,
  umax: AtomicKind.MaxU,
  and: AtomicKind.And,
  or: AtomicKind.Or,
  xor: AtomicKind.Xor,
  inc: AtomicKind.Increment,
  dec: AtomicKind.Decrement,
  fcmpswap: AtomicKind.FloatCompareSwap,
  fmin: AtomicKind.FloatMin,
  fmax: AtomicKind.FloatMax,
};

export function atomicTransfer(atomic: AtomicKind, bytes: number): Transfer {
  return { action: Action.Atomic, bytes, signed: false, part: Part.Whole, atomic };
}

/** A load or store of the size that a word of its mnemonic names. */
export function plainTransfer(action: Action, size: string, mnemonic: string): Transfer | undefined {
  if (!(size in BYTES)) return undefined;
  const part = mnemonic.endsWith("_d16_hi") ? Part.HighHalf : mnemonic.endsWith("_d16") ? Part.LowHalf : Part.Whole;
  return { action, bytes: BYTES[size], signed: SIGNED.includes(size), part, atomic: AtomicKind.Swap };
}

/** Reads mnemonics such as `global_load_sbyte_d16_hi` and `s_buffer_atomic_add_x2`. */
export function transferNamed(mnemonic: string): Transfer | undefined {
  const [, verb, noun] = /_(load|store|atomic)_([a-z0-9]+)/.exec(mnemonic) ?? [];
  if (verb !== "atomic") return plainTransfer(verb === "load" ? Action.Load : Action.Store, noun, mnemonic);
  return noun in ATOMICS ? atomicTransfer(ATOMICS[noun], mnemonic.endsWith("_x2") ? 8 : 4) : undefined;
}

export function compares(kind: AtomicKind): boolean {
  return kind === AtomicKind.CompareSwap || kind === AtomicKind.FloatCompareSwap;
}

export function dwordsIn(bytes: number): number {
  return (bytes + 3) >> 2;
}

/** A word for one dword, and a tuple for more. Words past `count` are ignored. */
export function joinDwords(m: MemoryPort, count: number, x: Value, y: Value, z: Value, w: Value): Value {
  return count === 1 ? x : m.tuple(x, y, count > 2 ? z : undefined, count > 3 ? w : undefined);
}

export function dwordOf(m: MemoryPort, data: Value, bytes: number, index: number): Value {
  return bytes <= 4 ? data : m.element(data, index);
}

export function readStoreData(m: Machine, i: Instruction, { bytes, part }: Transfer, operand: number): Value {
  const first = readWord(m, i, operand);
  if (bytes <= 4) return part === Part.HighHalf ? halfOf(m.b, first, true) : first;
  const second = readWord(m, i, operand + 1);
  const third = bytes > 8 ? readWord(m, i, operand + 2) : undefined;
  return m.tuple(first, second, third, bytes > 12 ? readWord(m, i, operand + 3) : undefined);
}

export function readAtomicData(m: Machine, i: Instruction, { bytes }: Transfer, operand: number): Value {
  return bytes === 8 ? readWide(m, i, operand) : readWord(m, i, operand);
}

/** The request of any instruction but a DS one, where a comparand follows the data in the same operand. */
export function requestOf(m: Machine, i: Instruction, transfer: Transfer): Request {
  const { action, bytes, atomic } = transfer;
  if (action === Action.Atomic) {
    const data = readAtomicData(m, i, transfer, i.src0);
    const extra = compares(atomic) ? readAtomicData(m, i, transfer, i.src0 + dwordsIn(bytes)) : data;
    return { action, what: atomicAccess(Space.Global, bytes, atomic), data, extra };
  }
  const data = action === Action.Store ? readStoreData(m, i, transfer, i.src0) : NO_VALUE;
  return {
    action,
    what: access(Space.Global, bytes, action === Action.Load && i.has(Flag.Glc)),
    data,
    extra: NO_VALUE,
  };
}

/** A console rounds an address down to the access's size, or to a dword if that is less. */
export function roundedDown({ b }: MemoryPort, what: Access, address: Value): Value {
  return b.pack(masked(b, b.low(address), -Math.min(bytesOf(what), 4)), b.high(address));
}

/** Makes the access, and gives what it reads. */
export function perform(m: Machine, request: Request, space: Space, enabled: Value, given: Value): Value {
  const { action, data, extra } = request;
  if (action === Action.Atomic && space === Space.Scratch) return updateScratch(m, request, enabled, given);
  const what = inSpace(request.what, space);
  const address = space === Space.Global && m.shader.alignment === "console" ? roundedDown(m, what, given) : given;
  return move(m, { action, what, data, extra }, enabled, address);
}

/** The same, at an address that is final. */
export function move(port: MemoryPort, { action, what, data, extra }: Request, enabled: Value, address: Value): Value {
  if (action === Action.Load) return port.load(what, enabled, address);
  if (action === Action.Atomic) return port.atomic(what, enabled, address, data, extra);
  port.store(what, enabled, address, data);
  return NO_VALUE;
}

/** No other lane sees a lane's scratch, so an atomic on it is a load and a store. */
function updateScratch(m: Machine, { what, data, extra }: Request, enabled: Value, address: Value): Value {
  const { b } = m;
  const wide = bytesOf(what) === 8;
  const slot = access(Space.Scratch, bytesOf(what));
  const loaded = m.load(slot, enabled, address);
  const old = wide ? b.pack(m.element(loaded, 0), m.element(loaded, 1)) : loaded;
  const updated = atomicUpdate(b, atomicKindOf(what), wide, old, data, extra);
  m.store(slot, enabled, address, wide ? m.tuple(b.low(updated), b.high(updated)) : updated);
  return old;
}

/** Chooses between the results of one request in two places. `ifFalse` is `NO_VALUE` if only one was tried. */
export function chooseResult(m: Machine, request: Request, condition: Value, ifTrue: Value, ifFalse: Value): Value {
  if (ifFalse === NO_VALUE) return ifTrue;
  const { b } = m;
  const count = dwordsIn(bytesOf(request.what));
  if (request.action === Action.Atomic || count === 1) return b.select(condition, ifTrue, ifFalse);
  const choose = (index: number): Value =>
    index < count ? b.select(condition, m.element(ifTrue, index), m.element(ifFalse, index)) : NO_VALUE;
  return joinDwords(m, count, choose(0), choose(1), choose(2), choose(3));
}

function extended(m: Machine, { bytes, signed }: Transfer, loaded: Value): Value {
  return signed ? m.b.signedField(loaded, 0, 8 * bytes) : loaded;
}

/** Puts what a load or an atomic gave into VGPRs, from `operand` up. */
export function writeLoaded(m: Machine, transfer: Transfer, operand: number, value: Value, enabled: Value): void {
  const { action, bytes, part } = transfer;
  if (action === Action.Store || operand === Operand.None) return;
  if (part !== Part.Whole) {
    writeHalf(m, operand, extended(m, transfer, value), part === Part.HighHalf, enabled);
  } else if (bytes <= 4) {
    writeVgpr(m, operand, extended(m, transfer, value), enabled);
  } else if (action === Action.Atomic) {
    writeVgpr(m, operand, m.b.low(value), enabled);
    writeVgpr(m, operand + 1, m.b.high(value), enabled);
  } else {
    for (let index = 0; index < dwordsIn(bytes); index++)
      writeVgpr(m, operand + index, m.element(value, index), enabled);
  }
}

/** This lane's dword in the row of LDS that starts at M0 plus the instruction's offset. */
export function laneSlotInLds(m: Machine, i: Instruction): Value {
  const { b } = m;
  return b.add(plus(b, masked(b, m.readScalar(Operand.M0), 0xffff), i.offset), shiftedLeft(b, m.laneId(), 2));
}

/** Ends a buffer or flat instruction, whose `lds` bit sends the result to LDS instead of a register. */
export function deliver(m: Machine, i: Instruction, transfer: Transfer, value: Value, enabled: Value): void {
  if (!i.has(Flag.Lds)) writeLoaded(m, transfer, i.dst, value, enabled);
  else if (transfer.action !== Action.Load || transfer.bytes > 4) m.unsupported("lds needs a load of at most a dword");
  else m.store(access(Space.Lds, 4), enabled, laneSlotInLds(m, i), extended(m, transfer, value));
}
