/** An access through a V#, as a function of the descriptor's words. They need not be known, and fold where they are. */

import { SCRATCH_DESCRIPTOR } from "../../guest/apertures.js";
import {
  ADD_LANE_ID,
  BASE_HIGH,
  FORMAT,
  INDEX_STRIDE,
  RANGE_MODE,
  RangeMode,
  RECORDS,
  STRIDE,
  SWIZZLE_ENABLE,
  TYPE,
} from "../../guest/bufferDescriptor.js";
import type { DescriptorField } from "../../guest/descriptorField.js";
import { GCN_BUFFER_FIELDS } from "../../guest/gcnDescriptors.js";
import { access, bytesOf, isCoherent, Space } from "../../ir/access.js";
import type { Builder } from "../../ir/builder.js";
import { BufferWord, NO_VALUE, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { isGcn } from "../../isa/processor.js";
import { isNonzero, isZero, lowOnes, never, plus, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { readSgpr, readVgpr, readWide, readWord } from "../registers.js";
import { subtractSaturatingU } from "../vector/saturation.js";
import { Action, chooseResult, dwordsIn, joinDwords, perform, type Request } from "./transfer.js";

/** A value of INDEX_STRIDE. */
const GROUPS_OF_64 = 3;

export type Descriptor = readonly [Value, Value, Value, Value];

export interface BufferPlace {
  readonly descriptor: Descriptor;
  /** Whether the descriptor has GCN's layout. */
  readonly gcn: boolean;
  /** The wide value that `addr64` adds to the base, or `NO_VALUE`. */
  readonly pointer: Value;
  readonly index: Value;
  /** In bytes, within the record. */
  readonly offset: Value;
  /** In bytes, added to the base. */
  readonly soffset: Value;
}

export function readDescriptor(m: Machine, operand: number): Descriptor {
  return [readSgpr(m, operand, 0), readSgpr(m, operand, 1), readSgpr(m, operand, 2), readSgpr(m, operand, 3)];
}

function readBufferDescriptor(m: Machine, operand: number, flags: BufferWord): Descriptor {
  const words = readDescriptor(m, operand);
  return m.bufferWord
    ? [words[0], m.bufferWord(BufferWord.Swizzle, words), words[2], m.bufferWord(flags, words)]
    : words;
}

export function placeOf(m: Machine, i: Instruction, flags: BufferWord = BufferWord.Addressing): BufferPlace {
  const { b } = m;
  const indexed = i.has(Flag.Idxen);
  const addr64 = i.has(Flag.Addr64);
  if (addr64 && i.has(Flag.Idxen | Flag.Offen)) m.unsupported("addr64 can't be combined with idxen or offen");
  return {
    descriptor: readBufferDescriptor(m, i.base, flags),
    gcn: isGcn(m.shader),
    pointer: addr64 ? readWide(m, i, i.address) : NO_VALUE,
    index: indexed ? readVgpr(m, i.address) : b.constant(0),
    offset: i.has(Flag.Offen) ? plus(b, readVgpr(m, i.address + (indexed ? 1 : 0)), i.offset) : b.constant(i.offset),
    soffset: readWord(m, i, i.soffset),
  };
}

export function fieldOf(b: Builder, descriptor: readonly Value[], { word, offset, width }: DescriptorField): Value {
  return width === 32 ? descriptor[word] : b.field(descriptor[word], offset, width);
}

function isSet(b: Builder, descriptor: Descriptor, field: DescriptorField): Value {
  return isNonzero(b, fieldOf(b, descriptor, field));
}

export function describesBuffer(b: Builder, descriptor: Descriptor): Value {
  return isZero(b, fieldOf(b, descriptor, TYPE));
}

/** Whether `bytes` bytes from `offset` end within `size`, without overflow. */
export function fits(b: Builder, offset: Value, bytes: number, size: Value): Value {
  return lastFits(b, offset, b.constant(bytes - 1), size);
}

/** `last` is the position of an access's last byte within it. */
function lastFits(b: Builder, offset: Value, last: Value, size: Value): Value {
  return b.ltU(offset, subtractSaturatingU(b, size, last));
}

function inRangeUnder(b: Builder, mode: RangeMode, place: BufferPlace, last: Value): Value {
  const { descriptor, index, offset, soffset } = place;
  const records = fieldOf(b, descriptor, RECORDS);
  const stride = fieldOf(b, descriptor, STRIDE);
  switch (mode) {
    case RangeMode.IndexAndOffset:
      return b.both(b.ltU(index, records), b.ltU(offset, stride));
    case RangeMode.Index:
      return b.either(isZero(b, stride), b.ltU(index, records));
    case RangeMode.AnyRecords:
      return isNonzero(b, records);
    case RangeMode.Bytes: {
      const left = subtractSaturatingU(b, records, soffset);
      const swizzled = isSet(b, descriptor, SWIZZLE_ENABLE);
      const inBytes = lastFits(b, offset, last, left);
      if (never(b, swizzled)) return inBytes;
      return b.select(swizzled, b.both(b.ltU(index, left), lastFits(b, offset, last, stride)), inBytes);
    }
  }
}

/** GCN has no OOB_SELECT: a buffer with a stride counts records, and one without counts bytes. */
function inGcnRange(b: Builder, place: BufferPlace, last: Value): Value {
  const { descriptor, pointer, index, soffset } = place;
  if (pointer !== NO_VALUE) return b.truth(true);
  const records = fieldOf(b, descriptor, RECORDS);
  const inBytes = lastFits(b, offsetInBuffer(b, place), last, subtractSaturatingU(b, records, soffset));
  return b.select(isSet(b, descriptor, STRIDE), b.ltU(index, records), inBytes);
}

function inRange(b: Builder, place: BufferPlace, last: Value): Value {
  if (place.gcn) return inGcnRange(b, place, last);
  const mode = fieldOf(b, place.descriptor, RANGE_MODE);
  const known = b.constantOf(mode);
  if (known !== undefined) return inRangeUnder(b, known, place, last);
  let holds = inRangeUnder(b, RangeMode.Bytes, place, last);
  for (let other = RangeMode.IndexAndOffset; other < RangeMode.Bytes; other++) {
    holds = b.select(b.eq(mode, b.constant(other)), inRangeUnder(b, other, place, last), holds);
  }
  return holds;
}

function offsetInBuffer(b: Builder, { descriptor, gcn, index, offset }: BufferPlace): Value {
  const stride = fieldOf(b, descriptor, STRIDE);
  const linear = b.add(b.mul(index, stride), offset);
  const swizzled = isSet(b, descriptor, SWIZZLE_ENABLE);
  if (never(b, swizzled)) return linear;

  const groupBits = plus(b, fieldOf(b, descriptor, INDEX_STRIDE), 3);
  const elementBits = gcn ? plus(b, fieldOf(b, descriptor, GCN_BUFFER_FIELDS.elementSize), 1) : b.constant(2);
  const inElement = lowOnes(b, elementBits);
  const row = b.shl(b.add(b.mul(b.shr(index, groupBits), stride), b.and(offset, b.not(inElement))), groupBits);
  const column = b.add(b.shl(b.and(index, lowOnes(b, groupBits)), elementBits), b.and(offset, inElement));
  return b.select(swizzled, b.add(row, column), linear);
}

export function baseHighOf(b: Builder, descriptor: Descriptor, gcn: boolean): Value {
  return fieldOf(b, descriptor, gcn ? GCN_BUFFER_FIELDS.baseHigh : BASE_HIGH);
}

function addressOf(b: Builder, place: BufferPlace): Value {
  const { descriptor, gcn, pointer, soffset } = place;
  const base = b.add64(b.pack(descriptor[0], baseHighOf(b, descriptor, gcn)), b.zeroExtend(soffset));
  return b.add64(pointer === NO_VALUE ? base : b.add64(base, pointer), b.zeroExtend(offsetInBuffer(b, place)));
}

/** Makes an access that is checked as a whole, and lies in one piece. */
function accessPiece(m: Machine, place: BufferPlace, enabled: Value, request: Request): Value {
  const { b } = m;
  const address = addressOf(b, place);
  const inside = inRange(b, place, b.constant(bytesOf(request.what) - 1));
  return perform(m, request, Space.Global, b.both(enabled, inside), address);
}

/** Dwords are checked and swizzled one by one, which makes no difference if the offset counts for neither. */
function staysInOnePiece(b: Builder, { descriptor, gcn, pointer }: BufferPlace): boolean {
  if (!never(b, isSet(b, descriptor, SWIZZLE_ENABLE))) return false;
  if (gcn) return pointer !== NO_VALUE || never(b, isZero(b, fieldOf(b, descriptor, STRIDE)));
  const mode = b.constantOf(fieldOf(b, descriptor, RANGE_MODE));
  return mode === RangeMode.Index || mode === RangeMode.AnyRecords;
}

function accessDword(m: Machine, place: BufferPlace, enabled: Value, request: Request, n: number): Value {
  if (n >= dwordsIn(bytesOf(request.what))) return NO_VALUE;
  const { action, extra } = request;
  const what = access(Space.Global, 4, isCoherent(request.what));
  const data = action === Action.Store ? m.element(request.data, n) : NO_VALUE;
  return accessPiece(m, { ...place, offset: plus(m.b, place.offset, 4 * n) }, enabled, { action, what, data, extra });
}

function withLaneInIndex(m: Machine, place: BufferPlace): BufferPlace {
  const { b } = m;
  const addsLane = isSet(b, place.descriptor, ADD_LANE_ID);
  if (never(b, addsLane)) return place;
  return { ...place, index: b.add(place.index, b.select(addsLane, m.laneId(), b.constant(0))) };
}

function isBound(b: Builder, { descriptor, gcn }: BufferPlace): Value {
  return b.both(describesBuffer(b, descriptor), isSet(b, descriptor, gcn ? GCN_BUFFER_FIELDS.dataFormat : FORMAT));
}

/** What a formatted access moves. It is checked as a whole, though a swizzle may part its dwords. */
export interface BufferElement {
  /** The lanes of EXEC for which it is in range. */
  readonly enabled: Value;
  readonly addressOf: (dword: number) => Value;
}

export function elementAt(m: Machine, given: BufferPlace, bytes: Value): BufferElement {
  const { b } = m;
  const place = withLaneInIndex(m, given);
  return {
    enabled: b.both(m.exec(), b.both(isBound(b, place), inRange(b, place, plus(b, bytes, -1)))),
    addressOf: (dword) => addressOf(b, { ...place, offset: plus(b, place.offset, 4 * dword) }),
  };
}

function accessGuestMemory(m: Machine, given: BufferPlace, wanted: Value, request: Request): Value {
  const { b } = m;
  const place = withLaneInIndex(m, given);
  const enabled = b.both(wanted, isBound(b, place));
  const count = dwordsIn(bytesOf(request.what));
  if (count === 1 || request.action === Action.Atomic || staysInOnePiece(b, place)) {
    return accessPiece(m, place, enabled, request);
  }
  const x = accessDword(m, place, enabled, request, 0);
  const y = accessDword(m, place, enabled, request, 1);
  const z = accessDword(m, place, enabled, request, 2);
  const w = accessDword(m, place, enabled, request, 3);
  return request.action === Action.Load ? joinDwords(m, count, x, y, z, w) : NO_VALUE;
}

function isKernelScratch(b: Builder, descriptor: Descriptor): Value {
  return b.eq(descriptor[1], b.constant(SCRATCH_DESCRIPTOR[1]));
}

/** GCN has no `scratch_*`, so a raw shader builds a V# that interleaves its 64 lanes, from a base of the driver's. */
function reachesScratch(b: Builder, { descriptor, gcn }: BufferPlace): Value {
  if (!gcn) return isKernelScratch(b, descriptor);
  const byLane = b.both(isSet(b, descriptor, SWIZZLE_ENABLE), isSet(b, descriptor, ADD_LANE_ID));
  const wholeWave = b.eq(fieldOf(b, descriptor, INDEX_STRIDE), b.constant(GROUPS_OF_64));
  const oneGroup = b.both(wholeWave, isZero(b, fieldOf(b, descriptor, STRIDE)));
  return b.either(isKernelScratch(b, descriptor), b.both(byLane, oneGroup));
}

/** The base and `soffset` count the bytes of a whole wave, and the offset those of a lane. */
function scratchAddress(m: Machine, { descriptor, gcn, offset, soffset }: BufferPlace): Value {
  const { b } = m;
  const base = gcn ? b.select(isKernelScratch(b, descriptor), descriptor[0], b.constant(0)) : descriptor[0];
  return b.add(shiftedRight(b, b.add(base, soffset), Math.log2(m.shader.wave)), offset);
}

/** Gives what the request reads. Whatever is out of range reads as zero and isn't written. */
export function accessBuffer(m: Machine, place: BufferPlace, enabled: Value, request: Request): Value {
  const { b } = m;
  const hasScratch = m.shader.scratchBytes > 0;
  const isScratch = hasScratch ? reachesScratch(b, place) : b.truth(false);
  const isMemory = b.invert(isScratch);
  const inMemory = never(b, isMemory) ? NO_VALUE : accessGuestMemory(m, place, b.both(enabled, isMemory), request);
  if (never(b, isScratch)) return inMemory;
  const inScratch = perform(m, request, Space.Scratch, b.both(enabled, isScratch), scratchAddress(m, place));
  return chooseResult(m, request, isScratch, inScratch, inMemory);
}
