/** Loads AMDHSA code objects, as LLVM's AMDGPU usage guide describes them. */

import { alignUp, highWord, lowWord } from "../guest/addresses.js";
import type { Code } from "../isa/code.js";
import { InputError } from "../isa/errors.js";
import { type Processor, processorNamed } from "../isa/processor.js";
import { findCodeObjects, isKnownProcessor, processorOfTarget, processorsOf } from "./bundle.js";
import { ByteReader, viewOf } from "./byteReader.js";
import {
  definedSymbols,
  dynamicRelocations,
  type Elf,
  type ElfSymbol,
  findNotes,
  type Relocation,
  readElf,
  SegmentType,
} from "./elf.js";
import { type KernelMetadata, readMetadata } from "./kernelMetadata.js";

const OS_ABI_HSA = 64;
const SHARED_OBJECT = 3;
const METADATA_NOTE = 32;
const DESCRIPTOR_BYTES = 64;
const MAX_IMAGE_BYTES = 2 ** 30;

const enum RelocationType {
  None = 0,
  Absolute32Low = 1,
  Absolute32High = 2,
  Absolute64 = 3,
  Relative64 = 13,
}

/** A place in the image that gets the address of another, once the image has one. */
interface Fixup {
  readonly place: number;
  readonly target: number;
  readonly part: "low" | "high" | "whole";
}

export interface CodeObject {
  readonly processor: Processor;
  readonly file: Uint8Array;
  readonly elf: Elf;
  /** The segments at their addresses, before relocation. */
  readonly image: Uint8Array;
  readonly fixups: readonly Fixup[];
  readonly symbols: readonly ElfSymbol[];
  readonly kernels: readonly KernelMetadata[];
}

export interface Kernel extends KernelMetadata {
  readonly object: CodeObject;
  readonly descriptorAddress: number;
  readonly descriptor: ByteReader;
}

/** The code objects for one processor in a file, which may be a container. `arch` is needed where it holds several. */
export function readCodeObjects(bytes: Uint8Array, arch: string | undefined): CodeObject[] {
  const entries = findCodeObjects(bytes);
  const bundled = processorsOf(entries);
  const known = bundled.filter(isKnownProcessor);
  if (arch === undefined && bundled.length > 1 && known.length !== 1) {
    const advice = known.length === 0 ? ", of which none is supported" : "; choose one of them as the arch";
    throw new InputError(`it holds code for ${bundled.join(", ")}${advice}`);
  }
  const name = arch ?? (bundled.length > 1 ? known[0] : undefined);
  const wanted = name === undefined ? undefined : processorNamed(name);
  const chosen = entries.filter(({ processor }) => !wanted || !processor || runsOn(processor, wanted));
  if (chosen.length === 0) throw new InputError(`it holds code for ${bundled.join(", ")}, but none for ${arch}`);
  return chosen.map((entry) => readCodeObject(entry.bytes, wanted));
}

/** Version 6 has generic targets, such as `gfx10-3-generic`, whose code runs on a whole family. */
function runsOn(target: string, processor: Processor): boolean {
  return target === processor.name || target === `${processor.family.replace(".", "-")}-generic`;
}

function readCodeObject(bytes: Uint8Array, wanted: Processor | undefined): CodeObject {
  const elf = readElf(bytes);
  checkKind(elf);
  // The linker leaves one note for each object that it was given.
  const notes = findNotes(elf, "AMDGPU", METADATA_NOTE).map(readMetadata);
  if (notes.length === 0) {
    throw new InputError("the code object has no metadata note, so its kernels' arguments are unknown");
  }
  const [{ target }] = notes;
  const kernels = notes.flatMap((note) => note.kernels);
  const builtFor = processorOfTarget(target) ?? target;
  if (wanted && !runsOn(builtFor, wanted)) throw new InputError(`the code is for ${builtFor}, not for ${wanted.name}`);
  const processor = wanted ?? processorNamed(builtFor);
  const image = loadSegments(elf);
  const fixups = dynamicRelocations(elf)
    .filter(({ type }) => type !== RelocationType.None)
    .map((relocation) => fixupOf(relocation, image));
  return { processor, file: bytes, elf, image, fixups, symbols: definedSymbols(elf), kernels };
}

function checkKind({ osAbi, abiVersion, type, sections }: Elf): void {
  if (osAbi !== OS_ABI_HSA)
    throw new InputError(`not an AMDHSA code object: its OS ABI is ${osAbi}, not ${OS_ABI_HSA}`);
  const version = abiVersion + 2;
  if (version < 4 || version > 6) {
    throw new InputError(`code object version ${version} isn't supported, only versions 4 to 6`);
  }
  if (type !== SHARED_OBJECT) throw new InputError("the code object isn't linked; link it with `ld.lld -shared`");
  if (sections.length === 0) throw new InputError("its section headers were stripped, so its symbols can't be found");
}

