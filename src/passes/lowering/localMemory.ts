/** LDS and scratch. The guest addresses bytes and may go out of range; the host has arrays of words, and may not. */

import { type Access, AtomicKind, access, atomicAccess, bytesOf, inSpace, Space } from "../../ir/access.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { defineRoutine } from "../../ir/routine.js";
import type { HostMemory, Target } from "../../ir/target.js";
import { hostAtomic } from "./atomics.js";
import {
  atomicOnDevice,
  funnel,
  hostAddress,
  isAligned,
  joinWords,
  loadDevice,
  storeDevice,
  wordsOf,
} from "./deviceMemory.js";

/** The words of an array for `bytes`, with one more at the end that takes unwanted stores. */
export function arrayWords(bytes: number): number {
  return Math.ceil(bytes / 4) + 1;
}

const ZERO_BYTES = 16;

/** LDS also has a row of zeros, just after its own words, for loads that are out of range. */
export function workgroupArrayWords(bytes: number): number {
  return arrayWords(bytes + ZERO_BYTES);
}

/** A constant stays a term of its own, so that a driver sees which accesses are neighbours. */
function wordIndex(b: IrBuilder, address: Value): Value {
  const { fn } = b;
  const step = fn.op(address) === Op.Add ? (b.constantOf(fn.operand(address, 1)) ?? -1) : -1;
  if (step > 0 && step % 4 === 0 && b.upperBound(fn.operand(address, 0)) + step < 2 ** 32) {
    return b.add(b.shr(fn.operand(address, 0), b.constant(2)), b.constant(step / 4));
  }
  return b.shr(address, b.constant(2));
}

/** Changes the bits of `mask` in one word. */
type Merge = (b: IrBuilder, index: Value, mask: Value, bits: Value) => void;

/** Stores up to four bytes that may lie across two words. */
function mergeBytes(b: IrBuilder, merge: Merge, address: Value, data: Value, bytes: number, aligned: boolean): void {
  const shift = b.shl(b.and(address, b.constant(3)), b.constant(3));
  const ones = b.constant(-1 >>> (32 - 8 * bytes));
  merge(b, wordIndex(b, address), b.shl(ones, shift), b.shl(b.and(data, ones), shift));
  if (aligned) return;
  const overflow = (word: Value): Value => b.high(b.shl64(b.zeroExtend(word), shift));
  merge(b, wordIndex(b, b.add(address, b.constant(bytes - 1))), overflow(ones), overflow(b.and(data, ones)));
}

/** Other lanes may be storing to the word's other bytes. */
const mergeShared: Merge = (b, index, mask, bits) => {
  b.atomic(hostAtomic(atomicAccess(Space.Workgroup, 4, AtomicKind.MaskOr)), b.truth(true), index, mask, bits);
};

const mergePrivate: Merge = (b, index, mask, bits) => {
  const word = access(Space.Private, 4);
  b.store(word, b.truth(true), index, b.or(b.and(b.load(word, b.truth(true), index), b.not(mask)), bits));
};

const STORE_ACROSS_WORDS = defineRoutine("storeLdsUnaligned", [Type.Word, Type.Word], Type.Void, (b, address, data) => {
  mergeBytes(b, mergeShared, address, data, 4, false);
  return NO_VALUE;
});

/** Checks and carries out each dword of an access on its own, as the hardware does. */
export abstract class LocalMemory {
  constructor(
    protected readonly b: IrBuilder,
    protected readonly size: number,
    /** Where this memory starts in its array or in the workgroup's buffer, in bytes. */
    protected readonly origin: Value,
  ) {}

  protected abstract loadPiece(inRange: Value, address: Value, bytes: number): Value;
  protected abstract storePiece(inRange: Value, address: Value, bytes: number, data: Value): void;

