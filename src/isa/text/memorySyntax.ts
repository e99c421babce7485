/** SMEM, DS, the FLAT kinds and buffers. */
import { Flag, type Instruction } from "../instruction.js";
import { Encoding, hasTrait, Immediate, type Opcode, registerCount, Trait } from "../opcode.js";
import { Operand } from "../operand.js";
import { type Architecture, isGcn } from "../processor.js";
import { addressCount, baseCount, dataCount } from "../widths.js";
import { bufferFormat, DEFAULT_FORMAT } from "./bufferFormats.js";
import { hex, smallDecimal } from "./constants.js";
import { registers, scalarOffset, Takes } from "./operands.js";
import { parseRegister } from "./registers.js";
import { swizzleOffset } from "./swizzle.js";
import { flag, type Modifier, named, numeric, type Reader, type Slot, type Syntax, those } from "./syntax.js";

export const GLC = flag("glc", Flag.Glc);
export const SLC = flag("slc", Flag.Slc);
export const DLC = flag("dlc", Flag.Dlc);
export const TFE = flag("tfe", Flag.Tfe);
const LDS = flag("lds", Flag.Lds);

/** The one operand that is loaded into, stored from, or both. */
export function dataSlot(opcode: Opcode, takes: number, arch: Architecture): Slot | false {
  if (opcode.src0 !== "none") return registers("src0", takes, dataCount, arch);
  return opcode.dst !== "none" && registers("dst", takes, dataCount, arch);
}

function vgprs(opcode: Opcode, field: "dst" | "src0" | "src1", arch: Architecture): Slot | false {
  return opcode[field] !== "none" && registers(field, Takes.Vgpr, registerCount(opcode[field], arch.wave), arch);
}

/** Whether a load can put its data in LDS instead of a register. */
export function canLoadToLds({ name }: Opcode): boolean {
  return /^(buffer|global|scratch)_load_([us]byte|[us]short|dword|format_x)$/.test(name);
}

function signedHex(value: number): string {
  return value < 0 ? `-${hex(-value)}` : hex(value);
}

const PROBE_MODE: Slot = {
  print: ({ immediate }) => smallDecimal(immediate),
  parse(reader: Reader): void {
    reader.instruction.immediate = reader.integer(0, 127, "the mode");
  },
};

export function scalarMemorySyntax(opcode: Opcode, arch: Architecture, brief: boolean): Syntax {
  const data = opcode.immediate === Immediate.None ? dataSlot(opcode, Takes.Sgpr, arch) : PROBE_MODE;
  if (hasTrait(opcode, Trait.NoAddress)) return { operands: those(data), modifiers: [] };

  const gcn = isGcn(arch);
  const unit = gcn ? 4 : 1;
  const low = gcn || hasTrait(opcode, Trait.Descriptor) ? 0 : -0x100000;
  const high = gcn ? 0xffffffff : 0xfffff;
  const register = registers("soffset", Takes.ScalarRegister, 1, arch);
  const offset: Slot = {
    print: (instruction) =>
      instruction.soffset === Operand.Null && (gcn || instruction.offset !== 0)
        ? signedHex(instruction.offset / unit)
        : register.print(instruction),
    parse(reader: Reader): void {
      const column = reader.position;
      if (parseRegister(reader, gcn)) {
        reader.moveTo(column);
        register.parse(reader);
      } else {
        reader.instruction.offset = reader.integer(low, high, "the offset") * unit;
      }
    },
  };
  const extraOffset = named(
    "offset",
    (instruction) => (instruction.soffset !== Operand.Null && instruction.offset ? signedHex(instruction.offset) : ""),
    (reader, instruction) => {
      if (instruction.offset !== 0) reader.fail("there are two constant offsets");
      instruction.offset = reader.integer(low, high, "offset");
    },
  );
  const transfers = opcode.dst !== "none" || opcode.src0 !== "none";
  return {
    operands: those(data, registers("base", Takes.Sgpr | Takes.Exec, baseCount, arch), !brief && offset),
    modifiers: gcn ? [] : those(extraOffset, transfers && GLC, transfers && DLC),
    start(instruction: Instruction): void {
      instruction.soffset = Operand.Null;
    },
  };
}

function offsetByte(index: number): Modifier {
  const name = `offset${index}`;
  return named(
    name,
    ({ offset }) => String((offset >> (8 * index)) & 0xff || ""),
    (reader, instruction) => {
      instruction.offset |= reader.integer(0, 0xff, name) << (8 * index);
    },
  );
}

