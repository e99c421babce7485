import { disassemble } from "../isa/disassemble.js";
import { formatPc, InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { type CodeObject, entryOf, kernelsOf, readCodeObjects } from "./codeObject.js";
import { architectureOf } from "./kernelShader.js";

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

/** The text of the code in a code object, or in a container of them. */
export function listCodeObjects(file: Uint8Array, arch: string | undefined, wave: WaveSize | undefined): string {
  return readCodeObjects(file, arch)
    .flatMap((object) => listCodeObject(object, wave))
    .join("\n");
}
