/** Where a code object's code lies and what points into it, and the object again after that code has closed up. */

import { decode } from "../isa/decode.js";
import { InputError } from "../isa/errors.js";
import { Instruction } from "../isa/instruction.js";
import type { Architecture } from "../isa/processor.js";
import { viewOf } from "./byteReader.js";
import { type CodeObject, entryOf, type Kernel } from "./codeObject.js";
import { entriesOf, type Section, SegmentType } from "./elf.js";

const PAGE_BYTES = 4096;
const ENTRY_BYTES = 24;
const RELATIVE_64 = 13;
const DATA_SYMBOL = 1;

const enum SectionType {
  Symbols = 2,
  Relocations = 4,
  DynamicSymbols = 11,
}

/** Where the fields lie that moving code changes. */
const Field = {
  Entry: 24,
  Segments: 32,
  Sections: 40,
  SegmentOffset: 8,
  SegmentFileSize: 32,
  SegmentMemorySize: 40,
  SegmentAlignment: 48,
  SectionOffset: 24,
  SectionSize: 32,
  SymbolValue: 8,
  SymbolSize: 16,
  Addend: 16,
  KernelEntry: 16,
  KernelRsrc1: 48,
} as const;

interface Range {
  readonly start: number;
  readonly end: number;
}

/** Where things are after the move. */
export interface Movement {
  moved(address: number): number;
  /** Where that which ended at `address` ends now. */
  endOf(address: number): number;
}

function rangeOf({ address, data }: Section): Range {
  return { start: address, end: address + data.bytes.length };
}

function codeSections({ elf }: CodeObject): Section[] {
  return elf.sections.filter(({ executable, allocated, data }) => executable && allocated && data.bytes.length > 0);
}

function symbolEntries({ elf }: CodeObject, tables: readonly Section[] = elf.sections): Uint8Array[] {
  return entryBytes(tables.filter(({ type }) => type === SectionType.Symbols || type === SectionType.DynamicSymbols));
}

function entryBytes(tables: readonly Section[]): Uint8Array[] {
  return tables.flatMap((table) => entriesOf(table, ENTRY_BYTES).map(({ bytes }) => bytes));
}

function read(bytes: Uint8Array, offset: number): number {
  return Number(viewOf(bytes).getBigInt64(offset, true));
}

export function codeRanges(object: CodeObject): Range[] {
  const ranges = codeSections(object).map(rangeOf);
  if (ranges.length === 0) throw new InputError("the code object has no section with code");
  if (ranges.some(({ start, end }) => start % 4 !== 0 || end > object.image.length)) {
    throw new InputError("damaged: a section of code lies outside the segments, or off a word boundary");
  }
  return ranges;
}

/** The places that symbols call data. */
export function dataRanges(object: CodeObject): Range[] {
  return symbolEntries(object)
    .filter((symbol) => (symbol[4] & 15) === DATA_SYMBOL)
    .map((symbol) => ({ start: read(symbol, Field.SymbolValue), size: read(symbol, Field.SymbolSize) }))
    .map(({ start, size }) => ({ start, end: start + Math.max(size, 1) }));
}

/** `s_waitcnt 0`, with which LLVM starts every function. */
const PROLOGUE = 0xbf8c_0000;
/** Zeros, `s_nop`, `s_endpgm`, `s_code_end` and a return. */
const BEFORE_FUNCTION = [0, 0xbf80_0000, 0xbf81_0000, 0xbf9f_0000, 0xbe80_201e];

/** Where functions seem to start. A stripped object has no symbols for its local ones. */
export function functionStarts(image: Uint8Array, { start, end }: Range): number[] {
  const view = viewOf(image);
  const starts: number[] = [];
  for (let pc = start; pc + 4 <= end; pc += 4) {
    const follows = pc === start || BEFORE_FUNCTION.includes(view.getUint32(pc - 4, true));
    if (follows && view.getUint32(pc, true) === PROLOGUE) starts.push(pc);
  }
  return starts;
}

/** How many SGPRs a GCN kernel's waves get. */
export function sgprsOf({ descriptor }: Kernel): number {
  return 8 * (((descriptor.u32(Field.KernelRsrc1) >> 6) & 15) + 1);
}

/** The bytes of the instructions in these ranges, less `s_nop`, `s_code_end` and zeros, which pad. */
export function instructionBytes(image: Uint8Array, ranges: readonly Range[], arch: Architecture): number {
  const words = new Int32Array(image.buffer, image.byteOffset, image.length >> 2);
  const instruction = new Instruction();
  let total = 0;
  for (const { start, end } of ranges) {
    for (let pc = start; pc + 4 <= end; ) {
      const decoded = words[pc >> 2] !== 0 && decode(words, pc, arch, instruction);
      if (decoded && instruction.opcode.name !== "s_nop" && instruction.opcode.name !== "s_code_end")
        total += instruction.size;
      pc += decoded ? instruction.size : 4;
    }
  }
  return total;
}

/** A copy of the file, with its fields found through the original's views. */
class Patcher {
  readonly bytes: Uint8Array;
  readonly segments: readonly Uint8Array[];
  readonly sections: readonly Uint8Array[];