export function dataShareSyntax(opcode: Opcode, arch: Architecture): Syntax {
  if (opcode.name === "ds_nop") return { operands: [], modifiers: [] };
  const offset = opcode.name === "ds_swizzle_b32" ? swizzleOffset(isGcn(arch)) : numeric("offset", "offset", 0, 0xffff);
  return {
    operands: those(
      vgprs(opcode, "dst", arch),
      !hasTrait(opcode, Trait.NoAddress) && registers("address", Takes.Vgpr, 1, arch),
      vgprs(opcode, "src0", arch),
      vgprs(opcode, "src1", arch),
    ),
    modifiers: those(
      ...(hasTrait(opcode, Trait.TwoOffsets) ? [offsetByte(0), offsetByte(1)] : [offset]),
      !opcode.name.includes("permute") && flag("gds", Flag.Gds),
    ),
    start(instruction: Instruction): void {
      if (hasTrait(opcode, Trait.GdsOnly)) instruction.flags = Flag.Gds;
    },
  };
}

function brokenFlatRule(instruction: Instruction, arch: Architecture, brief: boolean): string | undefined {
  const { opcode, address, base } = instruction;
  if (hasTrait(opcode, Trait.Atomic) && brief === instruction.has(Flag.Glc)) {
    return "an atomic has a destination exactly when it has glc";
  }
  if (brief && !hasTrait(opcode, Trait.Atomic) && !instruction.has(Flag.Lds)) return "the destination is missing";
  if (opcode.encoding !== Encoding.Scratch) return undefined;
  if (base === Operand.ExecHi) return "exec_hi can't be the address";
  if (address !== Operand.None && base !== Operand.None) return "one of the two addresses must be off";
  const neither = address === Operand.None && base === Operand.None;
  return neither && arch.processor.family !== "gfx10.3" ? "only one of the two addresses may be off" : undefined;
}

export function flatSyntax(opcode: Opcode, arch: Architecture, brief: boolean): Syntax {
  const gcn = isGcn(arch);
  const generic = opcode.encoding === Encoding.Flat;
  const baseTakes = opcode.encoding === Encoding.Scratch ? Takes.ScalarRegister : Takes.Sgpr;
  const addressTakes = Takes.Vgpr | (opcode.encoding === Encoding.Scratch ? Takes.Off : 0);
  return {
    operands: those(
      !brief && vgprs(opcode, "dst", arch),
      !hasTrait(opcode, Trait.NoAddress) && registers("address", addressTakes, addressCount, arch),
      vgprs(opcode, "src0", arch),
      !generic && registers("base", baseTakes | Takes.Off, baseCount, arch),
    ),
    modifiers: those(
      !gcn && numeric("offset", "offset", generic ? 0 : -2048, 2047),
      GLC,
      SLC,
      !gcn && DLC,
      brief && canLoadToLds(opcode) && LDS,
    ),
    check: (instruction) => brokenFlatRule(instruction, arch, brief),
  };
}

function brokenBufferRule(instruction: Instruction, brief: boolean): string | undefined {
  const indexed = instruction.has(Flag.Offen | Flag.Idxen);
  if (brief && !instruction.has(Flag.Lds)) return "the destination is missing";
  if (indexed && instruction.has(Flag.Addr64)) return "addr64 goes with neither offen nor idxen";
  const needsAddress = indexed || instruction.has(Flag.Addr64);
  if (needsAddress === (instruction.address !== Operand.None)) return undefined;
  return needsAddress ? "offen and idxen need an address register" : "an address register needs offen or idxen";
}

export function bufferSyntax(opcode: Opcode, arch: Architecture, brief: boolean): Syntax {
  if (hasTrait(opcode, Trait.NoAddress)) return { operands: [], modifiers: [] };
  const gcn = isGcn(arch);
  const typed = opcode.encoding === Encoding.Mtbuf;
  return {
    operands: those(
      !brief && dataSlot(opcode, Takes.Vgpr, arch),
      registers("address", Takes.Vgpr | Takes.Off, addressCount, arch),
      registers("base", Takes.Sgpr, 4, arch),
      scalarOffset(arch),
    ),
    modifiers: those(
      typed && bufferFormat(gcn),
      flag("idxen", Flag.Idxen),
      flag("offen", Flag.Offen),
      gcn && flag("addr64", Flag.Addr64),
      numeric("offset", "offset", 0, 4095),
      GLC,
      SLC,
      !gcn && !hasTrait(opcode, Trait.Atomic) && DLC,
      brief && LDS,
      !brief && !typed && opcode.src0 === "none" && TFE,
    ),
    start(instruction: Instruction): void {
      if (typed) instruction.format = DEFAULT_FORMAT;
    },
    check: (instruction) => brokenBufferRule(instruction, brief),
  };
}
