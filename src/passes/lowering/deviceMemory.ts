/** Accesses through device addresses. Those have no bounds checks and must be aligned, so both are made up for here. */

import { type Access, access, bytesOf, DIRECTORY_ROWS, inSpace, isCoherent, Space, TrapKind } from "../../ir/access.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Type, type Value } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import { hostAtomic } from "./atomics.js";

const TABLE_ROW = access(Space.Table, 16);

export function hostAddress(b: IrBuilder, kind: InputKind): Value {
  return b.pack(b.input(kind, 0), b.input(kind, 1));
}

/** Makes a family of routines, each when it is first needed. */
export function byAccess(define: (what: Access) => Routine): (what: Access) => Routine {
  const routines = new Map<Access, Routine>();
  return (what) => {
    if (!routines.has(what)) routines.set(what, define(what));
    return routines.get(what) as Routine;
  };
}

/** Follows the address table that `spirv/bindings.ts` describes. */
const TRANSLATE: Routine = defineRoutine(
  "translate",
  [Type.Bool, Type.Wide, Type.Word, Type.Word, Type.Bool],
  Type.Wide,
  (b, enabled, address, pc, bytes, writes) => {
    const low = b.low(address);
    const directory = b.load(TABLE_ROW, b.truth(true), b.field(b.high(address), 0, 16));
    const page = b.minU(b.shr(b.sub(low, b.element(directory, 0)), b.element(directory, 1)), b.element(directory, 3));
    const span = b.load(
      TABLE_ROW,
      b.truth(true),
      b.add(b.add(b.element(directory, 2), page), b.constant(DIRECTORY_ROWS)),
    );
    const offset = b.sub(low, b.element(span, 0));
    const size = b.element(span, 1);
    const inside = b.both(b.ltU(offset, size), b.leU(bytes, b.sub(size, offset)));
    b.trap(TrapKind.StrayAddress, b.both(enabled, b.invert(inside)), pc, address);
    const pointer = b.add64(b.pack(b.element(span, 2), b.element(span, 3)), b.zeroExtend(offset));
    const fallback = b.select(writes, hostAddress(b, InputKind.Sink), hostAddress(b, InputKind.ZeroPage));
    return b.select(b.both(enabled, inside), pointer, fallback);
  },
);

/**
 * The device address of guest memory, or of zeros or the sink where the lane isn't enabled or the address is stray.
 * `pc` is what a stray one reports. It is only computed where `condition` holds.
 */
export function translate(
  b: IrBuilder,
  bytes: number,
  writes: boolean,
  enabled: Value,
  address: Value,
  pc: Value = b.constant(b.pc),
  condition: Value = b.truth(true),
): Value {
  return b.invokeWith(TRANSLATE, [enabled, address, pc, b.constant(bytes), b.truth(writes)], condition);
}

function advanced(b: IrBuilder, pointer: Value, bytes: number): Value {
  return b.add64(pointer, b.constant64(bytes, 0));
}

function alignedDown(b: IrBuilder, pointer: Value, alignment: number): Value {
  return b.pack(b.and(b.low(pointer), b.constant(-alignment)), b.high(pointer));
}

export function wordsOf(b: IrBuilder, data: Value, bytes: number): Value[] {
  if (bytes <= 4) return [data];
  const words: Value[] = [];
  for (let index = 0; 4 * index < bytes; index++) words.push(b.element(data, index));
  return words;
}

export function joinWords(b: IrBuilder, words: readonly Value[]): Value {
  return words.length === 1 ? words[0] : b.tuple(words[0], words[1], words[2], words[3]);
}

/** The bytes from `address` on, given the aligned word that holds the first and the one that holds the last. */
export function funnel(b: IrBuilder, first: Value, last: Value, address: Value, bytes: number): Value {
  const shift = b.shl(b.and(address, b.constant(3)), b.constant(3));
  const word = first === last ? b.shr(first, shift) : b.low(b.shr64(b.pack(first, last), shift));
  return b.field(word, 0, 8 * Math.min(bytes, 4));
}

export function dataType(what: Access): Type {
  return bytesOf(what) > 4 ? Type.Tuple : Type.Word;
}

const unalignedLoad = byAccess((what) => {
  const bytes = bytesOf(what);
  const body = (b: IrBuilder, pointer: Value): Value => {
    const load = (size: number, at: Value): Value =>
      b.load(access(Space.Device, size, isCoherent(what)), b.truth(true), alignedDown(b, at, 4));
    const words = [...wordsOf(b, load(Math.max(bytes, 4), pointer), bytes), load(4, advanced(b, pointer, bytes - 1))];
    return joinWords(
      b,
      words.slice(1).map((next, index) => funnel(b, words[index], next, b.low(pointer), bytes)),
    );
  };
  return defineRoutine(`loadUnaligned${bytes}`, [Type.Wide], dataType(what), body, bytes >> 2);
});

const storeByBytes = byAccess((what) => {
  const bytes = bytesOf(what);
  const body = (b: IrBuilder, pointer: Value, data: Value): Value => {
    const words = wordsOf(b, data, bytes);
    for (let byte = 0; byte < bytes; byte++) {
      const piece = b.shr(words[byte >> 2], b.constant(8 * (byte & 3)));
      b.store(access(Space.Device, 1), b.truth(true), advanced(b, pointer, byte), piece);
    }
    return NO_VALUE;
  };
  return defineRoutine(`storeBytes${bytes}`, [Type.Wide, dataType(what)], Type.Void, body, bytes >> 2);
});

const unalignedStore = byAccess((what) => {
  const bytes = bytesOf(what);
  const body = (b: IrBuilder, pointer: Value, data: Value): Value => {
    const aligned = b.eq(b.and(b.low(pointer), b.constant(Math.min(bytes, 4) - 1)), b.constant(0));
    b.store(what, aligned, pointer, data);
    return b.invoke(b.invert(aligned), storeByBytes(what), pointer, data);
  };
  return defineRoutine(`storeUnaligned${bytes}`, [Type.Wide, dataType(what)], Type.Void, body, bytes >> 2);
});

export function isAligned(b: IrBuilder, address: Value, bytes: number): boolean {
  return (b.fn.possibleOnes(address) & (Math.min(bytes, 4) - 1)) === 0;
}

export function loadDevice(b: IrBuilder, guest: Access, pointer: Value, direct: boolean): Value {
  const what = inSpace(guest, Space.Device);
  return direct ? b.load(what, b.truth(true), pointer) : b.invoke(b.truth(true), unalignedLoad(what), pointer);
}

export function storeDevice(b: IrBuilder, guest: Access, pointer: Value, data: Value, direct: boolean): void {
  const what = inSpace(guest, Space.Device);
  if (direct) b.store(what, b.truth(true), pointer, data);
  else b.invoke(b.truth(true), unalignedStore(what), pointer, data);
}

/** The hardware faults on an unaligned atomic. Aligning it keeps the host from doing the same. */
export function atomicOnDevice(b: IrBuilder, guest: Access, pointer: Value, data: Value, extra: Value): Value {
  const what = hostAtomic(inSpace(guest, Space.Device));
  const old = b.atomic(what, b.truth(true), alignedDown(b, pointer, bytesOf(what)), data, extra);
  return b.select(b.eq64(pointer, hostAddress(b, InputKind.Sink)), b.zero(b.fn.type(old)), old);
}
