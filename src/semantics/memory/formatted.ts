/** `buffer_*_format_*`, whose format and selectors are the V#'s, and `tbuffer_*`, which has a format of its own. */

import { FORMAT } from "../../guest/bufferDescriptor.js";
import { DST_SEL, Selector } from "../../guest/descriptorField.js";
import { GCN_BUFFER_FIELDS } from "../../guest/gcnDescriptors.js";
import { access, bytesOf, Space } from "../../ir/access.js";
import type { BufferForm, MemoryPort } from "../../ir/bufferForms.js";
import { accessInForm } from "../../ir/bufferForms.js";
import type { Builder } from "../../ir/builder.js";
import { NO_VALUE, Op, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Encoding, type Opcode } from "../../isa/opcode.js";
import { isNonzero, isZero, masked, never, plus, shiftedRight } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import { writeVgpr } from "../registers.js";
import { addressingKey, formCache, placeOf, writtenLanes } from "./bufferAccess.js";
import {
  type Addressing,
  addressOf,
  advanced,
  describesBuffer,
  fieldOf,
  inRange,
  isBound,
  type Place,
  placeIn,
} from "./bufferAddress.js";
import { narrowComponent, oneOf, packChannel, unpackChannel, widenComponent } from "./channels.js";
import { readComponent, writeComponents } from "./components.js";
import { formatNumber, unifiedFormat } from "./gcnFormat.js";
import { channelOffset, channelWidth, layoutOf, type TexelLayout, texelBytes } from "./texelLayout.js";
import { dwordOf, joinDwords, laneSlotInLds, Part } from "./transfer.js";

/** What an instruction says about its conversion. */
interface Conversion {
  readonly loads: boolean;
  readonly coherent: boolean;
  readonly components: number;
  /** Whether the components are 16 bits wide in registers. */
  readonly halves: boolean;
  /** As RDNA numbers it, or `DESCRIPTORS_FORMAT`. */
  readonly format: number;
}

const DESCRIPTORS_FORMAT = -1;

/** A texel as an instruction reaches it. It is checked as a whole, though a swizzle may part its dwords. */
interface Texel {
  readonly place: Place;
  /** The lanes for which it is in range. */
  readonly enabled: Value;
  readonly layout: TexelLayout;
  readonly bytes: Value;
  /** A `Selector` for each of the instruction's components. */
  readonly selectors: readonly Value[];
}

/** The pieces in which a texel may move: one of the first two, or some of the dwords. */
const PIECES: readonly { readonly dword: number; readonly bytes: number }[] = [
  { dword: 0, bytes: 1 },
  { dword: 0, bytes: 2 },
  ...[0, 1, 2, 3].map((dword) => ({ dword, bytes: 4 })),
];

function hasPiece(b: Builder, texel: Texel, dword: number, bytes: number): Value {
  return bytes < 4 ? b.eq(texel.bytes, b.constant(bytes)) : b.ltU(b.constant(4 * dword + 3), texel.bytes);
}

/** A `tbuffer` instruction takes the channels in order, and zero for those that the format lacks. */
function ownSelector(b: Builder, layout: TexelLayout, channel: number): Value {
  const missing = isZero(b, channelWidth(b, layout, b.constant(channel)));
  return b.select(missing, b.constant(Selector.Zero), b.constant(Selector.X + channel));
}

function gcnDataFormat(b: Builder, { descriptor }: Place): Value {
  return b.select(describesBuffer(b, descriptor), fieldOf(b, descriptor, GCN_BUFFER_FIELDS.dataFormat), b.constant(0));
}

function formatOfDescriptor(b: Builder, place: Place): Value {
  if (!place.gcn) return fieldOf(b, place.descriptor, FORMAT);
  return formatNumber(b, gcnDataFormat(b, place), fieldOf(b, place.descriptor, GCN_BUFFER_FIELDS.numberFormat));
}