  load(what: Access, enabled: Value, address: Value): Value {
    const { b } = this;
    const bytes = Math.min(bytesOf(what), 4);
    const words: Value[] = [];
    for (let offset = 0; offset < bytesOf(what); offset += 4) {
      const at = b.add(address, b.constant(offset));
      words.push(this.loadPiece(this.inRange(enabled, at, bytes), at, bytes));
    }
    return joinWords(b, words);
  }

  store(what: Access, enabled: Value, address: Value, data: Value): void {
    const { b } = this;
    const bytes = Math.min(bytesOf(what), 4);
    wordsOf(b, data, bytesOf(what)).forEach((word, index) => {
      const at = b.add(address, b.constant(4 * index));
      const inRange = this.inRange(enabled, at, bytes);
      if (b.constantOf(inRange) !== 0) this.storePiece(inRange, at, bytes, word);
    });
  }

  protected inRange(enabled: Value, address: Value, bytes: number): Value {
    return this.b.both(enabled, this.b.ltU(address, this.b.constant(Math.max(0, this.size - bytes + 1))));
  }
}

abstract class WordArray extends LocalMemory {
  protected abstract readonly word: Access;
  protected abstract readonly words: number;

  /** An address that is inside the array even if the access isn't. */
  protected safe(inRange: Value, address: Value): Value {
    const { b } = this;
    const spare = b.constant(4 * this.words - 4);
    return b.add(b.select(inRange, address, spare), this.origin);
  }

  protected loadPiece(inRange: Value, address: Value, bytes: number): Value {
    const { b } = this;
    // Any lane may read any word, so only the range steers the address, and a constant one stays constant.
    const at = this.safe(this.inRange(b.truth(true), address, bytes), address);
    const first = b.load(this.word, b.truth(true), wordIndex(b, at));
    const last = isAligned(b, at, bytes)
      ? first
      : b.load(this.word, b.truth(true), wordIndex(b, b.add(at, b.constant(bytes - 1))));
    return b.select(inRange, funnel(b, first, last, at, bytes), b.constant(0));
  }
}

/** An invocation's scratch: that of each lane that it carries, one after another. */
export class PrivateScratch extends WordArray {
  protected readonly word: Access = access(Space.Private, 4);
  protected readonly words: number = arrayWords(this.size);

  protected storePiece(inRange: Value, address: Value, bytes: number, data: Value): void {
    const { b } = this;
    // Drivers keep an array in registers if all its indices are constant, so such a store masks its data instead.
    const isFixed = b.constantOf(address) !== undefined && b.constantOf(inRange) === undefined;
    const at = this.safe(isFixed ? b.truth(true) : inRange, address);
    const word = isFixed ? b.select(inRange, data, this.loadPiece(b.truth(true), address, bytes)) : data;
    if (bytes === 4 && isAligned(b, at, 4)) b.store(this.word, b.truth(true), wordIndex(b, at), word);
    else mergeBytes(b, mergePrivate, at, word, bytes, isAligned(b, at, bytes));
  }
}

export class WorkgroupLds extends WordArray {
  protected readonly word: Access = access(Space.Workgroup, 4);
  protected readonly words: number = workgroupArrayWords(this.size);

  /** Each invocation does this for itself as it starts, so it needs no barrier. */
  writeZeros(): void {
    const { b } = this;
    for (let word = 0; word < ZERO_BYTES / 4; word++) {
      b.store(this.word, b.truth(true), b.constant(Math.ceil(this.size / 4) + word), b.constant(0));
    }
  }