  constructor(readonly object: CodeObject) {
    const { file, elf } = object;
    this.bytes = new Uint8Array(file);
    const table = (at: number, count: number, size: number): Uint8Array[] =>
      Array.from({ length: count }, (_, i) => file.subarray(read(file, at) + i * size));
    this.segments = table(Field.Segments, elf.segments.length, 56);
    this.sections = table(Field.Sections, elf.sections.length, 64);
  }

  offsetOf(part: Uint8Array): number {
    return part.byteOffset - this.object.file.byteOffset;
  }

  update(part: Uint8Array, field: number, change: (value: number) => number): void {
    const at = this.offsetOf(part) + field;
    const value = read(this.bytes, at);
    if (change(value) !== value) viewOf(this.bytes).setBigInt64(at, BigInt(change(value)), true);
  }

  /** The original's bytes that are loaded at an address. */
  loadedAt(address: number): Uint8Array {
    const segment = this.object.elf.segments.find(
      ({ type, address: start, data }) =>
        type === SegmentType.Load && address >= start && address + 64 <= start + data.bytes.length,
    );
    if (!segment) throw new InputError("damaged: a kernel descriptor lies outside the file");
    return segment.data.bytes.subarray(address - segment.address);
  }
}

function movePointers(patcher: Patcher, kernels: readonly Kernel[], movement: Movement): void {
  const { object } = patcher;
  const { file, elf } = object;
  const isCode = (address: number): boolean =>
    codeRanges(object).some(({ start, end }) => address >= start && address <= end);
  patcher.update(file, Field.Entry, (entry) => movement.moved(entry));

  const codeIndices = codeSections(object).map((section) => elf.sections.indexOf(section));
  for (const symbol of symbolEntries(object)) {
    if (!codeIndices.includes(viewOf(symbol).getUint16(6, true))) continue;
    const value = read(symbol, Field.SymbolValue);
    patcher.update(symbol, Field.SymbolValue, () => movement.moved(value));
    patcher.update(symbol, Field.SymbolSize, (size) => size && movement.endOf(value + size) - movement.moved(value));
  }

  for (const table of elf.sections.filter(({ type, allocated }) => type === SectionType.Relocations && allocated)) {
    const symbols = symbolEntries(object, [elf.sections[table.link]]);
    for (const relocation of entryBytes([table])) {
      const [type, index] = [8, 12].map((field) => viewOf(relocation).getUint32(field, true));
      const base = type === RELATIVE_64 || !symbols[index] ? 0 : read(symbols[index], Field.SymbolValue);
      const addendOf = (addend: number): number =>
        movement.moved(base + addend) - (isCode(base) ? movement.moved(base) : base);
      patcher.update(relocation, Field.Addend, addendOf);
    }
  }

  for (const kernel of kernels) {
    const address = movement.moved(kernel.descriptorAddress);
    const section = codeSections(object).find((code) => address >= code.address && address < rangeOf(code).end);
    const descriptor = section?.data.bytes.subarray(address - section.address) ?? patcher.loadedAt(address);
    patcher.update(descriptor, Field.KernelEntry, () => movement.moved(entryOf(kernel)) - address);
  }
}

/** Cuts out as much of a gap as leaves every segment's offset congruent to its address. */
function withoutGap(patcher: Patcher, gap: Range): Uint8Array {
  const { bytes, segments, sections, object } = patcher;
  const unit = Math.max(PAGE_BYTES, ...segments.map((header) => read(header, Field.SegmentAlignment)));
  const cut = Math.floor((gap.end - gap.start) / unit) * unit;
  const shift = (offset: number): number => (offset >= gap.end ? offset - cut : offset);
  for (const header of segments) patcher.update(header, Field.SegmentOffset, shift);
  for (const header of sections) patcher.update(header, Field.SectionOffset, shift);
  for (const field of [Field.Segments, Field.Sections]) patcher.update(object.file, field, shift);
  return bytes.copyWithin(gap.end - cut, gap.end).slice(0, bytes.length - cut);
}

/** The file with the code of `image`. All but the code keeps its address, and the metadata stays as it is. */
export function withMovedCode(
  object: CodeObject,
  kernels: readonly Kernel[],
  image: Uint8Array,
  movement: Movement,
): Uint8Array {
  const { elf } = object;
  const patcher = new Patcher(object);
  const code = codeSections(object);
  for (const section of elf.sections.filter(({ allocated, data }) => allocated && data.bytes.length > 0)) {
    // Jump tables may lie in any section.
    const { start, end } = rangeOf(section);
    patcher.bytes.set(image.subarray(start, end), patcher.offsetOf(section.data.bytes));
  }
  movePointers(patcher, kernels, movement);

  let gap: Range = { start: 0, end: 0 };
  for (const section of code) {
    const { end } = rangeOf(section);
    const freed = end - movement.endOf(end);
    const offset = patcher.offsetOf(section.data.bytes) + section.data.bytes.length;
    patcher.update(patcher.sections[elf.sections.indexOf(section)], Field.SectionSize, (size) => size - freed);
    for (const [index, { type, address, memorySize }] of elf.segments.entries()) {
      if (type !== SegmentType.Load || address + memorySize !== end) continue;
      for (const field of [Field.SegmentFileSize, Field.SegmentMemorySize]) {
        patcher.update(patcher.segments[index], field, (size) => size - freed);
      }
      gap = { start: offset - freed, end: offset };
    }
  }
  return withoutGap(patcher, gap);
}
