/** Finds code objects in the containers that HIP programs use: offload bundles, compressed or not, and host ELFs. */

import { decompress } from "fzstd";
import { InputError } from "../isa/errors.js";
import { PROCESSORS } from "../isa/processor.js";
import { ByteReader, startsWith } from "./byteReader.js";
import { readElf } from "./elf.js";
import { isBundle, isElf, PLAIN_MAGIC } from "./kinds.js";

const EM_AMDGPU = 224;
const ZSTD = 1;
const MAX_BUNDLE_BYTES = 2 ** 31;

export interface BundleEntry {
  /** Undefined for a bare code object, which names its processor itself. */
  readonly processor: string | undefined;
  readonly bytes: Uint8Array;
}

interface Bundle {
  readonly entries: readonly BundleEntry[];
  /** How many bytes it takes up. */
  readonly size: number;
}

/** The processor in a target such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. */
export function processorOfTarget(target: string): string | undefined {
  return /amdgcn-.*?-(gfx[\w-]+)/.exec(target)?.[1];
}

export function processorsOf(entries: readonly BundleEntry[]): string[] {
  return [...new Set(entries.flatMap(({ processor }) => processor ?? []))];
}

export function isKnownProcessor(name: string): boolean {
  return PROCESSORS.some((processor) => processor.name === name);
}

export function findCodeObjects(bytes: Uint8Array): BundleEntry[] {
  if (isBundle(bytes)) return readBundles(bytes);
  if (!isElf(bytes)) {
    const found = bytes.length === 0 ? "it is empty" : "it starts as neither an ELF file nor an offload bundle";
    throw new InputError(`not a code object: ${found}`);
  }
  const elf = readElf(bytes);
  if (elf.machine === EM_AMDGPU) return [{ processor: undefined, bytes }];
  const fatBinary = elf.sections.find(({ name }) => name === ".hip_fatbin");
  if (fatBinary) return readBundles(fatBinary.data.bytes);
  throw new InputError(
    `not a code object: it is an ELF file for machine ${elf.machine}, not for an AMD GPU, and has no .hip_fatbin section`,
  );
}

/** A program holds one bundle for each of its source files, with zeros between them. */
function readBundles(bytes: Uint8Array): BundleEntry[] {
  const entries: BundleEntry[] = [];
  let room = MAX_BUNDLE_BYTES;
  for (let offset = 0; isBundle(bytes.subarray(offset)); ) {
    const data = new ByteReader(bytes.subarray(offset), "the offload bundle");
    const isPlain = startsWith(data.bytes, PLAIN_MAGIC);
    room -= isPlain ? 0 : compressedSizes(data).unpacked;
    if (room < 0) throw new InputError("its offload bundles unpack to more than the limit of 2 GiB");
    const bundle = isPlain ? readPlain(data) : readCompressed(data);
    entries.push(...bundle.entries);
    offset += bundle.size;
    while (bytes[offset] === 0) offset++;
  }
  if (entries.length === 0) throw new InputError("the offload bundle holds no code for an AMD GPU");
  return entries;
}

function readPlain(bundle: ByteReader): Bundle {
  const entries: BundleEntry[] = [];
  let header = PLAIN_MAGIC.length + 8;
  let size = header;
  for (let left = bundle.u64(PLAIN_MAGIC.length); left > 0; left--) {
    const [offset, length, idLength] = [0, 8, 16].map((field) => bundle.u64(header + field));
    const id = bundle.text(header + 24, idLength);
    const processor = processorOfTarget(id);
    if (processor) entries.push({ processor, bytes: bundle.part(offset, length, `entry ${id}`).bytes });
    header += 24 + idLength;
    size = Math.max(size, header, offset + length);
  }
  return { entries, size };
}

function compressedSizes(bundle: ByteReader): { header: number; total: number; unpacked: number } {
  const version = bundle.u16(4);
  if (version === 1) return { header: 20, total: bundle.bytes.length, unpacked: bundle.u32(8) };
  if (version === 2) return { header: 24, total: bundle.u32(8), unpacked: bundle.u32(12) };
  if (version === 3) return { header: 32, total: bundle.u64(8), unpacked: bundle.u64(16) };
  throw new InputError(`compressed offload bundles of version ${version} aren't supported, only versions 1 to 3`);
}

function readCompressed(bundle: ByteReader): Bundle {
  const { header, total, unpacked } = compressedSizes(bundle);
  if (bundle.u16(6) !== ZSTD) {
    throw new InputError("the offload bundle isn't compressed with zstd; unpack it with clang-offload-bundler");
  }
  const packed = bundle.part(header, total - header, "the compressed data").bytes;
  let plain: Uint8Array;
  try {
    plain = decompress(packed, new Uint8Array(unpacked));
  } catch (error) {
    throw new InputError(`damaged: the offload bundle can't be decompressed: ${(error as Error).message}`);
  }
  if (!startsWith(plain, PLAIN_MAGIC)) throw new InputError("damaged: the compressed data is no offload bundle");
  return { entries: readPlain(new ByteReader(plain, "the offload bundle")).entries, size: total };
}
