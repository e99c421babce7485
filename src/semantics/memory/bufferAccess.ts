/** An instruction's access through a V#: to guest memory, in a form that a lifter may keep whole, or to scratch. */

import { SCRATCH_DESCRIPTOR } from "../../guest/apertures.js";
import { ADD_LANE_ID, INDEX_STRIDE, STRIDE, SWIZZLE_ENABLE, TYPE } from "../../guest/bufferDescriptor.js";
import type { DescriptorField } from "../../guest/descriptorField.js";
import { type Access, access, bytesOf, isCoherent, Space } from "../../ir/access.js";
import { accessInForm, type BufferForm, type DescriptorWords, defineBufferForm } from "../../ir/bufferForms.js";
import type { Builder } from "../../ir/builder.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { isZero, never, plus, shiftedRight } from "../bits.js";
import type { Machine } from "../machine.js";
import { readSgpr, readVgpr, readWide, readWord } from "../registers.js";
import {
  type Addressing,
  addressOf,
  advanced,
  fieldOf,
  inRange,
  isBound,
  isSet,
  type Place,
  placeIn,
  staysInOnePiece,
} from "./bufferAddress.js";
import { Action, chooseResult, dwordsIn, joinDwords, move, perform, type Request, roundedDown } from "./transfer.js";

/** A value of INDEX_STRIDE. */
const GROUPS_OF_64 = 3;

const OPS = [Op.Load, Op.Store, Op.Atomic] as const;

export function readDescriptor(m: Machine, operand: number): DescriptorWords {
  return [readSgpr(m, operand, 0), readSgpr(m, operand, 1), readSgpr(m, operand, 2), readSgpr(m, operand, 3)];
}

/** For a field of word 3. */
function hasFlag(m: Machine, descriptor: DescriptorWords, field: DescriptorField): Value {
  return m.bufferFlag?.(descriptor, ((1 << field.width) - 1) << field.offset) ?? isSet(m.b, descriptor, field);
}

export function placeOf(m: Machine, i: Instruction): Place {
  const { b } = m;
  const indexed = i.has(Flag.Idxen);
  const addr64 = i.has(Flag.Addr64);
  if (addr64 && i.has(Flag.Idxen | Flag.Offen)) m.unsupported("addr64 can't be combined with idxen or offen");
  const descriptor = readDescriptor(m, i.base);
  const lane = b.select(hasFlag(m, descriptor, ADD_LANE_ID), m.laneId(), b.constant(0));
  const soffset = readWord(m, i, i.soffset);
  return {
    gcn: m.isGcn,
    addr64,
    descriptor,
    offset: i.has(Flag.Offen) ? plus(b, readVgpr(m, i.address + (indexed ? 1 : 0)), i.offset) : b.constant(i.offset),
    index: indexed ? b.add(readVgpr(m, i.address), lane) : lane,
    soffset: addr64 ? b.add64(readWide(m, i, i.address), b.zeroExtend(soffset)) : soffset,
  };
}

/** The lanes whose registers a load writes. A descriptor of another type leaves them as they were. */
export function writtenLanes(m: Machine, { descriptor }: Place): Value {
  return m.b.both(m.exec(), m.b.invert(hasFlag(m, descriptor, TYPE)));
}

/** Gives the form for a key, and defines it the first time. */
export function formCache<Arguments extends unknown[]>(
  define: (...given: Arguments) => BufferForm,
): (key: number, ...given: Arguments) => BufferForm {
  const forms = new Map<number, BufferForm>();
  return (key, ...given) => {
    let form = forms.get(key);
    if (form === undefined) {
      form = defineBufferForm(define(...given));
      forms.set(key, form);
    }
    return form;
  };
}

/** The low two bits of a key. */
export function addressingKey({ gcn, addr64 }: Addressing): number {
  return (gcn ? 1 : 0) | (addr64 ? 2 : 0);
}

