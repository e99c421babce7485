import { disassemble } from "../isa/disassemble.js";
import { formatPc, InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { type CodeObject, entryOf, kernelsOf, readCodeObjects } from "./codeObject.js";
import { architectureOf } from "./kernelShader.js";

/** The text of a code object's code. A function that is no kernel has the wave size of the kernel before it. */
function listCodeObject(object: CodeObject, forcedWave: WaveSize | undefined): string {
  const kernels = kernelsOf(object);
  const sections = object.elf.sections.filter(({ executable }) => executable);
  if (sections.length === 0) throw new InputError("the code object has no section with code");
  const names = new Map(object.symbols.filter(({ isFunction }) => isFunction).map(({ value, name }) => [value, name]));
  const waves = new Map(kernels.map((kernel) => [entryOf(kernel), architectureOf(kernel).wave]));
  let wave = kernels.length > 0 ? architectureOf(kernels[0]).wave : 64;

  const pieces = sections.flatMap(({ address, data: { bytes } }) => {
    const inside = [...names.keys()].filter((start) => start > address && start < address + bytes.length);
    const starts = [address, ...inside.sort((a, b) => a - b)];
    return starts.map((start, index) => {
      wave = forcedWave ?? waves.get(start) ?? wave;
      const end = starts[index + 1] ?? address + bytes.length;
      const heading = `; ${JSON.stringify(names.get(start) ?? "code")} at ${formatPc(start)}, wave${wave}`;
      const code = bytes.subarray(start - address, end - address);
      return `${heading}\n${disassemble(code, { processor: object.processor, wave }, start)}`;
    });
  });
  return pieces.join("\n");
}

export function listCodeObjects(file: Uint8Array, arch: string | undefined, wave: WaveSize | undefined): string {
  return readCodeObjects(file, arch)
    .map((object) => listCodeObject(object, wave))
    .join("\n");
}
