/** Scalar memory instructions. They ignore EXEC, and the two low bits of each part of an address. */

import { SCRATCH_BASE_HIGH } from "../../guest/apertures.js";
import { RECORDS, STRIDE } from "../../guest/bufferDescriptor.js";
import { type Access, access, bytesOf, isCoherent, Space } from "../../ir/access.js";
import type { BufferForm, DescriptorWords } from "../../ir/bufferForms.js";
import { accessInForm } from "../../ir/bufferForms.js";
import type { Builder } from "../../ir/builder.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import type { Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { isZero, masked, plus, shiftedRight } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import type { Support } from "../refusal.js";
import { readSgpr, readWord, writeSgpr, writeSgprPair } from "../registers.js";
import { addSaturatingU, narrowU } from "../vector/saturation.js";
import { formCache, readDescriptor } from "./bufferAccess.js";
import { baseHighOf, fieldOf, fits } from "./bufferAddress.js";
import { displaced } from "./flat.js";
import {
  Action,
  dwordOf,
  dwordsIn,
  joinDwords,
  perform,
  type Request,
  requestOf,
  type Transfer,
  transferNamed,
} from "./transfer.js";

const WIDEST_LOAD = 16;

/** Where an access starts. `size` is that of the buffer in which it has this `offset`, or `NO_VALUE` for a pointer. */
interface Place {
  readonly address: Value;
  readonly offset: Value;
  readonly size: Value;
}

type Locator = (m: Machine, i: Instruction) => Place;

function aligned(b: Builder, x: Value): Value {
  return masked(b, x, ~3);
}

/** `s_scratch_*` counts its register offset in these. */
const SCRATCH_UNIT = 64;

function pointerPlace(m: Machine, i: Instruction, unit: number): Place {
  const { b } = m;
  let address = b.pack(aligned(b, readSgpr(m, i.base, 0)), readSgpr(m, i.base, 1));
  if (i.soffset !== Operand.None && i.soffset !== Operand.Null) {
    const count = readWord(m, i, i.soffset);
    const bytes = unit === 1 ? b.zeroExtend(aligned(b, count)) : b.mul64(b.zeroExtend(count), b.constant64(unit, 0));
    address = b.add64(address, bytes);
  }
  return { address: displaced(m, address, i.offset - (i.offset & 3)), offset: NO_VALUE, size: NO_VALUE };
}

const throughPointer: Locator = (m, i) => pointerPlace(m, i, 1);

function sizeOf(b: Builder, descriptor: DescriptorWords): Value {
  const stride = b.maxU(fieldOf(b, descriptor, STRIDE), b.constant(1));
  return narrowU(b, b.mul64(b.zeroExtend(stride), b.zeroExtend(fieldOf(b, descriptor, RECORDS))));
}

function offsetInBuffer(m: Machine, i: Instruction): Value {
  // GCN's literal counts dwords, so it can lie past the end of any buffer.
  return aligned(m.b, plus(m.b, readWord(m, i, i.soffset), Math.min(i.offset, 0xffff_ffff) | 0));
}

function placeInBuffer(b: Builder, descriptor: DescriptorWords, gcn: boolean, offset: Value): Place {
  const base = b.pack(aligned(b, descriptor[0]), baseHighOf(b, descriptor, gcn));
  return { address: b.add64(base, b.zeroExtend(offset)), offset, size: sizeOf(b, descriptor) };
}

const throughDescriptor: Locator = (m, i) =>
  placeInBuffer(m.b, readDescriptor(m, i.base), m.isGcn, offsetInBuffer(m, i));

/** A buffer's range is checked for each dword. */
const bufferLoadForms = formCache((what: Access, gcn: boolean): BufferForm => {
  const count = dwordsIn(bytesOf(what));
  const dword = count > 1 ? bufferLoadForm(access(Space.Global, 4, isCoherent(what)), gcn) : undefined;
  const run: BufferForm["run"] = (port, { descriptor, offset, index, soffset }, enabled) => {
    const { b } = port;
    if (dword === undefined) {
      const place = placeInBuffer(b, descriptor, gcn, aligned(b, offset));
      return port.load(what, b.both(enabled, fits(b, place.offset, 4, place.size)), place.address);
    }
    const words: Value[] = [];
    for (let n = 0; n < count; n++) {
      const further = n === 0 ? offset : addSaturatingU(b, offset, b.constant(4 * n));
      words.push(accessInForm(port, dword, { descriptor, offset: further, index, soffset }, enabled));
    }
    return joinDwords(port, count, words[0], words[1], words[2], words[3]);
  };
  return { op: Op.Load, what, reads: "nothing", run };
});

function bufferLoadForm(what: Access, gcn: boolean): BufferForm {
  return bufferLoadForms(2 * what + Number(gcn), what, gcn);
}

function inRange(b: Builder, { offset, size }: Place, start: number, bytes: number): Value {
  return size === NO_VALUE ? b.truth(true) : fits(b, addSaturatingU(b, offset, b.constant(start)), bytes, size);
}