function loadSegments(elf: Elf): Uint8Array {
  const segments = elf.segments.filter(({ type }) => type === SegmentType.Load);
  const ends = segments.map(({ address, memorySize, data }) => address + Math.max(memorySize, data.bytes.length));
  const size = Math.max(0, ...ends);
  if (size > MAX_IMAGE_BYTES) throw new InputError(`its segments take up ${size} bytes, over the limit of 1 GiB`);
  // The hardware loads whole pages, and wide scalar loads of the last constants rely on that.
  const image = new Uint8Array(alignUp(size + 64, 256));
  for (const { address, data } of segments) image.set(data.bytes, address);
  return image;
}

function fixupOf({ address: place, type, symbol, addend }: Relocation, image: Uint8Array): Fixup {
  if (place + 8 > image.length) throw new InputError("damaged: a relocation lies outside the segments");
  if (symbol && !symbol.defined) throw new InputError(`it needs the symbol ${symbol.name}, which it doesn't define`);
  const target = (symbol?.value ?? 0) + addend;
  switch (type) {
    case RelocationType.Absolute32Low:
      return { place, target, part: "low" };
    case RelocationType.Absolute32High:
      return { place, target, part: "high" };
    case RelocationType.Absolute64:
      return { place, target, part: "whole" };
    case RelocationType.Relative64:
      return { place, target: addend, part: "whole" };
    default:
      throw new InputError(`relocations of type ${type} aren't supported`);
  }
}

/** A copy of the image as it lies in memory at `base`. */
export function relocate({ image, fixups }: CodeObject, base: number): Uint8Array {
  const loaded = image.slice();
  const view = viewOf(loaded);
  for (const { place, target, part } of fixups) {
    const address = base + target;
    view.setUint32(place, part === "high" ? highWord(address) : lowWord(address), true);
    if (part === "whole") view.setUint32(place + 4, highWord(address), true);
  }
  return loaded;
}

function isCode({ elf }: CodeObject, pc: number): boolean {
  const holdsIt = elf.segments.some(
    ({ executable, address, memorySize }) => executable && pc >= address && pc < address + memorySize,
  );
  return holdsIt && pc % 4 === 0;
}

export function entryOf({ descriptorAddress, descriptor }: Kernel): number {
  return descriptorAddress + descriptor.i64(16);
}

export function codeOf(kernel: Kernel): Code {
  const { object } = kernel;
  const entry = entryOf(kernel);
  if (!isCode(object, entry)) throw new InputError(`damaged: kernel ${kernel.name} starts outside the code`);
  if (object.fixups.some(({ place }) => isCode(object, place))) {
    throw new InputError("it has relocations in its code, which aren't supported; build it position-independent");
  }
  const pcs = (addresses: number[]): number[] =>
    [...new Set(addresses)].filter((pc) => isCode(object, pc)).sort((a, b) => a - b);
  return {
    words: new Int32Array(object.image.buffer),
    entry,
    functions: pcs(object.symbols.filter(({ isFunction }) => isFunction).map(({ value }) => value)),
    addressTaken: pcs(object.fixups.map(({ target }) => target)),
    executable: object.elf.segments
      .filter(({ executable }) => executable)
      .map(({ address, memorySize }) => [address, address + memorySize]),
    pointers: constantPointers(object),
  };
}

function constantPointers({ elf, fixups }: CodeObject): Map<number, number> {
  const constant = elf.segments.filter(({ type }) => type === SegmentType.ReadOnlyAfterRelocation);
  const isConstant = (place: number): boolean =>
    constant.some(({ address, memorySize }) => place >= address && place < address + memorySize);
  const pointers = fixups.filter(({ place, part }) => part !== "high" && isConstant(place));
  return new Map(pointers.map(({ place, target }) => [place, target]));
}

export function kernelsOf(object: CodeObject): Kernel[] {
  const addresses = new Map(object.symbols.map(({ name, value }) => [name, value]));
  const image = new ByteReader(object.image, "the loaded image");
  return object.kernels.map((metadata) => {
    const descriptorAddress = addresses.get(metadata.descriptorSymbol);
    if (descriptorAddress === undefined) throw new InputError(`damaged: no symbol ${metadata.descriptorSymbol}`);
    const descriptor = image.part(descriptorAddress, DESCRIPTOR_BYTES, "a kernel descriptor");
    return { ...metadata, object, descriptorAddress, descriptor };
  });
}

export function readKernels(bytes: Uint8Array, arch: string | undefined): Kernel[] {
  return readCodeObjects(bytes, arch).flatMap(kernelsOf);
}
