import { architectureNamed } from "../guest/architecture.js";
import { disassemble } from "../isa/disassemble.js";
import { formatPc, InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { type CodeObject, entryOf, kernelsOf, readCodeObjects } from "./codeObject.js";
import type { Assumption, InputOptions } from "./contents.js";
import { hintsOfName } from "./dumps/facts.js";
import { inferArchitecture } from "./dumps/inferArchitecture.js";
import { codeOfText } from "./dumps/textCode.js";
import { unwrapCode } from "./dumps/unwrapCode.js";
import { readJob } from "./jobInput.js";
import { architectureOf } from "./kernelShader.js";
import { kindOfFile } from "./kinds.js";

/** Function by function, each under a comment with its name. One that is no kernel has the first kernel's wave size. */
function listCodeObject(object: CodeObject, forcedWave: WaveSize | undefined): string[] {
  const { processor, elf, symbols } = object;
  const sections = elf.sections.filter(({ executable }) => executable);
  if (sections.length === 0) throw new InputError("the code object has no section with code");
  const names = new Map(symbols.filter(({ isFunction }) => isFunction).map(({ value, name }) => [value, name]));
  const waves = new Map(kernelsOf(object).map((kernel) => [entryOf(kernel), architectureOf(kernel).wave]));
  const [usualWave = 64] = waves.values();

  return sections.flatMap(({ address, data: { bytes } }) => {
    const end = address + bytes.length;
    const starts = [address, ...[...names.keys()].filter((pc) => pc > address && pc < end).sort((a, b) => a - b)];
    return starts.map((start, index) => {
      const wave = forcedWave ?? waves.get(start) ?? usualWave;
      const name = names.get(start)?.replace(/[^ -~]/g, "?") ?? "code";
      const code = bytes.subarray(start - address, (starts[index + 1] ?? end) - address);
      return `; ${name} at ${formatPc(start)}: ${processor.name}, wave${wave}\n${disassemble(code, { processor, wave }, start)}`;
    });
  });
}

export interface Listing {
  readonly text: string;
  readonly assumed: readonly Assumption[];
}

function listRawCode(name: string, bytes: Uint8Array, options: InputOptions): Listing {
  const { code, facts } = unwrapCode(bytes, options.header);
  const { arch = facts.arch, wave = facts.wave } = options;
  // Anything can be listed, even what ends within a word.
  const words = code.subarray(0, code.length & ~3);
  if (words.length === 0 && code.length > 0)
    return { text: disassemble(code, architectureNamed(arch ?? "gfx1030", wave ?? 64)), assumed: [] };
  const { architecture, assumed } = inferArchitecture(words, { arch, wave }, hintsOfName(name));
  return { text: disassemble(code, architecture), assumed };
}

function listJob(name: string, bytes: Uint8Array, options: InputOptions): string {
  const { shaders, job } = readJob(name, bytes, options);
  const texts = shaders.map(({ place = "", load }) => {
    const { shader } = load();
    const file = job?.kind === "kernel" && options.readFile?.(place);
    if (file) return listContainer(file, { arch: shader.processor.name });
    const heading = `; ${place}: ${shader.stage}, ${shader.processor.name}, wave${shader.wave}`;
    return `${heading}\n${disassemble(new Uint8Array(shader.code.words.buffer), shader)}`;
  });
  return texts.join("\n");
}

function listContainer(bytes: Uint8Array, { arch, wave }: InputOptions): string {
  return readCodeObjects(bytes, arch)
    .flatMap((object) => listCodeObject(object, wave))
    .join("\n");
}

/** The text of the code in a file of any kind. */
export function listInput(name: string, bytes: Uint8Array, options: InputOptions): Listing {
  const kind = kindOfFile(name, bytes);
  if (kind === "job") return { text: listJob(name, bytes, options), assumed: [] };
  if (kind === "container") return { text: listContainer(bytes, options), assumed: [] };
  if (kind === "binary") return listRawCode(name, bytes, options);
  const { code, arch = options.arch, wave = options.wave, assumed } = codeOfText(name, bytes, options);
  const listing = listRawCode(name, code, { ...options, arch, wave });
  return { ...listing, assumed: [...assumed, ...listing.assumed] };
}
