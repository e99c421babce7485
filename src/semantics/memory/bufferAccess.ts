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
import { access, bytesOf, isCoherent, Space } from "../../ir/access.js";
import type { Builder } from "../../ir/builder.js";
import { BufferWord, NO_VALUE, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { isNonzero, isZero, lowOnes, masked, never, plus, shiftedLeft, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { readSgpr, readVgpr, readWord } from "../registers.js";
import { subtractSaturatingU } from "../vector/saturation.js";
import { Action, chooseResult, dwordsIn, joinDwords, perform, type Request } from "./transfer.js";

export type Descriptor = readonly [Value, Value, Value, Value];

export interface BufferPlace {
  readonly descriptor: Descriptor;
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
  return {
    descriptor: readBufferDescriptor(m, i.base, flags),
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

function inRange(b: Builder, place: BufferPlace, last: Value): Value {
  const mode = fieldOf(b, place.descriptor, RANGE_MODE);
  const known = b.constantOf(mode);
  if (known !== undefined) return inRangeUnder(b, known, place, last);
  let holds = inRangeUnder(b, RangeMode.Bytes, place, last);
  for (let other = RangeMode.IndexAndOffset; other < RangeMode.Bytes; other++) {
    holds = b.select(b.eq(mode, b.constant(other)), inRangeUnder(b, other, place, last), holds);
  }
  return holds;
}

function offsetInBuffer(b: Builder, { descriptor, index, offset }: BufferPlace): Value {
  const stride = fieldOf(b, descriptor, STRIDE);
  const linear = b.add(b.mul(index, stride), offset);
  const swizzled = isSet(b, descriptor, SWIZZLE_ENABLE);
  if (never(b, swizzled)) return linear;

  const groupBits = plus(b, fieldOf(b, descriptor, INDEX_STRIDE), 3);
  const row = b.shl(b.add(b.mul(b.shr(index, groupBits), stride), masked(b, offset, ~3)), groupBits);
  const column = b.add(shiftedLeft(b, b.and(index, lowOnes(b, groupBits)), 2), masked(b, offset, 3));
  return b.select(swizzled, b.add(row, column), linear);
}

function addressOf(b: Builder, place: BufferPlace): Value {
  const { descriptor, soffset } = place;
  const base = b.add64(b.pack(descriptor[0], fieldOf(b, descriptor, BASE_HIGH)), b.zeroExtend(soffset));
  return b.add64(base, b.zeroExtend(offsetInBuffer(b, place)));
}

/** Makes an access that is checked as a whole, and lies in one piece. */
function accessPiece(m: Machine, place: BufferPlace, enabled: Value, request: Request): Value {
  const { b } = m;
  const address = addressOf(b, place);
  const inside = inRange(b, place, b.constant(bytesOf(request.what) - 1));
  return perform(m, request, Space.Global, b.both(enabled, inside), address);
}

/** Dwords are checked and swizzled one by one, which makes no difference if the offset counts for neither. */
function staysInOnePiece(b: Builder, descriptor: Descriptor): boolean {
  const mode = b.constantOf(fieldOf(b, descriptor, RANGE_MODE));
  return (mode === RangeMode.Index || mode === RangeMode.AnyRecords) && never(b, isSet(b, descriptor, SWIZZLE_ENABLE));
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

function isBound(b: Builder, descriptor: Descriptor): Value {
  return b.both(describesBuffer(b, descriptor), isSet(b, descriptor, FORMAT));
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
    enabled: b.both(m.exec(), b.both(isBound(b, place.descriptor), inRange(b, place, plus(b, bytes, -1)))),
    addressOf: (dword) => addressOf(b, { ...place, offset: plus(b, place.offset, 4 * dword) }),
  };
}

function accessGuestMemory(m: Machine, given: BufferPlace, wanted: Value, request: Request): Value {
  const { b } = m;
  const { descriptor } = given;
  const place = withLaneInIndex(m, given);
  const enabled = b.both(wanted, isBound(b, descriptor));
  const count = dwordsIn(bytesOf(request.what));
  if (count === 1 || request.action === Action.Atomic || staysInOnePiece(b, descriptor)) {
    return accessPiece(m, place, enabled, request);
  }
  const x = accessDword(m, place, enabled, request, 0);
  const y = accessDword(m, place, enabled, request, 1);
  const z = accessDword(m, place, enabled, request, 2);
  const w = accessDword(m, place, enabled, request, 3);
  return request.action === Action.Load ? joinDwords(m, count, x, y, z, w) : NO_VALUE;
}

/** The base and `soffset` count the bytes of a whole wave, and the offset those of a lane. */
function scratchAddress(m: Machine, { descriptor, offset, soffset }: BufferPlace): Value {
  const { b } = m;
  return b.add(shiftedRight(b, b.add(descriptor[0], soffset), Math.log2(m.shader.wave)), offset);
}

/** Gives what the request reads. Whatever is out of range reads as zero and isn't written. */
export function accessBuffer(m: Machine, place: BufferPlace, enabled: Value, request: Request): Value {
  const { b } = m;
  const hasScratch = m.shader.scratchBytes > 0;
  const isScratch = hasScratch ? b.eq(place.descriptor[1], b.constant(SCRATCH_DESCRIPTOR[1])) : b.truth(false);
  const isMemory = b.invert(isScratch);
  const inMemory = never(b, isMemory) ? NO_VALUE : accessGuestMemory(m, place, b.both(enabled, isMemory), request);
  if (never(b, isScratch)) return inMemory;
  const inScratch = perform(m, request, Space.Scratch, b.both(enabled, isScratch), scratchAddress(m, place));
  return chooseResult(m, request, isScratch, inScratch, inMemory);
}
