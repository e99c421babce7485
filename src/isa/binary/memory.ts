/** The encodings that reach outside the wave: SMEM (GCN's SMRD), DS, FLAT, MUBUF, MTBUF, MIMG and EXP. */
import { imageAddressCount } from "../image.js";
import { Flag, type Instruction } from "../instruction.js";
import { Encoding, hasTrait, Immediate, Trait } from "../opcode.js";
import type { InstructionSet, Placement } from "../opcodes.js";
import { Operand } from "../operand.js";
import { bits, type FlagLayout, field, readFlags, signedBits, vgprAt, writeFlags } from "./fields.js";

/** The top six bits. SMRD's last bit belongs to its opcode. */
export const enum MemoryPrefix {
  Smrd = 0x30,
  SmrdHigh = 0x31,
  Ds = 0x36,
  Flat = 0x37,
  Mubuf = 0x38,
  Mtbuf = 0x3a,
  Mimg = 0x3c,
  Smem = 0x3d,
  Exp = 0x3e,
}

// biome-ignore-start format: a layout reads best on one line
const SMEM_FLAGS: FlagLayout = [
  [Flag.Dlc, 14],
  [Flag.Glc, 16],
];
const GCN_FLAT_FLAGS: FlagLayout = [
  [Flag.Glc, 16],
  [Flag.Slc, 17],
];
const FLAT_FLAGS: FlagLayout = [...GCN_FLAT_FLAGS, [Flag.Dlc, 12], [Flag.Lds, 13]];
const GCN_BUFFER_FLAGS: FlagLayout = [
  [Flag.Offen, 12],
  [Flag.Idxen, 13],
  [Flag.Glc, 14],
  [Flag.Addr64, 15],
];
const BUFFER_FLAGS: FlagLayout = [
  [Flag.Offen, 12],
  [Flag.Idxen, 13],
  [Flag.Glc, 14],
  [Flag.Dlc, 15],
];
const BUFFER_SECOND_FLAGS: FlagLayout = [
  [Flag.Slc, 22],
  [Flag.Tfe, 23],
];
const COMMON_IMAGE_FLAGS: FlagLayout = [
  [Flag.Unorm, 12],
  [Flag.Glc, 13],
  [Flag.R128, 15],
  [Flag.Tfe, 16],
  [Flag.Lwe, 17],
  [Flag.Slc, 25],
];
const GCN_IMAGE_FLAGS: FlagLayout = [...COMMON_IMAGE_FLAGS, [Flag.Da, 14]];
const IMAGE_FLAGS: FlagLayout = [...COMMON_IMAGE_FLAGS, [Flag.Dlc, 7]];
const IMAGE_SECOND_FLAGS: FlagLayout = [
  [Flag.A16, 30],
  [Flag.D16, 31],
];
const EXPORT_FLAGS: FlagLayout = [
  [Flag.Compressed, 10],
  [Flag.Done, 11],
  [Flag.ValidMask, 12],
];
// biome-ignore-end format: a layout reads best on one line

/** Sets `dst` and `src0`, as far as the opcode has them. The flags must be known. */
function setData(into: Instruction, loaded: number, stored: number): void {
  const { opcode } = into;
  const returns = hasTrait(opcode, Trait.Atomic) ? into.has(Flag.Glc) : !into.has(Flag.Lds);
  if (opcode.dst !== "none" && returns) into.dst = loaded;
  if (opcode.src0 !== "none") into.src0 = stored;
}

/** For the encodings that load and store through one field. */
function dataField({ dst, src0 }: Instruction): number {
  return field(src0 === Operand.None ? dst : src0, 8);
}

export function decodeSmem(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Smem, bits(word, 18, 8));
  if (!opcode) return false;
  into.reset(opcode, 8);
  into.flags = readFlags(word, SMEM_FLAGS);
  const data = bits(word, 6, 7);
  setData(into, data, data);
  if (opcode.immediate !== Immediate.None) into.immediate = data;
  if (hasTrait(opcode, Trait.NoAddress)) return true;
  into.base = bits(word, 0, 6) * 2;
  into.offset = signedBits(next, 21);
  into.soffset = next >>> 25;
  return true;
}

export function encodeSmem(instruction: Instruction, { number }: Placement): number[] {
  const { base, soffset, offset, immediate } = instruction;
  const operands = ((dataField(instruction) | immediate) << 6) | (field(base, 7) >> 1);
  return [
    (MemoryPrefix.Smem << 26) | (number << 18) | writeFlags(instruction, SMEM_FLAGS) | operands,
    (field(soffset, 7) << 25) | (offset & 0x1fffff),
  ];
}

