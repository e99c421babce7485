import { disassemble } from "../isa/disassemble.js";
import { formatPc, InputError } from "../isa/errors.js";
import type { WaveSize } from "../isa/processor.js";
import { type CodeObject, kernelsOf, readCodeObjects } from "./codeObject.js";
import { architectureOf } from "./kernelShader.js";

/** The functions whose names can be labels: local functions may share a name, and a name may be anything. */
function labelsOf({ symbols }: CodeObject, base: number): Map<number, string> {
  const usable = symbols.filter(({ isFunction, name }) => isFunction && /^[A-Za-z_][\w.$]*$/.test(name));
  const places = new Map(usable.map(({ name, value }) => [name, value - base]));
  return new Map([...places].map(([name, pc]) => [pc, name]));
}

function listCodeObject(object: CodeObject, forcedWave: WaveSize | undefined): string[] {
  const { processor, elf } = object;
  const [firstKernel] = kernelsOf(object);
  const wave = forcedWave ?? (firstKernel ? architectureOf(firstKernel).wave : 64);
  const sections = elf.sections.filter(({ executable }) => executable);
  if (sections.length === 0) throw new InputError("the code object has no section with code");
  return sections.map(({ address, data }) => {
    const heading = `; ${processor.name}, wave${wave}, from pc ${formatPc(address)}`;
    return `${heading}\n${disassemble(data.bytes, { processor, wave }, labelsOf(object, address))}`;
  });
}

/** The text of the code in a code object, or in a container of them. */
export function listCodeObjects(file: Uint8Array, arch: string | undefined, wave: WaveSize | undefined): string {
  return readCodeObjects(file, arch)
    .flatMap((object) => listCodeObject(object, wave))
    .join("\n");
}