/** The wave writes once, which lane 0 does for it. */
function inFirstLane(m: Machine, condition: Value): Value {
  return m.b.both(isZero(m.b, m.laneId()), condition);
}

function writeLoaded(m: Machine, i: Instruction, start: number, data: Value, bytes: number): void {
  for (let n = 0; n < dwordsIn(bytes); n++) writeSgpr(m, i.dst, dwordsIn(start) + n, dwordOf(m, data, bytes, n));
}

function loadThroughPointer(total: number): Handler {
  const bytes = Math.min(total, WIDEST_LOAD);
  return (m, i) => {
    const { address } = throughPointer(m, i);
    const what = access(Space.Global, bytes, i.has(Flag.Glc));
    for (let start = 0; start < total; start += bytes) {
      writeLoaded(m, i, start, m.load(what, m.b.truth(true), displaced(m, address, start)), bytes);
    }
  };
}

function loadFromBuffer(total: number): Handler {
  const bytes = Math.min(total, WIDEST_LOAD);
  return (m, i) => {
    const { b } = m;
    const gcn = m.isGcn;
    const what = access(Space.Global, bytes, i.has(Flag.Glc));
    const form = bufferLoadForm(what, gcn);
    const descriptor = readDescriptor(m, i.base);
    const first = offsetInBuffer(m, i);
    const zero = b.constant(0);
    for (let start = 0; start < total; start += bytes) {
      const offset = start === 0 ? first : addSaturatingU(b, first, b.constant(start));
      const place = { descriptor, offset, index: zero, soffset: zero };
      writeLoaded(m, i, start, accessInForm(m, form, place, b.truth(true)), bytes);
    }
  };
}

function store(locate: Locator, total: number): Handler {
  return (m, i) => {
    const place = locate(m, i);
    for (let start = 0; start < total; start += 4) {
      const enabled = inFirstLane(m, inRange(m.b, place, start, 4));
      const data = readSgpr(m, i.src0, dwordsIn(start));
      m.store(access(Space.Global, 4), enabled, displaced(m, place.address, start), data);
    }
  };
}

function atomic(locate: Locator, transfer: Transfer): Handler {
  return (m, i) => {
    const { b } = m;
    const place = locate(m, i);
    const enabled = inFirstLane(m, inRange(b, place, 0, transfer.bytes));
    const old = perform(m, requestOf(m, i, transfer), Space.Global, enabled, place.address);
    if (i.dst === Operand.None) return;
    const first = b.constant(0);
    if (transfer.bytes === 4) writeSgpr(m, i.dst, 0, m.readLane(old, first));
    else writeSgprPair(m, i.dst, b.pack(m.readLane(b.low(old), first), m.readLane(b.high(old), first)));
  };
}

/** Moves one dword. From the scratch base that a kernel is given, the dwords of the wave's lanes lie interleaved. */
function moveScratchDword(m: Machine, request: Request, address: Value): Value {
  const { b, shader } = m;
  const isOwn = b.eq(masked(b, b.high(address), 0xffff), b.constant(SCRATCH_BASE_HIGH));
  const lane = masked(b, shiftedRight(b, b.low(address), 2), shader.wave - 1);
  const offset = aligned(b, shiftedRight(b, b.low(address), Math.log2(shader.wave)));
  const inLane = perform(m, request, Space.Scratch, b.both(isOwn, b.eq(m.laneId(), lane)), offset);
  const loads = request.action === Action.Load;
  const inMemory = perform(
    m,
    request,
    Space.Global,
    loads ? b.invert(isOwn) : inFirstLane(m, b.invert(isOwn)),
    address,
  );
  return loads ? b.select(isOwn, m.readLane(inLane, lane), inMemory) : NO_VALUE;
}

function scratch({ action, bytes }: Transfer): Handler {
  return (m, i) => {
    const { address } = pointerPlace(m, i, SCRATCH_UNIT);
    const loads = action === Action.Load;
    const what = access(Space.Global, 4, loads && i.has(Flag.Glc));
    for (let n = 0; n < dwordsIn(bytes); n++) {
      const data = loads ? NO_VALUE : readSgpr(m, i.src0, n);
      const loaded = moveScratchDword(m, { action, what, data, extra: NO_VALUE }, displaced(m, address, 4 * n));
      if (loads) writeSgpr(m, i.dst, n, loaded);
    }
  };
}

export function scalarMemory({ name }: Opcode): Support {
  const transfer = transferNamed(name);
  if (!transfer) return undefined;
  if (name.startsWith("s_scratch_")) return scratch(transfer);
  const locate = name.startsWith("s_buffer_") ? throughDescriptor : throughPointer;
  if (transfer.action === Action.Atomic) return atomic(locate, transfer);
  if (transfer.action === Action.Store) return store(locate, transfer.bytes);
  return (locate === throughDescriptor ? loadFromBuffer : loadThroughPointer)(transfer.bytes);
}