/** SMRD counts its constant offsets in words. */
export function decodeSmrd(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Smem, bits(word, 22, 5));
  if (!opcode) return false;
  into.reset(opcode, 4);
  setData(into, bits(word, 15, 7), Operand.None);
  if (hasTrait(opcode, Trait.NoAddress)) return true;
  into.base = bits(word, 9, 6) * 2;
  into.soffset = Operand.Null;
  const offset = word & 0xff;
  if (bits(word, 8, 1)) {
    into.offset = offset * 4;
  } else if (offset === Operand.Literal) {
    into.offset = (next >>> 0) * 4;
    into.size = 8;
  } else {
    into.soffset = offset;
    return offset !== Operand.Null;
  }
  return true;
}

export function encodeSmrd({ dst, base, soffset, offset }: Instruction, { number }: Placement): number[] {
  const word = (MemoryPrefix.Smrd << 26) | (number << 22) | (field(dst, 7) << 15) | (field(base, 7) << 8);
  if (soffset !== Operand.Null) return [word | field(soffset, 8)];
  const words = offset / 4;
  return words <= 0xff ? [word | 0x100 | words] : [word | Operand.Literal, words | 0];
}

export function decodeDs(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Ds, bits(word, 18, 8));
  if (!opcode) return false;
  into.reset(opcode, 8);
  if (bits(word, 17, 1)) into.flags = Flag.Gds;
  into.offset = word & 0xffff;
  if (!hasTrait(opcode, Trait.NoAddress)) into.address = vgprAt(next, 0);
  // The wave-sync instructions keep their data in the address field.
  setData(into, vgprAt(next, 24), vgprAt(next, hasTrait(opcode, Trait.GdsOnly) ? 0 : 8));
  if (opcode.src1 !== "none") into.src1 = vgprAt(next, 16);
  return true;
}

export function encodeDs(instruction: Instruction, { opcode, number }: Placement): number[] {
  const { dst, address, src0, src1, offset } = instruction;
  const data = (field(src0, 8) << (hasTrait(opcode, Trait.GdsOnly) ? 0 : 8)) | (field(src1, 8) << 16);
  return [
    (MemoryPrefix.Ds << 26) | (number << 18) | (instruction.has(Flag.Gds) ? 1 << 17 : 0) | offset,
    field(address, 8) | data | (field(dst, 8) << 24),
  ];
}

const SEGMENTS = [Encoding.Flat, Encoding.Scratch, Encoding.Global];

/** In a scratch instruction's `saddr`: the offset is the whole address. */
const NO_SCRATCH_ADDRESS = Operand.ExecHi;

export function decodeFlat(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const segment = set.gcn ? 0 : bits(word, 14, 2);
  const opcode = segment < SEGMENTS.length ? set.numbered(SEGMENTS[segment], bits(word, 18, 7)) : undefined;
  if (!opcode) return false;
  into.reset(opcode, 8);
  into.flags = readFlags(word, set.gcn ? GCN_FLAT_FLAGS : FLAT_FLAGS);
  setData(into, vgprAt(next, 24), vgprAt(next, 8));
  if (!hasTrait(opcode, Trait.NoAddress)) into.address = vgprAt(next, 0);
  if (opcode.encoding === Encoding.Flat) {
    if (!set.gcn) into.offset = bits(word, 0, 11);
    return true;
  }
  into.offset = signedBits(word, 12);
  const base = bits(next, 16, 7);
  if (base === Operand.Null) return true;
  if (opcode.encoding === Encoding.Scratch) into.address = Operand.None;
  if (opcode.encoding === Encoding.Global || base !== NO_SCRATCH_ADDRESS) into.base = base;
  return true;
}

export function encodeFlat(instruction: Instruction, { encoding, number }: Placement, gcn: boolean): number[] {
  const { dst, address, src0, base, offset } = instruction;
  const noBase = encoding === Encoding.Scratch && address === Operand.None ? NO_SCRATCH_ADDRESS : Operand.Null;
  const saddr = gcn ? 0 : base === Operand.None ? noBase : base;
  const flags = writeFlags(instruction, FLAT_FLAGS);
  return [
    (MemoryPrefix.Flat << 26) | (number << 18) | flags | (SEGMENTS.indexOf(encoding) << 14) | (offset & 0xfff),
    field(address, 8) | (field(src0, 8) << 8) | (saddr << 16) | (field(dst, 8) << 24),
  ];
}

