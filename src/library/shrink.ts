/** Hands each kind of input to the shrinker, with what its container tells about the code. */

import {
  codeRanges,
  dataRanges,
  functionStarts,
  instructionBytes,
  sgprsOf,
  withMovedCode,
} from "../formats/codeLayout.js";
import { type CodeObject, entryOf, type Kernel, kernelsOf, readCodeObjects } from "../formats/codeObject.js";
import type { Assumption } from "../formats/contents.js";
import { isAgcHeader } from "../formats/dumps/agcHeader.js";
import { hintsOfName } from "../formats/dumps/facts.js";
import { inferArchitecture } from "../formats/dumps/inferArchitecture.js";
import { splitOrbisFooter } from "../formats/dumps/orbisFooter.js";
import { codeOfText, withWaveSettled } from "../formats/dumps/textCode.js";
import { architectureOf } from "../formats/kernelShader.js";
import { isContainer } from "../formats/kinds.js";
import { architectureNamed } from "../guest/architecture.js";
import { InputError } from "../isa/errors.js";
import { isGcn, type WaveSize } from "../isa/processor.js";
import { listedWords } from "../isa/text/listings.js";
import { contains, type Source } from "../shrink/program/source.js";
import { type Shrunk, shrinkRawCode } from "../shrink/rawCode.js";
import { shrinkSource } from "../shrink/shrink.js";
import { shrinkText } from "../shrink/text.js";
import type { ShrinkOptions } from "./types.js";

const KERNEL_ALIGNMENT = 256;

function withAssumptions<Output>(shrunk: Shrunk<Output>, assumed: readonly Assumption[]): Shrunk<Output> {
  return {
    ...shrunk,
    warnings: [...assumed.map(({ value, reason }) => `assumed ${value}: ${reason}`), ...shrunk.warnings],
  };
}

function waveOf({ processor }: CodeObject, kernels: readonly Kernel[], { wave }: ShrinkOptions): WaveSize {
  if (kernels.length > 0) return architectureOf(kernels[0]).wave;
  if (wave !== undefined || isGcn({ processor, wave: 64 })) return wave ?? 64;
  throw new InputError("it has no kernel to tell its wave size; give that as the wave");
}

/** Why the object's container keeps its code from moving. */
function obstacleIn({ symbols }: CodeObject, kernels: readonly Kernel[], wave: WaveSize): string | undefined {
  if (kernels.some((kernel) => architectureOf(kernel).wave !== wave)) return "its kernels have waves of both sizes";
  const described = new Set(kernels.map(({ descriptorSymbol }) => descriptorSymbol));
  const unknown = symbols.find(({ name }) => name.endsWith(".kd") && !described.has(name));
  return unknown && `its metadata doesn't list the kernel of ${unknown.name}`;
}

function sourceOf(object: CodeObject, options: ShrinkOptions): Source {
  const { processor, image, fixups, symbols } = object;
  const kernels = kernelsOf(object);
  const sections = codeRanges(object);
  const isInside = (pc: number): boolean => sections.some((section) => contains(section, pc));
  const data = dataRanges(object).filter(({ start }) => isInside(start));
  const holdsCode = (pc: number): boolean => isInside(pc) && !data.some((range) => contains(range, pc));
  if (fixups.some(({ place }) => isInside(place))) {
    throw new InputError("it has relocations in its code, which aren't supported; build it position-independent");
  }
  const stray = kernels.find((kernel) => !holdsCode(entryOf(kernel)));
  if (stray) throw new InputError(`damaged: kernel ${stray.name} starts outside the code`);
  const functions = symbols.filter(({ isFunction, value }) => isFunction && holdsCode(value));
  return {
    arch: architectureNamed(processor.name, waveOf(object, kernels, options)),
    bytes: image,
    sections,
    entries: [
      ...kernels.map((kernel) => ({ pc: entryOf(kernel), sgprs: sgprsOf(kernel) })),
      ...functions.map(({ value }) => ({ pc: value })),
    ],
    spareEntries: sections.flatMap((section) => functionStarts(image, section)).filter(holdsCode),
    addressTaken: fixups.map(({ target }) => target).filter(holdsCode),
    aligned: [
      ...[...new Set(kernels.map(entryOf))].map((pc) => ({ pc, alignment: KERNEL_ALIGNMENT })),
      ...kernels.flatMap(({ descriptorAddress: pc }) => (isInside(pc) ? [{ pc, alignment: 64 }] : [])),
    ],
    holdsCode,
    compiled: true,
  };
}

function shrinkCodeObject(file: Uint8Array, options: ShrinkOptions): Shrunk<Uint8Array> {
  const [object] = readCodeObjects(file, options.arch);
  if (object.file.length !== file.length) {
    throw new InputError("it holds code objects, but isn't one; take the object out, as with clang-offload-bundler");
  }
  const kernels = kernelsOf(object);
  const source = sourceOf(object, options);
  const { arch, sections } = source;
  const bytesBefore = instructionBytes(object.image, sections, arch);
  const unchanged = { output: new Uint8Array(file), bytesBefore, bytesAfter: bytesBefore, explanation: [] };
  const obstacle = obstacleIn(object, kernels, arch.wave);
  if (obstacle) return { ...unchanged, warnings: [`left as it is: ${obstacle}`] };
  const { output, warnings, remarks } = shrinkSource(source, options, ({ bytes, layout }) => ({
    output: withMovedCode(object, kernels, bytes, layout),
    bytesAfter: instructionBytes(bytes, sections, arch),
  }));
  const isStale = output && object.elf.sections.some(({ name }) => /^\.(debug_|eh_frame)/.test(name));
  const stale = isStale ? ["its debug information still describes the old code"] : [];
  return { ...unchanged, ...output, warnings: [...warnings, ...stale], explanation: remarks };
}

/** `name` may hint at the processor. */
export function shrinkBinary(bytes: Uint8Array, options: ShrinkOptions, name = ""): Shrunk<Uint8Array> {
  if (isContainer(bytes) || /\.(hsaco|co)$/i.test(name)) return shrinkCodeObject(bytes, options);
  if (isAgcHeader(bytes)) throw new InputError("it starts with an AGC header; give the code alone");
  const footed = splitOrbisFooter(bytes);
  const known = { arch: options.arch ?? footed?.facts.arch, wave: options.wave };
  const { architecture, assumed } = inferArchitecture(footed?.code ?? bytes, known, hintsOfName(name));
  const shrunk = shrinkRawCode(bytes, architecture, options, footed !== undefined);
  return withAssumptions(shrunk, assumed);
}

export function shrinkAssembly(text: string, options: ShrinkOptions, name = "<text>"): Shrunk<string> {
  const { code, assembled, assumed } = withWaveSettled(name, codeOfText(name, new TextEncoder().encode(text), options));
  if (!assembled || listedWords(text)) {
    throw new InputError("it spells out the code's words, which would go stale; assemble it and shrink that");
  }
  if (splitOrbisFooter(code)) throw new InputError("its OrbShdr footer would go stale; assemble it and shrink that");
  if (code.length === 0) throw new InputError("the text holds no code");
  return withAssumptions(shrinkText(text, assembled.architecture, options, name), assumed);
}
