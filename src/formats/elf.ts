/** As much of 64-bit little-endian ELF as code objects and their host programs need. */

import { alignUp } from "../guest/addresses.js";
import { InputError } from "../isa/errors.js";
import { ByteReader } from "./byteReader.js";

export const enum SegmentType {
  Load = 1,
  Note = 4,
  ReadOnlyAfterRelocation = 0x6474e552,
}

const enum SectionType {
  Symbols = 2,
  Relocations = 4,
  NoBits = 8,
  DynamicSymbols = 11,
}

export interface Segment {
  readonly type: number;
  readonly executable: boolean;
  readonly address: number;
  readonly memorySize: number;
  readonly data: ByteReader;
}

export interface Section {
  readonly name: string;
  readonly type: number;
  readonly allocated: boolean;
  readonly executable: boolean;
  readonly address: number;
  readonly link: number;
  readonly data: ByteReader;
}

export interface ElfSymbol {
  readonly name: string;
  readonly isFunction: boolean;
  readonly defined: boolean;
  readonly value: number;
}

export interface Relocation {
  readonly address: number;
  readonly type: number;
  readonly symbol: ElfSymbol | undefined;
  readonly addend: number;
}

export interface Elf {
  readonly osAbi: number;
  readonly abiVersion: number;
  readonly type: number;
  readonly machine: number;
  readonly segments: readonly Segment[];
  readonly sections: readonly Section[];
}

const HEADER_BYTES = 64;
const SEGMENT_BYTES = 56;
const SECTION_BYTES = 64;
const SYMBOL_BYTES = 24;
const RELOCATION_BYTES = 24;
/** The section types REL, RELR and CREL, and Android's three packed ones. */
const OTHER_RELOCATIONS = [9, 19, 0x4000_0014, 0x6000_0001, 0x6000_0002, 0x6fff_ff00];

export function readElf(bytes: Uint8Array): Elf {
  const file = new ByteReader(bytes, "the file");
  const header = file.part(0, HEADER_BYTES, "the ELF header");
  if (header.u8(4) !== 2 || header.u8(5) !== 1) throw new InputError("not a 64-bit little-endian ELF file");
  const segments = file.entries(header.u64(32), header.u16(56), SEGMENT_BYTES, "the program headers");
  const sections = file.entries(header.u64(40), header.u16(60), SECTION_BYTES, "the section headers");
  const namesEntry: ByteReader | undefined = sections[header.u16(62)];
  const names = namesEntry && file.part(namesEntry.u64(24), namesEntry.u64(32), "the section names");
  return {
    osAbi: header.u8(7),
    abiVersion: header.u8(8),
    type: header.u16(16),
    machine: header.u16(18),
    segments: segments.map((entry, index) => readSegment(file, entry, index)),
    sections: sections.map((entry) => readSection(file, entry, names?.zeroTerminated(entry.u32(0)) ?? "")),
  };
}

function readSegment(file: ByteReader, entry: ByteReader, index: number): Segment {
  return {
    type: entry.u32(0),
    executable: (entry.u32(4) & 1) !== 0,
    address: entry.u64(16),
    memorySize: entry.u64(40),
    data: file.part(entry.u64(8), entry.u64(32), `segment ${index}`),
  };
}

function readSection(file: ByteReader, entry: ByteReader, name: string): Section {
  const type = entry.u32(4);
  const [offset, size] = type === SectionType.NoBits ? [0, 0] : [entry.u64(24), entry.u64(32)];
  return {
    name,
    type,
    allocated: (entry.u32(8) & 2) !== 0,
    executable: (entry.u32(8) & 4) !== 0,
    address: entry.u64(16),
    link: entry.u32(40),
    data: file.part(offset, size, `section ${name}`),
  };
}

export function entriesOf({ data, name }: Section, size: number): ByteReader[] {
  return data.entries(0, Math.floor(data.bytes.length / size), size, `section ${name}`);
}

function linkedTo(elf: Elf, { link, name }: Section): Section {
  if (link >= elf.sections.length) throw new InputError(`damaged: section ${name} links to a missing section`);
  return elf.sections[link];
}

function symbolsIn(elf: Elf, table: Section): ElfSymbol[] {
  const names = linkedTo(elf, table).data;
  return entriesOf(table, SYMBOL_BYTES).map((entry) => ({
    name: names.zeroTerminated(entry.u32(0)),
    isFunction: (entry.u8(4) & 15) === 2,
    defined: entry.u16(6) !== 0,
    value: entry.u64(8),
  }));
}

export function definedSymbols(elf: Elf): ElfSymbol[] {
  return elf.sections
    .filter(({ type }) => type === SectionType.Symbols || type === SectionType.DynamicSymbols)
    .flatMap((table) => symbolsIn(elf, table))
    .filter((symbol) => symbol.defined);
}

/** The relocations that are left for the loader. */
export function dynamicRelocations(elf: Elf): Relocation[] {
  const other = elf.sections.find(({ type, allocated }) => allocated && OTHER_RELOCATIONS.includes(type));
  if (other) {
    throw new InputError(`${other.name}: only RELA relocations are supported; link with -z rela, and don't pack them`);
  }
  return elf.sections
    .filter(({ type, allocated }) => type === SectionType.Relocations && allocated)
    .flatMap((table) => {
      const symbols = symbolsIn(elf, linkedTo(elf, table));
      return entriesOf(table, RELOCATION_BYTES).map((entry) => ({
        address: entry.u64(0),
        type: entry.u32(8),
        symbol: entry.u32(12) === 0 ? undefined : symbols[entry.u32(12)],
        addend: entry.i64(16),
      }));
    });
}

export function findNotes(elf: Elf, owner: string, type: number): Uint8Array[] {
  const notes: Uint8Array[] = [];
  for (const { data } of elf.segments.filter((segment) => segment.type === SegmentType.Note)) {
    for (let offset = 0; offset < data.bytes.length; ) {
      const start = offset + 12 + alignUp(data.u32(offset), 4);
      const size = data.u32(offset + 4);
      if (data.u32(offset + 8) === type && data.zeroTerminated(offset + 12) === owner) {
        notes.push(data.part(start, size, "a note").bytes);
      }
      offset = start + alignUp(size, 4);
    }
  }
  return notes;
}