/** Also refuses a format of GCN's that RDNA lacks, where that shows already. */
function formatOfInstruction(m: Machine, i: Instruction, place: Place): number {
  const { b } = m;
  const { descriptor, gcn } = place;
  if (i.opcode.encoding === Encoding.Mtbuf) {
    return gcn
      ? (b.constantOf(unifiedFormat(m, b.constant(i.format & 15), b.constant(i.format >> 4))) as number)
      : i.format;
  }
  if (gcn && b.constantOf(descriptor[3]) === undefined) {
    m.approximate("a V# format that RDNA lacks reads zeros and stores nothing");
  } else if (gcn) unifiedFormat(m, gcnDataFormat(b, place), fieldOf(b, descriptor, GCN_BUFFER_FIELDS.numberFormat));
  return DESCRIPTORS_FORMAT;
}

function texelOf(b: Builder, { components, format }: Conversion, place: Place, wanted: Value): Texel {
  const typed = format !== DESCRIPTORS_FORMAT;
  const layout = layoutOf(b, typed ? b.constant(format) : formatOfDescriptor(b, place));
  const bytes = texelBytes(b, layout);
  const selectors = DST_SEL.slice(0, components).map((field, channel) =>
    typed ? ownSelector(b, layout, channel) : fieldOf(b, place.descriptor, field),
  );
  const enabled = b.both(wanted, b.both(isBound(b, place), inRange(b, place, plus(b, bytes, -1))));
  return { place, enabled, layout, bytes, selectors };
}

function addressOfDword(b: Builder, { place }: Texel, dword: number): Value {
  return addressOf(b, advanced(b, place, 4 * dword));
}

function loadDwords(port: MemoryPort, texel: Texel, coherent: boolean): Value[] {
  const { b } = port;
  const dwords: Value[] = new Array(4).fill(b.constant(0));
  for (const { dword, bytes } of PIECES) {
    const enabled = b.both(texel.enabled, hasPiece(b, texel, dword, bytes));
    if (never(b, enabled)) continue;
    const piece = port.load(access(Space.Global, bytes, coherent), enabled, addressOfDword(b, texel, dword));
    dwords[dword] = b.or(dwords[dword], piece);
  }
  return dwords;
}

function dwordHolding(b: Builder, dwords: readonly Value[], offset: Value): Value {
  const odd = isNonzero(b, masked(b, offset, 32));
  const upper = isNonzero(b, masked(b, offset, 64));
  return b.select(upper, b.select(odd, dwords[3], dwords[2]), b.select(odd, dwords[1], dwords[0]));
}

/** The selector is applied first, so that only the channels that the instruction asks for are converted. */
function componentOf(b: Builder, texel: Texel, dwords: readonly Value[], selector: Value): Value {
  const { layout } = texel;
  const channel = masked(b, selector, 3);
  const width = channelWidth(b, layout, channel);
  const isOne = b.either(
    b.eq(selector, b.constant(Selector.One)),
    b.both(b.eq(selector, b.constant(Selector.W)), b.both(isZero(b, width), texel.enabled)),
  );
  const constant = b.select(b.both(isOne, isNonzero(b, texel.bytes)), oneOf(b, layout.kind), b.constant(0));
  const inMemory = b.both(b.leU(b.constant(Selector.X), selector), isNonzero(b, width));
  if (never(b, inMemory)) return constant;
  const offset = channelOffset(b, layout, channel);
  return b.select(inMemory, unpackChannel(b, layout.kind, width, dwordHolding(b, dwords, offset), offset), constant);
}

function loadTexel(port: MemoryPort, texel: Texel, { coherent, halves }: Conversion): Value {
  const { b } = port;
  const dwords = loadDwords(port, texel, coherent);
  const [x, y, z, w] = texel.selectors
    .map((selector) => componentOf(b, texel, dwords, selector))
    .map((value) => (halves ? narrowComponent(b, texel.layout.kind, value) : value));
  return joinDwords(port, texel.selectors.length, x, y, z, w);
}

