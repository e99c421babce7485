/** Where an access through a V# goes, as a function of the descriptor's words. They need not be known, and fold where they are. */

import {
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
import type { BufferPlace, DescriptorWords } from "../../ir/bufferForms.js";
import type { Builder } from "../../ir/builder.js";
import type { Value } from "../../ir/operations.js";
import { isNonzero, isZero, lowOnes, never, plus } from "../bits.js";
import { subtractSaturatingU } from "../vector/saturation.js";

/** What the processor and the instruction say about a place. */
export interface Addressing {
  /** Whether the descriptor has GCN's layout. */
  readonly gcn: boolean;
  readonly addr64: boolean;
}

export interface Place extends BufferPlace, Addressing {}

export function placeIn({ gcn, addr64 }: Addressing, { descriptor, offset, index, soffset }: BufferPlace): Place {
  return { gcn, addr64, descriptor, offset, index, soffset };
}

export function fieldOf(b: Builder, descriptor: readonly Value[], { word, offset, width }: DescriptorField): Value {
  return width === 32 ? descriptor[word] : b.field(descriptor[word], offset, width);
}

export function isSet(b: Builder, descriptor: DescriptorWords, field: DescriptorField): Value {
  return isNonzero(b, fieldOf(b, descriptor, field));
}

export function describesBuffer(b: Builder, descriptor: DescriptorWords): Value {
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

function inRangeUnder(b: Builder, mode: RangeMode, place: Place, last: Value): Value {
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
function inGcnRange(b: Builder, place: Place, last: Value): Value {
  const { descriptor, addr64, index, soffset } = place;
  if (addr64) return b.truth(true);
  const records = fieldOf(b, descriptor, RECORDS);
  const inBytes = lastFits(b, offsetInBuffer(b, place), last, subtractSaturatingU(b, records, soffset));
  return b.select(isSet(b, descriptor, STRIDE), b.ltU(index, records), inBytes);
}

export function inRange(b: Builder, place: Place, last: Value): Value {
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

function offsetInBuffer(b: Builder, { descriptor, gcn, index, offset }: Place): Value {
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

export function baseHighOf(b: Builder, descriptor: DescriptorWords, gcn: boolean): Value {
  return fieldOf(b, descriptor, gcn ? GCN_BUFFER_FIELDS.baseHigh : BASE_HIGH);
}

export function addressOf(b: Builder, place: Place): Value {
  const { descriptor, gcn, addr64, soffset } = place;
  const base = b.add64(b.pack(descriptor[0], baseHighOf(b, descriptor, gcn)), addr64 ? soffset : b.zeroExtend(soffset));
  return b.add64(base, b.zeroExtend(offsetInBuffer(b, place)));
}

/** Dwords are checked and swizzled one by one, which makes no difference if the offset counts for neither. */
export function staysInOnePiece(b: Builder, { descriptor, gcn, addr64 }: Place): boolean {
  if (!never(b, isSet(b, descriptor, SWIZZLE_ENABLE))) return false;
  if (gcn) return addr64 || never(b, isZero(b, fieldOf(b, descriptor, STRIDE)));
  const mode = b.constantOf(fieldOf(b, descriptor, RANGE_MODE));
  return mode === RangeMode.Index || mode === RangeMode.AnyRecords;
}

export function isBound(b: Builder, { descriptor, gcn }: Place): Value {
  return b.both(describesBuffer(b, descriptor), isSet(b, descriptor, gcn ? GCN_BUFFER_FIELDS.dataFormat : FORMAT));
}

/** `bytes` further into the record. */
export function advanced(b: Builder, place: Place, bytes: number): Place {
  const { descriptor, offset, index, soffset } = place;
  return placeIn(place, { descriptor, offset: plus(b, offset, bytes), index, soffset });
}