const plainForms = formCache(
  ({ gcn, addr64 }: Addressing, action: Action, what: Access, rounds: boolean): BufferForm => {
    const count = action === Action.Atomic ? 1 : dwordsIn(bytesOf(what));
    const dword =
      count > 1 ? plainForm({ gcn, addr64 }, action, access(Space.Global, 4, isCoherent(what)), rounds) : undefined;
    const run: BufferForm["run"] = (port, given, wanted, data, extra) => {
      const { b } = port;
      const place = placeIn({ gcn, addr64 }, given);
      if (dword === undefined || staysInOnePiece(b, place)) {
        const address = addressOf(b, place);
        const enabled = b.both(b.both(wanted, isBound(b, place)), inRange(b, place, b.constant(bytesOf(what) - 1)));
        return move(port, { action, what, data, extra }, enabled, rounds ? roundedDown(port, what, address) : address);
      }
      const words: Value[] = [];
      for (let n = 0; n < count; n++) {
        const word = action === Action.Store ? port.element(data, n) : NO_VALUE;
        words.push(accessInForm(port, dword, advanced(b, place, 4 * n), wanted, word));
      }
      return action === Action.Load ? joinDwords(port, count, words[0], words[1], words[2], words[3]) : NO_VALUE;
    };
    return { op: OPS[action], what, reads: "addressing", run };
  },
);

function plainForm(addressing: Addressing, action: Action, what: Access, rounds: boolean): BufferForm {
  const key = (what << 5) | (action << 3) | (rounds ? 4 : 0) | addressingKey(addressing);
  return plainForms(key, addressing, action, what, rounds);
}

function accessGuestMemory(m: Machine, place: Place, enabled: Value, { action, what, data, extra }: Request): Value {
  return accessInForm(m, plainForm(place, action, what, m.shader.alignment === "console"), place, enabled, data, extra);
}

function isKernelScratch(b: Builder, descriptor: DescriptorWords): Value {
  return b.eq(descriptor[1], b.constant(SCRATCH_DESCRIPTOR[1]));
}

/** GCN has no `scratch_*`, so a raw shader builds a V# that interleaves its 64 lanes, from a base of the driver's. */
function reachesScratch(b: Builder, { descriptor, gcn }: Place): Value {
  if (!gcn) return isKernelScratch(b, descriptor);
  const byLane = b.both(isSet(b, descriptor, SWIZZLE_ENABLE), isSet(b, descriptor, ADD_LANE_ID));
  const wholeWave = b.eq(fieldOf(b, descriptor, INDEX_STRIDE), b.constant(GROUPS_OF_64));
  const oneGroup = b.both(wholeWave, isZero(b, fieldOf(b, descriptor, STRIDE)));
  return b.either(isKernelScratch(b, descriptor), b.both(byLane, oneGroup));
}

/** The base and `soffset` count the bytes of a whole wave, and the offset those of a lane. */
function scratchAddress(m: Machine, { descriptor, gcn, addr64, offset, soffset }: Place): Value {
  const { b } = m;
  const base = gcn ? b.select(isKernelScratch(b, descriptor), descriptor[0], b.constant(0)) : descriptor[0];
  return b.add(shiftedRight(b, b.add(base, addr64 ? b.low(soffset) : soffset), Math.log2(m.waveSize)), offset);
}

/** Gives what the request reads. Whatever is out of range reads as zero and isn't written. */
export function accessBuffer(m: Machine, place: Place, enabled: Value, request: Request): Value {
  const { b } = m;
  const hasScratch = m.shader.scratchBytes > 0;
  const isScratch = hasScratch ? reachesScratch(b, place) : b.truth(false);
  const isMemory = b.invert(isScratch);
  const inMemory = never(b, isMemory) ? NO_VALUE : accessGuestMemory(m, place, b.both(enabled, isMemory), request);
  if (never(b, isScratch)) return inMemory;
  const inScratch = perform(m, request, Space.Scratch, b.both(enabled, isScratch), scratchAddress(m, place));
  return chooseResult(m, request, isScratch, inScratch, inMemory);
}