/** A channel gets the first component that a load would read from it, or zero. */
function packDwords(b: Builder, { layout, selectors }: Texel, components: readonly Value[]): Value[] {
  const zero = b.constant(0);
  const dwords: Value[] = new Array(4).fill(zero);
  for (let channel = 0; channel < 4; channel++) {
    const width = channelWidth(b, layout, b.constant(channel));
    const exists = isNonzero(b, width);
    if (never(b, exists)) break;
    const own = b.constant(Selector.X + channel);
    const value = components.reduceRight((later, x, n) => b.select(b.eq(selectors[n], own), x, later), zero);
    const offset = channelOffset(b, layout, b.constant(channel));
    const bits = b.select(exists, b.shl(packChannel(b, layout.kind, width, value), offset), zero);
    for (let dword = 0; dword <= channel; dword++) {
      const isHere = b.eq(shiftedRight(b, offset, 5), b.constant(dword));
      dwords[dword] = b.or(dwords[dword], b.select(isHere, bits, zero));
    }
  }
  return dwords;
}

function storeTexel(port: MemoryPort, texel: Texel, { components, halves }: Conversion, data: Value): Value {
  const { b } = port;
  const values = texel.selectors
    .map((_, index) => dwordOf(port, data, 4 * components, index))
    .map((value) => (halves ? widenComponent(b, texel.layout.kind, value) : value));
  const dwords = packDwords(b, texel, values);
  for (const { dword, bytes } of PIECES) {
    const enabled = b.both(texel.enabled, hasPiece(b, texel, dword, bytes));
    if (!never(b, enabled))
      port.store(access(Space.Global, bytes), enabled, addressOfDword(b, texel, dword), dwords[dword]);
  }
  return NO_VALUE;
}

const formattedForm = formCache(
  ({ gcn, addr64 }: Addressing, conversion: Conversion): BufferForm => ({
    op: conversion.loads ? Op.Load : Op.Store,
    what: access(Space.Global, 4 * conversion.components, conversion.coherent),
    reads: conversion.format === DESCRIPTORS_FORMAT ? "format" : "addressing",
    run: (port, place, enabled, data) => {
      const texel = texelOf(port.b, conversion, placeIn({ gcn, addr64 }, place), enabled);
      return conversion.loads ? loadTexel(port, texel, conversion) : storeTexel(port, texel, conversion, data);
    },
  }),
);

function keyOf({ loads, coherent, components, halves, format }: Conversion): number {
  return (format << 6) | (components << 3) | (Number(loads) << 2) | (Number(coherent) << 1) | Number(halves);
}

function load(m: Machine, i: Instruction, form: BufferForm, place: Place, part: Part): void {
  const loaded = accessInForm(m, form, place, m.exec());
  const bytes = bytesOf(form.what);
  const values: Value[] = [];
  for (let index = 0; 4 * index < bytes; index++) values.push(dwordOf(m, loaded, bytes, index));
  const written = writtenLanes(m, place);
  if (i.has(Flag.Lds)) {
    if (values.length > 1 || part !== Part.Whole) m.unsupported("lds needs a load of one whole component");
    else m.store(access(Space.Lds, 4), written, laneSlotInLds(m, i), values[0]);
    return;
  }
  const registers = writeComponents(m, { first: i.dst, part, kind: NO_VALUE }, values, written);
  if (i.has(Flag.Tfe)) writeVgpr(m, i.dst + registers, m.b.constant(0), written);
}

function store(m: Machine, i: Instruction, form: BufferForm, place: Place, part: Part): void {
  const from = { first: i.src0, part, kind: NO_VALUE };
  const count = bytesOf(form.what) / 4;
  const [x, y, z, w] = Array.from({ length: count }, (_, index) => readComponent(m, from, index));
  accessInForm(m, form, place, m.exec(), joinDwords(m, count, x, y, z, w));
}

export function formattedBuffer({ name }: Opcode): Handler {
  const components = name.length - name.lastIndexOf("_") - 1;
  const part = name.includes("_d16_hi_") ? Part.HighHalf : name.includes("_d16_") ? Part.LowHalf : Part.Whole;
  const loads = name.includes("_load_");
  return (m, i) => {
    const place = placeOf(m, i);
    const format = formatOfInstruction(m, i, place);
    const conversion = { loads, coherent: loads && i.has(Flag.Glc), components, halves: part !== Part.Whole, format };
    const form = formattedForm((keyOf(conversion) << 2) | addressingKey(place), place, conversion);
    (loads ? load : store)(m, i, form, place, part);
  };
}
