/** The AGC header that describes a PS5 shader: its type, and the registers that launch it. */

import { isSet } from "../../guest/stageRegisters.js";
import { MAX_ATTRIBUTES } from "../../guest/stages.js";
import { InputError } from "../../isa/errors.js";
import { ByteReader, startsWith } from "../byteReader.js";
import type { Dump } from "../contents.js";
import type { Facts } from "./facts.js";

const MAGIC = "1234";
const VERSION = 0x18;
const FIXED_BYTES = 0x5d;

const enum Field {
  Version = 0x04,
  Code = 0x10,
  ContextRegisters = 0x18,
  ShaderRegisters = 0x20,
  HeaderBytes = 0x40,
  CodeBytes = 0x44,
  Type = 0x5a,
  ContextRegisterCount = 0x5b,
  ShaderRegisterCount = 0x5c,
}

/** By the header's type. The hardware's GS stage runs NGG vertex shaders too; its halves are merged stages. */
const STAGES: readonly Dump["stage"][] = [
  ...(["compute", "pixel", "vertex", "hull"] as const),
  ...(["export", "local", "geometry", "hull", "fetch"] as const),
];

/** By their offsets in dwords, from 0xb000 and from 0x28000. */
const SHADER_REGISTERS: Readonly<Record<number, string>> = {
  10: "SPI_SHADER_PGM_RSRC1_PS",
  11: "SPI_SHADER_PGM_RSRC2_PS",
  74: "SPI_SHADER_PGM_RSRC1_VS",
  75: "SPI_SHADER_PGM_RSRC2_VS",
  138: "SPI_SHADER_PGM_RSRC1_GS",
  139: "SPI_SHADER_PGM_RSRC2_GS",
  512: "COMPUTE_DISPATCH_INITIATOR",
  519: "COMPUTE_NUM_THREAD_X",
  520: "COMPUTE_NUM_THREAD_Y",
  521: "COMPUTE_NUM_THREAD_Z",
  530: "COMPUTE_PGM_RSRC1",
  531: "COMPUTE_PGM_RSRC2",
  536: "COMPUTE_TMPRING_SIZE",
  552: "COMPUTE_PGM_RSRC3",
};
const CONTEXT_REGISTERS: Readonly<Record<number, string>> = {
  ...Object.fromEntries(Array.from({ length: MAX_ATTRIBUTES }, (_, n) => [401 + n, `SPI_PS_INPUT_CNTL_${n}`])),
  435: "SPI_PS_INPUT_ENA",
  436: "SPI_PS_INPUT_ADDR",
  438: "SPI_PS_IN_CONTROL",
  440: "SPI_BARYC_CNTL",
  442: "SPI_TMPRING_SIZE",
  452: "SPI_SHADER_Z_FORMAT",
  453: "SPI_SHADER_COL_FORMAT",
  515: "DB_SHADER_CONTROL",
  519: "PA_CL_VS_OUT_CNTL",
  725: "VGT_SHADER_STAGES_EN",
};

/** The register and its bit that ask for waves of 32. */
const WAVE32_BITS: Partial<Record<Dump["stage"], readonly [string, number]>> = {
  compute: ["COMPUTE_DISPATCH_INITIATOR", 15],
  pixel: ["SPI_PS_IN_CONTROL", 15],
  vertex: ["VGT_SHADER_STAGES_EN", 22],
};

/** The magic is an instruction too, but a small version after it isn't one that code would have. */
export function isAgcHeader(bytes: Uint8Array): boolean {
  return startsWith(bytes, MAGIC) && bytes.subarray(Field.Version + 1, Field.Version + 4).every((byte) => byte === 0);
}

/** A pointer counts from its own field. */
function pointerAt(file: ByteReader, field: Field): number | undefined {
  const distance = file.i64(field);
  return distance === 0 ? undefined : field + distance;
}

function registersAt(file: ByteReader, field: Field, count: Field, names: Record<number, string>): [string, number][] {
  const start = pointerAt(file, field);
  if (start === undefined) return [];
  return file
    .entries(start, file.u8(count), 8, "a list of registers")
    .flatMap((entry): [string, number][] => (entry.u32(0) in names ? [[names[entry.u32(0)], entry.u32(4)]] : []));
}

/** The code is where the header points, or else right after the header, if the file holds it at all. */
function codeIn(file: ByteReader): Uint8Array | undefined {
  const length = file.u32(Field.CodeBytes);
  const end = file.u32(Field.HeaderBytes);
  const start = pointerAt(file, Field.Code) ?? (end < file.bytes.length ? end : undefined);
  return start === undefined ? undefined : file.part(start, length, "the code").bytes;
}

export function readAgcHeader(bytes: Uint8Array): { readonly facts: Facts; code(): Uint8Array | undefined } {
  if (!isAgcHeader(bytes)) throw new InputError(`not an AGC header: it doesn't start with "${MAGIC}" and a version`);
  const file = new ByteReader(bytes, "the file");
  const version = file.part(0, FIXED_BYTES, "the AGC header").u32(Field.Version);
  if (version !== VERSION) throw new InputError(`AGC headers of version ${version} aren't supported, only ${VERSION}`);
  const stage: Dump["stage"] | undefined = STAGES[file.u8(Field.Type)];
  if (!stage) throw new InputError(`damaged: the AGC header's type is ${file.u8(Field.Type)}, but types are 0 to 8`);

  const registers: Dump["registers"] = Object.fromEntries([
    ...registersAt(file, Field.ShaderRegisters, Field.ShaderRegisterCount, SHADER_REGISTERS),
    ...registersAt(file, Field.ContextRegisters, Field.ContextRegisterCount, CONTEXT_REGISTERS),
  ]);
  const [waveRegister, bit] = WAVE32_BITS[stage] ?? ["", 0];
  const waveBits = registers[waveRegister];
  const [x, y, z] = ["X", "Y", "Z"].map((axis) => (registers[`COMPUTE_NUM_THREAD_${axis}`] ?? 0) & 0xffff);
  const facts: Facts = {
    arch: "gfx1013",
    stage,
    registers,
    wave: waveBits === undefined ? undefined : isSet(waveBits, bit) ? 32 : 64,
    workgroupSize: x > 0 ? [x, y || 1, z || 1] : undefined,
  };
  return { facts, code: () => codeIn(file) };
}