export function decodeBuffer(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const typed = word >>> 26 === MemoryPrefix.Mtbuf;
  const opcode = typed
    ? set.numbered(Encoding.Mtbuf, bits(word, 16, 3) | (set.gcn ? 0 : bits(next, 21, 1) << 3))
    : set.numbered(Encoding.Mubuf, bits(word, 18, set.gcn ? 7 : 8));
  if (!opcode) return false;
  into.reset(opcode, 8);
  if (hasTrait(opcode, Trait.NoAddress)) return true;
  into.flags = readFlags(word, set.gcn ? GCN_BUFFER_FLAGS : BUFFER_FLAGS) | readFlags(next, BUFFER_SECOND_FLAGS);
  if (typed) into.format = bits(word, 19, 7);
  else if (bits(word, 16, 1)) into.flags |= Flag.Lds;
  setData(into, vgprAt(next, 8), vgprAt(next, 8));
  if (into.has(Flag.Offen | Flag.Idxen | Flag.Addr64)) into.address = vgprAt(next, 0);
  into.base = bits(next, 16, 5) * 4;
  into.soffset = next >>> 24;
  into.offset = word & 0xfff;
  return into.soffset !== Operand.Literal;
}

export function encodeBuffer(instruction: Instruction, { encoding, number }: Placement, gcn: boolean): number[] {
  const { address, base, soffset, offset, format } = instruction;
  const word = writeFlags(instruction, gcn ? GCN_BUFFER_FLAGS : BUFFER_FLAGS) | offset;
  const operands =
    field(address, 8) | (dataField(instruction) << 8) | (field(base, 7) << 14) | (field(soffset, 8) << 24);
  const next = writeFlags(instruction, BUFFER_SECOND_FLAGS) | operands;
  if (encoding === Encoding.Mtbuf) {
    return [(MemoryPrefix.Mtbuf << 26) | (format << 19) | ((number & 7) << 16) | word, next | ((number >> 3) << 21)];
  }
  return [(MemoryPrefix.Mubuf << 26) | (number << 18) | (instruction.has(Flag.Lds) ? 1 << 16 : 0) | word, next];
}

export function decodeImage(words: Int32Array, index: number, set: InstructionSet, into: Instruction): boolean {
  const word = words[index];
  const opcode = set.numbered(Encoding.Mimg, bits(word, 18, 7) | (set.gcn ? 0 : (word & 1) << 7));
  const addressWords = set.gcn ? 0 : bits(word, 1, 2);
  if (!opcode || index + 2 + addressWords > words.length) return false;
  const next = words[index + 1];
  into.reset(opcode, 8 + 4 * addressWords);
  if (set.gcn) {
    into.flags = readFlags(word, GCN_IMAGE_FLAGS);
  } else {
    into.flags = readFlags(word, IMAGE_FLAGS) | readFlags(next, IMAGE_SECOND_FLAGS);
    into.dim = bits(word, 3, 3);
  }
  into.channels = bits(word, 8, 4);
  setData(into, vgprAt(next, 8), vgprAt(next, 8));
  into.address = vgprAt(next, 0);
  into.base = bits(next, 16, 5) * 4;
  if (hasTrait(opcode, Trait.Sampler)) into.sampler = bits(next, 21, 5) * 4;
  if (addressWords > 0) {
    const count = Math.min(imageAddressCount(into), 1 + 4 * addressWords);
    into.registers.push(into.address);
    for (let i = 0; i < count - 1; i++) into.registers.push(vgprAt(words[index + 2 + (i >> 2)], (i & 3) * 8));
  }
  return true;
}

export function encodeImage(instruction: Instruction, { number }: Placement, gcn: boolean): number[] {
  const { address, base, sampler, channels, dim, registers } = instruction;
  const addressWords: number[] = [];
  registers.slice(1).forEach((register, i) => {
    addressWords[i >> 2] = (addressWords[i >> 2] ?? 0) | (field(register, 8) << ((i & 3) * 8));
  });
  const shape = (channels << 8) | (dim << 3) | (addressWords.length << 1);
  const flags = writeFlags(instruction, gcn ? GCN_IMAGE_FLAGS : IMAGE_FLAGS);
  const descriptors = (field(base, 7) << 14) | (field(sampler, 7) << 19);
  return [
    (MemoryPrefix.Mimg << 26) | ((number & 0x7f) << 18) | (number >> 7) | flags | shape,
    field(address, 8) | (dataField(instruction) << 8) | descriptors | writeFlags(instruction, IMAGE_SECOND_FLAGS),
    ...addressWords,
  ];
}

export function decodeExport(word: number, next: number, set: InstructionSet, into: Instruction): boolean {
  const opcode = set.numbered(Encoding.Exp, 0);
  if (!opcode) return false;
  into.reset(opcode, 8);
  into.flags = readFlags(word, EXPORT_FLAGS);
  into.channels = word & 0xf;
  into.target = bits(word, 4, 6);
  for (let low = 0; low < 32; low += 8) into.registers.push(vgprAt(next, low));
  return true;
}

export function encodeExport(instruction: Instruction): number[] {
  const { target, channels, registers } = instruction;
  return [
    (MemoryPrefix.Exp << 26) | writeFlags(instruction, EXPORT_FLAGS) | (target << 4) | channels,
    registers.reduce((word, register, i) => word | (field(register, 8) << (8 * i)), 0),
  ];
}