  /** An aligned piece is in range or out of it as a whole, so one clamp steers all of its words. */
  override load(what: Access, enabled: Value, address: Value): Value {
    const { b, size } = this;
    const bytes = bytesOf(what);
    const ones = b.fn.possibleOnes(address) | size | ZERO_BYTES;
    const piece = ones & -ones;
    if (bytes < 4 || piece < 4) return super.load(what, enabled, address);
    const words: Value[] = [];
    for (let offset = 0; offset < bytes; offset += 4) {
      const start = b.minU(b.add(address, b.constant(offset - (offset % piece))), b.constant(size));
      // A driver merges the loads of a piece only if it sees that they are aligned.
      const first =
        piece > 4 && bytes > 4 ? b.mul(b.divU(start, b.constant(piece)), b.constant(piece / 4)) : wordIndex(b, start);
      const index = b.add(first, b.constant((offset % piece) / 4));
      words.push(b.select(enabled, b.load(this.word, b.truth(true), index), b.constant(0)));
    }
    return joinWords(b, words);
  }

  protected storePiece(inRange: Value, address: Value, bytes: number, data: Value): void {
    const { b } = this;
    const at = this.safe(inRange, address);
    if (bytes < 4) {
      // Lanes that sit out all store the same, so that they don't keep each other's loops going.
      mergeBytes(b, mergeShared, at, b.select(inRange, data, b.constant(0)), bytes, isAligned(b, at, bytes));
      return;
    }
    const aligned = b.eq(b.and(at, b.constant(3)), b.constant(0));
    b.store(this.word, b.truth(true), wordIndex(b, this.safe(b.both(inRange, aligned), address)), data);
    b.invoke(b.invert(aligned), STORE_ACROSS_WORDS, at, data);
  }

  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const { b } = this;
    const aligned = b.and(address, b.constant(-4));
    const inRange = this.inRange(enabled, aligned, 4);
    const index = wordIndex(b, this.safe(inRange, aligned));
    return b.select(
      inRange,
      b.atomic(hostAtomic(inSpace(what, Space.Workgroup)), b.truth(true), index, data, extra),
      b.constant(0),
    );
  }
}

/** The bytes that LDS or a lane's scratch takes in device memory. */
export function bufferBytes(size: number): number {
  return Math.max(16, Math.ceil(size / 16) * 16);
}

/** In device memory: for LDS or scratch that is too large for the host, and for 64-bit atomics on LDS. */
export class BufferMemory extends LocalMemory {
  constructor(
    b: IrBuilder,
    size: number,
    origin: Value,
    private readonly memory: HostMemory,
    private readonly target: Target,
  ) {
    super(b, size, origin);
  }

  private pointer(inRange: Value, address: Value, fallback: InputKind): Value {
    const { b } = this;
    let workgroup = b.input(InputKind.HostWorkgroupId, 2);
    for (let axis = 1; axis >= 0; axis--) {
      workgroup = b.add(
        b.mul(workgroup, b.input(InputKind.HostWorkgroupCount, axis)),
        b.input(InputKind.HostWorkgroupId, axis),
      );
    }
    const offset = b.mul64(b.zeroExtend(workgroup), b.constant64(this.memory.workgroupBufferBytes, 0));
    const start = b.add64(hostAddress(b, InputKind.WorkgroupBuffer), offset);
    return b.select(inRange, b.add64(start, b.zeroExtend(b.add(address, this.origin))), hostAddress(b, fallback));
  }

  protected loadPiece(inRange: Value, address: Value, bytes: number): Value {
    const direct = this.target.unalignedAccess || isAligned(this.b, address, bytes);
    return loadDevice(this.b, access(Space.Device, bytes), this.pointer(inRange, address, InputKind.ZeroPage), direct);
  }

  protected storePiece(inRange: Value, address: Value, bytes: number, data: Value): void {
    const direct = this.target.unalignedAccess || isAligned(this.b, address, bytes);
    storeDevice(this.b, access(Space.Device, bytes), this.pointer(inRange, address, InputKind.Sink), data, direct);
  }

  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const aligned = this.b.and(address, this.b.constant(-bytesOf(what)));
    const pointer = this.pointer(this.inRange(enabled, aligned, bytesOf(what)), aligned, InputKind.Sink);
    return atomicOnDevice(this.b, what, pointer, data, extra);
  }
}
