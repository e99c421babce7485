/** `buffer_*_format_*`, whose format and selectors are the V#'s, and `tbuffer_*`, which has a format of its own. */

import { FORMAT } from "../../guest/bufferDescriptor.js";
import { DST_SEL, Selector } from "../../guest/descriptorField.js";
import { GCN_BUFFER_FIELDS } from "../../guest/gcnDescriptors.js";
import { access, Space } from "../../ir/access.js";
import type { Builder } from "../../ir/builder.js";
import { BufferWord, type Value } from "../../ir/operations.js";
import { Flag, type Instruction } from "../../isa/instruction.js";
import { Encoding, type Opcode } from "../../isa/opcode.js";
import { isNonzero, isZero, masked, never, shiftedRight } from "../bits.js";
import type { Handler, Machine } from "../machine.js";
import { writeVgpr } from "../registers.js";
import { type BufferElement, type BufferPlace, describesBuffer, elementAt, fieldOf, placeOf } from "./bufferAccess.js";
import { oneOf, packChannel, unpackChannel } from "./channels.js";
import { readComponent, writeComponents } from "./components.js";
import { unifiedFormat } from "./gcnFormat.js";
import { channelOffset, channelWidth, layoutOf, type TexelLayout, texelBytes } from "./texelLayout.js";
import { laneSlotInLds, Part } from "./transfer.js";

/** A texel as an instruction reaches it. */
interface Texel extends BufferElement {
  readonly layout: TexelLayout;
  readonly bytes: Value;
  /** A `Selector` for each of the instruction's components. */
  readonly selectors: readonly Value[];
  /** Whether the V# is a buffer's. If not, a load leaves the registers as they were. */
  readonly isBuffer: Value;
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

/** As RDNA numbers it. */
function formatOf(m: Machine, i: Instruction, { descriptor, gcn }: BufferPlace): Value {
  const { b } = m;
  if (i.opcode.encoding === Encoding.Mtbuf) {
    return gcn ? unifiedFormat(m, b.constant(i.format & 15), b.constant(i.format >> 4)) : b.constant(i.format);
  }
  if (!gcn) return fieldOf(b, descriptor, FORMAT);
  const dataFormat = b.select(
    describesBuffer(b, descriptor),
    fieldOf(b, descriptor, GCN_BUFFER_FIELDS.dataFormat),
    b.constant(0),
  );
  const format = unifiedFormat(m, dataFormat, fieldOf(b, descriptor, GCN_BUFFER_FIELDS.numberFormat));
  if (b.constantOf(format) === undefined) m.approximate("a V# format that RDNA lacks reads zeros and stores nothing");
  return format;
}

function texelOf(m: Machine, i: Instruction, components: number): Texel {
  const { b } = m;
  const typed = i.opcode.encoding === Encoding.Mtbuf;
  const place = placeOf(m, i, typed ? BufferWord.Addressing : BufferWord.Format);
  const { descriptor } = place;
  const layout = layoutOf(b, formatOf(m, i, place));
  const bytes = texelBytes(b, layout);
  const selectors = DST_SEL.slice(0, components).map((field, channel) =>
    typed ? ownSelector(b, layout, channel) : fieldOf(b, descriptor, field),
  );
  return { ...elementAt(m, place, bytes), layout, bytes, selectors, isBuffer: describesBuffer(b, descriptor) };
}

function loadDwords(m: Machine, texel: Texel, coherent: boolean): Value[] {
  const { b } = m;
  const dwords: Value[] = new Array(4).fill(b.constant(0));
  for (const { dword, bytes } of PIECES) {
    const enabled = b.both(texel.enabled, hasPiece(b, texel, dword, bytes));
    if (never(b, enabled)) continue;
    dwords[dword] = b.or(dwords[dword], m.load(access(Space.Global, bytes, coherent), enabled, texel.addressOf(dword)));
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

function load(m: Machine, i: Instruction, texel: Texel, part: Part): void {
  const { b } = m;
  const dwords = loadDwords(m, texel, i.has(Flag.Glc));
  const values = texel.selectors.map((selector) => componentOf(b, texel, dwords, selector));
  const written = b.both(m.exec(), texel.isBuffer);
  if (i.has(Flag.Lds)) {
    if (values.length > 1 || part !== Part.Whole) m.unsupported("lds needs a load of one whole component");
    else m.store(access(Space.Lds, 4), written, laneSlotInLds(m, i), values[0]);
    return;
  }
  const registers = writeComponents(m, { first: i.dst, part, kind: texel.layout.kind }, values, written);
  if (i.has(Flag.Tfe)) writeVgpr(m, i.dst + registers, b.constant(0), written);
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

function store(m: Machine, i: Instruction, texel: Texel, part: Part): void {
  const { b } = m;
  const from = { first: i.src0, part, kind: texel.layout.kind };
  const components = texel.selectors.map((_, index) => readComponent(m, from, index));
  const dwords = packDwords(b, texel, components);
  for (const { dword, bytes } of PIECES) {
    const enabled = b.both(texel.enabled, hasPiece(b, texel, dword, bytes));
    if (!never(b, enabled)) m.store(access(Space.Global, bytes), enabled, texel.addressOf(dword), dwords[dword]);
  }
}

export function formattedBuffer({ name }: Opcode): Handler {
  const components = name.length - name.lastIndexOf("_") - 1;
  const part = name.includes("_d16_hi_") ? Part.HighHalf : name.includes("_d16_") ? Part.LowHalf : Part.Whole;
  const transfer = name.includes("_load_") ? load : store;
  return (m, i) => transfer(m, i, texelOf(m, i, components), part);
}
